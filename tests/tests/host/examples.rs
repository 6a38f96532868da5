//! The programs in `tests/examples` do what they say.

use linquant::ErrorKind::InvalidComponent;
use sha2::{Digest, Sha256};

use crate::assert_fails;

#[expect(dead_code, reason = "its `main` only passes arguments on")]
#[path = "../../examples/plugin.rs"]
mod plugin;

#[expect(dead_code, reason = "its `main` only passes arguments on")]
#[path = "../../examples/zarrs_store.rs"]
mod zarrs_store;

#[test]
fn the_plugin_example_runs_a_pinned_component() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, linquant::COMPONENT).unwrap();
    let (path, pin) =
        (file.path().to_str().unwrap(), hex::encode(Sha256::digest(linquant::COMPONENT)));
    let (bits, error) = plugin::try_plugin(path, &pin, r#"{"abs_error": 0.001}"#).unwrap();
    assert!(bits < 8.0 && error > 0.0 && error <= 0.001, "{bits} {error}");
    assert_fails(plugin::try_plugin(path, &"0".repeat(64), "{}"), InvalidComponent, &pin);
}

#[test]
fn the_zarrs_example_reads_what_it_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    zarrs_store::write(path).unwrap();
    let values = zarrs_store::read(path).unwrap();
    assert_eq!((values.len(), values[5 * 120 + 5]), (100 * 120, -9999.0));
    assert!((values[80 * 120 + 96] - 291.5).abs() <= 0.01);
    let metadata = std::fs::read(folder.path().join("zarr.json")).unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let codec = &metadata["codecs"][0];
    assert!(codec["name"] == "linquant" && codec["configuration"]["abs_error"] == 0.01, "{codec}");
}
