//! Text that goes to the caller.

use std::ffi::{CString, c_char};
use std::ptr::{self, NonNull};

/// Frees text that linquant_info() or linquant_check_config() gave, unchanged. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn linquant_text_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: `TextOut::set` made it, and the caller gives it up.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// The release of the library, such as "1.2.0". The text lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn linquant_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A plugin's text may hold a NUL, which would cut it short.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// Where the caller wants some text, if anywhere. It holds null until it is set.
pub(super) struct TextOut(Option<NonNull<*mut c_char>>);

impl TextOut {
    /// # Safety
    /// Unless it is null, `out` is writable for as long as the result lives.
    pub unsafe fn new(out: *mut *mut c_char) -> Self {
        // SAFETY: the caller's promise.
        Self(NonNull::new(out).inspect(|out| unsafe { out.write(ptr::null_mut()) }))
    }

    pub fn set(self, text: &str) {
        if let Some(out) = self.0 {
            // SAFETY: the promise made to `new`.
            unsafe { out.write(c_string(text).into_raw()) };
        }
    }
}
