//! The `linquant` codec, as `docs/format.md` specifies it.
//!
//! A tile's values pass through `tile` (missing values), `quantize`, `predict`, and `pack` or
//! `entropy`. `container` frames the tiles. Each `simd` module does what its parent defines.

mod bit_io;
mod bound;
mod buffer;
mod config;
mod container;
mod cursor;
mod entropy;
mod extent;
mod fill;
#[cfg(target_feature = "simd128")]
mod lanes;
mod mask;
mod pack;
mod predict;
mod quantize;
mod scalar;
mod tile;
mod word;

pub use config::Config;
pub use container::{Coder, open, writer};

/// The codec's `id` in a config.
pub const ID: &str = "linquant";

/// The JSON Schema of its config.
pub const SCHEMA: &str = include_str!("schema.json");
