//! Array types, and the checks that every codec makes on them.

use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

use crate::dtype::Dtype;
use crate::error::{Result, ensure, error};

/// The most axes that an array can have.
pub const MAX_AXES: usize = 32;

const MAX_OPAQUE_WIDTH: u32 = 1 << 20;

/// Positions along an axis, in an array or in a stream.
pub type Span = core::ops::Range<u64>;

/// What an array is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Element {
    /// Numbers or truth values.
    Typed(Dtype),
    /// Any other fixed-size element.
    Opaque {
        /// Bytes per element.
        width: u32,
        /// The bytes that a change of byte order reverses together.
        swap_unit: u32,
    },
}

impl Element {
    /// The bits that one element takes in memory.
    pub fn bits(self) -> u64 {
        match self {
            Self::Typed(dtype) => dtype.bits().into(),
            Self::Opaque { width, .. } => 8 * u64::from(width),
        }
    }

    /// The bytes that a change of byte order reverses together; 1 if there is no byte order.
    pub fn swap_unit(self) -> u32 {
        match self {
            Self::Typed(dtype) => dtype.swap_unit(),
            Self::Opaque { swap_unit, .. } => swap_unit,
        }
    }

    /// The bytes that `count` elements take, or `u64::MAX` if that overflows.
    pub fn byte_len(self, count: u64) -> u64 {
        match self.bits() {
            1 => count.div_ceil(8),
            bits => count.saturating_mul(bits / 8),
        }
    }

    /// The dtype, for a codec that takes no opaque elements.
    pub fn dtype(self) -> Result<Dtype> {
        match self {
            Self::Typed(dtype) => Ok(dtype),
            Self::Opaque { .. } => {
                Err(error!(InvalidInput, "only the `bytes` codec takes opaque elements"))
            }
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Typed(dtype) => dtype.fmt(formatter),
            Self::Opaque { width, .. } => write!(formatter, "{width}-byte opaque"),
        }
    }
}

/// An element and a shape whose size is known not to overflow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(Element, Vec<u64>)")]
pub struct ArrayType {
    element: Element,
    shape: Vec<u64>,
}

impl ArrayType {
    /// Checks the element, the number of axes and the size.
    pub fn new(element: Element, shape: Vec<u64>) -> Result<Self> {
        if let Element::Opaque { width, swap_unit } = element {
            ensure!(
                (1..=MAX_OPAQUE_WIDTH).contains(&width),
                InvalidInput,
                "an opaque element takes 1 to {MAX_OPAQUE_WIDTH} bytes, not {width}"
            );
            ensure!(
                matches!(swap_unit, 1 | 2 | 4 | 8 | 16) && width % swap_unit == 0,
                InvalidInput,
                "a swap unit is 1, 2, 4, 8 or 16 and divides the width, but {swap_unit} was given for a width of {width}"
            );
        }
        let axes = shape.len();
        ensure!(axes <= MAX_AXES, InvalidInput, "an array has at most {MAX_AXES} axes, not {axes}");
        let count = shape.iter().fold(1u64, |count, &length| count.saturating_mul(length.max(1)));
        ensure!(
            count.max(element.byte_len(count)) < 1 << 63,
            InvalidInput,
            "the size of a {element} array of shape {shape:?} overflows"
        );
        Ok(Self { element, shape })
    }

    /// What each element is.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.shape.iter().product()
    }

    /// The bytes that the elements take.
    pub fn byte_len(&self) -> u64 {
        self.element.byte_len(self.count())
    }
}

impl TryFrom<(Element, Vec<u64>)> for ArrayType {
    type Error = crate::error::Error;

    fn try_from((element, shape): (Element, Vec<u64>)) -> Result<Self> {
        Self::new(element, shape)
    }
}

impl fmt::Display for ArrayType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of shape {:?}", self.element, self.shape)
    }
}
