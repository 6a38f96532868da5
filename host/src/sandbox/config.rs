//! A codec's settings. They cross to the component as JSON, and only the component judges them.

use std::{fmt, ops::RangeInclusive};

use serde_json::{Map, Value, json};

use crate::array::dtype::{Dtype, Endian, Scalar, sealed::Sealed};

/// How the `linquant` codec stores its codes. Without a [`Transform`], decoded values never depend
/// on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Packing {
    /// A fixed number of bits per value. The default for [`Config::bits`].
    Plain,
    /// Prediction and block packing. The default for the error modes.
    Fast,
    /// Prediction and entropy coding.
    Small,
    /// Prediction that is fitted to each tile. Slower than [`Packing::Small`], and never larger.
    Smallest,
}

/// What the `linquant` codec may do to a tile of floats in place of its [`Packing`], where that is
/// smaller. It is for data that is written once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transform {
    /// The smallest streams of smooth fields. The bound, missing values, limits and zeros are kept.
    /// Close values may swap their order, equal ones may part, and encoding again adds error.
    Wavelet,
}

/// A codec and its settings.
///
/// It is checked when it is used, or by [`Sandbox::check_config`](crate::Sandbox::check_config).
/// Two configs are equal when their JSON text is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Config(String);

impl Config {
    /// The `linquant` codec: every finite value decodes within `bound`, and 0 is lossless.
    ///
    /// Under this and [`Config::pointwise_error`], the rounding does not depend on the array's range.
    pub fn abs_error(bound: f64) -> Self {
        Self::from_value(json!({ "abs_error": bound.to_json() }))
    }

    /// The `linquant` codec: every finite `x` decodes within `share × |x|`, so it keeps its sign,
    /// and zero stays zero. The share is at least 0 and below 1.
    pub fn pointwise_error(share: f64) -> Self {
        Self::from_value(json!({ "pointwise_error": share.to_json() }))
    }

    /// The `linquant` codec: the bound is `share` × the array's range.
    pub fn rel_error(share: f64) -> Self {
        Self::from_value(json!({ "rel_error": share.to_json() }))
    }

    /// The `linquant` codec: 1 to 64 bits between each tile's minimum and maximum.
    pub fn bits(bits: u32) -> Self {
        Self::from_value(json!({ "bits": bits }))
    }

    /// The `linear-quantize.rs` codec, for `float32` or `float64` at 1 to 64 bits.
    pub fn linear_quantize(dtype: Dtype, bits: u32) -> Self {
        Self::from_value(json!({ "id": "linear-quantize.rs", "dtype": dtype.name(), "bits": bits }))
    }

    /// Zarr's `bytes` codec. Only elements with no byte order may leave `endian` out.
    pub fn bytes(endian: Option<Endian>) -> Self {
        Self::from_value(match endian {
            None => json!({ "id": "bytes" }),
            Some(Endian::Little) => json!({ "id": "bytes", "endian": "little" }),
            Some(Endian::Big) => json!({ "id": "bytes", "endian": "big" }),
        })
    }

    /// Zarr's `packbits` codec.
    pub fn packbits() -> Self {
        Self::from_value(json!({ "id": "packbits" }))
    }

    /// Any config: a JSON object whose `id` picks the codec, `linquant` by default.
    pub fn from_json(json: impl Into<String>) -> Self {
        Self(json.into())
    }

    /// Sets `abs_error`. With [`Config::pointwise_error`] the bound is the larger of the two: a value
    /// within `bound` of zero may then become zero, but never changes sign.
    #[must_use]
    pub fn with_abs_error(self, bound: f64) -> Self {
        self.with("abs_error", bound.to_json())
    }

    /// Sets the limits of the `linquant` codec, which are real numbers; `None` leaves an end open.
    ///
    /// They are rounded inwards to the array's dtype, and come back exactly. A value between them
    /// decodes between them, and a value outside is missing: it comes back bit for bit.
    #[must_use]
    pub fn with_valid_range<T: Scalar>(self, low: Option<T>, high: Option<T>) -> Self {
        self.with("valid_range", [low, high].map(|limit| limit.map(T::to_json)))
    }

    /// Says whether each tile's least and greatest values come back exactly, with nothing beyond
    /// them. A value near an extreme may then decode differently in another tile.
    #[must_use]
    pub fn with_keep_extremes(self, keep: bool) -> Self {
        self.with("keep_extremes", keep)
    }

    /// Sets the side of the `linquant` codec's tiles along each axis. Cut to the array, a tile may
    /// have 65,536 numbers, or 262,144 under a [`Transform`]. A complex element counts twice.
    #[must_use]
    pub fn with_tile_shape(self, sides: &[u64]) -> Self {
        self.with("tile_shape", sides)
    }

    /// Sets the packing of the `linquant` codec.
    #[must_use]
    pub fn with_packing(self, packing: Packing) -> Self {
        let name = match packing {
            Packing::Plain => "plain",
            Packing::Fast => "fast",
            Packing::Small => "small",
            Packing::Smallest => "smallest",
        };
        self.with("packing", name)
    }

    /// Sets the transform of the `linquant` codec, beside [`Config::abs_error`] or
    /// [`Config::rel_error`]. It changes nothing but arrays of real floats with two or more axes
    /// longer than 1. The Zarr codec and the HDF5 filter refuse it.
    #[must_use]
    pub fn with_transform(self, transform: Transform) -> Self {
        let name = match transform {
            Transform::Wavelet => "wavelet",
        };
        self.with("transform", name)
    }

    /// Adds one of up to four values that the `linquant` codec returns bit for bit. NaN and the
    /// infinities need not be listed.
    #[must_use]
    pub fn with_fill_value<T: Scalar>(self, fill: T) -> Self {
        // A list of two numbers may be one complex fill.
        let is_one_fill = |list: &[Value]| {
            T::DTYPE.components() == 2 && list.len() == 2 && !list.iter().any(Value::is_array)
        };
        let mut fills = match self.settings().and_then(|mut all| all.remove("fill_value")) {
            None | Some(Value::Null) => Vec::new(),
            Some(Value::Array(list)) if !is_one_fill(&list) => list,
            Some(one) => vec![one],
        };
        fills.push(fill.to_json());
        self.with("fill_value", fills)
    }

    /// Sets which bits of each component the `packbits` codec keeps, counted from the lowest.
    #[must_use]
    pub fn with_bit_range(self, bits: RangeInclusive<u32>) -> Self {
        self.with("first_bit", *bits.start()).with("last_bit", *bits.end())
    }

    /// The JSON text.
    pub fn as_json(&self) -> &str {
        &self.0
    }

    pub(crate) fn from_value(value: impl Into<Value>) -> Self {
        Self(value.into().to_string())
    }

    /// The settings, if the text is a JSON object.
    pub(crate) fn settings(&self) -> Option<Map<String, Value>> {
        serde_json::from_str(self.0.trim_start_matches('\u{feff}')).ok()
    }

    pub(crate) fn has_transform(&self) -> bool {
        self.settings().is_some_and(|all| all.get("transform").is_some_and(|it| !it.is_null()))
    }

    pub(crate) fn with(self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if let Some(mut settings) = self.settings() {
            settings.insert(key.into(), value);
            return Self::from_value(settings);
        }
        // The component may take spellings that strict JSON lacks, so the setting must not be lost.
        match self.0.trim_end().strip_suffix('}') {
            Some(open) => Self(format!("{open},\"{key}\":{value}}}")),
            None => self,
        }
    }
}

impl fmt::Display for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
