//! Encoding straight into a `bytes` object, so that a large stream is neither copied nor held twice.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use linquant::internals::Room;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyType};
use pyo3::{ffi, intern};

/// A `bytes` object that Python has not seen yet. Room that is never written takes no memory.
pub struct Stream<'py> {
    bytes: Bound<'py, PyAny>,
    capacity: usize,
}

impl<'py> Stream<'py> {
    /// `None` if there is no address space for so many bytes.
    pub fn with_capacity(py: Python<'py>, capacity: u64) -> Option<Self> {
        let size = ffi::Py_ssize_t::try_from(capacity).ok()?;
        // SAFETY: given no source, this returns a new, uninitialised object or sets an error.
        let allocate = || unsafe {
            Bound::from_owned_ptr_or_err(py, ffi::PyBytes_FromStringAndSize(ptr::null(), size))
        };
        // glibc maps fresh pages for every block larger than any that it has seen freed, and
        // this one will shrink before it is. Faulting them in would take longer than encoding.
        drop(allocate());
        Some(Self { bytes: allocate().ok()?, capacity: size as usize })
    }

    /// Writes from the start.
    pub fn writer(&mut self) -> Room<'_> {
        // SAFETY: the object has `capacity` bytes, and nothing else refers to it.
        let room = unsafe {
            let start = ffi::PyBytes_AsString(self.bytes.as_ptr());
            slice::from_raw_parts_mut(start.cast::<MaybeUninit<u8>>(), self.capacity)
        };
        // As NumPy does for its arrays. The first 4 MiB are left out, since most streams end there.
        #[cfg(target_os = "linux")]
        linquant::internals::prefer_huge_pages(room.get_mut(4 << 20..).unwrap_or_default());
        Room(room)
    }

    /// The `len` bytes that were written.
    pub fn finish(self, len: u64) -> PyResult<Bound<'py, PyBytes>> {
        if len > self.capacity as u64 {
            return Err(PyBufferError::new_err("the stream is longer than its largest size"));
        }
        // The stable ABI cannot shorten bytes, but `BytesIO` does so in place when it holds the
        // only reference.
        static BYTES_IO: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = self.bytes.py();
        let file = BYTES_IO.import(py, "io", "BytesIO")?.call1((self.bytes,))?;
        file.call_method1(intern!(py, "truncate"), (len,))?;
        Ok(file.call_method0(intern!(py, "getvalue"))?.cast_into()?)
    }
}

/// As `PyBytes::new`, which panics if there is no memory.
pub fn copied<'py>(py: Python<'py>, stream: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    // SAFETY: this reads only the slice, and returns a new `bytes` or sets an error.
    unsafe {
        let bytes = ffi::PyBytes_FromStringAndSize(stream.as_ptr().cast(), stream.len() as _);
        Ok(Bound::from_owned_ptr_or_err(py, bytes)?.cast_into_unchecked())
    }
}
