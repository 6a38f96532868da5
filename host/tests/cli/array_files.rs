//! `.npy` and raw files.

use linquant::Dtype;

use crate::folder::{Folder, noise, npy, npy_with_header, ramp};

const ROUND_TRIP: &str =
    "linquant encode in.npy t.lq --abs-error 0 -f; linquant decode t.lq out.npy -f";

fn elements(dtype: Dtype, count: usize) -> Vec<u8> {
    let mask = if dtype == Dtype::Bool { 1 } else { 0xff };
    noise(count * dtype.bits() as usize / 8).iter().map(|byte| byte & mask).collect()
}

fn swapped(bytes: &[u8], dtype: Dtype) -> Vec<u8> {
    bytes.chunks(dtype.swap_unit() as usize).flat_map(|unit| unit.iter().rev()).copied().collect()
}

#[test]
fn every_numpy_dtype_round_trips_in_every_version_and_order() {
    use Dtype::*;
    let dtypes = [
        (Bool, "b1"),
        (Int8, "i1"),
        (Int16, "i2"),
        (Int32, "i4"),
        (Int64, "i8"),
        (Uint8, "u1"),
        (Uint16, "u2"),
        (Uint32, "u4"),
        (Uint64, "u8"),
        (Float16, "f2"),
        (Float32, "f4"),
        (Float64, "f8"),
        (Complex64, "c8"),
        (Complex128, "c16"),
    ];
    let folder = Folder::new();
    for (dtype, code) in dtypes {
        let data = elements(dtype, 6);
        let width = data.len() / 6;
        let columns = [0, 3, 1, 4, 2, 5].map(|at| &data[at * width..][..width]).concat();
        let little = if width == 1 { '|' } else { '<' };
        let variants = [
            (1, little, "False", data.clone()),
            (2, '>', "False", swapped(&data, dtype)),
            (3, little, "True", columns.clone()),
            (1, '>', "True", swapped(&columns, dtype)),
        ];
        for (version, order, fortran, stored) in variants {
            let header = format!(
                "{{'descr': '{order}{code}', 'fortran_order': {fortran}, 'shape': (2, 3), }}"
            );
            folder.write("in.npy", npy_with_header(version, &header, &stored));
            folder.run(ROUND_TRIP);
            let expected = npy(&format!("{little}{code}"), "(2, 3)", &data);
            assert_eq!(folder.read("out.npy"), expected, "{header}");
        }
    }
}

#[test]
fn degenerate_shapes_are_kept() {
    let folder = Folder::new();
    for (shape, count) in [("()", 1), ("(0,)", 0), ("(3, 0, 2)", 0), ("(5,)", 5), ("(1, 1, 1)", 1)]
    {
        folder.write("in.npy", npy("<f4", shape, &ramp(count)));
        folder.run(ROUND_TRIP);
        assert_eq!(folder.read("out.npy"), folder.read("in.npy"), "{shape}");
        assert_eq!(folder.json("linquant compare in.npy t.lq")["identical"], true);
        assert_eq!(folder.json("linquant info t.lq")["bits_per_value"].is_null(), count == 0);
        assert!(folder.json("linquant tune in.npy")["rows"][0].is_object());
    }
}

#[test]
fn headers_from_other_writers_are_read() {
    let folder = Folder::new();
    let headers = [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L), }",
        "{\"shape\":(2,3),\"fortran_order\":False,\"descr\":\"<f4\"}",
        " {'descr': '=f4',\r\n 'fortran_order': False,\r\n 'shape': (2, 3, )}\r",
        "{'descr': '<f', 'fortran_order': False, 'shape': (2, 3)}",
        "{u'descr': u'<f4', u'fortran_order': False, U\"shape\":(2L, 3L )}",
        "{'descr': 'single', 'fortran_order': False, 'shape': (2, 3)}",
        "{'descr': 'float32', 'fortran_order': False, 'shape': (2, 3)}",
    ];
    for header in headers {
        folder.write("in.npy", npy_with_header(1, header, &ramp(6)));
        folder.run(ROUND_TRIP);
        assert_eq!(folder.read("out.npy"), npy("<f4", "(2, 3)", &ramp(6)), "{header}");
    }
}

#[test]
fn a_dtype_may_be_spelled_in_any_way_that_fixes_its_width() {
    let folder = Folder::new();
    let spellings =
        [("'<d'", "<f8", 8), ("'?'", "|b1", 1), ("u'<f8'", "<f8", 8), ("u'<u2'", "<u2", 2)];
    for (descr, code, width) in spellings {
        let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': (1,)}}");
        folder.write("in.npy", npy_with_header(1, &header, &vec![1; width]));
        folder.run(ROUND_TRIP);
        assert_eq!(folder.read("out.npy"), npy(code, "(1,)", &vec![1; width]), "{header}");
    }
    for descr in ["<l", "<L", "int"] {
        folder.write("in.npy", npy(descr, "(1,)", &[0; 8]));
        folder.fails(ROUND_TRIP, 1, &[descr, "width depends on the system", "numpy.save"]);
    }
}

#[test]
fn headers_are_padded_as_numpy_pads_them() {
    let folder = Folder::new();
    folder.write("a.raw", ramp(1));
    // The lengths that `numpy.save` 2.4 gives these files.
    for (axes, length) in [(0, 132), (14, 132), (15, 196), (32, 196)] {
        let shape = "1,".repeat(axes);
        folder.run(&format!(
            "linquant encode a.raw - --bits 8 --dtype f32 --shape '({shape})' | linquant decode - a.npy -f"
        ));
        assert_eq!(folder.read("a.npy").len(), length, "{axes} axes");
    }
}

