"""Where the codes of a tile or a part lie: the page's strides, `row` and masks."""

import math
from dataclasses import dataclass

import numpy as np

from .notation import ceil_div, require, unzigzag


@dataclass(frozen=True)
class Layout:
    strides: list
    row: int
    mask: np.ndarray

    @property
    def count(self):
        return len(self.mask)


def unmasked_layout(lengths):
    axes = [length for length in lengths if length != 1]
    strides = [math.prod(axes[len(axes) - i :]) for i in range(min(len(axes), 3))]
    largest = max(strides, default=1)
    row = next((s for s in strides if s >= 18), ceil_div(64, largest) * largest)
    return Layout(strides, row, np.zeros(math.prod(axes), bool))


def read_mask(reader, count, row):
    n = reader.varint()
    if n == 0:
        return np.array([reader.bits(1) for _ in range(count)], bool)
    mask, edges = np.zeros(count, bool), []
    # Edges rise, so the earliest candidate of each parity only moves forward.
    earliest = [0, 1]
    for i in range(n):
        first = edges[-1] + 1 if edges else 0
        j = earliest[i % 2]
        while j < i and edges[j] + row < first:
            j += 2
        earliest[i % 2] = j
        if j < i and reader.bits(1):
            edge = edges[j] + row + unzigzag(reader.gamma() - 1)
        else:
            edge = first + reader.gamma() - 1
        require(first <= edge < count, "edges rise, and are below the count")
        edges.append(edge)
        mask[edge:] = i % 2 == 0
    return mask
