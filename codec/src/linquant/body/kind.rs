//! The byte that starts a tile's body, and says how the rest is written.

use crate::error::Result;
use crate::linquant::codes::{Coding, WIDE};
use crate::linquant::wire::cursor::unknown;

const CODING: u8 = 0x0f;
const HAS_EXCEPTIONS: u8 = 0x20;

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
}

impl Kind {
    pub fn to_byte(self) -> u8 {
        let Self::Coded { coding, wide, has_exceptions } = self else { return 0 };
        coding.number() | (u8::from(wide) * WIDE) | (u8::from(has_exceptions) * HAS_EXCEPTIONS)
    }

    pub fn from_byte(byte: u8) -> Result<Self> {
        if byte & !(CODING | WIDE | HAS_EXCEPTIONS) != 0 {
            return Err(unknown("tile flag"));
        }
        if byte == 0 {
            return Ok(Self::Raw);
        }
        Ok(Self::Coded {
            coding: Coding::from_number(byte & CODING)?,
            wide: byte & WIDE != 0,
            has_exceptions: byte & HAS_EXCEPTIONS != 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_that_is_read_is_written_the_same() {
        let known = (0..=255).filter_map(|byte| Some((byte, Kind::from_byte(byte).ok()?)));
        assert_eq!(known.inspect(|(byte, kind)| assert_eq!(kind.to_byte(), *byte)).count(), 37);
    }
}