#[test]
fn raw_files_of_every_dtype_round_trip_in_both_byte_orders() {
    let folder = Folder::new();
    for &dtype in Dtype::ALL {
        let data = elements(dtype, 24);
        folder.write("big.raw", swapped(&data, dtype));
        folder.run(&format!(
            "linquant encode big.raw t.lq --abs-error 0 --dtype {dtype} --shape 4,6 --endian big -f
             linquant decode t.lq little.raw -f
             linquant decode t.lq again.raw --endian big -f"
        ));
        assert_eq!(folder.read("little.raw"), data, "{dtype}");
        assert_eq!(folder.read("again.raw"), folder.read("big.raw"), "{dtype}");
    }
}

#[test]
fn a_dtype_that_numpy_lacks_is_not_written_as_npy() {
    let folder = Folder::new();
    folder.write("a.raw", [0x28, 0x42]);
    folder.run("linquant encode a.raw t.lq --bits 8 --dtype bfloat16 --shape 1");
    folder.fails("linquant decode t.lq out.npy", 2, &["bfloat16", "--format raw"]);
}

#[test]
fn raw_elements_do_not_get_the_name_of_another_format_unasked() {
    let folder = Folder::with_array();
    folder.run("linquant encode a.npy t.lq --abs-error 0");
    folder.fails("linquant decode t.lq out.NC", 2, &[".nc", ".npy", "--format raw"]);
    folder.run("linquant decode t.lq out.NC --format raw");
    assert_eq!(folder.read("out.NC"), ramp(600));
}

#[test]
fn unreadable_files_get_their_cause_and_cure_by_name_or_by_pipe() {
    let good = npy("<f4", "(6,)", &ramp(6));
    let header = |text: &str| npy_with_header(1, text, &[]);
    let files: [(Vec<u8>, &[&str]); _] = [
        (b"PK\x03\x04 and so on".to_vec(), &[".npz", "unzip"]),
        (b"\x80\x04\x95 and so on".to_vec(), &["pickle", "numpy.save"]),
        (b"cnumpy._core.multiarray\n".to_vec(), &["pickle", "numpy.save"]),
        (b"\x89HDF\r\n\x1a\n".to_vec(), &["NetCDF or HDF5", "linquant dataset"]),
        (b"1.0,2.0\n".to_vec(), &["not a .npy", "--dtype and --shape"]),
        (Vec::new(), &["empty"]),
        (npy("|O", "(1,)", b"\x80\x04"), &["pickled", "astype"]),
        (npy("<M8[ns]", "(1,)", &[0; 8]), &["dates", "view('int64')"]),
        (npy("<U2", "(1,)", &[0; 8]), &["text", "<U2"]),
        (npy("<f16", "(1,)", &[0; 16]), &["extended-precision", "float64"]),
        (npy("<V2", "(1,)", &[0; 2]), &["--dtype bfloat16"]),
        (header("{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (0,)}"), &["records"]),
        (header("{'descr': '<f4', 'shape': (0,)}"), &["damaged", "numpy.save"]),
        (header(&"(".repeat(5000)), &["damaged"]),
        (npy("<f4", "(-1,)", &[]), &["damaged"]),
        (npy("<f4", &format!("({}1,)", "0+".repeat(30_000)), &[]), &["damaged"]),
        (npy("<f4", "(4294967296, 4294967296)", &[]), &["overflow"]),
        (npy("<f4", "(1000000, 1000000)", &[]), &["cut short"]),
        (npy_with_header(4, "{}", &[]), &["version 4.0"]),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), &["claims 4294967295 bytes"]),
        (good[..40].to_vec(), &["cut short within its .npy header"]),
        (good[..good.len() - 1].to_vec(), &["cut short", "24 bytes", "has 23"]),
        ([&good[..], &good].concat(), &["too long", "one array to each file"]),
    ];
    let folder = Folder::new();
    for (content, phrases) in files {
        folder.write("in.npy", content);
        folder.fails("linquant encode in.npy t.lq --abs-error 1", 1, phrases);
        folder.fails("cat in.npy | linquant encode - t.lq --abs-error 1", 1, phrases);
    }
    folder.fails("linquant encode absent.npy t.lq --bits 8", 1, &["absent.npy", "check the name"]);
    folder.fails("linquant encode . t.lq --bits 8", 1, &["is a folder"]);
}

#[test]
fn a_description_that_does_not_fit_is_refused() {
    let folder = Folder::with_array();
    folder.write("a.raw", ramp(6));
    let encode = |rest: &str| format!("linquant encode {rest} t.lq --bits 8");
    for shape in ["5", "7"] {
        let phrases = ["does not fit --dtype and --shape", "has 24"];
        folder.fails(&encode(&format!("--dtype f32 --shape {shape} a.raw")), 1, &phrases);
    }
    folder.fails(&encode("--dtype f32 a.raw"), 2, &["needs --shape"]);
    folder.fails(&encode("--shape 6 a.raw"), 2, &["needs --dtype"]);
    folder.fails(&encode("--shape 30,20 a.npy"), 2, &["[20, 30]", "needs neither"]);
    folder.fails(&encode("--endian big a.npy"), 2, &["little-endian"]);
}
