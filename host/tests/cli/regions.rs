//! `decode --region`.

use crate::folder::{Folder, bytes_of, npy, ramp};

fn encoded_ramp() -> Folder {
    let folder = Folder::new();
    folder.write("a.npy", npy("<f4", "(2, 3, 4)", &ramp(24)));
    folder.run("linquant encode a.npy t.lq --abs-error 0");
    folder
}

#[test]
fn a_region_is_indexed_as_in_numpy() {
    let folder = encoded_ramp();
    let cases: [(&str, &str, &[f32]); _] = [
        ("0:1,:,3", "(1, 3)", &[3.0, 7.0, 11.0]),
        ("1,2,3", "()", &[23.0]),
        ("-1,-2", "(4,)", &[16.0, 17.0, 18.0, 19.0]),
        ("[..., 1, -2:]", "(2, 2)", &[6.0, 7.0, 18.0, 19.0]),
        (":1, 1:2:1, :-3,", "(1, 1, 1)", &[4.0]),
        ("2:", "(0, 3, 4)", &[]),
    ];
    for (region, shape, values) in cases {
        for command in ["linquant decode t.lq", "cat t.lq | linquant decode -"] {
            folder.run(&format!("{command} part.npy --region '{region}' -f"));
            assert_eq!(folder.read("part.npy"), npy("<f4", shape, &bytes_of(values)), "{region}");
        }
    }
}

#[test]
fn a_region_that_does_not_fit_is_bad_usage() {
    let folder = encoded_ramp();
    let cases = [
        ("2", "outside axis 0"),
        ("0,-4", "outside axis 1"),
        ("0,0,0:5", "outside axis 2"),
        ("0,0,0,0", "4 indices"),
        ("0,2:1", "ends before it starts"),
        ("::2", "step"),
        ("0-1", "0:10,:,5"),
    ];
    for (region, phrase) in cases {
        folder.fails(&format!("linquant decode t.lq part.npy --region {region}"), 2, &[phrase]);
    }
}
