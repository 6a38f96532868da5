//! What the wavelet keeps, in exact arithmetic.

use linquant_codec::dtype::Dtype::{self, *};
use linquant_tests::repeats;
use serde_json::json;

use super::{FLOATS, check_wavelet, checked_kinds, field, swell, within};
use crate::linquant::forging::is_wavelet;
use crate::linquant::inputs::{Dice, for_all_cases, special};
use crate::linquant::numbers::Numbers;
use crate::linquant::request::Request;
use crate::linquant::{PACKINGS, Sample};

const TEXTURES: usize = 7;

fn textured(texture: usize, at: [f64; 3], dice: &mut Dice) -> f64 {
    let [_, row, column] = at;
    match texture {
        0 => swell(at),
        1 => swell(at) / 2.0 + 20.0 * (dice.unit() - 0.5) * dice.unit().powi(4),
        2 => swell(at) / 2.0 + if row + column / 2.0 > 11.0 { 20.0 } else { -20.0 },
        3 if dice.below(150) == 0 => dice.pick(&[-40.0, 40.0]),
        4 if (row - 9.0).hypot(column - 6.0) < 6.0 || dice.below(200) == 0 => f64::NAN,
        5 => swell(at).max(0.0),
        6 => 80.0 * (dice.unit() - 0.5),
        _ => swell(at),
    }
}

/// The factors that make a [`swell`] ordinary, huge and tiny. A tiny one is subnormal, but in
/// float64, where a wavelet needs a bound from 1e-300 to 1e300.
fn scales(dtype: Dtype) -> [f64; 3] {
    match dtype {
        Float16 => [1.0, 1600.0, 1.4e-6],
        Bfloat16 => [1.0, 8e36, 2.9e-40],
        Float32 => [1.0, 8e36, 1e-41],
        _ => [1.0, 1e299, 1e-297],
    }
}

#[test]
fn the_bound_holds_for_every_texture_and_size_of_number() {
    let mut dice = Dice::new(1);
    for (dtype, texture) in FLOATS.into_iter().flat_map(|it| (0..TEXTURES).map(move |n| (it, n))) {
        for scale in scales(dtype) {
            let mut wavelets = 0;
            for round in 0..repeats(4, 60) {
                let shape =
                    [dice.pick(&[1, 2, 3, 5]), dice.pick(&[23, 31, 32]), dice.pick(&[29, 37])];
                let sample = field(dtype, &shape, |at| scale * textured(texture, at, &mut dice));
                let bound = scale * if round == 0 { 1.5 } else { 6.0 * dice.unit().powi(4) };
                let packing = if round == 0 { "plain" } else { dice.pick(&PACKINGS) };
                let request = within(bound).with("packing", packing);
                wavelets += checked_kinds(&request, &sample).into_iter().filter(is_wavelet).count();
            }
            // Noise alone has nothing to gain.
            assert!(wavelets > 0 || texture == 6, "{dtype}, texture {texture}, scale {scale}");
        }
    }
}

#[test]
fn the_bound_holds_at_the_ends_of_float64_and_of_the_widest_range() {
    for (scale, bound) in [(4e306, 1e299), (4e306, 4e306), (1e-320, 1e-320), (1e-310, 1e-299)] {
        checked_kinds(&within(bound), &field(Float64, &[19, 23], |at| scale * swell(at)));
    }
    let sample = field(Float64, &[512, 512], swell);
    for (span, has_wavelet) in [(0.999, true), (1.001, false)] {
        let config = json!({"rel_error": 0.5f64.powi(20) / span, "transform": "wavelet"});
        let kinds = checked_kinds(&Request::new(config).with("packing", "plain"), &sample);
        assert_eq!(is_wavelet(&kinds[0]), has_wavelet);
    }
}

#[test]
fn the_bound_holds_for_axes_of_any_length() {
    const LENGTHS: [u64; 7] = [1, 2, 3, 7, 8, 13, 17];
    for (index, planes) in LENGTHS.into_iter().enumerate() {
        for (rows, columns) in LENGTHS.into_iter().flat_map(|it| LENGTHS.map(|other| (it, other))) {
            let dtype = FLOATS[(index + (rows + columns) as usize) % 4];
            let sample = field(dtype, &[planes, rows, columns], swell);
            let kinds = checked_kinds(&within(1.0).with("packing", "plain"), &sample);
            assert!(
                rows.min(columns) < 8 || planes < 3 || is_wavelet(&kinds[0]),
                "{:?}",
                sample.shape
            );
        }
    }
    for shape in [&[8, 1021][..], &[1021, 8], &[2, 1, 3, 11, 13], &[257, 8, 9]] {
        check_wavelet(&within(0.1), &field(Float32, shape, swell));
    }
}

