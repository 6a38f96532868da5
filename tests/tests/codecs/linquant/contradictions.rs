//! Settings that cannot be met.

use linquant_codec::dtype::Dtype::{self, *};
use linquant_codec::error::ErrorKind::InvalidConfig;

use crate::builds::{assert_error, encode, typed};

#[track_caller]
fn assert_refused(dtype: Dtype, settings: &str, words: &str) {
    let array_type = typed(dtype, &[300, 400]);
    let data = vec![0; array_type.byte_len() as usize];
    assert_error(encode(&format!("{{{settings}}}"), &array_type, &data), InvalidConfig, words);
}

#[test]
fn a_bad_share_or_a_second_mode_is_named() {
    for (settings, words) in [
        (r#""pointwise_error":1"#, "below 1"),
        (r#""pointwise_error":5,"abs_error":1"#, "0.01 for 1%"),
        (r#""pointwise_error":-0.01"#, "not negative"),
        (r#""pointwise_error":NaN"#, "finite"),
        (r#""pointwise_error":"1%""#, "`pointwise_error`"),
        (r#""pointwise_error":0.01,"bits":8"#, "not with `bits`"),
        (r#""pointwise_error":0.01,"rel_error":0.01"#, "not with `rel_error`"),
        (r#""valid_range":[0,1],"keep_extremes":true"#, "0 were given"),
    ] {
        assert_refused(Float32, settings, words);
    }
}

#[test]
fn bad_limits_and_tile_shapes_are_named() {
    for (dtype, setting, words) in [
        (Float32, r#""valid_range":[1,0]"#, "is above its high limit"),
        (Bool, r#""valid_range":[1,0]"#, "is above its high limit"),
        (Int64, r#""valid_range":[9007199254740993,9007199254740992]"#, "is above its high limit"),
        (Int8, r#""valid_range":[0.2,0.8]"#, "cross"),
        (Int8, r#""valid_range":[128,null]"#, "no int8 lies within"),
        (Uint64, r#""valid_range":[null,-0.5]"#, "no uint64 lies within"),
        (Float32, r#""valid_range":[0.1,0.1]"#, "cross"),
        (Float16, r#""valid_range":[65505,null]"#, "no float16 lies within"),
        (Float32, r#""valid_range":[0,NaN]"#, "finite number or null"),
        (Float32, r#""valid_range":[Infinity,null]"#, "finite number or null"),
        (Float32, r#""valid_range":[0]"#, "a low and a high limit"),
        (Float32, r#""valid_range":"0,1""#, "a low and a high limit"),
        (Float32, r#""keep_extremes":"yes""#, "true or false"),
        (Float32, r#""tile_shape":[16]"#, "it has 1, and the array has 2"),
        (Float32, r#""tile_shape":[]"#, "it has 0, and the array has 2"),
        (Float32, r#""tile_shape":[256,257]"#, "at most 65536"),
        (Complex64, r#""tile_shape":[256,129]"#, "at most 32768"),
        (Float32, r#""tile_shape":[0,16]"#, "whole numbers from 1"),
        (Float32, r#""tile_shape":[-1,16]"#, "whole numbers from 1"),
        (Float32, r#""tile_shape":[1.5,16]"#, "whole numbers from 1"),
        (Float32, r#""tile_shape":16"#, "a list"),
        (Bitmask, r#""tile_shape":[16,16]"#, "takes no `tile_shape`"),
    ] {
        assert_refused(dtype, &format!(r#""abs_error":1,{setting}"#), words);
    }
}
