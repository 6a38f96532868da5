//! Tests of the real `linquant` binary, run as a user runs it.

#![cfg(all(unix, feature = "cli"))]

mod array_files;
mod codecs;
mod compare;
mod folder;
mod manual;
mod options;
mod output;
mod regions;
mod sandbox;
#[cfg(target_os = "linux")]
mod streaming;
#[cfg(target_os = "linux")]
mod terminal;
