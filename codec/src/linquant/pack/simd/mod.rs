//! Packing and unpacking of 32-bit codes, a block at a time.

mod packing;
mod unpacking;

pub use self::packing::{pack_group, pack_narrow_group, pack_plain};
pub use self::unpacking::{unpack_group, unpack_plain};
