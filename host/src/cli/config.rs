//! Builds a codec's JSON config from the options.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value};

use super::args::{Codec, CodecArgs, RawArgs, SandboxArgs};
use super::failure::usage;
use super::input::Input;
use super::{config_text, fill, spelling};
use crate::{Config, Dtype, Endian};

const MAX_FILE_LEN: u64 = 1 << 20;

const IDS: [(Codec, &str); 4] = [
    (Codec::Linquant, "linquant"),
    (Codec::LinearQuantize, "linear-quantize.rs"),
    (Codec::Bytes, "bytes"),
    (Codec::Packbits, "packbits"),
];

/// The settings from `--config` and from the single options, which the array may yet add to.
pub struct Settings {
    object: Map<String, Value>,
    fills: Vec<Value>,
    endian: Option<Endian>,
    is_builtin: bool,
}

impl Settings {
    pub fn new(args: &CodecArgs, raw: &RawArgs, sandbox: &SandboxArgs) -> Result<Self> {
        let mut object = args.config.as_deref().map(read_object).transpose()?.unwrap_or_default();
        let is_builtin = sandbox.component.is_none();
        if is_builtin {
            object = config_text::fold_case(object);
        }
        let id = IDS.iter().find(|(codec, _)| Some(*codec) == args.codec);
        let options = [
            ("id", "--codec", id.map(|(_, id)| Value::from(*id))),
            ("abs_error", "--abs-error", args.abs_error.map(Value::from)),
            ("rel_error", "--rel-error", args.rel_error.map(Value::from)),
            ("bits", "--bits", args.bits.map(Value::from)),
            ("packing", "--packing", args.packing.as_ref().map(|name| name.to_lowercase().into())),
            ("fill_value", "--fill-value", fill::setting(&args.fills.values, None)),
        ];
        for (key, option, value) in options {
            let Some(value) = value else { continue };
            if let Some(other) = object.insert(key.to_owned(), value.clone())
                && other != value
            {
                return Err(usage!(
                    "{option} gives {value}, but --config has \"{key}\": {other}; drop one of them"
                ));
            }
        }
        Ok(Self { object, fills: args.fills.values.clone(), endian: raw.endian, is_builtin })
    }

    /// The built-in codec that was named, if one was.
    pub fn codec(&self) -> Option<Codec> {
        let id = self.object.get("id")?;
        IDS.iter().find(|(_, name)| id == name).map(|(codec, _)| *codec)
    }

    /// Whether these are for the `linquant` codec. Another component may have another default.
    pub fn is_linquant(&self) -> bool {
        match self.object.get("id") {
            Some(_) => self.codec() == Some(Codec::Linquant),
            None => self.is_builtin || self.object.is_empty(),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.object.contains_key(key)
    }

    /// The `fill_value` for an array of this dtype, or null.
    pub fn fill_value(&self, dtype: Dtype) -> Value {
        let setting = fill::setting(&self.fills, Some(dtype));
        setting.or_else(|| self.object.get("fill_value").cloned()).unwrap_or_default()
    }

    /// The config for an array of this dtype.
    pub fn config(&self, dtype: Option<Dtype>) -> Result<Config> {
        let mut object = self.object.clone();
        if let Some(setting) = fill::setting(&self.fills, dtype) {
            object.insert("fill_value".to_owned(), setting);
        }
        match (self.codec(), dtype) {
            (Some(Codec::LinearQuantize), _) if !self.has("bits") => {
                return Err(usage!("linear-quantize needs its width; add one such as --bits 12"));
            }
            (Some(Codec::LinearQuantize), Some(dtype)) if !self.has("dtype") => {
                if !matches!(dtype, Dtype::Float32 | Dtype::Float64) {
                    return Err(usage!(
                        "linear-quantize takes float32 and float64, not {dtype}; use the default codec"
                    ));
                }
                object.insert("dtype".to_owned(), dtype.name().into());
            }
            (Some(Codec::Bytes), Some(dtype)) if !self.has("endian") && dtype.swap_unit() > 1 => {
                let endian = self.endian.ok_or_else(|| {
                    usage!("`bytes` has no default byte order; add --endian little or --endian big")
                })?;
                object.insert("endian".to_owned(), spelling::endian_name(endian).into());
            }
            _ => {}
        }
        Ok(Config::from_json(Value::Object(object).to_string()))
    }
}

/// A config as a JSON value.
pub fn to_value(config: &Config) -> Value {
    serde_json::from_str(config.as_json()).unwrap_or_else(|_| config.as_json().into())
}

/// Reads `--config`: JSON, or the name of a file of it.
fn read_object(argument: &str) -> Result<Map<String, Value>> {
    let inline = argument.trim_start_matches('\u{feff}').trim();
    let path = Path::new(argument.strip_prefix('@').unwrap_or(argument));
    let (origin, text) = if inline.starts_with('{') {
        ("--config".into(), inline.to_owned())
    } else if path.exists() {
        let mut bytes = Vec::new();
        Input::open(path)?.take(MAX_FILE_LEN + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_LEN {
            return Err(usage!(
                "{} is over 1 MiB, so it is no config; check the name",
                path.display()
            ));
        }
        (path.to_string_lossy(), encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    } else {
        return Err(usage!(
            "--config {argument} is neither a JSON object nor a file; write it as '{{\"abs_error\": 0.01}}'"
        ));
    };
    config_text::parse(&text).map_err(|error| {
        usage!("{origin} is not a JSON object: {error}; write it as {{\"abs_error\": 0.01}}")
    })
}
