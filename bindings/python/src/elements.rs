//! Python buffers as the host library's views.

use std::sync::Mutex;

use linquant::{ArrayType, Dtype, Endian, View, ViewMut};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::sandbox::raise;

pub const ARRAYS: &str = "linquant._array.elements";

/// An array's memory. Its owner can neither free nor move it while this lives.
///
/// Another Python thread can still write to it while the GIL is released. As with NumPy's own
/// functions the values are then unspecified; the host only copies them to or from the sandbox.
pub struct Elements {
    buffer: PyUntypedBuffer,
    array_type: ArrayType,
    endian: Endian,
}

impl Elements {
    /// Takes what `linquant._array.elements.elements` returns.
    pub fn borrow(description: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (memory, dtype, big_endian, axes): (Bound<'_, PyAny>, PyBackedStr, bool, usize) =
            description.extract()?;
        let buffer = PyUntypedBuffer::get(&memory)?;
        let dtype: Dtype = dtype.parse().map_err(raise)?;
        // A buffer cannot have no axes, so a scalar comes with one of length 1.
        let same_axes = axes == buffer.dimensions() || (axes == 0 && buffer.shape() == [1]);
        let same_width = buffer.item_size() * 8 == dtype.bits() as usize;
        if !same_axes || !same_width || buffer.suboffsets().is_some() {
            return Err(PyBufferError::new_err("the buffer does not match its description"));
        }
        let shape: Vec<u64> = buffer.shape()[..axes].iter().map(|&length| length as u64).collect();
        let array_type = ArrayType::new(dtype, &shape).map_err(raise)?;
        let endian = if big_endian { Endian::Big } else { Endian::Little };
        Ok(Self { buffer, array_type, endian })
    }

    pub fn view(&self) -> PyResult<View<'_>> {
        let first = self.buffer.buf_ptr().cast_const().cast();
        // SAFETY: the shape, strides and element width are those of the buffer, which keeps
        // every element readable for as long as `self` is borrowed.
        let view = unsafe { View::from_raw_parts(first, self.array_type.clone(), self.strides()) };
        Ok(view.map_err(raise)?.with_endian(self.endian))
    }

    pub fn view_mut(&mut self) -> PyResult<ViewMut<'_>> {
        if self.buffer.readonly() {
            return Err(PyBufferError::new_err("the buffer is read-only"));
        }
        let first = self.buffer.buf_ptr().cast();
        // SAFETY: as in `view`; the buffer is writable, and `linquant._array.decoding` refuses one
        // that overlaps the stream.
        let view =
            unsafe { ViewMut::from_raw_parts(first, self.array_type.clone(), self.strides()) };
        Ok(view.map_err(raise)?.with_endian(self.endian))
    }

    fn strides(&self) -> &[isize] {
        &self.buffer.strides()[..self.array_type.shape().len()]
    }
}

/// The bytes of a contiguous buffer.
pub fn contiguous_bytes(buffer: &PyUntypedBuffer) -> PyResult<&[u8]> {
    if buffer.len_bytes() == 0 {
        return Ok(&[]);
    }
    if !buffer.is_c_contiguous() {
        return Err(PyBufferError::new_err("the buffer is not contiguous"));
    }
    // SAFETY: a contiguous buffer is this many readable bytes, kept for as long as it is held.
    Ok(unsafe { std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes()) })
}

/// As `linquant._array.elements.empty`, which is only called to word a failure: it costs as much again.
pub fn new_array<'py>(py: Python<'py>, array_type: &ArrayType) -> PyResult<Bound<'py, PyAny>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static DTYPES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // The last type, and the arguments for it. It is never awaited, so a fork cannot leave us stuck.
    static LAST: Mutex<Option<(ArrayType, Py<PyTuple>)>> = Mutex::new(None);
    let name = || array_type.element().to_string();
    let known = LAST.try_lock().ok().and_then(|last| {
        last.as_ref().filter(|last| last.0 == *array_type).map(|last| last.1.bind(py).clone())
    });
    let arguments = match known {
        Some(arguments) => arguments,
        None => {
            let dtype = DTYPES.import(py, ARRAYS, "numpy_dtype")?.call1((name(),))?;
            let arguments = (PyTuple::new(py, array_type.shape())?, dtype).into_pyobject(py)?;
            if let Ok(mut last) = LAST.try_lock() {
                *last = Some((array_type.clone(), arguments.clone().unbind()));
            }
            arguments
        }
    };
    (EMPTY.import(py, "numpy", "empty")?.call1(arguments))
        .or_else(|_| py.import(ARRAYS)?.call_method1("empty", (name(), array_type.shape())))
}

/// The bytes of a C-contiguous NumPy array of any dtype. It costs a fraction of [`Elements`].
///
/// # Safety
/// Nothing else may use the array while the bytes are borrowed.
#[expect(clippy::mut_from_ref, reason = "Python objects are only ever shared")]
pub unsafe fn new_array_bytes<'a>(array: &'a Bound<'_, PyAny>) -> PyResult<&'a mut [u8]> {
    let mut buffer = ffi::Py_buffer::new();
    // SAFETY: this request is only granted for `len` writable bytes in a row. An array's memory
    // is never null, and lasts as long as the array does, whether or not a buffer is held.
    unsafe {
        if ffi::PyObject_GetBuffer(array.as_ptr(), &mut buffer, ffi::PyBUF_WRITABLE) != 0 {
            return Err(PyErr::fetch(array.py()));
        }
        let bytes = std::slice::from_raw_parts_mut(buffer.buf.cast(), buffer.len as usize);
        ffi::PyBuffer_Release(&mut buffer);
        Ok(bytes)
    }
}
