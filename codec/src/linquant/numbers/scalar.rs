//! The numbers that a tile is made of: a complex element is two, and a bitmask is its bytes.

use alloc::vec::Vec;

use half::{bf16, f16};

use crate::dtype::{Dtype, Number};
use crate::word::{Word, with_word};

/// How one number is stored. A value of it travels as the low bits of a `u64`.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub bytes: usize,
    pub number: Number,
}

impl Scalar {
    pub fn of(dtype: Dtype) -> Self {
        Self { bytes: dtype.swap_unit() as usize, number: dtype.number() }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes as u32
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Zero if there is no sign.
    pub fn sign_bit(self) -> u64 {
        match self.number {
            Number::Truth | Number::Unsigned => 0,
            _ => 1 << (self.bits() - 1),
        }
    }

    pub fn is_float(self) -> bool {
        self.fraction_bits() > 0
    }

    /// Zero for an integer.
    pub fn fraction_bits(self) -> u32 {
        if let Number::Float { fraction_bits } = self.number { fraction_bits } else { 0 }
    }

    /// The bits of a float that are not its sign; none for an integer.
    pub fn magnitude_mask(self) -> u64 {
        if self.is_float() { self.mask() >> 1 } else { 0 }
    }

    /// The bits of a float's infinity.
    pub fn exponent_mask(self) -> u64 {
        self.magnitude_mask() >> self.fraction_bits() << self.fraction_bits()
    }

    pub fn is_finite(self, bits: u64) -> bool {
        !self.is_float() || bits & self.exponent_mask() != self.exponent_mask()
    }

    /// A number that sorts as the value does, with −0 before +0 and NaNs at the ends.
    pub fn rank(self, bits: u64) -> u64 {
        let flipped = if bits & self.sign_bit() == 0 { 0 } else { self.magnitude_mask() };
        bits ^ flipped ^ self.sign_bit()
    }

    /// The inverse of [`Self::rank`].
    pub fn with_rank(self, rank: u64) -> u64 {
        self.rank(rank ^ self.sign_bit()) ^ self.sign_bit()
    }

    pub fn without_negative_zero(self, bits: u64) -> u64 {
        if self.is_float() && bits == self.sign_bit() { 0 } else { bits }
    }

    /// An integer's absolute value, or a float's bits without its sign.
    #[inline]
    pub fn magnitude(self, bits: u64) -> u64 {
        match self.is_float() {
            true => bits & self.magnitude_mask(),
            false if bits & self.sign_bit() == 0 => bits,
            false => bits.wrapping_neg() & self.mask(),
        }
    }

    /// The value of an integer.
    pub fn to_integer(self, bits: u64) -> i128 {
        i128::from(bits ^ self.sign_bit()) - i128::from(self.sign_bit())
    }

    /// The value of a finite float.
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self.fraction_bits() {
            7 => f32::from_bits((bits as u32) << 16).into(),
            10 => f16::from_bits(bits as u16).to_f32_const().into(),
            23 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The float nearest to `value`; the 16-bit ones are rounded to `f32` first.
    #[inline]
    pub fn round(self, value: f64) -> u64 {
        match self.fraction_bits() {
            7 => bf16::from_f32_const(value as f32).to_bits().into(),
            10 => f16::from_f32_const(value as f32).to_bits().into(),
            23 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The number at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> u64 {
        with_word!(self.bytes, W => Into::<u64>::into(W::read(bytes)))
    }

    pub fn push(self, bits: u64, output: &mut Vec<u8>) {
        output.extend_from_slice(&bits.to_le_bytes()[..self.bytes]);
    }
}
