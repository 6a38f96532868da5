//! `linquant hdf5`. Scripts and files hold the words that it prints, so they never change.

use serde_json::json;

use crate::folder::Folder;

const FILTER: &str = "linquant hdf5 filter";

#[test]
fn settings_give_the_words_that_the_manual_lays_out() {
    let folder = Folder::new();
    // The high words of the binary64 numbers 0.5, 0.25 and -1.5.
    let (half, quarter, fill) = (0x3fe0_0000, 0x3fd0_0000, 0xbff8_0000);
    let cases: [(&str, &[u32]); 7] = [
        ("--abs-error 0.5", &[0x1_1101, 0, half]),
        ("--abs-error 0.5 --no-keep-extremes", &[0x1_0101, 0, half]),
        ("--abs-error 0.5 --packing plain", &[0x1_1001, 0, half]),
        ("--pointwise-error 0.25 --packing smallest", &[0x4_1301, 0, quarter]),
        ("--abs-error 0.5 --pointwise-error 0.25", &[0x5_1101, 0, half, 0, quarter]),
        ("--abs-error 0.5 --valid-range 0.25,null", &[0x11_1101, 0, half, 0, quarter]),
        ("--abs-error 0.5 --fill-value -1.5", &[0x101_1101, 0, half, 0, fill]),
    ];
    for (options, words) in cases {
        let printed = folder.json(&format!("{FILTER} {options}"));
        assert_eq!(printed, json!({ "id": 52305, "parameters": words }), "{options}");
    }
}

#[test]
fn the_words_are_spelt_for_nccopy_or_h5repack() {
    let folder = Folder::new();
    let print = |options| folder.run(&format!("{FILTER} --abs-error 0.5 {options}"));
    assert_eq!(print(""), "52305,69889,0,1071644672\n");
    assert_eq!(print("--h5repack"), "UD=52305,0,3,69889,0,1071644672\n");
}

#[test]
fn settings_that_drift_or_lack_a_bound_are_refused() {
    let folder = Folder::new();
    folder.fails(&format!("{FILTER} --rel-error 0.01"), 2, &["drift", "rel"]);
    folder.fails(&format!("{FILTER} --abs-error 0.5 --bits 8"), 2, &["drift", "bits"]);
    folder.fails(FILTER, 2, &["needs", "abs", "pointwise"]);
}

#[test]
fn a_command_without_the_library_says_where_to_get_it() {
    Folder::new().fails("linquant hdf5 path", 1, &["Python package", "C library"]);
}
