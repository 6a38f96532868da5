//! How a tile's numbers lie.

/// The axes along which numbers are predicted.
pub const AXES: usize = 3;

/// The shortest row for which a vector of contexts is known before its numbers are.
const MIN_ROW: usize = 18;

/// What stands in for a row in a tile that has none so long.
const FALLBACK_ROW: usize = 64;

pub struct Geometry {
    pub count: usize,
    /// Of the last three axes that are longer than 1, innermost first; 0 where there is none.
    pub strides: [usize; AXES],
    /// How far back "the row above" is, for contexts and masks.
    pub row: usize,
}

impl Geometry {
    pub fn new(shape: impl DoubleEndedIterator<Item = u64>) -> Self {
        let (mut count, mut strides) = (1, [0; AXES]);
        for (axis, length) in shape.rev().filter(|&length| length > 1).enumerate() {
            if axis < AXES {
                strides[axis] = count;
            }
            count *= length as usize;
        }
        let longest = strides.into_iter().fold(1, usize::max);
        let row = strides.into_iter().find(|&stride| stride >= MIN_ROW);
        Self { count, strides, row: row.unwrap_or(FALLBACK_ROW.next_multiple_of(longest)) }
    }
}
