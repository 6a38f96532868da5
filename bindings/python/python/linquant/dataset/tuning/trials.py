"""The settings that are tried on each variable, planned as `shrink` would plan them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._sandbox import sandbox
from ..model.loss import Loss
from ..plan import settings, tiles
from ..plan.entries import Entry
from ..plan.limits import narrowed
from ..plan.survey import Survey, survey_each
from ..run import scheduling

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..cf import Field
    from ..cf.numbers import Interval

PACKINGS = ("plain", "fast", "small", "smallest")
SHARES = (0.1, 0.01, 0.001, 0.0001, 0.00001)
# The cautious bound keeps each value within this share of itself.
CAUTIOUS_SHARE = 0.001
# Of the absolute bounds, the first within 0.01% of the range.
_CAUTIOUS_STEP = 3


class Trial(NamedTuple):
    kind: str  # A kind of bound, or "recommended".
    bound: float
    packing: str
    transform: str | None = None


@dataclasses.dataclass
class Subject:
    """A variable, and a plan for each of its trials."""

    name: str
    field: Field
    packing: str
    recommended: Mapping[str, Any] | None = None  # An entry of a policy.
    extremes: Interval | None = None  # Viewed.
    passed_over: str | None = None  # What it is, if `*` would not match it.
    bounds: list[float] = dataclasses.field(default_factory=list)  # The absolute ones.
    plans: dict[Trial, settings.Plan] = dataclasses.field(default_factory=dict)
    proposal: Trial | None = None  # The bound to start from, should it prove to gain.
    objection: str | None = None  # Why there is none.

    @property
    def range(self) -> Interval | None:
        return settings.physical_range(self.field.meaning, self.extremes)

    @property
    def lossless(self) -> Trial:
        return self.trial("abs_error", 0.0)

    def trial(self, kind: str, bound: float = 0.0, transform: str | None = None) -> Trial:
        return Trial(kind, bound, self.packing, transform)

    def entry(self, trial: Trial) -> dict[str, Any]:
        """As a policy has it, but for the packing and the transform."""
        if trial.kind == "recommended":
            return dict(self.recommended or {})
        return {trial.kind: trial.bound}

    def add(self, trial: Trial, surveyed: settings.Surveyed | None) -> settings.Plan:
        if trial not in self.plans:
            fields = {self.name: self.field}
            with scheduling.alone():
                plans = settings.plan(
                    fields,
                    {self.name: self.entry(trial)},
                    packing=trial.packing,
                    transform=trial.transform,
                    known={self.name: surveyed} if surveyed else None,
                )
            self.plans[trial] = tiles.fitted(plans, fields, {})[self.name]
        return self.plans[trial]

    def add_packings(self, trial: Trial, surveyed: settings.Surveyed | None) -> None:
        for packing in PACKINGS:
            self.add(trial._replace(packing=packing), surveyed)


def planned(
    fields: Mapping[str, Field], packing: str, recommended: Mapping[str, Mapping[str, Any]] | None
) -> dict[str, Subject]:
    """Reads all numbers once, for the ranges. A variable with recommended limits takes two."""
    subjects = {
        name: Subject(name, field, packing, (recommended or {}).get(name), passed_over=field.role)
        for name, field in fields.items()
    }
    for subject in subjects.values():
        subject.add_packings(subject.lossless, None)
    limited = {
        name: narrowed(fields[name], limits)
        for name, entry in (recommended or {}).items()
        if (limits := Entry.of(name, entry).valid_range)
    }

    def recommend(name: str, found: Survey, patches: list[NDArray[Any]]) -> None:
        if not (subject := subjects[name]).passed_over:
            subject.proposal = subject.trial("recommended")
            subject.add_packings(subject.proposal, (found, patches))

    def try_bounds(name: str, found: Survey, patches: list[NDArray[Any]]) -> None:
        subject = subjects[name]
        _try_bounds(subject, (found, patches))
        if recommended is None and subject.bounds:
            _propose_cautiously(subject, (found, patches))
        elif subject.recommended and name not in limited:
            recommend(name, found, patches)

    real = {name: field for name, field in fields.items() if settings.is_real(field.meaning)}
    survey_each(real, try_bounds)
    survey_each(limited, recommend)
    return subjects


def _try_bounds(subject: Subject, surveyed: settings.Surveyed) -> None:
    found, _ = surveyed
    subject.extremes = found.extremes
    if found.shows_integers and settings.may_be_integers(subject.field.meaning):
        subject.passed_over = subject.passed_over or settings.WHOLE_NUMBERS
    if subject.passed_over or not (ends := subject.range):
        return
    subject.bounds = sandbox().trial_bounds(ends[1] - ends[0])
    for bound in subject.bounds:
        subject.add(subject.trial("abs_error", bound), surveyed)
        subject.add(subject.trial("abs_error", bound, "wavelet"), surveyed)
    for share in SHARES if subject.bounds else ():
        subject.add(subject.trial("pointwise_error", share), surveyed)


def _propose_cautiously(subject: Subject, surveyed: settings.Surveyed) -> None:
    """A share of the range alone would wipe out light rain, and the humidity of high levels."""
    variable = subject.field.variable
    if Loss.of(variable.attrs):
        subject.objection = "it has lost before, and losses add up"
    elif variable.nbytes <= settings.TINY_BYTES:
        subject.objection = "it is too small for a loss to gain anything"
    else:
        low, high = subject.range or (0, 0)
        least_size = max(low, -high, 0)
        fine = subject.bounds[_CAUTIOUS_STEP:]
        if fine and fine[0] <= CAUTIOUS_SHARE * least_size:
            subject.proposal = subject.trial("abs_error", fine[0])
        else:
            subject.proposal = subject.trial("pointwise_error", CAUTIOUS_SHARE)
        subject.add_packings(subject.proposal, surveyed)
