//! The interfaces that a component may export, called with every answer checked.

mod functions;
mod input_bytes;
mod json;
mod linquant;
mod numcodecs;
mod output_bytes;
mod output_type;
mod wire;

use wasmtime::component::{Component, Instance};

use super::runtime::Confined;
use crate::error::{Result, error, printable};
pub(crate) use input_bytes::InputBytes;
pub(crate) use linquant::{Linquant, Object, Step, TileFunction};
pub(crate) use numcodecs::Numcodecs;
pub(crate) use wire::Outline;

/// How a component is driven.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Interface {
    Linquant,
    Numcodecs,
}

impl Interface {
    pub fn of(component: &Component) -> Result<Self> {
        let exports = |name| component.get_export_index(None, name).is_some();
        if exports(linquant::ARRAYS) && exports(linquant::TILES) {
            return Ok(Self::Linquant);
        }
        if exports(numcodecs::CODEC) {
            return Ok(Self::Numcodecs);
        }
        let component_type = component.component_type();
        let names: Vec<_> = component_type.exports(component.engine()).map(|it| it.0).collect();
        Err(error!(
            InvalidComponent,
            "expected a component that exports {} and {}, or {}, but found one that exports {}",
            linquant::ARRAYS,
            linquant::TILES,
            numcodecs::CODEC,
            if names.is_empty() { "nothing".into() } else { printable(&names.join(", ")) }
        ))
    }
}

/// An instance of a component.
pub(crate) struct Guest {
    pub store: Confined,
    functions: Functions,
}

enum Functions {
    Linquant(Box<linquant::Functions>),
    Numcodecs(Box<numcodecs::Functions>),
}

/// A guest's functions, ready to call.
pub(crate) enum Exports<'a> {
    Linquant(Linquant<'a>),
    Numcodecs(Numcodecs<'a>),
}

impl Guest {
    pub fn new(mut store: Confined, instance: &Instance, interface: Interface) -> Result<Self> {
        let functions = match interface {
            Interface::Linquant => {
                Functions::Linquant(linquant::Functions::find(&mut store, instance)?.into())
            }
            Interface::Numcodecs => {
                Functions::Numcodecs(numcodecs::Functions::find(&mut store, instance)?.into())
            }
        };
        Ok(Self { store, functions })
    }

    /// Calls the guest, and has it dropped afterwards if it showed a fault or met a limit.
    pub fn run<T>(&mut self, calls: impl FnOnce(Exports<'_>) -> Result<T>) -> Result<T> {
        let store = &mut self.store;
        let result = calls(match &self.functions {
            Functions::Linquant(functions) => Exports::Linquant(Linquant { store, functions }),
            Functions::Numcodecs(functions) => Exports::Numcodecs(Numcodecs { store, functions }),
        });
        self.store.judge(result)
    }

    /// As [`Self::run`], for what only our own interfaces can do.
    pub fn run_tiles<T>(
        &mut self,
        calls: impl FnOnce(&mut Linquant<'_>) -> Result<T>,
    ) -> Result<T> {
        self.run(|exports| match exports {
            Exports::Linquant(mut guest) => calls(&mut guest),
            Exports::Numcodecs(_) => {
                Err(error!(Unsupported, "the component exports only `numcodecs:abc`"))
            }
        })
    }
}
