//! Packing and unpacking whole tiles.

use alloc::vec::Vec;

use super::field::Field;
use super::kernels;
use crate::simd;

impl Field {
    pub fn pack(self, data: Vec<u8>) -> Vec<u8> {
        if self.kept == self.width {
            return self.keep_all(data);
        }
        let size = self.width as usize / 8;
        let mut packed = Vec::with_capacity((data.len() / size * self.kept as usize).div_ceil(8));
        let done = if simd::enabled() { kernels::pack(self, &data, &mut packed) } else { 0 };
        self.pack_each(&data[done..], &mut packed);
        packed
    }

    /// Unpacks `count` components, whose bits fill `packed`.
    pub fn unpack(self, packed: Vec<u8>, count: usize) -> Vec<u8> {
        if self.kept == self.width {
            return self.keep_all(packed);
        }
        let size = self.width as usize / 8;
        let mut data = Vec::with_capacity(count * size);
        let done = if simd::enabled() { kernels::unpack(self, &packed, &mut data) } else { 0 };
        self.unpack_each(&packed[done..], count - data.len() / size, &mut data);
        data
    }

    /// A bitmask fills its bytes from the other end; whole little-endian components stay as they are.
    fn keep_all(self, mut bytes: Vec<u8>) -> Vec<u8> {
        if self.width == 1 {
            let rest = if simd::enabled() { kernels::reverse_bits(&mut bytes) } else { &mut bytes };
            rest.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        bytes
    }
}
