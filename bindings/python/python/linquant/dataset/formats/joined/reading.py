"""Reads many datasets as one."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import posixpath
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...._error import Error
from ...model import lazy, loss, names
from ...model.loss import Loss
from ...run import remarks
from .. import protocols
from . import codings, matching, scanning, steps
from .parts import Part

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence
    from pathlib import Path

    import xarray as xr

    from .codings import Coding
    from .pieces import Column, Piece

END = "time_coverage_end"
# The join works these out, and so need not say that inputs differ in them.
_MERGED = {*codings.KEYS, *loss.ATTRIBUTES, "actual_range", "units", "calendar", END}


class Reader(protocols.Reader):
    """Its values are exactly those that xarray reads from each input."""

    def __init__(self, readers: list[protocols.Reader], along: str) -> None:
        self.readers, self.along = readers, along
        self.label = readers[0].label if len(readers) == 1 else f"{len(readers)} inputs"

    @cached_property
    def _scans(self) -> list[scanning.Scan]:
        return scanning.scan(self.readers, self.along)

    @cached_property
    def parts(self) -> list[Part]:
        return [each.part for each in self._scans]

    @contextlib.contextmanager
    def open(self) -> Iterator[names.Groups]:
        along = self.along
        stepped = matching.stepped(self.parts, along)
        if len(labels := {along in each.pieces: each.label for each in self.parts}) > 1:
            raise matching.refusal(labels[True], labels[False], f"the group that holds {along}")
        axes = dict.fromkeys(axis for each in self.parts for axis in steps.axes(each, along))
        for axis in axes:
            _require_one_clock(self.parts, axis, along)
        # A part keeps its groups as its steps are sorted.
        in_order = steps.ordered(self.parts, next(iter(axes)))
        rank = {id(run.part.groups): at for at, run in enumerate(in_order)}
        earliest = sorted(self.parts, key=lambda each: rank.get(id(each.groups), len(rank)))
        model = _union(earliest, stepped, along)
        matched = [matching.matched(each, model, stepped, along) for each in self.parts]
        runs = {axis: steps.ordered(matched, axis) for axis in axes}
        variables = {}
        for family in steps.families(model, stepped):
            on_axis = runs[model.axis_of(family[0], along) or ""]
            columns = [steps.column(it, model.pieces[it], on_axis, along) for it in family]
            for each in _in_common_codings(columns):
                variables[each.name] = self._joined(each, model.pieces[each.name], on_axis)
        for name in model.pieces.keys() - stepped:
            pieces = [each.pieces[name] for each in matched if name in each.pieces]
            variables[name] = _fixed(name, model.pieces[name], pieces)
        last = runs[next(iter(axes))][-1].part
        yield {path: self._group(path, model, last, variables) for path in model.groups}

    def sizes(self) -> protocols.Sizes:
        total, variables = 0, collections.Counter[str]()
        for each, scan in zip(self.readers, self._scans, strict=True):
            sizes = scan.sizes or each.sizes()
            total += sizes.total
            variables.update(sizes.variables)
        return protocols.Sizes(total, dict(variables))

    def paths(self) -> list[Path]:
        return [path for each in self.readers for path in each.paths()]

    def _joined(self, column: Column, model: Piece, runs: Sequence[steps.Run]) -> xr.Variable:
        pieces = [each for each in column.pieces if each is not None]
        note_gaps(column, runs)
        attrs = _attributes(column.name, model, pieces, column.coding)
        return variable(column, model, attrs, self.label)

    def _group(
        self, path: str, model: Part, last: Part, variables: Mapping[str, xr.Variable]
    ) -> xr.Dataset:
        group = model.groups[path]
        members = {
            posixpath.basename(name): variables[name]
            for name in model.pieces
            if posixpath.dirname(name) == path.strip("/")
        }
        others = (each.groups[path].attrs for each in self.parts if path in each.groups)
        _note_differences(f"group {path}", group.attrs, others)
        attrs = dict(group.attrs)
        if END in attrs and END in last.groups.get(path, group).attrs:
            attrs[END] = last.groups.get(path, group).attrs[END]
        dimensions = dict(group.encoding.get("dimensions", {}))
        if self.along in members or self.along in dimensions:
            axis = model.axis_of(names.full_name(path, self.along), self.along)
            dimensions |= {self.along: variables[axis].size} if axis else {}
        unlimited = set(group.encoding.get("unlimited_dims", ()))
        dataset = lazy.dataset(members, attrs, dimensions, unlimited)
        if "dimensions" not in group.encoding:
            del dataset.encoding["dimensions"]
        if all(each.groups["/"].encoding.get("is_classic_model") for each in self.parts):
            dataset.encoding["is_classic_model"] = True
        return dataset


def variable(column: Column, model: Piece, attrs: dict[Any, Any], label: str) -> xr.Variable:
    """A column as a lazy variable, which is laid out like the model."""
    coding = column.coding
    stored = lazy.Stored(f"{column.name} in {label}", column.shape, coding.dtype, column)
    preferred = model.encoding.get("preferred_chunks", {})
    made = lazy.variable(stored, column.dims, attrs, (*(preferred.get(d, 1) for d in column.dims),))
    if coding == model.coding and column.dims == model.dims:
        made.encoding.update(model.encoding)
    elif "dtype" in model.encoding and coding.dtype == model.coding.dtype:
        made.encoding["dtype"] = model.encoding["dtype"]
    if coding.own_fill is not None:
        made.encoding["own_fill"] = coding.own_fill
    return made


def note_gaps(column: Column, runs: Sequence[steps.Run]) -> None:
    """Says which inputs lack a variable."""
    pairs = zip(runs, column.pieces, strict=True)
    if lacking := [run.part.label for run, piece in pairs if piece is None]:
        others = f" and {len(lacking) - 1} more" * (len(lacking) > 1)
        if column.coding.blank is None:
            raise Error(f"{column.name} is not in {lacking[0]}, and cannot be missing")
        remarks.add(f"{column.name} is not in {lacking[0]}{others}, so it is missing there")


def _require_one_clock(given: Sequence[Part], axis: str, along: str) -> None:
    """Inputs cannot be ordered unless their coordinates compare."""
    first, *others = (each.pieces[axis] for each in given if axis in each.pieces)
    for other in others:
        matching.require_kind(axis, first, other, along)


def _union(given: Sequence[Part], stepped: set[str], along: str) -> Part:
    """Each group and variable as the earliest input that has it does, on the first one's grid."""
    model = given[0]
    for part in given:
        if part.pieces.keys() - model.pieces.keys() or part.groups.keys() - model.groups.keys():
            pieces = matching.matched(part, model, stepped, along).pieces
            model = Part(
                model.label,
                {**model.groups, **part.groups, **model.groups},
                {**model.pieces, **pieces, **model.pieces},
            )
    return model


