//! The header of a stream.

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::array_type::{ArrayType, Element};
use crate::dtype::{Dtype, Number};
use crate::error::{Error, Result, ensure, error};
use crate::linquant::body::{Recipe, Transform, tile_shape};
use crate::linquant::codes::Packing;
use crate::linquant::fill::{self, MAX_FILLS};
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::values::{Limits, Precision};
use crate::linquant::version;
use crate::protocol::{Tiling, serialise};

const MAGIC: [u8; 3] = *b"\x89LQ";

/// More than any header and its checksum take.
pub const MAX_BYTES: u64 = 1024;

/// What the user asks of the error, with the bound that `rel_error` came to: 0 until a scan tells.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Mode {
    AbsError(f64),
    RelError { share: f64, bound: f64 },
    Bits(u8),
    Pointwise { share: f64, bound: f64 },
}

impl Mode {
    /// Whether a transform changes anything for such an array.
    pub fn takes_transform(self, dtype: Dtype, shape: &[u64]) -> bool {
        matches!(self, Self::AbsError(size) | Self::RelError { share: size, .. } if size > 0.0)
            && Scalar::of(dtype).is_float()
            && dtype.components() == 1
            && !shape.contains(&0)
            && shape.iter().filter(|&&length| length > 1).count() >= 2
    }

