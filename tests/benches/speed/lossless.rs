//! `bytes` and `packbits`, beside plain copies and `zarrs`.

use bytemuck::{NoUninit, cast_slice};
use linquant::{ArrayType, Config, Endian, Hints, Scalar};
use ndarray::Array2;

use crate::harness::{Bench, Row};
use crate::peers::Zarrs;

pub fn run(bench: &Bench) {
    let values: Vec<f32> = bench.field.iter().copied().collect();
    let swapped = Config::bytes(Some(Endian::Big));
    let (encode, decode) = both_ways(bench, &swapped, &values);
    let row = |name| Row { name, bytes: size_of_val(&values[..]), peer: "memcpy", goal: 0.3 };
    bench.compare(row("bytes swap encode"), encode, || values.clone());
    bench.compare(row("bytes swap decode"), decode, || values.clone());

    let square = Array2::from_shape_fn((2048, 2048), |(row, column)| (row * 2048 + column) as f32);
    let little = Config::bytes(Some(Endian::Little));
    bench.compare(
        Row {
            name: "bytes transposed encode",
            bytes: 4 * square.len(),
            peer: "ndarray",
            goal: 1.0,
        },
        || bench.sandbox.encode(&little, square.t()).unwrap(),
        || square.t().as_standard_layout().into_owned(),
    );

    let hashes = values.iter().map(|value| value.to_bits().wrapping_mul(0x9e37_79b1));
    let flags: Vec<bool> = hashes.clone().map(|hash| hash >> 31 == 1).collect();
    packbits(bench, "bool", &Config::packbits(), &flags);
    let codes: Vec<u16> = hashes.map(|hash| (hash >> 20) as u16).collect();
    packbits(bench, "12-of-16", &Config::packbits().with_bit_range(0..=11), &codes);
}

fn packbits<T: Scalar + NoUninit>(bench: &Bench, label: &str, config: &Config, values: &[T]) {
    let zarrs = Zarrs::new(config.as_json(), T::DTYPE.name(), &[values.len() as u64]);
    let (encode, decode) = both_ways(bench, config, values);
    let (stream, bytes) = (encode(), size_of_val(values));
    let row = |name| Row { name, bytes, peer: "zarrs", goal: 10.0 };
    let names = ["encode", "decode"].map(|way| format!("packbits {label} {way}"));
    bench.compare(row(&names[0]), encode, || zarrs.encode(cast_slice(values)));
    bench.compare(row(&names[1]), decode, || zarrs.decode(&stream));
}

fn both_ways<T: Scalar>(
    bench: &Bench,
    config: &Config,
    values: &[T],
) -> (impl Fn() -> Vec<u8>, impl Fn() -> ndarray::ArrayD<T>) {
    let array_type = ArrayType::new(T::DTYPE, &[values.len() as u64]).unwrap();
    let hints = Hints::new().with_config(config.clone()).with_array_type(array_type);
    let encode = move || bench.sandbox.encode(config, values).unwrap();
    let stream = encode();
    (encode, move || bench.sandbox.decoder(&stream, &hints).unwrap().read::<T>().unwrap())
}
