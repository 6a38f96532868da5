//! The byte examples in the manual.

use linquant_codec::dtype::{Dtype, Number};
use serde_json::Value;

use crate::builds::{decode, encode, typed};
use crate::samples::floats;

fn elements(dtype: Dtype, numbers: &[f64]) -> Vec<u8> {
    let size = dtype.swap_unit() as usize;
    let component = |&number: &f64| match (dtype, dtype.number()) {
        (Dtype::Bfloat16, _) => half::bf16::from_f64(number).to_le_bytes().to_vec(),
        (Dtype::Float32 | Dtype::Complex64, _) => floats(Dtype::Float32, &[number]),
        (_, Number::Float { .. }) => floats(Dtype::Float64, &[number]),
        _ => (number as i64).to_le_bytes()[..size].to_vec(),
    };
    numbers.iter().flat_map(component).collect()
}

/// Checks each row `| config | dtype | shape | components | stream |`, and counts them.
fn check_examples(page: &str) -> usize {
    let rows: Vec<&str> = page.lines().filter(|line| line.starts_with("| `{\"id\"")).collect();
    for row in &rows {
        let cells: Vec<String> = row.split('|').map(|cell| cell.trim().replace('`', "")).collect();
        let dtype = *Dtype::ALL.iter().find(|dtype| dtype.name() == cells[2]).unwrap();
        let array_type = typed(dtype, &serde_json::from_str::<Vec<u64>>(&cells[3]).unwrap());
        let data = elements(dtype, &serde_json::from_str::<Vec<f64>>(&cells[4]).unwrap());
        let stream = encode(&cells[1], &array_type, &data).unwrap();
        let hex: String = stream.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, cells[5].replace(' ', ""), "{row}");
        let decoded = decode(&cells[1], Some(&array_type), &stream).unwrap();
        if serde_json::from_str::<Value>(&cells[1]).unwrap()["id"] != "linear-quantize.rs" {
            assert_eq!(decoded.data, data, "{row}");
        }
    }
    rows.len()
}

#[test]
fn the_manuals_byte_examples_are_right() {
    assert_eq!(check_examples(include_str!("../../../docs/linear-quantize.md")), 4);
    assert_eq!(check_examples(include_str!("../../../docs/bytes-and-packbits.md")), 6);
    assert_eq!(check_examples(include_str!("../../../docs/format.md")), 6);
}
