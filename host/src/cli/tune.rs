//! `linquant tune`.

use std::io;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::TuneArgs;
use super::array_file::ArrayFile;
use super::compare::measure::measure;
use super::compare::missing::{self, Bits};
use super::compare::statistics::Statistics;
use super::failure::usage;
use super::fill;
use super::input::Input;
use super::progress::Progress;
use super::report::{self, MODE_ADVICE, Report, Sizes, array_json, merged, number_json, rounded};
use super::scratch::Scratch;
use super::stream_file::StreamFile;
use crate::{Config, Sandbox};

/// How many powers of ten are tried, from the first that is at most a tenth of the range.
const DECADES: i32 = 5;

/// What one bound gave.
struct Trial {
    bound: f64,
    fast_bytes: u64,
    small_bytes: u64,
    statistics: Statistics,
}

struct Tuner {
    sandbox: Sandbox,
    array: ArrayFile,
    fill_value: Value,
    fills: Vec<Bits>,
}

pub fn run(args: &TuneArgs) -> Result<Report> {
    let file = ArrayFile::open(Input::open(&args.input)?.into_seekable()?, &args.raw)?;
    let (dtype, array_type) = (file.dtype, file.array_type.clone());
    let name = file.input.name().to_owned();
    let fill_value = fill::setting(&args.fills.values, Some(dtype)).unwrap_or_default();
    let fills = missing::fills(&fill_value, dtype)?;
    let sandbox = args.sandbox.load()?;
    if let Err(error) = sandbox.config_schema("linquant") {
        return Err(usage!("`tune` tries the `linquant` codec: {error}; drop --component"));
    }
    let mut tuner = Tuner { sandbox, array: file, fill_value, fills };

    let lossless = tuner.try_bound(0.0, "lossless")?;
    let half_range = lossless.statistics.half_range();
    let mut trials = Vec::new();
    for bound in bounds(half_range, lossless.statistics.is_integer()) {
        trials.push(tuner.try_bound(bound, &format!("abs-error {}", rounded(bound, 1)))?);
    }
    trials.push(lossless);

    let header = [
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
    let (mut lines, mut rows) = (vec![header.map(str::to_owned)], Vec::new());
    for Trial { bound, fast_bytes, small_bytes, statistics } in trials {
        let relative = if bound == 0.0 { 0.0 } else { bound / 2.0 / half_range };
        let [fast, small] =
            [fast_bytes, small_bytes].map(|bytes| Sizes { array_type: &array_type, bytes });
        let bits =
            |sizes: &Sizes| sizes.bits_per_value().map_or("-".into(), |bits| format!("{bits:.2}"));
        let ratio = |sizes: &Sizes| format!("{:.1}", sizes.ratio());
        let [max_error, rmse, psnr] = statistics.texts();
        let (absolute, share) = (rounded(bound, 1), rounded(relative, 2));
        lines.push([
            absolute,
            share,
            bits(&fast),
            ratio(&fast),
            bits(&small),
            ratio(&small),
            max_error,
            rmse,
            psnr,
        ]);
        let row = json!({ "abs_error": bound, "rel_error": relative, "fast": fast.json(), "small": small.json() });
        rows.push(merged([row, statistics.json()]));
    }
    let range = 2.0 * half_range;
    let text = format!(
        "{name}: {array_type}, range {}. Bits are per value, for each --packing.\n\n{}\n\n{MODE_ADVICE}",
        rounded(range, 6),
        report::table(&lines, 0),
    );
    Ok(Report::new(
        text,
        array_json(&array_type, [json!({ "range": number_json(range), "rows": rows })]),
    ))
}

/// Round bounds, largest first. Those that would be lossless are left out.
fn bounds(half_range: f64, is_integer: bool) -> impl Iterator<Item = f64> {
    let first = (half_range > 0.0).then(|| (half_range / 5.0).log10().floor().max(-400.0) as i32);
    let exponents = first.into_iter().flat_map(|first| (0..DECADES).map(move |step| first - step));
    // Parsing gives the float that a user gets by typing the bound, which `powi` may not.
    let powers = exponents.filter_map(|exponent| format!("1e{exponent}").parse().ok());
    powers.filter(move |&bound| if is_integer { bound >= 1.0 } else { bound > 0.0 })
}

impl Tuner {
    /// Encodes with both packings, and measures what one of them decodes to.
    fn try_bound(&mut self, bound: f64, task: &str) -> Result<Trial> {
        let config = |packing: &str| {
            let mut config = json!({ "abs_error": bound, "packing": packing });
            if !self.fill_value.is_null() {
                config["fill_value"] = self.fill_value.clone();
            }
            Config::from_json(config.to_string())
        };
        let mut encode = |packing: &str, output: &mut dyn io::Write| {
            let sandbox = Progress::new(&format!("{task}, {packing}")).follow(self.sandbox.clone());
            self.array.encode(&sandbox, &config(packing), output)
        };
        let mut scratch = Scratch::new()?;
        let fast_bytes = encode("fast", &mut scratch)?;
        let small_bytes = encode("small", &mut io::sink())?;

        let mut stream = StreamFile::linquant(scratch.into_input("a temporary file".into())?);
        let Self { sandbox, array, fills, .. } = self;
        let array_type = array.array_type.clone();
        let mut statistics = Statistics::new(array.dtype, fills.clone());
        measure(
            [&mut |pipe| array.write_elements(pipe), &mut |pipe| {
                stream.write_elements(sandbox, pipe)
            }],
            &array_type,
            &mut statistics,
            Progress::new(&format!("{task}, measuring")),
            None,
        )?;
        Ok(Trial { bound, fast_bytes, small_bytes, statistics })
    }
}
