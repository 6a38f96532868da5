//! Released components, as plugins, against the vectors that they were released with.

use std::ops::Range;
use std::sync::LazyLock;

use linquant::{Element, Sandbox};
use serde_json::{Value, from_value};
use sha2::{Digest, Sha256};

use super::case::{Case, Expect, Given};
use super::engine::Engine;

const COMPONENT: &[u8] = include_bytes!("../../frozen/1.0.0/component.wasm");
const VECTORS: &str = include_str!("../../frozen/1.0.0/vectors.json");

fn bytes(digits: &Value) -> Vec<u8> {
    hex::decode(digits.as_str().unwrap()).unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The case that a record was written from.
fn case(record: &'static Value) -> Case {
    let (dtype, input) = (&record["dtype"], &record["input"]);
    let element = match dtype.as_str() {
        Some(name) => Element::Typed(name.parse().unwrap()),
        None => Element::Opaque {
            width: number(&dtype["width"]) as u32,
            swap_unit: number(&dtype["swap_unit"]) as u32,
        },
    };
    let given = match input {
        Value::Null => Given::Bytes(Vec::new()),
        Value::String(_) => Given::Bytes(bytes(input)),
        _ => Given::Generated {
            table: list(&input["table"]).map(bytes).collect(),
            row: number(&input["row"]),
            noise: number(&input["noise"]),
        },
    };
    let spans = |region: &Value| -> Vec<Range<u64>> {
        list(&region["region"]).map(|span| number(&span[0])..number(&span[1])).collect()
    };
    Case {
        name: record["name"].as_str().unwrap().into(),
        codec: record["codec"].as_str().unwrap(),
        config: record["config"].as_str().unwrap().into(),
        element,
        shape: from_value(record["shape"].clone()).unwrap(),
        given,
        regions: list(&record["regions"]).map(spans).collect(),
        expect: record["encode_error"].as_str().map_or(Expect::Success, Expect::EncodeError),
    }
}

#[test]
fn the_first_releases_component_passes_its_vectors_as_a_plugin() {
    static FILE: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(VECTORS).unwrap());
    let plugin = Sandbox::loader()
        .with_sha256("21f35f64496ae0335cf0fd9793dfc579fa760f7eff22e331c495dd88aad1fa74")
        .load_bytes(COMPONENT)
        .unwrap();
    assert_eq!(
        hex::encode(Sha256::digest(VECTORS)),
        "63105775c370db618daf54c0537b2592ae4ebedb9415881da23204e9d28f05bf"
    );
    for record in FILE["cases"].as_array().unwrap() {
        let case = case(record);
        match record["decode_error"].as_str() {
            Some(kind) => {
                let outcome = Engine::decode(&plugin, &case, &bytes(&record["encoded"]), None);
                assert_eq!(outcome.err().as_deref(), Some(kind), "{}", case.name);
            }
            None => assert_eq!(case.record(&plugin), *record),
        }
    }
}
