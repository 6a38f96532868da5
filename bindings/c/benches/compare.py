"""Prints the speed of C against Rust. Usage: compare.py C_TIMER RUST_TIMER"""

import json
import math
import random
import subprocess
import sys
from array import array

ROWS, COLUMNS = 721, 1440
ROUNDS = 7


def field() -> bytes:
    """Something like a global temperature map."""
    noise = random.Random(1).random
    points = (divmod(index, COLUMNS) for index in range(ROWS * COLUMNS))
    values = (270 + 30 * math.sin(x / 70) * math.cos(y / 50) + noise() / 5 for y, x in points)
    return array("f", values).tobytes()


def seconds(timer: str, packing: str, data: bytes) -> list[float]:
    config = json.dumps({"abs_error": 0.05, "packing": packing})
    printed = subprocess.check_output([timer, config, str(ROWS), str(COLUMNS)], input=data)
    return [float(word) for word in printed.split()]


def main(timers: list[str]) -> None:
    data = field()
    print("| packing | step | C's MB/s | Rust's MB/s | ratio |\n|---|---|--:|--:|--:|")
    for packing in ("plain", "fast", "small"):
        # They take turns, so that both meet the same load on the machine.
        rounds = [[seconds(timer, packing, data) for timer in timers] for _ in range(ROUNDS)]
        for step, name in enumerate(("encode", "decode")):
            c, rust = (len(data) / 1e6 / min(r[side][step] for r in rounds) for side in (0, 1))
            print(f"| `{packing}` | {name} | {c:.0f} | {rust:.0f} | {c / rust:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
