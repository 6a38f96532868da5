//! The byte that starts a tile's body, and says how the rest is written.

use crate::error::Result;
use crate::linquant::codes::Coding;
use crate::linquant::wire::cursor::unknown;

const CODING: u8 = 0x0f;
const WIDE: u8 = 0x10;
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
        let coding = match coding {
            Coding::Plain => 1,
            Coding::Fast => 2,
            Coding::Small => 3,
        };
        coding | (u8::from(wide) * WIDE) | (u8::from(has_exceptions) * HAS_EXCEPTIONS)
    }

    pub fn from_byte(byte: u8) -> Result<Self> {
        let coding = match byte & CODING {
            _ if byte & !(CODING | WIDE | HAS_EXCEPTIONS) != 0 => return Err(unknown("tile flag")),
            0 if byte == 0 => return Ok(Self::Raw),
            1 => Coding::Plain,
            2 => Coding::Fast,
            3 => Coding::Small,
            _ => return Err(unknown("packing")),
        };
        Ok(Self::Coded {
            coding,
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
        assert_eq!(known.inspect(|(byte, kind)| assert_eq!(kind.to_byte(), *byte)).count(), 13);
    }
}
