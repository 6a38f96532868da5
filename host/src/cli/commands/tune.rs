//! `linquant tune`.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::Config;
use crate::cli::failure::{explain_plainly, usage};
use crate::cli::files::array_file::{self, ArrayFile};
use crate::cli::files::input::Input;
use crate::cli::options::args::{ConstraintArgs, RawArgs, SandboxArgs};
use crate::cli::report::progress::Progress;
use crate::cli::report::{self, MODE_ADVICE, Report, rounded};
use crate::compare::Size;
use crate::tune::{Options, Trial};

const HEADER: [&str; 13] = [
    "--abs-error",
    "--rel-error",
    "fast: bits",
    "ratio",
    "small: bits",
    "ratio",
    "smallest: bits",
    "ratio",
    "wavelet: bits",
    "ratio",
    "max error",
    "RMSE",
    "PSNR",
];
/// The columns that are left out if the wavelet applies to no trial.
const WAVELET_COLUMNS: Range<usize> = 8..10;
const WAVELET_ADVICE: &str = "\
wavelet is --transform wavelet --packing smallest, for data that is written once.
It keeps the bound too; the errors shown are those without it.

";

#[derive(Args)]
pub struct TuneArgs {
    /// A .npy file, a raw file with --dtype and --shape, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// Try --pointwise-error instead of --abs-error
    #[arg(long)]
    pub pointwise: bool,
    #[command(flatten)]
    pub constraints: ConstraintArgs,
    #[command(flatten)]
    pub raw: RawArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
}

pub fn run(args: &TuneArgs) -> Result<Report> {
    let mut file = ArrayFile::open(Input::open(&args.input)?.into_seekable()?, &args.raw)?;
    array_file::check_endian(&args.raw, &[&file])?;
    args.constraints.check_range(Some(file.dtype))?;
    let sandbox = Progress::new("tuning").follow(args.sandbox.load()?);
    if let Err(error) = sandbox.config_schema("linquant") {
        return Err(usage!("`tune` tries the `linquant` codec: {error}; drop --component"));
    }
    let given = args.constraints.settings(Some(file.dtype)).into_iter();
    let settings: Value = given.filter_map(|(key, _, value)| Some((key, value?))).collect();
    let config = Config::from_json(settings.to_string());
    let options = Options::new().with_config(config).with_pointwise(args.pointwise);
    let tuning = sandbox.tune(file.operand()?, options).map_err(explain_plainly)?;

    let mut header = HEADER;
    if args.pointwise {
        (header[0], header[1]) = ("--pointwise-error", "max pointwise");
    }
    let has_wavelet = tuning.rows.iter().any(|trial| trial.wavelet.is_some());
    let lines = [header.map(str::to_owned)].into_iter().chain(tuning.rows.iter().map(cells));
    let mut lines: Vec<_> = lines.map(Vec::from).collect();
    if !has_wavelet {
        lines.iter_mut().for_each(|line| drop(line.drain(WAVELET_COLUMNS)));
    }
    let text = format!(
        "{}: {}, range {}. Bits are per value, for each --packing.\n\n{}\n\n{}{MODE_ADVICE}",
        file.input.name(),
        tuning.array_type,
        rounded(tuning.range, 6),
        report::table(&lines, 0),
        if has_wavelet { WAVELET_ADVICE } else { "" },
    );
    Ok(Report::new(text, json!(tuning)).with_notes(tuning.warnings))
}

fn cells(trial: &Trial) -> [String; HEADER.len()] {
    let bits = |size: &Size| size.bits_per_value.map_or("-".into(), |bits| format!("{bits:.2}"));
    let ratio = |size: &Size| format!("{:.1}", size.ratio);
    let [max_error, rmse, psnr] = report::errors(&trial.errors);
    let [bound, share] = match trial.pointwise_error {
        Some(share) => [rounded(share, 1), rounded(trial.errors.max_pointwise_error, 3)],
        None => [rounded(trial.abs_error, 1), rounded(trial.rel_error, 2)],
    };
    let wavelet = trial.wavelet.as_ref().map(|it| &it.size);
    [
        bound,
        share,
        bits(&trial.fast),
        ratio(&trial.fast),
        bits(&trial.small),
        ratio(&trial.small),
        bits(&trial.smallest),
        ratio(&trial.smallest),
        wavelet.map_or("-".into(), bits),
        wavelet.map_or("-".into(), ratio),
        max_error,
        rmse,
        psnr,
    ]
}
