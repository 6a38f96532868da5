//! Four numbers of each dtype, between memory and float lanes.

use super::quad::{Doubles, Quad, Singles};
use crate::linquant::numbers::scalar::Scalar;
use crate::simd::*;
use crate::word::{Blank, Word};

pub trait Stored: Copy {
    const BYTES: usize;

    fn load(self, bytes: &[u8]) -> Doubles;

    /// Rounds values that are within the type's range.
    fn store(self, bytes: &mut [Blank], values: Doubles);
}

pub trait StoredFloat: Stored {
    /// The narrowest lanes that hold every value of the type.
    type Exact: Quad;

    fn load_exact(bytes: &[u8]) -> Self::Exact;

    fn store_exact(bytes: &mut [Blank], values: Self::Exact);
}

/// A stored type with the lanes that it is worked in.
pub trait Lanes: Copy {
    const BYTES: usize;
    type Quad: Quad;

    fn load_lanes(self, bytes: &[u8]) -> Self::Quad;

    fn store_lanes(self, bytes: &mut [Blank], values: Self::Quad);
}

#[derive(Clone, Copy)]
pub struct InSingles<S>(pub S);

#[derive(Clone, Copy)]
pub struct InDoubles<S>(pub S);

impl<S: StoredFloat<Exact = Singles>> Lanes for InSingles<S> {
    const BYTES: usize = S::BYTES;
    type Quad = Singles;

    #[inline(always)]
    fn load_lanes(self, bytes: &[u8]) -> Singles {
        S::load_exact(bytes)
    }
    #[inline(always)]
    fn store_lanes(self, bytes: &mut [Blank], values: Singles) {
        S::store_exact(bytes, values);
    }
}

impl<S: Stored> Lanes for InDoubles<S> {
    const BYTES: usize = S::BYTES;
    type Quad = Doubles;

    #[inline(always)]
    fn load_lanes(self, bytes: &[u8]) -> Doubles {
        self.0.load(bytes)
    }
    #[inline(always)]
    fn store_lanes(self, bytes: &mut [Blank], values: Doubles) {
        self.0.store(bytes, values);
    }
}

macro_rules! through_singles {
    ($($name:ident: $bytes:literal),+) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Stored for $name {
            const BYTES: usize = $bytes;

            #[inline(always)]
            fn load(self, bytes: &[u8]) -> Doubles {
                Self::load_exact(bytes).promote()
            }
            #[inline(always)]
            fn store(self, bytes: &mut [Blank], values: Doubles) {
                Self::store_exact(bytes, values.demote());
            }
        }
    )+};
}

through_singles!(Bfloat16: 2, Float16: 2, Float32: 4);

#[inline(always)]
fn store_words(bytes: &mut [Blank], lanes: v128) {
    u64x2_extract_lane::<0>(low_words(lanes, lanes)).put(bytes);
}

/// Drops the `count` low bits, rounding to nearest and to even on a tie.
#[inline(always)]
fn round_off(bits: v128, count: u32) -> v128 {
    let odd = v128_and(u32x4_shr(bits, count), u32x4_splat(1));
    u32x4_shr(u32x4_add(u32x4_add(bits, u32x4_splat((1 << (count - 1)) - 1)), odd), count)
}

impl StoredFloat for Bfloat16 {
    type Exact = Singles;

    #[inline(always)]
    fn load_exact(bytes: &[u8]) -> Singles {
        Singles(u32x4_shl(load_words(bytes), 16))
    }
    #[inline(always)]
    fn store_exact(bytes: &mut [Blank], values: Singles) {
        store_words(bytes, round_off(values.0, 16));
    }
}

impl Float16 {
    /// Moves the exponent between the biases of 15 and 127.
    const REBIAS: v128 = u32x4(112 << 23, 112 << 23, 112 << 23, 112 << 23);
}

impl StoredFloat for Float16 {
    type Exact = Singles;

