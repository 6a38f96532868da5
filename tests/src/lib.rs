//! What the tests and benchmarks share.

pub mod fields;

/// The manual's Rust examples, run as documentation tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
#[doc = include_str!("../../docs/sandbox.md")]
pub struct Manual;
