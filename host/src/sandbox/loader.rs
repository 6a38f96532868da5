//! Loading a component, after checking that it is the file it should be.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};

use super::handle::Sandbox;
use super::instances::{COMPONENT, Origin, Program};
use super::limits::Limits;
use super::runtime::{default_cache_folder, fork};
use crate::error::{Error, Result, ensure, error};

const MAX_COMPONENT_BYTES: u64 = 256 << 20;

impl Sandbox {
    /// The built-in component, with the default [`Limits`].
    ///
    /// The first call in a process loads the code that the feature `precompiled` builds in, or else
    /// code from the user's cache, or compiles it; later calls share that.
    pub fn new() -> Result<Self> {
        static SHARED: Mutex<Option<Sandbox>> = Mutex::new(None);
        let _delay = fork::delay();
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        match &*shared {
            Some(sandbox) => Ok(sandbox.clone()),
            None => Ok(shared.insert(Self::loader().load_builtin()?).clone()),
        }
    }

    /// Starts loading another component, or the built-in one in another way.
    pub fn loader() -> Loader {
        Loader::default()
    }
}

/// How to load a component. [`Sandbox::loader`] makes one.
///
/// A component must export the interfaces of `linquant:codec@1.0.0`, or `numcodecs:abc/codec@0.1.1`.
/// It gets no files, network or environment, and only a fixed clock and fixed randomness.
#[derive(Clone, Debug)]
#[must_use]
pub struct Loader {
    limits: Limits,
    sha256: Option<String>,
    cache_folder: Option<PathBuf>,
    interpreted: bool,
}

impl Default for Loader {
    fn default() -> Self {
        let cache_folder = default_cache_folder();
        Self { limits: Limits::default(), sha256: None, cache_folder, interpreted: false }
    }
}

impl Loader {
    /// Sets the limits, which hold from the component's first instruction.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Refuses any component but the one with this SHA-256, in hexadecimal, before parsing it.
    pub fn with_sha256(self, hex: &str) -> Self {
        Self { sha256: Some(hex.trim().to_ascii_lowercase()), ..self }
    }

    /// Sets the folder for compiled code, or turns the cache off.
    ///
    /// The default is `$LINQUANT_CACHE_DIR` (no cache if that is empty), or else `linquant` in the
    /// user's cache folder. A folder that others can write to is not used.
    pub fn with_cache(self, folder: Option<PathBuf>) -> Self {
        Self { cache_folder: folder, ..self }
    }

    /// Runs the component in wasmtime's Pulley interpreter: the same bytes, far more slowly, with
    /// no executable memory.
    #[cfg(feature = "pulley")]
    pub fn with_interpreter(self, interpreted: bool) -> Self {
        Self { interpreted, ..self }
    }

    /// Loads the built-in component.
    pub fn load_builtin(self) -> Result<Sandbox> {
        if self.sha256.is_some() {
            self.identify(COMPONENT)?;
        }
        self.load(Origin::BuiltIn)
    }

    /// Loads a `.wasm` file of at most 256 MiB.
    pub fn load_file(self, path: impl AsRef<Path>) -> Result<Sandbox> {
        let (path, mut wasm) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_COMPONENT_BYTES + 1).read_to_end(&mut wasm))
            .map_err(|cause| Error::io(format_args!("cannot read {}", path.display()), cause))?;
        self.load_bytes(&wasm)
            .map_err(|cause| Error::new(cause.kind(), format!("{}: {cause}", path.display())))
    }

    /// Loads the contents of a `.wasm` file.
    pub fn load_bytes(self, wasm: &[u8]) -> Result<Sandbox> {
        ensure!(
            wasm.len() as u64 <= MAX_COMPONENT_BYTES,
            InvalidComponent,
            "expected a WebAssembly component of at most {MAX_COMPONENT_BYTES} bytes, but found more"
        );
        let sha256 = self.identify(wasm)?;
        check_preamble(wasm)?;
        self.load(Origin::Foreign { wasm: wasm.to_vec(), sha256 })
    }

    fn load(self, origin: Origin) -> Result<Sandbox> {
        Sandbox::load(Program::new(origin, self.interpreted, self.cache_folder), self.limits)
    }

    /// The SHA-256, once it is known to match any pin.
    fn identify(&self, wasm: &[u8]) -> Result<String> {
        let found = format!("{:x}", Sha256::digest(wasm));
        if let Some(pin) = &self.sha256 {
            ensure!(
                pin.len() == found.len() && pin.bytes().all(|digit| digit.is_ascii_hexdigit()),
                InvalidComponent,
                "expected a SHA-256 of 64 hexadecimal digits to pin the component to, but found {pin:?}"
            );
            ensure!(
                *pin == found,
                InvalidComponent,
                "expected a component with the SHA-256 {pin}, but found {found}"
            );
        }
        Ok(found)
    }
}

/// Names the files that are most often mistaken for a component.
fn check_preamble(wasm: &[u8]) -> Result<()> {
    let found = match wasm {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => return Ok(()),
        [0, b'a', b's', b'm', _, _, 0, 0, ..] => {
            "a core WebAssembly module; build it for wasm32-wasip2".into()
        }
        [] => "an empty file".into(),
        [b'P', b'K', 3, 4, ..] => {
            "a zip archive; if it is a wheel, use the codec.wasm in it".into()
        }
        [b'(' | b';', ..] => "what may be WebAssembly text; assemble it first".into(),
        _ => format!("a file that starts with \"{}\"", wasm[..wasm.len().min(16)].escape_ascii()),
    };
    Err(error!(InvalidComponent, "expected a WebAssembly component, but found {found}"))
}
