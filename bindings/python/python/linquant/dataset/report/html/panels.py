"""The plots of one variable's check, as one figure."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from ...compare import measures
from . import figures, maps, page

if TYPE_CHECKING:
    from markupsafe import Markup
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from .frames import Frame
    from .spectra import Spectra

# In inches.
_WIDTH, _LEFT, _MAP, _GAP = 10.0, 0.7, 2.95, 0.15
_TITLE, _UNDER_MAPS, _LOWER_ROW = 0.3, 1.08, 2.5


class Histogram(NamedTuple):
    counts: NDArray[np.int64]
    bound: float  # The place of the bound, or with none of the greatest error, in `label`'s units.
    label: str
    has_bound: bool = True


class Shown(NamedTuple):
    frame: Frame
    old: NDArray[np.float64]
    units: str | None
    new: NDArray[np.float64] | None = None  # None if it is the same.
    worst: tuple[int, ...] | None = None
    histogram: Histogram | None = None
    spectra: Spectra | None = None


def picture(shown: Shown, most_bytes: int) -> Markup:
    high = _MAP * maps.aspect(shown.frame)
    lower = _LOWER_ROW if shown.histogram or shown.spectra else 0
    under = _UNDER_MAPS if shown.frame.y else 0.65
    # A page of many variables has smaller pictures.
    dpi = 144 if most_bytes > 400_000 else 100 if most_bytes > 60_000 else 72
    width = _WIDTH if shown.new is not None else _LEFT + _MAP + 0.35
    with figures.drawing(width, lower + under + high + _TITLE, dpi) as figure:
        (_maps if shown.frame.y else _series)(figure, shown, lower + under, high)
        if shown.histogram:
            _histogram(_axes(figure, _LEFT, 0.5, 4.1, lower - 0.85), shown.histogram)
        if shown.spectra:
            _spectra(_axes(figure, 5.75, 0.5, 4.1, lower - 0.85), shown.spectra)
        return figures.inline(figure, most_bytes)


def _axes(figure: Figure, left: float, bottom: float, wide: float, high: float) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, wide / across, high / up))


def _maps(figure: Figure, shown: Shown, bottom: float, high: float) -> None:
    frame, old, new = shown.frame, shown.old, shown.new
    scale = maps.value_scale(old) if new is None else maps.value_scale(old, new)
    planes = [("Original and copy" if new is None else "Original", old, scale)]
    if new is not None:
        apart = _difference(old, new)
        planes += [("Copy", new, scale), (_DIFFERENCE, apart, maps.difference_scale(apart))]
    for column, (title, values, colours) in enumerate(planes):
        left = _LEFT + column * (_MAP + _GAP)
        axes = _axes(figure, left, bottom, _MAP, high)
        maps.draw(axes, frame, values, colours)
        axes.set_title(title)
        if column:
            axes.set_ylabel("")
            axes.yaxis.set_major_locator(NullLocator())
        if column == 2 and shown.worst:
            ring: dict[str, Any] = {"mfc": "none", "mec": "black", "ms": 11, "clip_on": False}
            axes.plot(*frame.position(shown.worst), "o", scalex=False, scaley=False, **ring)
        if column != 1:
            wide = 2 * _MAP + _GAP if column == 0 and new is not None else _MAP
            bar = _axes(figure, left + 0.15, bottom - 0.62, wide - 0.3, 0.09)
            maps.colour_bar(bar, colours, shown.units)


_DIFFERENCE = "Copy \N{MINUS SIGN} original"


def _series(figure: Figure, shown: Shown, bottom: float, high: float) -> None:
    frame, old, new = shown.frame, shown.old, shown.new
    assert frame.x, "a scalar has no picture"
    rows = [("Original and copy", [old] if new is None else [old, new], _LEFT)]
    rows += [] if new is None else [(_DIFFERENCE, [_difference(old, new)], 5.75)]
    for title, lines, left in rows:
        axes = _axes(figure, left, bottom, _MAP if new is None else 4.1, high)
        scale = maps.value_scale(*lines)
        colours = [figures.ORIGINAL, figures.COPY] if len(lines) > 1 else [figures.ERROR]
        for values, colour, name, width in zip(lines, colours, _NAMES, (2, 0.8), strict=False):
            maps.line(
                axes,
                frame,
                values / scale.unit,
                colour,
                label=name,
                linewidth=width / (3 - len(lines)),
            )
        maps.label_side(axes.xaxis, frame.x)
        axes.set_title(title)
        axes.set_ylabel(scale.label(shown.units))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda at, _: page.number(at, 6)))
        if len(lines) > 1:
            _legend(axes)


_NAMES = "original", "copy", "error"


def _difference(old: NDArray[np.float64], new: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(old == new, 0, measures.errors(old, new))


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, borderpad=0.3)


def _histogram(axes: Axes, histogram: Histogram) -> None:
    """It is drawn in units of the bound, which may be any size."""
    edges = np.arange(-measures.BINS_TO_END, measures.BINS_TO_END + 1) / measures.BINS_TO_BOUND
    is_beyond = abs(edges[:-1] + edges[1:]) > 2
    axes.stairs(histogram.counts * ~is_beyond, edges, fill=True, color=figures.ERROR)
    if histogram.counts[is_beyond].any():
        axes.stairs(histogram.counts * is_beyond, edges, fill=True, color=figures.BOUND)
        # A few failures would not show beside millions that pass.
        axes.set_yscale("log")
        axes.set_ylim(bottom=0.5)
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda at, _: page.number(at, 5)))
    if histogram.has_bound:
        for at, label in (-1, "bound"), (1, None):
            axes.axvline(at, color=figures.BOUND, linestyle="--", linewidth=1, label=label)
        _legend(axes)
    ticks = -1, -0.5, 0, 0.5, 1
    axes.set_xticks(ticks, [page.number(at * histogram.bound, 3) for at in ticks])
    axes.set(xlim=edges[[0, -1]], xlabel=histogram.label, ylabel="values that changed")
    axes.set_title("Errors")


def _spectra(axes: Axes, spectra: Spectra) -> None:
    at = np.log10(spectra.wavelengths)
    styles = (figures.ORIGINAL, "-", 2.2), (figures.COPY, "-", 1), (figures.ERROR, "--", 1)
    for power, name, (colour, dashes, width) in zip(spectra[1:], _NAMES, styles, strict=True):
        axes.plot(at, power, dashes, color=colour, linewidth=width, label=name)
    if spectra.crossing:
        axes.axvspan(math.log10(spectra.crossing), at[-1], color=figures.ERROR, alpha=0.1, lw=0)
    steps = (1, 2, 5) if at[0] < 3.5 else (1,)
    ticks = [step * 10**power for power in range(8) for step in steps]
    axes.set_xticks(np.log10(ticks), [page.number(each) for each in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(_power_of_ten))
    axes.set(xlim=(at[0], math.log10(2)), xlabel="wavelength (cells)", ylabel="power (units²)")
    axes.set_title("Power spectra")
    _legend(axes)


def _power_of_ten(power: float, _: object) -> str:
    whole = math.floor(power + 1e-9)
    return f"{10 ** (power - whole):.3g}e{whole}"
