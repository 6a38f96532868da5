//! A damaged, foreign or unwritable cache of compiled code costs time and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use linquant::Config;

use crate::puppets::{self, loader};

/// Loads a puppet through the cache, and checks that it is the one asked for.
fn load(folder: &Path, mark: u8) {
    let misdeed = format!("(i32.store8 (local.get $data) (i32.const {mark}))");
    let puppet =
        loader().with_cache(Some(folder.into())).load_bytes(&puppets::numcodecs(&misdeed, None));
    assert_eq!(puppet.unwrap().encode(&Config::from_json("{}"), b"!").unwrap(), [mark]);
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A new cache with one entry.
fn cache_of(mark: u8) -> (tempfile::TempDir, PathBuf, PathBuf) {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("a folder/côde");
    load(&folder, mark);
    let [entry] = entries(&folder).try_into().unwrap();
    (parent, folder, entry)
}

/// Whether loading leaves the entry as it is, rather than compile and replace it.
fn is_trusted(folder: &Path, entry: &Path) -> bool {
    let inode = || fs::symlink_metadata(entry).unwrap().ino();
    let before = inode();
    load(folder, 1);
    inode() == before
}

#[test]
fn an_entry_is_private_and_used_again() {
    let (_parent, folder, entry) = cache_of(1);
    assert_eq!(
        [&folder, &entry].map(|path| fs::metadata(path).unwrap().mode() & 0o777),
        [0o700, 0o600]
    );
    assert!(is_trusted(&folder, &entry));
}

#[test]
fn a_damaged_or_foreign_entry_is_replaced() {
    let ((_parent, folder, entry), (_other, _, foreign)) = (cache_of(1), cache_of(2));
    let sound = fs::read(&entry).unwrap();
    let flipped = (0..8).map(|eighth| {
        let mut bytes = sound.clone();
        bytes[(sound.len() - 1) * eighth / 7] ^= 4;
        bytes
    });
    let others = [Vec::new(), sound[..sound.len() / 2].to_vec(), fs::read(foreign).unwrap()];
    for bytes in flipped.chain(others) {
        fs::write(&entry, bytes).unwrap();
        assert!(!is_trusted(&folder, &entry));
        assert!(is_trusted(&folder, &entry));
    }
}

#[test]
fn an_entry_that_others_could_write_is_replaced() {
    let (parent, folder, entry) = cache_of(1);
    fs::set_permissions(&entry, Permissions::from_mode(0o666)).unwrap();
    assert!(!is_trusted(&folder, &entry));

    let elsewhere = parent.path().join("elsewhere");
    fs::rename(&entry, &elsewhere).unwrap();
    symlink(elsewhere, &entry).unwrap();
    assert!(!is_trusted(&folder, &entry));
}

#[test]
fn a_folder_that_others_can_write_to_is_left_alone() {
    let (_parent, folder, entry) = cache_of(1);
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    load(&folder, 2);
    assert_eq!(entries(&folder), [entry]);
}

#[test]
fn a_folder_that_cannot_be_made_does_no_harm() {
    let file = tempfile::NamedTempFile::new().unwrap();
    load(&file.path().join("code"), 1);
}

#[test]
fn old_entries_make_way_and_other_files_stay() {
    let (_parent, folder, _) = cache_of(0);
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    (1..40).for_each(|mark| load(&folder, mark));
    assert_eq!(entries(&folder).len(), 32 + 1);
    assert_eq!(fs::read(folder.join("notes.txt")).unwrap(), b"mine");
}
