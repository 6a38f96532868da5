"""docs/fitted.md, one cell at a time. Every float is a `float32`, so NumPy rounds each step."""

import itertools

import numpy as np
from numpy import float32

from .notation import ceil_div, require, unzigzag
from .rans import Odds, Tokens, plain_bits

ORDERS = [(0, 1, 2), (1, 2, 0), (0, 2, 1), (1, 0, 2)]
SIGNAL_TAPS = [(0, 0, -i) for i in range(1, 25)]
PICTURE_TAPS = [
    *((0, y, x) for y, x in [(0, -1), (-1, 0), (-1, 1), (-1, -1), (0, -2), (-2, 0)]),
    *((0, y, x) for y, x in [(-1, -2), (-2, -1), (-2, 1), (-1, 2), (-2, -2), (-2, 2)]),
    *((-1, y, x) for y, x in [(0, 0), (0, -1), (-1, 0), (-1, -1), (-1, 1), (0, 1)]),
    *((-1, y, x) for y, x in [(1, 0), (0, -2), (-2, 0), (1, -1), (1, 1), (0, 2)]),
]
SIGNAL_SHARES = (3, 2, 2, 1)
# By whether the plane, and then the row, is a later one.
PICTURE_SHARES = [[(8, 0, 0, 0), (4, 2, 2, 0)], [(4, 0, 0, 4), (3, 1, 2, 2)]]


class Frame:
    """The page's "Cells". `order` is None for a signal."""

    def __init__(self, layout):
        count = layout.count
        s1, s2 = [*layout.strides[1:], count, count][:2]
        lengths, strides = (s1, s2 // s1, count // s2), (1, s1, s2)
        self.order = next((o for o in ORDERS if lengths[o[0]] >= 16 and lengths[o[1]] >= 4), None)
        if self.order:
            self.columns, self.rows, self.planes = (lengths[axis] for axis in self.order)
            self.strides, self.lag = [strides[axis] for axis in self.order], 3
        else:
            self.columns, self.rows, self.planes = ceil_div(count, 16), 16, 1
            self.strides, self.lag = [1, self.columns, 0], 0
        self.lines = self.rows * self.planes

    @property
    def set_sizes(self):
        return [12, 24][: self.planes] if self.order else [24]

    def position(self, line, x):
        plane, row = divmod(line, self.rows)
        return x * self.strides[0] + row * self.strides[1] + plane * self.strides[2]

    def diagonals(self):
        cells = sorted(
            (x + self.lag * line, line, x)
            for line in range(self.lines)
            for x in range(self.columns)
        )
        return (list(group) for _, group in itertools.groupby(cells, lambda cell: cell[0]))

    def source(self, line, x, tap):
        """The line and column that a tap reads, or None if there is no such cell."""
        cell = line + tap[0] * self.rows + tap[1], min(max(x + tap[2], 0), self.columns - 1)
        if cell != (line, x):
            return cell
        if not self.order or line == 0:
            return None
        return line - (1 if line % self.rows else self.rows), 0

    def heir(self, row, tap):
        """The tap that takes this one's number."""
        p, y, x = tap
        if row == 0 and y < 0:
            return p, 0, min(x, -1)
        if row == 1 and y == -2:
            return p, -1, x
        return (p, 0, x) if row == self.rows - 1 and y == 1 else tap

    def terms(self, line, sets):
        """The taps of a line that have a weight, and those that have a share."""
        plane, row = divmod(line, self.rows)
        taps = PICTURE_TAPS if self.order else SIGNAL_TAPS
        numbers = dict.fromkeys(taps, 0)
        for tap, number in zip(taps, sets[plane > 0], strict=False):
            numbers[self.heir(row, tap)] += number
        eighths = PICTURE_SHARES[plane > 0][row > 0] if self.order else SIGNAL_SHARES
        return (
            [(tap, float32(n / 256)) for tap, n in numbers.items() if n],
            [(taps[i], float32(n / 8)) for i, n in zip((0, 1, 2, 12), eighths, strict=True) if n],
        )


def read_weights(reader, frame):
    sets = []
    for size in frame.set_sizes:
        numbers = [unzigzag((reader.gamma() - 1) * 64 + reader.bits(6)) for _ in range(size - 1)]
        require(all(-(2**15) <= n < 2**15 for n in numbers), "a weight has 16 bits")
        sets.append([256 - sum(numbers), *numbers])
    reader.align()
    return sets


def dot(pairs):
    total = float32(0)
    for a, b in pairs:
        total += a * b
    return total


def read_number(reader, token, plain):
    if token < 14:
        return token * 2**plain + reader.bits(plain)
    return (12 + 2 * reader.gamma(32)) * 2**plain + reader.bits(plain + 1)


def read_levels(reader, frame, mask, sets, top, usual, tokens):
    """The level of each position. `reader` is at the low bits."""
    terms = [frame.terms(line, sets) for line in range(frame.lines)]
    masked = set(np.flatnonzero(mask).tolist())
    values, misses = {None: float32(0)}, {None: float32(top) + 1}
    levels, odds, start = {}, Odds(), 0
    for diagonal in frame.diagonals():
        for i, (_, line, x) in enumerate(diagonal, start):
            weights, shares = terms[line]
            near = [(share, frame.source(line, x, tap)) for tap, share in shares]
            prediction = dot((w, values[frame.source(line, x, tap)]) for tap, w in weights)
            prediction = min(max(prediction, float32(0)), float32(top))
            scale = dot((share, misses[cell]) for share, cell in near)

            position = frame.position(line, x)
            if position in masked:
                known = [int(values[cell]) for share, cell in near if share]
                level = min(max(round(prediction), min(known)), max(known), top)
            else:
                centre, class_ = round(prediction), int(scale.view(np.uint32)) // 2**22 - 246
                fraction = min(int(16 * abs(prediction - centre)), 7) if class_ < 10 else 0
                u = sum(share for share, cell in near if values[cell] == float32(usual))
                context = class_, fraction, round(3 * u)
                token = tokens.next(i, odds.slots(context))
                odds.learn(context, token)
                reader.met.add(f"token {token}")
                if token == 15:
                    level = usual
                else:
                    d = unzigzag(read_number(reader, token, plain_bits(class_)) % 2**32)
                    level = min((centre - d if prediction >= centre else centre + d) % 2**32, top)

            levels[position], values[line, x] = level, float32(level)
            miss = ((abs(values[line, x] - prediction) + 1 / 16) + scale) * 0.5
            misses[line, x] = float32(1) if x == 0 and (not frame.order or line == 0) else miss
        start += ceil_div(len(diagonal), 4) * 4
        odds.end_diagonal(len(levels))
    reader.align()
    return [levels[position] for position in range(len(mask))]


def read_fitted(reader, layout, W):
    """The codes of all positions, less `base`."""
    dropped, top, usual = reader.bits(8), reader.varint(), reader.varint()
    require(dropped < W, "fewer than W bits are dropped")
    require(usual <= top < 2**30, "usual <= top < 2^30")
    frame = Frame(layout)
    reader.met.add(f"order {frame.order}" if frame.order else "signal")
    if frame.planes > 1:
        reader.met.add("later planes")
    if dropped:
        reader.met.add(f"dropped bits of {W}")
    sets, tokens = read_weights(reader, frame), Tokens(reader)
    levels = read_levels(reader, frame, layout.mask, sets, top, usual, tokens)
    tokens.finish()
    codes = [
        0 if masked else (level * 2**dropped + reader.bits(dropped)) % 2**W
        for level, masked in zip(levels, layout.mask.tolist(), strict=True)
    ]
    reader.align()
    return codes
