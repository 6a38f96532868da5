//! `dlmalloc`, behind lists of the small blocks that were freed last. Each call allocates the same
//! few dozen blocks, which for a small chunk costs as much as a stage of its coding.

use alloc::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ptr;

use dlmalloc::GlobalDlmalloc as Heap;

/// Small blocks take a power of two of bytes, between these. The exponent is their **class**.
const LEAST_BYTES: usize = 16;
const MOST_BYTES: usize = 32 << 10;
/// Of each class, so that the lists hold 1 MiB at most.
const MOST_KEPT: usize = 16;
/// Blocks start on a cache line, so that no vector straddles two.
const CACHE_LINE: usize = 64;

/// Each block holds the address of the next.
struct FreeList {
    first: Cell<*mut u8>,
    length: Cell<usize>,
}

pub struct Allocator([FreeList; MOST_BYTES.ilog2() as usize + 1]);

// SAFETY: the component is built without atomics, and so has one thread.
unsafe impl Sync for Allocator {}
const _: () = assert!(!cfg!(target_feature = "atomics"));

impl Allocator {
    pub const fn new() -> Self {
        Self([const { FreeList { first: Cell::new(ptr::null_mut()), length: Cell::new(0) } }; _])
    }
}

#[inline(always)]
fn class(size: usize, align: usize) -> Option<usize> {
    let bytes = size.max(align).max(LEAST_BYTES);
    (bytes <= MOST_BYTES && align <= CACHE_LINE).then(|| (bytes - 1).ilog2() as usize + 1)
}

/// What is asked of the heap for a block.
#[inline(always)]
fn in_heap(layout: Layout) -> Layout {
    let padded = match class(layout.size(), layout.align()) {
        Some(class) => Layout::from_size_align(1 << class, CACHE_LINE.min(1 << class)),
        None => layout.align_to(CACHE_LINE),
    };
    padded.unwrap_or(layout)
}

// SAFETY: every block is the heap's, with the size and alignment of its class, which suit any layout
// in that class. A listed block is in no other use, and has room for an address.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let list = class(layout.size(), layout.align()).map(|class| &self.0[class]);
        let Some(list) = list.filter(|list| list.length.get() > 0) else {
            // SAFETY: the caller's size is not 0.
            return unsafe { take_from_heap(layout) };
        };
        list.length.update(|length| length - 1);
        // SAFETY: `dealloc` wrote this address.
        list.first.replace(unsafe { list.first.get().cast::<*mut u8>().read() })
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let list = class(layout.size(), layout.align()).map(|class| &self.0[class]);
        let Some(list) = list.filter(|list| list.length.get() < MOST_KEPT) else {
            // SAFETY: the caller's block has this layout.
            return unsafe { return_to_heap(block, layout) };
        };
        list.length.update(|length| length + 1);
        // SAFETY: the caller has given the block up.
        unsafe { block.cast::<*mut u8>().write(list.first.replace(block)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match [layout.size(), size].map(|size| class(size, layout.align())) {
            // SAFETY: `dlmalloc` keeps no record of alignments. Given the lesser, it can grow in place.
            [None, None] => unsafe { Heap.realloc(block, layout, size) },
            [old, new] if old == new => block,
            // SAFETY: the caller vouches for the block and the new layout, and both hold what is copied.
            _ => unsafe {
                let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !new.is_null() {
                    ptr::copy_nonoverlapping(block, new, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                new
            },
        }
    }
}

/// # Safety
/// As for [`GlobalAlloc::alloc`].
#[inline(never)]
unsafe fn take_from_heap(layout: Layout) -> *mut u8 {
    // SAFETY: the size is at least the caller's.
    unsafe { Heap.alloc(in_heap(layout)) }
}

/// # Safety
/// As for [`GlobalAlloc::dealloc`].
#[inline(never)]
unsafe fn return_to_heap(block: *mut u8, layout: Layout) {
    // SAFETY: this is the size that the heap knows the block by.
    unsafe { Heap.dealloc(block, in_heap(layout)) }
}
