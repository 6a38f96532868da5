//! Whole datasets are the Python package's work, and the binary points there.

use std::fs;

use crate::folder::Folder;

const READERS: [&str; 3] = ["encode in t.lq --abs-error 1", "encode in t.lq", "tune in"];

#[test]
fn the_binary_says_how_to_get_the_commands() {
    let folder = Folder::new();
    assert!(folder.run("linquant --help").contains("\n  dataset "));
    assert!(folder.run("linquant dataset --help").contains("pip install"));
    for rest in ["", "shrink a.nc b.zarr --abs-error t=1 --json", "shrink --help"] {
        folder.fails(&format!("linquant dataset {rest}"), 2, &["pip install", "[datasets]"]);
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
