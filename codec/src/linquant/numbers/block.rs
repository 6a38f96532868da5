//! A tile as planes of rows.

use alloc::vec::Vec;

/// All axes before the last two count as planes. Axes of length 1 are left out first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub planes: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Block {
    pub fn of(shape: &[u64]) -> Self {
        let mut lengths = shape.iter().rev().filter(|&&it| it > 1).map(|&it| it as usize);
        let (columns, rows) = (lengths.next().unwrap_or(1), lengths.next().unwrap_or(1));
        Self { planes: lengths.product(), rows, columns }
    }

    pub fn shape(self) -> [u64; 3] {
        [self.planes as u64, self.rows as u64, self.columns as u64]
    }

    /// The numbers in a plane.
    pub fn area(self) -> usize {
        self.rows * self.columns
    }

    pub fn count(self) -> usize {
        self.planes * self.area()
    }

    /// The position at which each row of a `part` starts, if the part starts at `first`.
    pub fn row_starts(self, first: usize, part: Self) -> Vec<usize> {
        let start = |row| first + row / part.rows * self.area() + row % part.rows * self.columns;
        (0..part.planes * part.rows).map(start).collect()
    }
}
