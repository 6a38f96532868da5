//! The quantisers as SIMD kernels. Each covers the common case, stops at the first block of 16
//! numbers that it does not cover, and returns how many it did.

mod binades;
mod blocks;
#[cfg(test)]
mod edge_tests;
mod fraction;
mod geometric;
mod inner;
mod levels;
mod quad;
mod ratio;
mod rescale;
mod stored;

pub use self::binades::halves::MAX_BINADES;
pub use self::binades::outline::Binades;
use self::binades::{doubles, halves, singles};
pub use self::blocks::BLOCK;
pub use self::geometric::{Curve, Geometric};
pub use self::inner::Inner;
use self::inner::{decode_inner, encode_inner};
pub use self::levels::Line;
use self::levels::{
    decode_affine, decode_levels, decode_long_levels, encode_affine, encode_levels,
    encode_long_levels,
};
pub use self::ratio::Rescale;
pub use self::ruler::Ruler;
use self::stored::{Bfloat16, Float16, Float32, Float64, InDoubles, InSingles, Integer};
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::scalar::Scalar;
use crate::word::{Blank, Word};

pub enum Encoding {
    Binades(Binades),
    Geometric(Geometric),
    Inner(Inner),
    Rescale(Rescale),
    /// Levels of `f64`, however many.
    LongLevels {
        min: f64,
        max: f64,
        scale: f64,
        top_code: u64,
    },
    /// As `Affine`, in `f32` and to at most 16 bits.
    SingleLevels {
        origin: f64,
        scale: f64,
    },
    /// The integer nearest to `(value − origin) × scale`, which is below 2^51.
    Affine {
        origin: f64,
        scale: f64,
    },
}

pub enum Decoding {
    Binades(Binades),
    Geometric(Geometric),
    Inner(Inner),
    Rescale(Rescale),
    /// In `f64` for that dtype, and in `f32` for the others. Codes of 32 bits reach no top from 2^31.
    Levels {
        min: f64,
        max: f64,
        step: f64,
        top_code: u64,
    },
    Affine(Line),
}

/// Of the integers in an extent.
pub fn largest_magnitude(scalar: Scalar, extent: Extent) -> u64 {
    let magnitude = |bits| scalar.to_integer(bits).unsigned_abs() as u64;
    magnitude(extent.min).max(magnitude(extent.max))
}

/// For a kernel that serves both ways.
fn as_blanks<L: Word>(codes: &mut [L]) -> &mut [Blank] {
    // SAFETY: any bytes are a word, and no kernel writes a byte that is not initialised.
    unsafe { core::slice::from_raw_parts_mut(codes.as_mut_ptr().cast(), size_of_val(codes)) }
}

/// Calls `$kernel` for the stored type of a float scalar of up to 32 bits.
macro_rules! for_single {
    ($scalar:expr, $($kernel:ident)::+($($argument:expr),+)) => {
        match $scalar.fraction_bits() {
            7 => $($kernel)::+(Bfloat16, $($argument),+),
            10 => $($kernel)::+(Float16, $($argument),+),
            _ => $($kernel)::+(Float32, $($argument),+),
        }
    };
}

/// Calls `$kernel` for the stored type of a float scalar.
macro_rules! for_float {
    ($scalar:expr, $kernel:ident($($argument:expr),+)) => {
        match $scalar.bytes {
            8 => $kernel(Float64, $($argument),+),
            _ => for_single!($scalar, $kernel($($argument),+)),
        }
    };
}

// It comes after the macros that it uses.
mod ruler;

/// Calls `$kernel` for the stored type of any scalar.
macro_rules! for_number {
    ($scalar:expr, $kernel:ident($($argument:expr),+)) => {
        match $scalar.bytes {
            _ if $scalar.is_float() => for_float!($scalar, $kernel($($argument),+)),
            1 => $kernel(Integer::<1>::of($scalar), $($argument),+),
            2 => $kernel(Integer::<2>::of($scalar), $($argument),+),
            4 => $kernel(Integer::<4>::of($scalar), $($argument),+),
            _ => $kernel(Integer::<8>::of($scalar), $($argument),+),
        }
    };
}

