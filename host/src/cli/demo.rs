//! `linquant demo`: the main job from end to end, with no input file.

use std::ffi::OsString;
use std::fs;

use anyhow::{Result, anyhow};
use clap::Parser;
use serde_json::json;

use super::args::{Cli, DemoArgs};
use super::output::write_error;
use super::report::Report;
use super::unused;

const COMMANDS: [&str; 4] = [
    "sample sample.npy",
    "encode sample.npy sample.lq --abs-error 0.05",
    "decode sample.lq decoded.npy",
    "compare sample.npy sample.lq",
];
const FILES: [&str; 4] = ["sample.npy", "sample.lq", "decoded.npy", "compare.png"];

pub fn run(args: &DemoArgs) -> Result<Report> {
    let scratch;
    let (folder, plot) = match &args.folder {
        Some(folder) => {
            let made = fs::create_dir_all(folder);
            made.map_err(|error| write_error(&folder.display().to_string(), error))?;
            (folder.as_path(), " --plot compare.png")
        }
        None => {
            scratch = tempfile::tempdir().map_err(|error| {
                anyhow!("cannot make a temporary folder: {error}; name a folder")
            })?;
            (scratch.path(), "")
        }
    };
    let folder = std::path::absolute(folder)?;
    let prefix = folder.join("").display().to_string();

    let mut commands = COMMANDS.map(str::to_owned);
    commands[COMMANDS.len() - 1].push_str(plot);
    let (mut paragraphs, mut steps) = (Vec::new(), Vec::new());
    for command in commands {
        let words = command.split(' ').map(|word| match FILES.contains(&word) {
            true => folder.join(word).into(),
            false => OsString::from(word),
        });
        let force = (args.force && args.folder.is_some()).then(|| "--force".into());
        let cli = Cli::try_parse_from(["linquant".into()].into_iter().chain(words).chain(force))?;
        let report = super::execute(cli.command, None)?;
        paragraphs.push(format!("$ linquant {command}\n{}", report.text.replace(&prefix, "")));
        steps.push(json!({ "command": command, "report": report.json }));
    }
    paragraphs.push(match &args.folder {
        Some(folder) => format!("The files are in {}.", folder.display()),
        None => {
            "To keep these files and get a plot, name a folder: linquant demo FOLDER".to_owned()
        }
    });
    let force = (args.force && args.folder.is_none())
        .then(|| unused::note("--force", "without a folder, no file is kept"));
    Ok(Report::new(paragraphs.join("\n\n"), json!({ "steps": steps })).with_notes(force))
}
