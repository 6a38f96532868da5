//! The `linquant` codec, as `docs/format.md` specifies it.
//!
//! Its parts, each of which imports only from those after it:
//!
//! | Part | Job |
//! |---|---|
//! | `config` | The settings |
//! | `container` | The header, the frames and the index |
//! | `version` | Which format version each feature needs |
//! | `valid_range`, `fill` | Limits and fill values, between JSON and bits |
//! | `body` | One tile: its shape, kind, exceptions and mask |
//! | `transform` | The wavelet, from values in units of the bound to bytes and back |
//! | `values` | Numbers to codes and back. These decide every value |
//! | `codes` | Codes to bytes and back. These lose nothing |
//! | `numbers` | What the stages share: scalars, extents, sentinels, masks, geometry, scratch space |
//! | `wire` | Reading and writing bits and bytes |

mod body;
mod codes;
mod config;
mod container;
mod fill;
mod numbers;
mod transform;
mod valid_range;
mod values;
mod version;
mod wire;

pub use body::Missing;
pub use config::{Config, ID, open, writer};
pub use container::{Coder, Framer};
pub use fill::MAX_FILLS;
pub use numbers::scalar::Scalar;
pub use numbers::sentinels::{Survey, listed as listed_sentinels, netcdf_fill};
pub use values::Limits;

/// The JSON Schema of its config.
pub const SCHEMA: &str = include_str!("schema.json");
