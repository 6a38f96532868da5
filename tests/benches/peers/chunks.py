"""Chunks of 64×64, with one call for each, through the codecs that Zarr would call."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numcodecs
import numpy as np
import trials
from contenders import Setup, kept_bits, ours, value_range
from report import Report
from speeds import Seconds, time_trials

import linquant

SIDE = 64
RIVAL = "BitRound + lz4"
# The goal for the time per value, over that of the whole array.
MOST = 1.5


class Measured(NamedTuple):
    runs: dict[str, trials.Trial]
    seconds: dict[str, Seconds]
    against_whole: dict[str, list[float]]


def cut(array: np.ndarray) -> np.ndarray:
    rows = array.reshape(-1, array.shape[-1])
    down, across = (length // SIDE for length in rows.shape)
    if not down * across:
        return np.resize(array, (max(array.size // SIDE**2, 1), SIDE, SIDE))
    blocks = rows[: SIDE * down, : SIDE * across].reshape(down, SIDE, across, SIDE)
    return np.ascontiguousarray(blocks.swapaxes(1, 2)).reshape(-1, SIDE, SIDE)


def _each(call: Callable, items: list) -> list:
    return [call(item) for item in items]


def in_chunks(chunks: np.ndarray, encode: Callable, decode: Callable) -> trials.Trial:
    encode_all = partial(_each, encode, list(chunks))

    def decode_all(streams: list) -> np.ndarray:
        return np.array(_each(decode, streams)).reshape(chunks.shape)

    trial = trials.run(Setup(encode_all, decode_all, lambda all: sum(map(len, all))), chunks)
    return trial._replace(setup=Setup(encode_all, partial(_each, decode)))


def measure(array: np.ndarray, rounds: int) -> Measured:
    chunks, bound = cut(array), 1e-3 * value_range(array)
    rounder, blosc = numcodecs.BitRound(kept_bits(array, 1e-3)), numcodecs.Blosc("lz4")
    runs = {
        RIVAL: in_chunks(
            chunks,
            lambda chunk: blosc.encode(rounder.encode(chunk)),
            lambda stream: np.frombuffer(blosc.decode(stream), array.dtype),
        )
    }
    packings = ("plain", "fast", "small")
    for packing in packings:
        mode = {"bits": 16} if packing == "plain" else {"abs_error": bound}
        codec = linquant.numcodecs.Linquant(**mode, packing=packing)
        runs[packing] = in_chunks(chunks, codec.encode, codec.decode)
        runs[packing, "whole"] = trials.run(ours(array, **mode, packing=packing), array)
    for name in (RIVAL, *packings):
        who = name if name == RIVAL else f"linquant {name}"
        trials.check(f"{who}, in chunks,", runs[name], bound / value_range(chunks))

    seconds = time_trials(runs, rounds)

    def against_whole(packing: str) -> list[float]:
        pairs = zip(seconds[packing], seconds[packing, "whole"], strict=True)
        return [part / chunks.size / (whole / array.size) for part, whole in pairs]

    return Measured(runs, seconds, {packing: against_whole(packing) for packing in packings})


def compare(report: Report, array: np.ndarray, rounds: int) -> None:
    runs, seconds, against_whole = measure(array, rounds)
    count = len(cut(array))
    rows = [
        [name, *(f"{1e6 * time / count:.2f}" for time in seconds[name]),
         f"{runs[name].bits_per_value:.2f}",
         "" if name == RIVAL else "{:.2f} / {:.2f}".format(*against_whole[name])]
        for name in (RIVAL, *against_whole)
    ]  # fmt: skip
    head = ["", "encode", "decode", "bits", "time per value, against the whole array"]
    report.table("64×64 chunks", "Microseconds for each chunk.", head, rows)
    pairs = zip(("encode", "decode"), seconds[RIVAL], seconds["fast"], (1.5, 1.2), strict=True)
    goals = [(f"fast against {RIVAL}: {way}", a / b, goal) for way, a, b, goal in pairs]
    report.goals("Chunks against their rival", goals)
