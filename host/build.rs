//! With the feature `precompiled`, compiles the built-in component for the target.

#[cfg(feature = "precompiled")]
#[path = "src/sandbox/runtime/settings.rs"]
mod settings;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "precompiled")]
    precompile::write_images();
}

#[cfg(feature = "precompiled")]
mod precompile {
    use std::path::Path;
    use std::{env, fs, thread};

    use wasmtime::Engine;

    use super::settings::Settings;

    // Cranelift's names. Each level has those before it too.
    const HASWELL: &str = "x86-64-v3 has_avx";
    const SKYLAKE: &str = "has_avx512f has_avx512dq has_avx512vl";
    const ICE_LAKE: &str = "has_avx512vbmi has_avx512bitalg has_avx512vnni";

    /// Whether each image is compact, and what it needs of the processor. The best come first.
    fn images(architecture: &str) -> &'static [(bool, &'static [&'static str])] {
        match architecture {
            "x86_64" => &[
                (false, &[HASWELL, SKYLAKE, ICE_LAKE]),
                (false, &[HASWELL, SKYLAKE]),
                (false, &[HASWELL]),
                (true, &[HASWELL]),
            ],
            "aarch64" => &[(false, &[]), (true, &[])],
            _ => &[],
        }
    }

    fn variable(name: &str) -> String {
        env::var(name).expect("Cargo sets it")
    }

    /// Writes the images, and `images.rs`, which lists them for `runtime/precompiled.rs`.
    pub fn write_images() {
        println!("cargo::rerun-if-changed=component.wasm");
        let (folder, mut list) = (variable("OUT_DIR"), String::new());
        let write = |name: &str, contents: &[u8]| {
            fs::write(Path::new(&folder).join(name), contents).expect("OUT_DIR can be written");
        };
        let images = images(&variable("CARGO_CFG_TARGET_ARCH"));
        thread::scope(|scope| {
            for (index, &(compact, levels)) in images.iter().enumerate() {
                let name = format!("{index}.cwasm");
                list += &format!("({compact}, include_bytes!({name:?})),");
                scope.spawn(move || write(&name, &compile(compact, levels).expect("it compiles")));
            }
        });
        write("images.rs", format!("&[{list}]").as_bytes());
    }

    fn compile(compact: bool, levels: &[&str]) -> wasmtime::Result<Vec<u8>> {
        let settings = Settings {
            canonical_nans: false,
            interpreted: false,
            timed: false,
            compact,
            uses_signals: true,
        };
        let mut config = settings.config(variable("CARGO_CFG_TARGET_VENDOR") == "apple");
        // Naming the target also keeps out the features of the machine that builds.
        config.target(&variable("TARGET"))?;
        for feature in levels.iter().flat_map(|level| level.split(' ')) {
            // SAFETY: wasmtime refuses to load the code on a processor that lacks the feature.
            unsafe { config.cranelift_flag_enable(feature) };
        }
        Engine::new(&config)?.precompile_component(&fs::read("component.wasm")?)
    }
}
