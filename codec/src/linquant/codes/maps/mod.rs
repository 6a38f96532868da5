//! Lossless maps from a tile's codes to others that are cheaper to write, and how a sample tells
//! which is worth a try. Any choice decodes to the same values.

pub mod common;
mod lattice;
mod sample;
mod search;
pub mod split;
pub mod table;
pub mod trend;

pub use self::lattice::Lattice;
pub use self::sample::Sample;
pub use self::table::Table;
