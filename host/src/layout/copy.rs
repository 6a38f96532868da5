//! Copying elements between two strided layouts, and reversing their bytes.

use std::ptr;

const CACHE_LINE: usize = 64;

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

/// Copies consecutive bytes.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
pub(super) unsafe fn copy_run(from: *const u8, to: *mut u8, len: usize) {
    // A long `memcpy` is `rep movsb`. On AMD that is 15 times slower if the destination is just
    // ahead of the source within a page, as buffers from two allocators often are. A short one is not.
    let is_slow = (1..CACHE_LINE).contains(&(to.addr().wrapping_sub(from.addr()) % 4096));
    let piece = if is_slow { 2048 } else { usize::MAX };
    for start in (0..len).step_by(piece) {
        // SAFETY: the piece is within the caller's bytes.
        unsafe { ptr::copy_nonoverlapping(from.add(start), to.add(start), piece.min(len - start)) };
    }
}

/// As `copy_from_slice`, through [`copy_run`].
pub(crate) fn copy_bytes(from: &[u8], to: &mut [u8]) {
    assert_eq!(from.len(), to.len());
    // SAFETY: the slices are apart, and of this length.
    unsafe { copy_run(from.as_ptr(), to.as_mut_ptr(), from.len()) }
}

/// As `extend_from_slice`, through [`copy_run`].
pub(crate) fn append(from: &[u8], to: &mut Vec<u8>) {
    to.reserve(from.len());
    // SAFETY: the room has just been made, and is filled before it is counted.
    unsafe {
        copy_run(from.as_ptr(), to.as_mut_ptr().add(to.len()), from.len());
        to.set_len(to.len() + from.len());
    }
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
    // The processor cannot guess such reads, and a short line is in the cache already.
    let reads_from_afar = line.len >= 128 && line.from.unsigned_abs() >= 1024;
    for band in (0..across.len).step_by(BAND) {
        let rows = band..across.len.min(band + BAND);
        for strip in (0..in_strips).step_by(STRIP) {
            for column in (strip + 2 * STRIP..strip + 3 * STRIP).filter(|_| reads_from_afar) {
                let start = from.wrapping_offset((column as isize).wrapping_mul(line.from));
                for row in rows.clone().step_by(CACHE_LINE.div_ceil(width)).chain([rows.end - 1]) {
                    prefetch(start.wrapping_offset(row as isize * across.from));
                }
            }
            for row in rows.clone() {
                (0..STRIP).for_each(|column| copy_at(row, strip + column, 1));
            }
        }
        for row in rows {
            (in_strips..line.len).for_each(|column| copy_at(row, column, 1));
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: *const u8) {}

#[cfg(target_arch = "x86_64")]
fn prefetch(address: *const u8) {
    // SAFETY: a prefetch has no effect that a program can see, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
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
