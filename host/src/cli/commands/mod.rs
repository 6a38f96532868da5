//! The commands, each with its own options. The doc comments on those are the text of `--help`.

mod compare;
mod component;
mod dataset;
mod decode;
mod demo;
mod encode;
mod hdf5;
mod info;
mod sample;
mod tune;
mod verify;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

use super::failure::usage;
use super::options::args::{InfoArgs, OutputArgs};
use super::report::{self, Report};

/// Shrinks numeric arrays within an error that you choose.
#[derive(Parser)]
#[command(name = "linquant", bin_name = "linquant", version)]
#[command(
    after_help = "Exit codes: 0 success, 1 bad data or a failed check, read or write, 2 bad usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Report in JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Shrink an array
    #[command(after_help = report::MODE_ADVICE)]
    Encode(encode::EncodeArgs),
    /// Restore an array, or a region of it
    Decode(decode::DecodeArgs),
    /// Describe an encoded file and check all of it
    Info(InfoArgs),
    /// Measure how two arrays differ; each is .npy, raw or encoded
    Compare(compare::CompareArgs),
    /// Tabulate size against error, to choose a setting from
    Tune(tune::TuneArgs),
    /// Tune, shrink, check, describe or expand a whole netCDF file or Zarr store
    #[command(disable_help_flag = true, after_help = "See `linquant dataset --help`.")]
    Dataset(dataset::DatasetArgs),
    /// Help netCDF's and HDF5's tools to use linquant as a filter
    #[command(subcommand)]
    Hdf5(hdf5::Hdf5Command),
    /// Write the built-in WebAssembly component, for other hosts
    Component(OutputArgs),
    /// Run the conformance vectors on a component
    Verify(verify::VerifyArgs),
    /// Generate a global temperature field to try things on
    Sample(OutputArgs),
    /// Generate a sample, then encode, decode and compare it
    Demo(demo::DemoArgs),
}

pub fn execute(command: Command, plugin_folder: Option<PathBuf>) -> Result<Report> {
    match command {
        Command::Encode(args) => encode::run(&args),
        Command::Decode(args) => decode::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::Dataset(_) => Err(usage!("{}", dataset::HOW_TO_GET)),
        Command::Hdf5(command) => hdf5::run(&command, plugin_folder),
        Command::Component(args) => component::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Sample(args) => sample::run(&args),
        Command::Demo(args) => {
            demo::run(&args, |words| execute(Cli::try_parse_from(words)?.command, None))
        }
    }
}
