//! Whole datasets that are given in place of an array.

use std::path::Path;

use anyhow::{Result, bail};

/// The cure for a dataset that was given in place of an array.
pub const ADVICE: &str = "use `linquant dataset tune`, `shrink`, `check` or `info`, which come with the Python package linquant[datasets]";

/// A folder with one of these is an array or a group of Zarr format 3 or 2.
const ZARR_METADATA: [&str; 3] = ["zarr.json", ".zgroup", ".zarray"];

pub fn refuse_zarr(path: &Path) -> Result<()> {
    if ZARR_METADATA.iter().any(|name| path.join(name).is_file()) {
        bail!("{} is a Zarr store; {ADVICE}", path.display());
    }
    Ok(())
}
