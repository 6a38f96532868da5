//! The wavelet tile of `docs/wavelet.md`: between a tile's values, in units of the bound, and bytes.
//!
//! The transform need only be the same everywhere, not exact: the encoder decodes its own result,
//! and corrects each value that is out of bounds.

mod band;
mod binary;
mod choice;
mod coefficients;
mod corrections;
mod holes;
mod levels;
mod lifting;
mod model;
mod neighbours;
#[cfg(test)]
mod tests;
mod tile;

pub use self::tile::{Draft, decode};
