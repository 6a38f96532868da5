"""`check` and `info` on a tree whose originals are gone, and a policy on the record of loss."""

# ruff: noqa: F811 (fixtures are imported)

import functools
import os
import shutil
import stat
from pathlib import Path

import h5py
import pytest
from dataset_command import dataset as command
from trees_of_files import client, failures, in_an_empty_folder, statuses, write  # noqa: F401

import linquant
from linquant import dataset

OUT, LIST = Path("out"), Path("out/.linquant-files")
RELATIVE = {"t": {"rel_error": 0.001}}


@pytest.fixture
def check(client):
    """Of a tree that is shrunk, and whose originals are deleted."""
    write(Path("in/a.nc"), high=1)
    write(Path("in/sub/b.nc"), high=100)
    Path("in/README").write_text("Read me")
    dataset.shrink("in", OUT, RELATIVE, each=True, scheduler=client)
    shutil.rmtree("in")
    return functools.partial(dataset.check, OUT, each=True, scheduler=client)


def test_a_whole_tree_passes_wherever_it_is_copied(check, client):
    assert statuses(check()) == {"a.nc": "passed", "sub/b.nc": "passed"}
    shutil.copytree(OUT, "copy", copy_function=shutil.copyfile)
    said = command("check", "--each", "copy", "--scheduler", client.scheduler.address)
    assert "files: 2 passed, 0 failed" in said


def test_a_lost_file_fails_until_it_is_struck_off(check):
    shutil.rmtree(OUT / "sub")
    assert failures(check)["out/sub/b.nc"].startswith("it is lost")
    lines = LIST.read_text().splitlines()
    kept = "".join(f"{line}\r\n" for line in lines if "b.nc" not in line)
    LIST.write_bytes(kept.encode("utf-8-sig"))
    assert check()["passed"]


def test_files_that_are_swapped_or_written_over_fail(check):
    (OUT / "a.nc").replace(OUT / "sub/b.nc")
    write(OUT / "a.nc")
    (OUT / "README").write_text("Read it")
    found = failures(check)
    assert list(found) == ["out/README", "out/a.nc", "out/sub/b.nc"]
    assert all("changed or damaged" in cause for cause in found.values())


def test_a_damaged_chunk_is_named_with_its_file(check):
    content = bytearray((OUT / "sub/b.nc").read_bytes())
    with h5py.File(OUT / "sub/b.nc") as file:
        chunk = file["t"].id.get_chunk_info(0)
    content[chunk.byte_offset + chunk.size // 2] ^= 1
    (OUT / "sub/b.nc").write_bytes(content)
    ((name, cause),) = failures(check).items()
    assert (name, cause.split(":")[0]) == ("out/sub/b.nc", "t")


def test_a_file_stays_listed_when_a_later_run_lacks_its_original(check, client):
    write(Path("in/c.nc"))
    dataset.shrink("in", OUT, RELATIVE, each=True, scheduler=client)
    (OUT / "a.nc").unlink()
    assert list(failures(check)) == ["out/a.nc"]


def test_a_tree_that_is_shrunk_in_place_is_listed_and_a_rerun_hides_no_loss(client):
    for name in "abc":
        write(OUT / f"{name}.nc", shape=(150, 200))
    options = {"each": True, "scheduler": client}
    dataset.shrink(OUT, None, RELATIVE, in_place=True, **options)
    inode = LIST.stat().st_ino
    assert dataset.check(OUT, **options)["passed"]
    (OUT / "a.nc").replace(OUT / "b.nc")
    dataset.shrink(OUT, None, RELATIVE, in_place=True, **options)
    assert LIST.stat().st_ino == inode
    assert list(failures(functools.partial(dataset.check, OUT, **options))) == [
        "out/a.nc",
        "out/b.nc",
    ]


def test_a_list_that_is_damaged_fails_and_one_that_is_absent_is_noted(check):
    LIST.write_text('["a.nc"')
    assert "is damaged" in failures(check)[str(LIST)]
    LIST.unlink()
    assert any("no list of its files" in note for note in check()["notes"])


def test_the_list_shows_no_name_that_a_folder_hides(client):
    write(Path("in/private/a.nc")).parent.chmod(0o700)
    dataset.shrink("in", OUT, RELATIVE, each=True, scheduler=client)
    assert stat.S_IMODE(os.stat(LIST).st_mode) == 0o600


def test_the_recorded_loss_is_held_to_a_policy(check):
    for policy in RELATIVE, {"*": {"abs_error": 0.1}}:
        assert check(bounds=policy)["passed"]
    for bound in {"rel_error": 0.0009}, {"abs_error": 0.09}, {"pointwise_error": 0.5}:
        found = failures(check, bounds={"t": bound})
        assert list(found) == ["out/a.nc", "out/sub/b.nc"]
        assert all("it records a loss of 0.1" in cause for cause in found.values())
    assert len(failures(check, bounds={"u": {"abs_error": 1, "optional": True}})) == 2
    with pytest.raises(linquant.Error, match="'u' matches no variable"):
        check(bounds={"u": {"abs_error": 1}})


@pytest.mark.usefixtures("check")
def test_info_describes_each_file_and_goes_on_past_a_bad_one():
    (OUT / "bad.nc").write_text("no dataset")
    said = command("info", "--each", OUT, status=1)
    assert all(part in said for part in ("out/a.nc", "out/sub/b.nc", "0.1", "error: out/bad.nc"))
    assert "files: 2 described, 1 failed" in said
