//! Where elements lie in memory, and moving tiles in and out of it.

mod copy;
mod place;
mod strided;
mod view;

pub(crate) use copy::{append, copy_bytes};
pub(crate) use place::{Coverage, Place, for_each_index};
pub(crate) use strided::Strided;
pub use view::{View, ViewMut};
