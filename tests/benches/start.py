"""A first call on a new machine, against importing NumPy. The goal is a ratio of at most 2.

Run it with the interpreter that `bindings/python/test setup` prints. Each time is a process's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

NUMPY = "import numpy"
FIRST_CALL = "import linquant, numpy; linquant.encode(numpy.arange(100.0), abs_error=0.1)"
LIMITED = "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30)); "


def seconds(arguments: list[str], count: int) -> float:
    """Until the last of `count` processes has ended. Their cache is empty and read-only."""
    with tempfile.TemporaryDirectory() as cache:
        os.chmod(cache, 0o500)
        variables = os.environ | {"LINQUANT_CACHE_DIR": cache}
        command, start = [sys.executable, *arguments], time.perf_counter()
        processes = [
            subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL)
            for _ in range(count)
        ]
        if {process.wait() for process in processes} != {0}:
            raise SystemExit(f"{command} failed")
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--processes", type=int, default=64)
    options = parser.parse_args()
    rows = {
        "`import linquant` and a first `encode`": (["-c", FIRST_CALL], 1),
        "The same under `ulimit -v`": (["-c", LIMITED + FIRST_CALL], 1),
        f"The same in {options.processes} processes": (["-c", FIRST_CALL], options.processes),
        "`linquant --help`": (["-m", "linquant", "--help"], 1),
    }
    print("| | ms | `import numpy`, ms | Ratio |\n|---|--:|--:|--:|")
    for name, (arguments, count) in rows.items():
        turns = [
            (seconds(arguments, count), seconds(["-c", NUMPY], count))
            for _ in range(max(1, options.rounds // count))
        ]
        ours, numpy = map(min, zip(*turns, strict=True))
        print(f"| {name} | {1000 * ours:.0f} | {1000 * numpy:.0f} | {ours / numpy:.2f} |")


if __name__ == "__main__":
    main()
