//! Loads and stores for the SIMD kernels.

use core::arch::wasm32::*;

use bytemuck::Pod;

/// The first `N` vectors of `items`.
#[inline(always)]
pub fn load<const N: usize>(items: &[impl Pod]) -> [v128; N] {
    let bytes: &[u8] = &bytemuck::cast_slice(items)[..16 * N];
    // SAFETY: `bytes` holds `N` vectors, and `v128_load` needs no alignment.
    core::array::from_fn(|index| unsafe { v128_load(bytes.as_ptr().add(16 * index).cast()) })
}

/// Overwrites the first `N` vectors of `items`.
#[inline(always)]
pub fn store<const N: usize>(items: &mut [impl Pod], vectors: [v128; N]) {
    let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(items)[..16 * N];
    for (index, vector) in vectors.into_iter().enumerate() {
        // SAFETY: `bytes` holds `N` vectors, and `v128_store` needs no alignment.
        unsafe { v128_store(bytes.as_mut_ptr().add(16 * index).cast(), vector) }
    }
}

/// Applies `change` to each of four vectors. Unlike `array::map`, it is always unrolled.
#[inline(always)]
pub fn each<A, B>([a, b, c, d]: [A; 4], mut change: impl FnMut(A) -> B) -> [B; 4] {
    [change(a), change(b), change(c), change(d)]
}

#[inline(always)]
pub fn zigzag(values: v128) -> v128 {
    v128_xor(i32x4_add(values, values), i32x4_shr(values, 31))
}

#[inline(always)]
pub fn unzigzag(values: v128) -> v128 {
    v128_xor(u32x4_shr(values, 1), i32x4_shr(i32x4_shl(values, 31), 31))
}
