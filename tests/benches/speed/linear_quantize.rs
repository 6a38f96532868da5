//! `linear-quantize.rs` beside the native reference crate.

use linquant::{Config, Dtype, Hints, Scalar};
use ndarray::ArrayD;
use numcodecs::{AnyArray, Codec};

use crate::harness::{Bench, Row};
use crate::peers;

pub fn run(bench: &Bench) {
    // The codec takes only finite values.
    let singles = bench.field.mapv(|value| if value.is_finite() { value } else { 0.0 });
    let doubles = singles.mapv(f64::from);
    for bits in [1, 8, 12, 16, 17, 24, 32, 33, 53, 64] {
        rows(bench, &singles, AnyArray::F32, bits);
    }
    for bits in [8, 16, 32, 33, 53, 64] {
        rows(bench, &doubles, AnyArray::F64, bits);
    }
}

fn rows<T: Scalar>(bench: &Bench, array: &ArrayD<T>, any: fn(ArrayD<T>) -> AnyArray, bits: u32) {
    let name = |way| format!("linear-quantize {} bits={bits} {way}", T::DTYPE);
    if !bench.wants(&name("encode")) && !bench.wants(&name("decode")) {
        return;
    }
    let bytes = array.len() * size_of::<T>();
    let (encode_goal, decode_goal) = match (T::DTYPE, bits) {
        (Dtype::Float32, ..=16) => (10.0, 8.0),
        (_, ..=32) => (4.0, 4.0),
        _ => (2.0, 1.0),
    };
    let config = Config::linear_quantize(T::DTYPE, bits);
    let (reference, input) = (peers::reference(T::DTYPE.name(), bits), any(array.clone()));
    let encode = || bench.sandbox.encode(&config, array).unwrap();
    let reference_encode = || reference.encode(input.cow()).unwrap();
    let row = Row { name: &name("encode"), bytes, peer: "reference", goal: encode_goal };
    bench.compare(row, encode, reference_encode);

    let (stream, words, hints) =
        (encode(), reference_encode(), Hints::new().with_config(config.clone()));
    bench.compare(
        Row { name: &name("decode"), bytes, peer: "reference", goal: decode_goal },
        || bench.sandbox.decoder(&stream, &hints).unwrap().read::<T>().unwrap(),
        || reference.decode(words.cow()).unwrap(),
    );
}
