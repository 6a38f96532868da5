"""The page's "Small": residuals coded by tANS."""

from bisect import bisect_right

from .notation import ceil_div, require, unzigzag

CLASSES = [1, 2, 3, 4, 6, 8, 11, 16, 24, 32, 48, 64, 80, 104, 120]


def context(above, total):
    class_ = bisect_right(CLASSES, total)
    if 1 <= above <= 15 and total < 32:
        return class_ + (14 if above % 2 else 22)
    return class_


def read_roots(reader, T, W):
    count = reader.gamma()
    require(count <= 2 * W + 8, "a table lists too many tokens")
    roots, root = [], 0
    for _ in range(count):
        n = (root // 4).bit_length()
        root += unzigzag((reader.gamma() - 1) * 2**n + reader.bits(n))
        require(0 <= root <= 255, "a root is from 0 to 255")
        roots.append(root)
    require(1 <= count - roots.count(0) <= 2**T, "from 1 to 2^T roots are not 0")
    return roots


def build_table(roots, T):
    """For each state: its token, the bits that it reads, and its successor less those bits."""
    states = 2**T
    total = sum(root**2 for root in roots)
    frequencies = [max((r**2 * states + total // 2) // total, 1) if r else 0 for r in roots]
    while sum(frequencies) > states:
        frequencies[frequencies.index(max(frequencies))] -= 1
    frequencies[frequencies.index(max(frequencies))] += states - sum(frequencies)

    tokens, state = [None] * states, 0
    for token, frequency in enumerate(frequencies):
        for _ in range(frequency):
            tokens[state] = token
            state = (state + states // 2 + states // 8 + 3) % states

    table, ranks = [], list(frequencies)
    for token in tokens:
        n = T + 1 - ranks[token].bit_length()
        table.append((token, n, ranks[token] * 2**n - states))
        ranks[token] += 1
    return table


def read_model(reader, W):
    T = 5 + reader.bits(3)
    numbers = [0]
    for _ in range(31):
        numbers.append(numbers[-1] + reader.bits(1))
    tables = [build_table(read_roots(reader, T, W), T) for _ in range(numbers[-1] + 1)]
    reader.align()
    return T, [tables[number] for number in numbers]


def read_tokens(reader, mask, row, W):
    T, tables = read_model(reader, W)
    reader.zeros(7)
    states = [reader.bits(T) for _ in range(4)]
    # Leading zeros stand for the tokens before position 0, so p's five start at index p.
    lead = row + 2
    tokens, sizes = [0] * (lead + len(mask)), [0] * (lead + len(mask))
    for p, masked in enumerate(mask.tolist()):
        if masked:
            continue
        table = tables[context(tokens[p + 2], sum(sizes[p : p + 5]) + sizes[p + 2])]
        token, n, successor = table[states[p % 4]]
        states[p % 4] = successor + reader.bits(n) if n else successor
        if token:
            tokens[lead + p], sizes[lead + p] = token, max(ceil_div(token, 2), token - 8)
    require(states == [0] * 4 and reader.bit % 8 == 0, "the tokens end badly")
    return tokens[lead:]


def read_small(reader, mask, row, W):
    """The zigzagged residuals of all positions."""
    residuals = read_tokens(reader, mask, row, W)
    for p, token in enumerate(residuals):
        if token >= 16:
            n = token // 2 - 5
            residuals[p] = (2 + token % 2) * 2**n + reader.bits(n)
    reader.align()
    return residuals
