//! Unsigned integers of each width, so that a loop is written once for all of them.

use core::mem::MaybeUninit;
use core::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

/// A byte of output that is yet to be written.
pub type Blank = MaybeUninit<u8>;

/// The bits of one stored number, or one code.
pub trait Word:
    bytemuck::Pod
    + Ord
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + Into<u64>
{
    const BYTES: usize;
    const BITS: u32;
    const ZERO: Self;

    /// The low bits of `value`.
    fn wrap(value: u64) -> Self;
    fn sign_extend(self) -> u64;
    /// Addition that wraps.
    fn plus(self, other: Self) -> Self;
    /// Subtraction that wraps.
    fn minus(self, other: Self) -> Self;
    /// Multiplication that wraps.
    fn times(self, other: Self) -> Self;
    /// All ones if the top bit is set, else zero.
    fn sign_mask(self) -> Self;
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
    fn put(self, bytes: &mut [Blank]);

    /// Maps 0, −1, 1, −2, … to 0, 1, 2, 3, …
    #[inline(always)]
    fn zigzag(self) -> Self {
        (self << 1) ^ self.sign_mask()
    }

    #[inline(always)]
    fn unzigzag(self) -> Self {
        (self >> 1) ^ (self << (Self::BITS - 1)).sign_mask()
    }

    /// The number of bits up to and including the highest one that is set.
    #[inline(always)]
    fn bit_length(self) -> u32 {
        64 - self.into().leading_zeros()
    }
}

macro_rules! words {
    ($($unsigned:ty, $signed:ty;)+) => {$(
        impl Word for $unsigned {
            const BYTES: usize = size_of::<Self>();
            const BITS: u32 = Self::BITS;
            const ZERO: Self = 0;

            #[inline(always)]
            fn wrap(value: u64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn sign_extend(self) -> u64 {
                self as $signed as u64
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn sign_mask(self) -> Self {
                (self as $signed >> (Self::BITS - 1)) as Self
            }
            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le(bytemuck::pod_read_unaligned(&bytes[..Self::BYTES]))
            }
            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                bytes[..Self::BYTES].copy_from_slice(&self.to_le_bytes());
            }
            #[inline(always)]
            fn put(self, bytes: &mut [Blank]) {
                bytes[..Self::BYTES].write_copy_of_slice(&self.to_le_bytes());
            }
        }
    )+};
}

words! { u8, i8; u16, i16; u32, i32; u64, i64; }

/// Evaluates `$body` with `$word` naming the word of `$bytes` bytes.
macro_rules! with_word {
    ($bytes:expr, $word:ident => $body:expr) => {
        match $bytes {
            1 => with_word!(@ u8, $word => $body),
            2 => with_word!(@ u16, $word => $body),
            4 => with_word!(@ u32, $word => $body),
            _ => with_word!(@ u64, $word => $body),
        }
    };
    (@ $type:ty, $word:ident => $body:expr) => {{
        type $word = $type;
        $body
    }};
}

pub(crate) use with_word;

/// The words that `bytes` holds.
#[inline(always)]
pub fn words<W: Word>(bytes: &[u8]) -> impl Iterator<Item = W> {
    bytes.chunks_exact(W::BYTES).map(W::read)
}
