//! Tabled asymmetric numeral systems, with four states that take the tokens in turn.

use alloc::{vec, vec::Vec};

use super::model::{MAX_TABLE_BITS, Model};
use crate::error::Result;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::bits::bits_at;
use crate::linquant::wire::cursor::{Cursor, READ_AHEAD, malformed};
use crate::simd;
use crate::word::Word;

const STATES: usize = 4;
const MAX_STATES: usize = 1 << MAX_TABLE_BITS;

/// A token is a byte.
const TOKENS: usize = 256;

/// What the last two flushes write: the stream's first bit and padding, as whole words.
const FLUSH_BYTES: usize = 16;

/// More than the bytes of a batch, and a power of two, so that a mask checks an index.
const BATCH_BYTES: usize = 1024;
const _: () = assert!((MAX_BATCH + STATES + 1) * MAX_TABLE_BITS as usize / 8 < BATCH_BYTES);
const _: () = assert!(BATCH_BYTES + 8 <= READ_AHEAD);

/// The most tokens that are decoded in one call.
pub const MAX_BATCH: usize = 256;

/// The token of each state of a table: each token's share, scattered over all of them.
#[inline(never)]
fn spread(frequencies: &[u32], table_bits: u32, tokens: &mut [u8; MAX_STATES]) {
    let (states, mut at) = (1 << table_bits, 0);
    // An odd step of about five eighths visits every state once, and keeps equal tokens apart.
    let (step, last) = (states / 2 + states / 8 + 3, (states - 1) % MAX_STATES);
    for (token, &frequency) in frequencies.iter().enumerate() {
        for _ in 0..frequency {
            tokens[at & last] = token as u8;
            at += step;
        }
    }
}

/// How a token in some context moves the encoder's state, which is the decoder's plus the number
/// of states.
#[derive(Clone, Copy, Default)]
struct Transition {
    /// Added to the state, its upper half is the number of bits to write.
    bits: u32,
    /// Added to what is left of the state, it is the index of the next one.
    next: u32,
}

/// The transition of each symbol, and the next states that they index.
#[inline(never)]
fn encoding_tables(model: &Model, alphabet: usize) -> (Vec<Transition>, Scratch<u16>) {
    let states = 1 << model.table_bits;
    let mut by_table = vec![Transition::default(); model.table_count() * alphabet];
    let (mut next_states, mut tokens) =
        (Scratch::new(model.table_count() * states), [0; MAX_STATES]);
    let (mut start, slots) = (0u32, &mut next_states[..]);
    for (frequencies, transitions) in model.frequencies().zip(by_table.chunks_mut(alphabet)) {
        let mut free = [0; TOKENS];
        for (token, &frequency) in frequencies.iter().enumerate().filter(|(_, share)| **share > 0) {
            let most = model.table_bits + 1 - (frequency - 1).bit_length().max(1);
            let bits = (most << 16).minus(frequency << most);
            transitions[token] = Transition { bits, next: start.minus(frequency) };
            (free[token], start) = (start, start + frequency);
        }
        spread(&frequencies, model.table_bits, &mut tokens);
        for (state, &token) in (states as u16..).zip(&tokens[..states]) {
            slots[free[usize::from(token)] as usize] = state;
            free[usize::from(token)] += 1;
        }
    }
    let mut by_symbol = Vec::with_capacity((1 + model.table_of.len()) * alphabet);
    for table in [0].into_iter().chain(model.table_of) {
        by_symbol.extend_from_slice(&by_table[usize::from(table) * alphabet..][..alphabet]);
    }
    (by_symbol, next_states)
}

/// Writes bits from the end of a buffer to its start, so that they are read in the opposite order.
struct BackWriter<'a> {
    /// What is not yet written.
    room: &'a mut [u8],
    pending: u64,
    count: u32,
}

impl BackWriter<'_> {
    /// At most 56 bits fit between two flushes.
    #[inline(always)]
    fn put(&mut self, value: u32, count: u32) {
        self.pending = self.pending << count | u64::from(value);
        self.count += count;
    }

    #[inline(always)]
    fn flush(&mut self) {
        let room = core::mem::take(&mut self.room);
        let end = room.len();
        self.pending.wrapping_shl(self.count.wrapping_neg()).write(&mut room[end - 8..]);
        (self.room, self.count) = (&mut room[..end - self.count as usize / 8 % 8], self.count % 8);
    }
}

/// A symbol is `alphabet` times 1 more than its context, or 0 if it is skipped, plus its token.
///
/// # Safety
///
/// The symbols come in whole sixteens, and `model` has a share for each.
#[inline(never)]
pub unsafe fn encode(model: &Model, symbols: &[u16], alphabet: usize, output: &mut Vec<u8>) {
    let (transitions, next_states) = encoding_tables(model, alphabet);
    let next_states = &next_states[..];
    let (table_bits, first_state) = (model.table_bits, 1 << model.table_bits);
    let mut buffer =
        Scratch::<u8>::new((symbols.len() + STATES) * table_bits as usize / 8 + FLUSH_BYTES);
    let mut bits = BackWriter { room: &mut buffer, pending: 0, count: 0 };
    let mut states = [first_state; STATES];
    for symbols in symbols.as_chunks::<STATES>().0.iter().rev() {
        for index in (0..STATES).rev() {
            let state = &mut states[index];
            // SAFETY: there is a transition for each token of each context.
            let transition = unsafe { transitions.get_unchecked(usize::from(symbols[index])) };
            let count = state.plus(transition.bits) >> 16;
            let kept = *state >> count;
            bits.put(*state & !u32::MAX.wrapping_shl(count), count);
            // SAFETY: the token has a share, and `kept` is from that to twice that, so the sum
            // falls among the token's own states.
            *state =
                unsafe { *next_states.get_unchecked(kept.plus(transition.next) as usize) }.into();
        }
        bits.flush();
    }
    states.iter().rev().for_each(|state| bits.put(state - first_state, table_bits));
    bits.put(1, 1);
    bits.flush();
    bits.put(0, (8 - bits.count) % 8);
    bits.flush();
    let start = bits.room.len();
    output.extend_from_slice(&buffer[start..]);
}

