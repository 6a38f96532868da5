//! Working space that need not be cleared.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use crate::word::Word;

/// Words of any value. Clearing them would slow a decoding, so the
/// component keeps its buffers from tile to tile.
pub struct Scratch<W> {
    buffer: Vec<u64>,
    count: usize,
    word: PhantomData<W>,
}

impl<W: Word> Scratch<W> {
    pub fn new(count: usize) -> Self {
        Self { buffer: pool::take((count * W::BYTES).div_ceil(8)), count, word: PhantomData }
    }
}

impl<W> Drop for Scratch<W> {
    fn drop(&mut self) {
        pool::give(core::mem::take(&mut self.buffer));
    }
}

impl<W: Word> Deref for Scratch<W> {
    type Target = [W];

    #[inline(always)]
    fn deref(&self) -> &[W] {
        &bytemuck::cast_slice(&self.buffer)[..self.count]
    }
}

impl<W: Word> DerefMut for Scratch<W> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [W] {
        &mut bytemuck::cast_slice_mut(&mut self.buffer)[..self.count]
    }
}

/// It holds no more buffers than one tile uses at once.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
mod pool {
    use alloc::vec::Vec;
    use core::cell::RefCell;

    struct Pool(RefCell<Vec<Vec<u64>>>);

    // SAFETY: without atomics, WebAssembly has one thread.
    unsafe impl Sync for Pool {}

    static POOL: Pool = Pool(RefCell::new(Vec::new()));

    pub fn take(length: usize) -> Vec<u64> {
        let kept = POOL.0.borrow_mut().pop().filter(|buffer| buffer.len() >= length);
        kept.unwrap_or_else(|| alloc::vec![0; length])
    }

    pub fn give(buffer: Vec<u64>) {
        POOL.0.borrow_mut().push(buffer);
    }
}

/// The words are not zero, so that tests notice one that is read before it is written.
#[cfg(not(all(target_arch = "wasm32", not(target_feature = "atomics"))))]
mod pool {
    use alloc::vec::Vec;

    pub fn take(length: usize) -> Vec<u64> {
        alloc::vec![0xa5a5_a5a5_a5a5_a5a5; length]
    }

    pub fn give(_: Vec<u64>) {}
}

/// Lengthens `bytes` by `count`, and returns the new part. Done a strip at a time, just before
/// the strip is written, clearing costs little.
#[inline(always)]
pub fn grow(bytes: &mut Vec<u8>, count: usize) -> &mut [u8] {
    let start = bytes.len();
    bytes.resize(start + count, 0);
    &mut bytes[start..]
}
