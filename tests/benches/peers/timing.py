"""Times calls against each other."""

import math
import time
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)

TURN_SECONDS = 0.02


def best_seconds(calls: Mapping[Key, Callable[[], object]], rounds: int) -> dict[Key, float]:
    """Each call's best time. The calls take turns, so a busy spell costs none of them much."""
    best = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for key, call in calls.items():
            turn_ends = time.perf_counter() + TURN_SECONDS
            now = 0.0
            while now < turn_ends:
                start = time.perf_counter()
                call()
                now = time.perf_counter()
                best[key] = min(best[key], now - start)
    return best
