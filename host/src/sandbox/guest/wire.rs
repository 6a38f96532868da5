//! The WIT's types, as they cross. wasmtime checks them against the component's own when it is
//! loaded.

use std::ops::Range;

use wasmtime::component::{ComponentType, Lift, Lower};

pub use self::generated::exports::linquant::codec::tiles::{Outline, Place, Step, TileJob};
pub use self::generated::exports::linquant::codec::types::{
    ArrayType, Dtype, Element, Error, ErrorKind, Hints, Opaque, Span, StreamInfo,
};
pub use self::generated::exports::linquant::config::resolver::{Fill, Resolved};
pub use self::generated::exports::numcodecs::abc::codec as numcodecs;
use super::output_bytes::OutputBytes;
use crate::array::dtype::{Dtype as OwnDtype, Element as OwnElement};
use crate::error::{ErrorKind as OwnErrorKind, error, printable};

/// Only its types are used. Its calls copy every tile, and need every interface to be there.
mod generated {
    wasmtime::component::bindgen!({ path: ["wit", "wit/config"], world: "linquant:config/codec" });
}

/// As the WIT's, with borrowed elements.
#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Array<Bytes> {
    #[component(name = "array-type")]
    pub array_type: ArrayType,
    pub data: Bytes,
}

/// As the WIT's, with bytes that are not copied.
#[derive(ComponentType, Lift)]
#[component(record)]
pub struct TileOutput {
    #[component(name = "bytes")]
    _bytes: OutputBytes,
    pub note: Vec<u8>,
}

/// Converts between two enums whose cases have the same names.
macro_rules! mirror {
    ($from:ident to $to:ident: $($case:ident,)+) => {
        impl From<$from> for $to {
            fn from(case: $from) -> Self {
                match case { $($from::$case => Self::$case,)+ }
            }
        }
    };
    ($one:ident and $other:ident: $($case:ident,)+) => {
        mirror!($one to $other: $($case,)+);
        mirror!($other to $one: $($case,)+);
    };
}

mirror! {
    Dtype and OwnDtype: Bool, Bitmask, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64,
    Float16, Bfloat16, Float32, Float64, Complex64, Complex128,
}

mirror! {
    ErrorKind to OwnErrorKind: InvalidConfig, InvalidInput, CorruptStream, Unsupported, LimitExceeded,
}

impl From<Error> for crate::error::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind.into(), printable(&error.message))
    }
}

impl From<&crate::array::ArrayType> for ArrayType {
    fn from(array_type: &crate::array::ArrayType) -> Self {
        let element = match array_type.element() {
            OwnElement::Typed(dtype) => Element::Typed(dtype.into()),
            OwnElement::Opaque { width, swap_unit } => Element::Opaque(Opaque { width, swap_unit }),
        };
        Self { element, shape: array_type.shape().to_vec() }
    }
}

impl TryFrom<ArrayType> for crate::array::ArrayType {
    type Error = crate::error::Error;

    fn try_from(ArrayType { element, shape }: ArrayType) -> crate::error::Result<Self> {
        let element = match element {
            Element::Typed(dtype) => OwnElement::Typed(dtype.into()),
            Element::Opaque(Opaque { width, swap_unit }) => OwnElement::Opaque { width, swap_unit },
        };
        Self::new(element, &shape).map_err(|cause| {
            error!(ComponentFault, "the component named an impossible array: {cause}")
        })
    }
}

impl From<Span> for Range<u64> {
    fn from(span: Span) -> Self {
        span.start..span.end
    }
}

impl From<Place> for crate::array::layout::Place {
    fn from(place: Place) -> Self {
        match place {
            Place::Run(run) => Self::Run(run.into()),
            Place::Block(block) => Self::Block(block.into_iter().map(Range::from).collect()),
        }
    }
}
