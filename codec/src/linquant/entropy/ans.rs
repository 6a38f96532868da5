//! Tabled asymmetric numeral systems, with four states that take the tokens in turn.

use alloc::{vec, vec::Vec};

use super::model::Model;
use crate::error::Result;
use crate::linquant::bit_io::bits_at;
use crate::linquant::cursor::{Cursor, SLACK, malformed};
use crate::linquant::word::Word;

const STATES: usize = 4;

/// The token of each state of a table: each token's share, scattered over all of them.
fn spread(frequencies: &[u32], tokens: &mut [u8]) {
    let (states, mut at) = (tokens.len(), 0);
    let step = states / 2 + states / 8 + 3;
    for (token, &frequency) in frequencies.iter().enumerate() {
        for _ in 0..frequency {
            tokens[at] = token as u8;
            at = (at + step) & (states - 1);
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
fn encoding_tables(model: &Model, alphabet: usize) -> (Vec<Transition>, Vec<u16>) {
    let states = 1 << model.table_bits;
    let mut by_table = vec![Transition::default(); model.table_count() * alphabet];
    let (mut next_states, mut tokens) = (vec![0; model.table_count() * states], vec![0; states]);
    let mut start = 0u32;
    for (frequencies, transitions) in model.frequencies().zip(by_table.chunks_mut(alphabet)) {
        let mut free = [0; 256];
        for (token, &frequency) in frequencies.iter().enumerate().filter(|(_, share)| **share > 0) {
            let most = model.table_bits + 1 - (frequency - 1).bit_length().max(1);
            let bits = (most << 16).minus(frequency << most);
            transitions[token] = Transition { bits, next: start.minus(frequency) };
            (free[token], start) = (start, start + frequency);
        }
        spread(&frequencies, &mut tokens);
        for (state, &token) in (states as u16..).zip(&tokens) {
            next_states[free[usize::from(token)] as usize] = state;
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
struct BackWriter {
    buffer: Vec<u8>,
    start: usize,
    pending: u64,
    count: u32,
}

impl BackWriter {
    /// At most 56 bits fit between two flushes.
    #[inline(always)]
    fn put(&mut self, value: u32, count: u32) {
        self.pending = self.pending << count | u64::from(value);
        self.count += count;
    }

    #[inline(always)]
    fn flush(&mut self) {
        self.pending.wrapping_shl(64 - self.count).write(&mut self.buffer[self.start - 8..]);
        self.start -= self.count as usize / 8;
        self.count %= 8;
    }
}

/// A symbol is `alphabet` times 1 more than its context, or 0 if it is skipped, plus its token.
/// They come in whole sixteens, and `model` has a share for each.
#[inline(never)]
pub fn encode(model: &Model, symbols: &[u16], alphabet: usize, output: &mut Vec<u8>) {
    let (transitions, next_states) = encoding_tables(model, alphabet);
    let (table_bits, first_state) = (model.table_bits, 1 << model.table_bits);
    let size = (symbols.len() + STATES) * table_bits as usize / 8 + 16;
    let mut bits = BackWriter { buffer: vec![0; size], start: size, pending: 0, count: 0 };
    let mut states = [first_state; STATES];
    for pair in symbols.as_chunks::<STATES>().0.as_chunks::<2>().0.iter().rev() {
        for symbols in pair.iter().rev() {
            for (state, &symbol) in states.iter_mut().zip(symbols).rev() {
                let transition = transitions[usize::from(symbol)];
                let count = state.plus(transition.bits) >> 16;
                let kept = *state >> count;
                bits.put(*state - (kept << count), count);
                *state = next_states[kept.plus(transition.next) as usize].into();
            }
            bits.flush();
        }
    }
    states.iter().rev().for_each(|state| bits.put(state - first_state, table_bits));
    bits.put(1, 1);
    bits.flush();
    bits.put(0, (8 - bits.count) % 8);
    bits.flush();
    output.extend_from_slice(&bits.buffer[bits.start..]);
}

pub struct Decoder {
    /// For each state of each table: the bits to read, the token, and in the upper half the state
    /// that those bits are added to.
    entries: Vec<u32>,
    table_bits: u32,
    states: [u32; STATES],
    /// The bits of the cursor's next byte that have been read.
    bit: usize,
}

impl Decoder {
    pub fn new(model: &Model, cursor: &mut Cursor) -> Result<Self> {
        let (table_bits, states) = (model.table_bits, 1 << model.table_bits);
        let (mut entries, mut tokens) = (vec![0; model.table_count() * states], vec![0; states]);
        for (frequencies, entries) in model.frequencies().zip(entries.chunks_mut(states)) {
            spread(&frequencies, &mut tokens);
            let mut ranks = [0; 256];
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
        Ok(Self { entries, table_bits, states, bit: at(STATES) })
    }

    /// Decodes whole sixteens of tokens, 256 at most, each with its table.
    #[inline(never)]
    pub fn decode(&mut self, cursor: &mut Cursor, tables: &[u8], tokens: &mut [u8]) -> Result<()> {
        let (bytes, entries) = (&cursor.padded()[..SLACK], &self.entries[..]);
        let (mut states, mut bit, table_bits) = (self.states, self.bit, self.table_bits);
        for (tables, tokens) in tables.as_chunks::<8>().0.iter().zip(tokens.as_chunks_mut::<8>().0)
        {
            for first in [0, STATES] {
                let mut bits = u64::read(&bytes[bit / 8 % 1024..]) >> (bit % 8);
                for (index, state) in (first..).zip(&mut states) {
                    let entry =
                        entries[((u32::from(tables[index]) << table_bits) + *state) as usize];
                    let count = entry & 0xff;
                    tokens[index] = (entry >> 8) as u8;
                    *state = (entry >> 16) + (bits as u32 & ((1 << count) - 1));
                    bits >>= count;
                    bit += count as usize;
                }
            }
        }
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
