//! Between a tile's codes and bytes. Nothing here loses anything.

mod block;
mod coding;
mod decode;
mod encode;
mod fast;
mod fitted;
mod maps;
pub mod outline;
mod plain;
mod predict;
mod read;
mod sampling;
mod small;
mod write;

pub use self::coding::{Coding, Layout, Packing, WIDE};
pub use self::decode::decode;
pub use self::encode::encode;
pub use self::read::Sink;
pub use self::write::Source;

#[cfg(test)]
mod tests;
