//! Inputs with which the targets of `tests/fuzz` once found a fault.

use linquant_codec::{arrays, error::ErrorKind, tiles::Hints};

#[test]
fn a_lone_tile_longer_than_its_raw_form_cannot_hide_trailing_bytes() {
    // One `bool` in a body of three bytes, with a valid checksum.
    let stream = "894c5101 00 00 00 000000320000000100 00 00 010200 80f2b0b5";
    for trailing in ["a101", "a1", ""] {
        let bytes = hex::decode(stream.replace(' ', "") + trailing).unwrap();
        let error = arrays::decode(&bytes, Hints::default(), None).unwrap_err();
        assert_eq!(error.kind, ErrorKind::CorruptStream);
        assert!(error.message.contains("tile 0"), "{error}");
    }
}
