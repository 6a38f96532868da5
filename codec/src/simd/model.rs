//! The SIMD128 instructions that kernels use, one lane at a time, under the same names.

use core::array::from_fn;

use bytemuck::{Pod, cast};

#[expect(non_camel_case_types)]
pub type v128 = u128;

fn lanes<T: Pod, const N: usize>(vector: v128) -> [T; N] {
    #[cfg(test)]
    super::testing::RAN.set(true);
    cast(vector)
}

fn build<T: Pod, const N: usize>(lane: impl FnMut(usize) -> T) -> v128 {
    cast::<[T; N], v128>(from_fn(lane))
}

/// # Safety
///
/// 16 bytes can be read at `address`.
pub unsafe fn v128_load(address: *const v128) -> v128 {
    // SAFETY: the caller vouches for the bytes.
    unsafe { address.read_unaligned() }
}

/// # Safety
///
/// 16 bytes can be written at `address`.
pub unsafe fn v128_store(address: *mut v128, vector: v128) {
    // SAFETY: the caller vouches for the bytes.
    unsafe { address.write_unaligned(vector) }
}

/// # Safety
///
/// 4 bytes can be read at `address`.
pub unsafe fn v128_load32_lane<const LANE: usize>(vector: v128, address: *const u32) -> v128 {
    let mut lanes = lanes::<u32, 4>(vector);
    // SAFETY: the caller vouches for the bytes.
    lanes[LANE] = unsafe { address.read_unaligned() };
    cast(lanes)
}

/// # Safety
///
/// 4 bytes can be read at `address`.
pub unsafe fn v128_load32_zero(address: *const u32) -> v128 {
    // SAFETY: the caller vouches for the bytes.
    unsafe { v128_load32_lane::<0>(0, address) }
}

pub fn v128_any_true(vector: v128) -> bool {
    vector != 0
}

pub fn v128_bitselect(set: v128, clear: v128, mask: v128) -> v128 {
    set & mask | clear & !mask
}

macro_rules! constructors {
    ($($name:ident($($lane:ident)+): $type:ty;)+) => {$(
        #[allow(clippy::too_many_arguments, unnecessary_transmutes)]
        pub const fn $name($($lane: $type),+) -> v128 {
            // SAFETY: the lanes fill 16 bytes, and any 16 bytes are a vector.
            unsafe { core::mem::transmute([$($lane),+]) }
        }
    )+};
}

constructors! {
    u8x16(a b c d e f g h i j k l m n o p): u8;
    i8x16(a b c d e f g h i j k l m n o p): i8;
    u16x8(a b c d e f g h): u16;
    u32x4(a b c d): u32;
    i32x4(a b c d): i32;
    u64x2(a b): u64;
    f64x2(a b): f64;
}

/// Defines instructions of one form, each from the type of its lanes and what it does to one.
macro_rules! define {
    ($form:ident: $($name:ident $type:ty $(=> $each:expr)?),+ $(,)?) => {$(
        define!(@$form $name, $type, { 16 / size_of::<$type>() } $(, $each)?);
    )+};
    (@splat $name:ident, $type:ty, $n:expr) => {
        pub fn $name(value: $type) -> v128 {
            build::<$type, $n>(|_| value)
        }
    };
    (@extract $name:ident, $type:ty, $n:expr) => {
        pub fn $name<const LANE: usize>(a: v128) -> $type {
            lanes::<$type, $n>(a)[LANE]
        }
    };
    (@bitmask $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128) -> <[(); $n] as Bitmask>::Bits {
            lanes::<$type, $n>(a).iter().rev().fold(0, |bits, &lane| bits << 1 | $each(lane < 0))
        }
    };
    (@unary $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128) -> v128 {
            let each: fn($type) -> _ = $each;
            cast(lanes::<$type, $n>(a).map(each))
        }
    };
    (@binary $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128, b: v128) -> v128 {
            let (a, b) = (lanes::<$type, $n>(a), lanes::<$type, $n>(b));
            let each: fn($type, $type) -> $type = $each;
            build::<$type, $n>(|at| each(a[at], b[at]))
        }
    };
    (@compare $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128, b: v128) -> v128 {
            let (a, b) = (lanes::<$type, $n>(a), lanes::<$type, $n>(b));
            let holds: fn(&$type, &$type) -> bool = $each;
            build::<i8, 16>(|byte| -i8::from(holds(&a[byte / size_of::<$type>()], &b[byte / size_of::<$type>()])))
        }
    };
    (@shift $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128, count: u32) -> v128 {
            cast(lanes::<$type, $n>(a).map(|lane| $each(lane, count)))
        }
    };
    (@low $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128) -> v128 {
            build::<_, { 8 / size_of::<$type>() }>(|at| $each(lanes::<$type, $n>(a)[at]))
        }
    };
    (@high $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128) -> v128 {
            build::<_, { 8 / size_of::<$type>() }>(|at| $each(lanes::<$type, $n>(a)[8 / size_of::<$type>() + at]))
        }
    };
    (@narrow $name:ident, $type:ty, $n:expr, $each:expr) => {
        pub fn $name(a: v128, b: v128) -> v128 {
            let each: fn($type) -> _ = $each;
            cast([a, b].map(|half| lanes::<$type, $n>(half).map(each)))
        }
    };
}

