//! Buffers that are about to be overwritten.

use alloc::vec::Vec;

use super::word::Word;

/// `count` words of any value. Clearing them would take a sixth of the time of a decoding.
#[cfg(target_arch = "wasm32")]
pub fn blank<W: Word>(count: usize) -> Vec<W> {
    let mut words = Vec::<W>::with_capacity(count);
    core::hint::black_box(words.as_mut_ptr());
    // SAFETY: every byte of WebAssembly's memory has a value, and any bytes make a word. The
    // compiler cannot assume otherwise, since it must allow for `black_box` having written them.
    unsafe { words.set_len(count) };
    words
}

/// `count` words of any value. They are not zero, so that tests notice one that is not overwritten.
#[cfg(not(target_arch = "wasm32"))]
pub fn blank<W: Word>(count: usize) -> Vec<W> {
    alloc::vec![W::truncate(0xa5a5_a5a5_a5a5_a5a5); count]
}

/// Lengthens `bytes` by `count` bytes of any value.
pub fn extend_blank(bytes: &mut Vec<u8>, count: usize) {
    let mut longer = blank(bytes.len() + count);
    longer[..bytes.len()].copy_from_slice(bytes);
    *bytes = longer;
}
