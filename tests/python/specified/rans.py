"""The "Tokens" of docs/fitted.md: rANS under weights that learn."""

import functools
import itertools
import math
from bisect import bisect_right

from numpy import float32

from .notation import require


def plain_bits(class_):
    return max(class_ // 2 - 4, 0)


def tail(x):
    y = 1 + x / 8
    for _ in range(3):
        y *= y
    return 1 / (1 + y)


@functools.cache
def first_weights(class_, fraction, flat):
    if class_ >= 16:
        class_ = 14 + class_ % 2
    m = ((5 + 2 * (class_ % 2)) * 2 ** (class_ // 2) - 4) / 64
    s = 0.72 * m * m / (m + 0.15) + 0.04
    f = (fraction + 0.5) / 16 if class_ < 10 else 0.25
    beyond = [1]
    for t in range(1, 15):
        n = t * 2 ** plain_bits(class_)
        up, down = n // 2 + 0.5, (n - 1) // 2 + 0.5
        beyond.append(tail((up - f) / s) + tail((down + f) / s))
    weights = [math.floor(32768 * (a - b)) for a, b in itertools.pairwise([*beyond, 0])]
    return (*weights, 0 if class_ < 10 else 8192 if flat else 128)


def share_out(weights):
    """The first slot of each token, and the end of the last."""
    *below, total = itertools.accumulate(weights, initial=0)
    each = float32(32752) / float32(total)
    return [t + round(float32(b) * each) for t, b in enumerate(below)] + [2**15]


class Odds:
    """The slots of every context, each worked out only when a cell needs it."""

    def __init__(self):
        self.weights, self.starts, self.due = {}, {}, 128

    def slots(self, context):
        # A weight grows only after this call, so these are still those of the last sharing.
        if context not in self.starts:
            weights = self.weights.setdefault(context, list(first_weights(*context)))
            self.starts[context] = share_out(weights)
        return self.starts[context]

    def learn(self, context, token):
        self.weights[context][token] += 1024

    def end_diagonal(self, cells):
        if cells >= self.due:
            self.starts.clear()
            self.due = cells + min(max(cells // 2, 128), 8192)


class Tokens:
    def __init__(self, reader):
        sets = reader.bits(8)
        require(1 <= sets <= 4, "from 1 to 4 sets of states")
        reader.met.add(f"{sets} sets")
        self.states = [reader.bits(32) for _ in range(4 * sets)]
        require(min(self.states) >= 2**16, "a state is at least 2^16")
        self.words = [reader.bits(16) for _ in range(reader.varint())][::-1]

    def next(self, cell, starts):
        i = cell % len(self.states)
        high, slot = divmod(self.states[i], 2**15)
        token = bisect_right(starts, slot) - 1
        state = (starts[token + 1] - starts[token]) * high + slot - starts[token]
        if state < 2**16:
            require(self.words, "too few words")
            state = state * 2**16 + self.words.pop()
        self.states[i] = state
        return token

    def finish(self):
        require(not self.words and set(self.states) == {2**16}, "the tokens end badly")
