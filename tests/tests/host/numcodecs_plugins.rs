//! Plugins that export `numcodecs:abc`, and are not plain compressors.

use linquant::ErrorKind::{CorruptStream, InvalidComponent};
use linquant::ndarray::arr2;
use linquant::{Config, Hints};

use crate::assert_fails;
use crate::puppets::{self, Import, loader};
use crate::samples::hints;

#[test]
fn a_codec_that_retypes_its_input_decodes_once_the_arrays_type_is_given() {
    // It turns float32, case 8, into int32, case 6, and back; and it refuses anything else.
    let retype = "(global.set $was-provoked (i32.const 0))
        (if (i32.or (i32.eq (local.get $dtype) (i32.const 6)) (i32.eq (local.get $dtype) (i32.const 8)))
          (then (i32.store (i32.const 4) (i32.sub (i32.const 14) (local.get $dtype))))
          (else (call $set-error (i32.const 256) (i32.const 6))))";
    let wasm = puppets::numcodecs(retype, None);
    let (plugin, config) = (loader().load_bytes(&wasm).unwrap(), Config::from_json("{}"));
    let array = arr2(&[[1.5_f32]]).into_dyn();
    let stream = plugin.encode(&config, &array).unwrap();
    let decoder = plugin.decoder(&stream, &hints(&config, &array)).unwrap();
    assert_eq!(decoder.read::<f32>().unwrap(), array);

    let refusal = plugin.decoder(b"!", &Hints::new().with_config(config));
    assert_fails(refusal, CorruptStream, "needs the array's dtype and shape");
}

#[test]
fn a_codec_that_wraps_others_says_what_it_needs() {
    let interface = "numcodecs:abc/registry@0.1.1";
    let import = Import { interface, name: "get-codec", signature: "", core_signature: "" };
    let refusal = loader().load_bytes(&puppets::numcodecs("", Some(import)));
    assert_fails(refusal, InvalidComponent, "needs a registry of them");
}
