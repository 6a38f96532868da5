//! The cases of the later folders of frozen files, which are written once.

use std::{env, fs};

use linquant_codec::dtype::{Dtype, Number};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::forging::{
    PIECES, WAVELET, WAVELET_WITH_EXCEPTIONS, assert_every_later_kind, is_wavelet, kinds, split,
};
use super::frozen::{folder, manifest};
use super::inputs::Dice;
use super::numbers::Numbers;
use super::rounded::tone;
use super::wavelet::{FLOATS, field, swell};
use super::{PACKINGS, Sample, later_kinds, with};

/// Rows that rise through many binades, in both signs. Only the first rows hold extremes, zeros
/// and missing values, so that tiles of the others have a gap above zero.
fn input(dtype: Dtype) -> Sample {
    let (numbers, mut dice) = (Numbers(dtype), Dice::new(dtype as u64));
    let mut sample = Sample { dtype, shape: vec![16, 21], numbers: Vec::new() };
    let (count, sign) =
        (sample.array_type().byte_len() / numbers.bytes() as u64, numbers.sign_bit());
    let row = 21 * u64::from(dtype.components());
    let number = |at: u64| {
        let (height, is_negative) =
            ((at % row + at / row) * 1000 / (row + 16), at % row < at / row);
        let bits = if numbers.is_float() {
            let (least, greatest) = (numbers.nearest(1e-4), numbers.nearest(3e3));
            let step = (greatest - least) / 1000;
            least + height * step + dice.below(step) + u64::from(is_negative) * sign
        } else {
            let top = sign >> (8 * numbers.bytes() as u64 * (1000 - height) / 1500 + 1);
            let size = top + dice.below(top);
            if is_negative && dtype.number() == Number::Signed { size.wrapping_neg() } else { size }
        };
        bits & numbers.mask()
    };
    sample.numbers = (0..count).map(number).collect();
    let infinity = if numbers.is_float() { numbers.nearest(f64::INFINITY) } else { sign - 1 };
    let special = [0, 1, 3, 77, sign, sign + 1, infinity - 1, infinity, sign + infinity - 1, !0];
    sample.numbers.splice(..special.len(), special.map(|bits| bits & numbers.mask()));
    sample
}

fn configs(sample: &Sample) -> Vec<(&'static str, Value)> {
    let numbers = Numbers(sample.dtype);
    let mut finite: Vec<_> =
        sample.numbers.iter().copied().filter(|&bits| numbers.rank(bits).is_some()).collect();
    finite.sort_by_key(|&bits| numbers.rank(bits));
    let [low, middle, high] = [1, 5, 9].map(|tenths| finite[finite.len() * tenths / 10]);
    let (range, bound) = ([low, high].map(|bits| numbers.spell(bits)), numbers.value(middle) / 9.0);
    let tiles = (sample.dtype != Dtype::Bitmask).then_some([6, 11]);
    let fill = match sample.dtype.components() {
        _ if sample.dtype.number() == Number::Truth => json!(false),
        1 => json!([range[1], 0]),
        _ => json!([[range[1], range[1]], [0, 0]]),
    };
    vec![
        ("pointwise", json!({"pointwise_error": 0.01, "tile_shape": tiles})),
        ("coarse", json!({"pointwise_error": 0.4})),
        ("fine", json!({"pointwise_error": 3e-5, "tile_shape": tiles})),
        ("finest", json!({"pointwise_error": 1e-13})),
        ("both_bounds", json!({"pointwise_error": 0.07, "abs_error": bound / 8.0})),
        ("valid_range", json!({"abs_error": bound, "valid_range": range, "fill_value": fill})),
        (
            "low_limit",
            json!({"pointwise_error": 0.2, "valid_range": [numbers.spell(middle), null]}),
        ),
        ("keep_extremes", json!({"abs_error": bound, "keep_extremes": true, "tile_shape": tiles})),
        ("rel_error", json!({"rel_error": 0.01, "valid_range": range, "keep_extremes": true})),
        ("bits", json!({"bits": 5, "valid_range": range, "tile_shape": tiles})),
        (
            "all",
            json!({
                "pointwise_error": 0.15, "abs_error": bound / 50.0, "valid_range": range,
                "keep_extremes": true, "fill_value": fill, "tile_shape": tiles,
            }),
        ),
    ]
}

/// Its entry in the manifest, and its bytes.
fn file(sample: &Sample, name: &str, input: &str, config: &Value) -> (Value, Vec<u8>) {
    let (dtype, stream) = (sample.dtype, sample.encode(config));
    let entry = json!({
        "file": format!("{dtype}.{name}.lq"), "input": format!("{dtype}.{input}.lq"),
        "dtype": dtype.name(), "shape": sample.shape, "config": config,
        "sha256": hex::encode(Sha256::digest(Sample::decoded(&stream).bytes())),
    });
    (entry, stream)
}

fn files() -> Vec<(Value, Vec<u8>)> {
    let mut files = Vec::new();
    for (index, &dtype) in Dtype::ALL.iter().enumerate() {
        let sample = input(dtype);
        let configs = [vec![("input", json!({"abs_error": 0}))], configs(&sample)].concat();
        for (place, (name, config)) in configs.into_iter().enumerate() {
            let config = with(&config, "packing", PACKINGS[(index + place) % PACKINGS.len()]);
            files.push(file(&sample, name, "input", &config));
        }
    }
    files.extend(later_kinds().map(|(name, sample, config)| file(&sample, &name, &name, &config)));
    // Only a large tile has long diagonals, and the most sets of states.
    let numbers = tone(9e2, 28_800).map(|it| u64::from(it as u16)).collect();
    let large = Sample { dtype: Dtype::Int16, shape: vec![120, 240], numbers };
    files.push(file(&large, "large", "large", &json!({"abs_error": 0, "packing": "smallest"})));
    files
}

