//! How the encoder cuts an array. Under `bits` this decides values, so it can never change.

use alloc::{vec, vec::Vec};

use super::tile_codec::{TILE_NUMBERS, Transform, most_numbers};
use crate::dtype::Dtype;
use crate::error::{Result, ensure};

/// The most numbers from a tile's first to its last: what a streaming host must hold.
const WINDOW_NUMBERS: u64 = 1 << 21;

/// Fewer rows than this cost a wavelet more than a cut along them does.
const WAVELET_ROWS: u64 = 128;

/// The most elements that a tile of this dtype holds.
pub fn capacity(dtype: Dtype, transform: Option<Transform>) -> u64 {
    let numbers = most_numbers(transform);
    if dtype.bits() == 1 { 8 * numbers } else { numbers / u64::from(dtype.components()) }
}

/// The tile shape as the header holds it: empty for one tile, and a run's length for a bitmask.
pub fn choose(dtype: Dtype, shape: &[u64], transform: Option<Transform>) -> Vec<u64> {
    let capacity = capacity(dtype, transform);
    if shape.iter().product::<u64>() <= capacity {
        return Vec::new();
    }
    if dtype.bits() == 1 {
        return vec![capacity];
    }
    if transform.is_some() {
        return for_wavelet(shape, capacity);
    }
    let window = WINDOW_NUMBERS / u64::from(dtype.components());
    let size = |axis: usize| shape[axis..].iter().product::<u64>();
    let outer = |axis: usize| shape[..axis].iter().rposition(|&length| length > 1);
    let mut tile = vec![1; shape.len()];

    // Long rows, or large planes of short rows, are cut so that a tile holds several of them and
    // prediction can reach the row above or the plane behind.
    let row = (0..shape.len()).rfind(|&axis| size(axis) >= 32).unwrap_or(0);
    let stack = match outer(row) {
        Some(rows) if size(row) > capacity / 16 => Some((rows, 16)),
        Some(rows) if size(row) <= 512 && size(rows) > capacity / 4 => {
            outer(rows).map(|planes| (planes, 4))
        }
        _ => None,
    };
    let mut first = 0;
    let mut room = capacity;
    if let Some((axis, depth)) = stack {
        tile[axis] = even_part(shape[axis], (window / size(axis + 1)).clamp(1, depth));
        (first, room) = (axis + 1, capacity / tile[axis]);
    }
    for axis in (first..shape.len()).rev() {
        tile[axis] = even_part(shape[axis], room);
        room = if tile[axis] == shape[axis] { room / tile[axis] } else { 1 };
    }
    tile
}

/// As many planes as leave each large enough, and whole rows unless that leaves too few.
fn for_wavelet(shape: &[u64], capacity: u64) -> Vec<u64> {
    let mut tile = vec![1; shape.len()];
    let axes: Vec<usize> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    let [ref outer @ .., rows, columns] = axes[..] else { return tile };
    let area = shape[rows] * shape[columns];
    let mut room = capacity;
    let mut planes = (capacity / area.min(TILE_NUMBERS)).min((4 * WINDOW_NUMBERS / area).max(1));
    for &axis in outer.iter().rev() {
        tile[axis] = even_part(shape[axis], planes);
        planes = if tile[axis] == shape[axis] { planes / tile[axis] } else { 1 };
        room /= tile[axis];
    }
    tile[rows] = even_part(shape[rows], (room / shape[columns]).max(WAVELET_ROWS));
    tile[columns] = even_part(shape[columns], room / tile[rows]);
    tile
}

/// The tile shape that the user `asked` for, as the header holds it.
pub fn fit(
    asked: &[u64],
    dtype: Dtype,
    shape: &[u64],
    transform: Option<Transform>,
) -> Result<Vec<u64>> {
    check_dtype(dtype)?;
    ensure!(
        asked.len() == shape.len(),
        InvalidConfig,
        "`tile_shape` needs one side for each axis: it has {}, and the array has {}",
        asked.len(),
        shape.len()
    );
    let tile: Vec<u64> = asked.iter().zip(shape).map(|(&side, &length)| side.min(length)).collect();
    let elements = tile.iter().fold(1, |product, &side| side.saturating_mul(product));
    ensure!(
        elements <= capacity(dtype, transform),
        InvalidConfig,
        "`tile_shape` is too large: cut to the array it has {elements} elements, and a tile of {dtype} holds at most {}",
        capacity(dtype, transform)
    );
    Ok(if elements == 0 || tile == shape { Vec::new() } else { tile })
}

/// Checks that a tile shape can be asked for.
pub fn check_dtype(dtype: Dtype) -> Result<()> {
    ensure!(
        dtype.bits() > 1,
        InvalidConfig,
        "a bitmask is cut into runs, and takes no `tile_shape`"
    );
    Ok(())
}

/// The length of a part when `length` is cut evenly into the fewest parts of at most `limit`.
fn even_part(length: u64, limit: u64) -> u64 {
    length.div_ceil(length.div_ceil(limit))
}
