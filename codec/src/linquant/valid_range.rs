//! The setting `valid_range`: between its spelling in JSON and the numbers of a dtype.

use serde_json::Value;

use super::fill::spell;
use super::numbers::extent::Extent;
use super::numbers::scalar::Scalar;
use crate::dtype::{Dtype, Number};
use crate::error::{Result, ensure, error};

/// The low limit and the high one, each a JSON number or null.
#[derive(Clone, Default, PartialEq)]
pub struct ValidRange([Value; 2]);

impl ValidRange {
    pub fn from_json(value: Value) -> Result<Self> {
        let limit = |limit: &Value, open_end: &str| match limit {
            Value::Null | Value::Number(_) => Some(limit.clone()),
            _ => (limit == open_end).then_some(Value::Null),
        };
        let limits = match &value {
            Value::Null => return Ok(Self::default()),
            Value::Array(pair) if pair.len() == 2 => {
                limit(&pair[0], "-Infinity").zip(limit(&pair[1], "Infinity"))
            }
            _ => None,
        };
        let (low, high) = limits.ok_or_else(|| {
            error!(
                InvalidConfig,
                "`valid_range` is a low and a high limit, each a finite number or null, such as \
                 [0, 1] or [0, null], not {value}"
            )
        })?;
        // Integers beyond 2^53 may be equal as floats.
        let place = |limit: &Value| limit.as_f64().map(|float| (float, whole(limit, false)));
        ensure!(
            place(&low).zip(place(&high)).is_none_or(|(low, high)| low <= high),
            InvalidConfig,
            "the low limit of `valid_range`, {low}, is above its high limit, {high}"
        );
        Ok(Self([low, high]))
    }

    pub fn of(limits: [Option<u64>; 2], dtype: Dtype) -> Self {
        Self(limits.map(|limit| limit.map_or(Value::Null, |bits| spell(Scalar::of(dtype), bits))))
    }

    /// Null if there is no limit.
    pub fn to_json(&self) -> Value {
        if *self == Self::default() { Value::Null } else { self.0.to_vec().into() }
    }

    /// The limits, rounded inwards. Truth values have none.
    pub fn to_bits(&self, dtype: Dtype) -> Result<[Option<u64>; 2]> {
        let (scalar, [low, high]) = (Scalar::of(dtype), &self.0);
        if scalar.number == Number::Truth {
            return Ok([None; 2]);
        }
        let all = Extent::finite(scalar);
        let rounded = |limit: &Value, up: bool, open_end: u64| match limit {
            Value::Null => Some(open_end),
            _ if scalar.is_float() => round_float(limit, scalar, up),
            _ => round_integer(limit, scalar, up),
        };
        match (rounded(low, true, all.min), rounded(high, false, all.max)) {
            (Some(min), Some(max)) if scalar.rank(min) <= scalar.rank(max) => {
                Ok([(!low.is_null()).then_some(min), (!high.is_null()).then_some(max)])
            }
            _ => Err(error!(
                InvalidConfig,
                "no {dtype} lies within the `valid_range` {}: its limits cross when they are \
                 rounded inwards",
                self.to_json()
            )),
        }
    }
}

/// The nearest integer `up` or down from a number.
fn whole(limit: &Value, up: bool) -> i128 {
    let float = limit.as_f64().unwrap_or_default();
    let exact = limit.as_number().and_then(serde_json::Number::as_i128);
    exact.unwrap_or(if up { libm::ceil(float) } else { libm::floor(float) } as i128)
}

fn round_integer(limit: &Value, scalar: Scalar, up: bool) -> Option<u64> {
    let (wanted, all) = (whole(limit, up), Extent::finite(scalar));
    let held = wanted.clamp(scalar.to_integer(all.min), scalar.to_integer(all.max));
    (held == wanted || (held > wanted) == up).then_some(held as u64 & scalar.mask())
}

fn round_float(limit: &Value, scalar: Scalar, up: bool) -> Option<u64> {
    let (wanted, all) = (limit.as_f64()?, Extent::finite(scalar));
    let near = scalar.round(wanted.clamp(scalar.to_f64(all.min), scalar.to_f64(all.max)));
    let value = scalar.to_f64(near);
    let order = match limit.is_f64() || value != wanted {
        true => value.partial_cmp(&wanted)?,
        false => (value as i128).cmp(&whole(limit, up)),
    };
    let step = match up {
        true => i64::from(order.is_lt()),
        false => -i64::from(order.is_gt()),
    };
    let bits = scalar.with_rank(scalar.rank(near).wrapping_add_signed(step));
    scalar.is_finite(bits).then_some(scalar.without_negative_zero(bits))
}
