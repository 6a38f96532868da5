//! Running any component within limits. Nothing here knows what it exports.

mod cache;
pub(crate) mod clock;
mod engine;
mod float_mode;
pub(crate) mod fork;
mod precompiled;
mod settings;
mod store;
mod wasi;

pub(crate) use cache::{CacheEntry, default_cache_folder};
pub(crate) use engine::addresses_are_scarce;
pub(crate) use precompiled::precompiled;
pub(crate) use settings::Settings;
pub(crate) use store::{Confined, Linked};
