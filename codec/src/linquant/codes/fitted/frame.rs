//! A tile as planes of rows, and the neighbours that a cell is predicted from.

use crate::linquant::numbers::geometry::Geometry;

/// Planes, rows and columns from a cell to its neighbour.
pub type Tap = [i8; 3];

pub const MAX_TAPS: usize = 24;

/// The first this many are in the cell's own plane.
const OWN_TAPS: usize = 12;

#[rustfmt::skip]
const PICTURE_TAPS: [Tap; MAX_TAPS] = [
    [0, 0, -1], [0, -1, 0], [0, -1, 1], [0, -1, -1], [0, 0, -2], [0, -2, 0],
    [0, -1, -2], [0, -2, -1], [0, -2, 1], [0, -1, 2], [0, -2, -2], [0, -2, 2],
    [-1, 0, 0], [-1, 0, -1], [-1, -1, 0], [-1, -1, -1], [-1, -1, 1], [-1, 0, 1],
    [-1, 1, 0], [-1, 0, -2], [-1, -2, 0], [-1, 1, -1], [-1, 1, 1], [-1, 0, 2],
];

const SIGNAL_TAPS: [Tap; MAX_TAPS] = {
    let (mut taps, mut index) = ([[0; 3]; MAX_TAPS], 0);
    while index < MAX_TAPS {
        taps[index][2] = -1 - index as i8;
        index += 1;
    }
    taps
};

/// The taps that tell how large a miss to expect: left, above, above right, and behind.
pub const NEAR_TAPS: [usize; 4] = [0, 1, 2, OWN_TAPS];

/// How far a tap of a picture looks to each side.
pub const SIDEWAYS: usize = 2;

const MIN_COLUMNS: usize = 16;
const MIN_ROWS: usize = 4;

/// A signal is cut into this many lines, so that as many cells are decoded at once.
const SIGNAL_LINES: usize = 16;

#[derive(Clone, Copy)]
pub struct Axis {
    pub length: usize,
    pub stride: usize,
}

/// A line is a row, counted through all planes.
pub struct Frame {
    pub columns: Axis,
    pub rows: Axis,
    pub planes: Axis,
    /// Whether the tile has no two axes that are long enough, and so is read as one long row.
    pub is_signal: bool,
}

impl Frame {
    pub fn of(geometry: &Geometry) -> Self {
        let count = geometry.count;
        let [_, second, third] = geometry.strides.map(|it| if it == 0 { count } else { it });
        let axes = [(1, second), (second, third), (third, count)]
            .map(|(stride, end)| Axis { length: end / stride, stride });
        for order in [[0, 1, 2], [1, 2, 0], [0, 2, 1], [1, 0, 2]] {
            let [columns, rows, planes] = order.map(|axis| axes[axis]);
            if columns.length >= MIN_COLUMNS && rows.length >= MIN_ROWS {
                return Self { columns, rows, planes, is_signal: false };
            }
        }
        let length = count.div_ceil(SIGNAL_LINES);
        Self {
            columns: Axis { length, stride: 1 },
            rows: Axis { length: SIGNAL_LINES, stride: length },
            planes: Axis { length: 1, stride: 0 },
            is_signal: true,
        }
    }

    pub fn lines(&self) -> usize {
        self.rows.length * self.planes.length
    }

    pub fn cells(&self) -> usize {
        self.lines() * self.columns.length
    }

    /// How many columns each line runs behind the one before, so that no tap is on its own diagonal.
    pub fn lag(&self) -> usize {
        if self.is_signal { 0 } else { SIDEWAYS + 1 }
    }

    pub fn diagonals(&self) -> usize {
        self.columns.length + self.lag() * (self.lines() - 1)
    }

    /// How far a tap looks to the left.
    pub fn reach(&self) -> usize {
        if self.is_signal { MAX_TAPS } else { SIDEWAYS }
    }

    pub fn taps(&self, has_behind: bool) -> &'static [Tap] {
        match self.is_signal {
            true => &SIGNAL_TAPS,
            false if has_behind => &PICTURE_TAPS,
            false => &PICTURE_TAPS[..OWN_TAPS],
        }
    }

    /// The tap that stands in for one which would leave the plane from this row.
    pub fn folded(&self, [planes, rows, columns]: Tap, row: usize) -> Tap {
        match row.checked_add_signed(rows.into()) {
            None if row == 0 => [planes, 0, columns.min(-1)],
            None => [planes, -1, columns],
            Some(target) if target == self.rows.length => [planes, 0, columns],
            Some(_) => [planes, rows, columns],
        }
    }

    pub fn position(&self, plane: usize, row: usize, column: usize) -> usize {
        plane * self.planes.stride + row * self.rows.stride + column * self.columns.stride
    }

    /// How many positions back a tap looks; fewer than none wrap.
    pub fn distance(&self, tap: Tap) -> usize {
        let strides = [self.planes.stride, self.rows.stride, self.columns.stride];
        (0..3).map(|axis| -isize::from(tap[axis]) * strides[axis] as isize).sum::<isize>() as usize
    }
}
