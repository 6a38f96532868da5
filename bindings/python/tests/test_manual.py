"""The examples in the manual run, in order, as one program."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["python.md", "settings.md"])
def test_the_manuals_examples_run(run_python, page):
    text = (DOCS / page).read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    run_python("-c", "\n".join(examples))
