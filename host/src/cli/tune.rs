//! `linquant tune`.

use anyhow::Result;
use serde_json::json;

use super::args::TuneArgs;
use super::array_file::ArrayFile;
use super::failure::{explain_plainly, usage};
use super::input::Input;
use super::progress::Progress;
use super::report::{self, MODE_ADVICE, Report, rounded};
use super::{fill, unused};
use crate::Config;
use crate::compare::Size;
use crate::tune::{Options, Trial};

const HEADER: [&str; 9] = [
    "--abs-error",
    "--rel-error",
    "fast: bits",
    "ratio",
    "small: bits",
    "ratio",
    "max error",
    "RMSE",
    "PSNR",
];

pub fn run(args: &TuneArgs) -> Result<Report> {
    let mut file = ArrayFile::open(Input::open(&args.input)?.into_seekable()?, &args.raw)?;
    let sandbox = Progress::new("tuning").follow(args.sandbox.load()?);
    if let Err(error) = sandbox.config_schema("linquant") {
        return Err(usage!("`tune` tries the `linquant` codec: {error}; drop --component"));
    }
    let fills = json!({ "fill_value": fill::setting(&args.fills.values, Some(file.dtype)) });
    let options = Options::new().with_config(Config::from_json(fills.to_string()));
    let tuning = sandbox.tune(file.operand()?, options).map_err(explain_plainly)?;

    let lines: Vec<_> =
        [HEADER.map(str::to_owned)].into_iter().chain(tuning.rows.iter().map(cells)).collect();
    let text = format!(
        "{}: {}, range {}. Bits are per value, for each --packing.\n\n{}\n\n{MODE_ADVICE}",
        file.input.name(),
        tuning.array_type,
        rounded(tuning.range, 6),
        report::table(&lines, 0),
    );
    Ok(Report::new(text, json!(tuning))
        .with_notes(tuning.warnings)
        .with_notes(unused::endian(&args.raw, &[&file])))
}

fn cells(trial: &Trial) -> [String; HEADER.len()] {
    let bits = |size: &Size| size.bits_per_value.map_or("-".into(), |bits| format!("{bits:.2}"));
    let ratio = |size: &Size| format!("{:.1}", size.ratio);
    let [max_error, rmse, psnr] = report::errors(&trial.errors);
    [
        rounded(trial.abs_error, 1),
        rounded(trial.rel_error, 2),
        bits(&trial.fast),
        ratio(&trial.fast),
        bits(&trial.small),
        ratio(&trial.small),
        max_error,
        rmse,
        psnr,
    ]
}
