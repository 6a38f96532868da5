//! Repeatable inputs for unit tests.

use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::word::Word;

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = xxh3_64_with_seed(b"next", self.0);
        self.0
    }

    /// From 0 up to 1.
    pub fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn words<W: Word>(&mut self, count: usize) -> Vec<W> {
        (0..count).map(|_| W::wrap(self.bits())).collect()
    }

    /// Numbers of either sign whose zigzags take at most `width` bits.
    pub fn residuals<W: Word>(&mut self, count: usize, width: u32) -> Vec<W> {
        let zigzag = |_| W::wrap(self.bits().checked_shr(64 - width).unwrap_or(0));
        (0..count).map(zigzag).map(W::unzigzag).collect()
    }
}

/// Every so-manyth case, which is all of them except under Miri, where each takes seconds.
pub fn cases<T>(all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    all.into_iter().step_by(if cfg!(miri) { 7 } else { 1 })
}
