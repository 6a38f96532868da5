//! What a component with no standard library must supply itself.

use alloc::alloc::{Layout, alloc, realloc};
use core::arch::wasm32::unreachable;

use super::allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new();

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unreachable()
}

/// The canonical ABI's allocator, through which a host passes lists and strings in.
///
/// # Safety
///
/// `align` is a power of two. Unless `old_size` is 0, `old` came from this function with that size
/// and alignment, and `new_size` is not 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn cabi_realloc(
    old: *mut u8,
    old_size: usize,
    align: usize,
    new_size: usize,
) -> *mut u8 {
    let Ok(layout) = Layout::from_size_align(new_size, align) else { unreachable() };
    let new = match (old_size, new_size) {
        (0, 0) => core::ptr::without_provenance_mut(align),
        // SAFETY: the size is not 0.
        (0, _) => unsafe { alloc(layout) },
        // SAFETY: the caller vouches for the old block, and the new size forms a valid layout.
        _ => unsafe { realloc(old, Layout::from_size_align_unchecked(old_size, align), new_size) },
    };
    // The ABI has no way to report that memory ran out.
    if new.is_null() { unreachable() } else { new }
}
