//! `linquant encode`.

use std::io::{self, Write};

use anyhow::Result;
use serde_json::{Value, json};

use super::args::{Codec, EncodeArgs};
use super::array_file::{self, ArrayFile};
use super::config::{self, Settings};
use super::dataset;
use super::failure::{explain, explain_plainly, usage};
use super::input::{HEAD_LEN, Input};
use super::output::Output;
use super::progress::Progress;
use super::report::{self, MODE_ADVICE, Report, array_json};
use super::spelling::endian_name;
use super::unused;
use crate::compare::Size;
use crate::{ErrorKind, Hints, Sandbox, Source};

pub fn run(args: &EncodeArgs) -> Result<Report> {
    let settings = Settings::new(&args.codec, &args.raw, &args.sandbox)?;
    let has_mode =
        ["abs_error", "pointwise_error", "rel_error", "bits"].iter().any(|mode| settings.has(mode));
    let is_builtin = args.sandbox.component.is_none();
    if is_builtin && settings.is_linquant() && !has_mode && args.codec.config.is_none() {
        // No bound would help with a dataset. A pipe is not waited for.
        dataset::refuse_zarr(&args.input)?;
        if args.raw.dtype.is_none()
            && args.input.is_file()
            && let Ok(input) = Input::open(&args.input)
        {
            array_file::refuse_other_formats(&input)?;
        }
        return Err(usage!(
            "choose --abs-error E, --pointwise-error P, --rel-error R or --bits N; `linquant tune` shows what each bound costs.\n{MODE_ADVICE}"
        ));
    }
    let mut array = ArrayFile::open(Input::open(&args.input)?, &args.raw)?;
    if args.raw.endian.is_some_and(|endian| endian != array.endian)
        && array.dtype.swap_unit() > 1
        && settings.codec() != Some(Codec::Bytes)
    {
        let (name, endian) = (array.input.name(), endian_name(array.endian));
        return Err(usage!(
            "{name} says that it is {endian}-endian; a .npy file needs no --endian"
        ));
    }

    let sandbox = args.sandbox.load()?;
    let config = settings.config(Some(array.dtype))?;
    let canonical = sandbox.check_config(&config).map_err(|error| match error.kind() {
        ErrorKind::InvalidConfig if !is_builtin => {
            usage!("the component refuses the config: {error}; give its settings with --config")
        }
        _ => explain_plainly(error),
    })?;
    let resolved = sandbox.resolve(&config, array.dtype, None);
    let resolved = resolved.map_err(|error| explain(array.input.name(), error))?;
    let output = Output::create(&args.target.output, args.target.force, &[&args.input])?;
    let mut stream = HeadKeeper { output, head: Vec::new() };
    array.encode(&Progress::new("encoding").follow(sandbox.clone()), &config, &mut stream)?;

    let canonical = config::to_value(&canonical);
    let is_relative = canonical["id"] == "linquant" && !canonical["rel_error"].is_null();
    let bound = is_relative.then(|| error_bound(&stream.head, &sandbox)).transpose()?;
    let array_type = &array.array_type;
    let report = Report::commit(stream.output, |name, bytes| {
        let size = Size::new(array_type, bytes);
        let mut text = format!("{name}: {array_type}, {}", report::size_and_ratio(&size));
        let mut facts = json!({ "config": canonical });
        if let Some(bound) = bound {
            text += &format!(", error bound {bound}");
            facts["error_bound"] = bound;
        }
        (text, array_json(array_type, [json!(size), facts]))
    })?;
    let endian = unused::endian(&args.raw, &[&array]).filter(|_| !settings.takes_endian());
    let extremes = (!canonical["bits"].is_null() && canonical["keep_extremes"] == true)
        .then(|| unused::note("--keep-extremes", "--bits keeps each tile's extremes anyway"));
    let range = unused::valid_range(&args.codec.constraints, Some(array.dtype));
    let notes = [endian, extremes, range].into_iter().flatten();
    Ok(report.with_notes(resolved.warnings().to_vec()).with_notes(notes))
}

/// The absolute bound that a stream with this start records.
fn error_bound(head: &[u8], sandbox: &Sandbox) -> Result<Value> {
    let decoder = sandbox.decoder(Source::pipe(head), &Hints::new()).map_err(explain_plainly)?;
    Ok(serde_json::from_str::<Value>(decoder.info().details())?["error_bound"].clone())
}

/// Keeps the start of what is written, since a pipe cannot be read back.
struct HeadKeeper {
    output: Output,
    head: Vec<u8>,
}

impl Write for HeadKeeper {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.output.write(bytes)?;
        self.head.extend(&bytes[..count.min(HEAD_LEN as usize - self.head.len())]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
