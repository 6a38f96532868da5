//! Whole datasets are the Python package's work, and the binary points there.

use std::ffi::OsString;
use std::fs;

use linquant::cli::{Outcome, run_in_package};

use crate::folder::Folder;

const READERS: [&str; 3] = ["encode in t.lq --abs-error 1", "encode in t.lq", "tune in"];

#[test]
fn the_binary_says_how_to_get_the_commands() {
    let folder = Folder::new();
    assert!(folder.run("linquant --help").contains("\n  dataset "));
    for rest in ["", "--help", "shrink a.nc b.zarr --abs-error t=1 --json", "shrink --help"] {
        folder.fails(
            &format!("linquant dataset {rest}"),
            2,
            &["| info |", "pip install", "[datasets]"],
        );
    }
}

#[test]
fn the_package_is_handed_the_words_of_the_command() {
    for (line, expected) in [
        ("dataset --help", "--help"),
        ("dataset shrink -h", "shrink -h"),
        ("dataset tune x.nc --json", "tune x.nc --json"),
        ("--json dataset tune -- -x.nc", "tune --json -- -x.nc"),
        ("dataset --json tune x.nc", "tune --json x.nc"),
    ] {
        let words = |text: &str| Vec::from_iter(text.split(' ').map(OsString::from));
        let outcome = run_in_package(words(&format!("linquant {line}")), None);
        assert!(matches!(outcome, Outcome::Dataset(found) if found == words(expected)), "{line}");
    }
}

#[test]
fn netcdf_is_told_by_its_content() {
    let folder = Folder::new();
    for head in [&b"CDF\x01"[..], b"CDF\x02", b"CDF\x05", b"\x89HDF\r\n\x1a\n"] {
        folder.write("in", [head, &[0; 64]].concat());
        for command in READERS {
            folder.fails(&format!("linquant {command}"), 1, &["NetCDF", "linquant dataset"]);
        }
    }
}

#[test]
fn a_zarr_store_is_told_by_its_metadata() {
    for metadata in ["zarr.json", ".zgroup", ".zarray"] {
        let folder = Folder::new();
        fs::create_dir(folder.path("in")).unwrap();
        folder.write(&format!("in/{metadata}"), "{}");
        for command in READERS {
            folder.fails(&format!("linquant {command}"), 1, &["Zarr store", "linquant dataset"]);
        }
    }
}
