//! The four codecs, from end to end.

use serde_json::json;

use crate::folder::{Folder, bytes_of, npy, ramp};

#[test]
fn each_mode_keeps_its_bound_whatever_the_packing() {
    let folder = Folder::with_array();
    for (mode, bound) in [("--abs-error 2.5", 2.5), ("--rel-error 1e-2", 5.99), ("--bits 4", 20.0)]
    {
        for packing in ["plain", "fast", "small", "smallest"] {
            folder.run(&format!(
                "linquant encode a.npy t.lq {mode} --packing {packing} -f
                 linquant decode t.lq {packing}.npy -f"
            ));
            assert_eq!(folder.read(&format!("{packing}.npy")), folder.read("plain.npy"));
        }
        let error = folder.json("linquant compare a.npy small.npy")["max_error"].as_f64().unwrap();
        assert!(bound / 4.0 < error && error <= bound, "{mode}: {error}");
    }
}

#[test]
fn linear_quantize_writes_its_bare_stream_and_decodes_with_the_same_options() {
    let folder = Folder::new();
    let options = "--codec linear-quantize --bits 12";
    folder.write("f4.npy", npy("<f4", "(3,)", &bytes_of(&[0.0f32, 0.5, 1.0])));
    folder.write("f8.npy", npy("<f8", "(3,)", &bytes_of(&[0.0f64, 0.5, 1.0])));
    for (name, dtype) in [("f4", "float32"), ("f8", "float64")] {
        folder.run(&format!(
            "linquant encode {name}.npy {name}.lq {options}
             cat {name}.lq | linquant decode - back.npy {options} -f"
        ));
        for other in ["back.npy".to_owned(), format!("{name}.lq {options}")] {
            let report = folder.json(&format!("linquant compare {name}.npy {other}"));
            assert_eq!(report["dtype"], dtype);
            assert!((report["max_error"].as_f64().unwrap() - 0.5 / 4095.0).abs() < 1e-7);
        }
    }
    assert_eq!(hex::encode(folder.read("f4.lq")), "0103000000000000803f05302e312e3000000008ff0f");
    folder.fails("linquant decode f4.lq out.npy", 1, &["f4.lq", "name that codec"]);
    folder.fails("linquant decode f4.lq out.npy --codec linear-quantize", 2, &["--bits"]);
    folder.fails("linquant decode f4.lq out.npy --codec linear-quantize --bits 14", 1, &["12"]);
}

