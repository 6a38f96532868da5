//! linquant as other libraries expect a codec.

pub mod hdf5;
#[cfg(feature = "numcodecs")]
pub mod numcodecs;
mod rewriting;
#[cfg(feature = "zarrs")]
pub mod zarrs;
