//! Filling the masked cells of a plane smoothly, so that a coast costs few coefficients.

use alloc::{vec, vec::Vec};

use super::lifting::{deal, merge};
use crate::linquant::numbers::block::Block;
use crate::linquant::numbers::mask::Mask;

/// At each size of the plane. More gain less than 1%.
const SWEEPS: usize = 3;

pub fn fill(values: &mut [f32], block: Block, mask: &Mask) {
    let mut known = vec![1.0; values.len()];
    mask.overwrite(bytemuck::cast_slice_mut(&mut known), |_, _| 0u32);
    for start in (0..values.len()).step_by(block.area()) {
        let (before, rest) = values.split_at_mut(start);
        let (plane, known) = (&mut rest[..block.area()], &known[start..][..block.area()]);
        match (has(known, 1.0), start.checked_sub(block.area())) {
            (true, _) => fill_plane(plane, known, block.columns),
            (false, Some(behind)) => plane.copy_from_slice(&before[behind..]),
            (false, None) => plane.fill(0.0),
        }
    }
}

/// From a plane of half the size, which is filled first. `known` is 1 or 0, and not all 0.
fn fill_plane(plane: &mut [f32], known: &[f32], columns: usize) {
    if !has(known, 0.0) {
        return;
    }
    let (rows, half) = (plane.len() / columns, columns.div_ceil(2));
    let mut coarse = vec![0.0; rows.div_ceil(2) * half];
    let mut counts = coarse.clone();
    let line = |row: usize| row * columns..(row + 1) * columns;
    let (mut guess, mut halves) = (vec![0.0; columns], [vec![0.0; half], vec![0.0; half]]);
    for row in 0..rows {
        let known = &known[line(row)];
        guess.fill(0.0);
        take(&mut guess, &plane[line(row)], known, 1.0);
        for (sums, cells) in [(&mut coarse, &guess[..]), (&mut counts, known)] {
            let [even, odd] = &mut halves;
            deal(cells, even, odd);
            add(&mut sums[row / 2 * half..][..half], even, odd);
        }
    }
    divide(&mut coarse, &mut counts);
    fill_plane(&mut coarse, &counts, half);

    let holed: Vec<usize> = (0..rows).filter(|&row| has(&known[line(row)], 0.0)).collect();
    for &row in &holed {
        let coarse = &coarse[row / 2 * half..][..half];
        merge(&mut guess, coarse, coarse);
        take(&mut plane[line(row)], &guess, &known[line(row)], 0.0);
    }
    for _ in 0..SWEEPS {
        for &row in &holed {
            let (above, below) = (row.saturating_sub(1), (rows - 1).min(row + 1));
            smooth(&mut guess, [&plane[line(above)], &plane[line(row)], &plane[line(below)]]);
            take(&mut plane[line(row)], &guess, &known[line(row)], 0.0);
        }
    }
}

#[inline(never)]
fn add(sums: &mut [f32], even: &[f32], odd: &[f32]) {
    let (even, odd) = (&even[..sums.len()], &odd[..sums.len()]);
    for at in 0..sums.len() {
        sums[at] += even[at] + odd[at];
    }
}

/// Makes means of the sums, and 1 or 0 of the counts.
#[inline(never)]
fn divide(sums: &mut [f32], counts: &mut [f32]) {
    let counts = &mut counts[..sums.len()];
    for at in 0..sums.len() {
        let is_known = counts[at] > 0.0;
        sums[at] /= if is_known { counts[at] } else { 1.0 };
        counts[at] = if is_known { 1.0 } else { 0.0 };
    }
}

/// Takes the guesses where `known` is `wanted`.
#[inline(never)]
fn take(row: &mut [f32], guess: &[f32], known: &[f32], wanted: f32) {
    let (guess, known) = (&guess[..row.len()], &known[..row.len()]);
    for at in 0..row.len() {
        let (own, guessed) = (row[at], guess[at]);
        row[at] = if known[at] == wanted { guessed } else { own };
    }
}

/// The mean of each cell and the four beside it.
#[inline(never)]
fn smooth(means: &mut [f32], rows: [&[f32]; 3]) {
    let last = means.len() - 1;
    let (above, own, below) = (&rows[0][..=last], &rows[1][..=last], &rows[2][..=last]);
    for at in 1..last {
        means[at] = 0.2 * (own[at - 1] + own[at + 1] + own[at] + above[at] + below[at]);
    }
    for (at, beside) in [(0, last.min(1)), (last, last.saturating_sub(1))] {
        means[at] = 0.25 * (own[beside] + own[at] + above[at] + below[at]);
    }
}

/// As `contains`, but as a vector loop.
#[inline(never)]
fn has(known: &[f32], wanted: f32) -> bool {
    let mut count = 0u32;
    for &cell in known {
        count += u32::from(cell == wanted);
    }
    count > 0
}
