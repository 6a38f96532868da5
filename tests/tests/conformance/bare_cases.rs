//! The cases for the three codecs that write bare streams.

use linquant::Dtype::{self, *};
use linquant::Element;

use super::case::Expect::{DecodeError, EncodeError, Stream};
use super::case::{Case, Given, field, hex_input, values};

const CORRUPT: &str = "corrupt-stream";

fn cut(stream: &mut Vec<u8>) {
    stream.pop();
}

fn extend(stream: &mut Vec<u8>) {
    stream.push(0);
}

pub fn linear_quantize() -> Vec<Case> {
    let case = |dtype: Dtype, bits: u32, shape: &[u64], given| {
        let settings = format!(r#""dtype":"f{}","bits":{bits}"#, dtype.bits());
        Case::new("linear-quantize.rs", &settings, dtype, shape, given)
    };
    let line =
        |dtype, bits, line: &[f64]| case(dtype, bits, &[line.len() as u64], values(dtype, line));
    let ramp = || line(Float32, 12, &[0.0, 0.5, 1.0]);
    let configured = |settings| {
        Case::new("linear-quantize.rs", settings, Float32, &[1], values(Float32, &[1.0]))
    };
    let mut cases = vec![
        ramp().expecting(Stream("0103 00000000 0000803f 05302e312e30 0000 0008 ff0f")),
        line(Float32, 1, &[0.0, 0.5, 1.0])
            .expecting(Stream("0103 00000000 0000803f 05302e312e30 00 01 01")),
        case(Float64, 8, &[2, 2], values(Float64, &[-1.0, 0.0, 2.5, 1.0]))
            .expecting(Stream("020202 000000000000f0bf 0000000000000440 05302e312e30 0049ff92")),
        line(Float32, 8, &[]).expecting(Stream("0100 00000000 0000803f 05302e312e30")),
        case(Float64, 16, &[], values(Float64, &[7.5])),
        line(Float32, 8, &[273.15; 5]).noted("constant"),
        line(Float32, 8, &[0.0, -0.0]).noted("zeros of both signs"),
        line(Float32, 16, &[-1e8, 1.0]).noted("the maximum is lost"),
        line(Float32, 8, &[0.0, 1.4e-45]).noted("subnormal"),
        case(Float32, 12, &[300, 500], field(Float32, 24, &[], 500, 3)).with_regions(),
        case(Float64, 40, &[70001], field(Float64, 12, &[], 300, 5)).with_regions(),
    ];
    for bits in [1, 2, 7, 8, 9, 12, 15, 16, 17, 24, 25, 31, 32, 33, 40, 52, 53, 54, 63, 64] {
        for dtype in [Float32, Float64] {
            cases.push(case(dtype, bits, &[7, 11], field(dtype, 11, &[], 11, 4)));
        }
    }
    let bad_inputs = [
        line(Float32, 8, &[1.0, f64::NAN]).noted("NaN"),
        line(Float64, 8, &[1.0, f64::INFINITY]).noted("infinity"),
        line(Float32, 8, &[-3e38, 3e38]).noted("the range overflows"),
        configured(r#""dtype":"f64","bits":8"#).noted("another dtype"),
    ];
    cases.extend(bad_inputs.map(|case| case.expecting(EncodeError("invalid-input"))));
    let bad_configs = [
        r#""dtype":"f32","bits":0"#,
        r#""dtype":"f32","bits":65"#,
        r#""dtype":"f32""#,
        r#""dtype":"int8","bits":8"#,
        r#""dtype":"f32","bits":8,"level":1"#,
    ];
    cases.extend(bad_configs.map(|it| configured(it).expecting(EncodeError("invalid-config"))));
    cases.extend([
        ramp().noted("cut").expecting(DecodeError(|stream| stream.truncate(20), CORRUPT)),
        ramp().noted("too long").expecting(DecodeError(|stream| stream.extend([0, 0]), CORRUPT)),
        ramp().noted("no bytes").expecting(DecodeError(Vec::clear, CORRUPT)),
        ramp().noted("min above max").expecting(DecodeError(|stream| stream[5] = 0x41, CORRUPT)),
        ramp().noted("infinite max").expecting(DecodeError(|stream| stream[9] = 0x7f, CORRUPT)),
        ramp().noted("another width").expecting(DecodeError(|stream| stream[21] = 0x3f, CORRUPT)),
    ]);
    cases
}

/// Nineteen elements, so that they end within a byte of a `bitmask` and within a SIMD vector.
fn nineteen(dtype: Dtype) -> Given {
    match dtype {
        Bitmask => hex_input("b3 5c a0"),
        _ => field(dtype, 7, &[], 4, 3),
    }
}

pub fn bytes() -> Vec<Case> {
    let case = |settings, element: Element, shape: &[u64], given| {
        Case::new("bytes", settings, element, shape, given)
    };
    let (little, big) = (r#""endian":"little""#, r#""endian":"big""#);
    let pair = |settings| case(settings, Int16.into(), &[2], hex_input("0102 0304"));
    let opaque = |width, swap_unit| Element::Opaque { width, swap_unit };
    let mut cases = vec![
        case(big, Complex64.into(), &[], hex_input("0000803f 00000040"))
            .expecting(Stream("3f800000 40000000")),
        case(little, Bfloat16.into(), &[], values(Bfloat16, &[42.0])).expecting(Stream("2842")),
        case(big, Float32.into(), &[3], hex_input("0100807f 2301c0ff 00000080"))
            .noted("NaN payloads and -0")
            .expecting(Stream("7f800001 ffc00123 80000000")),
        case("", Uint8.into(), &[2], hex_input("01ff")).expecting(Stream("01ff")),
        case(big, opaque(8, 4), &[1], hex_input("01020304 05060708"))
            .expecting(Stream("04030201 08070605")),
        case("", opaque(3, 1), &[2], hex_input("616263 646566")).expecting(Stream("616263 646566")),
        case(big, Int32.into(), &[3, 0, 2], hex_input("")).expecting(Stream("")),
        case(big, Float64.into(), &[3, 150, 200], field(Float64, 9, &[], 200, 3)).with_regions(),
        case("", Bitmask.into(), &[12, 10], field(Bitmask, 9, &[], 4, 3)).with_regions(),
        pair("").expecting(EncodeError("invalid-config")),
        pair(r#""endian":"native""#).expecting(EncodeError("invalid-config")),
        pair(r#""endian":"big","order":"C""#).expecting(EncodeError("invalid-config")),
        case("", Bool.into(), &[2], hex_input("0102")).expecting(EncodeError("invalid-input")),
        pair(big).noted("cut").expecting(DecodeError(cut, CORRUPT)),
        pair(big).noted("too long").expecting(DecodeError(extend, CORRUPT)),
        case("", Bool.into(), &[1], hex_input("01"))
            .noted("a bool of 2")
            .expecting(DecodeError(|stream| stream[0] = 2, CORRUPT)),
    ];
    for &dtype in Dtype::ALL {
        cases
            .extend([little, big].map(|endian| case(endian, dtype.into(), &[19], nineteen(dtype))));
    }
    cases
}

pub fn packbits() -> Vec<Case> {
    let case = |settings: &str, dtype: Dtype, shape: &[u64], given| {
        Case::new("packbits", settings, dtype, shape, given)
    };
    let twelve = |settings| case(settings, Uint16, &[3], hex_input("bc0a 2301 ff0f"));
    let first = r#""last_bit":11,"padding_encoding":"first_byte""#;
    let last = r#""last_bit":11,"padding_encoding":"last_byte""#;
    let mut cases = vec![
        case("", Bool, &[9], hex_input("01 00 00 00 00 00 00 00 01")).expecting(Stream("01 01")),
        twelve(r#""last_bit":11"#).expecting(Stream("bc 3a 12 ff 0f")),
        case(r#""last_bit":2"#, Int8, &[3], hex_input("ff 03 fc")).expecting(Stream("1f 01")),
        twelve(first).expecting(Stream("04 bc 3a 12 ff 0f")),
        twelve(last).expecting(Stream("bc 3a 12 ff 0f 04")),
        twelve(r#""first_bit":null,"last_bit":null,"padding_encoding":"last_byte""#)
            .expecting(Stream("bc0a 2301 ff0f 00")),
        case(first, Uint16, &[0], hex_input("")).expecting(Stream("00")),
        case(first, Int16, &[401, 499], field(Int16, 13, &[], 499, 3)).with_regions(),
        case("", Bool, &[601, 999], field(Bool, 5, &[], 999, 3)).with_regions(),
        case("", Bitmask, &[12, 10], field(Bitmask, 9, &[], 4, 3)).with_regions(),
        twelve(r#""last_bit":16"#).expecting(EncodeError("invalid-config")),
        twelve(r#""first_bit":5,"last_bit":4"#).expecting(EncodeError("invalid-config")),
        twelve(r#""padding_encoding":"both""#).expecting(EncodeError("invalid-config")),
        case("", Bool, &[2], hex_input("0102")).expecting(EncodeError("invalid-input")),
        twelve(first).noted("cut").expecting(DecodeError(cut, CORRUPT)),
        twelve(first).noted("too long").expecting(DecodeError(extend, CORRUPT)),
        twelve(first).noted("wrong padding").expecting(DecodeError(|it| it[0] = 3, CORRUPT)),
        twelve(last).noted("wrong padding").expecting(DecodeError(|it| it[5] = 0, CORRUPT)),
    ];
    for (index, &dtype) in Dtype::ALL.iter().enumerate() {
        let (from, to) = match dtype {
            Bool | Bitmask => (0, 0),
            _ => (2, dtype.bits() / dtype.components() - 2),
        };
        let padding = ["first_byte", "last_byte", "none"][index % 3];
        let part = format!(r#""first_bit":{from},"last_bit":{to},"padding_encoding":"{padding}""#);
        cases.extend(["", &part].map(|settings| case(settings, dtype, &[19], nineteen(dtype))));
    }
    cases
}
