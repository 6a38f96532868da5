//! The cases for the `linquant` codec.

use linquant::Dtype::{self, *};

use super::case::Expect::{DecodeError, EncodeError};
use super::case::{Case, Given, field, hex_input, values};
use super::rounded::{Example, examples};
use super::wavelet_cases;

const MODES: [&str; 3] = [r#""abs_error":1.5"#, r#""rel_error":0.001"#, r#""bits":6"#];
const PACKINGS: [&str; 4] = ["plain", "fast", "small", "smallest"];

pub fn case(settings: &str, dtype: Dtype, shape: &[u64], given: Given) -> Case {
    Case::new("linquant", settings, dtype, shape, given)
}

fn line(settings: &str, dtype: Dtype, line: &[f64]) -> Case {
    case(settings, dtype, &[line.len() as u64], values(dtype, line))
}

fn packed(mode: &str, packing: &str) -> String {
    format!(r#"{mode},"packing":"{packing}""#)
}

pub fn linquant() -> Vec<Case> {
    [
        every_combination(),
        several_tiles(),
        edges(),
        missing_values(),
        sentinels(),
        zero_fills(),
        errors(),
        shares_and_limits(),
        requirements(),
        contradictions(),
        later_kinds(),
        wavelet_cases::all(),
    ]
    .concat()
}

fn every_combination() -> Vec<Case> {
    let mut cases = Vec::new();
    for (index, &dtype) in Dtype::ALL.iter().enumerate() {
        let grid = |settings: &str| case(settings, dtype, &[24, 41], field(dtype, 10, &[], 41, 2));
        for mode in MODES {
            cases.extend(PACKINGS.map(|packing| grid(&packed(mode, packing))));
        }
        cases.push(
            grid(&packed(r#""abs_error":0"#, PACKINGS[index % PACKINGS.len()])).with_regions(),
        );
    }
    cases
}

fn several_tiles() -> Vec<Case> {
    let mut cases = Vec::new();
    for (packing, mode) in PACKINGS.into_iter().zip(MODES.into_iter().rev().cycle()) {
        let settings = packed(mode, packing);
        let filled = format!(r#"{settings},"fill_value":-9999"#);
        let gaps = [f64::NAN, f64::NAN, -9999.0];
        cases.extend([
            case(&settings, Float32, &[300, 500], field(Float32, 48, &[], 500, 2)),
            case(&filled, Float32, &[7, 100, 120], field(Float32, 24, &gaps, 120, 1)),
            case(&settings, Int16, &[2, 70001], field(Int16, 32, &[], 70001, 3)),
            case(&settings, Float64, &[140001], field(Float64, 16, &[], 4000, 16)),
        ]);
    }
    cases.push(case(MODES[0], Bitmask, &[1001, 1000], field(Bitmask, 9, &[], 125, 2)));
    cases.push(case(MODES[1], Complex64, &[200, 401], field(Complex64, 12, &[], 401, 2)));
    cases.into_iter().map(Case::with_regions).collect()
}

/// Maps, and fitted codes.
pub fn later_kinds() -> Vec<Case> {
    let lossless = |Example { name, dtype, shape, packing, numbers }| {
        let bytes = |bits: u64| bits.to_le_bytes().into_iter().take(dtype.swap_unit() as usize);
        let given = Given::Bytes(numbers.into_iter().flat_map(bytes).collect());
        let settings = packed(r#""abs_error":0"#, packing);
        case(&settings, dtype.name().parse().unwrap(), &shape, given).noted(&name)
    };
    examples().into_iter().map(lossless).collect()
}

fn edges() -> Vec<Case> {
    let near_290 = [290.0, 290.0003, 290.00061, 289.99985, 290.1, 290.2];
    let extremes = "0000000000000080 ffffffffffffff7f 0100000000002000";
    let mut cases = Vec::new();
    for mode in MODES {
        cases.extend([
            case(mode, Float32, &[], values(Float32, &[7.5])),
            case(mode, Float32, &[3, 0, 2], hex_input("")),
            line(mode, Float32, &[273.15; 5]).noted("constant"),
            line(mode, Float32, &[-3e38, 0.0, 3e38]).noted("widest range"),
            line(mode, Float64, &[-1e308, 1e308]).noted("widest range"),
            line(mode, Float16, &[-60000.0, 60000.0]).noted("widest range"),
            line(mode, Float32, &[0.0, 1.4e-45, -0.0, 4e-45]).noted("subnormal"),
            case(mode, Int64, &[3], hex_input(extremes)).noted("widest range"),
        ]);
    }
    for bound in ["3e-4", "3e-5", "1e-9"] {
        cases.push(line(&format!(r#""abs_error":{bound}"#), Float32, &near_290));
    }
    for bits in [1, 12, 16, 31, 33, 63, 64] {
        let settings = format!(r#""bits":{bits}"#);
        cases.push(line(&settings, Float32, &[0.0, 0.5, 1.0]));
        cases.push(line(&settings, Float64, &[0.0, 0.1, 0.5, 1.0]));
    }
    cases.push(case(r#""abs_error":0.9"#, Uint64, &[3], hex_input(extremes)).noted("exact"));
    cases
}

fn missing_values() -> Vec<Case> {
    let non_finite = "0000803f 0000c07f 00004040 0000807f 000080ff 0100807f 2301c0ff";
    let filled = |mode: &str, fill: &str| format!(r#"{mode},"fill_value":{fill}"#);
    let [within, _, bits] = MODES;
    let mut cases = vec![
        line(&filled(r#""bits":16"#, "9.969e36"), Float32, &[0.0, 1.5, 10.0, 9.969e36]),
        line(&filled(r#""abs_error":0.5"#, "-9999"), Float32, &[-9999.0, -9999.001, 0.0, -2e4]),
        line(&filled(bits, "0"), Float32, &[280.25, 280.75, 0.0, 0.0]),
        line(&filled(bits, r#"["NaN",-1,"0x40490fdb",1e20]"#), Float32, &[-1.0, 5.0, 1e20, 6.0]),
        case(
            &filled(within, "18446744073709551615"),
            Uint64,
            &[2],
            hex_input("ffffffffffffffff feffffffffffffff"),
        ),
        case(
            &filled(within, "-9223372036854775807"),
            Int64,
            &[2],
            hex_input("0100000000000080 0200000000000080"),
        ),
        line(&filled(bits, "[-3,8]"), Complex64, &[-3.0, 1.0, 20.0]),
        line(&filled(within, "false"), Bool, &[1.0, 0.0, 1.0]),
    ];
    for (mode, packing) in MODES.into_iter().cycle().zip(PACKINGS.into_iter().rev()) {
        let settings = packed(mode, packing);
        cases.push(case(&settings, Float32, &[7], hex_input(non_finite)).noted("not finite"));
        cases.push(case(&settings, Float16, &[4], hex_input("007e007e007e007e")).noted("all NaN"));
    }
    cases
}

fn sentinels() -> Vec<Case> {
    let modes = [r#""abs_error":7"#, MODES[1], MODES[2], r#""pointwise_error":0.1"#];
    let lines: [(_, _, &[f64]); 10] = [
        ("one", Float32, &[0.0, 1.5, 10.0, 1e20]),
        ("two", Float32, &[-9999.0, -999.0, 1.0, 2.0]),
        ("alone", Float32, &[-99.9, -99.0, 9.969209968386869e36]),
        ("widened", Float64, &[(-999.9_f32).into(), 271.3, 280.9, 1e20_f32.into()]),
        ("packed", Int16, &[-32768.0, -32767.0, -30000.0, 17.0, 30000.0, 32767.0]),
        ("packed", Uint16, &[3.0, 1001.0, 65535.0]),
        ("rounded", Float16, &[-9999.0, 1.5, 20.0, 65504.0]),
        ("in a part", Complex64, &[-9999.0, 1.5, 20.0]),
        ("near", Float32, &[-99.0, -92.0, -91.0, 40.0]),
        ("passed through", Float32, &[-99.0, -98.0, -50.0, 0.0]),
    ];
    let mut cases = Vec::new();
    for (note, dtype, numbers) in lines {
        cases.extend(modes.map(|it| line(it, dtype, numbers).noted(&format!("sentinel {note}"))));
    }
    for settings in [
        r#""abs_error":60"#,
        r#""abs_error":7,"keep_extremes":true"#,
        r#""abs_error":7,"valid_range":[-100,null]"#,
        r#""abs_error":7,"valid_range":[-100,100]"#,
    ] {
        cases.push(line(settings, Float32, &[-99.0, -70.0, 1.0, 20.5]).noted("sentinel"));
    }
    let tiled = case(MODES[1], Float32, &[300, 500], field(Float32, 48, &[-9999.0, 1e20], 500, 2));
    cases.push(tiled.noted("sentinels").with_regions());
    cases
}

fn zero_fills() -> Vec<Case> {
    let mut cases = Vec::new();
    for mode in [MODES[0], r#""rel_error":0.1"#, r#""bits":2"#] {
        let settings = format!(r#"{mode},"fill_value":0"#);
        cases.extend([
            line(&settings, Float32, &[0.0, -0.0, 0.25, -1.0, -30.0, 60.0]).noted("zero fill"),
            line(&settings, Int16, &[0.0, 1.0, -1.0, -30.0, 60.0]).noted("zero fill"),
            line(&settings, Float32, &[280.25, 280.75, 0.0]).noted("zero fill as padding"),
        ]);
    }
    cases
}

fn shares_and_limits() -> Vec<Case> {
    let mut cases = Vec::new();
    for (index, &dtype) in Dtype::ALL.iter().enumerate() {
        // Integers are scaled to reach their high bytes.
        let is_float = dtype.name().contains("float") || dtype.components() == 2;
        let scale = if is_float { 1 } else { 1u64 << dtype.bits().saturating_sub(8) };
        let range = format!(r#""valid_range":[-{},{}]"#, 50 * scale, 80 * scale);
        let tiles = if dtype == Bitmask { "null" } else { "[10,16]" };
        let settings = [
            r#""pointwise_error":0.01"#.to_owned(),
            format!(r#""pointwise_error":0.2,"abs_error":{}"#, 2 * scale),
            format!(r#""abs_error":{},{range}"#, 7 * scale),
            format!(r#""pointwise_error":0.1,"keep_extremes":true,"tile_shape":{tiles}"#),
        ];
        for (place, settings) in settings.iter().enumerate() {
            let settings = packed(settings, PACKINGS[(index + place) % PACKINGS.len()]);
            let case = case(&settings, dtype, &[24, 41], field(dtype, 13, &[0.0, 80.0], 41, 2));
            cases.push(if place == 3 { case.with_regions() } else { case });
        }
    }
    for mode in MODES {
        for setting in
            [r#""valid_range":[0,null]"#, r#""keep_extremes":true"#, r#""tile_shape":[99,1,7]"#]
        {
            let given = field(Float32, 24, &[f64::NAN], 20, 2);
            cases.push(
                case(&format!("{mode},{setting}"), Float32, &[30, 4, 20], given).with_regions(),
            );
        }
    }
    cases
}

fn requirements() -> Vec<Case> {
    let mut cases = Vec::new();
    for share in ["0", "1e-17", "1e-12", "1e-5", "0.01", "0.9999999999999999"] {
        let settings = format!(r#""pointwise_error":{share}"#);
        cases.extend([
            line(&settings, Float32, &[0.0, -0.0, 1.4e-45, -3e-40, 1e-9, 0.01, 290.1, -3.4e38]),
            line(&settings, Float64, &[5e-324, -3e-310, 0.1, -1e300, f64::MAX, f64::INFINITY]),
            case(
                &settings,
                Int64,
                &[3],
                hex_input("0000000000000080 ffffffffffffff7f 0100000000002000"),
            ),
        ]);
    }
    for setting in [r#""valid_range":[0,1]"#, r#""keep_extremes":true"#] {
        let settings = format!(r#""abs_error":0.005,{setting}"#);
        cases.extend([
            line(&settings, Float32, &[0.0, 0.5, 1.0]),
            line(&settings, Float32, &[1.0, -999.0, f64::NAN, -0.0]).noted("sentinel"),
            line(&format!(r#"{settings},"fill_value":1"#), Float32, &[0.9999, 1.0, 0.5]),
            case(&settings, Float32, &[3, 0, 2], hex_input("")),
        ]);
    }
    cases.push(case(
        r#""abs_error":8,"valid_range":[0,4095]"#,
        Uint16,
        &[2],
        hex_input("0000 ff0f"),
    ));
    cases
}

fn contradictions() -> Vec<Case> {
    let refused = |(dtype, settings)| {
        case(settings, dtype, &[1], hex_input("00")).expecting(EncodeError("invalid-config"))
    };
    let contradictions = [
        (Uint8, r#""pointwise_error":1"#),
        (Uint8, r#""pointwise_error":0.01,"bits":8"#),
        (Uint8, r#""pointwise_error":0.01,"rel_error":0.01"#),
        (Uint8, r#""abs_error":1,"valid_range":[1,0]"#),
        (Uint8, r#""abs_error":1,"valid_range":[0.2,0.8]"#),
        (Uint8, r#""abs_error":1,"tile_shape":[1,1]"#),
        (Uint8, r#""abs_error":1,"tile_shape":[0]"#),
        (Bitmask, r#""abs_error":1,"tile_shape":[1]"#),
    ];
    contradictions.map(refused).to_vec()
}

fn errors() -> Vec<Case> {
    let bad_configs = [
        "",
        r#""bits":8,"abs_error":1"#,
        r#""bits":0"#,
        r#""bits":65"#,
        r#""abs_error":-1"#,
        r#""abs_error":0,01"#,
        r#""rel_error":"0,01""#,
        r#""bits":8,"level":3"#,
        r#""bits":8,"fill_value":[1,2,3,4,5]"#,
    ];
    let bad_config =
        |settings| line(settings, Float32, &[1.0]).expecting(EncodeError("invalid-config"));
    let damaged = |note, damage| {
        let intact = line(MODES[0], Float32, &[1.0, 20.0, 300.0]).noted(note);
        intact.expecting(DecodeError(damage, "corrupt-stream"))
    };
    let mut cases = bad_configs.map(bad_config).to_vec();
    cases.extend([
        line(r#""bits":4,"fill_value":300"#, Uint8, &[1.0])
            .expecting(EncodeError("invalid-config")),
        case(MODES[0], Bool, &[2], hex_input("0102")).expecting(EncodeError("invalid-input")),
        damaged("no bytes", Vec::clear),
        damaged("cut", |stream| stream.truncate(stream.len() - 1)),
        damaged("cut in the header", |stream| stream.truncate(6)),
        damaged("too long", |stream| stream.push(0)),
        damaged("first bit flipped", |stream| stream[0] ^= 1),
        damaged("last bit flipped", |stream| *stream.last_mut().unwrap() ^= 0x80),
    ]);
    cases
}
