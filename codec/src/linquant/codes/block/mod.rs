//! Bit packing, a block of codes at a time: the definitions, and kernels for 32-bit codes.

mod packing;
mod sizes;
mod unpacking;

pub use self::packing::{pack_group, pack_narrow_group, pack_plain};
pub use self::sizes::{BLOCK, ESCAPE, GROUP, OVERRUN};
pub use self::unpacking::{unpack_group, unpack_plain};
use crate::error::Result;
use crate::linquant::wire::bits::bits_at;
use crate::linquant::wire::cursor::malformed;
use crate::word::Word;

/// A length at which a buffer of `count` codes holds whole groups.
pub fn room(count: usize) -> usize {
    count.next_multiple_of(GROUP)
}

pub fn checked_width<L: Word>(width: u8) -> Result<u32> {
    let width = u32::from(width);
    if width <= L::BITS { Ok(width) } else { Err(malformed("a width is too large")) }
}

/// Writes `width` bits of each value, filling each byte from its least significant bit.
#[inline(never)]
pub fn pack_block<L: Word>(values: &[L; BLOCK], width: u32, output: &mut [u8]) {
    let (mut pending, mut count, mut at) = (0, 0, 0);
    for value in values.iter().map(|&value| value.into()) {
        pending |= value << count;
        if count + width >= 64 {
            u64::write(pending, &mut output[at..]);
            (pending, at) = (value >> 1 >> (63 - count), at + 8);
        }
        count = (count + width) % 64;
    }
    pending.write(&mut output[at..]);
}

/// The inverse of [`pack_block`].
#[inline(never)]
pub fn unpack_block<L: Word>(bytes: &[u8], width: u32) -> [L; BLOCK] {
    core::array::from_fn(|index| L::wrap(bits_at(bytes, index * width as usize, width)))
}
