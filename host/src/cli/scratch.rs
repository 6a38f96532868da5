//! A file without a name, for data that must be read more than once.

use std::fs::File;
use std::io::{self, Seek, Write};

use anyhow::Result;

use super::input::Input;

pub struct Scratch(File);

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempfile().map_err(explain)?))
    }

    /// What has been written, under this name in messages.
    pub fn into_input(mut self, name: String) -> Result<Input> {
        self.0.rewind()?;
        Input::from_file(name, self.0)
    }
}

impl Write for Scratch {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(explain)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn explain(error: io::Error) -> io::Error {
    let message = format!(
        "cannot write a temporary file in {}: {error}; set TMPDIR to a folder with room",
        std::env::temp_dir().display()
    );
    io::Error::new(error.kind(), message)
}
