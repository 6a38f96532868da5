use alloc::{format, string::String};

use super::header::{ID, VERSION, is_known_version};
use super::scale::Scale;
use crate::dtype::Dtype;
use crate::error::{Result, ensure, error};
use crate::settings::{self, Settings};

/// The JSON Schema of its configs, without the `id`.
pub const SCHEMA: &str = include_str!("schema.json");

/// A checked config.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    pub(crate) dtype: Dtype,
    pub(crate) scale: Scale,
}

impl Config {
    /// Reads a config that has had its `id` removed.
    pub fn from_json(settings: Settings) -> Result<Self> {
        settings::allow_only(&settings, ID, &["dtype", "bits", "_version"])?;
        if let Some(version) = settings.get("_version") {
            let Some(text) = version.as_str() else {
                return Err(error!(InvalidConfig, "`_version` must be a string, not {version}"));
            };
            ensure!(
                is_known_version(text),
                Unsupported,
                "the config is for version {version} of `{ID}`; only {VERSION} is known"
            );
        }
        let dtype =
            match settings::choice(&settings, "dtype", &["f32", "float32", "f64", "float64"])? {
                Some(0 | 1) => Dtype::Float32,
                Some(_) => Dtype::Float64,
                None => {
                    return Err(error!(
                        InvalidConfig,
                        "`{ID}` needs a `dtype`: \"f32\" or \"f64\""
                    ));
                }
            };
        let bits = settings::integer(&settings, "bits", 1..=64)?
            .ok_or_else(|| error!(InvalidConfig, "`{ID}` needs `bits`, from 1 to 64"))?;
        Ok(Self { dtype, scale: Scale::new(bits)? })
    }

    /// The canonical form.
    pub fn to_json(self) -> String {
        let (dtype, bits) = (self.dtype.bits(), self.scale.bits());
        format!(r#"{{"id":"{ID}","dtype":"f{dtype}","bits":{bits},"_version":"{VERSION}"}}"#)
    }
}
