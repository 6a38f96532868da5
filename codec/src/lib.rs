//! Every format and kernel of linquant.
//!
//! Built for `wasm32-wasip2` this crate is the component, with SIMD128 kernels. Built natively it
//! uses the scalar definitions of those kernels, which tests hold equal to the component.

#![no_std]

extern crate alloc;

pub mod array;
pub mod arrays;
pub mod bytes;
mod codecs;
#[cfg(target_arch = "wasm32")]
mod component;
pub mod dtype;
pub mod error;
mod fixed_rate;
mod grid;
pub mod linear_quantize;
pub mod linquant;
pub mod packbits;
pub mod protocol;
mod region;
pub mod settings;
pub mod tiles;
#[cfg(target_feature = "simd128")]
mod vectors;
