//! `linquant._core`: the host library's calls on Python buffers, with the GIL released.
//!
//! It is private to the package. Whatever concerns NumPy, Zarr or spelling is done in Python.

mod chunk;
mod elements;
mod loading;
mod sandbox;
mod stream;
mod tolerance;

use pyo3::pymodule;

#[pymodule]
mod _core {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use linquant::cli::{self, Outcome};
    use pyo3::IntoPyObjectExt;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::sandbox::Sandbox;

    #[pymodule_export]
    use crate::tolerance::beyond;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const HDF5_FILTER_ID: u32 = linquant::hdf5::FILTER_ID;

    /// Runs the `linquant` command and returns its exit status, or returns the words of `dataset`.
    #[pyfunction]
    fn run_command(
        py: Python<'_>,
        arguments: Vec<OsString>,
        hdf5_plugins: Option<PathBuf>,
    ) -> PyResult<Py<PyAny>> {
        match py.detach(|| cli::run_in_package(arguments, hdf5_plugins)) {
            Outcome::Exit(status) => status.into_py_any(py),
            Outcome::Dataset(words) => words.into_py_any(py),
        }
    }
}
