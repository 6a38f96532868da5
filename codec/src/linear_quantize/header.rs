//! The start of a stream.

use alloc::vec::Vec;

use super::range::{Float, Range};
use crate::array_type::{ArrayType, Element};
use crate::dtype::Dtype;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::protocol::serialise;

/// The `id` of the codec's configs.
pub const ID: &str = "linear-quantize.rs";

pub(super) const VERSION: &str = "0.1.0";

/// Room for 32 axes and a long suffix to the version.
pub(super) const MAX_HEADER_BYTES: usize = 1024;

/// Whether this is [`VERSION`], with or without a semver suffix.
pub(super) fn is_known_version(version: &str) -> bool {
    match version.strip_prefix(VERSION).map(str::as_bytes) {
        Some([]) => true,
        Some([b'-' | b'+', suffix @ ..]) => suffix.split(|byte| b".+".contains(byte)).all(|part| {
            !part.is_empty()
                && part.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
        }),
        _ => false,
    }
}

pub(super) struct Header {
    pub array: ArrayType,
    pub range: Range<f64>,
}

impl Header {
    /// The header, padded to whole words.
    pub fn write(&self, word_bytes: usize) -> Vec<u8> {
        let shape = self.array.shape();
        let mut bytes = match self.array.element() {
            Element::Typed(Dtype::Float32) => {
                serialise(&(shape, self.range.narrow::<f32>(), VERSION))
            }
            _ => serialise(&(shape, self.range, VERSION)),
        };
        bytes.resize(bytes.len().next_multiple_of(word_bytes.max(1)), 0);
        bytes
    }

    /// The header at the start of `stream`, and the bytes that it takes with its padding.
    pub fn read(stream: &[u8], dtype: Dtype, word_bytes: usize) -> Result<(Self, usize)> {
        let stream = &stream[..stream.len().min(MAX_HEADER_BYTES)];
        let (header, length) = match dtype {
            Dtype::Float32 => Self::parse::<f32>(stream),
            _ => Self::parse::<f64>(stream),
        }?;
        let padded = length.next_multiple_of(word_bytes.max(1));
        ensure!(
            stream.get(length..padded).is_some_and(|padding| padding.iter().all(|&byte| byte == 0)),
            CorruptStream,
            "the header is not padded to a word of {word_bytes} bytes: the stream is damaged, or was written with other `bits`"
        );
        Ok((header, padded))
    }

    fn parse<T: Float>(stream: &[u8]) -> Result<(Self, usize)> {
        let ((shape, range, version), rest) =
            postcard::take_from_bytes::<(Vec<u64>, Range<T>, &str)>(stream)
                .map_err(|_| no_header(T::DTYPE))?;
        if !is_known_version(version) {
            let is_version =
                version.split('.').take(2).filter(|n| n.parse::<u32>().is_ok()).count() == 2;
            ensure!(
                !is_version,
                Unsupported,
                "the stream is of version {version:?} of `{ID}`; only {VERSION} is known"
            );
            return Err(no_header(T::DTYPE));
        }
        ensure!(
            range.is_usable(),
            CorruptStream,
            "the header is damaged: its minimum and maximum must be finite, in order, and a finite distance apart"
        );
        let array = ArrayType::new(Element::Typed(T::DTYPE), shape)
            .map_err(|error| Error { kind: ErrorKind::CorruptStream, ..error })?;
        Ok((Self { array, range: range.widen() }, stream.len() - rest.len()))
    }
}

fn no_header(dtype: Dtype) -> Error {
    error!(
        CorruptStream,
        "the stream does not start with a `{ID}` header for {dtype}: it is cut short, damaged, or of another codec or `dtype`"
    )
}
