//! Changing byte order.

/// Reverses each `unit` bytes: 1, 2, 4, 8 or 16.
pub(super) fn reverse_units(data: &mut [u8], unit: usize) {
    if unit == 1 {
        return;
    }
    #[cfg(target_feature = "simd128")]
    let data = {
        use core::arch::wasm32::{u8x16, u8x16_splat, u8x16_swizzle, v128_xor};

        let lanes = u8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let order = v128_xor(lanes, u8x16_splat(unit as u8 - 1));
        crate::vectors::map_in_place(data, |vector| u8x16_swizzle(vector, order))
    };
    data.chunks_exact_mut(unit).for_each(<[u8]>::reverse);
}