    pub fn precision(self) -> Precision {
        match self {
            Self::AbsError(bound) | Self::RelError { bound, .. } => Precision::Within(bound),
            Self::Bits(bits) => Precision::Bits(bits),
            Self::Pointwise { share, bound } => Precision::Pointwise { share, bound },
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    pub tile_shape: Vec<u64>,
    pub mode: Mode,
    pub packing: Packing,
    pub fills: Vec<u8>,
    /// Only the encoder needs it, so it is not stored.
    #[serde(skip)]
    pub zero_padding: bool,
    /// They follow the rest, in the versions that have them.
    #[serde(skip)]
    pub limits: Limits,
    #[serde(skip)]
    pub transform: Option<Transform>,
}

pub fn cut_short() -> Error {
    error!(CorruptStream, "the linquant stream is cut short or damaged; fetch or copy it again")
}

impl Header {
    pub fn to_bytes(&self) -> Vec<u8> {
        let version = version::needed(&self.recipe());
        let limits =
            if version >= version::WITH_LIMITS { serialise(&self.limits) } else { Vec::new() };
        let transform = self.transform.as_ref().map(serialise).unwrap_or_default();
        [&MAGIC[..], &[version], &serialise(self), &limits, &transform].concat()
    }

    /// The header at the start of `bytes`, not yet checked, and its length.
    pub fn parse(bytes: &[u8]) -> Result<(Self, usize)> {
        ensure!(!bytes.is_empty(), CorruptStream, "this is not a linquant stream: it is empty");
        ensure!(
            bytes.iter().zip(MAGIC).all(|(&found, expected)| found == expected),
            CorruptStream,
            "this is not a linquant stream; if another codec wrote it, name that codec"
        );
        let (&version, body) =
            bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first).ok_or_else(cut_short)?;
        ensure!(
            (1..=version::NEWEST).contains(&version),
            Unsupported,
            "the stream has format version {version}, and this linquant reads up to version {}; \
             a newer linquant is needed, unless the stream is damaged",
            version::NEWEST
        );
        let fields = postcard::take_from_bytes::<Self>(body).and_then(|(header, rest)| {
            let (limits, rest) = match version >= version::WITH_LIMITS {
                true => postcard::take_from_bytes(rest)?,
                false => (Limits::default(), rest),
            };
            let (transform, rest) = match version >= version::WITH_TRANSFORM {
                true => postcard::take_from_bytes(rest).map(|(it, rest)| (Some(it), rest))?,
                false => (None, rest),
            };
            Ok((Self { limits, transform, ..header }, bytes.len() - rest.len()))
        });
        match fields {
            Ok((header, length)) if version::needed(&header.recipe()) == version => {
                Ok((header, length))
            }
            Ok(_) => Err(error!(
                CorruptStream,
                "the header is damaged: its version does not suit its settings"
            )),
            // The only objection that serde itself can raise here is to an unknown variant.
            Err(postcard::Error::SerdeDeCustom) => Err(error!(
                Unsupported,
                "the stream uses an unknown dtype, mode, packing or transform; \
                 a newer linquant is needed, unless the stream is damaged"
            )),
            Err(_) => Err(cut_short()),
        }
    }

    /// Checks the fields against each other, and returns the array's type.
    pub fn check(&self) -> Result<ArrayType> {
        let damaged = |cause: &str| error!(CorruptStream, "the header is damaged: {cause}");
        let array = ArrayType::new(Element::Typed(self.dtype), self.shape.clone())
            .map_err(|cause| damaged(&cause.message))?;
        let valid_share = match self.mode {
            Mode::RelError { share, .. } => Precision::Within(share).is_valid(),
            Mode::AbsError(_) | Mode::Bits(_) | Mode::Pointwise { .. } => true,
        };
        let (element, scalar) = (fill::element_bytes(self.dtype), Scalar::of(self.dtype));
        let has_range = self.limits.valid_range(scalar).is_some();
        if !valid_share || !self.mode.precision().is_valid() {
            Err(damaged("its error bound is out of range"))
        } else if !self.fills.len().is_multiple_of(element)
            || self.fills.len() > MAX_FILLS * element
        {
            Err(damaged("its fill values do not suit its dtype"))
        } else if !self.limits.is_valid(scalar) || has_range && scalar.number == Number::Truth {
            Err(damaged("its valid range does not suit its dtype"))
        } else if self.transform.is_some() && !self.mode.takes_transform(self.dtype, &self.shape) {
            Err(damaged("its transform does not suit its dtype, shape or mode"))
        } else if !self.has_valid_tiles(array.count()) {
            Err(damaged("its tile shape does not suit its shape"))
        } else {
            Ok(array)
        }
    }

    fn has_valid_tiles(&self, count: u64) -> bool {
        let capacity = tile_shape::capacity(self.dtype, self.transform);
        let fits = |(side, length): (&u64, &u64)| (1..=*length).contains(side);
        match self.tile_shape[..] {
            [] => count <= capacity,
            [run] if self.dtype.bits() == 1 => run % 8 == 0 && (1..=capacity).contains(&run),
            _ => {
                self.dtype.bits() > 1
                    && self.tile_shape.len() == self.shape.len()
                    && self.tile_shape.iter().zip(&self.shape).all(fits)
                    && self.tile_shape.iter().product::<u64>() <= capacity
            }
        }
    }

    /// Whether the tiles have lengths before them and an index after them.
    pub fn is_indexed(&self) -> bool {
        !self.tile_shape.is_empty()
    }

    pub fn tiling(&self) -> Tiling {
        match (self.dtype.bits(), self.is_indexed()) {
            (1, true) => Tiling::Runs(self.tile_shape[0]),
            (1, false) => Tiling::Runs(tile_shape::capacity(self.dtype, self.transform)),
            (_, true) => Tiling::Blocks(self.tile_shape.clone()),
            (_, false) => Tiling::Blocks(self.shape.clone()),
        }
    }

    pub fn tile_count(&self) -> u64 {
        self.tiling().tile_count(&self.shape)
    }

    pub fn recipe(&self) -> Recipe {
        Recipe {
            precision: self.mode.precision(),
            packing: self.packing,
            fills: self.fills.clone(),
            zero_padding: self.zero_padding,
            limits: self.limits,
            transform: self.transform,
        }
    }

    /// What a stream tells of itself beyond its config, as JSON.
    pub fn details(&self) -> String {
        let bound = match self.mode.precision() {
            Precision::Within(bound) => Value::from(bound),
            Precision::Bits(_) | Precision::Pointwise { .. } => Value::Null,
        };
        let tile_shape = if self.is_indexed() { &self.tile_shape } else { &self.shape };
        let (tile_shape, tiles) = (Value::from(&tile_shape[..]), self.tile_count());
        let version = version::needed(&self.recipe());
        format!(
            r#"{{"format_version":{version},"tile_shape":{tile_shape},"tiles":{tiles},"error_bound":{bound}}}"#
        )
    }
}
