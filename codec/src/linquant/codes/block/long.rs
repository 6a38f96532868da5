//! Kernels for values in 64-bit lanes, eight at a time: those fill whole bytes at any width.
//!
//! No instruction shifts lanes by their own counts, so they are multiplied.

use crate::linquant::wire::bits::low_bits;
use crate::simd::*;
use crate::word::Word;

/// By the width's last three bits, for each of eight values: 2 to the power of the bit at which it
/// starts in its byte; and 256 over that.
static FACTORS: [[[u64; 8]; 2]; 8] = {
    let (mut table, mut at) = ([[[0; 8]; 2]; 8], 0);
    while at < 64 {
        let (width, value) = (at / 8, at % 8);
        table[width][0][value] = 1 << (value * width % 8);
        table[width][1][value] = 256 >> (value * width % 8);
        at += 1;
    }
    table
};

/// By the bytes from the start of a pair's first value to that of its second: the swizzle that
/// packs the pair, and the one that unpacks it.
static ORDERS: [[[u8; 16]; 2]; 9] = {
    let (mut table, mut at) = ([[[0; 16]; 2]; 9], 0);
    while at < 9 * 16 {
        let (apart, byte) = (at / 16, at % 16);
        table[apart][0][byte] = if byte < apart { byte } else { byte + 8 - apart } as u8;
        table[apart][1][byte] = if byte < 8 { byte } else { byte - 8 + apart } as u8;
        at += 1;
    }
    table
};

/// The bytes from the start of eight values that may be written or read.
const REACH: usize = 72;

/// How the four pairs of eight values lie, if they are unpacked or else packed.
#[derive(Clone, Copy)]
pub struct Octet<const UNPACKS: bool> {
    width: u32,
    starts: [usize; 4],
    orders: [v128; 4],
    factors: [v128; 4],
}

impl<const UNPACKS: bool> Octet<UNPACKS> {
    #[inline(always)]
    pub fn new(width: u32) -> Self {
        // No width is greater, and the limits spare checks of indices.
        let (size, way) = (width.min(64) as usize, usize::from(UNPACKS));
        let apart = |pair: usize| ((2 * pair * size % 8 + size) / 8).min(8);
        Self {
            width,
            starts: each!(QUADS, |pair| pair * size / 4),
            orders: each!(QUADS, |pair| load::<1>(&ORDERS[apart(pair)][way])[0]),
            factors: load(&FACTORS[size % 8][way]),
        }
    }
}

impl Octet<false> {
    /// For widths from 8. Each value is written with the bits that the one before has in its byte.
    #[inline(always)]
    pub fn pack(&self, pairs: [v128; 4], output: &mut [u8]) {
        let output = &mut output[..REACH];
        let tops = each!(pairs, |pair| u64x2_shr(pair, self.width - 8));
        each!(QUADS, |at| {
            let before = u64x2_shuffle::<1, 2>(tops[(at + 3) % 4], tops[at]);
            let shared = u64x2_shr(i64x2_mul(before, self.factors[at]), 8);
            let lanes = v128_or(i64x2_mul(pairs[at], self.factors[at]), shared);
            store(&mut output[self.starts[at]..], [u8x16_swizzle(lanes, self.orders[at])]);
        });
    }

    /// Packs what `value` makes of whole eights of 64-bit codes.
    #[inline(always)]
    pub fn pack_all<L: Word>(
        &self,
        codes: &[L],
        value: impl Fn(v128) -> v128,
        mut output: &mut [u8],
    ) {
        for eight in codes.as_chunks::<8>().0 {
            self.pack(each!(load(eight), |pair| value(pair)), output);
            output = &mut output[self.width as usize..];
        }
    }
}

impl Octet<true> {
    /// The inverse of [`Octet::pack_all`], at any width: `code` gets each pair, in order.
    #[inline(always)]
    pub fn unpack_all<L: Word>(
        &self,
        mut bytes: &[u8],
        mut code: impl FnMut(v128) -> v128,
        codes: &mut [L],
    ) {
        let kept = u64x2_splat(low_bits(self.width));
        for eight in codes.as_chunks_mut::<8>().0 {
            let own = &bytes[..REACH];
            let mut pairs = each!(QUADS, |at| u64x2_shr(self.raised(own, at), 8));
            if self.width > 56 {
                pairs = each!(QUADS, |at| v128_or(pairs[at], self.raised(&own[1..], at)));
            }
            store(eight, each!(pairs, |pair| code(v128_and(pair, kept))));
            bytes = &bytes[self.width as usize..];
        }
    }

    /// Eight bytes for each value of a pair, shifted so that it starts at bit 8.
    #[inline(always)]
    fn raised(&self, bytes: &[u8], pair: usize) -> v128 {
        let [bytes] = load(&bytes[self.starts[pair]..]);
        i64x2_mul(u8x16_swizzle(bytes, self.orders[pair]), self.factors[pair])
    }
}
