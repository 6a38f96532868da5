//! `liblinquant`: the C API, and the HDF5 filter, which `linquant-hdf5` brings.

mod api;
mod warnings;
