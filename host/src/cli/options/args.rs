//! The options that several commands share. The doc comments here are the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::Value;

use super::fill;
use super::spelling::{self, Shape};
use crate::cli::failure::{explain_plainly, no_effect};
use crate::{ArrayType, Dtype, Endian, Limits, Sandbox};

#[derive(Args)]
pub struct OutputArgs {
    /// The file to write, or - for standard output
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
    /// Replace OUT if it exists
    #[arg(short, long)]
    pub force: bool,
}

#[derive(Args)]
pub struct InfoArgs {
    /// An encoded file, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[command(flatten)]
    pub codec: CodecArgs,
    #[command(flatten)]
    pub raw: RawArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
}

#[derive(Args)]
pub struct CodecArgs {
    /// Keep every finite value within E; 0 is lossless
    #[arg(long, value_name = "E", group = "mode", value_parser = spelling::absolute_bound)]
    #[arg(allow_hyphen_values = true, help_heading = "Codec")]
    pub abs_error: Option<Value>,
    /// Keep every finite value within P times its own size, such as 0.01 for 1%; with --abs-error,
    /// within the larger of the two
    #[arg(long, value_name = "P", value_parser = spelling::share)]
    #[arg(allow_hyphen_values = true, help_heading = "Codec")]
    pub pointwise_error: Option<f64>,
    /// Keep every finite value within R times the array's range
    #[arg(long, value_name = "R", group = "mode", value_parser = spelling::bound)]
    #[arg(allow_hyphen_values = true, help_heading = "Codec")]
    pub rel_error: Option<f64>,
    /// Quantise linearly to N bits, 1 to 64
    #[arg(long, value_name = "N", group = "mode", value_parser = spelling::bits)]
    #[arg(allow_negative_numbers = true, help_heading = "Codec")]
    pub bits: Option<u32>,
    /// Trade speed for size; the values stay the same [default: plain with --bits, else fast]
    #[arg(long, ignore_case = true, value_parser = ["plain", "fast", "small", "smallest"])]
    #[arg(help_heading = "Codec")]
    pub packing: Option<String>,
    /// Shrink smooth fields of floats further, if they are written once: close values may swap, and
    /// encoding again adds error; with --abs-error or --rel-error
    #[arg(long, ignore_case = true, value_parser = ["wavelet"], help_heading = "Codec")]
    pub transform: Option<String>,
    #[command(flatten)]
    pub constraints: ConstraintArgs,
    /// All but linquant write bare streams: decode them with the same options [default: linquant]
    #[arg(long, ignore_case = true, help_heading = "Codec")]
    pub codec: Option<Codec>,
    /// Any config: a JSON object, or a file that holds one
    #[arg(long, value_name = "JSON", help_heading = "Codec")]
    pub config: Option<String>,
}

// The settings that go with any mode and packing.
#[derive(Args)]
pub struct ConstraintArgs {
    /// A value that means "missing" and is kept exactly, such as -9999 or netCDF's
    /// 9.969209968386869e36; up to four times
    #[arg(long = "fill-value", value_name = "V", value_parser = fill::parse)]
    #[arg(allow_hyphen_values = true, help_heading = "Codec")]
    pub fills: Vec<Value>,
    /// Keep values within these limits, such as 0,1 or 0,null; the limits and any value outside
    /// them come back exactly
    #[arg(long, value_name = "LO,HI", value_parser = fill::parse_range)]
    #[arg(allow_hyphen_values = true, help_heading = "Codec")]
    pub valid_range: Option<Value>,
    /// Keep each tile's least and greatest values exactly, with nothing beyond them
    #[arg(long, help_heading = "Codec")]
    pub keep_extremes: bool,
    /// The side of a tile along each axis, such as 256,256; a region reads whole tiles
    #[arg(long, value_name = "SIDES", allow_hyphen_values = true, help_heading = "Codec")]
    pub tile_shape: Option<Shape>,
}