/// Calls `$kernel` for the stored type of any scalar, in the lanes of a [`Geometric`] grid.
macro_rules! for_lanes {
    ($scalar:expr, $grid:expr, $($kernel:ident)::+($($argument:expr),+)) => {
        match ($scalar.fraction_bits(), $scalar.bytes) {
            (7, _) => $($kernel)::+(InSingles(Bfloat16), $($argument),+),
            (10, _) => $($kernel)::+(InSingles(Float16), $($argument),+),
            (23, _) if $grid.is_single => $($kernel)::+(InSingles(Float32), $($argument),+),
            (23, _) => $($kernel)::+(InDoubles(Float32), $($argument),+),
            (52, _) => $($kernel)::+(InDoubles(Float64), $($argument),+),
            (_, 1) => $($kernel)::+(InDoubles(Integer::<1>::of($scalar)), $($argument),+),
            (_, 2) => $($kernel)::+(InDoubles(Integer::<2>::of($scalar)), $($argument),+),
            (_, 4) => $($kernel)::+(InDoubles(Integer::<4>::of($scalar)), $($argument),+),
            _ => $($kernel)::+(InDoubles(Integer::<8>::of($scalar)), $($argument),+),
        }
    };
}

impl Encoding {
    /// Straight to codes of two bytes, for the commonest `bits`.
    pub fn run_to_words(self, scalar: Scalar, data: &[u8], codes: &mut [[u8; 2]]) -> usize {
        match (self, scalar.bytes) {
            (Self::SingleLevels { origin, scale }, 4) => {
                encode_levels(Float32, origin, scale, data, codes)
            }
            (Self::Affine { origin, scale }, 8) if scalar.is_float() => {
                encode_levels(Float64, origin, scale, data, codes)
            }
            _ => 0,
        }
    }

    pub fn run<L: Word>(self, scalar: Scalar, data: &[u8], codes: &mut [L]) -> usize {
        match (self, L::BITS, scalar.bytes) {
            (Self::Inner(inner), 32, _) => {
                for_float!(scalar, encode_inner(inner, data, codes))
            }
            (Self::SingleLevels { origin, scale }, 32, _) => {
                let codes: &mut [u32] = bytemuck::cast_slice_mut(codes);
                for_single!(scalar, encode_levels(origin, scale, data, codes))
            }
            (Self::Rescale(rescale), _, 8) => rescale.shrink::<L>(data, as_blanks(codes)),
            (Self::Rescale(rescale), 32, 4) => {
                rescale.short::<u32>(scalar.sign_bit() != 0, data, as_blanks(codes))
            }
            (Self::LongLevels { min, max, scale, top_code }, 64, 8) => encode_long_levels(
                [min, max, scale],
                top_code,
                data,
                bytemuck::cast_slice_mut(codes),
            ),
            (Self::Binades(grid), 32, 2) => {
                halves::encode(scalar, &grid, data, bytemuck::cast_slice_mut(codes))
            }
            (Self::Binades(grid), 32, 4) => {
                singles::encode(&grid, data, bytemuck::cast_slice_mut(codes))
            }
            (Self::Binades(grid), 64, 8) => {
                doubles::encode(&grid, data, bytemuck::cast_slice_mut(codes))
            }
            (Self::Affine { origin, scale }, 32, _) => {
                for_number!(scalar, encode_affine(origin, scale, data, codes))
            }
            (Self::Geometric(grid), 32, _) if grid.is_single && grid.is_closed => {
                for_single!(
                    scalar,
                    geometric::encode_closed(grid, data, bytemuck::cast_slice_mut(codes))
                )
            }
            (Self::Geometric(grid), 32, _) => {
                for_lanes!(scalar, grid, geometric::encode(grid, data, codes))
            }
            (Self::Geometric(grid), _, 8) if scalar.is_float() => {
                geometric::encode(InDoubles(Float64), grid, data, codes)
            }
            (Self::Inner(inner), _, 8) => encode_inner(Float64, inner, data, codes),
            (Self::Affine { origin, scale }, _, 8) if scalar.is_float() => {
                encode_affine(Float64, origin, scale, data, codes)
            }
            _ => 0,
        }
    }
}

