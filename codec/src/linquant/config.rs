//! The user's settings.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use serde_json::Value;

use super::body::{Transform, tile_shape};
use super::codes::Packing;
use super::container::{self, Header, Mode};
use super::fill;
use super::numbers::scalar::Scalar;
use super::valid_range::ValidRange;
use super::values::share::float_at_most;
use super::values::{Limits, Precision, Quantizer};
use crate::array_type::ArrayType;
use crate::dtype::Dtype;
use crate::error::{Result, ensure, error};
use crate::protocol::{Opened, OwnFill, Poll, Resolved, Window, Writer};
use crate::settings::{self, Settings};

/// The codec's `id` in a config.
pub const ID: &str = "linquant";

const PACKINGS: [Packing; 4] = [Packing::Plain, Packing::Fast, Packing::Small, Packing::Smallest];

fn packing_name(packing: Packing) -> &'static str {
    match packing {
        Packing::Plain => "plain",
        Packing::Fast => "fast",
        Packing::Small => "small",
        Packing::Smallest => "smallest",
    }
}

const WAVELET: &str = "wavelet";

const SETTINGS: [&str; 11] = [
    "abs_error",
    "rel_error",
    "pointwise_error",
    "bits",
    "packing",
    "transform",
    "fill_value",
    "zero_padding",
    "valid_range",
    "keep_extremes",
    "tile_shape",
];

/// A checked config.
#[derive(Clone)]
pub struct Config {
    mode: Mode,
    packing: Packing,
    transform: Option<Transform>,
    /// As it was spelled: only a dtype gives it a meaning. Null if there is none.
    fill_value: Value,
    zero_padding: bool,
    valid_range: ValidRange,
    keep_extremes: bool,
    tile_shape: Option<Vec<u64>>,
}

impl Config {
    /// Checks the settings.
    pub fn from_json(mut settings: Settings) -> Result<Self> {
        settings::allow_only(&settings, ID, &SETTINGS)?;
        let mode = mode(&settings)?;
        let packing =
            match (settings::choice(&settings, "packing", &PACKINGS.map(packing_name))?, mode) {
                (Some(index), _) => PACKINGS[index],
                (None, Mode::Bits(_)) => Packing::Plain,
                (None, Mode::AbsError(_) | Mode::RelError { .. } | Mode::Pointwise { .. }) => {
                    Packing::Fast
                }
            };
        let transform =
            settings::choice(&settings, "transform", &[WAVELET])?.map(|_| Transform::Wavelet);
        ensure!(
            transform.is_none() || matches!(mode, Mode::AbsError(_) | Mode::RelError { .. }),
            InvalidConfig,
            "`transform` goes with `abs_error` or `rel_error`, not with `bits` or `pointwise_error`"
        );
        let mut take = |key: &str| settings.remove(key).unwrap_or_default();
        let fill_value = take("fill_value");
        fill::check_spelling(&fill_value)?;
        let mut switch = |key: &str| match take(key) {
            Value::Null => Ok(false),
            Value::Bool(is_on) => Ok(is_on),
            other => Err(error!(InvalidConfig, "`{key}` is true or false, not {other}")),
        };
        let (zero_padding, keep_extremes) = (switch("zero_padding")?, switch("keep_extremes")?);
        let valid_range = ValidRange::from_json(take("valid_range"))?;
        let tile_shape = sides(&take("tile_shape"))?;
        Ok(Self {
            mode,
            packing,
            transform,
            fill_value,
            zero_padding,
            valid_range,
            keep_extremes,
            tile_shape,
        })
    }

    /// The config that wrote a stream.
    fn of(header: &Header) -> Self {
        let Header { dtype, ref shape, mode, packing, limits, transform, .. } = *header;
        let was_asked_for =
            dtype.bits() > 1 && header.tile_shape != tile_shape::choose(dtype, shape, transform);
        Self {
            mode,
            packing,
            transform,
            fill_value: fill::to_json(&header.fills, dtype),
            zero_padding: header.zero_padding,
            valid_range: ValidRange::of([limits.low, limits.high], dtype),
            keep_extremes: limits.keep_extremes,
            tile_shape: was_asked_for.then(|| header.tile_shape.clone()),
        }
    }

    /// What the config means for this dtype, in a container that has a fill of its own.
    pub fn resolve(&self, dtype: Dtype, own_fill: Option<OwnFill>) -> Result<Resolved> {
        let mut fills = fill::to_bytes(&self.fill_value, dtype)?;
        let pads_with_zero = match own_fill {
            Some(own_fill) => fill::add_own(&mut fills, own_fill, dtype)?,
            None => false,
        };
        let has_range = matches!(self.mode, Mode::RelError { .. } | Mode::Bits(_));
        if self.tile_shape.is_some() {
            tile_shape::check_dtype(dtype)?;
        }
        let precision = match self.mode {
            // The range is not known yet, so any share could come to any bound.
            Mode::RelError { share, .. } if share > 0.0 => Precision::Within(f64::MAX),
            mode => mode.precision(),
        };
        let exact = Self {
            fill_value: fill::to_json(&fills, dtype),
            zero_padding: self.zero_padding || pads_with_zero && has_range,
            valid_range: ValidRange::of(self.valid_range.to_bits(dtype)?, dtype),
            ..self.clone()
        };
        Ok(Resolved {
            config: exact.to_json(),
            fills: fills.chunks(fill::element_bytes(dtype)).map(<[u8]>::to_vec).collect(),
            lossless: Quantizer::is_exact(Scalar::of(dtype), precision),
            warnings: fill::warnings(&self.fill_value, dtype),
        })
    }

