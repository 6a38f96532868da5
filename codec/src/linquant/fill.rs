//! Fill values: between their spelling in JSON and their bits.

use alloc::{format, vec::Vec};

use serde_json::Value;

use super::scalar::Scalar;
use crate::dtype::{Dtype, Number};
use crate::error::{Result, ensure, error};

pub const MAX_FILLS: usize = 4;

/// One number, as it is spelled.
enum Spelling {
    Integer(i128),
    Float(f64),
    Nan,
    Bits { value: u64, digits: usize },
}

impl Spelling {
    fn parse(value: &Value) -> Result<Self> {
        let spelling = match value {
            Value::Bool(truth) => Some(Self::Integer((*truth).into())),
            Value::Number(number) => {
                number.as_i128().map(Self::Integer).or(number.as_f64().map(Self::Float))
            }
            Value::String(text) => match text.as_str() {
                "NaN" => Some(Self::Nan),
                "Infinity" => Some(Self::Float(f64::INFINITY)),
                "-Infinity" => Some(Self::Float(f64::NEG_INFINITY)),
                _ => text.strip_prefix("0x").filter(|hex| !hex.starts_with('+')).and_then(|hex| {
                    let value = u64::from_str_radix(hex, 16).ok()?;
                    Some(Self::Bits { value, digits: hex.len() })
                }),
            },
            _ => None,
        };
        spelling.ok_or_else(|| {
            error!(
                InvalidConfig,
                "a `fill_value` is a number, \"NaN\", \"Infinity\", \"-Infinity\", \"0x\" and its \
                 bits, or a [real, imaginary] pair of those, not {value}"
            )
        })
    }

    fn bits(self, scalar: Scalar) -> Option<u64> {
        let holds = |value: i128| {
            let bits = value as u64 & scalar.mask();
            let in_range = scalar.number != Number::Truth || bits <= 1;
            (in_range && scalar.to_integer(bits) == value).then_some(bits)
        };
        match self {
            Self::Bits { value, digits } => {
                let valid = scalar.number != Number::Truth || value <= 1;
                (valid && digits == 2 * scalar.bytes).then_some(value)
            }
            Self::Nan => scalar.is_float().then(|| quiet_nan(scalar)),
            Self::Integer(value) if scalar.is_float() => Some(round(scalar, value as f64)),
            Self::Float(value) if scalar.is_float() => Some(round(scalar, value)),
            Self::Integer(value) => holds(value),
            Self::Float(value) => holds(value as i128).filter(|_| value as i128 as f64 == value),
        }
    }
}

fn quiet_nan(scalar: Scalar) -> u64 {
    scalar.exponent_mask() | scalar.exponent_mask() >> 1
}

/// Rounds once. The 16-bit floats are reached through `f32`, so that step must round to odd.
fn round(scalar: Scalar, value: f64) -> u64 {
    let mut single = value as f32;
    if scalar.bytes != 2 || f64::from(single) == value || single.to_bits() & 1 == 1 {
        return scalar.round(value);
    }
    single = if f64::from(single) < value { single.next_up() } else { single.next_down() };
    scalar.round(single.into())
}

/// The parts of a fill: one, or two if it is spelled as a complex number.
fn parts(fill: &Value) -> &[Value] {
    match fill {
        Value::Array(pair) if pair.len() == 2 => pair,
        _ => core::slice::from_ref(fill),
    }
}

fn fills(fill_value: &Value, complex: bool) -> &[Value] {
    match fill_value {
        Value::Null => &[],
        Value::Array(list) if !complex || list.len() != 2 || list.iter().any(Value::is_array) => {
            list
        }
        _ => core::slice::from_ref(fill_value),
    }
}

/// Checks what can be checked without a dtype.
pub fn check_spelling(fill_value: &Value) -> Result<()> {
    let fills = fills(fill_value, false);
    let count = fills.len();
    ensure!(
        count <= MAX_FILLS,
        InvalidConfig,
        "`fill_value` lists at most {MAX_FILLS} values, not {count}"
    );
    fills.iter().flat_map(parts).try_for_each(|part| Spelling::parse(part).map(drop))
}

/// The distinct fills as little-endian elements, back to back.
pub fn to_bytes(fill_value: &Value, dtype: Dtype) -> Result<Vec<u8>> {
    let (scalar, components) = (Scalar::of(dtype), dtype.components() as usize);
    let mut bytes: Vec<u8> = Vec::new();
    for fill in fills(fill_value, components == 2) {
        let unfit = || error!(InvalidConfig, "{dtype} cannot hold the `fill_value` {fill}");
        if parts(fill).len() > components {
            return Err(unfit());
        }
        let mut element = Vec::new();
        for part in parts(fill) {
            scalar.push(Spelling::parse(part)?.bits(scalar).ok_or_else(unfit)?, &mut element);
        }
        element.resize(components * scalar.bytes, 0);
        if !bytes.chunks(element.len()).any(|earlier| earlier == element) {
            bytes.extend(element);
        }
    }
    Ok(bytes)
}

/// The inverse of [`to_bytes`].
pub fn to_json(bytes: &[u8], dtype: Dtype) -> Value {
    let scalar = Scalar::of(dtype);
    let one_or_list = |mut items: Vec<Value>| match items.len() {
        0 | 1 => items.pop().unwrap_or_default(),
        _ => Value::Array(items),
    };
    let element = |element: &[u8]| {
        one_or_list(element.chunks(scalar.bytes).map(|part| spell(scalar, part)).collect())
    };
    one_or_list(bytes.chunks(scalar.bytes * dtype.components() as usize).map(element).collect())
}

fn spell(scalar: Scalar, bytes: &[u8]) -> Value {
    let bits = scalar.read(bytes);
    match scalar.number {
        Number::Truth => (bits != 0).into(),
        Number::Unsigned => bits.into(),
        Number::Signed => (scalar.to_integer(bits) as i64).into(),
        _ if scalar.is_finite(bits) => scalar.to_f64(bits).into(),
        _ if bits == quiet_nan(scalar) => "NaN".into(),
        _ if bits == scalar.exponent_mask() => "Infinity".into(),
        _ if bits == scalar.exponent_mask() | scalar.sign_bit() => "-Infinity".into(),
        _ => format!("0x{bits:00$x}", 2 * scalar.bytes).into(),
    }
}
