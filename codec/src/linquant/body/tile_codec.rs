//! What a tile's encoder and decoder share.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::missing::Missing;
use crate::array_type::ArrayType;
use crate::error::{Result, ensure};
use crate::linquant::codes::Packing;
use crate::linquant::numbers::block::Block;
use crate::linquant::numbers::geometry::Geometry;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::numbers::sentinels::Survey;
use crate::linquant::values::{Limits, Precision};
use crate::protocol::Tile;

/// The most numbers that a tile holds, unless its stream has a transform.
pub const TILE_NUMBERS: u64 = 1 << 16;

/// The setting. Headers store it, so the order is the format's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Transform {
    Wavelet,
}

/// The most numbers that a tile holds. A wavelet pays for each edge, so its tiles are larger.
pub fn most_numbers(transform: Option<Transform>) -> u64 {
    match transform {
        None => TILE_NUMBERS,
        Some(Transform::Wavelet) => 4 * TILE_NUMBERS,
    }
}

/// What all tiles of a stream share.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub precision: Precision,
    pub packing: Packing,
    pub fills: Vec<u8>,
    pub zero_padding: bool,
    pub limits: Limits,
    pub transform: Option<Transform>,
}

pub struct TileCodec {
    pub(super) precision: Precision,
    pub(super) packing: Packing,
    pub(super) limits: Limits,
    pub(super) transform: Option<Transform>,
    pub(super) missing: Missing,
    pub(super) scalar: Scalar,
    pub(super) geometry: Geometry,
    /// It has a meaning only for real numbers.
    pub(super) block: Block,
}

impl TileCodec {
    pub fn new(recipe: &Recipe, array: &ArrayType, tile: &Tile) -> Result<Self> {
        let dtype = array.element().dtype()?;
        let (scalar, components) = (Scalar::of(dtype), u64::from(dtype.components()));
        let geometry = match dtype.bits() {
            1 => Geometry::new([tile.count().div_ceil(8)].into_iter()),
            _ => Geometry::new(tile.shape.iter().copied().chain([components])),
        };
        ensure!(
            recipe.precision.is_valid()
                && recipe.limits.is_valid(scalar)
                && (recipe.transform.is_none() || scalar.is_float() && components == 1)
                && geometry.count as u64 <= most_numbers(recipe.transform),
            InvalidInput,
            "the plan was not made by this component"
        );
        let Recipe { precision, packing, ref fills, zero_padding, limits, transform } = *recipe;
        let missing = Missing::new(dtype, fills, zero_padding, limits);
        let block = Block::of(&tile.shape);
        Ok(Self { precision, packing, limits, transform, missing, scalar, geometry, block })
    }

    /// Zero is on every grid, so it needs no help to come back. Only a scan leaves it out.
    pub fn for_encoding(mut self) -> Self {
        if self.precision.is_grid() {
            self.missing.forget_padding();
        }
        self
    }

    /// For a part of the tile, which takes no transform.
    pub(super) fn piece(&self, block: Block) -> Self {
        let geometry = Geometry::new(block.shape().into_iter());
        Self { transform: None, missing: self.missing.clone(), geometry, block, ..*self }
    }

    /// Of the numbers that are not missing.
    pub fn survey(&self, data: &[u8]) -> Survey {
        self.missing.survey(data)
    }
}
