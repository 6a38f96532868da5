//! Changing byte order.

use crate::simd::{self, map_in_place, u8x16, u8x16_splat, u8x16_swizzle, v128_xor};

/// Reverses each `unit` bytes: 1, 2, 4, 8 or 16.
pub(super) fn reverse_units(mut data: &mut [u8], unit: usize) {
    if unit == 1 {
        return;
    }
    if simd::enabled() {
        let lanes = u8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let order = v128_xor(lanes, u8x16_splat(unit as u8 - 1));
        data = map_in_place(data, |vector| u8x16_swizzle(vector, order));
    }
    data.chunks_exact_mut(unit).for_each(<[u8]>::reverse);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn the_kernel_reverses_as_defined() {
        let data = Random(1).words::<u8>(304);
        for unit in cases([2, 4, 8, 16]) {
            agreed(|| {
                let mut data = data.clone();
                reverse_units(&mut data, unit);
                data
            });
        }
    }
}
