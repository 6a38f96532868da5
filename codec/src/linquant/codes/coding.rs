//! What the encoder and the decoder of codes share.

use serde::{Deserialize, Serialize};

use crate::linquant::numbers::geometry::Geometry;
use crate::linquant::numbers::mask::Mask;

/// Where no step needs all codes at once, this many go through at a time, in the nearest cache.
pub const STRIP: usize = 4096;

/// The setting: how hard the encoder works. A tile may take a simpler [`Coding`] if that is smaller.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Packing {
    Plain,
    Fast,
    Small,
}

/// How some codes were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Plain,
    Fast,
    Small,
}

/// Where a tile's codes lie.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub geometry: &'a Geometry,
    /// The places that have no code.
    pub mask: Option<&'a Mask>,
}

impl Layout<'_> {
    pub fn present(self) -> usize {
        self.geometry.count - self.mask.map_or(0, Mask::count)
    }
}
