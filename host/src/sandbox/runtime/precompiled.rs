//! The built-in component as machine code, which `build.rs` makes and the library carries.

use wasmtime::{Engine, component::Component};

use super::settings::Settings;

/// Whether each is compact, and its code. Those for newer processors come first.
static IMAGES: &[(bool, &[u8])] = cfg_select! {
    feature = "precompiled" => { include!(concat!(env!("OUT_DIR"), "/images.rs")) }
    _ => { &[] }
};

/// The built-in component, if there is an image that suits the settings and this processor.
pub(crate) fn precompiled(settings: Settings, engine: &Engine) -> Option<Component> {
    IMAGES.iter().filter(|(compact, _)| *compact == settings.compact).find_map(|(_, code)| {
        // SAFETY: this is wasmtime's own output, and as much a part of the library as this
        // function. wasmtime checks that it suits the engine and the processor.
        unsafe { Component::deserialize(engine, code) }.ok()
    })
}
