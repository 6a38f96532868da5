//! The short way for a small chunk in C order, where describing an array would outlast coding it.

use std::cell::OnceCell;
use std::slice;

use linquant::{ArrayType, Config, Dtype, View, internals};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::elements::{new_array, new_array_bytes};
use crate::sandbox::{COPIED_BYTES, raise};
use crate::stream::copied;

/// A buffer that is released when this is dropped. It is borrowed, since a buffer must not move.
struct Held<'a>(&'a mut ffi::Py_buffer);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        // SAFETY: the buffer was granted, and this thread has the GIL.
        unsafe { ffi::PyBuffer_Release(self.0) }
    }
}

/// `None` unless the array is small and in C order. Its elements are `dtype`, in native byte order.
pub fn encode<'py>(
    sandbox: &linquant::Sandbox,
    config: &Config,
    dtype: Dtype,
    array: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyBytes>>> {
    let (py, mut buffer) = (array.py(), ffi::Py_buffer::new());
    // SAFETY: both pointers are valid. Asking for no format spares NumPy most of its work.
    if unsafe { ffi::PyObject_GetBuffer(array.as_ptr(), &mut buffer, ffi::PyBUF_ND) } != 0 {
        drop(PyErr::take(py));
        return Ok(None);
    }
    let buffer = Held(&mut buffer);
    let &ffi::Py_buffer { buf, len, ndim, shape, .. } = &*buffer.0;
    let mut lengths = [0; 8];
    let Some(lengths) = lengths.get_mut(..ndim as usize) else { return Ok(None) };
    if !(1..=COPIED_BYTES).contains(&(len as u64)) {
        return Ok(None);
    }
    for (axis, length) in lengths.iter_mut().enumerate() {
        // SAFETY: this request is granted with a length for each axis.
        *length = unsafe { *shape.add(axis) } as u64;
    }
    // SAFETY: it is only granted for `len` bytes in C order, which last while the buffer is held.
    // Other threads may write to them, as `Elements` explains.
    let bytes = unsafe { slice::from_raw_parts(buf.cast::<u8>(), len as usize) };
    let view = ArrayType::new(dtype, lengths).and_then(|it| View::new(bytes, it)).map_err(raise)?;
    copied(py, &py.detach(|| sandbox.encode(config, view)).map_err(raise)?).map(Some)
}

/// `None` if the long way must be taken, which also words any failure.
pub fn decode<'py>(
    sandbox: &linquant::Sandbox,
    stream: &Bound<'py, PyBytes>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let made = OnceCell::new();
    let room = |array_type: &ArrayType| {
        made.set(new_array(stream.py(), array_type).ok()?).ok()?;
        // SAFETY: the array is new, and nothing else refers to it until it has been filled.
        unsafe { new_array_bytes(made.get()?) }.ok()
    };
    let is_filled = cfg!(target_endian = "little")
        && internals::decode_chunk(sandbox, stream.as_bytes(), room).map_err(raise)?;
    Ok(made.into_inner().filter(|_| is_filled))
}
