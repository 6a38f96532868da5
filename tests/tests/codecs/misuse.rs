//! A host that breaks the rules of the `tiles` interface gets errors from the component, not traps.

use std::sync::LazyLock;

use linquant_codec::array_type::ArrayType;
use linquant_codec::dtype::Dtype;
use linquant_codec::error::ErrorKind::InvalidInput;
use linquant_codec::tiles::{self, Decoder, Encoder, Hints, Step};
use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, Store};

use self::bindings::exports::linquant::codec::types as wit;
use crate::builds::{assert_error, typed};
use crate::bytes::BIG;
use crate::samples::{elements, floats, noise};
use crate::{linear_quantize, packbits};

mod bindings {
    wasmtime::component::bindgen!({ path: "../wit", world: "linquant:codec/codec" });
}

/// The component with nothing between the test and its exports. A trap makes a call return `Err`.
fn bare_component() -> (Store<()>, bindings::Codec) {
    static COMPONENT: LazyLock<Component> =
        LazyLock::new(|| Component::new(&Engine::default(), linquant::COMPONENT).unwrap());
    let mut store = Store::new(COMPONENT.engine(), ());
    let no_imports = Linker::new(COMPONENT.engine());
    let codec = bindings::Codec::instantiate(&mut store, &COMPONENT, &no_imports).unwrap();
    (store, codec)
}

const COUNT: u64 = 150;

