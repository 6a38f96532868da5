//! The component's exports: translation between the WIT's types and this crate's, and no more.

mod allocator;
mod arrays;
mod bindings;
mod config;
mod numcodecs;
mod runtime;
mod tiles;
mod types;
