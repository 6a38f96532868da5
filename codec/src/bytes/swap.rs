//! Changing byte order.

/// Reverses each `unit` bytes: 1, 2, 4, 8 or 16.
pub(super) fn reverse_units(data: &mut [u8], unit: usize) {
    if unit == 1 {
        return;
    }
    #[cfg(target_feature = "simd128")]
    let data = match unit {
        2 => reverse_blocks::<1>(data),
        4 => reverse_blocks::<3>(data),
        8 => reverse_blocks::<7>(data),
        _ => reverse_blocks::<15>(data),
    };
    data.chunks_exact_mut(unit).for_each(<[u8]>::reverse);
}

/// Swaps each byte with the one whose offset differs by `FLIP`, and returns what is left to do.
#[cfg(target_feature = "simd128")]
fn reverse_blocks<const FLIP: u8>(data: &mut [u8]) -> &mut [u8] {
    use core::arch::wasm32::{u8x16, u8x16_splat, u8x16_swizzle, v128, v128_xor};

    let lanes = u8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let order = v128_xor(lanes, u8x16_splat(FLIP));
    let (blocks, rest) = data.as_chunks_mut::<128>();
    for block in blocks {
        for vector in block.as_chunks_mut::<16>().0 {
            *vector = bytemuck::cast::<v128, _>(u8x16_swizzle(bytemuck::cast(*vector), order));
        }
    }
    rest
}
