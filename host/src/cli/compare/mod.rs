//! `linquant compare`.

mod canvas;
pub mod measure;
pub mod missing;
mod operand;
mod plot;
mod slice;
pub mod statistics;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use self::measure::measure;
use self::operand::Operand;
use self::slice::Slice;
use self::statistics::Statistics;
use super::args::CompareArgs;
use super::config::Settings;
use super::failure::usage;
use super::input::{Input, is_pipe_name};
use super::output::Output;
use super::progress::Progress;
use super::report::{self, Report, Sizes, array_json};
use crate::Dtype;

pub fn run(args: &CompareArgs) -> Result<Report> {
    if is_pipe_name(&args.a) && is_pipe_name(&args.b) {
        return Err(usage!(
            "only one array can come from standard input; name a file for the other"
        ));
    }
    let settings = Settings::new(&args.codec, &args.raw, &args.sandbox)?;
    let sandbox = args.sandbox.load()?;
    let mut a = Operand::open(Input::open(&args.a)?, false, args, &settings, &sandbox)?;
    let mut b = Operand::open(Input::open(&args.b)?, true, args, &settings, &sandbox)?;
    let array_type = a.array_type().clone();
    if array_type != *b.array_type() {
        bail!(
            "{} holds {array_type}, but {} holds {}; compare arrays of one dtype and shape",
            a.input().name(),
            b.input().name(),
            b.array_type()
        );
    }
    let dtype = array_type.element().dtype().context("opaque elements have no difference")?;

    let mut fills = Vec::new();
    for setting in [&settings.fill_value(dtype), a.fill_value(), b.fill_value()] {
        fills.extend(missing::fills(setting, dtype)?);
    }
    let mut plot = None;
    if let Some(path) = &args.plot {
        ensure!(
            array_type.element_count() > 0,
            "the arrays are empty, so there is nothing to draw; drop --plot"
        );
        let output = Output::create(path, args.force, &[&args.a, &args.b])?;
        plot = Some((output, Slice::new(array_type.shape())));
    }

    let mut statistics = Statistics::new(dtype, fills);
    measure(
        [&mut |pipe| a.write_elements(&sandbox, pipe), &mut |pipe| {
            b.write_elements(&sandbox, pipe)
        }],
        &array_type,
        &mut statistics,
        Progress::new("comparing"),
        plot.as_mut().map(|(_, slice)| slice),
    )?;

    let mut report = describe(&a, &b, &statistics);
    if let Some((mut output, slice)) = plot {
        draw(&slice, [&a, &b], dtype, &statistics).write_png(&mut output)?;
        report.is_aside = output.is_stdout();
        output.commit()?;
    }
    Ok(report)
}

fn sizes(operand: &Operand) -> Sizes<'_> {
    Sizes { array_type: operand.array_type(), bytes: operand.input().size() }
}

fn describe(a: &Operand, b: &Operand, statistics: &Statistics) -> Report {
    let Statistics { identical, missing, mismatched, .. } = *statistics;
    let [max_error, rmse, psnr] = statistics.texts();
    let file = |operand: &Operand| format!("{}: {}", operand.input().name(), sizes(operand).text());
    let text = report::facts([
        ("array", a.array_type().to_string()),
        ("A", file(a)),
        ("B", file(b)),
        ("max error", max_error),
        ("RMSE", rmse),
        ("PSNR", psnr),
        ("missing", format!("{missing} alike in both, {mismatched} that differ")),
        ("identical", if identical { "yes" } else { "no" }.to_owned()),
    ]);
    let facts = json!({
        "a": sizes(a).json(),
        "b": sizes(b).json(),
        "identical": identical,
        "missing": missing,
        "mismatched": mismatched,
    });
    Report::new(text, array_json(a.array_type(), [facts, statistics.json()]))
}

fn draw(
    slice: &Slice,
    [a, b]: [&Operand; 2],
    dtype: Dtype,
    statistics: &Statistics,
) -> canvas::Canvas {
    let part = if dtype.components() == 2 { "the real part of " } else { "" };
    let [max_error, rmse, psnr] = statistics.texts();
    let heading = [
        format!("{}, showing {part}{}", a.array_type(), slice.label),
        format!(
            "Whole array: max error {max_error}, RMSE {rmse}, PSNR {psnr}. B: {}",
            sizes(b).text()
        ),
    ];
    let titles = [format!("A: {}", a.input().name()), format!("B: {}", b.input().name())];
    plot::draw(slice, [&heading[0], &heading[1]], [&titles[0], &titles[1], "Error: B - A"])
}