/// The integer that holds a bit for each lane.
pub trait Bitmask {
    type Bits;
}

macro_rules! bitmasks {
    ($($lanes:literal: $bits:ty),+) => {$(
        impl Bitmask for [(); $lanes] {
            type Bits = $bits;
        }
    )+};
}

bitmasks!(2: u8, 4: u8, 8: u8, 16: u16);

define!(splat: u8x16_splat u8, u16x8_splat u16, u32x4_splat u32, i32x4_splat i32, u64x2_splat u64,
    i64x2_splat i64, f32x4_splat f32, f64x2_splat f64);

define!(extract: u32x4_extract_lane u32, i32x4_extract_lane i32, u64x2_extract_lane u64,
    f64x2_extract_lane f64);

define!(bitmask: i8x16_bitmask i8 => u16::from, u8x16_bitmask i8 => u16::from,
    i16x8_bitmask i16 => u8::from, i32x4_bitmask i32 => u8::from, i64x2_bitmask i64 => u8::from);

define!(unary:
    i8x16_abs i8 => i8::wrapping_abs,
    i16x8_abs i16 => i16::wrapping_abs,
    i64x2_abs i64 => i64::wrapping_abs,
    i32x4_abs i32 => i32::wrapping_abs,
    f32x4_abs f32 => f32::abs,
    f32x4_nearest f32 => libm::roundevenf,
    i32x4_trunc_sat_f32x4 f32 => |a| a as i32,
    f32x4_floor f32 => libm::floorf,
    f32x4_convert_i32x4 i32 => |a| a as f32,
    f64x2_floor f64 => libm::floor,
    f64x2_nearest f64 => libm::roundeven,
);

define!(binary:
    v128_and u64 => |a, b| a & b,
    v128_andnot u64 => |a, b| a & !b,
    v128_or u64 => |a, b| a | b,
    v128_xor u64 => |a, b| a ^ b,
    i8x16_add i8 => i8::wrapping_add,
    i8x16_min i8 => Ord::min,
    i8x16_max i8 => Ord::max,
    u8x16_add u8 => u8::wrapping_add,
    u8x16_sub u8 => u8::wrapping_sub,
    u8x16_add_sat u8 => u8::saturating_add,
    u8x16_sub_sat u8 => u8::saturating_sub,
    u8x16_avgr u8 => |a, b| (a | b) - (a ^ b) / 2,
    u8x16_min u8 => Ord::min,
    u8x16_max u8 => Ord::max,
    i16x8_add i16 => i16::wrapping_add,
    i16x8_sub i16 => i16::wrapping_sub,
    i16x8_mul i16 => i16::wrapping_mul,
    i16x8_min i16 => Ord::min,
    i16x8_max i16 => Ord::max,
    u16x8_sub u16 => u16::wrapping_sub,
    u16x8_sub_sat u16 => u16::saturating_sub,
    i16x8_q15mulr_sat i16 => |a, b| ((i32::from(a) * i32::from(b) + (1 << 14)) >> 15).min(32767) as i16,
    u16x8_min u16 => Ord::min,
    u16x8_max u16 => Ord::max,
    i32x4_add i32 => i32::wrapping_add,
    i32x4_sub i32 => i32::wrapping_sub,
    i32x4_mul i32 => i32::wrapping_mul,
    i32x4_min i32 => Ord::min,
    i32x4_max i32 => Ord::max,
    u32x4_add u32 => u32::wrapping_add,
    u32x4_sub u32 => u32::wrapping_sub,
    u32x4_min u32 => Ord::min,
    u32x4_max u32 => Ord::max,
    i64x2_add i64 => i64::wrapping_add,
    i64x2_sub i64 => i64::wrapping_sub,
    i64x2_mul i64 => i64::wrapping_mul,
    u64x2_add u64 => u64::wrapping_add,
    u64x2_sub u64 => u64::wrapping_sub,
    f32x4_add f32 => |a, b| a + b,
    f32x4_sub f32 => |a, b| a - b,
    f32x4_mul f32 => |a, b| a * b,
    f32x4_div f32 => |a, b| a / b,
    f32x4_pmin f32 => |a, b| if b < a { b } else { a },
    f32x4_pmax f32 => |a, b| if a < b { b } else { a },
    f64x2_add f64 => |a, b| a + b,
    f64x2_sub f64 => |a, b| a - b,
    f64x2_mul f64 => |a, b| a * b,
    f64x2_div f64 => |a, b| a / b,
    f64x2_pmin f64 => |a, b| if b < a { b } else { a },
    f64x2_pmax f64 => |a, b| if a < b { b } else { a },
);

