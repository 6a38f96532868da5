//! Shrinks numeric arrays within an error that you choose.
//!
//! The codecs run as one WebAssembly component in a [`Sandbox`], so the same input gives the same
//! bytes on every machine.
//!
//! ```
//! use linquant::{Config, Sandbox};
//!
//! let sandbox = Sandbox::new()?;
//! let encoded = sandbox.encode(&Config::abs_error(0.01), &[273.15_f32, 280.4, f32::NAN])?;
//! let decoded = sandbox.decode::<f32>(&encoded)?;
//! assert!((decoded[1] - 280.4).abs() <= 0.01 && decoded[2].is_nan());
//! # Ok::<(), linquant::Error>(())
//! ```
//!
//! - A [`Config`] chooses the codec and the error; [`Sandbox::resolve`] fits it to a dtype.
//! - [`Sandbox::encode`] takes any [`View`]; [`Sandbox::encode_stream`] works in constant memory.
//! - [`Sandbox::decoder`] opens a stream, to read a region, fill your array or write the elements.
//! - [`Sandbox::compare`] measures the error, and [`Sandbox::tune`] what each bound costs.
//! - [`Sandbox::loader`] runs someone else's component, within [`Limits`].
//!
//! A setting that is probably a mistake is logged as a warning through the [`log`] crate.
//!
//! The features `zarrs` and `numcodecs` add modules of those names. The default feature, `cli`, only
//! builds the `linquant` program.

#![cfg_attr(not(feature = "internals"), allow(dead_code))]

mod adapters;
mod array;
// Only for `main.rs` and the Python package.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod coding;
mod error;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod measure;
mod sandbox;

pub use adapters::hdf5;
#[cfg(feature = "numcodecs")]
pub use adapters::numcodecs;
#[cfg(feature = "zarrs")]
pub use adapters::zarrs;
pub use array::dtype::{Dtype, Element, Endian, Scalar};
pub use array::layout::{View, ViewMut};
pub use array::{Array, ArrayType};
pub use coding::decode::Decoder;
pub use coding::stream::{RawLayout, Source};
pub use error::{Error, ErrorKind, Result};
pub use measure::{compare, tune};
pub use sandbox::Sandbox;
pub use sandbox::config::{Config, Packing, Transform};
pub use sandbox::instances::COMPONENT;
pub use sandbox::limits::Limits;
pub use sandbox::loader::Loader;
pub use sandbox::resolved::Resolved;
pub use sandbox::stream_info::{Hints, StreamInfo};
pub use {half, ndarray, num_complex};
