//! Lossless codes: an integer's value, or a float's place among the floats of its type.

use super::mapping::widen;
use crate::linquant::numbers::scalar::Scalar;
use crate::word::{Blank, Word, with_word, words};

/// Turns a float's bits into two's complement with −0 as −1, and back. Integers stay as they are.
#[inline(always)]
fn reflect<W: Word>(bits: W, magnitude_mask: W) -> W {
    bits ^ (bits.sign_mask() & magnitude_mask)
}

#[inline(always)]
fn code_of<W: Word>(bits: W, magnitude_mask: W, signed: bool) -> u64 {
    widen(signed, reflect(bits, magnitude_mask))
}

pub fn code(scalar: Scalar, bits: u64) -> u64 {
    let (magnitude, signed) = (scalar.magnitude_mask(), scalar.sign_bit() != 0);
    with_word!(scalar.bytes, W => code_of(W::wrap(bits), W::wrap(magnitude), signed))
}

// The compiler vectorises these two loops.

pub fn encode<L: Word>(scalar: Scalar, data: &[u8], codes: &mut [L]) {
    let signed = scalar.sign_bit() != 0;
    with_word!(scalar.bytes, W => {
        let magnitude = W::wrap(scalar.magnitude_mask());
        for (code, bits) in codes.iter_mut().zip(words::<W>(data)) {
            *code = L::wrap(code_of(bits, magnitude, signed));
        }
    });
}

pub fn decode<L: Word>(scalar: Scalar, codes: &[L], data: &mut [Blank]) {
    let signed = scalar.sign_bit() != 0;
    with_word!(scalar.bytes, W => {
        let magnitude = W::wrap(scalar.magnitude_mask());
        for (&code, bytes) in codes.iter().zip(data.chunks_exact_mut(W::BYTES)) {
            reflect(W::wrap(widen(signed, code)), magnitude).put(bytes);
        }
    });
}
