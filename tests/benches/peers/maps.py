"""What looking for tables and lattices costs in time, against 1.0.0, which has neither."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import rounded
from contenders import value_range
from report import Report
from speeds import Seconds
from timing import best_seconds

import linquant

ROOT = Path(__file__).parents[3]
# The most time to encode and to decode, as a multiple of 1.0.0's.
WITHOUT_A_MAP, WITH_A_MAP = (1.05, 1.05), (3, 2)


def compare(
    report: Report,
    arrays: dict[str, np.ndarray],
    timed: np.ndarray,
    rounds: int,
    component: Path | None,
) -> None:
    # Both are loaded as plugins, so that they pay alike for the checks on their time.
    paths = (ROOT / "tests/frozen/1.0.0/component.wasm", component or ROOT / "host/component.wasm")
    load = getattr(linquant._core.Sandbox, "func", linquant._core.Sandbox)
    old, new = map(load, paths)
    cases = {"no table": (rounded.Input(timed, 1e-3 * value_range(timed)), WITHOUT_A_MAP)}
    cases |= {name: (given, WITH_A_MAP) for name, given in rounded.derive(arrays).items()}

    for packing in ("fast", "small"):
        goals = []
        for name, ((array, abs_error), most) in cases.items():
            config = json.dumps({"abs_error": abs_error, "packing": packing})
            calls, decoded = {}, set()
            for sandbox in (old, new):
                encode = partial(sandbox.encode, config, linquant._arrays.elements(array), 1)
                decode = partial(sandbox.decode, None, encode(), 1)
                decoded.add(decode().tobytes())
                calls |= {(sandbox, "encode"): encode, (sandbox, "decode"): decode}
            if len(decoded) != 1:
                raise SystemExit(f"{name} decodes to other values than under 1.0.0")
            best = best_seconds(calls, rounds)
            goals += [
                (f"{name}: {way}", best[new, way] / best[old, way], limit)
                for way, limit in zip(Seconds._fields, most, strict=True)
            ]
        note = "Time on the same input, as a multiple of that release's."
        report.ceilings(f"Maps in {packing}, against 1.0.0", note, goals)
