//! Files that released versions wrote. They are never regenerated.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use linquant::{Hints, Source};
use linquant_codec::array_type::Span;
use linquant_codec::dtype::Dtype;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::request::Request;
use super::{NO_CONFIG, Sample, sentinels};
use crate::builds::{SANDBOX, assert_same, decode_region};

const VERSIONS: [&str; 3] = ["v1", "v2", "v3"];

pub fn folder(version: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("frozen").join(version)
}

pub fn manifest(version: &str) -> Vec<Value> {
    serde_json::from_slice(&fs::read(folder(version).join("manifest.json")).unwrap()).unwrap()
}

fn entries() -> impl Iterator<Item = (&'static str, Value)> {
    VERSIONS.into_iter().flat_map(|it| manifest(it).into_iter().map(move |entry| (it, entry)))
}

fn decoded(version: &str, name: &Value) -> Sample {
    Sample::decoded(&fs::read(folder(version).join(name.as_str().unwrap())).unwrap())
}

#[test]
fn each_file_decodes_to_the_same_bits() {
    for (version, entry) in entries() {
        let sample = decoded(version, &entry["file"]);
        assert_eq!(entry["dtype"], sample.dtype.name());
        assert_eq!(entry["shape"], Value::from(&sample.shape[..]));
        assert_eq!(entry["sha256"], hex::encode(Sha256::digest(sample.bytes())), "{entry}");
    }
}

#[test]
fn each_input_and_config_still_give_the_same_values_but_for_sentinels_and_zeros() {
    let (mut all, mut same) = (0, 0);
    for (version, entry) in entries().filter(|(_, entry)| !has_transform(entry)) {
        let (input, config) = (decoded(version, &entry["input"]), &entry["config"]);
        let (again, frozen) = (input.round_trip(config), decoded(version, &entry["file"]));
        (all, same) = (all + 1, same + u32::from(again == frozen));
        let listed = sentinels::listed(input.dtype);
        let has_listed = input.numbers.iter().any(|bits| listed.contains(bits));
        if !has_listed && !has_zero(&config["fill_value"]) {
            assert_same(&again.bytes(), &frozen.bytes(), &entry.to_string());
        } else if ["bits", "rel_error", "keep_extremes"].iter().all(|key| config[key].is_null()) {
            // No range has changed, so a number can only have become exact.
            for ((given, now), then) in input.numbers.iter().zip(again.numbers).zip(frozen.numbers)
            {
                assert!(now == then || now == *given, "{entry}");
            }
        }
    }
    assert!(2 * same > all, "only {same} of {all} are the same");
}

/// Its values are not fixed by its input and config.
fn has_transform(entry: &Value) -> bool {
    !entry["config"]["transform"].is_null()
}

#[test]
fn each_file_with_a_transform_is_within_its_bound_of_its_input() {
    let mut checked = 0;
    for (version, entry) in entries().filter(|(_, entry)| has_transform(entry)) {
        let stream = fs::read(folder(version).join(entry["file"].as_str().unwrap())).unwrap();
        let request = Request::new(entry["config"].clone()).with("keep_extremes", false);
        request.check_stream(&decoded(version, &entry["input"]), &stream);
        checked += 1;
    }
    assert!(checked > 20);
}

fn has_zero(fills: &Value) -> bool {
    fills.as_f64() == Some(0.0) || fills.as_array().is_some_and(|list| list.iter().any(has_zero))
}

#[test]
fn the_manifest_lists_every_file() {
    for version in VERSIONS {
        let names = fs::read_dir(folder(version)).unwrap().map(|file| file.unwrap().file_name());
        let found: BTreeSet<_> = names.filter(|name| name != "manifest.json").collect();
        let listed =
            manifest(version).iter().map(|entry| entry["file"].as_str().unwrap().into()).collect();
        assert_eq!(found, listed);
    }
}

#[test]
fn an_index_of_long_offsets_is_read_from_a_file_and_from_a_pipe() {
    let stream = fs::read(folder("v1").with_file_name("v1-long-offsets.lq")).unwrap();
    let last_two = Span { start: (1 << 28) - 2, end: 1 << 28 };
    let end = decode_region(NO_CONFIG, None, &stream, Some(&[last_two])).unwrap();
    assert_eq!(end.data, Sample::of(Dtype::Float64, &[0.0, 1.5]).bytes());
    for source in [Source::from(&stream[..]), Source::pipe(&stream[..])] {
        let info = SANDBOX.decoder(source, &Hints::new()).unwrap().check().unwrap();
        assert_eq!(info.array_type().shape(), [1 << 28]);
    }
}
