//! What every stage knows of a tile's numbers.

pub mod block;
pub mod clamp;
#[cfg(test)]
mod edge_tests;
pub mod extent;
pub mod geometry;
pub mod mask;
pub mod scalar;
pub mod scratch;
pub mod sentinels;
