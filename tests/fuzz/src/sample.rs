//! Arrays and configs made from the fuzzer's bytes.

use arbitrary::{Arbitrary, Result, Unstructured};
use half::{bf16, f16};
use linquant_codec::array_type::{ArrayType, Element};
use linquant_codec::dtype::{Dtype, Number};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Debug)]
pub struct Sample {
    pub dtype: Dtype,
    pub array_type: ArrayType,
    pub data: Vec<u8>,
}

/// Between them, these lead the encoder to each kind of tile.
#[derive(Clone, Copy)]
enum Texture {
    /// A lattice.
    Slope,
    /// A trend.
    Clock,
    /// A lattice with a divisor.
    Decimals,
    /// A lattice of floats whose low bits are zero.
    Truncated(u8),
    /// A table.
    Few,
    /// A common code.
    Sentinel(u64),
    /// A split.
    Weights,
    /// Fitted codes.
    Tone(u8),
    /// A wave of bits that saturates next to a power of two, with lone zeros.
    Plateau { width: u8, short_by: u8 },
}

impl Arbitrary<'_> for Texture {
    fn arbitrary(input: &mut Unstructured) -> Result<Self> {
        Ok(match input.choose_index(9)? {
            0 => Self::Slope,
            1 => Self::Clock,
            2 => Self::Decimals,
            3 => Self::Truncated(input.arbitrary()?),
            4 => Self::Few,
            5 => Self::Sentinel(input.arbitrary()?),
            6 => Self::Weights,
            7 => Self::Tone(input.arbitrary()?),
            _ => Self::Plateau { width: input.arbitrary()?, short_by: input.arbitrary()? },
        })
    }
}

impl Texture {
    fn number(self, dtype: Dtype, start: f64, slope: f64, at: u64, noise: u64) -> u64 {
        let chance = xxh3_64(&at.to_le_bytes());
        let offset = (at + chance % noise) as f64;
        let line = |offset: f64| bits_of(dtype, start + slope * offset);
        match self {
            Self::Clock => bits_of(dtype, start + slope * at as f64 + (chance % noise) as f64),
            Self::Decimals => bits_of(dtype, (start.round() + offset) / 100.0),
            Self::Truncated(bits) => line(offset) & u64::MAX << (bits % 64),
            Self::Few => line(((chance % noise) as f64).powi(3).sqrt()),
            Self::Sentinel(bits) if at % 16 < 5 => bits,
            Self::Slope | Self::Sentinel(_) => line(offset),
            Self::Weights => bits_of(dtype, slope * (chance as i64 as f64 / 9e18).powi(3)),
            Self::Tone(pitch) => {
                bits_of(dtype, start * (at as f64 * f64::from(pitch) / 81.0).sin())
            }
            Self::Plateau { .. } if chance.is_multiple_of(256 * noise) => 0,
            Self::Plateau { width, short_by } => {
                let power = 2u64 << (u32::from(width) % dtype.component_bits());
                let top = power.wrapping_sub((short_by % 4).into());
                let wave = (at as f64 / 5.0).sin() / 2.0 + 0.5;
                if at as f64 > start.abs() { top } else { (wave * top as f64) as u64 }
            }
        }
    }
}

impl Sample {
    /// A [`Texture`], where a few numbers of any bits are strewn over runs of elements.
    pub fn new(input: &mut Unstructured, dtype: Dtype) -> Result<Self> {
        // Arrays of several tiles are slow, so they are rare.
        let mut room = if input.arbitrary::<u16>()? == 0x7105 { 200_000 } else { 1500 };
        let mut shape = Vec::new();
        for _ in 0..input.int_in_range(0..=4)? {
            shape.push(input.int_in_range(0..=room)?);
            room /= shape[shape.len() - 1].max(1);
        }
        // A wavelet needs planes, and only a large tile is cut into pieces.
        match input.arbitrary::<u8>()? {
            255 => shape = vec![input.int_in_range(257..=270)?, 256],
            170.. => {
                let [planes, rows, columns] = input.arbitrary::<[u8; 3]>()?.map(u64::from);
                shape = vec![1 + planes % 3, 8 + rows % 15, 8 + columns % 15];
            }
            _ => {}
        }
        let array_type = ArrayType::new(Element::Typed(dtype), shape).unwrap();
        let width = dtype.swap_unit() as usize;
        let count = array_type.byte_len() as usize / width;

        // Floats of any bits are mostly too large or too small to leave a pattern.
        let (start, slope, noise): (f64, f32, u8) = match input.arbitrary()? {
            Some((start, slope, noise)) => (i16::into(start), u8::into(slope), u8::min(noise, 9)),
            None => input.arbitrary()?,
        };
        let texture: Texture = input.arbitrary()?;
        let mut numbers: Vec<u64> = (0..count as u64)
            .map(|at| texture.number(dtype, start, slope.into(), at, u64::from(noise) + 1))
            .collect();
        for _ in 0..input.int_in_range(0..=24u8)?.saturating_sub(12) {
            let (from, length, step, bits): (u16, u8, u8, u64) = input.arbitrary()?;
            let places = numbers.iter_mut().skip(usize::from(from) % count.max(1));
            places.step_by(usize::from(step) + 1).take(length.into()).for_each(|it| *it = bits);
        }
        let kept = if dtype == Dtype::Bool { 1 } else { u64::MAX };
        let mut data: Vec<u8> = numbers
            .iter()
            .flat_map(|it| (it & kept).to_le_bytes().into_iter().take(width))
            .collect();
        if let Some(last) = data.last_mut().filter(|_| dtype == Dtype::Bitmask) {
            *last &= 0xff << (array_type.count().wrapping_neg() % 8);
        }
        Ok(Self { dtype, array_type, data })
    }

