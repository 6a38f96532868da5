//! Tests of the real `linquant` binary, run as a user runs it.

#![cfg(all(unix, feature = "cli"))]

mod array_files;
mod bounds;
mod codecs;
mod comparing;
mod datasets;
mod folder;
mod hdf5_filter;
mod manual;
mod notes;
mod options;
mod output;
mod permissions;
mod regions;
mod requirements;
mod sandbox;
#[cfg(target_os = "linux")]
mod streaming;
#[cfg(target_os = "linux")]
mod terminal;
mod wavelet;