fn files_with_a_transform() -> Vec<(Value, Vec<u8>)> {
    let mut files = Vec::new();
    let mut add = |sample: &Sample, input: &str, configs: &[(&str, Value)]| {
        files.push(file(sample, input, input, &json!({"abs_error": 0, "packing": "smallest"})));
        for (name, config) in configs {
            files.push(file(sample, name, input, &with(config, "transform", "wavelet")));
        }
    };
    for dtype in FLOATS {
        // As float32, so that the input is short.
        let height = |at| f64::from(swell(at) as f32);
        let limited = json!({
            "abs_error": 1.1, "valid_range": [-30, 32], "keep_extremes": true, "packing": "small",
        });
        let configs = [
            ("wavelet", json!({"abs_error": 0.9})),
            ("rel_error", json!({"rel_error": 0.03, "packing": "plain"})),
            ("tiles", json!({"abs_error": 1.3, "tile_shape": [16, 20]})),
            ("limits", limited),
        ];
        add(&field(dtype, &[23, 37], height), "plane", &configs);
        let masked = |at @ [_, row, column]: [f64; 3]| match row + column {
            ..5.0 => f64::NAN,
            27.0.. => -77.0,
            _ => height(at),
        };
        let configs = [("exceptions", json!({"abs_error": 0.8, "fill_value": -77}))];
        add(&field(dtype, &[3, 13, 18], masked), "masked", &configs);
    }
    // A fine bound makes long escapes and low bits, and a spike makes codes where all is quiet.
    let spiked = |at| swell(at) + if at == [2.0, 9.0, 5.0] { 25.0 } else { 0.0 };
    let configs = [
        ("splits", json!({"abs_error": 0.2})),
        ("escapes", json!({"abs_error": 0.002, "packing": "plain"})),
    ];
    add(&field(Dtype::Float32, &[7, 17, 19], spiked), "planes", &configs);
    let saddle = field(Dtype::Float32, &[259, 301], |[_, row, column]| row * column);
    let configs = [
        ("large", json!({"abs_error": 20.3})),
        ("widest", json!({"abs_error": 0.08, "packing": "plain"})),
    ];
    add(&saddle, "saddle", &configs);
    let terraces =
        |[plane, row, column]: [f64; 3]| plane + (row / 50.0).floor() * (column / 70.0).floor();
    let configs = [("pieces", json!({"abs_error": 0.01, "packing": "small"}))];
    add(&field(Dtype::Float32, &[3, 150, 203], terraces), "terraces", &configs);
    files
}

/// Writes the folder first, if that is asked for.
fn assert_frozen(version: &str, files: Vec<(Value, Vec<u8>)>) {
    let folder = folder(version);
    if env::var_os("LINQUANT_WRITE_FROZEN").is_some_and(|it| it == version) {
        fs::create_dir(&folder).expect("frozen files are never written again");
        for (entry, stream) in &files {
            fs::write(folder.join(entry["file"].as_str().unwrap()), stream).unwrap();
        }
        let lines: Vec<_> = files.iter().map(|(entry, _)| entry.to_string()).collect();
        fs::write(folder.join("manifest.json"), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
    }
    // What an input decodes to may have been mended since.
    let case = |entry: Value| with(&entry, "sha256", Value::Null);
    let listed = Vec::from_iter(manifest(version).into_iter().map(case));
    for entry in files.into_iter().map(|(entry, _)| case(entry)) {
        assert!(listed.contains(&entry), "{entry} is not listed; see tests/frozen/README.md");
    }
}

fn stored(version: &str, dtype: Dtype, name: &str) -> Vec<u8> {
    fs::read(folder(version).join(format!("{dtype}.{name}.lq"))).unwrap()
}

#[test]
fn the_folder_of_version_2_holds_its_cases() {
    assert_frozen("v2", files());
    assert_every_later_kind(later_kinds().map(|(name, it, _)| stored("v2", it.dtype, &name)));
}

#[test]
fn the_folder_of_version_3_holds_its_cases() {
    assert_frozen("v3", files_with_a_transform());
    for dtype in FLOATS {
        let kinds = |name| kinds(&stored("v3", dtype, name));
        assert_eq!([kinds("wavelet"), kinds("rel_error")], [[WAVELET]; 2], "{dtype}");
        assert_eq!(
            [kinds("exceptions"), kinds("limits")],
            [[WAVELET_WITH_EXCEPTIONS]; 2],
            "{dtype}"
        );
        let tiles = kinds("tiles");
        assert!(tiles.iter().any(is_wavelet) && !tiles.iter().all(is_wavelet), "{dtype}");
    }
    let stored = |name| stored("v3", Dtype::Float32, name);
    assert_eq!(kinds(&stored("pieces")), [PIECES]);
    assert!(
        ["escapes", "large", "widest"].into_iter().all(|name| is_wavelet(&kinds(&stored(name))[0]))
    );
    // The kind, two numbers and the step come before the splits of the six levels.
    let splits = stored("splits");
    let body = split(&splits).1;
    assert!(body[0] == WAVELET && body[10..16].iter().any(|&splits| splits > 1));
}
