//! What the first release's component makes of streams with the later settings.

use std::sync::LazyLock;

use linquant::{Endian, ErrorKind, Hints, Sandbox, Source};
use linquant_codec::dtype::Dtype;
use serde_json::json;

use super::inputs::for_all_cases;
use super::request::Request;
use super::{Sample, with};
use crate::builds::assert_same;

static FIRST_RELEASE: LazyLock<Sandbox> = LazyLock::new(|| {
    Sandbox::loader().load_bytes(include_bytes!("../../../frozen/1.0.0/component.wasm")).unwrap()
});

/// From memory, and from a pipe.
fn read(stream: &[u8]) -> [linquant::Result<Vec<u8>>; 2] {
    [Source::from(stream), Source::pipe(stream)].map(|source| {
        let mut data = Vec::new();
        FIRST_RELEASE.decoder(source, &Hints::new())?.write_to(&mut data, Endian::Little)?;
        Ok(data)
    })
}

#[test]
fn it_reads_any_tile_shape() {
    for_all_cases(41, 15, |mut case| {
        let modes =
            [("abs_error", json!(case.bound())), ("rel_error", json!(0.01)), ("bits", json!(5))];
        let (key, value) = case.dice.pick(&modes);
        let request = Request::of(&case).with(key, value).with_any_tiles(&mut case);
        let stream = case.sample.encode(&request.config);
        for data in read(&stream) {
            assert_same(&data.unwrap(), &Sample::decoded(&stream).bytes(), key);
        }
    });
}

#[test]
fn it_asks_for_a_newer_linquant_for_each_other_setting() {
    let sample = Sample::of(Dtype::Float32, &[0.0, 0.5, 1.0]);
    for config in [
        json!({"pointwise_error": 0.01}),
        json!({"pointwise_error": 0, "abs_error": 0.01}),
        json!({"abs_error": 0.01, "valid_range": [0, null]}),
        json!({"rel_error": 0.01, "valid_range": [null, 1]}),
        json!({"abs_error": 0.01, "keep_extremes": true}),
        json!({"bits": 8, "keep_extremes": true}),
    ] {
        for side in [1, 3] {
            for error in
                read(&sample.encode(&with(&config, "tile_shape", [side]))).map(Result::unwrap_err)
            {
                assert_eq!(error.kind(), ErrorKind::Unsupported, "{config}");
                assert!(error.to_string().contains("newer linquant"), "{error}");
            }
        }
    }
}

#[test]
fn settings_at_their_defaults_change_no_byte() {
    let sample = Sample::of(Dtype::Float32, &[0.0, 0.5, 1.0]);
    let spelled_out = json!({
        "abs_error": 0.01, "pointwise_error": null, "valid_range": [null, null],
        "keep_extremes": false, "tile_shape": null,
    });
    assert_eq!(sample.encode(&spelled_out), sample.encode(&json!({"abs_error": 0.01})));
}
