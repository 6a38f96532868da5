//! Compiling a component and running instances of it within limits.

mod cache;
pub(crate) mod clock;
mod engine;
mod float_mode;
pub(crate) mod fork;
mod pool;
mod program;
mod store;
mod wasi;

pub(crate) use cache::default_cache_folder;
pub(crate) use pool::Lease;
pub(crate) use program::{Origin, Program};
pub(crate) use store::Confined;
