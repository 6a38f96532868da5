//! Tests that measure or restrict a whole process, and so must be alone in one.

use std::process::Command;

const MARK: &str = "LINQUANT_TEST_IS_ALONE";

/// Runs the calling test again in a new process, after `setup` in its shell. Only there does
/// `body` run.
pub fn run_alone(setup: &str, body: impl FnOnce()) {
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let output = Command::new("sh")
        .args(["-ec", &format!("{setup}\nexec \"$0\" --exact \"$1\" --nocapture")])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .env(MARK, "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && report.contains(" 1 passed"), "{}\n{report}", output.status);
    print!("{report}");
}

/// A line of Linux's `/proc/self/status`: a count, or a size in KiB.
pub fn status(key: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}
