//! Every format and kernel of linquant.
//!
//! Built for `wasm32-wasip2` this crate is the component, with SIMD128 kernels. Built natively it
//! uses the scalar definitions of those kernels, which tests hold equal to the component.

#![no_std]

extern crate alloc;

// The hidden modules are public only for the workspace's tests. Their contract is the WIT.
#[doc(hidden)]
pub mod array;
#[doc(hidden)]
pub mod arrays;
mod bytes;
mod codecs;
#[cfg(target_arch = "wasm32")]
mod component;
pub mod dtype;
pub mod error;
mod fixed_rate;
mod grid;
pub mod linear_quantize;
mod linquant;
mod packbits;
#[doc(hidden)]
pub mod protocol;
mod region;
#[doc(hidden)]
pub mod resolver;
mod settings;
#[doc(hidden)]
pub mod tiles;
#[cfg(target_feature = "simd128")]
mod vectors;
