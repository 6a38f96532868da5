//! What the first release's component makes of streams with the later settings and kinds.

use std::cell::Cell;
use std::sync::LazyLock;

use linquant::{Endian, ErrorKind, Hints, Sandbox, Source};
use linquant_codec::dtype::Dtype;
use serde_json::json;

use super::forging::{assert_every_later_kind, forge, split};
use super::inputs::for_all_cases;
use super::request::Request;
use super::{Sample, later_kinds, with};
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

#[track_caller]
fn assert_asks_for_newer(error: linquant::Error) {
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(error.to_string().contains("newer linquant"), "{error}");
}

#[test]
fn it_reads_any_tile_shape_unless_a_later_kind_stops_it() {
    let (all, predicted) = (Cell::new(0), Cell::new(0));
    for_all_cases(41, 15, |mut case| {
        let modes =
            [("abs_error", json!(case.bound())), ("rel_error", json!(0.01)), ("bits", json!(5))];
        let (key, value) = case.dice.pick(&modes);
        let request = Request::of(&case).with(key, value).with_any_tiles(&mut case);
        let stream = case.sample.encode(&request.config);
        let packing = request.config["packing"].as_str().unwrap();
        let may_map = u32::from(matches!(packing, "fast" | "small"));
        for outcome in read(&stream) {
            all.set(all.get() + may_map);
            match outcome {
                Ok(data) => {
                    assert_ne!(packing, "smallest");
                    assert_same(&data, &Sample::decoded(&stream).bytes(), key);
                    predicted.set(predicted.get() + may_map);
                }
                Err(error) => {
                    assert_ne!(packing, "plain", "{error}");
                    assert_asks_for_newer(error);
                }
            }
        }
    });
    assert!(2 * predicted.get() > all.get(), "it read {predicted:?} of {all:?}");
}

#[test]
fn it_asks_for_a_newer_linquant_for_each_later_kind() {
    let mut streams = Vec::new();
    for (_, sample, config) in later_kinds() {
        // Under a header that it knows, only the kind can stop it.
        let known = sample.encode(&with(&config, "packing", "small"));
        let stream = forge(split(&known).0, split(&sample.encode(&config)).1);
        assert_eq!(Sample::decoded(&stream), sample);
        if split(&stream).1[0] & 0x0f >= 4 {
            read(&stream).map(Result::unwrap_err).into_iter().for_each(assert_asks_for_newer);
            streams.push(stream);
        }
    }
    assert_every_later_kind(streams);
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
        json!({"abs_error": 0.01, "packing": "smallest"}),
    ] {
        for side in [1, 3] {
            for error in
                read(&sample.encode(&with(&config, "tile_shape", [side]))).map(Result::unwrap_err)
            {
                assert_asks_for_newer(error);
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