#[test]
fn bytes_and_packbits_write_what_zarr_specifies() {
    let folder = Folder::new();
    folder.write("a.npy", npy("<u2", "(3,)", &bytes_of(&[0xabcu16, 0x123, 0xfff])));
    let cases = [
        ("--codec bytes --endian big", "0abc01230fff"),
        (r#"--codec packbits --config '{"last_bit": 11}'"#, "bc3a12ff0f"),
        (r#"--config '{"name": "bytes", "configuration": {"endian": "little"}}'"#, "bc0a2301ff0f"),
    ];
    for (options, stream) in cases {
        folder.run(&format!("linquant encode a.npy t.bin {options} -f"));
        assert_eq!(hex::encode(folder.read("t.bin")), stream);
        folder
            .run(&format!("linquant decode t.bin back.npy {options} --dtype uint16 --shape 3 -f"));
        assert_eq!(folder.read("back.npy"), folder.read("a.npy"));
        folder.fails(
            &format!("linquant decode t.bin out.npy {options}"),
            2,
            &["--dtype and --shape"],
        );
    }
    folder.fails("linquant encode a.npy out --codec bytes", 2, &["--endian"]);
    folder.fails("linquant encode a.npy out --codec linear-quantize --bits 8", 2, &["uint16"]);
}

#[test]
fn pipes_and_threads_give_the_bytes_of_files() {
    let folder = Folder::new();
    folder.write("a.npy", npy("<f4", "(600, 500)", &ramp(300_000)));
    for mode in
        ["--abs-error 9", "--rel-error 1e-4", "--bits 11", "--bits 9 --codec linear-quantize"]
    {
        folder.run(&format!(
            "linquant encode a.npy t.lq {mode} --threads 1 -f
             linquant decode t.lq back.npy {mode} --threads 1 -f
             cat a.npy | linquant encode - - {mode} --threads 3 | tee piped.lq |
                 linquant decode - - {mode} --threads 3 | cat > piped.npy
             linquant encode - /dev/stdout {mode} < a.npy > redirected.lq
             cmp t.lq piped.lq; cmp t.lq redirected.lq; cmp back.npy piped.npy"
        ));
    }
    folder.run("linquant encode a.npy - --bits 8 --json > t.lq 2> report.json");
    let report: serde_json::Value = serde_json::from_slice(&folder.read("report.json")).unwrap();
    assert_eq!(report["bytes"], folder.read("t.lq").len());
}

#[test]
fn info_describes_a_stream_and_finds_damage_anywhere() {
    let folder = Folder::with_array();
    folder.run("linquant encode a.npy t.lq --bits 8");
    let stream = folder.read("t.lq");
    for command in ["linquant info t.lq", "cat t.lq | linquant info -"] {
        let info = folder.json(command);
        assert_eq!((&info["dtype"], &info["shape"]), (&json!("float32"), &json!([20, 30])));
        assert_eq!(info["config"]["bits"], 8);
        assert_eq!(info["bits_per_value"], 8.0 * stream.len() as f64 / 600.0);
    }
    let mut flipped = stream.clone();
    flipped[stream.len() / 2] ^= 4;
    for damaged in [&flipped, &stream[..stream.len() - 1], &[&stream[..], b"\n"].concat(), &[]] {
        folder.write("bad.lq", damaged);
        for command in ["info bad.lq", "decode bad.lq out.npy", "compare a.npy bad.lq --plot p.png"]
        {
            folder.fails(&format!("linquant {command}"), 1, &["bad.lq"]);
        }
    }
    folder.fails("linquant info a.npy", 1, &["is a .npy file", "encode"]);
    folder.fails("linquant encode t.lq again.lq --bits 8", 1, &["already encoded", "decode"]);
}

#[test]
fn damage_on_a_pipe_gets_the_same_error_on_any_number_of_threads() {
    let folder = Folder::new();
    folder.run("linquant sample t.npy; linquant encode t.npy t.lq --abs-error 0.05");
    assert_eq!(folder.json("linquant info t.lq")["details"]["tiles"], 17);
    let stream = folder.read("t.lq");
    let mut bad_index = stream.clone();
    bad_index[stream.len() - 30] ^= 1;
    for damaged in [&stream[..stream.len() / 2], &bad_index] {
        folder.write("bad.lq", damaged);
        for command in ["decode - out.npy", "info -"] {
            let script = |threads| format!("cat bad.lq | linquant {command} --threads {threads}");
            let alone =
                String::from_utf8(folder.shell(&script(1)).output().unwrap().stderr).unwrap();
            assert!(alone.contains("cut short") || alone.contains("damaged"), "{alone}");
            folder.fails(&script(2), 1, &[&alone]);
        }
    }
}

#[test]
fn tune_reports_what_encode_then_gives() {
    let folder = Folder::new();
    let values: Vec<_> =
        (0..4000).map(|at| if at % 50 == 0 { -9999.0 } else { (at as f32).sqrt() }).collect();
    folder.write("a.npy", npy("<f4", "(40, 100)", &bytes_of(&values)));
    let report = folder.json("cat a.npy | linquant tune - --fill-value -9999");
    let rows = report["rows"].as_array().unwrap();
    let bounds: Vec<_> = rows.iter().map(|row| row["abs_error"].as_f64().unwrap()).collect();
    assert_eq!(bounds, [1.0, 0.1, 0.01, 0.001, 0.0001, 0.0]);
    for (row, bound) in rows.iter().zip(bounds) {
        for packing in ["fast", "small", "smallest"] {
            let options = format!("--abs-error {bound} --packing {packing} --fill-value -9999");
            folder.run(&format!("linquant encode a.npy t.lq {options} -f"));
            assert_eq!(row[packing]["bytes"], folder.read("t.lq").len());
        }
        assert_eq!(row["max_error"], folder.json("linquant compare a.npy t.lq")["max_error"]);
    }
}

#[test]
fn demo_needs_no_input_and_leaves_files_only_if_asked() {
    let folder = Folder::new();
    let steps = &folder.json("linquant demo")["steps"];
    assert!(steps[1]["report"]["ratio"].as_f64().unwrap() > 8.0);
    assert!((0.04..=0.05).contains(&steps[3]["report"]["max_error"].as_f64().unwrap()));
    assert!(folder.names().is_empty());
    folder.run("linquant demo kept; linquant info kept/sample.lq; test -s kept/compare.png");
    folder.fails("linquant demo kept", 2, &["--force"]);
}
