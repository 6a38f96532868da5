//! Sizes, errors and tables, as reports spell them.

use serde_json::{Value, json};

use crate::ArrayType;
use crate::compare::{Errors, Magnitude, Size};

/// Shown wherever a user chooses a mode.
pub const MODE_ADVICE: &str = "Unlike --abs-error and --pointwise-error, --rel-error and --bits leave seams between\nseparately encoded pieces, and drift when data is decoded and encoded again.";

/// Keeps names, and whatever a component says, from steering the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

/// A size with its bits per value and its ratio.
pub fn size_and_ratio(of: &Size) -> String {
    let Some(bits) = of.bits_per_value else { return size(of.bytes) };
    let (bits, ratio) = (rounded(bits, 4), rounded(of.ratio, 3));
    format!("{}, {bits} bits per value, ratio {ratio}", size(of.bytes))
}

/// The largest error, the RMSE and the PSNR.
pub fn errors(errors: &Errors) -> [String; 3] {
    let max_error = match errors.max_error {
        Magnitude::Integer(exact) => exact.to_string(),
        float => rounded(float.to_f64(), 6),
    };
    let psnr = errors.psnr.map_or("-".to_owned(), |decibels| format!("{decibels:.1} dB"));
    [max_error, rounded(errors.rmse, 4), psnr]
}

/// A JSON object with the dtype and shape of an array, and the keys of the other objects.
pub fn array_json<const N: usize>(array_type: &ArrayType, others: [Value; N]) -> Value {
    let own = json!({ "dtype": array_type.element().to_string(), "shape": array_type.shape() });
    let objects = std::iter::once(own).chain(others);
    Value::Object(objects.filter_map(|object| object.as_object().cloned()).flatten().collect())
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
pub fn table(rows: &[Vec<String>], left: usize) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let width = width(column);
            if column < left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Lines of a label and a value.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows: Vec<_> =
        facts.into_iter().map(|(label, value)| vec![label.to_owned(), value]).collect();
    table(&rows, 2)
}
