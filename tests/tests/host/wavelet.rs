//! The wavelet's large tiles, through the library.

use std::io::Cursor;

use linquant::compare::{Operand, Options};
use linquant::{ArrayType, Config, Dtype, Endian, ErrorKind, Hints, RawLayout, Source, Transform};

use crate::assert_fails;
use crate::samples::{bytes_of, noise, sandbox, swells};

fn wavelet(bound: f64) -> Config {
    Config::abs_error(bound).with_transform(Transform::Wavelet)
}

#[test]
fn it_streams_and_runs_on_threads_as_it_does_in_memory() {
    // The tiles of the second are spread too far for a sliding window.
    for (shape, tile) in [([3, 300, 700], None), ([17, 260, 1030], Some([17, 120, 128]))] {
        let array = swells(shape);
        let config = tile.map_or(wavelet(0.2), |tile| wavelet(0.2).with_tile_shape(&tile));
        let stream = sandbox().with_threads(1).encode(&config, &array).unwrap();
        assert!(
            stream.len() < sandbox().encode(&Config::abs_error(0.2), &array).unwrap().len() / 2
        );

        let (sandbox, bytes) = (sandbox().with_threads(3), bytes_of(&array));
        let array_type = ArrayType::new(Dtype::Float32, &shape.map(|len| len as u64)).unwrap();
        let (mut streamed, mut written) = (Vec::new(), Vec::new());
        let layout = RawLayout::new(array_type);
        sandbox.encode_stream(&config, Source::pipe(&bytes[..]), &layout, &mut streamed).unwrap();
        assert!(streamed == stream, "{shape:?}");

        let decoded = sandbox.decode::<f32>(&stream).unwrap();
        assert!(decoded.iter().zip(&array).all(|(a, b)| f64::from(a - b).abs() <= 0.2));
        let piped = sandbox.decoder(Source::pipe(&stream[..]), &Hints::new()).unwrap();
        piped.write_to(&mut written, Endian::Little).unwrap();
        assert!(written == bytes_of(&decoded), "{shape:?}");
    }
}

#[test]
fn the_largest_tile_may_have_the_longest_body() {
    let numbers: Vec<f64> = bytemuck::pod_collect_to_vec(&noise(4 << 20));
    let array = ndarray::Array2::from_shape_vec([1024, 512], numbers).unwrap();
    let config = wavelet(f64::MIN_POSITIVE).with_tile_shape(&[512, 512]);
    let stream = sandbox().encode(&config, &array).unwrap();
    assert!(stream.len() > 4 << 20);
    let encoded = Operand::encoded(Cursor::new(stream), Hints::new()).unwrap();
    let comparison = sandbox().compare(Operand::view(&array), encoded, Options::new()).unwrap();
    assert!(comparison.check.unwrap().passed);
}

#[test]
fn what_rewrites_chunks_refuses_it() {
    let parameters = linquant::hdf5::parameters(&sandbox(), &wavelet(0.5));
    assert_fails(parameters, ErrorKind::InvalidConfig, "shrink");
    assert_fails(linquant::zarrs::Linquant::new(&wavelet(0.5)), ErrorKind::InvalidConfig, "shrink");
}