pub struct Decoder {
    /// For each state of each table: the bits to read, the token, and in the upper half the state
    /// that those bits are added to.
    entries: Scratch<u32>,
    slots: [u32; MAX_BATCH],
    table_bits: u32,
    states: [u32; STATES],
    /// The bits of the cursor's next byte that have been read.
    bit: usize,
}

impl Decoder {
    pub fn new(model: &Model, cursor: &mut Cursor) -> Result<Self> {
        let (table_bits, states) = (model.table_bits, 1 << model.table_bits);
        let mut entries = Scratch::new(model.table_count() * states);
        let mut tokens = [0; MAX_STATES];
        for (frequencies, entries) in model.frequencies().zip(entries.chunks_mut(states)) {
            spread(&frequencies, model.table_bits, &mut tokens);
            let mut ranks = [0; TOKENS];
            ranks[..frequencies.len()].copy_from_slice(&frequencies);
            for (entry, &token) in entries.iter_mut().zip(&tokens) {
                let rank = &mut ranks[usize::from(token)];
                let count = rank.leading_zeros() + table_bits - 31;
                *entry = count | u32::from(token) << 8 | ((*rank << count) - states as u32) << 16;
                *rank += 1;
            }
        }
        let bytes = cursor.padded();
        if bytes[0] == 0 {
            return Err(malformed("its tokens have no start"));
        }
        let at =
            |state: usize| bytes[0].trailing_zeros() as usize + 1 + state * table_bits as usize;
        let states = core::array::from_fn(|state| bits_at(bytes, at(state), table_bits) as u32);
        Ok(Self { entries, slots: [0; MAX_BATCH], table_bits, states, bit: at(STATES) })
    }

    /// Decodes whole sixteens of tokens, [`MAX_BATCH`] at most, each with its table.
    ///
    /// # Safety
    ///
    /// The model has each of the `tables`.
    #[inline(never)]
    pub unsafe fn decode(
        &mut self,
        cursor: &mut Cursor,
        tables: &[u8],
        tokens: &mut [u8],
    ) -> Result<()> {
        // Each slot holds the offset of a token's table, and then the entry that was found there.
        let (slots, entries) = (&mut self.slots[..tables.len()], self.entries.as_ptr());
        table_offsets(tables, self.table_bits + 2, slots);
        let bytes = cursor.ahead();
        let (mut states, mut bit) = (self.states, self.bit);
        for slots in slots.as_chunks_mut::<STATES>().0 {
            let (mut bits, mut sum) = (u64::read(&bytes[bit / 8 % BATCH_BYTES..]) >> (bit % 8), 0);
            for index in 0..STATES {
                // SAFETY: the caller vouches for the table, and an entry leads only to its states.
                let entry =
                    unsafe { *entries.byte_add(slots[index] as usize).add(states[index] as usize) };
                slots[index] = entry;
                states[index] = (entry >> 16) + (bits as u32 & !u32::MAX.wrapping_shl(entry));
                (bits, sum) = (bits.wrapping_shr(entry), entry.plus(sum));
            }
            bit += sum as usize & 0xff;
        }
        take_tokens(slots, tokens);
        (self.states, self.bit) = (states, bit % 8);
        cursor.advance(bit / 8).map(drop)
    }

    pub fn finish(self) -> Result<()> {
        let ends_cleanly = self.bit == 0 && self.states == [0; STATES];
        if ends_cleanly {
            Ok(())
        } else {
            Err(malformed("its tokens do not end where they should"))
        }
    }
}

#[inline(always)]
fn table_offsets(tables: &[u8], shift: u32, slots: &mut [u32]) {
    if !simd::enabled() {
        return slots
            .iter_mut()
            .zip(tables)
            .for_each(|(slot, &table)| *slot = u32::from(table) << shift);
    }
    use crate::simd::*;
    for (slots, tables) in slots.as_chunks_mut::<16>().0.iter_mut().zip(tables.as_chunks::<16>().0)
    {
        store(slots, each!(widen_bytes(load::<1>(tables)[0]), |four| i32x4_shl(four, shift)));
    }
}

#[inline(always)]
fn take_tokens(entries: &[u32], tokens: &mut [u8]) {
    if !simd::enabled() {
        return tokens
            .iter_mut()
            .zip(entries)
            .for_each(|(token, entry)| *token = (entry >> 8) as u8);
    }
    use crate::simd::*;
    let narrower = Narrower::new();
    for (tokens, entries) in
        tokens.as_chunks_mut::<16>().0.iter_mut().zip(entries.as_chunks::<16>().0)
    {
        store(
            tokens,
            [narrower.bytes(each!(load(entries), |four| i32x4_shr(i32x4_shl(four, 16), 24)))],
        );
    }
}
