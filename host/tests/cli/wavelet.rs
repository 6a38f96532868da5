//! `--transform wavelet`.

use crate::folder::{Folder, bytes_of, npy};

const LIMITS: &str = "--fill-value -9999 --valid-range 0,null --keep-extremes";

/// A folder with `a.npy`: smooth hills between plains of zero, and a strip that is missing.
fn with_hills() -> Folder {
    let height = |at: u32| {
        let (y, x) = ((at / 200) as f32, (at % 200) as f32);
        let hill = 15.0 + 20.0 * (x / 23.0).sin() * (y / 17.0 - x / 61.0).cos();
        if x < 9.0 { -9999.0 } else { hill.max(0.0) }
    };
    let folder = Folder::new();
    let values: Vec<_> = (0..30_000).map(height).collect();
    folder.write("a.npy", npy("<f4", "(150, 200)", &bytes_of(&values)));
    folder
}

#[test]
fn a_stream_names_it_and_keeps_its_promises() {
    let folder = with_hills();
    folder.run(&format!(
        "linquant encode a.npy w.lq --rel-error 0.01 --transform Wavelet {LIMITS}
         linquant encode a.npy t.lq --rel-error 0.01 {LIMITS}
         linquant compare a.npy w.lq --check --transform wavelet"
    ));
    assert!(folder.read("w.lq").len() < folder.read("t.lq").len() * 3 / 4);
    assert_eq!(folder.json("linquant info w.lq")["config"]["transform"], "wavelet");
    assert!(folder.run("linquant info w.lq").contains("\ntransform "));
    folder.fails("linquant compare a.npy w.lq --check --abs-error 0.01", 1, &["above the bound"]);
    folder.fails("linquant info t.lq --transform wavelet", 2, &["--transform has no effect"]);
}

#[test]
fn tune_shows_what_encode_then_gives() {
    let folder = with_hills();
    let rows = &folder.json(&format!("linquant tune a.npy {LIMITS}"))["rows"];
    let (bound, trial) = (&rows[1]["abs_error"], &rows[1]["wavelet"]);
    let options = format!("--abs-error {bound} --packing smallest --transform wavelet {LIMITS}");
    folder.run(&format!("linquant encode a.npy w.lq {options}"));
    assert_eq!(trial["bytes"], folder.read("w.lq").len());
    assert_eq!(trial["rmse"], folder.json("linquant compare a.npy w.lq")["rmse"]);
    assert!(rows[5]["abs_error"] == 0.0 && rows[5]["wavelet"].is_null());
    assert!(folder.run("linquant tune a.npy").contains("wavelet: bits"));
    assert!(!folder.run("linquant tune a.npy --pointwise").contains("wavelet"));
}

#[test]
fn where_it_cannot_serve_that_is_said() {
    let folder = with_hills();
    for mode in ["--bits 8", "--pointwise-error 0.1"] {
        folder.fails(
            &format!("linquant encode a.npy w.lq {mode} --transform wavelet"),
            2,
            &["transform"],
        );
    }
    folder.fails("linquant hdf5 filter --abs-error 1 --transform wavelet", 2, &["shrink"]);
    folder.write("line.npy", npy("<f4", "(2,)", &bytes_of(&[1_f32, 2.5])));
    let encode = "linquant encode line.npy w.lq --abs-error 1 --transform wavelet";
    folder.notes(encode, &["changed nothing"]);
    folder.run("linquant encode line.npy t.lq --abs-error 1; cmp w.lq t.lq");
}
