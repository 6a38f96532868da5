//! Packing and unpacking the kept bits of components.

mod kernels;

use alloc::vec::Vec;

use crate::simd;

/// Which bits of a component are kept.
#[derive(Clone, Copy)]
pub(super) struct Field {
    /// The bits that a component takes in memory: 1, 8, 16, 32 or 64.
    pub width: u32,
    pub first: u32,
    pub kept: u32,
    pub signed: bool,
}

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

    /// The definition of packing.
    fn pack_each(self, data: &[u8], packed: &mut Vec<u8>) {
        let (mut pending, mut held) = (0u128, 0);
        for component in data.chunks_exact(self.width as usize / 8) {
            let value = component.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            pending |= u128::from(value >> self.first & u64::MAX >> (64 - self.kept)) << held;
            held += self.kept;
            while held >= 8 {
                packed.push(pending as u8);
                pending >>= 8;
                held -= 8;
            }
        }
        if held > 0 {
            packed.push(pending as u8);
        }
    }

    /// The definition of unpacking.
    fn unpack_each(self, packed: &[u8], count: usize, data: &mut Vec<u8>) {
        let mut bytes = packed.iter().copied();
        let (mut pending, mut held) = (0u128, 0);
        let spare = 64 - self.kept;
        for _ in 0..count {
            while held < self.kept {
                pending |= u128::from(bytes.next().unwrap_or(0)) << held;
                held += 8;
            }
            let at_top = (pending as u64) << spare;
            let value = if self.signed { (at_top as i64 >> spare) as u64 } else { at_top >> spare };
            data.extend_from_slice(&(value << self.first).to_le_bytes()[..self.width as usize / 8]);
            pending >>= self.kept;
            held -= self.kept;
        }
    }
}
