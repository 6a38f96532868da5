//! Reading and writing the bits and bytes of a tile.

pub mod bits;
pub mod cursor;