impl Decoding {
    /// The inverse of [`Encoding::run_to_words`].
    pub fn run_from_words(self, scalar: Scalar, codes: &[[u8; 2]], data: &mut [Blank]) -> usize {
        let Self::Levels { min, max, step, top_code } = self else { return 0 };
        match (scalar.bytes, top_code < 1 << 31) {
            (4, true) => decode_levels(Float32, [min, max, step], top_code as u32, codes, data),
            (8, true) => decode_levels(Float64, [min, max, step], top_code as u32, codes, data),
            _ => 0,
        }
    }

    pub fn run<L: Word>(
        self,
        scalar: Scalar,
        signed: bool,
        codes: &[L],
        data: &mut [Blank],
    ) -> usize {
        match (self, L::BITS) {
            (Self::Inner(inner), 32) => {
                for_float!(scalar, decode_inner(inner, bytemuck::cast_slice(codes), data))
            }
            (Self::Levels { min, max, step, top_code }, 32) if top_code < 1 << 31 => {
                let codes: &[u32] = bytemuck::cast_slice(codes);
                for_float!(scalar, decode_levels([min, max, step], top_code as u32, codes, data))
            }
            (Self::Levels { min, max, step, top_code }, 64)
                if scalar.bytes == 8 && top_code > 0 =>
            {
                decode_long_levels([min, max, step], top_code, bytemuck::cast_slice(codes), data)
            }
            (Self::Rescale(rescale), 64) if scalar.bytes == 8 => {
                rescale.stretch(bytemuck::cast_slice(codes), data)
            }
            (Self::Rescale(rescale), 32) if scalar.bytes == 8 => {
                rescale.short::<u64>(signed, bytemuck::cast_slice(codes), data)
            }
            (Self::Rescale(rescale), 32) if scalar.bytes == 4 => {
                rescale.short::<u32>(signed, bytemuck::cast_slice(codes), data)
            }
            (Self::Binades(grid), 32) if scalar.bytes == 2 => {
                halves::decode(scalar, &grid, bytemuck::cast_slice(codes), data)
            }
            (Self::Binades(grid), 32) if scalar.bytes == 4 => {
                singles::decode(&grid, bytemuck::cast_slice(codes), data)
            }
            (Self::Binades(grid), 64) if scalar.bytes == 8 => {
                doubles::decode(&grid, bytemuck::cast_slice(codes), data)
            }
            (Self::Affine(mut line), 32) => {
                let end =
                    line.codes.end.min(if signed { i32::MAX.into() } else { u32::MAX.into() });
                line.codes = line.codes.start.max(i32::MIN.into()).min(end)..end;
                for_number!(scalar, decode_affine(line, codes, data))
            }
            (Self::Geometric(grid), 32) => {
                for_lanes!(scalar, grid, geometric::decode(grid, signed, codes, data))
            }
            _ if scalar.fraction_bits() != 52 => 0,
            (Self::Geometric(grid), _) => {
                geometric::decode(InDoubles(Float64), grid, signed, codes, data)
            }
            (Self::Inner(Inner { step, codes: count, .. }), _) => {
                let line =
                    Line { origin: 0.0, step, zero: 0, codes: 1 - count as i64..count as i64 };
                decode_affine(Float64, line, codes, data)
            }
            (Self::Affine(line), _) => decode_affine(Float64, line, codes, data),
            _ => 0,
        }
    }
}
