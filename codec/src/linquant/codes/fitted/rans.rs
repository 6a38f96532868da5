//! Range asymmetric numeral systems, with four states that take the tokens in turn.

use alloc::vec::Vec;

use super::forecast::LANES;
use super::odds::{Context, Odds, SLOT_BITS};
use super::prior::TOKENS;
use crate::error::Result;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::{Cursor, malformed, push_varint};
use crate::simd::{self, each};
use crate::word::Word;

const STATES: usize = 4;

/// A state is at least this, and moves by words of 16 bits.
const LEAST: u32 = 1 << 16;

/// The bytes that a span reads at most, and as many again so that a mask checks an index.
const WINDOW: usize = 4 * LANES;

/// A token that has all the slots, and so changes no state.
const CERTAIN: u32 = 1 << SLOT_BITS << 16;

pub struct Encoder {
    /// For each token so far, its first slot, and in the upper half how many it has.
    shares: Scratch<u32>,
    count: usize,
}

impl Encoder {
    pub fn new(cells: usize) -> Self {
        Self { shares: Scratch::new(cells.next_multiple_of(STATES)), count: 0 }
    }

    #[inline(never)]
    pub fn push(&mut self, odds: &mut Odds, contexts: &[u32], tokens: &[u32; LANES]) {
        let shares = &mut self.shares[self.count..];
        for ((share, &context), &token) in shares.iter_mut().zip(contexts).zip(tokens) {
            let (first, slots) = odds.context(context).take(token);
            *share = first | slots << 16;
        }
        self.count += contexts.len();
    }

    /// The last token is coded first, so that it is read last.
    #[inline(never)]
    pub fn finish(mut self, output: &mut Vec<u8>) {
        self.shares[self.count..].fill(CERTAIN);
        let mut scratch = Scratch::<u16>::new(self.shares.len() + STATES);
        let words = &mut scratch[..];
        let (mut states, mut end) = ([LEAST; STATES], words.len());
        for shares in self.shares.as_chunks::<STATES>().0.iter().rev() {
            let (room, mut next) = (&mut words[end - STATES..][..STATES], STATES - 1);
            each!([3, 2, 1, 0], |index| {
                let (state, slots) = (states[index], (shares[index] >> 16).max(1));
                let is_full = state >> (32 - SLOT_BITS) >= slots;
                room[next % STATES] = (state as u16).to_le();
                next = next.wrapping_sub(is_full.into());
                let state = if is_full { state >> 16 } else { state };
                let first = shares[index] & 0xffff;
                states[index] = state + first + state / slots * ((1 << SLOT_BITS) - slots);
            });
            end = (end - (STATES - 1)).wrapping_add(next);
        }
        push_varint((words.len() - end) as u64, output);
        states.iter().for_each(|state| output.extend_from_slice(&state.to_le_bytes()));
        output.extend_from_slice(bytemuck::cast_slice(&words[end..]));
    }
}

pub struct Decoder {
    /// That of the next token is first.
    states: [u32; STATES],
    /// The words, and then a [`WINDOW`] of zeros.
    bytes: Vec<u8>,
    at: usize,
}

impl Decoder {
    pub fn new(cursor: &mut Cursor) -> Result<Self> {
        let length = cursor.varint()?.min(1 << 30) as usize;
        let stored = cursor.take(4 * STATES)?;
        let states = core::array::from_fn(|index| u32::read(&stored[4 * index..]));
        if states.iter().any(|&state| state < LEAST) {
            return Err(malformed("its tokens have no start"));
        }
        Ok(Self { states, bytes: [cursor.take(2 * length)?, &[0; WINDOW + 2]].concat(), at: 0 })
    }

    #[inline(never)]
    pub fn decode(
        &mut self,
        odds: &mut Odds,
        contexts: &[u32],
        tokens: &mut [u32; LANES],
    ) -> Result<()> {
        let Some(bytes) = self.bytes[self.at..].first_chunk::<{ WINDOW + 2 }>() else {
            return Err(malformed("it ends too early"));
        };
        let ([mut a, mut b, mut c, mut d], mut at) = (self.states, 0);
        let mut step = inlined(
            #[inline(always)]
            |state: u32, context: u32, token: &mut u32| {
                let (context, slot) = (odds.context(context), state % (1 << SLOT_BITS));
                *token = owner(context, slot);
                let (first, slots) = context.take(*token);
                let state = slots * (state >> SLOT_BITS) + (slot - first);
                let (is_low, word) = (state < LEAST, u32::from(u16::read(&bytes[at % WINDOW..])));
                at += 2 * usize::from(is_low);
                core::hint::select_unpredictable(is_low, state << 16 | word, state)
            },
        );
        let ((fours, rest), (whole, _)) =
            (contexts.as_chunks::<STATES>(), tokens.as_chunks_mut::<STATES>());
        for (contexts, tokens) in fours.iter().zip(whole) {
            a = step(a, contexts[0], &mut tokens[0]);
            b = step(b, contexts[1], &mut tokens[1]);
            c = step(c, contexts[2], &mut tokens[2]);
            d = step(d, contexts[3], &mut tokens[3]);
        }
        for (&context, token) in rest.iter().zip(&mut tokens[STATES * fours.len()..]) {
            (a, b, c, d) = (b, c, d, step(a, context, token));
        }
        (self.states, self.at) = ([a, b, c, d], self.at + at);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.at + WINDOW + 2 == self.bytes.len() && self.states == [LEAST; STATES] {
            true => Ok(()),
            false => Err(malformed("its tokens do not end where they should")),
        }
    }
}

/// A closure can only take an attribute as an argument.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// The token that has this slot.
#[inline(always)]
fn owner(context: &Context, slot: u32) -> u32 {
    let lasts = &context.befores[1..=TOKENS];
    if simd::enabled() {
        use crate::simd::*;
        let ([low, high], slot) = (load(lasts), u16x8_splat(slot as u16));
        let passed = i8x16_narrow_i16x8(i16x8_sub(low, slot), i16x8_sub(high, slot));
        return u32::from(i8x16_bitmask(passed)).count_ones();
    }
    lasts.iter().filter(|&&last| i32::from(last) < slot as i32).count() as u32
}
