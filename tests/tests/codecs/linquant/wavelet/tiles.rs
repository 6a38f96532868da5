//! Large tiles, their pieces, their sizes, and regions of them.

use linquant_codec::arrays::max_encoded_size;
use linquant_codec::dtype::Dtype::*;
use linquant_codec::error::ErrorKind::InvalidConfig;
use linquant_tests::repeats;

use super::{checked_kinds, field, swell, untransformed, within};
use crate::builds::{assert_error, assert_same, decode_region, encode, typed};
use crate::linquant::forging::{PIECES, is_wavelet, kinds};
use crate::linquant::inputs::Dice;
use crate::linquant::{NO_CONFIG, PACKINGS, Sample, details};
use crate::regions::cut;
use crate::samples::elements;

/// Gentle, with some roughness at every scale.
fn weather([plane, row, column]: [f64; 3], dice: &mut Dice) -> f64 {
    let octave = |size: f64| size * swell([plane, row / size, column / size + size]) / 12.0;
    octave(9.0) + octave(3.1) + octave(0.9) + 0.05 * dice.unit()
}

#[test]
fn a_stream_is_never_more_than_a_hundredth_larger() {
    type Shaping = fn(f64, [f64; 3]) -> f64;
    let fields: [(_, &[u64], Shaping); 6] = [
        ("smooth", &[300, 400], |it, _| it),
        ("rain", &[300, 400], |it, _| (it - 12.0).max(0.0).powi(2)),
        ("masked", &[300, 400], |it, at| if swell(at) > 9.0 { f64::NAN } else { it }),
        ("rounded", &[300, 400], |it, _| (it / 2.0).round()),
        ("planes", &[9, 90, 110], |it, _| it),
        ("repeated planes", &[9, 90, 110], |_, [_, row, column]| (row * column * 7.7).sin()),
    ];
    let mut dice = Dice::new(3);
    for (name, shape, shaping) in fields {
        let sample = field(Float32, shape, |at| shaping(weather(at, &mut dice), at));
        for bound in [0.1, 2.0, 0.004].into_iter().take(repeats(1, 3) as usize) {
            for packing in PACKINGS {
                let config = within(bound).with("packing", packing).config;
                let [with, without] =
                    [&config, &untransformed(&config)].map(|it| sample.encode(it).len());
                assert!(with <= without + without / 100, "{name}: {with} for {without}, {config}");
                assert!(name != "smooth" || bound < 0.1 || with < without, "{with}, {config}");
            }
        }
    }
}

#[test]
fn a_region_of_wavelets_and_pieces_equals_that_part_of_the_whole() {
    let mut dice = Dice::new(4);
    // Its last rows have too wide a range for a wavelet.
    let sample =
        field(Float32, &[2, 600, 230], |at| swell(at) * if at[1] > 590.0 { 1e6 } else { 1.0 });
    let request = within(0.1);
    let stream = sample.encode(&request.config);
    let (whole, kinds) = (request.check_stream(&sample, &stream).bytes(), kinds(&stream));
    assert!(kinds.iter().any(is_wavelet) && kinds.contains(&PIECES), "{kinds:?}");
    for _ in 0..repeats(5, 50) {
        let span = |length: &u64| {
            let start = dice.below(*length);
            start..start + 1 + dice.below(length - start)
        };
        let region: Vec<_> = sample.shape.iter().map(span).collect();
        let part = decode_region(NO_CONFIG, None, &stream, Some(&region)).unwrap();
        assert_same(&part.data, &cut(&sample.array_type(), &whole, &region), "region");
    }
}

#[test]
fn pieces_have_the_values_of_the_grid() {
    for shape in [&[3, 150, 203][..], &[2, 40_000], &[40_000, 2], &[3, 5, 700, 7], &[17_000, 2, 2]]
    {
        let (sample, config) = (field(Float32, shape, swell), within(1e-5).config);
        let stream = sample.encode(&config);
        assert_eq!(kinds(&stream), [PIECES], "{shape:?}");
        let grid = sample.round_trip(&untransformed(&config));
        assert_same(&Sample::decoded(&stream).bytes(), &grid.bytes(), "pieces");
    }
}

#[test]
fn a_tile_may_be_asked_to_hold_2_to_the_18_numbers_and_no_more() {
    let sample = field(Float32, &[515, 513], swell);
    let request = within(0.1).with("tile_shape", [512, 512]);
    let kinds = checked_kinds(&request, &sample);
    assert!(kinds.len() == 4 && is_wavelet(&kinds[0]), "{kinds:?}");
    for config in [untransformed(&request.config), request.with("tile_shape", [512, 513]).config] {
        let refused = encode(&config.to_string(), &sample.array_type(), &sample.bytes());
        assert_error(refused, InvalidConfig, "`tile_shape` is too large");
    }
}

#[test]
fn the_largest_raw_tiles_are_read_and_reach_the_stated_size() {
    for shape in [[1, 512, 512], [2, 512, 512]] {
        let array_type = typed(Float64, &shape);
        let mut sample = Sample::from_bytes(&array_type, &elements(&array_type, 5));
        // None is so small that the bound could change it, nor a NaN.
        sample
            .numbers
            .iter_mut()
            .for_each(|bits| *bits ^= u64::from(matches!(*bits >> 52 & 0x7ff, 0..4 | 0x7ff)) << 56);
        let config = within(5e-324).with("tile_shape", [1, 512, 512]).config;
        let stream = sample.encode(&config);
        assert_eq!(kinds(&stream), vec![0; shape[0] as usize]);
        assert_eq!(
            stream.len() as u64,
            max_encoded_size(&config.to_string(), &array_type).unwrap()
        );
        assert_same(&Sample::decoded(&stream).bytes(), &sample.bytes(), "raw tiles");
    }
}

#[test]
fn default_tiles_fit_for_any_shape() {
    for shape in [&[2, 140_000][..], &[140_000, 2], &[70_000, 2, 2], &[3, 2, 5, 1, 97, 101]] {
        let sample = field(Float16, shape, |[plane, row, column]| (plane + row + column) % 7.0);
        let stream = sample.encode(&within(0.25).config);
        let sides: Vec<u64> =
            serde_json::from_value(details(&stream)["tile_shape"].take()).unwrap();
        assert!((1 << 16..=1 << 18).contains(&sides.iter().product::<u64>()), "{sides:?}");
        within(0.25).check_numbers(&sample, &Sample::decoded(&stream));
    }
}
