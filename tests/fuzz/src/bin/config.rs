//! The JSON config of any codec.

#![cfg_attr(fuzzing, no_main)]

use linquant_codec::array_type::{ArrayType, Element};
use linquant_codec::{arrays, dtype::Dtype, tiles::Hints};

linquant_fuzz::fuzz_target!(|config: &str| {
    let Ok(canonical) = arrays::check_config(config) else { return };
    assert_eq!(arrays::check_config(&canonical).unwrap(), canonical);
    for &dtype in Dtype::ALL {
        let array_type = ArrayType::new(Element::Typed(dtype), vec![8, 9]).unwrap();
        let data: Vec<_> = (0..array_type.byte_len()).map(|at| u8::from(at % 3 == 0)).collect();
        let encode = |config| arrays::encode(config, &array_type, &data);
        let encoded = encode(config);
        assert_eq!(encoded.as_ref().ok(), encode(&canonical).as_ref().ok());
        let Ok(stream) = encoded else { continue };

        assert!(stream.len() as u64 <= arrays::max_encoded_size(config, &array_type).unwrap());
        let hints = Hints { config: Some(config.to_owned()), expected: Some(array_type.clone()) };
        let stored = arrays::inspect(&stream, hints).unwrap().config;
        assert_eq!(encode(&stored).unwrap(), stream, "{stored}");
    }
});
