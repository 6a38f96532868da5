//! Configs as users write them, their canonical forms, and their schemas.

use linquant::Config;
use linquant_codec::arrays::{check_config, config_schema};
use linquant_codec::error::ErrorKind::{InvalidConfig, Unsupported};
use serde_json::Value;

use crate::builds::{SANDBOX, assert_error};

const QUANTIZE: &str = r#"{"id":"linear-quantize.rs","dtype":"f32","bits":12,"_version":"0.1.0"}"#;
const BYTES: &str = r#"{"id":"bytes","endian":"big"}"#;
const PACKBITS: &str =
    r#"{"id":"packbits","padding_encoding":"none","first_bit":0,"last_bit":null}"#;

#[test]
fn ordinary_spellings_have_one_canonical_form() {
    for (config, canonical) in [
        (r#"{"bits":12,"dtype":"float32","id":"linear-quantize.rs"}"#, QUANTIZE),
        (r#"{"id":"linear-quantize.rs","dtype":"f32","bits":12.0,"_version":"0.1.0+a"}"#, QUANTIZE),
        ("\u{feff}{\r\n\t\"id\": \"bytes\",\r\n\t\"endian\": \"big\"\r\n}\r\n", BYTES),
        (r#"{"id":"packbits"}"#, PACKBITS),
    ] {
        assert_eq!(check_config(config).unwrap(), canonical);
        assert_eq!(check_config(canonical).unwrap(), canonical);
        assert_eq!(SANDBOX.check_config(&Config::from_json(config)).unwrap().as_json(), canonical);
    }
}

#[test]
fn a_bad_config_gets_an_error_that_names_the_cause() {
    let quantize = |settings| format!(r#"{{"id":"linear-quantize.rs",{settings}}}"#);
    for (config, words) in [
        (String::new(), "not a valid JSON object"),
        ("[]".into(), "expected an object"),
        (r#"{"id":"bytes"} x"#.into(), "trailing characters"),
        (format!(r#"{{"a":{}"#, "[".repeat(10_000)), "recursion limit"),
        (" ".repeat(70_000), "at most 65536 bytes"),
        (r#"{"id":7}"#.into(), "`id` must be a string"),
        (r#"{"id":"zstd"}"#.into(), "no codec `zstd`"),
        (r#"{"id":"bytes","endian":"big","endian":"little"}"#.into(), "`endian` is given twice"),
        (r#"{"id":"bytes","endian":"\" NaN"}"#.into(), r#"not "\" NaN""#),
        (r#"{"id":"bytes","endian":-Infinity}"#.into(), r#"not "-Infinity""#),
        (r#"{"id":"bytes","order":"C"}"#.into(), "no setting `order`"),
        (r#"{"id":"packbits","first_bit":5,"last_bit":4}"#.into(), "`first_bit` 5 is above"),
        (r#"{"id":"packbits","last_bit":64}"#.into(), "from 0 to 63"),
        (r#"{"id":"packbits","first_bit":-1}"#.into(), "from 0 to 63"),
        (r#"{"id":"packbits","padding_encoding":"start"}"#.into(), "\"first_byte\""),
        (quantize(r#""bits":8"#), "needs a `dtype`"),
        (quantize(r#""dtype":"f32""#), "needs `bits`"),
        (quantize(r#""dtype":"f16","bits":8"#), "\"float64\""),
        (quantize(r#""dtype":"f32","bits":0"#), "from 1 to 64"),
        (quantize(r#""dtype":"f32","bits":65"#), "from 1 to 64"),
        (quantize(r#""dtype":"f32","bits":8.5"#), "from 1 to 64"),
        (quantize(r#""dtype":"f32","bits":"8""#), "from 1 to 64"),
        (quantize(r#""dtype":"f32","bits":8,"level":1"#), "no setting `level`"),
    ] {
        assert_error(check_config(&config), InvalidConfig, words);
        let sandboxed = SANDBOX.check_config(&Config::from_json(config)).unwrap_err();
        assert_eq!(sandboxed.kind(), linquant::ErrorKind::InvalidConfig, "{sandboxed}");
    }
    assert_error(check_config(&QUANTIZE.replace("0.1.0", "0.2.0")), Unsupported, "0.2.0");
}

#[test]
fn each_schema_has_the_settings_and_choices_that_its_codec_takes() {
    for canonical in [QUANTIZE, BYTES, PACKBITS] {
        let config: Value = serde_json::from_str(canonical).unwrap();
        let id = config["id"].as_str().unwrap();
        assert_eq!(SANDBOX.config_schema(id).unwrap(), config_schema(id).unwrap());
        let schema: Value = serde_json::from_str(config_schema(id).unwrap()).unwrap();
        let properties = schema["properties"].as_object().unwrap();
        assert!(
            properties.keys().eq(config.as_object().unwrap().keys().filter(|&key| key != "id"))
        );
        for (key, property) in properties {
            let accepts = |value: Value| {
                let mut config = config.clone();
                config[key] = value;
                check_config(&config.to_string()).is_ok()
            };
            assert!(property["enum"].as_array().into_iter().flatten().cloned().all(accepts));
            if let (Some(least), Some(most)) =
                (property["minimum"].as_i64(), property["maximum"].as_i64())
            {
                let verdicts =
                    [least - 1, least, most, most + 1].map(|value| accepts(value.into()));
                assert_eq!(verdicts, [false, true, true, false], "{key}");
            }
        }
    }
}

#[test]
fn the_linquant_schema_has_the_settings_and_packings_that_the_codec_takes() {
    let schema: Value = serde_json::from_str(&SANDBOX.config_schema("linquant").unwrap()).unwrap();
    let properties = schema["properties"].as_object().unwrap();
    let known = check_config(r#"{"level":1}"#).unwrap_err().message;
    assert!(properties.keys().all(|key| known.contains(&format!("`{key}`"))));
    assert_eq!(known.split("it has").last().unwrap().split(',').count(), properties.len());
    for packing in properties["packing"]["enum"].as_array().unwrap() {
        let config = format!(r#"{{"id":"linquant","bits":8,"packing":{packing}}}"#);
        assert_eq!(check_config(&config).unwrap(), config);
    }
}
