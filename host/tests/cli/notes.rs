//! What a command says on standard error though it succeeds.

use crate::folder::{Folder, bytes_of, npy};

const NETCDF_FILL: &str = "9.969209968386869e36";

#[test]
fn a_doubtful_fill_draws_a_note() {
    let folder = Folder::new();
    let values = [0.0, 1.5, 10.0, NETCDF_FILL.parse::<f32>().unwrap()];
    folder.write("a.npy", npy("<f4", "(4,)", &bytes_of(&values)));
    for command in ["encode a.npy t.lq --rel-error 1e-3 -f", "compare a.npy a.npy", "tune a.npy"] {
        folder.notes(&format!("linquant {command} --fill-value 9.969e36"), &[NETCDF_FILL]);
        folder.run(&format!("linquant {command} --fill-value {NETCDF_FILL}"));
    }
    assert!(folder.json("linquant compare a.npy t.lq")["max_error"].as_f64().unwrap() <= 0.01);
    assert!(folder.run("linquant encode --help").contains(NETCDF_FILL));

    folder.write("half.npy", npy("<f2", "(1,)", &[0, 0x3c]));
    folder.notes("linquant encode half.npy - --bits 8 --fill-value 1e20", &["infinity"]);
}

#[test]
fn json_on_standard_error_holds_the_notes() {
    let folder = Folder::with_array();
    let encode = "linquant encode a.npy - --bits 8 --fill-value 1e99 --json 2>&1 > t.lq";
    let report: serde_json::Value = serde_json::from_str(&folder.run(encode)).unwrap();
    assert!(report["notes"][0].as_str().unwrap().contains("infinity"), "{report}");
}

#[test]
fn a_setting_that_a_stream_does_not_have_draws_a_note() {
    let folder = Folder::with_array();
    let own = "--abs-error 2 --packing small --fill-value 7 --codec linquant";
    folder.run(&format!("linquant encode a.npy t.lq {own}"));
    for command in ["decode t.lq -", "info t.lq", "compare a.npy t.lq"] {
        folder.notes(&format!("linquant {command} {own}"), &[]);
        let others = r#"--bits 8 --packing fast --config '{"abs_eror": 1}'"#;
        let phrases =
            ["\"abs_eror\" in --config has no effect", "--bits has no", "--packing has no"];
        folder.notes(&format!("linquant {command} {others}"), &phrases);
    }
    for command in ["decode t.lq -", "info t.lq"] {
        let script = format!("linquant {command} --abs-error 3 --fill-value 8");
        folder.notes(&script, &["--abs-error has no", "--fill-value has no"]);
        folder.notes(&format!("linquant {command} --rel-error 2"), &["--rel-error has no"]);
    }
}

#[test]
fn any_other_option_without_effect_draws_a_note() {
    let folder = Folder::with_array();
    let bytes = r#"--codec bytes --config '{"endian": "little"}' --endian big"#;
    folder.run(
        "linquant encode a.npy t.lq --bits 8; linquant component c.wasm
         linquant encode a.npy t.bin --codec bytes --endian little",
    );
    let cases = [
        ("info t.lq --endian big", "--endian"),
        ("tune a.npy --endian big", "--endian"),
        ("compare a.npy t.lq --endian big", "--endian"),
        (&format!("encode a.npy - {bytes}"), "--endian"),
        (&format!("decode t.bin b.npy {bytes} --dtype f32 --shape 600"), "--endian"),
        ("compare a.npy a.npy --codec packbits", "--codec"),
        ("compare a.npy a.npy --component c.wasm", "--component"),
        ("compare a.npy t.lq --force", "--force"),
        ("demo --force", "--force"),
    ];
    for (command, option) in cases {
        folder.notes(&format!("linquant {command}"), &[&format!("{option} has no effect")]);
    }
}
