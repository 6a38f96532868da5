//! Keeps the library loaded.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The sandbox's clock thread and signal handlers outlive a `dlclose`, which HDF5 calls.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
