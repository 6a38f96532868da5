//! The body of one tile.

mod decode;
mod encode;
mod exceptions;
mod kind;
mod missing;
mod pieces;
mod rival;
mod tile_codec;
pub mod tile_shape;
mod wavelet;

pub use missing::Missing;
pub use tile_codec::{Recipe, TileCodec, Transform, most_numbers};
