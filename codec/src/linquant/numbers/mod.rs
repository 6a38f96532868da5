//! What every stage knows of a tile's numbers.

pub mod clamp;
pub mod extent;
pub mod geometry;
pub mod mask;
pub mod scalar;
pub mod scratch;
