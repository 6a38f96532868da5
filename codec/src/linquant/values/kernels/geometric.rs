//! Kernels for the grid of a pointwise bound.

use super::blocks::{decode_blocks, encode_blocks};
use super::quad::{Quad, Singles};
use super::stored::{Lanes, StoredFloat};
use crate::simd::*;
use crate::word::{Blank, Word};

/// Point `j` of a binade has the significand `scale / (pole − j) − shift`.
#[derive(Clone, Copy)]
pub struct Curve {
    pub pole: f64,
    pub scale: f64,
    pub shift: f64,
}

impl Curve {
    #[inline(always)]
    pub fn with_points(points: u64) -> Self {
        Self { pole: 3.5 * points as f64, scale: 8.75 * points as f64, shift: 1.5 }
    }
}

/// From `start` on, a code is its exponent's field × `points`, plus its point, plus `offset`.
#[derive(Clone, Copy)]
pub struct Geometric {
    pub is_single: bool,
    /// Whether the gap reaches beyond `start`, and beyond where the formula would put zero.
    pub is_closed: bool,
    pub points: u64,
    pub offset: f64,
    pub start: f64,
    pub first_code: f64,
    pub end_code: f64,
    /// Of the points below `start`. Without one, zero is all that is covered there.
    pub step: Option<f64>,
}

/// The commonest case, in which a tile's gap leaves nothing but zero below `start`. The steps that
/// need no floats are in integers, which shortens the chain that each vector waits on.
#[inline(never)]
pub fn encode_closed<S: StoredFloat<Exact = Singles>>(
    _: S,
    grid: Geometric,
    data: &[u8],
    codes: &mut [u32],
) -> usize {
    let Curve { pole, scale, shift } = Curve::with_points(grid.points);
    let [pole, scale, shift] = [pole, scale, shift].map(Singles::splat);
    let (points, offset) = (i32x4_splat(grid.points as i32), i32x4_splat(grid.offset as i32));
    encode_blocks(S::BYTES, data, codes, |data, codes| {
        let block = each!(QUADS, |quad| {
            let values = S::load_exact(&data[4 * quad * S::BYTES..]);
            let (fields, negative) = (i32x4_shr(values.abs().0, 23), i32x4_shr(values.0, 31));
            let point = pole.sub(scale.div(values.split().1.add(shift))).nearest();
            let places = i32x4_add(i32x4_add(i32x4_dot_i16x8(fields, points), offset), point);
            // The formula puts zero below the gap.
            i32x4_sub(v128_xor(i32x4_max(places, i32x4_splat(0)), negative), negative)
        });
        store(codes, block);
        true
    })
}

#[inline(never)]
pub fn encode<S: Lanes, L: Word>(
    stored: S,
    grid: Geometric,
    data: &[u8],
    codes: &mut [L],
) -> usize {
    let Curve { pole, scale, shift } = Curve::with_points(grid.points);
    let [pole, scale, shift, points, offset, start, step, zero] = [
        pole,
        scale,
        shift,
        grid.points as f64,
        grid.offset,
        grid.start,
        grid.step.unwrap_or(1.0),
        0.0,
    ]
    .map(S::Quad::splat);
    encode_blocks(S::BYTES, data, codes, |data, codes| {
        let mut all_inner = zero;
        for (data, codes) in data.chunks_exact(4 * S::BYTES).zip(codes.as_chunks_mut::<4>().0) {
            let values = stored.load_lanes(data);
            let magnitudes = values.abs();
            let (fields, significands) = magnitudes.split();
            let point = pole.sub(scale.div(significands.add(shift))).round();
            let is_inner = magnitudes.less(start);
            let outer = fields.mul(points).add(offset).add(point).and_not(is_inner);
            let inner = magnitudes.and(is_inner);
            outer.or(inner.div(step).or(values.and_not(magnitudes))).store_nearest(codes);
            all_inner = all_inner.or(inner);
        }
        grid.step.is_some() || !all_inner.any()
    })
}

#[inline(never)]
pub fn decode<S: Lanes, L: Word>(
    stored: S,
    grid: Geometric,
    signed: bool,
    codes: &[L],
    data: &mut [Blank],
) -> usize {
    let (Curve { pole, scale, shift }, points) =
        (Curve::with_points(grid.points), grid.points as f64);
    // Half a point keeps the field of a binade's first clear of a tie.
    let centre = 0.5 - points / 2.0 - grid.offset;
    let [centre, per_point, pole, scale, shift, points] =
        [centre, 1.0 / points, pole + grid.offset, scale, shift, points].map(S::Quad::splat);
    let [first, step, zero] = [grid.first_code, grid.step.unwrap_or(0.0), 0.0].map(S::Quad::splat);
    let end = (grid.end_code as u64).min(1 << (L::BITS - 2));
    let (lowest, count) =
        if signed { (1.minus(end), (2 * end).saturating_sub(1)) } else { (0, end) };
    decode_blocks(S::BYTES, codes, data, |codes, data| {
        let mut all_inner = zero;
        for (codes, data) in
            codes.as_chunks::<4>().0.iter().zip(data.chunks_exact_mut(4 * S::BYTES))
        {
            let values = S::Quad::from_codes(codes);
            let places = values.abs();
            let (fields, powers) = places.add(centre).mul(per_point).nearest_field();
            let significands = scale.div(fields.mul(points).add(pole.sub(places))).sub(shift);
            let is_inner = places.less(first);
            let (outer, inner) = (significands.mul(powers).and_not(is_inner), places.and(is_inner));
            stored.store_lanes(data, outer.or(inner.mul(step).or(values.and_not(places))));
            all_inner = all_inner.or(inner);
        }
        let is_beyond = match L::BITS {
            32 => any_from(
                each!(load(codes), |four| i32x4_sub(four, u32x4_splat(lowest as u32))),
                u32x4_splat(count as u32),
            ),
            _ => codes
                .iter()
                .fold(false, |any, code| any | (code.minus(L::wrap(lowest)).into() >= count)),
        };
        !is_beyond && (grid.step.is_some() || !all_inner.any())
    })
}

#[cfg(test)]
mod tests {
    use crate::dtype::Dtype::*;
    use crate::linquant::values::Precision::Pointwise;
    use crate::linquant::values::testing::check_kernels;
    use crate::random::cases;

    #[test]
    fn points_of_floats_are_as_defined() {
        let shares = [
            (Float32, 0.01),
            (Float32, 1e-4),
            (Float32, 1e-6),
            (Float32, 0.9),
            (Float64, 0.01),
            (Float64, 1e-11),
            (Float16, 0.01),
            (Bfloat16, 0.05),
        ];
        for (dtype, share) in cases(shares) {
            for bound in [0.0, 30.0 * share] {
                check_kernels(dtype, Pointwise { share, bound }, [-300.0, 900.0]);
            }
            check_kernels(dtype, Pointwise { share, bound: 0.0 }, [0.0, 1e-4]);
        }
    }

    #[test]
    fn points_of_integers_are_as_defined() {
        for (dtype, range) in cases([
            (Int8, [-128.0, 127.0]),
            (Uint8, [0.0, 255.0]),
            (Int16, [-3e4, 900.0]),
            (Uint32, [0.0, 4e9]),
            (Int64, [-1e14, 1e12]),
        ]) {
            for bound in [0.0, 3.0] {
                check_kernels(dtype, Pointwise { share: 0.1, bound }, range);
            }
        }
    }
}
