"""A release check: other people's programs take each shrunk file of `$LINQUANT_DATA/files`."""

import os
from pathlib import Path

import other_tools
import pytest

FILES = sorted(Path(os.environ["LINQUANT_DATA"], "files").iterdir())


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return [other_tools.prepare(path, tmp_path_factory.mktemp(path.stem)) for path in FILES]


def on_each(check, prepared, *arguments):
    refused = []
    for files in prepared:
        try:
            refused += [] if check(files, *arguments) else [files.original.name]
        except AssertionError as error:
            error.add_note(f"That is for {files.original}.")
            raise
    print("It refuses the original of:", *refused)
    assert len(refused) < len(prepared)


@pytest.mark.parametrize("tool", other_tools.COPIERS)
def test_a_tools_copy_gains_no_loss(prepared, tool):
    on_each(other_tools.check_copier, prepared, tool)


def test_gdalinfo_finds_the_values(prepared):
    on_each(other_tools.check_gdalinfo, prepared)


def test_virtualizarr_finds_the_values(prepared):
    on_each(other_tools.check_virtual, prepared)


def test_each_is_listed_with_no_plugin(prepared):
    for files in prepared:
        other_tools.check_listing(files.shrunk)
    other_tools.check_opening((files.original, files.shrunk) for files in prepared)
