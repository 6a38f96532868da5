//! The `numcodecs` feature, beside the crate that it stands in for.

use linquant::ErrorKind::InvalidInput;
use linquant::{Dtype, numcodecs::LinearQuantize};
use numcodecs::{AnyArray, Codec, DynCodec, DynCodecType, StaticCodec, StaticCodecType};
use numcodecs_linear_quantize::LinearQuantizeCodec as Reference;
use serde_json::{Value, json, value::Serializer};

use crate::assert_fails;
use crate::samples::field;

fn build<T: StaticCodec>(config: &Value) -> serde_json::Result<T> {
    StaticCodecType::<T>::of().codec_from_config(config)
}

#[test]
fn it_can_be_swapped_for_the_reference() {
    let singles = field(&[37, 21]).reversed_axes();
    for (dtype, array) in
        [("float64", AnyArray::F64(singles.mapv(f64::from))), ("f32", AnyArray::F32(singles))]
    {
        for bits in 1..=64 {
            let config = json!({ "dtype": dtype, "bits": bits });
            let (ours, theirs): (LinearQuantize, Reference) =
                (build(&config).unwrap(), build(&config).unwrap());
            let stored = DynCodec::get_config(&theirs, Serializer).unwrap();
            assert_eq!(DynCodec::get_config(&ours, Serializer).unwrap(), stored);

            let encoded = theirs.encode(array.cow()).unwrap();
            assert_eq!(ours.encode(array.cow()).unwrap(), encoded);
            let decoded = theirs.decode(encoded.cow()).unwrap();
            assert_eq!(ours.decode(encoded.cow()).unwrap(), decoded);

            let bytes = AnyArray::U8(ndarray::arr1(&encoded.as_bytes()).into_dyn());
            let mut output = AnyArray::zeros(array.dtype(), array.shape());
            ours.decode_into(bytes.view(), output.view_mut()).unwrap();
            assert_eq!(output, decoded);
        }
    }
}

#[test]
fn its_schema_has_the_references_settings() {
    fn settings<T: StaticCodec>() -> Vec<String> {
        let schema = StaticCodecType::<T>::of().codec_config_schema();
        let mut keys: Vec<_> =
            schema.get("properties").unwrap().as_object().unwrap().keys().cloned().collect();
        keys.sort();
        keys
    }
    assert_eq!(settings::<LinearQuantize>(), settings::<Reference>());
}

#[test]
fn wrong_configs_and_arrays_are_errors() {
    for config in [json!({ "dtype": "f32", "bits": 65 }), json!({ "id": "bytes" })] {
        assert!(build::<LinearQuantize>(&config).is_err(), "{config}");
    }
    let codec = LinearQuantize::new(Dtype::Float32, 12).unwrap();
    let (singles, doubles) =
        (AnyArray::F32(field(&[4])), AnyArray::F64(field(&[4]).mapv(f64::from)));
    assert_fails(codec.encode(doubles.cow()), InvalidInput, "float64");
    assert_fails(codec.decode(singles.cow()), InvalidInput, "u8 or of u16, but found f32[4]");
    let (encoded, mut wrong) = (codec.encode(singles.cow()).unwrap(), doubles);
    assert_fails(codec.decode_into(encoded.view(), wrong.view_mut()), InvalidInput, "float64[4]");
}
