//! Builds a codec's JSON config from the options.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::args::{Codec, CodecArgs, RawArgs, SandboxArgs};
use super::{config_text, fill, spelling};
use crate::cli::failure::{no_effect, usage};
use crate::{Config, Dtype, Endian, Sandbox, StreamInfo};

const MAX_FILE_LEN: u64 = 1 << 20;

const IDS: [(Codec, &str); 4] = [
    (Codec::Linquant, "linquant"),
    (Codec::LinearQuantize, "linear-quantize.rs"),
    (Codec::Bytes, "bytes"),
    (Codec::Packbits, "packbits"),
];

/// The settings that say what decoded values must be, which `compare` holds B to.
const REQUIREMENT_KEYS: [&str; 6] =
    ["abs_error", "pointwise_error", "rel_error", "fill_value", "valid_range", "keep_extremes"];

/// The settings from `--config` and from the single options, which the array may yet add to.
#[derive(Clone)]
pub struct Settings {
    object: Map<String, Value>,
    /// The keys that single options gave, and those options.
    options: Vec<(&'static str, &'static str)>,
    fills: Vec<Value>,
    endian: Option<Endian>,
    /// Whether settings that name no codec are known to be for `linquant`.
    defaults_to_linquant: bool,
}

impl Settings {
    pub fn new(args: &CodecArgs, raw: &RawArgs, sandbox: &SandboxArgs) -> Result<Self> {
        let mut object = args.config.as_deref().map(read_object).transpose()?.unwrap_or_default();
        let is_builtin = sandbox.component.is_none();
        if is_builtin {
            object = config_text::fold_case(object);
        }
        let id = IDS.iter().find(|(codec, _)| Some(*codec) == args.codec);
        let lowercase = |name: &Option<String>| name.as_ref().map(|it| it.to_lowercase().into());
        let values = [
            ("id", "--codec", id.map(|(_, id)| Value::from(*id))),
            ("abs_error", "--abs-error", args.abs_error.clone()),
            ("pointwise_error", "--pointwise-error", args.pointwise_error.map(Value::from)),
            ("rel_error", "--rel-error", args.rel_error.map(Value::from)),
            ("bits", "--bits", args.bits.map(Value::from)),
            ("packing", "--packing", lowercase(&args.packing)),
            ("transform", "--transform", lowercase(&args.transform)),
        ];
        let mut options = Vec::new();
        for (key, option, value) in values.into_iter().chain(args.constraints.settings(None)) {
            let Some(value) = value else { continue };
            options.push((key, option));
            if let Some(other) = object.insert(key.to_owned(), value.clone())
                && other != value
            {
                return Err(usage!(
                    "{option} gives {value}, but --config has \"{key}\": {other}; drop one of them"
                ));
            }
        }
        let fills = args.constraints.fills.clone();
        Ok(Self { object, options, fills, endian: raw.endian, defaults_to_linquant: is_builtin })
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
            None => self.defaults_to_linquant || self.object.is_empty(),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.object.contains_key(key)
    }

    /// Whether `--endian` gives the byte order of a `bytes` stream.
    pub fn takes_endian(&self) -> bool {
        self.codec() == Some(Codec::Bytes) && !self.has("endian")
    }

    /// Parts what `compare` holds B to from what is left to decode with.
    pub fn split_requirement(self, sandbox: &Sandbox) -> (Self, Self) {
        let part = |is_requirement: bool| {
            let mut part = self.clone();
            part.object.retain(|key, _| REQUIREMENT_KEYS.contains(&&**key) == is_requirement);
            part
        };
        let (requirement, mut rest) = (part(true), part(false));
        // Only a plugin knows which of its codecs a config is for, and which settings that has.
        if !self.defaults_to_linquant
            && let Ok(canonical) = sandbox.check_config(&Config::from_value(self.object.clone()))
        {
            if to_value(&canonical)["id"] != "linquant" {
                return (requirement, self);
            }
            rest.defaults_to_linquant = true;
        }
        (requirement, rest)
    }

    /// Refuses a setting that neither decodes one of these streams nor agrees with it.
    pub fn check_used(&self, streams: &[&StreamInfo], sandbox: &Sandbox) -> Result<()> {
        let is_used = |key: &str| streams.iter().any(|stream| self.suits(key, stream, sandbox));
        let Some(key) = self.object.keys().find(|key| !is_used(key)) else { return Ok(()) };
        let reason = match streams {
            [] => "neither array is encoded",
            _ => "a linquant stream is read with the settings that it records, which `info` shows",
        };
        Err(match self.options.iter().find(|(known, _)| known == key) {
            Some((_, option)) => no_effect(option, reason),
            None => no_effect(&format!("\"{key}\" in --config"), reason),
        })
    }

    fn suits(&self, key: &str, stream: &StreamInfo, sandbox: &Sandbox) -> bool {
        let mut recorded = to_value(stream.config());
        let dtype = stream.array_type().element().dtype();
        // Any other codec is given every setting, and judges it.
        let Some(dtype) = dtype.filter(|_| recorded["id"] == "linquant") else { return true };
        let resolve = |settings| sandbox.resolve(&Config::from_value(settings), dtype, None).ok();
        let own = resolve(recorded.clone());
        recorded[key] = self.object_for(Some(dtype))[key].clone();
        own.zip(resolve(recorded)).is_some_and(|(own, given)| own.config() == given.config())
    }

    fn object_for(&self, dtype: Option<Dtype>) -> Map<String, Value> {
        let mut object = self.object.clone();
        if let Some(setting) = fill::setting(&self.fills, dtype).filter(|_| self.has("fill_value"))
        {
            object.insert("fill_value".to_owned(), setting);
        }
        object
    }

    /// The config for an array of this dtype.
    pub fn config(&self, dtype: Option<Dtype>) -> Result<Config> {
        let mut object = self.object_for(dtype);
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
            (_, Some(dtype)) if self.takes_endian() && dtype.swap_unit() > 1 => {
                let endian = self.endian.ok_or_else(|| {
                    usage!("`bytes` has no default byte order; add --endian little or --endian big")
                })?;
                object.insert("endian".to_owned(), spelling::endian_name(endian).into());
            }
            _ => {}
        }
        Ok(Config::from_value(object))
    }
}

/// A config as a JSON value.
pub fn to_value(config: &Config) -> Value {
    serde_json::from_str(config.as_json()).unwrap_or_else(|_| config.as_json().into())
}

/// Reads `--config`: JSON, or the name of a file of it.
fn read_object(argument: &str) -> Result<Map<String, Value>> {
    let path = Path::new(argument);
    let (origin, bytes) = if path.exists() {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_LEN + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        if bytes.len() as u64 > MAX_FILE_LEN {
            return Err(usage!(
                "{} is over 1 MiB, so it is no config; check the name",
                path.display()
            ));
        }
        (path.to_string_lossy(), bytes)
    } else if argument.contains('{') {
        ("--config".into(), argument.as_bytes().to_vec())
    } else {
        return Err(usage!(
            "--config {argument} is neither a JSON object nor a file; write it as '{{\"abs_error\": 0.01}}'"
        ));
    };
    config_text::parse(encoding_rs::UTF_8.decode(&bytes).0.trim()).map_err(|error| {
        usage!("{origin} is not a JSON object: {error}; write it as {{\"abs_error\": 0.01}}")
    })
}
