//! Data that was rounded before it came, which maps store as the integers behind it.

use linquant_codec::dtype::Dtype::{Bfloat16, Float32, Float64, Int32};
use serde_json::json;

use super::inputs::{Dice, shape, special};
use super::numbers::Numbers;
use super::rounded::{ROUNDINGS, weights};
use super::{PACKINGS, Sample};
use crate::builds::assert_same;

/// Checks that every bit comes back.
#[track_caller]
fn lossless_size(sample: &Sample, packing: &str, context: &str) -> usize {
    let stream = sample.encode(&json!({"abs_error": 0, "packing": packing}));
    assert_same(&Sample::decoded(&stream).bytes(), &sample.bytes(), context);
    stream.len()
}

fn bits_each(sample: &Sample, packing: &str, context: &str) -> f64 {
    8.0 * lossless_size(sample, packing, context) as f64 / sample.numbers.len() as f64
}

/// Moves floats to another binade or sign, and puts strangers among the numbers.
fn disturb(sample: &mut Sample, dice: &mut Dice) {
    let numbers = Numbers(sample.dtype);
    if numbers.is_float() && dice.below(3) == 0 {
        let reach = if sample.dtype == Float32 { 150 } else { 1074 };
        let power = dice.below(2 * reach) as i32 - reach as i32;
        let half = 2f64.powi(power / 2);
        let sign = dice.pick(&[1.0, -1.0]);
        for bits in &mut sample.numbers {
            *bits = numbers.nearest(sign * numbers.value(*bits) * half * half);
        }
    }
    let (rarity, style) = (dice.pick(&[4, 30, 1000, u64::MAX]), dice.below(5));
    let sentinel = special(numbers, dice);
    for bits in &mut sample.numbers {
        if dice.below(rarity) == 0 {
            *bits = match style {
                0 => numbers.nearest(f64::NAN),
                1 => sentinel,
                2 => special(numbers, dice),
                3 => *bits ^ 1,
                _ => dice.bits() & numbers.mask(),
            };
        }
    }
}

#[test]
fn rounded_data_keeps_every_bit_whatever_lies_among_it() {
    let mut dice = Dice::new(51);
    for (round, rounding) in (0..60).flat_map(|round| ROUNDINGS.map(|it| (round, it))) {
        let (dtype, shape) = (rounding.dtype, shape(&mut dice));
        let numbers = rounding.numbers(&rounding.integers(dice.bits(), shape.iter().product()));
        let mut sample = Sample { dtype, shape, numbers };
        disturb(&mut sample, &mut dice);
        let context = format!("{} {dtype}, round {round}", rounding.name);
        let [_, small, smallest] =
            ["fast", "small", "smallest"].map(|it| lossless_size(&sample, it, &context));
        assert!(smallest <= small, "{context}");
    }
}

#[test]
fn a_map_changes_no_value_under_a_bound() {
    let mut dice = Dice::new(52);
    for rounding in ROUNDINGS.iter().cycle().take(10 * ROUNDINGS.len()) {
        let numbers = rounding.numbers(&rounding.integers(dice.bits(), 2000));
        let mut sample = Sample { dtype: rounding.dtype, shape: vec![40, 50], numbers };
        disturb(&mut sample, &mut dice);
        let (key, value) = dice.pick(&[
            ("abs_error", json!(1e-4)),
            ("abs_error", json!(2)),
            ("pointwise_error", json!(1e-6)),
            ("bits", json!(24)),
        ]);
        let [plain, others @ ..] =
            PACKINGS.map(|it| sample.round_trip(&json!({key: value, "packing": it})).bytes());
        others.iter().for_each(|other| assert_same(other, &plain, rounding.name));
    }
}

#[test]
fn rounded_data_takes_about_the_bits_of_its_integers() {
    let mut excesses = Vec::new();
    for rounding in ROUNDINGS {
        let shape = vec![60_000];
        let integers = rounding.integers(2, shape[0]);
        let numbers = integers.iter().map(|&it| (it as u32).into()).collect();
        let bare = Sample { dtype: Int32, shape: shape.clone(), numbers };
        let rounded = Sample { dtype: rounding.dtype, shape, numbers: rounding.numbers(&integers) };
        for packing in ["fast", "small", "smallest"] {
            let context = format!("{} {}, {packing}", rounding.name, rounding.dtype);
            let [bare, rounded] = [&bare, &rounded].map(|it| bits_each(it, packing, &context));
            let allowed = if packing == "fast" { 1.5 } else { 0.5 };
            if rounded > bare + allowed {
                excesses.push(format!("{context}: {rounded:.2} bits against {bare:.2}"));
            }
        }
    }
    assert!(excesses.is_empty(), "{excesses:#?}");
}

#[test]
fn weights_take_their_fraction_and_sign_and_three_bits_more() {
    for (dtype, fraction_bits) in [(Bfloat16, 7.0), (Float32, 23.0), (Float64, 52.0)] {
        let sample = Sample { dtype, shape: vec![200, 300], numbers: weights(dtype, 60_000) };
        for packing in ["small", "smallest"] {
            let bits = bits_each(&sample, packing, dtype.name());
            assert!(bits <= fraction_bits + 4.0, "{dtype}, {packing}: {bits}");
        }
    }
}

/// Without their zero bits these fit 32-bit codes, which are then all fraction.
#[test]
fn subnormal_doubles_with_32_bits_of_fraction_keep_every_bit() {
    let mut dice = Dice::new(53);
    for round in 0..400 {
        let (mut numbers, mut last) = (vec![f64::NAN.to_bits()], 0u64);
        for _ in 0..6 + dice.below(4) {
            let rarity = dice.pick(&[1, 4]);
            for _ in 0..16 {
                if dice.below(rarity) == 0 {
                    last = !last & 1 << 63 | (1 << 30 | dice.below(1 << 30)) << 20;
                }
                numbers.push(last);
            }
        }
        let sample = Sample { dtype: Float64, shape: vec![numbers.len() as u64], numbers };
        lossless_size(&sample, "small", &format!("round {round}"));
    }
}
