"""The examples in the manual run, in order, as one program."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "python.md"


def test_the_manuals_examples_run(run_python):
    examples = re.findall(r"^```python\n(.*?)^```", MANUAL.read_text(), re.MULTILINE | re.DOTALL)
    assert examples
    run_python("-c", "\n".join(examples))
