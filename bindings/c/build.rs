//! Names the shared library, and keeps it loaded.

use std::env;

fn main() {
    let major = env!("CARGO_PKG_VERSION_MAJOR");
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/liblinquant.{major}.dylib");
    } else if target("FAMILY") == "unix" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,liblinquant.so.{major}");
        // The sandbox's clock thread and signal handlers outlive a `dlclose`, which HDF5 calls.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
