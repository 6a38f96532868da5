//! What streams cost.

use linquant_codec::dtype::Dtype;
use linquant_tests::fields;
use ndarray::{ArrayViewD, IxDyn, Slice};
use serde_json::{Value, json};

use super::inputs::Dice;
use super::{PACKINGS, Sample};

fn size(field: ArrayViewD<f32>, config: Value) -> usize {
    let shape = field.shape().iter().map(|&length| length as u64).collect();
    let numbers = field.iter().map(|value| value.to_bits().into()).collect();
    Sample { dtype: Dtype::Float32, shape, numbers }.encode(&config).len()
}

#[test]
fn plain_costs_its_bits_and_under_half_a_percent_more() {
    let field = fields::generated();
    for bits in [1, 7, 12, 16, 23] {
        let share = 8.0 * size(field.view(), json!({"bits": bits})) as f64 / field.len() as f64;
        assert!((1.0..1.005).contains(&(share / f64::from(bits))), "{share} for {bits}");
    }
}

#[test]
fn a_lone_tile_of_noise_has_at_most_40_bytes_of_overhead() {
    let mut dice = Dice::new(1);
    let numbers = (0..1 << 16).map(|_| dice.bits()).collect();
    let noise = Sample { dtype: Dtype::Float64, shape: vec![256, 256], numbers };
    for packing in PACKINGS {
        for (key, value) in [("abs_error", 0), ("rel_error", 0), ("bits", 64)] {
            assert!(noise.encode(&json!({key: value, "packing": packing})).len() <= (8 << 16) + 40);
        }
    }
    let chunk = fields::generated().slice_each_axis(|_| Slice::from(..256)).mapv(f64::from);
    let chunk =
        Sample { shape: vec![256, 256], ..Sample::of(Dtype::Float64, chunk.as_slice().unwrap()) };
    assert!(chunk.encode(&json!({"bits": 8})).len() <= (1 << 16) + 40);
}

#[test]
fn each_packing_beats_the_one_before_even_in_small_chunks() {
    let field = fields::generated();
    for (bound, side) in [(0.7, 64), (0.07, 64), (0.007, 64), (0.07, 721)] {
        let [plain, fast, small, smallest] = PACKINGS.map(|packing| {
            let chunks = field.exact_chunks(IxDyn(&[side, side])).into_iter();
            chunks
                .map(|it| size(it, json!({"abs_error": bound, "packing": packing})))
                .sum::<usize>()
        });
        assert!(small < fast && fast < plain, "{bound}: {plain}, {fast}, {small}");
        assert!(smallest < small, "{bound}: {small}, {smallest}");
    }
}

#[test]
fn halving_the_bound_costs_about_a_bit_all_the_way_down_to_lossless() {
    let field = fields::generated();
    let part = field.slice_each_axis(|_| Slice::from(..200));
    let cost = |bound: f64| {
        8.0 * size(part.view(), json!({"abs_error": bound, "packing": "small"})) as f64 / 4e4
    };
    let costs: Vec<f64> = (0..45).map(|step| cost(0.1 * 0.8f64.powi(step))).collect();
    assert!(costs.windows(2).all(|pair| pair[1] > pair[0] - 0.05), "{costs:?}");
    assert!(costs.windows(7).all(|run| run[6] < run[0] + 3.0), "{costs:?}");
    assert!((costs[44] - cost(0.0)).abs() < 0.01);
}

#[test]
fn masked_cells_cost_next_to_nothing() {
    let field = fields::generated();
    let mut masked = field.clone();
    masked.slice_axis_mut(ndarray::Axis(1), Slice::from(400..1120)).fill(f32::NAN);
    for packing in PACKINGS {
        let config = json!({"abs_error": 0.01, "packing": packing});
        let (half, whole) = (size(masked.view(), config.clone()), size(field.view(), config));
        assert!(half < whole * 55 / 100, "{packing}: {half} of {whole}");
    }
}
