//! The user's settings.

use alloc::{boxed::Box, format, string::String};

use serde_json::Value;

use super::codes::Packing;
use super::container::{self, Header, StoredMode, tile_shape};
use super::fill;
use super::numbers::scalar::Scalar;
use super::values::share::float_at_most;
use super::values::{Precision, Quantizer};
use crate::array_type::ArrayType;
use crate::dtype::Dtype;
use crate::error::{Result, error};
use crate::protocol::{Opened, OwnFill, Poll, Resolved, Window, Writer};
use crate::settings::{self, Settings};

/// The codec's `id` in a config.
pub const ID: &str = "linquant";

/// What the user asks of the error.
#[derive(Clone, Copy)]
enum Mode {
    AbsError(f64),
    RelError(f64),
    Bits(u8),
}

const PACKINGS: [Packing; 3] = [Packing::Plain, Packing::Fast, Packing::Small];

fn packing_name(packing: Packing) -> &'static str {
    match packing {
        Packing::Plain => "plain",
        Packing::Fast => "fast",
        Packing::Small => "small",
    }
}

/// A checked config.
#[derive(Clone)]
pub struct Config {
    mode: Mode,
    packing: Packing,
    /// As it was spelled: only a dtype gives it a meaning. Null if there is none.
    fill_value: Value,
}

impl Config {
    /// Checks the settings.
    pub fn from_json(mut settings: Settings) -> Result<Self> {
        let known = ["abs_error", "rel_error", "bits", "packing", "fill_value"];
        settings::allow_only(&settings, ID, &known)?;
        let modes = [
            error_bound(&settings, "abs_error")?.map(Mode::AbsError),
            error_bound(&settings, "rel_error")?.map(Mode::RelError),
            settings::integer(&settings, "bits", 1..=64)?.map(Mode::Bits),
        ];
        let mut given = modes.iter().flatten();
        let (Some(&mode), None) = (given.next(), given.next()) else {
            let count = modes.iter().flatten().count();
            return Err(error!(
                InvalidConfig,
                "give exactly one of `abs_error`, `rel_error` and `bits`; {count} were given"
            ));
        };
        let packing =
            match (settings::choice(&settings, "packing", &PACKINGS.map(packing_name))?, mode) {
                (Some(index), _) => PACKINGS[index],
                (None, Mode::Bits(_)) => Packing::Plain,
                (None, Mode::AbsError(_) | Mode::RelError(_)) => Packing::Fast,
            };
        let fill_value = settings.remove("fill_value").unwrap_or_default();
        fill::check_spelling(&fill_value)?;
        Ok(Self { mode, packing, fill_value })
    }

    /// The config that wrote a stream.
    fn of(header: &Header) -> Self {
        let mode = match header.mode {
            StoredMode::AbsError(bound) => Mode::AbsError(bound),
            StoredMode::RelError { share, .. } => Mode::RelError(share),
            StoredMode::Bits(bits) => Mode::Bits(bits),
        };
        let fill_value = fill::to_json(&header.fills, header.dtype);
        Self { mode, packing: header.packing.into(), fill_value }
    }

    /// What the config means for this dtype, in a container that has a fill of its own.
    pub fn resolve(&self, dtype: Dtype, own_fill: Option<OwnFill>) -> Result<Resolved> {
        let mut fills = fill::to_bytes(&self.fill_value, dtype)?;
        if let Some(own_fill) = own_fill {
            fill::add_own(&mut fills, own_fill, dtype)?;
        }
        let precision = match self.mode {
            Mode::AbsError(bound) => Precision::Within(bound),
            // The range is not known yet, so any share could come to any bound.
            Mode::RelError(share) => Precision::Within(if share > 0.0 { f64::MAX } else { 0.0 }),
            Mode::Bits(bits) => Precision::Bits(bits),
        };
        Ok(Resolved {
            config: Self { fill_value: fill::to_json(&fills, dtype), ..*self }.to_json(),
            fills: fills.chunks(fill::element_bytes(dtype)).map(<[u8]>::to_vec).collect(),
            lossless: Quantizer::is_exact(Scalar::of(dtype), precision),
            warnings: fill::warnings(&self.fill_value, dtype),
        })
    }

    /// The canonical form.
    pub fn to_json(&self) -> String {
        let (key, value): (_, Value) = match self.mode {
            Mode::AbsError(bound) => ("abs_error", bound.into()),
            Mode::RelError(share) => ("rel_error", share.into()),
            Mode::Bits(bits) => ("bits", bits.into()),
        };
        let packing = packing_name(self.packing);
        let fill = match &self.fill_value {
            Value::Null => String::new(),
            value => format!(r#","fill_value":{value}"#),
        };
        format!(r#"{{"id":"{ID}","{key}":{value},"packing":"{packing}"{fill}}}"#)
    }
}

/// Checks that the config suits an array of this type.
pub fn writer(config: &Config, array: &ArrayType) -> Result<Box<dyn Writer>> {
    let dtype = array.element().dtype()?;
    let header = Header {
        dtype,
        shape: array.shape().to_vec(),
        tile_shape: tile_shape::choose(dtype, array.shape()),
        mode: match config.mode {
            Mode::AbsError(bound) => StoredMode::AbsError(bound),
            Mode::RelError(share) => StoredMode::RelError { share, bound: 0.0 },
            Mode::Bits(bits) => StoredMode::Bits(bits),
        },
        packing: config.packing.into(),
        fills: fill::to_bytes(&config.fill_value, dtype)?,
    };
    Ok(container::writer(header, array))
}

/// Polls for the header of a stream.
pub fn open(window: &Window, length: Option<u64>) -> Result<Poll<Opened>> {
    container::open(window, length, |header| Config::of(header).to_json())
}

fn error_bound(settings: &Settings, key: &str) -> Result<Option<f64>> {
    let Some(value) = settings.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
    match value.as_u64().map(float_at_most).or(value.as_f64()) {
        Some(bound) if bound >= 0.0 => Ok(Some(bound.abs())),
        _ => Err(error!(
            InvalidConfig,
            "`{key}` must be a finite number that is not negative, such as 0.01, not {value}"
        )),
    }
}
