//! The quantisers as SIMD kernels. Each covers the common case, stops at the first block of 16
//! numbers that it does not cover, and returns how many it did.

mod quad;
mod stored;

use core::arch::wasm32::*;
use core::ops::Range;

use self::quad::{Doubles, Quad};
use self::stored::{Bfloat16, Float16, Float32, Float64, Integer, Stored, StoredFloat};
use super::BLOCK;
use crate::linquant::extent::Extent;
use crate::linquant::scalar::Scalar;
use crate::linquant::vector::{each, load, store};
use crate::linquant::word::Word;

/// The magnitudes from `start` to `start + span`, with a point every `step`.
#[derive(Clone, Copy)]
pub struct Segment {
    pub start: f64,
    /// A power of two.
    pub span: f64,
    pub step: f64,
    pub first_code: u64,
    pub codes: u64,
}

pub enum Encoding {
    Segment(Segment),
    /// The integer nearest to `(value − origin) × scale`, which is below 2^51.
    Affine {
        origin: f64,
        scale: f64,
    },
}

pub enum Decoding {
    Segment(Segment),
    /// The number nearest to `origin + code × step`, for these `codes`, which include or end at 0.
    Affine {
        origin: f64,
        step: f64,
        codes: Range<i64>,
    },
}

/// Of the integers in an extent.
pub fn largest_magnitude(scalar: Scalar, extent: Extent) -> u64 {
    let magnitude = |bits| scalar.to_integer(bits).unsigned_abs() as u64;
    magnitude(extent.min).max(magnitude(extent.max))
}

/// Calls `$kernel` for the stored type of a float scalar.
macro_rules! for_float {
    ($scalar:expr, $kernel:ident($($argument:expr),+)) => {
        match $scalar.fraction_bits() {
            7 => $kernel(Bfloat16, $($argument),+),
            10 => $kernel(Float16, $($argument),+),
            23 => $kernel(Float32, $($argument),+),
            _ => $kernel(Float64, $($argument),+),
        }
    };
}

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

impl Encoding {
    pub fn run<L: Word>(self, scalar: Scalar, data: &[u8], codes: &mut [L]) -> usize {
        match (self, L::BITS, scalar.bytes) {
            (Self::Segment(segment), 32, _) => {
                for_float!(scalar, encode_segment(segment, data, bytemuck::cast_slice_mut(codes)))
            }
            (Self::Affine { origin, scale }, 32, _) => {
                for_number!(scalar, encode_affine(origin, scale, data, codes))
            }
            (Self::Segment(segment), _, 8) if segment.first_code == 0 => {
                encode_inner_doubles(segment, data, codes)
            }
            (Self::Affine { origin, scale }, _, 8) if scalar.is_float() => {
                encode_affine(Float64, origin, scale, data, codes)
            }
            _ => 0,
        }
    }
}

impl Decoding {
    pub fn run<L: Word>(self, scalar: Scalar, signed: bool, codes: &[L], data: &mut [u8]) -> usize {
        match (self, L::BITS) {
            (Self::Segment(segment), 32) => {
                for_float!(scalar, decode_segment(segment, bytemuck::cast_slice(codes), data))
            }
            (Self::Affine { origin, step, codes: valid }, 32) => {
                let end = valid.end.min(if signed { i32::MAX.into() } else { u32::MAX.into() });
                let valid = valid.start.max(i32::MIN.into())..end;
                for_number!(scalar, decode_affine(origin, step, valid, codes, data))
            }
            _ if scalar.fraction_bits() != 52 => 0,
            (Self::Segment(Segment { first_code: 0, step, codes: count, .. }), _) => {
                decode_affine(Float64, 0.0, step, 1 - count as i64..count as i64, codes, data)
            }
            (Self::Affine { origin, step, codes: valid }, _) => {
                decode_affine(Float64, origin, step, valid, codes, data)
            }
            _ => 0,
        }
    }
}

const QUADS: [usize; 4] = [0, 1, 2, 3];

/// Whether any unsigned lane is at or above its `limit`.
#[inline(always)]
fn any_from([a, b, c, d]: [v128; 4], limit: v128) -> bool {
    v128_any_true(u32x4_ge(u32x4_max(u32x4_max(a, b), u32x4_max(c, d)), limit))
}

#[inline(never)]
fn encode_segment<S: StoredFloat>(_: S, segment: Segment, data: &[u8], codes: &mut [u32]) -> usize {
    let [start, span, step] = [segment.start, segment.span, segment.step].map(S::Exact::splat);
    let first_code = u32x4_splat(segment.first_code as u32);
    let blocks = data.chunks_exact(BLOCK * S::BYTES).zip(codes.as_chunks_mut::<BLOCK>().0);
    let covered = blocks.map(|(data, codes)| {
        let mut offsets = [first_code; 4];
        let block = each(QUADS, |quad| {
            let values = S::load_exact(&data[4 * quad * S::BYTES..]);
            let (offset, negative) = (values.abs().sub(start), i32x4_shr(values.top_words(), 31));
            offsets[quad] = offset.top_words();
            let magnitude = i32x4_add(offset.div(step).nearest(), first_code);
            i32x4_sub(v128_xor(magnitude, negative), negative)
        });
        store(codes, block);
        // As unsigned bits, a negative offset is larger than any span.
        !any_from(offsets, span.top_words())
    });
    BLOCK * covered.take_while(|&covered| covered).count()
}