#[test]
fn every_promise_holds_for_any_array_and_settings() {
    for_all_cases(40, 120, |mut case| {
        if !FLOATS.contains(&case.sample.dtype) {
            return;
        }
        let request = match case.dice.below(2) {
            0 => Request::of(&case).with("abs_error", case.bound()),
            _ => Request::of(&case).with("rel_error", 0.5f64.powi(case.dice.below(14) as i32)),
        };
        let request = request.with("transform", "wavelet");
        let request = request.with("keep_extremes", case.dice.below(2) == 0);
        request.check(&case.sample);
        request.with_any_limits(&mut case).with_any_tiles(&mut case).check(&case.sample);
    });
}

fn strewn(mut sample: Sample, mut number: impl FnMut() -> u64) -> Sample {
    sample.numbers.iter_mut().step_by(211).for_each(|it| *it = number());
    sample
}

#[test]
fn nans_infinities_and_sentinels_keep_their_bits() {
    let mut dice = Dice::new(2);
    for dtype in FLOATS {
        let (numbers, sample) = (Numbers(dtype), field(dtype, &[2, 41, 43], swell));
        let infinity = numbers.nearest(f64::INFINITY);
        let payload = || (infinity | dice.bits() >> dice.below(64)) & numbers.mask();
        check_wavelet(&within(1.0), &strewn(sample.clone(), payload));
        checked_kinds(&within(1.0), &strewn(sample.clone(), || special(numbers, &mut dice)));

        let sentinel = numbers.nearest(if dtype == Float16 { 65504.0 } else { 1e20 });
        let marked = strewn(sample, || sentinel);
        check_wavelet(&within(1.0), &marked);
        let decoded = marked.round_trip(&within(1.0).config);
        assert!(decoded.numbers.iter().step_by(211).all(|&bits| bits == sentinel), "{dtype}");
    }
}

#[test]
fn fills_keep_their_bits_and_no_other_value_becomes_one() {
    for dtype in FLOATS {
        let (numbers, sample) = (Numbers(dtype), field(dtype, &[2, 41, 43], swell));
        // What other values decode as is likeliest to collide.
        let decoded = sample.round_trip(&within(1.0).config).numbers;
        let fills = [decoded[100], decoded[2000], numbers.nearest(-77.0), 0];
        let mut request =
            within(1.0).with("fill_value", fills.map(|it| numbers.spell(it)).to_vec());
        request.fills = fills.map(|bits| vec![bits]).to_vec();
        assert!(sample.numbers.iter().zip(&decoded).any(|(a, b)| a != b && fills.contains(b)));
        check_wavelet(&request, &sample);
        let mut next = fills.into_iter().cycle();
        check_wavelet(&request, &strewn(sample, || next.next().unwrap()));
    }
}

#[test]
fn limits_extremes_and_zeros_come_back() {
    for dtype in FLOATS {
        let (numbers, request) = (Numbers(dtype), within(1.0).with("packing", "plain"));
        let sample = |height: fn(f64) -> f64| field(dtype, &[41, 43], |at| height(swell(at)));
        let [low, high] = [-25.0, 27.0].map(|limit| Some(numbers.nearest(limit)));
        let saturated = sample(|it| it.clamp(-25.0, 27.0));
        for limits in [[low, high], [low, None], [None, high]] {
            check_wavelet(&request.clone().with_limits(numbers, limits), &saturated);
        }
        check_wavelet(&request.clone().with_limits(numbers, [low, high]), &sample(|it| it));
        for sample in [saturated, sample(|it| it)] {
            check_wavelet(&request.clone().with("keep_extremes", true), &sample);
        }
        check_wavelet(&request, &sample(|it| it.max(0.0)));
        check_wavelet(&request, &sample(|it| it.min(-0.0)));
        check_wavelet(&request, &sample(|it| if it.abs() < 1.0 { 0.0 * it } else { it }));
    }
}
