"""The report as a page: size against error, and what each bound does to one slice."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ... import decode, encode
from ..report.html import figures, frames, maps, page
from ..report.text import size_of
from . import measuring, wording

if TYPE_CHECKING:
    from pathlib import Path

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from ..model.names import Groups
    from .trials import Subject, Trial

_ALL_PICTURES_BYTES, _MOST_PICTURE_BYTES = 20_000_000, 500_000
_BYTES_A_DOT = 0.2
# In inches.
_WIDTH, _TOP, _MARGIN, _GAP, _TITLE = 10.0, 3.3, 0.08, 0.1, 0.42
_COLUMNS = 5
_MAP = (_WIDTH - 2 * _MARGIN - (_COLUMNS - 1) * _GAP) / _COLUMNS


class _Point(NamedTuple):
    label: str
    trial: Trial
    row: Mapping[str, Any]


class _Ladder(NamedTuple):
    label: str
    colour: str
    marker: str
    points: list[_Point]


def write(
    path: Path,
    inputs: list[Path],
    report: Mapping[str, Any],
    groups: Groups,
    subjects: Mapping[str, Subject],
) -> None:
    tried = {name: it for name, it in report["variables"].items() if wording.is_tried(it)}
    slices = frames.Frames(groups)
    room = min(_ALL_PICTURES_BYTES // max(len(tried), 1), _MOST_PICTURE_BYTES)
    pictures = {name: _picture(subjects[name], it, slices, room) for name, it in tried.items()}
    page.write(path, inputs, "tune.html", report=report, pictures=pictures, wording=wording)


def _picture(
    subject: Subject, variable: Mapping[str, Any], slices: frames.Frames, room: int
) -> dict[str, Any] | None:
    if not (ladders := [each for each in _ladders(subject, variable) if each.points]):
        return None
    frame, raw, old = _telling_slice(subject, slices)
    # Unlike rounding, the wavelet needs each cell's neighbours.
    is_whole = frame.kind == "map" and set(frame.steps) == {1}
    rows = [it.points for it in ladders if is_whole or not it.points[0].trial.transform]
    high = _MAP * maps.aspect(frame)
    height = _TOP + len(rows) * (high + _TITLE) + 0.6
    # Differences are noise, which no image format shrinks, so many variables get fewer dots.
    dots = min(max(round(math.sqrt(room / (_BYTES_A_DOT * _WIDTH * height))), 72), 120)
    with figures.drawing(_WIDTH, height, dpi=dots) as figure:
        _chart(_axes(figure, 0.85, 0.3, 4.1, _TOP - 0.85), ladders, variable, subject.proposal)
        _original(figure, frame, old, variable["units"])
        for line, points in enumerate(rows):
            top = _TOP + _TITLE + line * (high + _TITLE)
            for column, point in enumerate(points):
                axes = _axes(figure, _MARGIN + column * (_MAP + _GAP), top, _MAP, high)
                _difference(axes, frame, _decoded(subject, point.trial, raw) - old, point)
        if frame.kind != "series":
            _key(_axes(figure, 3.5, height - 0.45, 3, 0.1))
        image = figures.inline(figure, room)
    has_wavelet = any(points[0].trial.transform for points in rows)
    return {"image": image, "where": frame.where, "has_wavelet": has_wavelet}


def _ladders(subject: Subject, variable: Mapping[str, Any]) -> Iterator[_Ladder]:
    """The bounds that `shrink` would apply."""
    absolute, wavelets, pointwise, recommended = [], [], [], []
    for row in variable["rows"][:-1]:
        trial, bound = subject.trial("abs_error", row["abs_error"]), f"{row['abs_error']:g}"
        if not row["note"]:
            absolute.append(_Point(f"Within {bound}", trial, row))
        if row["wavelet"]:
            trial = trial._replace(transform="wavelet")
            wavelets.append(_Point(f"Within {bound}, wavelet", trial, row["wavelet"]))
    for row in variable["pointwise_rows"]:
        trial = subject.trial("pointwise_error", row["pointwise_error"])
        if not row["note"]:
            pointwise.append(_Point(f"Within {page.percent(trial.bound)} of each", trial, row))
    if row := (variable["recommended"] or {}).get("row"):
        label = f"Recommended: {variable['start']['bound']}"
        recommended.append(_Point(label, subject.trial("recommended"), row))
    yield _Ladder("--abs-error", figures.ERROR, "o", absolute)
    yield _Ladder("with the wavelet", figures.COPY, "s", wavelets)
    yield _Ladder("--pointwise-error", figures.ORIGINAL, "^", pointwise)
    yield _Ladder("recommended", figures.BOUND, "D", recommended)


def _telling_slice(
    subject: Subject, slices: frames.Frames
) -> tuple[frames.Frame, NDArray[Any], NDArray[np.float64]]:
    """Its stored and physical values. A first step is often all zero, or missing."""
    variable, meaning, _ = subject.field
    for share in 0.5, 1, 0:
        frame = slices.through(subject.name, tuple(int(share * (n - 1)) for n in variable.shape))
        raw = frames.read(variable, frame.region, frame.axes, frame.steps, is_raw=True)
        values = measuring.physical(meaning, subject.extremes, raw)
        if np.fmin.reduce(values, None) < np.fmax.reduce(values, None) or not frame.where:
            break
    return frame, raw, values


def _decoded(subject: Subject, trial: Trial, raw: NDArray[Any]) -> NDArray[np.float64]:
    stream = encode(raw, **subject.plans[trial].settings or {}, threads=1)
    return np.asarray(subject.field.meaning.unpacked(decode(stream, threads=1))[-1], "f8")


def _axes(figure: Figure, left: float, top: float, wide: float, high: float) -> Axes:
    """Placed in inches, from the top left."""
    width, height = figure.get_size_inches()
    return figure.add_axes((left / width, 1 - (top + high) / height, wide / width, high / height))


def _chart(
    axes: Axes, ladders: list[_Ladder], variable: Mapping[str, Any], proposal: Trial | None
) -> None:
    """The error is the measured one, on which bounds of every kind can be compared."""
    errors = [point.row["rms_error"] or 0.0 for it in ladders for point in it.points]
    unit = maps.unit_of(np.array(errors))
    for label, colour, marker, points in ladders:
        if shown := [point for point in points if point.row["rms_error"]]:
            x, y = zip(
                *((it.row["rms_error"] / unit, it.row["bytes"]) for it in shown), strict=True
            )
            axes.plot(x, y, marker=marker, markersize=4, color=colour, label=label)
    for _, trial, row in (point for ladder in ladders for point in ladder.points):
        if trial == proposal and row["rms_error"] and not variable["start"]["note"]:
            place = row["rms_error"] / unit, row["bytes"]
            axes.plot(*place, "o", c=figures.BOUND, ms=11, fillstyle="none", label="in the policy")
    lossless = variable["rows"][-1]["bytes"]
    axes.axhline(lossless, color="#8a939e", linestyle="--", label="lossless")
    if any(errors):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=7))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: page.number(value * unit)))
    # Ticks that are round in the unit in which they are shown.
    top, binary = 1.08 * axes.get_ylim()[1], 1024 ** ((int(lossless).bit_length() - 1) // 10)
    axes.set_yticks([float(binary) * at for at in MaxNLocator(5).tick_values(0, top / binary)])
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: size_of(value)))
    axes.set_ylim(0, top)
    units = f" ({figures.label(variable['units'])})" if variable["units"] else ""
    axes.set_xlabel(f"RMS error{units}, from a sample")
    axes.set_title("Size against error" + ", estimated" * variable["sampled"])
    axes.legend(loc="lower left", fontsize=7)


def _original(figure: Figure, frame: frames.Frame, values: NDArray[Any], units: str | None) -> None:
    wide = min(4, (_TOP - 1.2) / maps.aspect(frame))
    axes, scale = (
        _axes(figure, 5.75, 0.3, wide, wide * maps.aspect(frame)),
        maps.value_scale(values),
    )
    axes.set_title("Original")
    maps.draw(axes, frame, values, scale)
    if frame.kind == "series":
        axes.set_ylabel(scale.label(units))
    else:
        maps.colour_bar(
            _axes(figure, 5.75, 0.8 + wide * maps.aspect(frame), wide, 0.1), scale, units
        )


def _difference(axes: Axes, frame: frames.Frame, errors: NDArray[Any], point: _Point) -> None:
    maps.draw(axes, frame, errors, maps.difference_scale(errors))
    axes.set_axis_off()
    if frame.kind == "points":
        axes.add_artist(axes.patch)  # Without it, points with no error could not be seen.
        axes.patch.set_zorder(0)
    most = np.fmax.reduce(abs(errors), None, initial=0)
    size = wording.size(point.row["bytes"], point.row["sampled"])
    axes.set_title(f"{point.label}\n{size}, ±{page.number(most, 2)}", fontsize=8, pad=3)


def _key(axes: Axes) -> None:
    maps.colour_bar(axes, maps.difference_scale(np.ones(1)), None)
    axes.set_xticks([-1, 0, 1], ["lower, by the ± above", "no difference", "higher"])
