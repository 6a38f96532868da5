//! Output appears whole or not at all, and harms no earlier file.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::process::{Child, Stdio};

use crate::folder::{Folder, noise, npy};

const LENGTH: usize = 16 << 20;

/// Starts a copy of standard input to `out`, and returns once half of it has been taken in.
fn start_writing(folder: &Folder, options: &str) -> Child {
    let script = format!(
        "exec linquant encode - out --codec bytes --dtype uint8 --shape {LENGTH} --threads 1 {options}"
    );
    let mut shell = folder.shell(&script);
    let piped = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&vec![0; LENGTH / 2]).unwrap();
    child
}

fn with_large_array() -> Folder {
    let folder = Folder::new();
    folder.write("a.npy", npy("|u1", "(1000, 1000)", &noise(1_000_000)));
    folder.write("out", "earlier");
    folder
}

#[test]
fn only_force_replaces_a_file_and_its_permissions_stay() {
    let folder = Folder::with_array();
    folder.run("linquant encode a.npy t.lq --bits 8");
    for command in ["encode a.npy out --bits 8", "decode t.lq out", "component out", "sample out"] {
        folder.write("out", "earlier");
        fs::set_permissions(folder.path("out"), fs::Permissions::from_mode(0o640)).unwrap();
        folder.fails(&format!("linquant {command}"), 2, &["out already exists", "--force"]);
        assert_eq!(folder.read("out"), b"earlier");
        folder.run(&format!("linquant {command} --force"));
        assert!(folder.read("out").len() > 600);
        assert_eq!(folder.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
    assert_eq!(folder.names(), ["a.npy", "out", "t.lq"]);
}

#[test]
fn a_new_file_follows_the_umask() {
    let folder = Folder::new();
    folder.run("umask 027; linquant component out");
    assert_eq!(folder.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_file_that_appears_meanwhile_is_not_replaced() {
    let folder = Folder::new();
    let mut child = start_writing(&folder, "");
    folder.write("out", "someone else's");
    child.stdin.take().unwrap().write_all(&vec![0; LENGTH / 2]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("already exists"));
    assert_eq!(folder.read("out"), b"someone else's");
    assert_eq!(folder.names(), ["out"]);
}

#[test]
fn an_input_is_never_its_own_output() {
    let folder = Folder::with_array();
    let original = folder.read("a.npy");
    folder.run("ln -s a.npy soft; ln a.npy hard");
    for files in
        ["a.npy a.npy", "a.npy ./soft", "hard a.npy", "- a.npy < a.npy", "a.npy - >> a.npy"]
    {
        folder.fails(&format!("linquant encode --bits 8 -f {files}"), 2, &["also an input"]);
    }
    folder.fails("linquant compare a.npy hard --plot soft -f", 2, &["also an input"]);
    assert_eq!(folder.read("a.npy"), original);
}

#[test]
fn links_stay_links() {
    let folder = Folder::new();
    folder.run("mkdir in; echo earlier > in/file; ln -s file in/link; ln -s absent in/dangling");
    for (link, target) in [("in/link", "in/file"), ("in/dangling", "in/absent")] {
        folder.fails(&format!("linquant component {link}"), 2, &["--force"]);
        folder.run(&format!("linquant component {link} --force"));
        assert!(folder.path(link).is_symlink());
        assert_eq!(folder.read(target), linquant::COMPONENT);
    }
    folder.run("ln -s loop loop");
    folder.fails("linquant component loop --force", 1, &["cannot write loop"]);
}

#[test]
fn fifos_and_devices_are_written_through() {
    let folder = Folder::with_array();
    folder.run(
        "mkfifo in out
         cat a.npy > in & cat out > piped.lq &
         linquant encode in out --bits 8; wait
         linquant encode a.npy t.lq --bits 8; cmp t.lq piped.lq
         linquant decode t.lq /dev/null",
    );
    assert!(folder.path("out").metadata().unwrap().file_type().is_fifo());
}

#[test]
fn a_place_that_cannot_take_a_file_is_named() {
    let folder = Folder::new();
    folder.fails("linquant component absent/out", 1, &["absent/out", "create its folder"]);
    folder.fails("linquant component . --force", 2, &["is a folder"]);
    folder.fails("linquant component new/", 2, &["is a folder"]);
}

#[test]
fn a_kill_leaves_the_earlier_file_and_nothing_else() {
    let folder = with_large_array();
    let mut child = start_writing(&folder, "--force");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.read("out"), b"earlier");
    if cfg!(target_os = "linux") {
        assert_eq!(folder.names(), ["a.npy", "out"]);
    }
}

#[test]
fn running_out_of_room_leaves_the_earlier_file() {
    let folder = with_large_array();
    folder.run("linquant encode a.npy t.lq --bits 8");
    for command in ["encode a.npy out --bits 8", "decode t.lq out"] {
        let script = format!("trap '' XFSZ; ulimit -f 200; linquant {command} --force");
        folder.fails(&script, 1, &["cannot write out", "write elsewhere"]);
        assert_eq!(folder.read("out"), b"earlier");
    }
    for command in ["tune a.npy", "compare a.npy -"] {
        let script = format!("trap '' XFSZ; ulimit -f 200; cat a.npy | linquant {command}");
        folder.fails(&script, 1, &["a temporary file in", "set TMPDIR"]);
    }
    if cfg!(target_os = "linux") {
        folder.fails("linquant decode t.lq /dev/full", 1, &["No space left", "free some space"]);
        folder.fails("linquant info t.lq > /dev/full", 1, &["standard output", "No space left"]);
    }
}

#[test]
fn a_closed_pipe_is_one_clear_error() {
    let folder = with_large_array();
    let mut shell = folder.shell("exec linquant encode a.npy - --bits 8");
    let mut child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
    assert!(message.contains("standard output") && message.contains("stopped early"), "{message}");
}
