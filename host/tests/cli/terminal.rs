//! What differs at a terminal, which util-linux's `script` provides.

use crate::folder::Folder;

/// What a terminal is sent while a script runs in it.
fn screen(folder: &Folder, script: &str) -> String {
    folder.write("commands", script);
    folder.run("TERM=xterm script -qec 'stty cols 80 rows 24; sh commands' /dev/null")
}

#[test]
fn long_work_shows_a_bar_at_a_terminal_and_nowhere_else() {
    let folder = Folder::new();
    let slow = "for part in 1 2 3 4; do head -c 1000000 /dev/zero; sleep 0.3; done |
        linquant encode - t.lq --bits 4 --dtype uint8 --shape 4000000 --threads 1 -f";
    let shown = screen(&folder, slow);
    let (bar, report) = shown.rsplit_once("\u{1b}[2K").expect("the bar is wiped");
    assert!(bar.contains("encoding [=") && bar.contains("%, "), "{shown:?}");
    assert_eq!(report.trim(), folder.run(slow).trim());
}

#[test]
fn binary_data_neither_goes_to_a_terminal_nor_is_awaited_from_one() {
    let folder = Folder::with_array();
    for files in ["a.npy -", "- t.lq"] {
        let shown = screen(&folder, &format!("linquant encode {files} --bits 8; echo exit $?"));
        assert!(shown.contains("is a terminal") && shown.contains("exit 2"), "{shown:?}");
    }
}
