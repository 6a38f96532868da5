//! Bit packing, a block of codes at a time: the definitions, and their kernels.

mod any_width;
mod long;
mod packing;
mod sizes;
mod unpacking;

pub use self::any_width::{pack_block, unpack_block};
pub use self::packing::{pack_group, pack_long_residuals, pack_narrow_group, pack_plain};
pub use self::sizes::{BLOCK, ESCAPE, GROUP, OVERRUN};
pub use self::unpacking::{unpack_group, unpack_long_residuals, unpack_plain};
use crate::error::Result;
use crate::linquant::wire::cursor::malformed;
use crate::simd;
use crate::word::Word;

/// A length at which a buffer of `count` codes holds whole groups.
pub fn room(count: usize) -> usize {
    count.next_multiple_of(GROUP)
}

pub fn checked_width<L: Word>(width: u8) -> Result<u32> {
    let width = u32::from(width);
    if width <= L::BITS { Ok(width) } else { Err(malformed("a width is too large")) }
}

/// The width of a shift of codes, which leaves one bit at least.
pub fn checked_shift<L: Word>(shift: u8) -> Result<u32> {
    checked_width::<L>(shift.saturating_add(1)).map(|width| width - 1)
}

/// The bits that hold the zigzag of each residual.
#[inline(always)]
pub fn width<L: Word>(residuals: &[L; BLOCK]) -> u32 {
    if simd::enabled() {
        return packing::width(residuals);
    }
    residuals.iter().fold(L::ZERO, |all, residual| all | residual.zigzag()).bit_length()
}
