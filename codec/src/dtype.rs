//! The dtypes and their binary representation.

use serde::{Deserialize, Serialize};

/// How the bits of one component are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// 0 or 1.
    Truth,
    /// An unsigned integer.
    Unsigned,
    /// A two's complement integer.
    Signed,
    /// An IEEE 754 float: a sign, an exponent, and this many stored bits of fraction.
    Float {
        /// The stored bits of the significand.
        fraction_bits: u32,
    },
}

macro_rules! dtypes {
    ($($variant:ident: $name:literal, $components:literal x $bits:literal, $number:expr;)+) => {
        /// The type of one array element. The order is that of the WIT, and streams store it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Dtype {
            $(#[doc = concat!("`", $name, "`")] $variant,)+
        }

        impl Dtype {
            /// Every dtype, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// Its name in JSON and in text.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            /// The numbers in one element: 2 if it is complex, else 1.
            pub const fn components(self) -> u32 {
                match self { $(Self::$variant => $components,)+ }
            }

            /// The bits that one component takes in memory.
            pub const fn component_bits(self) -> u32 {
                match self { $(Self::$variant => $bits,)+ }
            }

            /// How a component is read.
            pub const fn number(self) -> Number {
                match self { $(Self::$variant => $number,)+ }
            }
        }
    };
}

dtypes! {
    Bool: "bool", 1 x 8, Number::Truth;
    Bitmask: "bitmask", 1 x 1, Number::Truth;
    Int8: "int8", 1 x 8, Number::Signed;
    Int16: "int16", 1 x 16, Number::Signed;
    Int32: "int32", 1 x 32, Number::Signed;
    Int64: "int64", 1 x 64, Number::Signed;
    Uint8: "uint8", 1 x 8, Number::Unsigned;
    Uint16: "uint16", 1 x 16, Number::Unsigned;
    Uint32: "uint32", 1 x 32, Number::Unsigned;
    Uint64: "uint64", 1 x 64, Number::Unsigned;
    Float16: "float16", 1 x 16, Number::Float { fraction_bits: 10 };
    Bfloat16: "bfloat16", 1 x 16, Number::Float { fraction_bits: 7 };
    Float32: "float32", 1 x 32, Number::Float { fraction_bits: 23 };
    Float64: "float64", 1 x 64, Number::Float { fraction_bits: 52 };
    Complex64: "complex64", 2 x 32, Number::Float { fraction_bits: 23 };
    Complex128: "complex128", 2 x 64, Number::Float { fraction_bits: 52 };
}

impl Dtype {
    /// The bits that one element takes in memory.
    pub const fn bits(self) -> u32 {
        self.components() * self.component_bits()
    }

    /// The bytes that a change of byte order reverses together; 1 if there is no byte order.
    pub const fn swap_unit(self) -> u32 {
        self.component_bits().div_ceil(8)
    }
}

impl core::fmt::Display for Dtype {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.write_str(self.name())
    }
}
