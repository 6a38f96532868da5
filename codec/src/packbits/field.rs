//! The kept bits of a component, and the definitions of packing and unpacking them.

use alloc::vec::Vec;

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
    /// The definition of packing.
    pub fn pack_each(self, data: &[u8], packed: &mut Vec<u8>) {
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
    pub fn unpack_each(self, packed: &[u8], count: usize, data: &mut Vec<u8>) {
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
