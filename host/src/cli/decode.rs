//! `linquant decode`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::args::{Codec, DecodeArgs, Format};
use super::config::Settings;
use super::failure::{explain, usage};
use super::npy;
use super::output::Output;
use super::progress::Progress;
use super::report::{self, Report, array_json};
use super::spelling::endian_name;
use super::stream_file::{StreamFile, decoded_dtype};
use crate::{ArrayType, Endian};

pub fn run(args: &DecodeArgs) -> Result<Report> {
    let raw = &args.stream.raw;
    let settings = Settings::new(&args.stream.codec, raw, &args.stream.sandbox)?;
    let mut stream = StreamFile::from_args(&args.stream, &settings)?;
    let name = stream.input.name().to_owned();
    let sandbox = Progress::new("decoding").follow(args.stream.sandbox.load()?);

    let mut decoder = stream.decoder(&sandbox)?;
    let mut array_type = decoder.info().array_type().clone();
    let dtype = decoded_dtype(&name, &array_type, raw)?;
    if let Some(region) = &args.region {
        let selection = region.fit(array_type.shape())?;
        decoder = decoder.select(&selection.spans).map_err(|error| explain(&name, error))?;
        array_type = ArrayType::new(dtype, &selection.shape)?;
    }

    let mut output = Output::create(&args.target.output, args.target.force, &[&args.stream.input])?;
    let format = args.format.unwrap_or_else(|| default_format(args, &output));
    let endian = match (format, settings.codec()) {
        // There `--endian` is the stream's byte order.
        (Format::Npy, Some(Codec::Bytes)) => Endian::Little,
        _ => raw.endian.unwrap_or(Endian::Little),
    };
    if format == Format::Npy {
        output.write_all(&npy::header_bytes(dtype, array_type.shape(), endian).ok_or_else(
            || {
                usage!(
                    "{name} holds {dtype}, which .npy cannot; write a raw file, with --format raw"
                )
            },
        )?)?;
    }
    decoder.write_to(&mut output, endian).map_err(|error| explain(&name, error))?;

    Report::commit(output, |name, bytes| {
        let endian = endian_name(endian);
        let (format, remark) = match format {
            Format::Npy => ("npy", String::new()),
            Format::Raw => ("raw", format!(", raw and {endian}-endian")),
        };
        let facts = json!({ "bytes": bytes, "format": format, "endian": endian });
        (
            format!("{name}: {array_type}, {}{remark}", report::size(bytes)),
            array_json(&array_type, [facts]),
        )
    })
}

fn default_format(args: &DecodeArgs, output: &Output) -> Format {
    let extension = args.target.output.extension();
    let is_npy = extension.is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
        || output.is_stdout() && args.stream.raw.dtype.is_none();
    if is_npy { Format::Npy } else { Format::Raw }
}