define!(compare:
    i8x16_eq i8 => PartialEq::eq,
    i8x16_gt i8 => PartialOrd::gt,
    i8x16_lt i8 => PartialOrd::lt,
    u8x16_eq u8 => PartialEq::eq,
    i16x8_gt i16 => PartialOrd::gt,
    i16x8_eq i16 => PartialEq::eq,
    u16x8_eq u16 => PartialEq::eq,
    i32x4_eq i32 => PartialEq::eq,
    i32x4_gt i32 => PartialOrd::gt,
    i32x4_lt i32 => PartialOrd::lt,
    u32x4_ge u32 => PartialOrd::ge,
    u32x4_gt u32 => PartialOrd::gt,
    i64x2_eq i64 => PartialEq::eq,
    i64x2_gt i64 => PartialOrd::gt,
    f32x4_lt f32 => PartialOrd::lt,
    f32x4_le f32 => PartialOrd::le,
    f32x4_eq f32 => PartialEq::eq,
    f64x2_lt f64 => PartialOrd::lt,
    f64x2_eq f64 => PartialEq::eq,
    f64x2_ne f64 => PartialEq::ne,
    f64x2_le f64 => PartialOrd::le,
);

define!(shift:
    i16x8_shl i16 => i16::wrapping_shl,
    i16x8_shr i16 => i16::wrapping_shr,
    u16x8_shl u16 => u16::wrapping_shl,
    u16x8_shr u16 => u16::wrapping_shr,
    i32x4_shl i32 => i32::wrapping_shl,
    i32x4_shr i32 => i32::wrapping_shr,
    u32x4_shl u32 => u32::wrapping_shl,
    u32x4_shr u32 => u32::wrapping_shr,
    i64x2_shr i64 => i64::wrapping_shr,
    u64x2_shl u64 => u64::wrapping_shl,
    u64x2_shr u64 => u64::wrapping_shr,
);

define!(low:
    i16x8_extend_low_i8x16 i8 => i16::from,
    u16x8_extend_low_u8x16 u8 => u16::from,
    i32x4_extend_low_i16x8 i16 => i32::from,
    u32x4_extend_low_u16x8 u16 => u32::from,
    i64x2_extend_low_i32x4 i32 => i64::from,
    u64x2_extend_low_u32x4 u32 => u64::from,
    f64x2_convert_low_i32x4 i32 => f64::from,
    f64x2_promote_low_f32x4 f32 => f64::from,
);

define!(high:
    i16x8_extend_high_i8x16 i8 => i16::from,
    u16x8_extend_high_u8x16 u8 => u16::from,
    i32x4_extend_high_i16x8 i16 => i32::from,
    u32x4_extend_high_u16x8 u16 => u32::from,
    i64x2_extend_high_i32x4 i32 => i64::from,
    u64x2_extend_high_u32x4 u32 => u64::from,
);

define!(narrow:
    i8x16_narrow_i16x8 i16 => |a| a.clamp(-128, 127) as i8,
    u8x16_narrow_i16x8 i16 => |a| a.clamp(0, 255) as u8,
    i16x8_narrow_i32x4 i32 => |a| a.clamp(-32768, 32767) as i16,
);

pub fn f32x4_demote_f64x2_zero(a: v128) -> v128 {
    cast([lanes::<f64, 2>(a).map(|lane| lane as f32), [0.0; 2]])
}

pub fn i32x4_dot_i16x8(a: v128, b: v128) -> v128 {
    let (a, b) = (lanes::<i16, 8>(a), lanes::<i16, 8>(b));
    let product = |at: usize| i32::from(a[at]) * i32::from(b[at]);
    build::<i32, 4>(|at| product(2 * at).wrapping_add(product(2 * at + 1)))
}

pub fn u8x16_swizzle(table: v128, indices: v128) -> v128 {
    let table = lanes::<u8, 16>(table);
    cast(lanes::<u8, 16>(indices).map(|index| *table.get(usize::from(index)).unwrap_or(&0)))
}

macro_rules! shuffles {
    ($($name:ident<$($index:ident)+>: $type:ty;)+) => {$(
        pub fn $name<$(const $index: usize),+>(a: v128, b: v128) -> v128 {
            let both = [a, b].map(lanes::<$type, { 16 / size_of::<$type>() }>);
            cast([$(both.as_flattened()[$index]),+])
        }
    )+};
}

shuffles! {
    u8x16_shuffle<A B C D E F G H I J K L M N O P>: u8;
    u16x8_shuffle<A B C D E F G H>: u16;
    u32x4_shuffle<A B C D>: u32;
    u64x2_shuffle<A B>: u64;
}

pub use self::{u8x16_swizzle as i8x16_swizzle, u32x4_shuffle as i32x4_shuffle};
