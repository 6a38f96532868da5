//! Shrinks numeric arrays within an error that you choose.
//!
//! The codecs run as one WebAssembly component in a [`Sandbox`], so the same input gives the same
//! bytes on every machine.
//!
//! ```no_run
//! use linquant::{Config, Sandbox};
//!
//! let sandbox = Sandbox::new()?;
//! let encoded = sandbox.encode(&Config::abs_error(0.01), &[273.15_f32, 280.4, f32::NAN])?;
//! let decoded = sandbox.decode::<f32>(&encoded)?;
//! assert!((decoded[1] - 280.4).abs() <= 0.01 && decoded[2].is_nan());
//! # Ok::<(), linquant::Error>(())
//! ```

mod allocation;
mod array;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
mod decode;
mod dtype;
mod encode;
mod error;
mod guest;
mod layout;
mod limits;
mod loader;
mod pipeline;
mod runtime;
mod sandbox;
mod stream;

pub use array::{Array, ArrayType};
pub use config::{Config, Packing, Padding};
pub use decode::{Decoder, Hints, StreamInfo};
pub use dtype::{Dtype, Element, Endian, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use layout::{View, ViewMut};
pub use limits::Limits;
pub use loader::Loader;
pub use sandbox::Sandbox;
pub use stream::{RawLayout, Source};
pub use {half, ndarray, num_complex};

/// The built-in component, for other hosts to load.
pub const COMPONENT: &[u8] = include_bytes!("../component.wasm");
