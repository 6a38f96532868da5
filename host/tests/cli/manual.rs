//! Runs the examples of the manual.

use std::fs;

use crate::folder::Folder;

/// The words of some output without its figures, which change as the encoder improves.
fn wording(text: &str) -> Vec<&str> {
    let is_figure = |word: &&str| word.contains(|letter: char| letter.is_ascii_digit());
    text.split_whitespace().filter(|word| !is_figure(word)).collect()
}

/// Runs the `console` blocks of a page in one folder, and returns how many commands they had.
fn run_page(name: &str) -> usize {
    let page =
        fs::read_to_string(format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let folder = Folder::new();
    let blocks = page.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    for example in &examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let output = folder.shell(command).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.success(), !shown.starts_with("error:"), "{command}\n{printed}");
        assert_eq!(wording(&printed), wording(shown), "{command}\n{printed}");
    }
    examples.len()
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    assert!(run_page("cli.md") > 10);
    assert!(run_page("conformance.md") > 1);
}