    #[inline(always)]
    fn load_exact(bytes: &[u8]) -> Singles {
        let halves = load_words(bytes);
        let magnitude = v128_and(halves, u32x4_splat(0x7fff));
        let normal = u32x4_add(u32x4_shl(magnitude, 13), Self::REBIAS);
        let subnormal =
            f32x4_mul(f32x4_convert_i32x4(magnitude), f32x4_splat(1.0 / (1 << 24) as f32));
        let magnitude = v128_bitselect(subnormal, normal, i32x4_lt(magnitude, u32x4_splat(0x400)));
        Singles(magnitude).with_signs_of(u32x4_shl(halves, 16))
    }
    #[inline(always)]
    fn store_exact(bytes: &mut [Blank], values: Singles) {
        let (magnitude, half) = (values.abs().0, f32x4_splat(0.5));
        let normal = round_off(u32x4_sub(magnitude, Self::REBIAS), 13);
        // Floats just above a half are as far apart as the subnormals.
        let subnormal = u32x4_sub(f32x4_add(magnitude, half), half);
        let bits = v128_bitselect(subnormal, normal, i32x4_lt(magnitude, u32x4_splat(113 << 23)));
        store_words(bytes, v128_or(bits, u32x4_shr(v128_xor(values.0, magnitude), 16)));
    }
}

impl StoredFloat for Float32 {
    type Exact = Singles;

    #[inline(always)]
    fn load_exact(bytes: &[u8]) -> Singles {
        Singles(load::<1>(bytes)[0])
    }
    #[inline(always)]
    fn store_exact(bytes: &mut [Blank], values: Singles) {
        put(bytes, [values.0]);
    }
}

#[derive(Clone, Copy)]
pub struct Float64;

impl Stored for Float64 {
    const BYTES: usize = 8;

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Doubles {
        Self::load_exact(bytes)
    }
    #[inline(always)]
    fn store(self, bytes: &mut [Blank], values: Doubles) {
        Self::store_exact(bytes, values);
    }
}

impl StoredFloat for Float64 {
    type Exact = Doubles;

    #[inline(always)]
    fn load_exact(bytes: &[u8]) -> Doubles {
        Doubles(load(bytes))
    }
    #[inline(always)]
    fn store_exact(bytes: &mut [Blank], values: Doubles) {
        put(bytes, values.0);
    }
}

/// An integer of either signedness. Those of 8 bytes must be within ±2^51.
#[derive(Clone, Copy)]
pub struct Integer<const BYTES: usize> {
    /// With these bits flipped and the lane read as signed, the value is off by `offset`.
    flip: v128,
    offset: Doubles,
}

impl<const BYTES: usize> Integer<BYTES> {
    pub fn of(scalar: Scalar) -> Self {
        let sign = scalar.sign_bit() as u32;
        let (flip, offset) = match BYTES {
            4 => (sign ^ 1 << 31, f64::from(sign ^ 1 << 31)),
            _ => (sign, -f64::from(sign)),
        };
        Self { flip: u32x4_splat(flip), offset: Doubles::splat(offset) }
    }
}

impl<const BYTES: usize> Stored for Integer<BYTES> {
    const BYTES: usize = BYTES;

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Doubles {
        let lanes = match BYTES {
            1 => u32x4_extend_low_u16x8(u16x8_extend_low_u8x16(u32x4_splat(u32::read(bytes)))),
            2 => load_words(bytes),
            4 => load::<1>(bytes)[0],
            _ => return Doubles::from_wide(load(bytes)),
        };
        Doubles::from_integers(v128_xor(lanes, self.flip)).add(self.offset)
    }

    #[inline(always)]
    fn store(self, bytes: &mut [Blank], values: Doubles) {
        let lanes = values.nearest();
        match BYTES {
            1 => {
                let low = u8x16_shuffle::<0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12>(
                    lanes, lanes,
                );
                u32x4_extract_lane::<0>(low).put(bytes);
            }
            2 => store_words(bytes, v128_and(lanes, u32x4_splat(0xffff))),
            4 => put(bytes, [lanes]),
            _ => put(bytes, values.nearest_wide()),
        }
    }
}
