//! `linquant encode`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::cli::failure::{explain, explain_plainly, usage};
use crate::cli::files::array_file::{self, ArrayFile};
use crate::cli::files::datasets;
use crate::cli::files::input::{HEAD_LEN, Input};
use crate::cli::files::output::Output;
use crate::cli::options::args::{CodecArgs, OutputArgs, RawArgs, SandboxArgs};
use crate::cli::options::settings::{Settings, to_value};
use crate::cli::report::progress::Progress;
use crate::cli::report::{self, MODE_ADVICE, Report, array_json};
use crate::compare::Size;
use crate::{ErrorKind, Hints, Sandbox, Source, StreamInfo};

const IDLE_TRANSFORM: &str = "the transform changed nothing: it is for real floats with two or more \
                              axes longer than 1, under a bound above 0";

#[derive(Args)]
pub struct EncodeArgs {
    /// A .npy file, a raw file with --dtype and --shape, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[command(flatten)]
    pub target: OutputArgs,
    #[command(flatten)]
    pub codec: CodecArgs,
    #[command(flatten)]
    pub raw: RawArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
}

pub fn run(args: &EncodeArgs) -> Result<Report> {
    let settings = Settings::new(&args.codec, &args.raw, &args.sandbox)?;
    let has_mode =
        ["abs_error", "pointwise_error", "rel_error", "bits"].iter().any(|mode| settings.has(mode));
    let is_builtin = args.sandbox.component.is_none();
    if is_builtin && settings.is_linquant() && !has_mode && args.codec.config.is_none() {
        // No bound would help with a dataset. A pipe is not waited for.
        datasets::refuse_zarr(&args.input)?;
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
    if !settings.takes_endian() {
        array_file::check_endian(&args.raw, &[&array])?;
    }
    args.codec.constraints.check_range(Some(array.dtype))?;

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

    let mut notes = resolved.warnings().to_vec();
    if is_builtin
        && canonical.has_transform()
        && !header(&stream.head, &sandbox)?.config().has_transform()
    {
        notes.push(IDLE_TRANSFORM.to_owned());
    }
    let canonical = to_value(&canonical);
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
    Ok(report.with_notes(notes))
}

/// The absolute bound that a stream with this start records.
fn error_bound(head: &[u8], sandbox: &Sandbox) -> Result<Value> {
    Ok(serde_json::from_str::<Value>(header(head, sandbox)?.details())?["error_bound"].clone())
}

fn header(head: &[u8], sandbox: &Sandbox) -> Result<StreamInfo> {
    let decoder = sandbox.decoder(Source::pipe(head), &Hints::new()).map_err(explain_plainly)?;
    Ok(decoder.info().clone())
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
