"""What each variable of a store gains: which steps, in which coding, and under which settings."""

from __future__ import annotations

import dataclasses
import functools
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._error import Error
from .. import plan, recommending
from ..cf import Field, Meaning
from ..formats.joined import codings, matching, reading, steps
from ..model import chunking, lazy
from ..model.loss import ATTRIBUTES, Loss, recommendation_of, rounded_down, transform_of
from ..plan import bounds, transforms
from ..run import remarks, scheduling
from . import overlap

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    import xarray as xr

    from ..formats.joined.parts import Part
    from ..formats.joined.pieces import Column, Piece
    from ..request import Request

# An `abs_error` and a `pointwise_error`, of which the larger applies.
_Bound = tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Addition:
    """The new steps of one variable."""

    column: Column
    stored: Piece
    variable: xr.Variable  # The column's values.
    settings: dict[str, Any] | None  # Those that round them, if they lose anything.
    packing: str | None

    @property
    def old(self) -> Column | None:
        """The stored steps, if they must be written anew in the column's coding."""
        if self.column.coding == self.stored.coding:
            return None
        length = self.stored.shape[self.stored.dims.index(self.column.along)]
        layout: dict[str, Any] = {"shape": self.stored.shape, "edges": [0, length]}
        return dataclasses.replace(self.column, pieces=[self.stored], **layout)

    def reported(self) -> plan.Plan:
        meaning = Meaning.of(self.variable)
        loss, account = Loss.of(self.stored.attrs), recommendation_of(self.stored.attrs)
        return plan.Plan(meaning, self.settings, None, loss, recommendation=account)


def of(
    parts: Sequence[Part], store: Part, along: str, request: Request, packings: Mapping[str, str]
) -> list[Addition]:
    """Refuses inputs that do not continue the store. With no new step, there is no addition."""
    transforms.checked(request.transform)
    stepped = {name for name, each in store.pieces.items() if along in each.dims}
    _require_places(parts, store, stepped, along)
    parts = [matching.matched(each, store, stepped, along, is_copy=True) for each in parts]
    runs = {axis: overlap.new_runs(parts, store, axis) for axis in steps.axes(store, along)}
    named, patterned = bounds.match(store.pieces, request.bounds or {})
    given = patterned | named
    for name, asked in named.items():
        if any(asked.values()) and not Loss.of(store.pieces[name].attrs):
            remarks.add(f"{name} stays lossless: {store.label} records no bound for it")
    if request.recommended and not any(recommendation_of(it.attrs) for it in store.pieces.values()):
        remarks.add(f"--recommended has no effect: {store.label} keeps the bounds that it records")
    columns: dict[str, tuple[Column, _Bound]] = {}
    for family in steps.families(store, stepped):
        if on_axis := runs[store.axis_of(family[0], along) or ""]:
            new = [steps.column(name, store.pieces[name], on_axis, along) for name in family]
            for column, bound in _fitted(new, store, given):
                reading.note_gaps(column, on_axis)
                columns[column.name] = column, bound
    wanted: dict[str, dict[str, Any]] = {}
    fields, encodings = {}, bounds.encodings(store.pieces, request.bounds or {})
    for name, (column, (absolute, share)) in columns.items():
        attrs = steps.attributes(store.pieces[name], column.coding)
        attrs = {key: value for key, value in attrs.items() if key not in ATTRIBUTES}
        variable = reading.variable(column, store.pieces[name], attrs, "the input")
        fields[name] = Field(variable, Meaning.of(variable), None)
        if absolute or share:
            wanted[name] = {"abs_error": absolute} | ({"pointwise_error": share} if share else {})
            wanted[name] |= encodings[name]
            asked_for = encodings[name].get("transform", request.transform)
            wanted[name]["transform"] = _transform(column, store, asked_for)
            stored = store.pieces[name].attrs
            wanted[name] = dict(recommending.tightened(fields[name], stored, wanted[name]))
    plans = plan.plan(fields, wanted, packing=request.packing, keep_extremes=request.keep_extremes)
    return [
        Addition(
            column,
            store.pieces[name],
            fields[name].variable,
            plans[name].settings if plans[name].added else None,
            encodings[name].get("packing") or request.packing or packings.get(name),
        )
        for name, (column, _) in columns.items()
    ]


def _transform(column: Column, store: Part, asked_for: str | bool | None) -> str | None:
    """The one that the store records, unless an entry declines it. Others keep their order."""
    stored = store.pieces[column.name]
    recorded = transform_of(stored.attrs)
    if asked_for and not recorded:
        remarks.add(f"{column.name} takes no transform: {store.label} records none for it")
    if recorded and column.coding != stored.coding:
        remarks.add(f"{column.name} grows: its transformed steps stay exact as they are rewritten")
    return None if asked_for is False else recorded