    /// The canonical form. It leaves out what is at its default, but for the packing.
    pub fn to_json(&self) -> String {
        let mut json = format!(r#"{{"id":"{ID}""#);
        let mut add = |key: &str, value: &Value| {
            if !value.is_null() {
                json += &format!(r#","{key}":{value}"#);
            }
        };
        match self.mode {
            Mode::AbsError(bound) => add("abs_error", &bound.into()),
            Mode::RelError { share, .. } => add("rel_error", &share.into()),
            Mode::Bits(bits) => add("bits", &bits.into()),
            Mode::Pointwise { share, bound } => {
                add("pointwise_error", &share.into());
                add("abs_error", &(bound > 0.0).then_some(bound).into());
            }
        }
        add("packing", &packing_name(self.packing).into());
        add("transform", &self.transform.map(|Transform::Wavelet| WAVELET).into());
        add("fill_value", &self.fill_value);
        add("zero_padding", &self.zero_padding.then_some(true).into());
        add("valid_range", &self.valid_range.to_json());
        add("keep_extremes", &self.keep_extremes.then_some(true).into());
        add("tile_shape", &self.tile_shape.as_deref().into());
        json + "}"
    }
}

/// Checks that the config suits an array of this type.
pub fn writer(config: &Config, array: &ArrayType) -> Result<Box<dyn Writer>> {
    let (dtype, shape) = (array.element().dtype()?, array.shape());
    let [low, high] = config.valid_range.to_bits(dtype)?;
    let transform = config.transform.filter(|_| config.mode.takes_transform(dtype, shape));
    let header = Header {
        dtype,
        shape: shape.to_vec(),
        tile_shape: match &config.tile_shape {
            Some(asked) => tile_shape::fit(asked, dtype, shape, transform)?,
            None => tile_shape::choose(dtype, shape, transform),
        },
        mode: config.mode,
        packing: config.packing,
        fills: fill::to_bytes(&config.fill_value, dtype)?,
        zero_padding: config.zero_padding,
        limits: Limits { low, high, keep_extremes: config.keep_extremes },
        transform,
    };
    Ok(container::writer(header, array))
}

/// Polls for the header of a stream.
pub fn open(window: &Window, length: Option<u64>) -> Result<Poll<Opened>> {
    container::open(window, length, |header| Config::of(header).to_json())
}

fn mode(settings: &Settings) -> Result<Mode> {
    let (bound, share) = (error_bound(settings, "abs_error")?, error_bound(settings, "rel_error")?);
    let bits = settings::integer(settings, "bits", 1..=64)?;
    match (error_bound(settings, "pointwise_error")?, bound, share, bits) {
        (None, Some(bound), None, None) => Ok(Mode::AbsError(bound)),
        (None, None, Some(share), None) => Ok(Mode::RelError { share, bound: 0.0 }),
        (None, None, None, Some(bits)) => Ok(Mode::Bits(bits)),
        (Some(share), bound, None, None) => {
            ensure!(
                share < 1.0,
                InvalidConfig,
                "`pointwise_error` is a share of each value below 1, such as 0.01 for 1%, not {}",
                Value::from(share)
            );
            Ok(Mode::Pointwise { share, bound: bound.unwrap_or(0.0) })
        }
        (Some(_), ..) => Err(error!(
            InvalidConfig,
            "`pointwise_error` can be given with `abs_error`, but not with `{}`",
            if bits.is_some() { "bits" } else { "rel_error" }
        )),
        (None, ..) => Err(error!(
            InvalidConfig,
            "give `pointwise_error`, or exactly one of `abs_error`, `rel_error` and `bits`; {} were given",
            u8::from(bound.is_some()) + u8::from(share.is_some()) + u8::from(bits.is_some())
        )),
    }
}

fn sides(tile_shape: &Value) -> Result<Option<Vec<u64>>> {
    let side = |side: &Value| {
        side.as_f64()
            .filter(|&side| side >= 1.0 && libm::floor(side) == side)
            .map(|side| side as u64)
    };
    let sides = tile_shape.as_array().and_then(|sides| sides.iter().map(side).collect());
    ensure!(
        sides.is_some() || tile_shape.is_null(),
        InvalidConfig,
        "`tile_shape` is a list of whole numbers from 1, such as [256, 256], not {tile_shape}"
    );
    Ok(sides)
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