    /// A `linquant` config, whose fills are elements of the array.
    pub fn config(&self, input: &mut Unstructured) -> Result<Value> {
        let bound = |number: f64| if number.is_finite() { number.abs() } else { 0.0 };
        let mut config = match input.int_in_range(0..=6)? {
            0 => json!({ "abs_error": bound(input.arbitrary()?) }),
            1 => json!({ "abs_error": f64::from(input.arbitrary::<u16>()?) / 64.0 }),
            2 => json!({ "rel_error": bound(input.arbitrary::<f32>()?.into()) }),
            3 => json!({ "pointwise_error": bound(input.arbitrary()?).fract() }),
            4 => json!({
                "pointwise_error": f64::from(input.arbitrary::<u16>()?) / 65536.0,
                "abs_error": bound(input.arbitrary::<f32>()?.into()),
            }),
            5 => json!({ "abs_error": 0 }),
            _ => json!({ "bits": input.int_in_range(1..=64)? }),
        };
        config["packing"] = json!(input.choose(&PACKINGS)?);
        let takes_transform = config["bits"].is_null() && config["pointwise_error"].is_null();
        if takes_transform && input.arbitrary()? {
            config["transform"] = "wavelet".into();
        }
        let mut fills = Vec::new();
        if self.dtype.bits() > 1 && !self.data.is_empty() {
            let elements: Vec<_> = self.data.chunks(self.dtype.bits() as usize / 8).collect();
            for _ in 0..input.int_in_range(0..=4)? {
                fills.push(self.spell(input.choose(&elements)?));
            }
        }
        config["fill_value"] = fills.into();
        // With zero between them, limits cannot cross when they are rounded.
        let (low, high): (Option<f32>, Option<f32>) = input.arbitrary()?;
        config["valid_range"] =
            json!([low.map(|it| -bound(it.into())), high.map(|it| bound(it.into()))]);
        config["keep_extremes"] = input.arbitrary::<bool>()?.into();
        if self.dtype.bits() > 1 && self.array_type.count() <= 1500 && input.arbitrary()? {
            let side = |&length: &u64| input.int_in_range(length / 4 + 1..=length + 1);
            let sides: Result<Vec<_>> = self.array_type.shape().iter().map(side).collect();
            config["tile_shape"] = sides?.into();
        }
        Ok(config)
    }

    /// An element as a `fill_value`.
    pub fn spell(&self, element: &[u8]) -> Value {
        let part = |part: &[u8]| {
            let digits: String = part.iter().rev().map(|byte| format!("{byte:02x}")).collect();
            Value::from(format!("0x{digits}"))
        };
        match self.dtype.components() {
            1 => part(element),
            _ => element.chunks(element.len() / 2).map(part).collect(),
        }
    }
}

pub const PACKINGS: [&str; 4] = ["plain", "fast", "small", "smallest"];

impl Arbitrary<'_> for Sample {
    fn arbitrary(input: &mut Unstructured) -> Result<Self> {
        let dtype = *input.choose(Dtype::ALL)?;
        Self::new(input, dtype)
    }
}

fn bits_of(dtype: Dtype, value: f64) -> u64 {
    match dtype.number() {
        Number::Float { fraction_bits: 7 } => bf16::from_f64(value).to_bits().into(),
        Number::Float { fraction_bits: 10 } => f16::from_f64(value).to_bits().into(),
        Number::Float { fraction_bits: 23 } => (value as f32).to_bits().into(),
        Number::Float { .. } => value.to_bits(),
        _ => value as i128 as u64,
    }
}
