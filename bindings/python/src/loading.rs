//! The library's two ways in: HDF5 loads it as a filter, and `_core.py` as a module.

use std::ptr::null_mut;

use linquant_hdf5 as _;
#[cfg(target_os = "linux")]
use linquant_stand_ins as _;
use pyo3::ffi::{Py_IsInitialized, PyObject};

unsafe extern "C" {
    fn PyInit__core() -> *mut PyObject;
}

/// Gives Python the module, unless HDF5 loaded the library before the process had a Python.
///
/// # Safety
/// Only Python's import may call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn PyInit_liblinquant() -> *mut PyObject {
    // SAFETY: the first may be called at any time, and the second is PyO3's own way in.
    unsafe { if Py_IsInitialized() == 0 { null_mut() } else { PyInit__core() } }
}
