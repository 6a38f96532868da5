//! The limits, as the built-in component meets them.

use std::io::{self, Write};
use std::time::Duration;

use linquant::ErrorKind::LimitExceeded;
use linquant::{ArrayType, Config, Dtype, Endian, Hints, Limits, Source};

use crate::assert_fails;
use crate::samples::{field, sandbox};

#[test]
fn the_output_limit_is_exact() {
    let (array, config) = (field(&[300, 400]), Config::bits(8));
    let stream = sandbox().encode(&config, &array).unwrap();
    let within = |bytes: usize| sandbox().with_limits(Limits::default().with_output(bytes as u64));
    assert!(within(stream.len()).encode(&config, &array).unwrap() == stream);
    assert_fails(within(stream.len() - 1).encode(&config, &array), LimitExceeded, "output limit");
    assert_fails(within(99).encode_to(&config, &array, io::sink()), LimitExceeded, "limit of 99");

    within(480_000).decode::<f32>(&stream).unwrap();
    assert_fails(within(479_999).decode::<f32>(&stream), LimitExceeded, "take 480000 bytes");
    let decoder = || within(40).decoder(&stream, &Hints::new()).unwrap();
    assert_fails(decoder().write_to(io::sink(), Endian::Little), LimitExceeded, "limit of 40");
    assert_eq!(decoder().select(&[0..2, 0..5]).unwrap().read::<f32>().unwrap().len(), 10);
}

#[test]
fn a_huge_claim_is_refused_before_anything_is_allocated() {
    let huge = ArrayType::new(Dtype::Uint8, &[1 << 20, 1 << 20]).unwrap();
    let hints = Hints::new().with_config(Config::bytes(None)).with_array_type(huge);
    let decoder = sandbox().decoder(Source::pipe(io::repeat(0)), &hints).unwrap();
    assert_fails(decoder.read::<u8>(), LimitExceeded, "output limit of 17179869184");
}

#[test]
fn the_memory_limit_holds_for_one_call_only() {
    let (array, config) = (field(&[300, 400]), Config::bits(8));
    let before = sandbox().encode(&config, &array).unwrap();
    let tight = sandbox().with_limits(Limits::default().with_memory(128 << 10));
    assert_fails(tight.encode(&config, &array), LimitExceeded, "memory limit of 131072");
    assert!(sandbox().encode(&config, &array).unwrap() == before);
}

#[test]
fn the_time_limit_stops_the_built_in_component_between_tiles() {
    let (array, config) =
        (field(&[4000, 4000]), Config::bits(16).with_packing(linquant::Packing::Small));
    let limits = Limits::default().with_timeout(Some(Duration::from_millis(1)));
    let hurried = sandbox().with_threads(1).with_limits(limits);
    assert_fails(hurried.encode(&config, &array), LimitExceeded, "time limit of 1ms");
}

#[test]
fn a_slow_writer_does_not_use_up_the_time() {
    struct Slow;

    impl Write for Slow {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            std::thread::sleep(Duration::from_millis(400));
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let limits = Limits::default().with_timeout(Some(Duration::from_millis(500)));
    let written =
        sandbox().with_limits(limits).encode_to(&Config::bytes(None), &[7_u8; 600_000], Slow);
    assert_eq!(written.unwrap(), 600_000);
}

#[test]
fn forty_million_values_go_in_one_call() {
    let array = field(&[40_000_000]);
    for (config, bound) in
        [(Config::abs_error(0.5), 0.5), (Config::linear_quantize(Dtype::Float32, 32), 1e-3)]
    {
        let stream = sandbox().encode(&config, &array).unwrap();
        let decoder = sandbox().decoder(&stream, &Hints::new().with_config(config)).unwrap();
        let decoded = decoder.read::<f32>().unwrap();
        assert_eq!(decoded.shape(), array.shape());
        let pairs = std::iter::zip(decoded.as_slice().unwrap(), array.as_slice().unwrap());
        assert!(pairs.into_iter().all(|(after, before)| (after - before).abs() <= bound));
    }
}
