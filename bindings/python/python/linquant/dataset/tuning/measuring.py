"""Encodes a sample of each variable under each of its plans."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ... import decode, encode
from ..model import chunking
from . import sample
from .sample import Sample

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..cf import Meaning
    from ..cf.numbers import Interval
    from .trials import Subject, Trial

# Errors are taken at no more cells of a chunk than this.
_MOST_COMPARED = 1 << 15


@dataclasses.dataclass(frozen=True)
class Outcome:
    """For the whole variable. The errors are always estimates."""

    bytes: int
    sampled: bool
    rms_error: float | None  # In physical units. None if no value was in the sample.
    zeroed: float | None  # The share of the values other than zero that become zero.


Outcomes: TypeAlias = "dict[Trial, Outcome]"


class _Part(NamedTuple):
    """Of one chunk."""

    bytes: int
    values: float = 0.0
    rms_error: float = 0.0
    nonzero: float = 0.0
    zeroed: float = 0.0


class _Job(NamedTuple):
    subject: Subject
    sample: Sample
    trials: list[Trial]

    @property
    def work(self) -> Callable[[NDArray[Any]], list[_Part]]:
        subject = self.subject
        settings = [subject.plans[trial].settings or {} for trial in self.trials]
        # Values are the same under every packing.
        compared = [trial.packing == subject.packing for trial in self.trials]
        return functools.partial(
            _parts, subject.field.meaning, subject.extremes, settings, compared
        )

    def outcomes(self, chunks: list[list[_Part]]) -> Outcomes:
        by_trial = zip(self.trials, zip(*chunks, strict=True), strict=True)
        return {trial: _outcome(self.sample, parts) for trial, parts in by_trial}


def outcomes(subjects: Mapping[str, Subject]) -> dict[str, Outcomes]:
    """Those of every trial that the codec takes. One of a wavelet that cannot apply has none."""
    grids, wavelets = [], []
    for subject in subjects.values():
        variable, plans = subject.field.variable, subject.plans
        if not variable.size or plans[subject.lossless].settings is None:
            continue
        sides, _ = chunking.sharded_shapes(variable, {})
        grids.append(
            _Job(subject, Sample.of(variable, sides), [t for t in plans if not t.transform])
        )
        if transformed := [trial for trial, plan in plans.items() if plan.transform]:
            suited = variable.copy(deep=False)
            chunking.suit_transform(suited, None)
            sides, _ = chunking.sharded_shapes(suited, {})
            taken = Sample.of(variable, sides)
            twins = [trial._replace(transform=None) for trial in transformed if taken.is_partial]
            wavelets.append(_Job(subject, taken, transformed + twins))
    jobs = grids + wavelets
    found: dict[str, Outcomes] = {name: {} for name in subjects}
    results = sample.each([(job.sample, job.work) for job in jobs], "trying")
    for job, chunks in zip(jobs, results, strict=True):
        known, new = found[job.subject.name], job.outcomes(chunks)
        known |= {trial: _corrected(trial, new, known) for trial in new if trial not in known}
    return found


def physical(meaning: Meaning, extremes: Interval | None, raw: NDArray[Any]) -> NDArray[Any]:
    """As float64, with NaN for what is missing, infinite or a sentinel."""
    low, high = extremes or (math.inf, -math.inf)
    viewed = meaning.viewed(raw)
    return np.where((viewed >= low) & (viewed <= high), meaning.physical(raw), np.nan)


def _corrected(trial: Trial, new: Outcomes, known: Outcomes) -> Outcome:
    """The wavelet has other chunks. Its gain on those scales the grid's size, so both compare."""
    outcome, twin = new[trial], trial._replace(transform=None)
    if twin not in new or twin not in known:
        return outcome
    size = round(outcome.bytes * known[twin].bytes / new[twin].bytes)
    return dataclasses.replace(outcome, bytes=size)


def _outcome(taken: Sample, parts: tuple[_Part, ...]) -> Outcome:
    size, values, _, nonzero, zeroed = map(taken.total, zip(*parts, strict=True))
    if not values:
        return Outcome(round(size), taken.is_partial, None, None)
    weighted = zip(taken.weights, parts, strict=True)
    rms = math.hypot(*(it.rms_error * math.sqrt(n * it.values / values) for n, it in weighted))
    return Outcome(round(size), taken.is_partial, rms, zeroed / nonzero if nonzero else 0.0)


def _parts(
    meaning: Meaning,
    extremes: Interval | None,
    settings: list[dict[str, Any]],
    compared: list[bool],
    block: NDArray[Any],
) -> list[_Part]:
    cells: Any = slice(None)
    if block.size > _MOST_COMPARED:
        cells = np.sort(np.random.default_rng(0).integers(block.size, size=_MOST_COMPARED))
    weight = max(block.size / _MOST_COMPARED, 1)
    old = physical(meaning, extremes, np.ravel(block)[cells]) if extremes else np.empty(0)
    is_value = np.isfinite(old)
    old = old[is_value]

    def part(given: dict[str, Any], is_compared: bool) -> _Part:
        stream = encode(block, **given, threads=1)
        if not (is_compared and old.size):
            return _Part(len(stream))
        new = old
        if given["abs_error"] or given.get("pointwise_error"):
            raw = np.ravel(decode(stream, threads=1))[cells][is_value]
            new = meaning.unpacked(raw)[-1].astype("f8")
        error = new - old
        largest = float(np.abs(error).max())  # Squares could overflow.
        rms = largest and largest * math.sqrt(np.mean(np.square(error / largest)))
        nonzero, zeroed = int(np.count_nonzero(old)), int(np.count_nonzero(old[new == 0]))
        return _Part(len(stream), weight * old.size, rms, weight * nonzero, weight * zeroed)

    # Bounds that cannot be applied all come to the lossless settings.
    wanted = list(zip(settings, compared, strict=True))
    distinct = {repr(each): each for each in wanted}
    made = {key: part(*each) for key, each in distinct.items()}
    return [made[repr(each)] for each in wanted]
