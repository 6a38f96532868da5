//! What the codes around a place tell of its own. The compiler makes vector loops of these sums.

use alloc::{vec, vec::Vec};

/// Places that are taken together.
pub const GROUP: usize = 8;

/// A code's size is its magnitude, but at most this, so that every sum fits 16 bits.
pub const MAX_SIZE: u32 = 255;

/// What the two sizes to the left add to a place's sum.
#[inline(always)]
pub fn from_the_left([near, far]: [u32; 2]) -> u32 {
    56 * near + 8 * far
}

/// Where the cells of a band lie among zeros: two rows above, one below, and a group between rows.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub stride: usize,
    rows: usize,
}

impl Frame {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { stride: columns.next_multiple_of(GROUP) + GROUP, rows }
    }

    #[inline(always)]
    pub fn start(self, row: usize) -> usize {
        (row + 2) * self.stride + GROUP
    }

    pub fn zeros<T: Clone + Default>(self) -> Vec<T> {
        vec![T::default(); self.start(self.rows + 1) + GROUP]
    }

    /// Each cell's size five times, and those of the eight around it. No sizes stand for zeros.
    #[inline(never)]
    pub fn spread(self, sizes: &[u16]) -> Vec<u16> {
        if sizes.is_empty() {
            return Vec::new();
        }
        let (mut spread, first, count) = (self.zeros(), self.start(0), self.rows * self.stride);
        let [a, b, c] = three(sizes, first - self.stride, count);
        let [d, own, f] = three(sizes, first, count);
        let [g, h, i] = three(sizes, first + self.stride, count);
        let sums = &mut spread[first..][..count];
        for at in 0..count {
            sums[at] = a[at] + b[at] + c[at] + d[at] + 5 * own[at] + f[at] + g[at] + h[at] + i[at];
        }
        spread
    }

    /// A row's `hints`, plus what the two rows above tell.
    #[inline(never)]
    pub fn sums(self, row: usize, sizes: &[u16], hints: &[u16], sums: &mut [u16]) {
        let (first, count) = (self.start(row), sums.len());
        let [left, above, right] = three(sizes, first - self.stride, count);
        let (hints, far) = (&hints[first..][..count], &sizes[first - 2 * self.stride..][..count]);
        for at in 0..count {
            sums[at] = hints[at] + 28 * above[at] + 8 * (left[at] + right[at]) + 6 * far[at];
        }
    }

    /// As [`add_hints`], for a band that is half as long and half as wide.
    #[inline(never)]
    pub fn add_parent(self, hints: &mut [u16], parent: Self, spread: &[u16], eighths: u16) {
        let count = (self.stride - GROUP) / 2;
        for row in (0..self.rows).filter(|_| !spread.is_empty()) {
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut hints[self.start(row)..]);
            let pairs = &mut bytes.as_chunks_mut::<4>().0[..count];
            let spread = &spread[parent.start(row / 2)..][..count];
            for at in 0..count {
                let hint = u32::from((spread[at] * eighths) >> 3);
                pairs[at] = (u32::from_ne_bytes(pairs[at]) + (hint << 16 | hint)).to_ne_bytes();
            }
        }
    }
}

/// The `count` cells from `first`, and those to their left and right.
#[inline(always)]
fn three(cells: &[u16], first: usize, count: usize) -> [&[u16]; 3] {
    [&cells[first - 1..][..count], &cells[first..][..count], &cells[first + 1..][..count]]
}

/// Adds so many eighths of the `spread` of a band in the same frame.
#[inline(never)]
pub fn add_hints(hints: &mut [u16], spread: &[u16], eighths: u16) {
    for at in 0..hints.len().min(spread.len()) {
        hints[at] += (spread[at] * eighths) >> 3;
    }
}
