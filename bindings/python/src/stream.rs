//! Encoding straight into a `bytes` object, so that a large stream is neither copied nor held twice.

use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyType};
use pyo3::{ffi, intern};

/// A `bytes` object that Python has not seen yet. Room that is never written takes no memory.
pub struct Stream<'py> {
    bytes: Bound<'py, PyAny>,
    capacity: usize,
    len: usize,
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
        Some(Self { bytes: allocate().ok()?, capacity: size as usize, len: 0 })
    }

    /// Writes from the start.
    pub fn writer(&mut self) -> impl Write + Send {
        // SAFETY: the object has `capacity` bytes, and nothing else refers to it.
        let room = unsafe {
            let start = ffi::PyBytes_AsString(self.bytes.as_ptr());
            slice::from_raw_parts_mut(start.cast::<MaybeUninit<u8>>(), self.capacity)
        };
        #[cfg(target_os = "linux")]
        prefer_huge_pages(room);
        self.len = 0;
        Writer { room, len: &mut self.len }
    }

    /// The bytes that were written.
    pub fn finish(self) -> PyResult<Bound<'py, PyBytes>> {
        // The stable ABI cannot shorten bytes, but `BytesIO` does so in place when it holds the
        // only reference.
        static BYTES_IO: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = self.bytes.py();
        let file = BYTES_IO.import(py, "io", "BytesIO")?.call1((self.bytes,))?;
        file.call_method1(intern!(py, "truncate"), (self.len,))?;
        Ok(file.call_method0(intern!(py, "getvalue"))?.cast_into()?)
    }
}

struct Writer<'a> {
    room: &'a mut [MaybeUninit<u8>],
    len: &'a mut usize,
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let free = &mut self.room[*self.len..];
        let count = bytes.len().min(free.len());
        free[..count].write_copy_of_slice(&bytes[..count]);
        *self.len += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// As NumPy does for its arrays. The first 4 MiB are left out, since most streams end there.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(room: &mut [MaybeUninit<u8>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = room.as_ptr().align_offset(HUGE_PAGE) + 2 * HUGE_PAGE;
    if let Some(rest) = room.get_mut(skipped..).filter(|rest| rest.len() >= HUGE_PAGE) {
        let (start, len) = (rest.as_mut_ptr().cast(), rest.len() / HUGE_PAGE * HUGE_PAGE);
        // SAFETY: the range is within `room`, and this advice changes no contents.
        let _refused =
            unsafe { rustix::mm::madvise(start, len, rustix::mm::Advice::LinuxHugepage) };
    }
}
