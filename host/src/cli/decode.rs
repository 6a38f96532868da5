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
use super::unused;
use crate::{ArrayType, Endian};

/// Raw elements under one of these names would pass for a damaged file.
const OTHER_EXTENSIONS: [&str; 13] = [
    "csv", "grib", "grib2", "h5", "hdf5", "json", "nc", "npz", "png", "tif", "tiff", "txt", "zarr",
];

pub fn run(args: &DecodeArgs) -> Result<Report> {
    let raw = &args.stream.raw;
    let settings = Settings::new(&args.stream.codec, raw, &args.stream.sandbox)?;
    let mut stream = StreamFile::from_args(&args.stream, &settings)?;
    let name = stream.input.name().to_owned();
    let sandbox = Progress::new("decoding").follow(args.stream.sandbox.load()?);

    let mut decoder = stream.decoder(&sandbox)?;
    let mut array_type = decoder.info().array_type().clone();
    let dtype = decoded_dtype(&name, &array_type, raw)?;
    let mut notes = unused::settings(&settings, &[decoder.info()], &sandbox);
    if let Some(region) = &args.region {
        let selection = region.fit(array_type.shape())?;
        decoder = decoder.select(&selection.spans).map_err(|error| explain(&name, error))?;
        array_type = ArrayType::new(dtype, &selection.shape)?;
    }

    let mut output = Output::create(&args.target.output, args.target.force, &[&args.stream.input])?;
    let format = args.format.map_or_else(|| default_format(args, &output), Ok)?;
    let endian = match (format, settings.codec()) {
        // There `--endian` is the stream's byte order.
        (Format::Npy, Some(Codec::Bytes)) => Endian::Little,
        _ => raw.endian.unwrap_or(Endian::Little),
    };
    if raw.endian.is_some_and(|given| given != endian) && !settings.takes_endian() {
        notes.extend(unused::endian(raw, &[]));
    }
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

    let report = Report::commit(output, |name, bytes| {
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
    })?;
    Ok(report.with_notes(notes))
}

fn default_format(args: &DecodeArgs, output: &Output) -> Result<Format> {
    let extension = args.target.output.extension().unwrap_or_default();
    match &*extension.to_string_lossy().to_lowercase() {
        "npy" => Ok(Format::Npy),
        other if OTHER_EXTENSIONS.contains(&other) => Err(usage!(
            "`decode` does not write .{other} files; end the name in .npy, or pass --format raw"
        )),
        _ if output.is_stdout() && args.stream.raw.dtype.is_none() => Ok(Format::Npy),
        _ => Ok(Format::Raw),
    }
}
