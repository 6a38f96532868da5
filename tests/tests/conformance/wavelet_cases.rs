//! The cases for `linquant` with a transform.

use linquant::Dtype::{self, *};

use super::case::Expect::{DecodeError, EncodeError};
use super::case::{Case, field};
use super::linquant_cases::case;

fn wave(settings: &str, dtype: Dtype, shape: &[u64], special: &[f64]) -> Case {
    let given = field(dtype, 96, special, shape[shape.len() - 1], 2);
    case(&format!(r#"{settings},"transform":"wavelet""#), dtype, shape, given)
}

pub fn all() -> Vec<Case> {
    let refused = |case: Case| case.expecting(EncodeError("invalid-config"));
    let cut = DecodeError(|stream| stream.truncate(stream.len() - 1), "corrupt-stream");
    let others = vec![
        pieces(),
        wave(r#""abs_error":6"#, Int16, &[24, 41], &[]),
        wave(r#""abs_error":6"#, Float32, &[984], &[]),
        wave(r#""abs_error":0"#, Float32, &[24, 41], &[]),
        wave(r#""abs_error":6"#, Float32, &[24, 41], &[]).noted("cut").expecting(cut),
        refused(wave(r#""bits":8"#, Float32, &[8, 8], &[])),
        refused(wave(r#""pointwise_error":0.01"#, Float32, &[8, 8], &[])),
        refused(case(
            r#""abs_error":1,"transform":"dct""#,
            Float32,
            &[1],
            field(Float32, 2, &[], 1, 1),
        )),
    ];
    [wavelets(), others].concat()
}

/// Each has a wavelet tile.
pub fn wavelets() -> Vec<Case> {
    let mut cases = Vec::new();
    for dtype in [Float16, Bfloat16, Float32, Float64] {
        let missing = r#""rel_error":0.04,"fill_value":-9999,"packing":"plain""#;
        cases.push(wave(r#""abs_error":6"#, dtype, &[37, 41], &[]));
        cases.push(wave(missing, dtype, &[5, 23, 29], &[f64::NAN, -9999.0]).with_regions());
    }
    let limits = r#""abs_error":6,"valid_range":[-80,null],"keep_extremes":true"#;
    cases.extend([
        wave(limits, Float32, &[37, 41], &[]),
        wave(r#""abs_error":8,"packing":"small""#, Float32, &[64, 67], &[]),
        wave(r#""abs_error":8,"packing":"smallest""#, Float32, &[64, 67], &[]),
        wave(r#""abs_error":6,"tile_shape":[3,20,32]"#, Float32, &[5, 43, 61], &[]).with_regions(),
        wave(r#""abs_error":6"#, Float32, &[2100, 127], &[]).with_regions(),
    ]);
    cases
}

/// Its range is too wide for a wavelet.
pub fn pieces() -> Case {
    wave(r#""abs_error":1e-5"#, Float32, &[260, 270], &[]).with_regions()
}
