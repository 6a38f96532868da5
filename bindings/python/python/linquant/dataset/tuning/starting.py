"""The policy to start from: each variable's bound in it, and its text."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._error import Error
from ..plan import bounds, bounds_file

if TYPE_CHECKING:
    from .measuring import Outcomes
    from .trials import Subject, Trial

CAUTIOUS = (
    "The policy to start from keeps every value within 0.1% of itself, so that none becomes zero. "
    "A variable far from zero gets a finer, absolute bound: 0.01% of its range, rounded down to a "
    "power of ten. What describes the data stays lossless. Only you know what the data is for, "
    "so review the bounds."
)
RECOMMENDED = (
    "The policy to start from gives each variable its recommended bound and limits. "
    "What has none stays lossless."
)
_WORTH_A_LOSS = 0.9  # Of the lossless size.


class Start(NamedTuple):
    trial: Trial
    note: str | None = None  # Why it is lossless.


def chosen(subject: Subject, outcomes: Outcomes) -> Start:
    """The proposal, unless it is our own and cannot be applied or gains little."""
    proposal, lossless = subject.proposal, subject.lossless
    if proposal is None:
        untried = "it has no range of real values"
        return Start(lossless, subject.passed_over or subject.objection or untried)
    plan = subject.plans[proposal]
    if proposal.kind == "recommended":  # It stands in the policy, as the next file may take it.
        return Start(proposal, plan.note)
    if plan.note:
        return Start(lossless, plan.note)
    if outcomes[proposal].bytes > _WORTH_A_LOSS * outcomes[lossless].bytes:
        return Start(lossless, "a cautious bound would save less than a tenth")
    return Start(proposal)


def policy(
    subjects: Mapping[str, Subject], starts: Mapping[str, Start], packing: str | None
) -> dict[str, dict[str, Any]]:
    """An entry for each measurement, so that a lossless one is there to be given a bound."""
    packed = {"packing": packing} if packing else {}
    entries = {
        _key(name, subjects): subject.entry(starts[name].trial) | packed
        for name, subject in subjects.items()
        if subject.bounds or subject.proposal
    }
    if packed and len(entries) < len(subjects):
        rest = next(key for n in itertools.count(1) if (key := "*" * n) not in subjects)
        entries[rest] = {"abs_error": 0.0} | packed
    return entries


def text(entries: Mapping[str, Mapping[str, Any]]) -> str:
    """One line for each entry."""
    lines = (f"\n  {json.dumps(key)}: {json.dumps(entry)}" for key, entry in entries.items())
    whole = "{" + ",".join(lines) + "\n}\n"
    if len(whole) > bounds_file.MOST_BYTES:
        message = f"a policy for {len(entries)} variables is over 1 MiB, the most for --config"
        raise Error(message, "limit-exceeded")
    return whole


def _key(name: str, known: Collection[str]) -> str:
    """What matches this name alone. As it stands, `a*` would match `ab` in a file without it."""
    key, repeats = name, 0
    while re.search(r"[*?[]", name) and key in known:
        repeats += 1  # Another variable may bear the very pattern as its name.
        key = "".join(f"[{letter * repeats}]" if letter in "*?[" else letter for letter in name)
    return key if len(key) <= bounds.MOST_PATTERN_CHARACTERS else name