fn jobs() -> Vec<(String, Dtype, wit::Dtype)> {
    vec![
        (linear_quantize::config(Dtype::Float32, 12), Dtype::Float32, wit::Dtype::Float32),
        (linear_quantize::config(Dtype::Float64, 40), Dtype::Float64, wit::Dtype::Float64),
        (BIG.into(), Dtype::Int32, wit::Dtype::Int32),
        (packbits::config(2, 12, "last_byte"), Dtype::Int16, wit::Dtype::Int16),
        (packbits::config(0, 0, "first_byte"), Dtype::Bitmask, wit::Dtype::Bitmask),
        (r#"{"rel_error":0.01,"fill_value":[2,3]}"#.into(), Dtype::Float32, wit::Dtype::Float32),
        (r#"{"abs_error":0.1,"packing":"small"}"#.into(), Dtype::Float64, wit::Dtype::Float64),
        (r#"{"bits":9,"fill_value":[1,2]}"#.into(), Dtype::Complex64, wit::Dtype::Complex64),
        (r#"{"bits":9,"packing":"fast"}"#.into(), Dtype::Int64, wit::Dtype::Int64),
    ]
}

fn sample(dtype: Dtype) -> (ArrayType, Vec<u8>) {
    let array_type = typed(dtype, &[10, COUNT / 10]);
    let data = match dtype {
        Dtype::Float32 | Dtype::Float64 => {
            floats(dtype, &(0..COUNT).map(|index| (index as f64).sqrt()).collect::<Vec<_>>())
        }
        _ => elements(&array_type, 1),
    };
    (array_type, data)
}

/// An encoder of one tile, up to where that tile is due.
fn started(config: &str, array_type: &ArrayType, data: &[u8]) -> Encoder {
    let mut encoder = Encoder::open(config, array_type.clone()).unwrap();
    for _ in 0..encoder.outline().scans {
        encoder.absorb(&tiles::scan_tile(&encoder.plan(), 0, data).unwrap()).unwrap();
    }
    encoder.start().unwrap();
    encoder
}

/// Every prefix and bit flip of `bytes`, and each byte replaced by the largest varint.
fn damaged(bytes: &[u8]) -> Vec<Vec<u8>> {
    let largest = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1];
    let mut all = Vec::new();
    for at in 0..bytes.len() {
        let replaced = |with: &[u8]| [&bytes[..at], with, &bytes[at + 1..]].concat();
        all.extend((0..8).map(|bit| replaced(&[bytes[at] ^ 1 << bit])));
        all.extend([bytes[..at].to_vec(), replaced(&[0]), replaced(&largest)]);
    }
    all
}

#[test]
fn altered_plans_give_the_native_builds_answer_and_never_trap() {
    let (mut store, codec) = bare_component();
    let guest = codec.linquant_codec_tiles();
    for (config, dtype, _) in jobs() {
        let (array_type, data) = sample(dtype);
        let encoding = started(&config, &array_type, &data).plan();
        let packed = tiles::encode_tile(&encoding, 0, data.clone()).unwrap().bytes;

        let stream = linquant_codec::arrays::encode(&config, &array_type, &data).unwrap();
        let hints = Hints { config: Some(config.clone()), expected: Some(array_type) };
        let mut decoder = Decoder::open(hints, Some(stream.len() as u64)).unwrap();
        while let Step::Fetch(span) = decoder.next().unwrap() {
            decoder.supply(stream[span.start as usize..span.end as usize].to_vec()).unwrap();
        }
        decoder.select(vec![2..7, 3..11]).unwrap();

        for plan in [damaged(&encoding), damaged(&decoder.plan())].concat() {
            for index in [0, 1, u64::MAX] {
                let scanned = guest.call_scan_tile(&mut store, &plan, index, &data).unwrap();
                assert_eq!(scanned.ok(), tiles::scan_tile(&plan, index, &data).ok());
                let encoded = guest.call_encode_tile(&mut store, &plan, index, &data).unwrap();
                let native = tiles::encode_tile(&plan, index, data.clone());
                assert_eq!(encoded.ok().map(|tile| tile.bytes), native.ok().map(|tile| tile.bytes));
                let decoded = guest.call_decode_tile(&mut store, &plan, index, &packed).unwrap();
                let native = tiles::decode_tile(&plan, index, packed.clone());
                assert_eq!(decoded.ok().map(|tile| tile.bytes), native.ok().map(|tile| tile.bytes));
            }
        }
    }
}

#[test]
fn damaged_streams_give_the_native_builds_answer_and_never_trap() {
    let (mut store, codec) = bare_component();
    for (config, dtype, _) in jobs().into_iter().take(2) {
        let (array_type, data) = sample(dtype);
        let stream = linquant_codec::arrays::encode(&config, &array_type, &data).unwrap();
        let hints = wit::Hints { config: Some(config.clone()), expected: None };
        for stream in damaged(&stream) {
            let decoded =
                codec.linquant_codec_arrays().call_decode(&mut store, &stream, &hints, None);
            let hints = Hints { config: Some(config.clone()), expected: None };
            let native = linquant_codec::arrays::decode(&stream, hints, None);
            assert_eq!(
                decoded.unwrap().ok().map(|array| array.data),
                native.ok().map(|array| array.data)
            );
        }
    }
}

#[test]
fn calls_in_any_order_with_any_notes_never_trap() {
    let (mut store, codec) = bare_component();
    let (store, guest) = (&mut store, codec.linquant_codec_tiles());
    let (encoders, decoders) = (guest.encoder(), guest.decoder());
    let mut noise = noise(6);
    for (config, dtype, wit_dtype) in jobs() {
        let (array_type, data) = sample(dtype);
        let stream = linquant_codec::arrays::encode(&config, &array_type, &data).unwrap();
        let element = wit::Element::Typed(wit_dtype);
        let array_type = wit::ArrayType { element, shape: array_type.shape().to_vec() };
        let hints = wit::Hints { config: Some(config.clone()), expected: Some(array_type.clone()) };
        for round in 0..300 {
            let encoder = encoders.call_open(&mut *store, &config, &array_type).unwrap().unwrap();
            let length = [None, Some(stream.len() as u64), Some(u64::MAX)][round % 3];
            let decoder = decoders.call_open(&mut *store, &hints, length).unwrap().unwrap();
            for [choice, a, b] in (0..40).map(|_| [(); 3].map(|()| noise.next().unwrap())) {
                let junk = &[a, b, a ^ b].map(u64::to_le_bytes).concat()[..(a % 25) as usize];
                let region = [wit::Span { start: a % 4, end: b % 12 }; 2];
                let store = &mut *store;
                match choice % 13 {
                    0 => encoders.call_place(store, encoder, a >> (b % 64)).map(drop),
                    1 => encoders.call_plan(store, encoder).map(drop),
                    2 => encoders.call_absorb(store, encoder, &junk.to_vec()).map(drop),
                    3 => encoders.call_start(store, encoder).map(drop),
                    4 => encoders.call_finish(store, encoder).map(drop),
                    5 | 6 => decoders.call_next(store, decoder).map(drop),
                    7 => decoders.call_supply(store, decoder, junk).map(drop),
                    8 => decoders
                        .call_supply(store, decoder, &stream[..stream.len().min(1024)])
                        .map(drop),
                    9 => decoders.call_select(store, decoder, &region).map(drop),
                    10 => decoders.call_plan(store, decoder).map(drop),
                    11 => decoders.call_absorb(store, decoder, &junk.to_vec()).map(drop),
                    _ => decoders.call_finish(store, decoder).map(drop),
                }
                .unwrap();
            }
            encoder.resource_drop(&mut *store).unwrap();
            decoder.resource_drop(&mut *store).unwrap();
        }
    }
}

#[test]
fn a_call_out_of_order_says_what_is_due() {
    let (array_type, data) = sample(Dtype::Float32);
    let config = linear_quantize::config(Dtype::Float32, 8);
    let mut encoder = Encoder::open(&config, array_type.clone()).unwrap();
    assert_error(encoder.start(), InvalidInput, "a tile's scan is due");
    let mut encoder = started(&config, &array_type, &data);
    assert_error(encoder.finish(), InvalidInput, "a tile's encoding is due");
    encoder.absorb(&[]).unwrap();
    assert_error(encoder.absorb(&[]), InvalidInput, "`finish` is due");

    let mut decoder = Decoder::open(Hints { config: Some(config), expected: None }, None).unwrap();
    assert_error(decoder.finish(), InvalidInput, "`next` is due");
    assert_error(decoder.select(vec![]), InvalidInput, "`opened`");
    assert!(matches!(decoder.next(), Ok(Step::Fetch(_))));
    assert_error(decoder.next(), InvalidInput, "`supply` is due");
    decoder.supply(vec![]).unwrap();
    assert!(decoder.next().is_err());
    assert_error(decoder.finish(), InvalidInput, "an earlier call failed");
}

#[test]
fn values_that_leave_the_range_after_the_scan_are_refused() {
    let (mut store, codec) = bare_component();
    for dtype in [Dtype::Float32, Dtype::Float64] {
        for (bits, other) in [(8, 1.0), (16, 0.0), (32, 1.0), (64, 1.0)] {
            let mut values = [0.0; COUNT as usize];
            values[0] = other;
            let config = linear_quantize::config(dtype, bits);
            let plan = started(&config, &typed(dtype, &[COUNT]), &floats(dtype, &values)).plan();
            for changed in [-1e-6, other + 1e-6, f64::NAN] {
                values[7] = changed;
                let guest = codec.linquant_codec_tiles();
                let result = guest.call_encode_tile(&mut store, &plan, 0, &floats(dtype, &values));
                assert!(result.unwrap().unwrap_err().message.contains("element 7 changed"));
            }
        }
    }
}

#[test]
fn the_one_call_level_of_the_component_gives_the_tile_levels_bytes() {
    let (mut store, codec) = bare_component();
    let guest = codec.linquant_codec_arrays();
    let values: Vec<f64> = noise(7).take(100_000).map(|bits| bits as f64).collect();
    let (config, data) =
        (linear_quantize::config(Dtype::Float32, 12), floats(Dtype::Float32, &values));
    let stream = crate::builds::encode(&config, &typed(Dtype::Float32, &[100_000]), &data).unwrap();

    let array_type =
        wit::ArrayType { element: wit::Element::Typed(wit::Dtype::Float32), shape: vec![100_000] };
    let most = guest.call_max_encoded_size(&mut store, &config, &array_type).unwrap().unwrap();
    assert_eq!(most, stream.len() as u64);
    let array = wit::Array { array_type, data };
    assert!(guest.call_encode(&mut store, &config, &array).unwrap().unwrap() == stream);
    let hints = wit::Hints { config: Some(config.clone()), expected: None };
    let decoded = guest.call_decode(&mut store, &stream, &hints, None).unwrap().unwrap();
    assert!(decoded.data == crate::builds::decode(&config, None, &stream).unwrap().data);
    let mut within = |limit| guest.call_decode_within(&mut store, &stream, &hints, limit).unwrap();
    assert!(within(399_999).unwrap().is_none());
    assert!(within(400_000).unwrap().unwrap().1 == decoded.data);
    let info = guest.call_inspect(&mut store, &stream, &hints).unwrap().unwrap();
    assert_eq!(info.array_type.shape, [100_000]);
    assert_eq!(info.config, linquant_codec::arrays::check_config(&config).unwrap());
}
