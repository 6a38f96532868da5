//! The `small` packing: each residual is a token, coded by tANS with a table that the row above
//! chooses, and the low bits of a large residual follow as they are.

mod ans;
mod context;
mod model;
mod token;

use alloc::{vec, vec::Vec};

use self::context::{CONTEXTS, REACH, VECTOR};
use self::model::Model;
use crate::error::Result;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::wire::cursor::Cursor;
use crate::simd::{QUADS, each};
use crate::word::Word;

/// A place for each token, after the zeros that stand in for the row above the first.
fn token_buffer(count: usize, row: usize) -> Vec<u8> {
    vec![0; row + REACH + count.next_multiple_of(VECTOR)]
}

/// Returns false, and writes nothing, if that would clearly take more bytes than a `rival`.
#[inline(never)]
pub fn encode<L: Word>(
    residuals: &[L],
    row: usize,
    mask: Option<&Mask>,
    rival: Option<usize>,
    output: &mut Vec<u8>,
) -> bool {
    let (count, first) = (residuals.len(), row + REACH);
    let (mut tokens, mut low_bits) = (token_buffer(count, row), Vec::new());
    let alphabet = token::split(residuals, &mut tokens[first..first + count], &mut low_bits);
    let mut contexts = context::skipped(count, mask);
    context::choose(&tokens, &core::array::from_fn(|context| context as u8 + 1), &mut contexts);

    // A symbol is a token in its context.
    let shift = (alphabet as u32 - 1).bit_length();
    let symbol = |(&context, &token): (&u8, &u8)| u16::from(context) << shift | u16::from(token);
    let symbols: Vec<u16> = contexts.iter().zip(&tokens[first..]).map(symbol).collect();
    // SAFETY: a context is at most `CONTEXTS`, and a token is below the alphabet.
    let counts = unsafe { histogram(&symbols, (CONTEXTS + 1) << shift) };
    let least = || low_bits.len() + model::least_bytes(&counts[1 << shift..], 1 << shift);
    if rival.is_some_and(|rival| rival < least()) {
        return false;
    }
    let model = Model::fit(&counts[1 << shift..], 1 << shift);
    model.write(output);
    // SAFETY: the model was fitted to these symbols, which are padded to whole vectors.
    unsafe { ans::encode(&model, &symbols, 1 << shift, output) };
    output.extend_from_slice(&low_bits);
    true
}

/// # Safety
///
/// Each symbol is below `kinds`.
#[inline(never)]
unsafe fn histogram(symbols: &[u16], kinds: usize) -> Vec<u32> {
    // Four counters for each symbol, so that a run of one symbol does not wait on itself.
    let mut counts = vec![[0; 4]; kinds];
    for vector in symbols.as_chunks::<VECTOR>().0 {
        each!(QUADS, |quad| each!(QUADS, |lane| {
            // SAFETY: the caller vouches for the symbol.
            unsafe { counts.get_unchecked_mut(usize::from(vector[4 * quad + lane]))[lane] += 1 }
        }));
    }
    counts.iter().map(|[a, b, c, d]| a + b + c + d).collect()
}

#[inline(never)]
pub fn decode<L: Word>(
    cursor: &mut Cursor,
    row: usize,
    mask: Option<&Mask>,
    residuals: &mut [L],
) -> Result<()> {
    let (count, first) = (residuals.len(), row + REACH);
    let model = Model::read(cursor, token::alphabet(L::BITS))?;
    let (mut tokens, mut tables) = (token_buffer(count, row), context::skipped(count, mask));
    let mut decoder = ans::Decoder::new(&model, cursor)?;
    let batch = ((row - REACH) / VECTOR * VECTOR).min(ans::MAX_BATCH);
    for (index, tables) in tables.chunks_mut(batch).enumerate() {
        let (known, next) = tokens.split_at_mut(first + index * batch);
        context::choose(&known[index * batch..], &model.table_of, tables);
        // SAFETY: each table is 0 or one of `table_of`, and the model has all of those.
        unsafe { decoder.decode(cursor, tables, &mut next[..tables.len()]) }?;
    }
    decoder.finish()?;
    token::join(&tokens[first..first + count], cursor, residuals)
}
