//! `liblinquant`: the C API, and the HDF5 filter.

mod default_sandbox;
