//! Between a tile's numbers and their integer codes: the only step that loses anything.

mod exact;
mod geometric;
mod grid;
mod kernels;
mod levels;
mod look_up;
mod mapping;
mod precision;
mod quantizer;
pub mod share;
#[cfg(test)]
mod testing;
mod units;

pub use self::precision::{Limits, Precision};
pub use self::quantizer::Quantizer;
pub use self::units::Units;
