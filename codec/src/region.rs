//! A box of indices within an array, and copying its elements.

use alloc::vec::Vec;

use crate::array_type::{Element, Span};
use crate::error::{Result, ensure};

/// Checks that there is one span for each axis, and within it.
pub(crate) fn check(shape: &[u64], spans: &[Span]) -> Result<()> {
    ensure!(
        spans.len() == shape.len(),
        InvalidInput,
        "the region has {} axes but the array, of shape {shape:?}, has {}",
        spans.len(),
        shape.len()
    );
    for (axis, (&Span { start, end }, &length)) in spans.iter().zip(shape).enumerate() {
        ensure!(
            start <= end && end <= length,
            InvalidInput,
            "the region {start}:{end} does not lie within axis {axis}, of length {length}"
        );
    }
    Ok(())
}

/// The length of each span.
pub(crate) fn extents(spans: &[Span]) -> Vec<u64> {
    spans.iter().map(|span| span.end - span.start).collect()
}

/// A non-empty box within an array. A *position* counts the array's elements in C order, and a
/// *rank* counts the box's.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub shape: &'a [u64],
    pub spans: &'a [Span],
}

impl Region<'_> {
    pub fn count(self) -> u64 {
        self.spans.iter().map(|span| span.end - span.start).product()
    }

    /// The position of the element with this rank.
    pub fn position(self, mut rank: u64) -> u64 {
        let (mut position, mut stride) = (0, 1);
        for (span, length) in self.spans.iter().zip(self.shape).rev() {
            let extent = span.end - span.start;
            position += (span.start + rank % extent) * stride;
            rank /= extent;
            stride *= length;
        }
        position
    }

    /// How many of the box's elements come before this position.
    fn rank(self, mut position: u64) -> u64 {
        let (mut rank, mut stride) = (0, 1);
        for (span, length) in self.spans.iter().zip(self.shape).rev() {
            let index = position % length;
            position /= length;
            if !span.contains(&index) {
                rank = 0;
            }
            rank += (index.clamp(span.start, span.end) - span.start) * stride;
            stride *= span.end - span.start;
        }
        if position == 0 { rank } else { stride }
    }

    /// The ranks of the box's elements that lie in a run of positions.
    pub fn ranks(self, positions: &Span) -> Span {
        self.rank(positions.start)..self.rank(positions.end)
    }

    /// The number of elements in each of the stretches that are consecutive in the array too.
    fn row_length(self) -> u64 {
        let mut row = 1;
        for (span, &length) in self.spans.iter().zip(self.shape).rev() {
            row *= span.end - span.start;
            if span.end - span.start != length {
                break;
            }
        }
        row
    }

    /// The box's positions, if they are consecutive.
    pub fn as_run(self) -> Option<Span> {
        let (count, start) = (self.count(), self.position(0));
        (self.row_length() == count).then_some(start..start + count)
    }

    /// The positions of the elements with these ranks, a stretch at a time.
    pub fn rows(self, mut ranks: Span) -> impl Iterator<Item = Span> {
        let row = self.row_length();
        core::iter::from_fn(move || {
            (!ranks.is_empty()).then(|| {
                let start = self.position(ranks.start);
                let length = (row - ranks.start % row).min(ranks.end - ranks.start);
                ranks.start += length;
                start..start + length
            })
        })
    }
}

/// Copies the elements at `run` in `source` to `target`, from its element `at` on. Bitmask bits
/// are merged in, so they must be 0 in `target`.
pub(crate) fn copy_run(element: Element, source: &[u8], run: Span, target: &mut [u8], at: u64) {
    if element.bits() > 1 {
        let bytes = |count| element.byte_len(count) as usize;
        let source = &source[bytes(run.start)..bytes(run.end)];
        return target[bytes(at)..][..source.len()].copy_from_slice(source);
    }
    let (mut from, mut to) = (run.start, at);
    while from < run.end {
        let taken = (8 - from % 8).min(8 - to % 8).min(run.end - from);
        let bits = (source[(from / 8) as usize] << (from % 8)) & (0xff00u16 >> taken) as u8;
        target[(to / 8) as usize] |= bits >> (to % 8);
        from += taken;
        to += taken;
    }
}