def _in_common_codings(family: list[Column]) -> list[Column]:
    if family[0].coding.clock:
        found = {} if steps.holds_times(family) else steps.retimed(family)
        return [dataclasses.replace(it, coding=found.get(it.name, it.coding)) for it in family]
    (column,) = family
    given = [column.coding, *(each.coding for each in column.pieces if each)]
    coding = codings.common(given, has_gaps=not all(column.pieces))
    if coding != column.coding and coding.is_real:
        cause = "the inputs store it differently" if len({*given}) > 1 else "it has no fill"
        remarks.add(f"{column.name} becomes plain {coding.dtype}, with the same values: {cause}")
    return [dataclasses.replace(column, coding=coding)]


def _fixed(name: str, model: Piece, pieces: Sequence[Piece]) -> xr.Variable:
    attrs = _attributes(name, model, pieces, model.coding)
    label, coding = f"{name} in {model.label}", model.coding
    read = model.cells if model.orders else model.source.__getitem__
    made = lazy.variable(
        lazy.Stored(label, model.shape, coding.dtype, read), model.dims, attrs, None
    )
    made.encoding.update(model.encoding)
    if coding.own_fill is not None:
        made.encoding["own_fill"] = coding.own_fill
    return made


def _attributes(name: str, model: Piece, pieces: Sequence[Piece], coding: Coding) -> dict[Any, Any]:
    attrs = steps.attributes(model, coding)
    distinct = {id(each.attrs): each.attrs for each in pieces}.values()
    _note_differences(name, model.attrs, distinct)
    if "actual_range" in attrs and (len(distinct) > 1 or coding != model.coding):
        del attrs["actual_range"]
        attrs |= steps.actual_range(pieces, coding)
    if len(losses := {Loss.of(each) for each in distinct}) > 1:
        attrs = {key: value for key, value in attrs.items() if key not in loss.ATTRIBUTES}
        attrs |= _greatest(losses - {Loss()}).attrs()
    if transform := next(filter(None, map(loss.transform_of, distinct)), None):
        attrs[loss.TRANSFORM] = transform
    return attrs


def _greatest(losses: set[Loss]) -> Loss:
    if len(losses) == 1:
        return losses.pop()
    absolute, share = (max(each.total[at] for each in losses) for at in (0, 1))
    is_single = all(len(each.runs) == 1 for each in losses)
    return Loss.once(absolute, share) if is_single else Loss.summed(absolute, share)


def _note_differences(
    owner: str, kept: Mapping[Any, Any], others: Iterable[Mapping[Any, Any]]
) -> None:
    differing = {
        str(key)
        for each in others
        if each is not kept
        for key in (each.keys() | kept.keys()) - _MERGED
        if matching.shown(each.get(key)) != matching.shown(kept.get(key))
    }
    if differing:
        listed = ", ".join(sorted(differing))
        remarks.add(f"{owner} has the earliest input's attributes; others differ in {listed}")
