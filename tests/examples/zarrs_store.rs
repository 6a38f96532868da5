//! Writes and reads a Zarr store with the `linquant` codec through `zarrs`.
//!
//! ```sh
//! cargo run -r -p linquant-tests --example zarrs_store -- write DIR   # a 100 × 120 float32 array
//! cargo run -r -p linquant-tests --example zarrs_store -- read DIR    # any float32 array, a value a line
//! ```

use std::error::Error;
use std::io::Write;
use std::sync::Arc;

use linquant::{Config, zarrs::Linquant};
use zarrs::array::{Array, ArrayBuilder, data_type};
use zarrs::filesystem::FilesystemStore;

/// Writes `280 + row / 8 + column / 64` within 0.01, but the fill value, −9999, on the diagonal.
pub fn write(folder: &str) -> Result<(), Box<dyn Error>> {
    let array = ArrayBuilder::new([100, 120], [64, 64], data_type::float32(), -9999.0_f32)
        .array_to_bytes_codec(Arc::new(Linquant::new(&Config::abs_error(0.01))?))
        .build(Arc::new(FilesystemStore::new(folder)?), "/")?;
    array.store_metadata()?;

    let value = |row: u8, column: u8| {
        if row == column {
            -9999.0
        } else {
            280.0 + f32::from(row) / 8.0 + f32::from(column) / 64.0
        }
    };
    let values: Vec<f32> =
        (0..100).flat_map(|row| (0..120).map(move |column| value(row, column))).collect();
    Ok(array.store_array_subset(&array.subset_all(), values)?)
}

/// Reads all of a float32 array, in C order.
pub fn read(folder: &str) -> Result<Vec<f32>, Box<dyn Error>> {
    linquant::zarrs::register();
    let array = Array::open(Arc::new(FilesystemStore::new(folder)?), "/")?;
    Ok(array.retrieve_array_subset(&array.subset_all())?)
}

fn main() -> Result<(), Box<dyn Error>> {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, action, folder] if action == "write" => write(folder),
        [_, action, folder] if action == "read" => {
            let mut output = std::io::stdout().lock();
            Ok(read(folder)?.iter().try_for_each(|value| writeln!(output, "{value}"))?)
        }
        _ => Err("usage: zarrs_store write|read DIR".into()),
    }
}
