//! The filter's parameters as 32-bit words. Files hold them, so `docs/hdf5.md` fixes them for ever.

use serde_json::{Number, json};

use crate::array::dtype::{Dtype, Endian};
use crate::error::{Result, ensure, error};
use crate::sandbox::config::Config;

const VERSION: u32 = 1;
const KEEP_EXTREMES: u32 = 1 << 12;
const BIG_ENDIAN: u32 = 1 << 16;
const HAS_FILL: u32 = 1 << 17;
const MAX_AXES: u32 = 32;

/// By their codes, from 0.
pub(super) const PACKINGS: [&str; 4] = ["plain", "fast", "small", "smallest"];

/// By their codes, from 1.
const DTYPES: [Dtype; 12] = {
    use Dtype::*;
    [Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float16, Bfloat16, Float32, Float64]
};

/// How the 64 bits of a number are read.
const ABSENT: u32 = 0;
const FLOAT: u32 = 1;
const NEGATIVE: u32 = 2;
const UNSIGNED: u32 = 3;

/// The packing `fast`, and an `abs_error` of 0.
const LOSSLESS: [u32; 3] = [VERSION | 1 << 8 | FLOAT << 16, 0, 0];

/// The user's settings and, apart from them, what the filter learnt of the dataset.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    pub(super) packing: usize,
    /// The setting of that name.
    pub keep_extremes: bool,
    /// `abs_error` and `pointwise_error`.
    pub(super) bounds: [Option<Number>; 2],
    pub(super) limits: [Option<Number>; 2],
    pub(super) fills: Vec<Number>,
    /// Absent until a dataset is created.
    pub chunk: Option<Chunk>,
}

/// What every chunk of a dataset is.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    /// Of 1 to 32 axes, none of them empty.
    pub shape: Vec<u32>,
    /// Its elements.
    pub content: Content,
}

/// The elements of a dataset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// Integers or floats.
    Numbers {
        /// Neither complex nor a truth value.
        dtype: Dtype,
        /// As HDF5 hands them over.
        endian: Endian,
        /// The bits of the dataset's fill value.
        fill: Option<u64>,
    },
    /// Anything else, which is kept exactly.
    Bytes {
        /// Of one element.
        width: u32,
    },
}

impl Parameters {
    /// What a new dataset asks for. NCO passes on only the last of another dataset's words, which
    /// says nothing of a bound, so a lone word means lossless.
    pub fn requested(words: &[u32]) -> Result<Self> {
        Self::from_words(if words.len() == 1 { &LOSSLESS } else { words })
    }

    /// Takes only what [`Self::to_words`] can give. The codec judges the settings' values.
    pub fn from_words(words: &[u32]) -> Result<Self> {
        let version = words.first().map_or(0, |head| head & 0xff);
        ensure!(
            version <= VERSION,
            Unsupported,
            "the filter's parameters are of version {version}: they are wrong, or need a newer \
             linquant; `linquant hdf5 filter` prints valid ones"
        );
        // Writing them again finds any stray bit, spare word or second spelling.
        Self::read(&mut words.iter().copied()).filter(|read| read.to_words() == words).ok_or_else(|| {
            error!(
                InvalidConfig,
                "the filter's {} parameters are not valid; `linquant hdf5 filter` prints valid ones",
                words.len()
            )
        })
    }

    fn read(words: &mut impl ExactSizeIterator<Item = u32>) -> Option<Self> {
        let head = words.next()?;
        let mut numbers = [const { None }; 8];
        for (slot, number) in numbers.iter_mut().enumerate() {
            *number = match head >> (16 + 2 * slot) & 3 {
                ABSENT => None,
                FLOAT => Some(Number::from_f64(f64::from_bits(read_wide(words)?))?),
                NEGATIVE => Some(read_wide(words)?.cast_signed().into()),
                _ => Some(read_wide(words)?.into()),
            };
        }
        let [bound, share, low, high, fills @ ..] = numbers;
        let packing = (head >> 8 & 0xf) as usize;
        let is_valid = packing < PACKINGS.len() && (bound.is_some() || share.is_some());
        is_valid.then_some(Self {
            packing,
            keep_extremes: head & KEEP_EXTREMES != 0,
            bounds: [bound, share],
            limits: [low, high],
            fills: fills.into_iter().flatten().collect(),
            chunk: if words.len() == 0 { None } else { Some(Chunk::read(words)?) },
        })
    }

