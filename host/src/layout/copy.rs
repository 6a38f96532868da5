//! Copying elements between two strided layouts, and reversing their bytes.

use std::ptr;

/// One axis of a copy: its length, and its stride in bytes on either side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub len: usize,
    pub from: isize,
    pub to: isize,
}

/// Copies every element of a block that is not empty.
///
/// # Safety
/// Every element that `axes` reaches must be readable from `from` and writable from `to`, and the
/// two sides must not overlap. Neither need be aligned.
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, axes: &[Axis], width: usize) {
    let mut axes = merged(axes);
    let kernel = match width {
        1 => copy_plane::<1>,
        2 => copy_plane::<2>,
        4 => copy_plane::<4>,
        8 => copy_plane::<8>,
        16 => copy_plane::<16>,
        _ => copy_plane::<0>,
    };
    // The two axes along which writes and reads are closest together make a plane.
    let mut take_closest = |stride: fn(&Axis) -> isize| {
        let distance = |&axis: &usize| stride(&axes[axis]).unsigned_abs().wrapping_sub(1);
        let closest = (0..axes.len()).min_by_key(distance);
        closest.map_or(Axis { len: 1, from: 0, to: 0 }, |axis| axes.remove(axis))
    };
    let line = take_closest(|axis| axis.to);
    let across = take_closest(|axis| axis.from);
    // SAFETY: the plane and the remaining axes together are the caller's.
    for_each_plane(from, to, &axes, &|from, to| unsafe { kernel(from, to, line, across, width) });
}

/// Drops axes of length 1, and joins neighbours that step as one on both sides.
fn merged(axes: &[Axis]) -> Vec<Axis> {
    let mut merged: Vec<Axis> = Vec::with_capacity(axes.len());
    for &axis in axes.iter().filter(|axis| axis.len > 1) {
        let whole = |stride: isize| stride.checked_mul(axis.len as isize);
        match merged.last_mut() {
            Some(outer)
                if whole(axis.from) == Some(outer.from) && whole(axis.to) == Some(outer.to) =>
            {
                *outer = Axis { len: outer.len * axis.len, ..axis };
            }
            _ => merged.push(axis),
        }
    }
    merged
}

fn for_each_plane(
    from: *const u8,
    to: *mut u8,
    axes: &[Axis],
    visit: &impl Fn(*const u8, *mut u8),
) {
    let Some((axis, inner)) = axes.split_first() else { return visit(from, to) };
    for index in 0..axis.len as isize {
        let (from, to) =
            (from.wrapping_offset(index * axis.from), to.wrapping_offset(index * axis.to));
        for_each_plane(from, to, inner, visit);
    }
}

/// Copies a plane of elements of `WIDTH` bytes, or of `width` if that is 0.
///
/// # Safety
/// As for [`copy`].
unsafe fn copy_plane<const WIDTH: usize>(
    from: *const u8,
    to: *mut u8,
    line: Axis,
    across: Axis,
    width: usize,
) {
    let width = if WIDTH == 0 { width } else { WIDTH };
    let copy_at = |row: usize, column: usize, count: usize| {
        let (row, column) = (row as isize, column as isize);
        // SAFETY: every call below stays within the plane.
        unsafe {
            let from = from.offset(row * across.from + column * line.from);
            let to = to.offset(row * across.to + column * line.to);
            ptr::copy_nonoverlapping(from, to, count * width);
        }
    };
    if line.from == width as isize && line.to == width as isize {
        return (0..across.len).for_each(|row| copy_at(row, 0, line.len));
    }
    // A transpose goes in strips, so that each cache line is used up before it is evicted, even
    // when strides are powers of two and all the lines of a strip compete for one cache set.
    const STRIP: usize = 8;
    const BAND: usize = 64;
    let is_transpose = across.len > 1 && across.from.unsigned_abs() < line.from.unsigned_abs();
    let in_strips = if is_transpose { line.len / STRIP * STRIP } else { 0 };
    for band in (0..across.len).step_by(BAND) {
        let rows = band..across.len.min(band + BAND);
        for strip in (0..in_strips).step_by(STRIP) {
            for row in rows.clone() {
                (0..STRIP).for_each(|column| copy_at(row, strip + column, 1));
            }
        }
        for row in rows {
            (in_strips..line.len).for_each(|column| copy_at(row, column, 1));
        }
    }
}

/// Reverses each `unit` of bytes.
pub(super) fn swap_bytes(bytes: &mut [u8], unit: usize) {
    macro_rules! swap_as {
        ($word:ty) => {
            for word in bytes.as_chunks_mut().0 {
                *word = <$word>::from_be_bytes(*word).to_le_bytes();
            }
        };
    }
    match unit {
        2 => swap_as!(u16),
        4 => swap_as!(u32),
        8 => swap_as!(u64),
        16 => swap_as!(u128),
        _ => {}
    }
}
