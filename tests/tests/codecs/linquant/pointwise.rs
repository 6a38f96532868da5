//! The promises of `pointwise_error`.

use linquant_codec::dtype::Dtype::{self, *};
use serde_json::json;

use super::inputs::{Dice, for_all_cases};
use super::numbers::Numbers;
use super::request::{Request, any_share};
use super::{PACKINGS, Sample};
use crate::builds::assert_same;

#[test]
fn the_bound_signs_zeros_and_order_hold_and_a_second_encoding_changes_nothing() {
    for_all_cases(11, 150, |mut case| {
        let request = Request::pointwise(&mut case);
        let decoded = request.check(&case.sample);
        assert_same(&decoded.round_trip(&request.config).bytes(), &decoded.bytes(), "again");
    });
}

/// Any share; a bound and limits of any size, or none.
fn any_request(numbers: Numbers, among: &[u64], dice: &mut Dice) -> Request {
    let finite: Vec<_> = among.iter().copied().filter(|&it| numbers.rank(it).is_some()).collect();
    let bound = numbers.value(dice.pick(&finite)).abs() * dice.unit() * dice.pick(&[1.0, 1e-3]);
    let share = any_share(dice);
    let (share, bound) = dice.pick(&[
        (Some(share), None),
        (Some(share), None),
        (Some(share), Some(bound)),
        (Some(share), Some(bound * share)),
        (None, Some(bound)),
    ]);
    let packing = dice.pick(&PACKINGS);
    let request =
        Request::new(json!({"pointwise_error": share, "abs_error": bound, "packing": packing}));
    match dice.below(6) {
        0 => request.with("keep_extremes", true).with("tile_shape", [500 + dice.below(3000)]),
        1 => request.with_limits(numbers, [0; 2].map(|_| Some(dice.pick(&finite)))),
        _ => request,
    }
}

fn check_line(dtype: Dtype, numbers: Vec<u64>, dice: &mut Dice) {
    let request = any_request(Numbers(dtype), &numbers, dice);
    let decoded = request.check(&Sample { dtype, shape: vec![numbers.len() as u64], numbers });
    let again = decoded.round_trip(&request.config);
    assert_same(&again.bytes(), &decoded.bytes(), &format!("{dtype} again, {}", request.config));
}

#[test]
fn every_number_of_8_and_16_bits_keeps_the_promises() {
    let mut dice = Dice::new(12);
    for (dtype, requests) in
        [(Float16, 70), (Bfloat16, 70), (Int16, 35), (Uint16, 35), (Int8, 600), (Uint8, 600)]
    {
        (0..requests)
            .for_each(|_| check_line(dtype, (0..=Numbers(dtype).mask()).collect(), &mut dice));
    }
}

#[test]
fn wider_numbers_keep_the_promises_in_every_binade_and_at_its_edges() {
    let mut dice = Dice::new(13);
    for dtype in [Float32, Float64, Int32, Uint32, Int64, Uint64] {
        let (numbers, width) = (Numbers(dtype), u64::from(dtype.bits()));
        let fraction = if width == 32 { 23 } else { 52 };
        for _ in 0..250 {
            let is_positive = dice.below(3) == 0;
            let mut line = Vec::new();
            for _ in 0..40 {
                let anchor = match dice.below(8) {
                    0 => dice.pick(&[0, numbers.sign_bit(), numbers.nearest(f64::INFINITY)]),
                    1 | 2 => 1 << dice.below(width),
                    3 | 4 => dice.bits() >> dice.below(64),
                    5 => dice.bits() << fraction,
                    _ => dice.bits(),
                };
                let stride = dice.pick(&[1, 1, 7, 1 << (fraction / 2), 1 << (fraction - 8)]);
                let is_negated = !is_positive && dice.below(2) == 0;
                line.extend((-20..20i64).map(|step| {
                    let bits = anchor.wrapping_add_signed(step * stride);
                    match (numbers.is_float(), is_negated) {
                        (true, _) => {
                            bits & !numbers.sign_bit() | u64::from(is_negated) << (width - 1)
                        }
                        (false, true) => bits.wrapping_neg(),
                        (false, false) => bits,
                    }
                }));
            }
            check_line(dtype, line.into_iter().map(|it| it & numbers.mask()).collect(), &mut dice);
        }
    }
}

#[test]
fn a_share_of_zero_is_lossless_or_leaves_the_absolute_bound() {
    for_all_cases(14, 15, |mut case| {
        let request = Request::of(&case).with("pointwise_error", 0);
        assert_same(&request.check(&case.sample).bytes(), &case.sample.bytes(), "lossless");
        let bound = case.bound();
        let both = request.with("abs_error", bound).check(&case.sample);
        let alone = Request::of(&case).with("abs_error", bound).check(&case.sample);
        assert_same(&both.bytes(), &alone.bytes(), "abs_error");
    });
}

#[test]
fn seven_decades_within_one_percent_take_about_10_bits_even_as_noise() {
    let mut dice = Dice::new(15);
    let values: Vec<f64> = (0..20_000).map(|_| 1e-9 * 1e7f64.powf(dice.unit())).collect();
    let sample = Sample::of(Float32, &values);
    let request = Request::new(json!({"pointwise_error": 0.01, "packing": "plain"}));
    request.check(&sample);
    assert!(8 * sample.encode(&request.config).len() < 10 * values.len() + 8 * 64);
}
