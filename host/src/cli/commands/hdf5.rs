//! `linquant hdf5`: what other programs need to use the HDF5 filter.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::cli::failure::explain_plainly;
use crate::cli::options::fill;
use crate::cli::options::spelling;
use crate::cli::report::Report;
use crate::{Config, Sandbox, hdf5};

#[derive(Subcommand)]
pub enum Hdf5Command {
    /// Print the folder for HDF5_PLUGIN_PATH
    Path,
    /// Print the filter and its parameters, as `nccopy -F` takes them
    Filter(Box<FilterArgs>),
}

#[derive(Args)]
pub struct FilterArgs {
    /// Keep every finite value within E; 0 is lossless
    #[arg(long, value_name = "E", value_parser = spelling::absolute_bound)]
    #[arg(allow_hyphen_values = true)]
    abs_error: Option<Value>,
    /// Keep every finite value within P times its own size; with --abs-error, within the larger of
    /// the two
    #[arg(long, value_name = "P", value_parser = spelling::share, allow_hyphen_values = true)]
    pointwise_error: Option<f64>,
    /// Trade speed for size; the values stay the same [default: fast]
    #[arg(long, ignore_case = true, value_parser = ["plain", "fast", "small", "smallest"])]
    packing: Option<String>,
    /// A value that means "missing" and is kept exactly; up to four times
    #[arg(long = "fill-value", value_name = "V", value_parser = fill::parse)]
    #[arg(allow_hyphen_values = true)]
    fills: Vec<Value>,
    /// Keep values within these limits, such as 0,1 or 0,null
    #[arg(long, value_name = "LO,HI", value_parser = fill::parse_range)]
    #[arg(allow_hyphen_values = true)]
    valid_range: Option<Value>,
    /// Keep each tile's least and greatest values exactly [default]
    #[arg(long)]
    keep_extremes: bool,
    /// Let a tile's least and greatest values move within the bound
    #[arg(long, conflicts_with = "keep_extremes")]
    no_keep_extremes: bool,
    /// Print it as `h5repack -f` takes it
    #[arg(long, conflicts_with = "json")]
    h5repack: bool,
    // These are taken so that the refusal can give its reason.
    #[arg(long, hide = true, allow_hyphen_values = true)]
    rel_error: Option<String>,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    bits: Option<String>,
    #[arg(long, hide = true)]
    transform: Option<String>,
}

pub fn run(command: &Hdf5Command, plugin_folder: Option<PathBuf>) -> Result<Report> {
    match command {
        Hdf5Command::Path => path(plugin_folder.as_deref()),
        Hdf5Command::Filter(args) => filter(args),
    }
}

fn path(plugin_folder: Option<&Path>) -> Result<Report> {
    let folder = plugin_folder.map(Path::to_string_lossy).ok_or_else(|| {
        anyhow!(
            "this linquant comes without the HDF5 filter's library; install the Python package, \
             whose `linquant` command has it, or the C library, as docs/hdf5.md describes"
        )
    })?;
    Ok(Report::new(folder.to_string(), json!({ "path": folder })))
}

fn filter(args: &FilterArgs) -> Result<Report> {
    let settings = json!({
        "abs_error": args.abs_error,
        "pointwise_error": args.pointwise_error,
        "rel_error": args.rel_error,
        "bits": args.bits,
        "transform": args.transform,
        "packing": args.packing.as_deref().unwrap_or("fast").to_lowercase(),
        "fill_value": args.fills,
        "valid_range": args.valid_range,
        "keep_extremes": args.keep_extremes || !args.no_keep_extremes,
    });
    let sandbox = Sandbox::new().map_err(explain_plainly)?;
    let config = Config::from_json(settings.to_string());
    let words = hdf5::parameters(&sandbox, &config).map_err(explain_plainly)?;
    let (id, list) =
        (hdf5::FILTER_ID, words.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
    let text = if args.h5repack {
        format!("UD={id},0,{},{list}", words.len())
    } else {
        format!("{id},{list}")
    };
    // No dataset is known yet, and float32 is the usual dtype.
    let resolved = sandbox.resolve(&config, crate::Dtype::Float32, None);
    let notes = resolved.map(|resolved| resolved.warnings().to_vec()).unwrap_or_default();
    Ok(Report::new(text, json!({ "id": id, "parameters": words })).with_notes(notes))
}
