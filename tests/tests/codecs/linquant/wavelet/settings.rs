//! The setting in configs, and the arrays for which it changes nothing.

use linquant_codec::arrays::{check_config, config_schema, inspect};
use linquant_codec::dtype::Dtype::{self, *};
use linquant_codec::error::ErrorKind::InvalidConfig;
use linquant_codec::tiles::Hints;
use serde_json::{Value, json};

use super::{FLOATS, field, swell, untransformed, within};
use crate::builds::{assert_error, assert_same, typed};
use crate::linquant::{Sample, details};
use crate::samples::elements;

#[test]
fn where_it_does_not_apply_the_stream_is_that_of_no_setting() {
    let assert_ignored = |sample: &Sample, config: &Value| {
        let context = format!("{} {:?}, {config}", sample.dtype, sample.shape);
        assert_same(&sample.encode(config), &sample.encode(&untransformed(config)), &context);
    };
    for &dtype in Dtype::ALL {
        let shapes: &[&[u64]] = match FLOATS.contains(&dtype) {
            true => &[&[], &[70_001], &[1, 500, 1], &[9, 0, 9]],
            false => &[&[24, 40]],
        };
        for array_type in shapes.iter().map(|shape| typed(dtype, shape)) {
            let sample = Sample::from_bytes(&array_type, &elements(&array_type, 1));
            assert_ignored(&sample, &within(2.0).config);
        }
    }
    for mode in ["abs_error", "rel_error"] {
        assert_ignored(
            &field(Float32, &[24, 40], swell),
            &json!({mode: 0, "transform": "wavelet"}),
        );
    }
}

#[test]
fn a_stream_has_version_3_and_names_the_setting() {
    let canonical = r#"{"id":"linquant","abs_error":0.5,"packing":"fast","transform":"wavelet"}"#;
    let config = within(0.5).config;
    assert_eq!(check_config(&config.to_string()).unwrap(), canonical);
    let stream = field(Float32, &[24, 40], swell).encode(&config);
    assert_eq!(details(&stream)["format_version"], 3);
    assert_eq!(inspect(&stream, Hints::default()).unwrap().config, canonical);
}

#[test]
fn it_goes_only_with_an_absolute_or_relative_bound() {
    for config in [
        json!({"bits": 8, "transform": "wavelet"}),
        json!({"pointwise_error": 0.1, "transform": "wavelet"}),
        json!({"pointwise_error": 0.1, "abs_error": 1, "transform": "wavelet"}),
        json!({"abs_error": 1, "transform": "dct"}),
        json!({"abs_error": 1, "transform": true}),
    ] {
        assert_error(check_config(&config.to_string()), InvalidConfig, "`transform`");
    }
    let schema: Value = serde_json::from_str(config_schema("linquant").unwrap()).unwrap();
    let names = |choice: &Value| {
        let config = json!({"rel_error": 0.1, "transform": choice});
        check_config(&config.to_string()).unwrap().contains("transform")
    };
    let choices = schema["properties"]["transform"]["enum"].as_array().unwrap();
    assert_eq!(Vec::from_iter(choices.iter().map(names)), [true, false]);
}
