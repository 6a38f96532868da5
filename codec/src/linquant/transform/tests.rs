//! The kernels against their definitions, and each stage against its inverse.

use alloc::{vec, vec::Vec};

use super::binary::{CERTAIN, Coder, Decoder, Encoder};
use super::coefficients;
use super::levels::{Plan, most_splits};
use super::lifting::{Way, across_planes, in_plane};
use crate::linquant::numbers::block::Block;
use crate::random::{Random, cases};
use crate::simd::testing::{agreed, agreed_if_any};

/// Rows on each side of one, two and four vectors, and of their halves.
fn blocks() -> impl Iterator<Item = Block> {
    let with_columns = |columns| {
        [(1, 1), (2, 2), (3, 3), (1, 8), (5, 13)].map(|(planes, rows)| Block {
            planes,
            rows,
            columns,
        })
    };
    cases((1..=35).chain([63, 64, 65]).flat_map(with_columns))
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

fn transformed(block: Block, values: &[f32], way: Way) -> Vec<f32> {
    let (mut values, mut levels) = (values.to_vec(), Plan::new(block).levels);
    let mut splits: Vec<u8> = (0..most_splits(block.planes)).collect();
    if way == Way::Inverse {
        levels.reverse();
        splits.reverse();
    }
    for is_across in [way == Way::Inverse, way == Way::Forward] {
        for level in &levels {
            if is_across {
                splits.iter().for_each(|&it| across_planes(&mut values, block, level, it, way));
            } else {
                values.chunks_exact_mut(block.area()).for_each(|plane| in_plane(plane, level, way));
            }
        }
    }
    values
}

#[test]
fn lifting_kernels_agree_from_zeros_and_subnormal_numbers_to_the_largest_codes() {
    let mut random = Random(1);
    for block in blocks() {
        for size in [0.0, 1e-42, 1.0, 1e10] {
            let values: Vec<_> =
                (0..block.count()).map(|_| (size * (random.share() - 0.5)) as f32).collect();
            for way in [Way::Forward, Way::Inverse] {
                let (_, ran) = agreed_if_any(|| bits(&transformed(block, &values, way)));
                assert!(ran || block.columns < 32, "{block:?}");
            }
        }
    }
}

#[test]
fn joining_undoes_splitting() {
    let mut random = Random(2);
    for block in blocks() {
        let values: Vec<_> = (0..block.count()).map(|_| random.share() as f32).collect();
        let back = transformed(block, &transformed(block, &values, Way::Forward), Way::Inverse);
        assert!(values.iter().zip(back).all(|(a, b)| (a - b).abs() < 1e-4), "{block:?}");
    }
}

#[test]
fn coefficients_are_coded_alike_with_kernels_and_decode_as_the_encoder_says() {
    let mut random = Random(3);
    for (index, block) in blocks().enumerate() {
        let mut plan = Plan { step_parts: 64, ..Plan::new(block) };
        plan.levels.iter_mut().for_each(|it| it.plane_splits = most_splits(block.planes));
        // From lone codes around the thresholds, to sums of neighbours that are all the largest.
        for (share, size) in [(0.03, 4.0), (0.3, 9.0), (0.1, 1e6), (1.0, 1e6)] {
            let mut value = |_| {
                let is_kept = random.share() < share;
                if is_kept { (size * (random.share() - 0.5)) as f32 } else { 0.0 }
            };
            let mut wanted: Vec<_> = (0..block.count()).map(&mut value).collect();
            wanted[index % block.count()] = 7.0;
            let encode = || {
                let mut bytes = Vec::new();
                let (coder, values) = coefficients::code(Encoder::new(&mut bytes), &plan, &wanted);
                coder.finish(0);
                (bytes, bits(&values))
            };
            let (bytes, expected) =
                if block.columns > 32 { agreed(encode) } else { agreed_if_any(encode).0 };
            let decode = || {
                let (coder, values) = coefficients::code(Decoder::new(&bytes), &plan, &[]);
                assert!(coder.has_read_all());
                bits(&values)
            };
            assert_eq!(agreed_if_any(decode).0, expected, "{block:?}");
            let is_near = |(a, &b): (&f32, &u32)| (a - f32::from_bits(b)).abs() <= plan.step();
            assert!(wanted.iter().zip(&expected).all(is_near), "{block:?}");
        }
    }
}

#[test]
fn no_bytes_make_a_coefficient_that_overflows() {
    let mut random = Random(4);
    for block in blocks() {
        let plan = Plan { step_parts: 255, ..Plan::new(block) };
        for bytes in [Vec::new(), random.words::<u8>(300)] {
            let decode = || {
                let values = coefficients::code(Decoder::new(&bytes), &plan, &[]).1;
                bits(&transformed(block, &values, Way::Inverse))
            };
            assert!(agreed_if_any(decode).0.into_iter().all(|it| f32::from_bits(it).is_finite()));
        }
    }
}

/// After a byte that no carry may reach.
fn encoded(chances: &[u32], bits: &[bool]) -> Vec<u8> {
    let mut bytes = vec![0xff];
    let mut coder = Encoder::new(&mut bytes);
    for (&chance, &bit) in chances.iter().zip(bits) {
        coder.with_chance(chance, bit);
    }
    coder.finish(1);
    assert_eq!(bytes.remove(0), 0xff);
    bytes
}

fn decoded(chances: &[u32], bytes: &[u8]) -> (Vec<bool>, bool) {
    let mut coder = Decoder::new(bytes);
    (chances.iter().map(|&chance| coder.with_chance(chance, false)).collect(), coder.has_read_all())
}

fn any_chances(random: &mut Random, count: usize) -> Vec<u32> {
    let chance = |bits: u32| [1, CERTAIN - 1, 1 + (bits >> 8) % (CERTAIN - 1)][bits as usize % 3];
    random.words(count).into_iter().map(chance).collect()
}

#[test]
fn any_bits_at_any_chances_come_back() {
    let mut random = Random(5);
    for count in cases(0..300) {
        let chances = any_chances(&mut random, count);
        for share in [0.0, 0.5, 1.0] {
            let bits: Vec<_> = (0..count).map(|_| random.share() < share).collect();
            assert_eq!(decoded(&chances, &encoded(&chances, &bits)), (bits, true));
        }
    }
}

/// The bits that a number with a run of zeros decodes to keep the range's low end just below that
/// number, so the encoder writes a run of 0xff, which a carry must turn into the zeros.
#[test]
fn a_carry_passes_through_many_words() {
    let mut random = Random(6);
    for zeros in cases(0..40) {
        let chances = any_chances(&mut random, 4000);
        let number = [vec![0x5a; 1 + zeros % 5], vec![0; zeros], vec![0x80, 0x33]].concat();
        let bits = decoded(&chances, &number).0;
        let bytes = encoded(&chances, &bits);
        assert_eq!(bytes[..number.len() - 1], number[..number.len() - 1]);
        assert_eq!(decoded(&chances, &bytes), (bits, true));
    }
}
