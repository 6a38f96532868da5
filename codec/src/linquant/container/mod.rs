//! The stream around the tiles: a header, frames with checksums, and an index.

mod frame;
mod header;
mod reader;
mod writer;

pub use frame::{Coder, Framer};
pub use header::{Header, Mode};
pub use reader::open;
pub use writer::writer;
