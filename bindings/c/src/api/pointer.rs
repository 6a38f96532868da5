//! The caller's pointers, checked for null. Each error names the parameter.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;
use std::slice;

use linquant::Config;

use super::status::{Failure, Result, linquant_status::LINQUANT_INVALID_CONFIG};

pub(super) fn required<T>(pointer: *const T, name: &str) -> Result<NonNull<T>> {
    NonNull::new(pointer.cast_mut())
        .ok_or_else(|| Failure::invalid_input(format!("{name} is NULL")))
}

/// # Safety
/// Unless it is null, `first` points to `len` values that do not change for `'a`.
pub(super) unsafe fn values<'a, T>(first: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(required(first, name)?.as_ptr(), len) })
}

/// # Safety
/// Unless it is null, `text` is a C string that does not change for `'a`.
pub(super) unsafe fn string<'a>(text: *const c_char, name: &str) -> Result<&'a CStr> {
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(required(text, name)?.as_ptr()) })
}

/// # Safety
/// As for [`string`].
pub(super) unsafe fn config(json: *const c_char) -> Result<Config> {
    // SAFETY: the caller's promise.
    let json = unsafe { string(json, "config") }?.to_str();
    json.map(Config::from_json)
        .map_err(|cause| Failure(LINQUANT_INVALID_CONFIG, format!("config is not UTF-8: {cause}")))
}