#[derive(Args)]
pub struct RawArgs {
    /// The type of an element, such as float32 or int16
    #[arg(long, value_parser = spelling::dtype, help_heading = "Raw arrays")]
    pub dtype: Option<Dtype>,
    /// The lengths of the axes in C order, such as 721,1440
    #[arg(long, allow_hyphen_values = true, help_heading = "Raw arrays")]
    pub shape: Option<Shape>,
    /// The byte order of a raw array [default: little], and of a `bytes` stream
    #[arg(long, value_name = "little|big", value_parser = spelling::endian)]
    #[arg(help_heading = "Raw arrays")]
    pub endian: Option<Endian>,
}

#[derive(Args)]
pub struct SandboxArgs {
    /// Run this component instead of the built-in one
    #[arg(long, value_name = "FILE.wasm", help_heading = "Sandbox")]
    pub component: Option<PathBuf>,
    #[command(flatten)]
    pub guard: GuardArgs,
}

#[derive(Args)]
pub struct GuardArgs {
    /// Refuse the component unless it has this SHA-256
    #[arg(long, value_name = "HEX", requires = "component", value_parser = spelling::sha256)]
    #[arg(help_heading = "Sandbox")]
    pub sha256: Option<String>,
    /// The most threads to use [default: one per core, up to 16]
    #[arg(long, value_name = "N", help_heading = "Sandbox")]
    pub threads: Option<usize>,
    /// The most memory for each thread's instance of the component, such as 256MiB
    #[arg(long, value_name = "SIZE", value_parser = spelling::size, help_heading = "Sandbox")]
    pub max_memory: Option<u64>,
    /// The most time that the component may run, per 64 MiB of array; 0 is no limit
    #[arg(long, value_name = "SECONDS", value_parser = spelling::seconds)]
    #[arg(allow_negative_numbers = true, help_heading = "Sandbox")]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Codec {
    Linquant,
    LinearQuantize,
    Bytes,
    Packbits,
}

impl ConstraintArgs {
    /// Refuses a `--valid-range` that would limit nothing in an array of this dtype.
    pub fn check_range(&self, dtype: Option<Dtype>) -> Result<()> {
        let Some(limits) = &self.valid_range else { return Ok(()) };
        let reason = match dtype {
            Some(Dtype::Bool | Dtype::Bitmask) => "truth values have no limits",
            _ if !limits[0].is_number() && !limits[1].is_number() => "both of its ends are open",
            _ => return Ok(()),
        };
        Err(no_effect("--valid-range", reason))
    }

    /// The key of each setting, its option, and its value if that was given.
    pub fn settings(
        &self,
        dtype: Option<Dtype>,
    ) -> [(&'static str, &'static str, Option<Value>); 4] {
        [
            ("fill_value", "--fill-value", fill::setting(&self.fills, dtype)),
            ("valid_range", "--valid-range", self.valid_range.clone()),
            ("keep_extremes", "--keep-extremes", self.keep_extremes.then_some(true.into())),
            ("tile_shape", "--tile-shape", self.tile_shape.clone().map(|sides| sides.0.into())),
        ]
    }
}

impl RawArgs {
    /// Whether those of `--dtype` and `--shape` that were given describe this type.
    pub fn agrees_with(&self, array_type: &ArrayType) -> bool {
        self.dtype.is_none_or(|dtype| Some(dtype) == array_type.element().dtype())
            && self.shape.as_ref().is_none_or(|shape| shape.0 == array_type.shape())
    }
}

impl SandboxArgs {
    pub fn load(&self) -> Result<Sandbox> {
        self.guard.load(self.component.as_ref())
    }
}

impl GuardArgs {
    /// Loads a component, or the built-in one, under these limits.
    pub fn load(&self, component: Option<&PathBuf>) -> Result<Sandbox> {
        let mut limits = Limits::default();
        if let Some(bytes) = self.max_memory {
            limits = limits.with_memory(bytes);
        }
        if let Some(timeout) = self.timeout {
            limits = limits.with_timeout(Some(timeout).filter(|timeout| !timeout.is_zero()));
        }
        let mut loader = Sandbox::loader().with_limits(limits);
        if let Some(sha256) = &self.sha256 {
            loader = loader.with_sha256(sha256);
        }
        let sandbox = match component {
            Some(path) => loader.load_file(path),
            None => loader.load_builtin(),
        };
        let sandbox = sandbox.map_err(explain_plainly);
        Ok(sandbox?.with_threads(self.threads.unwrap_or(0)))
    }
}
