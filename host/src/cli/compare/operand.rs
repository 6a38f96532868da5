//! An array in any kind of file.

use std::io::Write;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::cli::args::CompareArgs;
use crate::cli::array_file::{self, ArrayFile};
use crate::cli::config::{self, Settings};
use crate::cli::input::Input;
use crate::cli::stream_file::{StreamFile, decoded_dtype};
use crate::{ArrayType, Sandbox};

/// A file that can seek, and so can be read more than once.
pub enum Operand {
    Plain(ArrayFile),
    Encoded { stream: StreamFile, array_type: ArrayType, fill_value: Value },
}

impl Operand {
    /// Tells the kind of file from its content. A bare stream looks like a raw array, so with both
    /// `--codec` and `--dtype`, A is taken to be raw and B to be encoded.
    pub fn open(
        input: Input,
        is_b: bool,
        args: &CompareArgs,
        settings: &Settings,
        sandbox: &Sandbox,
    ) -> Result<Self> {
        let input = input.into_seekable()?;
        let is_bare = !settings.is_linquant();
        let is_plain = array_file::is_npy(&input)
            || args.raw.dtype.is_some()
                && !(is_b && is_bare)
                && !array_file::is_encoded(&input, sandbox);
        if is_plain {
            return Ok(Self::Plain(ArrayFile::open(input, &args.raw)?));
        }
        if !is_bare && args.raw.dtype.is_none() && !array_file::is_encoded(&input, sandbox) {
            array_file::refuse_other_formats(&input)?;
            bail!(
                "{} has no .npy or linquant header that can be read; describe a raw array with --dtype and --shape, or a bare stream with --codec, or see what `info` says",
                input.name()
            );
        }
        let mut stream = StreamFile::new(input, settings, &args.raw)?;
        let info = stream.decoder(sandbox)?.info().clone();
        let array_type = info.array_type().clone();
        decoded_dtype(stream.input.name(), &array_type, &args.raw)?;
        let config = config::to_value(info.config());
        let is_linquant = config["id"] == "linquant";
        let fill_value = if is_linquant { config["fill_value"].clone() } else { Value::Null };
        Ok(Self::Encoded { stream, array_type, fill_value })
    }

    pub fn input(&self) -> &Input {
        match self {
            Self::Plain(file) => &file.input,
            Self::Encoded { stream, .. } => &stream.input,
        }
    }

    pub fn array_type(&self) -> &ArrayType {
        match self {
            Self::Plain(file) => &file.array_type,
            Self::Encoded { array_type, .. } => array_type,
        }
    }

    /// The `fill_value` that it was encoded with, or null.
    pub fn fill_value(&self) -> &Value {
        match self {
            Self::Plain(_) => &Value::Null,
            Self::Encoded { fill_value, .. } => fill_value,
        }
    }

    /// Writes the elements, little-endian and in C order.
    pub fn write_elements(&mut self, sandbox: &Sandbox, output: impl Write) -> Result<u64> {
        match self {
            Self::Plain(file) => file.write_elements(output),
            Self::Encoded { stream, .. } => stream.write_elements(sandbox, output),
        }
    }
}
