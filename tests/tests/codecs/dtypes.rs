//! The dtypes, as the codec, the host, the WIT and `tensogram` see them.

use linquant_codec::array_type::{ArrayType, Element};
use linquant_codec::dtype::{Dtype, Number};
use linquant_codec::error::ErrorKind::InvalidInput;

use crate::builds::assert_error;

#[test]
fn names_widths_and_swap_units_match_tensogram() {
    let shared: Vec<_> = Dtype::ALL.iter().filter(|&&dtype| dtype != Dtype::Bool).collect();
    assert_eq!(shared.len(), 15);
    for dtype in shared {
        let theirs: tensogram::Dtype = serde_json::from_value(dtype.name().into()).unwrap();
        assert_eq!(theirs.to_string(), dtype.name());
        assert_eq!(theirs.byte_width(), dtype.bits() as usize / 8, "{dtype}");
        // For "no byte order", tensogram says 0 of a bitmask.
        assert_eq!(theirs.swap_unit_size().max(1), dtype.swap_unit() as usize, "{dtype}");
    }
}

#[test]
fn the_host_describes_each_dtype_as_the_codec_does() {
    assert_eq!(linquant::Dtype::ALL.len(), Dtype::ALL.len());
    for (host, codec) in linquant::Dtype::ALL.iter().zip(Dtype::ALL) {
        assert_eq!(
            (host.name(), host.bits(), host.components(), host.swap_unit()),
            (codec.name(), codec.bits(), codec.components(), codec.swap_unit())
        );
        if !matches!(codec.number(), Number::Float { .. }) {
            assert_eq!(host.is_signed(), codec.number() == Number::Signed, "{codec}");
        }
    }
}

#[test]
fn the_manual_lists_each_dtype_as_it_is() {
    let page = include_str!("../../../docs/dtypes.md");
    for dtype in Dtype::ALL {
        let row = format!(
            "| `{dtype}` | {} | {} | {} |",
            dtype.bits(),
            dtype.components(),
            dtype.swap_unit()
        );
        assert!(page.contains(&row), "{row}");
    }
}

#[test]
fn impossible_array_types_are_refused() {
    let of = |dtype, shape: &[u64]| ArrayType::new(Element::Typed(dtype), shape.to_vec());
    assert_error(of(Dtype::Int8, &[1 << 32, 1 << 32]), InvalidInput, "overflows");
    assert_error(of(Dtype::Int8, &[1 << 32, 0, 1 << 32]), InvalidInput, "overflows");
    assert_error(of(Dtype::Float64, &[1 << 60]), InvalidInput, "overflows");
    assert_error(of(Dtype::Int8, &[1; 33]), InvalidInput, "at most 32 axes");
    for (width, swap_unit) in [(0, 1), ((1 << 20) + 1, 1), (4, 0), (6, 3), (6, 4)] {
        let result = ArrayType::new(Element::Opaque { width, swap_unit }, vec![]);
        assert_eq!(result.unwrap_err().kind, InvalidInput);
    }
}
