//! The HDF5 filter: the entry points that HDF5 calls. `docs/hdf5.md` describes it.

mod chunk;
mod dataset;
mod heap_ids;
mod library;
mod platform;
mod settings;
pub mod warnings;
mod zero;

use std::ffi::{c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use linquant::hdf5::FILTER_ID;
use linquant::internals::Parameters;

use library::{Hdf5, Id};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// `H5Z_FLAG_REVERSE`.
const DECODING: u32 = 0x100;

/// `H5Z_class2_t`.
#[repr(C)]
struct FilterClass {
    version: c_int,
    id: u32,
    has_encoder: u32,
    has_decoder: u32,
    name: *const c_char,
    can_apply: Option<extern "C" fn(Id, Id, Id) -> c_int>,
    set_local: extern "C" fn(Id, Id, Id) -> c_int,
    filter: unsafe extern "C" fn(u32, usize, *const u32, usize, *mut usize, *mut *mut u8) -> usize,
}

// SAFETY: its one pointer is to a constant.
unsafe impl Sync for FilterClass {}

static CLASS: FilterClass = FilterClass {
    version: 1,
    id: FILTER_ID,
    has_encoder: 1,
    has_decoder: 1,
    name: c"linquant".as_ptr(),
    // HDF5 ignores its "no" for an optional filter, so `set_local` does the refusing.
    can_apply: None,
    set_local,
    filter,
};

/// Tells HDF5 that this plugin is a filter.
#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_type() -> c_int {
    0
}

/// Gives HDF5 the filter.
#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_info() -> *const c_void {
    (&raw const CLASS).cast()
}

extern "C" fn set_local(properties: Id, datatype: Id, _space: Id) -> c_int {
    reporting(|| dataset::prepare(&Hdf5::caller()?, properties, datatype)).map_or(-1, |()| 0)
}

/// Returns the new length, or 0 with the buffer untouched: HDF5 may then store it as it is.
///
/// # Safety
/// The arguments are those of an `H5Z_func_t`.
unsafe extern "C" fn filter(
    flags: u32,
    word_count: usize,
    words: *const u32,
    len: usize,
    capacity: *mut usize,
    buffer: *mut *mut u8,
) -> usize {
    let run = || {
        // SAFETY: HDF5 passes that many words, and a buffer that holds `len` bytes.
        let (words, input) = unsafe { (borrow(words, word_count), borrow(*buffer, len)) };
        let parameters = Parameters::from_words(words)?;
        let convert = if flags & DECODING == 0 { chunk::encode } else { chunk::decode };
        let mut output = convert(&parameters, input)?;
        let len = output.len;
        // SAFETY: the old buffer is from HDF5's allocator and ours to free, which `output` now does.
        unsafe {
            std::ptr::swap(buffer, &raw mut output.start);
            *capacity = len;
        }
        Ok(len)
    };
    reporting(run).unwrap_or(0)
}

/// # Safety
/// Unless it is null, `start` points to `len` items that outlive the result.
unsafe fn borrow<'a, T>(start: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller says so.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, len) } }
}

/// Puts an error or a panic on the error stack of the HDF5 that called.
fn reporting<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let result =
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("internal error".into()));
    let report = |error: Box<dyn std::error::Error>| {
        if Hdf5::caller().and_then(|hdf5| hdf5.push_error(&error.to_string())).is_err() {
            use std::io::Write;
            let _ = writeln!(std::io::stderr(), "linquant: {error}");
        }
    };
    result.map_err(report).ok()
}
