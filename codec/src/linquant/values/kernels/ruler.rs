//! The kernels of [`Units`](crate::linquant::values::Units).

use alloc::vec::Vec;

use super::blocks::BLOCK;
use super::quad::{Doubles, Quad, Singles};
use super::stored::{Bfloat16, Float16, Float32, Float64, Stored, StoredFloat};
use crate::linquant::numbers::scalar::Scalar;
use crate::simd::*;

#[derive(Clone, Copy)]
pub struct Ruler {
    pub min: f64,
    pub max: f64,
    pub bound: f64,
    /// Values that must come back exactly, as zero must.
    pub exact: [f64; 2],
}

impl Ruler {
    /// Returns how many it did.
    pub fn measure(&self, scalar: Scalar, data: &[u8], distances: &mut [f32]) -> usize {
        for_float!(scalar, measure(self, data, distances))
    }

    /// Leaves out the last few.
    pub fn push_numbers(&self, scalar: Scalar, distances: &[f32], data: &mut Vec<u8>) {
        for_float!(scalar, push_numbers(self, distances, data));
    }

    /// How many numbers from the first surely have no fault, in whole blocks.
    pub fn count_sound(&self, scalar: Scalar, data: &[u8], decoded: &[u8]) -> usize {
        for_float!(scalar, count_sound(self, data, decoded))
    }
}

fn measure<S: Stored>(stored: S, ruler: &Ruler, data: &[u8], distances: &mut [f32]) -> usize {
    let (min, scale) = (Doubles::splat(ruler.min), Doubles::splat(1.0 / ruler.bound));
    let quads = distances.as_chunks_mut::<4>().0;
    for (quad, numbers) in quads.iter_mut().zip(data.chunks_exact(4 * S::BYTES)) {
        store(quad, [stored.load(numbers).sub(min).mul(scale).demote().0]);
    }
    4 * quads.len()
}

fn push_numbers<S: Stored>(stored: S, ruler: &Ruler, distances: &[f32], data: &mut Vec<u8>) {
    let [min, max, bound] = [ruler.min, ruler.max, ruler.bound].map(Doubles::splat);
    let quads = distances.as_chunks::<4>().0;
    let length = 4 * S::BYTES * quads.len();
    data.reserve(length);
    let room = data.spare_capacity_mut()[..length].chunks_exact_mut(4 * S::BYTES);
    for (numbers, quad) in room.zip(quads) {
        let values = min.add(Singles(load::<1>(quad)[0]).promote().mul(bound));
        let raised = values.zip(min, |a, b| f64x2_pmax(a, b));
        stored.store(numbers, raised.zip(max, |a, b| f64x2_pmin(a, b)));
    }
    // SAFETY: the loop has written all of the `length` bytes.
    unsafe { data.set_len(data.len() + length) };
}

/// In the narrowest lanes that hold the numbers. The errors and the bound are rounded alike.
#[inline(never)]
fn count_sound<S: StoredFloat>(_: S, ruler: &Ruler, data: &[u8], decoded: &[u8]) -> usize {
    let [low, high, bound] = [ruler.exact[0], ruler.exact[1], ruler.bound].map(S::Exact::splat);
    let blocks = data.chunks_exact(BLOCK * S::BYTES).zip(decoded.chunks_exact(BLOCK * S::BYTES));
    let mut done = 0;
    for (numbers, decoded) in blocks {
        let [a, b, c, d] = each!(QUADS, |quad| {
            let values = S::load_exact(&numbers[4 * S::BYTES * quad..]);
            let errors = values.sub(S::load_exact(&decoded[4 * S::BYTES * quad..])).abs();
            let is_exact = values.equal(S::Exact::splat(0.0)).or(values.equal(low));
            errors.and(is_exact.or(values.equal(high))).or(bound.at_most(errors))
        });
        if a.or(b).or(c.or(d)).any() {
            break;
        }
        done += BLOCK;
    }
    done
}