    /// What HDF5 stores.
    pub fn to_words(&self) -> Vec<u32> {
        let keep_extremes = if self.keep_extremes { KEEP_EXTREMES } else { 0 };
        let mut words = vec![VERSION | (self.packing as u32) << 8 | keep_extremes];
        let optional = self.bounds.iter().chain(&self.limits).map(Option::as_ref);
        for (slot, number) in optional.chain(self.fills.iter().map(Some)).enumerate() {
            let Some(number) = number else { continue };
            let (kind, bits) = match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => (UNSIGNED, whole),
                (None, Some(whole)) => (NEGATIVE, whole.cast_unsigned()),
                (None, None) => (FLOAT, number.as_f64().map_or(0, f64::to_bits)),
            };
            words[0] |= kind << (16 + 2 * slot);
            words.extend(halves(bits));
        }
        if let Some(chunk) = &self.chunk {
            chunk.write(&mut words);
        }
        words
    }

    /// The absolute bound, or 0.
    pub fn abs_error(&self) -> f64 {
        self.bounds[0].as_ref().and_then(Number::as_f64).unwrap_or(0.0)
    }

    /// The settings for a chunk of numbers, without the dataset's own fill.
    pub fn config(&self) -> Config {
        Config::from_value(json!({
            "abs_error": self.bounds[0],
            "pointwise_error": self.bounds[1],
            "valid_range": self.limits,
            "fill_value": self.fills,
            "packing": PACKINGS[self.packing],
            "keep_extremes": self.keep_extremes,
        }))
    }
}

impl Chunk {
    fn read(words: &mut impl Iterator<Item = u32>) -> Option<Self> {
        let head = words.next()?;
        let axes = Some(head >> 8 & 0xff).filter(|axes| (1..=MAX_AXES).contains(axes))?;
        let mut positive = || words.next().filter(|&word| word > 0);
        let shape = (0..axes).map(|_| positive()).collect::<Option<_>>()?;
        let Some(index) = (head as usize & 0xff).checked_sub(1) else {
            return Some(Self { shape, content: Content::Bytes { width: positive()? } });
        };
        let dtype = *DTYPES.get(index)?;
        let endian = if head & BIG_ENDIAN == 0 { Endian::Little } else { Endian::Big };
        let fill = match (head & HAS_FILL, dtype.bits()) {
            (0, _) => None,
            (_, 64) => Some(read_wide(words)?),
            (_, bits) => Some(u64::from(words.next()?) & ((1 << bits) - 1)),
        };
        Some(Self { shape, content: Content::Numbers { dtype, endian, fill } })
    }

    fn write(&self, words: &mut Vec<u32>) {
        let mut head = (self.shape.len() as u32) << 8;
        let mut tail = Vec::new();
        match self.content {
            Content::Bytes { width } => tail.push(width),
            Content::Numbers { dtype, endian, fill } => {
                head |= DTYPES
                    .iter()
                    .position(|&known| known == dtype)
                    .map_or(0xff, |at| at as u32 + 1);
                head |= if endian == Endian::Big { BIG_ENDIAN } else { 0 };
                if let Some(bits) = fill {
                    head |= HAS_FILL;
                    tail.extend(&halves(bits)[..if dtype.bits() == 64 { 2 } else { 1 }]);
                }
            }
        }
        words.push(head);
        words.extend(self.shape.iter().chain(&tail));
    }
}

fn halves(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

fn read_wide(words: &mut impl Iterator<Item = u32>) -> Option<u64> {
    Some(u64::from(words.next()?) | u64::from(words.next()?) << 32)
}
