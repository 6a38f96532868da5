//! Decoding by looking codes up in a table of their numbers.

use alloc::vec::Vec;

use crate::simd;
use crate::word::{Blank, Word, with_word};

/// The numbers of consecutive codes.
pub struct Numbers {
    /// It and the last are within ±2^31.
    pub first_code: u32,
    pub bytes: usize,
    pub data: Vec<u8>,
}

impl Numbers {
    /// Appends the numbers of the codes up to the first that it lacks, and says how many.
    pub fn look_up(&self, codes: &[u32], output: &mut Vec<u8>) -> usize {
        output.reserve(codes.len() * self.bytes);
        let room = output.spare_capacity_mut();
        let done = with_word!(self.bytes, W => self.write::<W>(codes, room));
        // SAFETY: `write` has written as many numbers as it says.
        unsafe { output.set_len(output.len() + done * self.bytes) };
        done
    }

    #[inline(never)]
    fn write<W: Word>(&self, codes: &[u32], room: &mut [Blank]) -> usize {
        let mut done = if simd::enabled() {
            kernels::write::<W>(&self.data, self.first_code, codes, room)
        } else {
            0
        };
        while let Some(code) = codes.get(done)
            && let Some(number) =
                self.data.chunks_exact(W::BYTES).nth(code.minus(self.first_code) as usize)
        {
            W::read(number).put(&mut room[done * W::BYTES..]);
            done += 1;
        }
        done
    }
}

mod kernels {
    use core::hint::black_box;

    use super::{Blank, Word};
    use crate::simd::*;

    /// No instruction gathers, but one comparison checks sixteen indices.
    #[inline(always)]
    pub fn write<W: Word>(
        table: &[u8],
        first_code: u32,
        codes: &[u32],
        room: &mut [Blank],
    ) -> usize {
        let (first, count) =
            (u32x4_splat(first_code), u32x4_splat((table.len() / W::BYTES) as u32));
        let (origin, mut done) =
            (table.as_ptr().cast::<W>().wrapping_sub(first_code as i32 as usize), 0);
        for (block, room) in
            codes.as_chunks::<16>().0.iter().zip(room.chunks_exact_mut(16 * W::BYTES))
        {
            // Hidden, the block is read again at fixed offsets, which beats extracting lanes.
            let hidden = black_box(block);
            if any_from(each!(load(hidden), |four| u32x4_sub(four, first)), count) {
                break;
            }
            let place = |at: usize| {
                // SAFETY: it is a reference.
                origin
                    .wrapping_add(unsafe { core::ptr::read_volatile(&hidden[at]) } as i32 as usize)
            };
            each!(QUADS, |quad| {
                let [a, b, c, d] = each!(QUADS, |lane| place(4 * quad + lane));
                let room = &mut room[4 * quad * W::BYTES..];
                // SAFETY: each code less the first is below the table's count of numbers.
                unsafe {
                    if W::BYTES == 4 {
                        let half = v128_load32_lane::<1>(v128_load32_zero(a.cast()), b.cast());
                        put(
                            room,
                            [v128_load32_lane::<3>(
                                v128_load32_lane::<2>(half, c.cast()),
                                d.cast(),
                            )],
                        );
                    } else {
                        each!([(0, a), (1, b), (2, c), (3, d)], |(lane, place)| place
                            .read_unaligned()
                            .put(&mut room[lane * W::BYTES..]));
                    }
                }
            });
            done += 16;
        }
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn the_kernel_looks_up_as_defined_until_a_code_is_beyond_the_table() {
        for bytes in cases([1, 2, 4, 8]) {
            let numbers =
                Numbers { first_code: -8i32 as u32, bytes, data: Random(1).words(16 * bytes) };
            let mut codes = Random(2).residuals::<u32>(70, 4);
            codes[53] = 8;
            let (done, _) = agreed(|| {
                let mut output = Vec::new();
                (numbers.look_up(&codes, &mut output), output)
            });
            assert_eq!(done, 53);
        }
    }
}