def _require_places(parts: Sequence[Part], store: Part, stepped: set[str], along: str) -> None:
    if not stepped or any(not store.pieces[axis].dims for axis in steps.axes(store, along)):
        raise Error(f"{store.label} has no axis {along}: make it with --along {along}")
    matching.stepped([store], along)
    matching.stepped(parts, along)
    for part in parts:
        for noun, ours, theirs in (
            ("variable", store.pieces, part.pieces),
            ("group", store.groups, part.groups),
        ):
            for name in sorted(theirs.keys() - ours.keys()):
                raise Error(f"{part.label} has the {noun} {name}, which {store.label} lacks")


def _fitted(
    family: list[Column], store: Part, given: Mapping[str, Mapping[str, float]]
) -> list[tuple[Column, _Bound]]:
    """Each in the store's coding if that holds it, with what is then left of its bound."""
    stored = [store.pieces[each.name] for each in family]
    allowed = [_allowed(it, store.pieces[it.name], given.get(it.name)) for it in family]
    if family[0].coding.clock:
        if not steps.holds_times(family):
            found = steps.retimed(family, stored)
            family = [dataclasses.replace(it, coding=found[it.name]) for it in family]
            units = getattr(family[0].coding.clock, "units", None)
            remarks.add(f"{family[0].name} now counts {units}, so that every time is exact")
        return [(each, (0, 0)) for each in family]
    (column,), (bound,) = family, allowed
    others = [each.coding for each in column.pieces if each]
    if not column.coding.is_real:
        if codings.common([column.coding, *others], has_gaps=False) != column.coding:
            raise Error(
                f"{column.name} is {column.coding.dtype} in {store.label}, which is too narrow"
            )
        return [(column, (0, 0))]
    if (left := _left(bound, _errors(column))) is not None:
        return [(column, left)]
    coding = codings.floats([column.coding, *others], np.dtype("f8"))
    cause = "its packing" if column.coding.is_packed else f"its {column.coding.dtype}"
    remarks.add(f"{column.name} is widened to float64, as the new values do not fit {cause}")
    return [(dataclasses.replace(column, coding=coding), bound)]


def _allowed(column: Column, stored: Piece, given: Mapping[str, float] | None) -> _Bound:
    """What the store records, less what the inputs have lost already; or a tighter given bound."""
    recorded = Loss.of(stored.attrs)
    absolute, share = _one_run(recorded)
    for piece in {id(each.attrs): each for each in column.pieces if each}.values():
        if (loss := matching.loss_since(piece, stored)) is None:
            raise Error(
                f"{column.name} has lost {Loss.of(piece.attrs)} in {piece.label}, "
                f"which is more than {stored.label} records: {recorded}"
            )
        if loss != recorded:
            # `since` rounds up.
            ends = (each * (1 - 2**-40) for each in _one_run(loss))
            absolute, share = map(min, (absolute, share), ends)
    if given is None or "rel_error" in given:
        return absolute, share
    asked = given.get("abs_error", 0.0), given.get("pointwise_error", 0.0)
    if recorded and any(one > other for one, other in zip(asked, recorded.total, strict=True)):
        remarks.add(f"{column.name} stays within the bound that the store records: {recorded}")
    return min(absolute, asked[0]), min(share, asked[1])


def _one_run(loss: Loss) -> _Bound:
    absolute, share = (
        rounded_down(sum((Fraction(run[at]) for run in loss.runs), Fraction())) for at in (0, 1)
    )
    return absolute, min(share, 1 - 2**-20)


def _errors(column: Column) -> _Bound:
    if all(each and each.coding == column.coding for each in column.pieces):
        return 0, 0
    sides = chunking.block_shape(np.broadcast_to(0.0, column.shape), (1,) * len(column.shape))
    tasks = (
        functools.partial(column.narrowed(region)[0].errors, region)
        for region in lazy.regions(column.shape, sides)
    )
    found = [(0.0, 0.0)]
    scheduling.consume(tasks, found.append, "fitting")
    return max(each for each, _ in found), max(each for _, each in found)


def _left(bound: _Bound, spent: _Bound) -> _Bound | None:
    """What may still be lost after these errors. None if they are too large."""
    if not any(spent):
        return bound
    if spent[0] > bound[0] and spent[1] > bound[1]:
        return None
    absolute = Fraction(bound[0]) - Fraction(min(spent[0], bound[0]))
    used = Fraction(min(spent[1], bound[1]))
    return rounded_down(absolute), rounded_down((Fraction(bound[1]) - used) / (1 + used))
