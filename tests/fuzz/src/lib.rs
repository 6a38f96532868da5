//! What the fuzz targets share: arrays, edits to streams, and the checks on any decoding.

pub mod container;
pub mod decoding;
pub mod edit;
pub mod sample;

// The host's parsers are compiled from their source files, with the modules that they need, since
// depending on the host would bring in wasmtime.
#[path = "../../../host/src/config.rs"]
#[allow(dead_code)]
mod config;
#[path = "../../../host/src/dtype.rs"]
#[allow(dead_code)]
mod dtype;
#[path = "../../../host/src/error.rs"]
#[allow(dead_code, unused_imports, unused_macros)]
mod error;
#[path = "../../../host/src/hdf5/words.rs"]
pub mod hdf5_words;
#[path = "../../../host/src/cli"]
pub mod cli {
    pub mod config_text;
    pub mod failure;
    pub mod fill;
    pub mod npy;
    pub mod region;
    pub mod spelling;
}

pub use dtype::{Dtype, Endian};
pub use error::{Error, ErrorKind};