#[inline(never)]
fn decode_segment<S: StoredFloat>(_: S, segment: Segment, codes: &[u32], data: &mut [u8]) -> usize {
    let [start, step] = [segment.start, segment.step].map(S::Exact::splat);
    let first_code = u32x4_splat(segment.first_code as u32);
    let count =
        u32x4_splat(segment.codes.min((1u64 << 31).saturating_sub(segment.first_code)) as u32);
    let blocks = codes.as_chunks::<BLOCK>().0.iter().zip(data.chunks_exact_mut(BLOCK * S::BYTES));
    let covered = blocks.map(|(codes, data)| {
        let offsets = each(QUADS, |quad| {
            let [codes] = load(&codes[4 * quad..]);
            let offset = i32x4_sub(i32x4_abs(codes), first_code);
            let magnitude = S::Exact::from_integers(offset).mul(step).add(start);
            S::store_exact(&mut data[4 * quad * S::BYTES..], magnitude.with_signs_of(codes));
            offset
        });
        !any_from(offsets, count)
    });
    BLOCK * covered.take_while(|&covered| covered).count()
}

#[inline(always)]
fn store_codes<L: Word>(codes: &mut [L], values: Doubles) {
    match L::BITS {
        32 => store(codes, [values.nearest()]),
        _ => store(codes, values.nearest_wide()),
    }
}

#[inline(never)]
fn encode_affine<S: Stored, L: Word>(
    stored: S,
    origin: f64,
    scale: f64,
    data: &[u8],
    codes: &mut [L],
) -> usize {
    let [origin, scale] = [origin, scale].map(Doubles::splat);
    let blocks = data.chunks_exact(BLOCK * S::BYTES).zip(codes.as_chunks_mut::<BLOCK>().0);
    let done = BLOCK * blocks.len();
    for (data, codes) in blocks {
        each(QUADS, |quad| {
            let values = stored.load(&data[4 * quad * S::BYTES..]);
            store_codes(&mut codes[4 * quad..], values.sub(origin).mul(scale));
        });
    }
    done
}

#[inline(never)]
fn encode_inner_doubles<L: Word>(segment: Segment, data: &[u8], codes: &mut [L]) -> usize {
    let [span, step] = [segment.span, segment.step].map(Doubles::splat);
    let blocks = data.chunks_exact(BLOCK * 8).zip(codes.as_chunks_mut::<BLOCK>().0);
    let covered = blocks.map(|(data, codes)| {
        let magnitudes = each(QUADS, |quad| {
            let values = Float64.load(&data[32 * quad..]);
            store_codes(&mut codes[4 * quad..], values.div(step));
            values.abs().top_words()
        });
        !any_from(magnitudes, span.top_words())
    });
    BLOCK * covered.take_while(|&covered| covered).count()
}

#[inline(never)]
fn decode_affine<S: Stored, L: Word>(
    stored: S,
    origin: f64,
    step: f64,
    valid: Range<i64>,
    codes: &[L],
    data: &mut [u8],
) -> usize {
    const WHOLE: f64 = (1u64 << 52) as f64;
    let count = (valid.end - valid.start) as u64;
    // An offset in the low bits of 2^52 makes the float 2^52 + offset.
    let [origin, step, bias] = [origin, step, WHOLE - valid.start as f64].map(Doubles::splat);
    let upper = u32x4_splat((WHOLE.to_bits() >> 32) as u32);
    let blocks = codes.as_chunks::<BLOCK>().0.iter().zip(data.chunks_exact_mut(BLOCK * S::BYTES));
    let covered = blocks.map(|(codes, data)| {
        let offsets = each(QUADS, |quad| {
            let (biased, offsets) = if L::BITS == 32 {
                let offsets =
                    i32x4_sub(load::<1>(&codes[4 * quad..])[0], i32x4_splat(valid.start as i32));
                let low = i32x4_shuffle::<0, 4, 1, 5>(offsets, upper);
                (Doubles([low, i32x4_shuffle::<2, 6, 3, 7>(offsets, upper)]), offsets)
            } else {
                let offsets = Doubles(load(&codes[4 * quad..]))
                    .map(|pair| i64x2_sub(pair, i64x2_splat(valid.start)));
                let beyond = offsets
                    .map(|pair| v128_or(pair, i64x2_sub(u64x2_splat(count.wrapping_sub(1)), pair)));
                (offsets.map(|pair| v128_or(pair, f64x2_splat(WHOLE))), beyond.top_words())
            };
            stored.store(&mut data[4 * quad * S::BYTES..], biased.sub(bias).mul(step).add(origin));
            offsets
        });
        !any_from(offsets, u32x4_splat(if L::BITS == 32 { count as u32 } else { 1 << 31 }))
    });
    BLOCK * covered.take_while(|&covered| covered).count()
}
