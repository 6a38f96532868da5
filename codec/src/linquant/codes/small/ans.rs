//! Tabled asymmetric numeral systems, with four states that take the tokens in turn.

use alloc::{vec, vec::Vec};
use core::{hint::black_box, mem::replace, ptr::read_volatile};

use super::model::{MAX_TABLE_BITS, Model};
use crate::error::Result;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::bits::bits_at;
use crate::linquant::wire::cursor::{Cursor, READ_AHEAD, malformed};
use crate::simd::{self, each};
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

/// Room for a table's tokens in order, with some to spare, and then by state.
fn spread_room() -> Scratch<u8> {
    Scratch::new(2 * MAX_STATES + 16)
}

/// The token of each state of a table: each token's share, scattered over all of them.
#[inline(never)]
fn spread<'a>(frequencies: &[u32], table_bits: u32, room: &'a mut [u8]) -> &'a [u8] {
    let (states, (tokens, in_order)) = (1 << table_bits, room.split_at_mut(MAX_STATES));
    let mut start = 0;
    for (token, &frequency) in frequencies.iter().enumerate() {
        let (end, eight) = (start + frequency as usize, token as u64 * 0x0101_0101_0101_0101);
        loop {
            [eight; 2]
                .iter()
                .enumerate()
                .for_each(|(at, it)| it.write(&mut in_order[start + 8 * at..]));
            start += 16;
            if start >= end {
                break;
            }
        }
        start = end;
    }
    // An odd step of about five eighths visits every state once, and keeps equal tokens apart.
    let (step, last, mut at) = (states / 2 + states / 8 + 3, (states - 1) % MAX_STATES, 0);
    for four in in_order[..states].as_chunks::<4>().0 {
        each!([0, 1, 2, 3], |index| tokens[(at + index * step) & last] = four[index]);
        at += 4 * step;
    }
    &tokens[..states]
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
    let (mut next_states, mut room) = (Scratch::new(model.table_count() * states), spread_room());
    let (mut start, slots, mut free) = (0u32, &mut next_states[..], [0; TOKENS]);
    for (frequencies, transitions) in model.frequencies().zip(by_table.chunks_mut(alphabet)) {
        for (token, &frequency) in frequencies.iter().enumerate().filter(|(_, share)| **share > 0) {
            let most = model.table_bits + 1 - (frequency - 1).bit_length().max(1);
            let bits = (most << 16).minus(frequency << most);
            transitions[token] = Transition { bits, next: start.minus(frequency) };
            (free[token], start) = (start, start + frequency);
        }
        let mut state = states as u16;
        for four in spread(&frequencies, model.table_bits, &mut room).as_chunks::<4>().0 {
            each!([0, 1, 2, 3], |at| {
                let free = &mut free[usize::from(four[at])];
                slots[replace(free, *free + 1) as usize] = state + at as u16;
            });
            state += 4;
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

    /// Takes what [`pair_up`] leaves, from its end.
    #[inline(never)]
    fn put_pairs(&mut self, pairs: &[u32]) {
        let mut own = Self { room: core::mem::take(&mut self.room), ..*self };
        for eight in pairs.as_chunks::<8>().0.iter().rev().map(black_box) {
            for at in [2, 0] {
                own.put(eight[at + 1], eight[at + 5]);
                own.put(eight[at], eight[at + 4]);
                own.flush();
            }
        }
        *self = own;
    }

    #[inline(always)]
    fn flush(&mut self) {
        let room = core::mem::take(&mut self.room);
        let end = room.len();
        self.pending.wrapping_shl(self.count.wrapping_neg()).write(&mut room[end - 8..]);
        (self.room, self.count) = (&mut room[..end - self.count as usize / 8 % 8], self.count % 8);
    }
}

/// Gives the sum of each symbol's state and [`Transition::bits`]. Its upper half is the number of
/// bits to write, and those lowest bits of it are the state's.
///
/// # Safety
///
/// There is a transition for each symbol, whose token has a share.
#[inline(never)]
unsafe fn step_back(
    held: &mut [u32; STATES],
    symbols: &[u16],
    transitions: &[Transition],
    next_states: &[u16],
    sums: &mut [u32],
) {
    let mut states = *held;
    for (symbols, sums) in
        symbols.as_chunks::<16>().0.iter().zip(sums.as_chunks_mut::<16>().0).rev()
    {
        let (symbols, sums) = (black_box(symbols), black_box(sums));
        each!([12, 8, 4, 0], |first| each!([3, 2, 1, 0], |index| {
            // SAFETY: the caller vouches for it.
            let transition =
                unsafe { transitions.get_unchecked(usize::from(symbols[first + index])) };
            let sum = states[index].plus(transition.bits);
            let next = (states[index] >> (sum >> 16)).plus(transition.next);
            // SAFETY: what is left of the state is from the token's share to twice that, so
            // `next` falls among the token's own states. Read in order, none need be spilled.
            states[index] =
                unsafe { read_volatile(next_states.get_unchecked(next as usize)) }.into();
            sums[first + index] = sum;
        }));
    }
    *held = states;
}

/// Turns each eight sums into the bits of their four pairs, and then the numbers of those bits.
#[inline(always)]
fn pair_up(sums: &mut [u32]) {
    for eight in sums.as_chunks_mut::<8>().0 {
        if !simd::enabled() {
            let parts = eight.map(|sum| (sum & !(u32::MAX << (sum >> 16)), sum >> 16));
            for (at, &[(first, short), (second, long)]) in parts.as_chunks().0.iter().enumerate() {
                (eight[at], eight[4 + at]) = (first | second << short, short + long);
            }
            continue;
        }
        use crate::simd::*;
        let [low, high] = load(eight);
        let (first, second) =
            (i32x4_shuffle::<0, 2, 4, 6>(low, high), i32x4_shuffle::<1, 3, 5, 7>(low, high));
        let (short, long, one) = (u32x4_shr(first, 16), u32x4_shr(second, 16), u32x4_splat(1));
        let (unit, second) =
            (powers_of_two(short), v128_and(second, i32x4_sub(powers_of_two(long), one)));
        let bits = v128_or(v128_and(first, i32x4_sub(unit, one)), i32x4_dot_i16x8(second, unit));
        store(eight, [bits, i32x4_add(short, long)]);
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
    let mut sums = [0; MAX_BATCH];
    // Apart, each loop keeps what it needs in registers.
    for symbols in symbols.rchunks(MAX_BATCH) {
        let sums = &mut sums[..symbols.len()];
        // SAFETY: the caller vouches for the symbols, and the tables are their model's.
        unsafe { step_back(&mut states, symbols, &transitions, next_states, sums) };
        pair_up(sums);
        bits.put_pairs(sums);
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
    /// that those bits are added to. A state is held as the offset of its entry in bytes.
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
        let (mut room, mut ranks) = (spread_room(), [0; TOKENS]);
        for (frequencies, entries) in model.frequencies().zip(entries.chunks_mut(states)) {
            let tokens = spread(&frequencies, model.table_bits, &mut room);
            for (token, frequency) in frequencies.into_iter().enumerate() {
                ranks[token] = frequency << 16 | (token as u32) << 8;
            }
            for (entries, tokens) in
                entries.as_chunks_mut::<4>().0.iter_mut().zip(tokens.as_chunks::<4>().0)
            {
                each!([0, 1, 2, 3], |at| {
                    let rank = &mut ranks[usize::from(tokens[at])];
                    entries[at] = replace(rank, *rank + (1 << 16));
                });
            }
        }
        finish_entries(&mut entries, table_bits);
        let bytes = cursor.padded();
        if bytes[0] == 0 {
            return Err(malformed("its tokens have no start"));
        }
        let at =
            |state: usize| bytes[0].trailing_zeros() as usize + 1 + state * table_bits as usize;
        let states = core::array::from_fn(|state| 4 * bits_at(bytes, at(state), table_bits) as u32);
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
        let slots = &mut self.slots[..tables.len()];
        table_offsets(tables, self.table_bits + 2, slots);
        // SAFETY: the caller vouches for the tables.
        let bit = unsafe { step(&mut self.states, &self.entries, cursor.ahead(), self.bit, slots) };
        take_tokens(slots, tokens);
        self.bit = bit % 8;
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

/// Each entry has its token, and in its upper half that token's share plus its earlier states.
#[inline(always)]
fn finish_entries(entries: &mut [u32], table_bits: u32) {
    if !simd::enabled() {
        for entry in entries {
            let count = (*entry >> 16).leading_zeros() + table_bits - 31;
            *entry = count | *entry & 0xff00 | ((*entry >> 16 << count) - (1 << table_bits)) << 18;
        }
        return;
    }
    use crate::simd::*;
    // A float is its number, shifted up to a known place and less its top bit.
    for four in entries.as_chunks_mut::<4>().0 {
        let [entries] = load(four);
        let ranks = f32x4_convert_i32x4(u32x4_shr(entries, 16));
        let counts = i32x4_sub(u32x4_splat(127 + table_bits), u32x4_shr(ranks, 23));
        let states = u32x4_shr(u32x4_shl(ranks, 9), 14 - table_bits);
        store(four, [v128_or(v128_or(counts, states), v128_and(entries, u32x4_splat(0xff00)))]);
    }
}

/// Returns the bit at which it ends.
///
/// # Safety
///
/// Each slot holds the offset of a table in `entries`.
#[inline(never)]
unsafe fn step(
    held: &mut [u32; STATES],
    entries: &[u32],
    bytes: &[u8; READ_AHEAD],
    mut bit: usize,
    slots: &mut [u32],
) -> usize {
    let (mut states, entries) = (*held, entries.as_ptr());
    for slots in slots.as_chunks_mut::<16>().0 {
        // Hidden, the slots are at fixed offsets, which takes no instruction.
        let slots = black_box(slots);
        each!([0, 4, 8, 12], |first| {
            let (mut bits, mut sum) = (u64::read(&bytes[bit / 8 % BATCH_BYTES..]) >> (bit % 8), 0);
            for (slot, state) in slots[first..][..STATES].iter_mut().zip(&mut states) {
                // SAFETY: the caller vouches for the table, and an entry leads only to its states.
                let entry = unsafe { *entries.byte_add((*slot + *state) as usize) };
                *slot = entry;
                *state = (entry >> 16) + 4 * (bits as u32 & !u32::MAX.wrapping_shl(entry));
                (bits, sum) = (bits.wrapping_shr(entry), entry.plus(sum));
            }
            bit += sum as usize & 0xff;
        });
    }
    *held = states;
    bit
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
    // Seen as a power of two, it would become a shift by a variable, which takes more steps.
    let size = black_box(u32x4_splat(1 << shift));
    for (slots, tables) in slots.as_chunks_mut::<16>().0.iter_mut().zip(tables.as_chunks::<16>().0)
    {
        store(slots, each!(widen_bytes(load::<1>(tables)[0]), |four| i32x4_mul(four, size)));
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
    let seconds =
        |a, b| u8x16_shuffle::<1, 5, 9, 13, 17, 21, 25, 29, 1, 5, 9, 13, 17, 21, 25, 29>(a, b);
    for (tokens, entries) in
        tokens.as_chunks_mut::<16>().0.iter_mut().zip(entries.as_chunks::<16>().0)
    {
        let [a, b, c, d] = load(entries);
        store(tokens, [u64x2_shuffle::<0, 2>(seconds(a, b), seconds(c, d))]);
    }
}
