//! The byte that starts a tile's body, and says how the rest is written.

use crate::error::Result;
use crate::linquant::codes::{Coding, WIDE};
use crate::linquant::wire::cursor::unknown;

const CODING: u8 = 0x0f;
const HAS_EXCEPTIONS: u8 = 0x20;
const WAVELET: u8 = 10;
const PIECES: u8 = 11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The numbers as they decode.
    Raw,
    Coded {
        coding: Coding,
        /// Whether the codes have 64 bits, not 32.
        wide: bool,
        has_exceptions: bool,
    },
    Wavelet {
        has_exceptions: bool,
    },
    Pieces,
}

impl Kind {
    pub fn to_byte(self) -> u8 {
        match self {
            Self::Raw => 0,
            Self::Coded { coding, wide, has_exceptions } => {
                let flags = (u8::from(wide) * WIDE) | (u8::from(has_exceptions) * HAS_EXCEPTIONS);
                coding.number() | flags
            }
            Self::Wavelet { has_exceptions } => {
                WAVELET | (u8::from(has_exceptions) * HAS_EXCEPTIONS)
            }
            Self::Pieces => PIECES,
        }
    }

    pub fn from_byte(byte: u8, has_transform: bool) -> Result<Self> {
        if byte & !(CODING | WIDE | HAS_EXCEPTIONS) != 0 {
            return Err(unknown("tile flag"));
        }
        let (wide, has_exceptions) = (byte & WIDE != 0, byte & HAS_EXCEPTIONS != 0);
        Ok(match byte {
            0 => Self::Raw,
            PIECES if has_transform => Self::Pieces,
            _ if has_transform && byte & !HAS_EXCEPTIONS == WAVELET => {
                Self::Wavelet { has_exceptions }
            }
            _ => Self::Coded { coding: Coding::from_number(byte & CODING)?, wide, has_exceptions },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_that_is_read_is_written_the_same() {
        for (has_transform, count) in [(false, 37), (true, 40)] {
            let read = |byte| Some((byte, Kind::from_byte(byte, has_transform).ok()?));
            let known = (0..=255).filter_map(read);
            assert_eq!(
                known.inspect(|(byte, kind)| assert_eq!(kind.to_byte(), *byte)).count(),
                count
            );
        }
    }
}
