//! What a command says when it is done.

use std::io::{self, Write};

use anyhow::{Error, Result};
use serde_json::{Value, json};

use super::output::{Output, write_error};
use crate::ArrayType;

/// Shown wherever a user chooses a mode.
pub const MODE_ADVICE: &str = "Only --abs-error is free of seams between separately encoded pieces, and of drift when\ndata is decoded and encoded again.";

/// The same facts for people and for programs.
pub struct Report {
    pub text: String,
    pub json: Value,
    /// Whether standard output is taken by the data.
    pub is_aside: bool,
    /// Why the command fails, though it has something to report.
    pub failure: Option<Error>,
}

impl Report {
    pub fn new(text: String, json: Value) -> Self {
        Self { text, json, is_aside: false, failure: None }
    }

    /// Completes an output, and reports on it from its name and length.
    pub fn commit(
        output: Output,
        describe: impl FnOnce(&str, u64) -> (String, Value),
    ) -> Result<Self> {
        let (name, is_aside) = (output.name().to_owned(), output.is_stdout());
        let (text, json) = describe(&name, output.commit()?);
        Ok(Self { is_aside, ..Self::new(text, json) })
    }

    /// Prints it. In a pipeline only JSON is printed, to standard error.
    pub fn deliver(self, as_json: bool) -> Result<()> {
        let text = if as_json { format!("{:#}", self.json) } else { printable(&self.text) };
        if !self.is_aside {
            let mut stdout = io::stdout().lock();
            let printed = writeln!(stdout, "{text}").and_then(|()| stdout.flush());
            printed.map_err(|error| write_error("standard output", error))?;
        } else if as_json {
            writeln!(io::stderr(), "{text}")?;
        }
        self.failure.map_or(Ok(()), Err)
    }
}

/// Keeps names, and whatever a component says, from steering the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

/// An array beside the size of a file that holds it.
pub struct Sizes<'a> {
    pub array_type: &'a ArrayType,
    pub bytes: u64,
}

impl Sizes<'_> {
    /// `None` for an empty array.
    pub fn bits_per_value(&self) -> Option<f64> {
        let count = self.array_type.element_count();
        (count > 0).then(|| 8.0 * self.bytes as f64 / count as f64)
    }

    /// How many times the array is as large as the file.
    pub fn ratio(&self) -> f64 {
        self.array_type.byte_len() as f64 / self.bytes.max(1) as f64
    }

    pub fn text(&self) -> String {
        let Some(bits) = self.bits_per_value() else { return size(self.bytes) };
        let (bits, ratio) = (rounded(bits, 4), rounded(self.ratio(), 3));
        format!("{}, {bits} bits per value, ratio {ratio}", size(self.bytes))
    }

    pub fn json(&self) -> Value {
        json!({ "bytes": self.bytes, "bits_per_value": self.bits_per_value(), "ratio": self.ratio() })
    }
}

/// A JSON object with the dtype and shape of an array, and the keys of the other objects.
pub fn array_json<const N: usize>(array_type: &ArrayType, others: [Value; N]) -> Value {
    let own = json!({ "dtype": array_type.element().to_string(), "shape": array_type.shape() });
    merged(std::iter::once(own).chain(others))
}

/// One JSON object with the keys of several.
pub fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let entries = objects.into_iter().filter_map(|object| object.as_object().cloned());
    Value::Object(entries.flatten().collect())
}

/// A number in JSON, which has no infinities: those are spelled as Zarr spells them.
pub fn number_json(number: f64) -> Value {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => number.into(),
    }
}

pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

/// A number with at most this many significant digits, and an exponent only if it is far from 1.
pub fn rounded(number: f64, digits: usize) -> String {
    let number = format!("{number:.*e}", digits - 1).parse().unwrap_or(number) + 0.0;
    if number == 0.0 || (1e-4..1e7).contains(&f64::abs(number)) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// Lines up the cells of each column: to the left in the first `left` columns, else to the right.
pub fn table<const N: usize>(rows: &[[String; N]], left: usize) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Lines of a label and a value.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows: Vec<_> = facts.into_iter().map(|(label, value)| [label.to_owned(), value]).collect();
    table(&rows, 2)
}
