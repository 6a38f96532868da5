"""The examples in the manual run, in order, as one program."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


def examples(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    return "\n".join(blocks)


@pytest.mark.parametrize("page", ["python.md", "settings.md"])
def test_the_manuals_examples_run(run_python, page):
    run_python("-c", examples(page, "python"))


@pytest.mark.parametrize(
    "page",
    [
        "hdf5.md",
        "datasets.md",
        "archives.md",
        "auditing.md",
        "policies.md",
        "receiving.md",
        "tuning.md",
    ],
)
def test_the_recipes_run(run_python, tmp_path, page):
    run_python("-c", examples(page, "python"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = ["sh", "-exc", examples(page, "sh")]
    subprocess.run(script, cwd=tmp_path, env={**os.environ, "PATH": path}, timeout=300, check=True)
