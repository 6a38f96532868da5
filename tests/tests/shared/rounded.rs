//! Arrays that suit a map or a fitted predictor. They use no maths library, so that they are the
//! same on every machine.

use linquant_codec::dtype::Dtype::{self, *};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A way in which integers come to be stored as other numbers.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    pub name: &'static str,
    pub dtype: Dtype,
    /// How far the integers stray from zero.
    pub swing: f64,
    /// The bits for an integer at a position.
    pub number: fn(i64, i64) -> u64,
}

const fn of(name: &'static str, dtype: Dtype, number: fn(i64, i64) -> u64) -> Rounding {
    Rounding { name, dtype, swing: 3000.0, number }
}

fn single(value: f64) -> u64 {
    (value as f32).to_bits().into()
}

fn int32(value: i64) -> u64 {
    (value as u32).into()
}

/// Rises with `k`, by steps that have nothing in common.
fn uneven(k: i64) -> i64 {
    (k << 20) + (hash(0, k as u64) >> 45) as i64
}

fn is_gap(at: i64) -> bool {
    at % 64 >= 45 || at % 64 < 5
}

pub const ROUNDINGS: [Rounding; 17] = [
    of("decimals", Float32, |k, _| single(k as f64 / 100.0)),
    of("decimals", Float64, |k, _| ((k + 28_000) as f64 / 100.0).to_bits()),
    of("packed", Float32, |k, _| single(k as f64 * 0.018_311_7 + 250.37)),
    of("packed", Float64, |k, _| (k as f64 * 0.001_831_172_9 + 250.371_3).to_bits()),
    of("rescaled", Int32, |k, _| int32((k as f64 * 137.31).round() as i64)),
    of("bit_rounded", Float32, |k, _| (0xc380_0000 + (k << 9)) as u64),
    of("widened", Float64, |k, _| f64::from(f32::from_bits((0x4380_0000 + k) as u32)).to_bits()),
    of("whole", Float32, |k, _| single(k as f64)),
    of("factor", Int32, |k, _| int32(37 * k + 5)),
    of("factor", Uint16, |k, _| (6 * k + 30_001) as u64),
    of("factor", Int64, |k, _| (1_000_000_007 * k - 3) as u64),
    Rounding { swing: 12.0, ..of("few", Float32, |k, _| (0x4380_0000 + uneven(k)) as u64) },
    Rounding { swing: 12.0, ..of("few", Int64, |k, _| (uneven(k) * 70_001 + k * k) as u64) },
    of("sentinel", Int32, |k, at| int32(if is_gap(at) { i32::MIN.into() } else { k })),
    of("sentinel", Int64, |k, at| if is_gap(at) { i64::MAX } else { k } as u64),
    Rounding { swing: 12.0, ..of("clock", Uint32, |k, at| int32(60_000 * (at + 1) + k)) },
    Rounding { swing: 12.0, ..of("clock", Int64, |k, at| ((1 << 60) + (at << 30) + k) as u64) },
];

impl Rounding {
    /// A walk that is drawn back towards zero, and never leaves the swing.
    pub fn integers(&self, seed: u64, count: u64) -> Vec<i64> {
        let (mut height, stride) = (0.0, (self.swing / 40.0).max(2.0));
        let step = |at| {
            height = (0.99 * height + stride * bell(seed, at)).clamp(-self.swing, self.swing);
            height.round() as i64
        };
        (0..count).map(step).collect()
    }

    pub fn numbers(&self, integers: &[i64]) -> Vec<u64> {
        (0..).zip(integers).map(|(at, &k)| (self.number)(k, at)).collect()
    }
}

fn hash(seed: u64, at: u64) -> u64 {
    xxh3_64_with_seed(&at.to_le_bytes(), seed)
}

/// Nearly normal, with a deviation of 1.
fn bell(seed: u64, at: u64) -> f64 {
    (0..12).map(|part| (hash(seed, 12 * at + part) >> 11) as f64).sum::<f64>() / (1u64 << 53) as f64
        - 6.0
}

/// Like a network's, as bfloat16, float32 or float64.
pub fn weights(dtype: Dtype, count: u64) -> Vec<u64> {
    let number = |value: f64| match dtype {
        Bfloat16 => single(value) >> 16,
        Float32 => single(value),
        _ => value.to_bits(),
    };
    (0..count).map(|at| number(0.0213 * bell(7, at))).collect()
}

/// A tone that is too high for differences to follow, with a little noise.
pub fn tone(size: f64, count: u64) -> impl Iterator<Item = i64> {
    let (mut before, mut now) = (0.0, size);
    (0..count).map(move |at| {
        (before, now) = (now, 1.13 * now - before);
        (now + size * 1e-3 * bell(3, at)) as i64
    })
}

pub struct Example {
    pub name: String,
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    pub packing: &'static str,
    pub numbers: Vec<u64>,
}

/// Short arrays which, kept exactly, take every kind that 1.0.0 lacks.
pub fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    let mut add = |name: &str, dtype, shape: &[u64], packing, numbers| {
        examples.push(Example { name: name.into(), dtype, shape: shape.into(), packing, numbers });
    };
    for (index, rounding) in ROUNDINGS.iter().enumerate() {
        let shape: &[u64] = if rounding.name == "clock" { &[240] } else { &[10, 24] };
        let numbers = rounding.numbers(&rounding.integers(1, 240));
        add(
            rounding.name,
            rounding.dtype,
            shape,
            ["fast", "small", "smallest"][index % 3],
            numbers,
        );
    }
    for dtype in [Bfloat16, Float32, Float64] {
        add("weights", dtype, &[200], "small", weights(dtype, 200));
    }
    let frames: [(_, &[u64]); 5] = [
        ("signal", &[1501]),
        ("picture", &[9, 37]),
        ("planes", &[3, 6, 19]),
        ("channels", &[8, 21, 2]),
        ("columns", &[60, 5]),
    ];
    for (name, shape) in frames {
        let numbers = tone(9e3, shape.iter().product()).map(|it| u64::from(it as u16));
        add(name, Int16, shape, "smallest", numbers.collect());
    }
    add("dropped_bits", Int64, &[9, 37], "smallest", tone(1e12, 333).map(|it| it as u64).collect());
    let holed = |(at, k)| if at % 53 < 4 { 0x7fc0_0000 } else { (0x4340_0000 + k) as u64 };
    add("holes", Float32, &[9, 37], "smallest", (0..).zip(tone(9e3, 333)).map(holed).collect());
    let tones = tone(3e5, 333).map(|k| single(k as f64 / 10.0));
    add("fitted_indices", Float32, &[9, 37], "smallest", tones.collect());
    examples
}
