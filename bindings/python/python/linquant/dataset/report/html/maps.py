"""Draws a slice the right way up, in colours that are perceptually even."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from . import figures, page

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from numpy.typing import NDArray

    from .frames import Frame, Side

_MISSING, _ZERO = "#c4c8cd", "#ffffff"
_MOST_DECADES = 5
_MOST_MARKERS = 5000


@dataclasses.dataclass(frozen=True)
class Scale:
    """Colours for values, which are first divided by `unit`, as matplotlib overflows near 1e308."""

    norm: Normalize
    colours: Colormap
    unit: float = 1.0

    @property
    def is_logarithmic(self) -> bool:
        return isinstance(self.norm, LogNorm)

    def fitted(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """An infinity takes the colour at its end of the scale."""
        low, high = self.norm.vmin or 0.0, self.norm.vmax or 0.0
        with np.errstate(over="ignore"):
            clipped: NDArray[np.float64] = np.clip(values / self.unit, low, high)
        return np.where(values <= 0, low / 10, clipped) if self.is_logarithmic else clipped

    def label(self, units: object) -> str:
        factor = f"× {page.number(self.unit)} " * (self.unit != 1)
        return f"{factor}{figures.label(units or '')}".strip()


def value_scale(*planes: NDArray[np.float64]) -> Scale:
    """One for all. It is logarithmic for such as rain, of which a linear one shows only peaks."""
    values = np.concatenate([each[np.isfinite(each)] for each in planes])
    unit, colours = unit_of(values), matplotlib.colormaps["viridis"].with_extremes(bad=_MISSING)
    values /= unit
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if high - low <= 1e-12 * abs(high):
        margin = 1e-12 * abs(high) if high > low else abs(high) / 10 or 1
        return Scale(Normalize(low - margin, high + margin), colours, unit)
    if low >= -1e-4 * high and np.mean(values < high / 20) > 0.8:
        least = max(float(values[values > 0].min()), high / 10**_MOST_DECADES)
        if least < high / 100:
            dry = colours.reversed().with_extremes(bad=_MISSING, under=_ZERO)
            return Scale(LogNorm(least, high), dry, unit)
    return Scale(Normalize(low, high), colours, unit)


def difference_scale(*planes: NDArray[np.float64]) -> Scale:
    """One for all: white at zero, blue below and red above."""
    values = np.concatenate([each[np.isfinite(each)] for each in planes])
    unit = unit_of(values)
    most = float(abs(values).max(initial=0)) / unit or 1.0
    return Scale(Normalize(-most, most), _diverging(), unit)


def unit_of(finite: NDArray[np.float64]) -> float:
    """The power of ten in which to plot these."""
    most = float(abs(finite).max(initial=0))
    return (
        10.0 ** max(math.floor(math.log10(most)), -307) if most and not 1e-30 < most < 1e30 else 1
    )


def draw(axes: Axes, frame: Frame, values: NDArray[np.float64], scale: Scale) -> None:
    """`values` are as `frame.read` gives them. A series is drawn as a line."""
    assert frame.x, "a scalar has no picture"
    label_side(axes.xaxis, frame.x)
    if frame.y is None:
        line(axes, frame, values / scale.unit, figures.ERROR)
        return
    label_side(axes.yaxis, frame.y)
    axes.set_facecolor(_MISSING)
    x, y, fitted = frame.x.positions, frame.y.positions, scale.fitted(values)
    if frame.kind == "points":
        _points(axes, x, y, fitted, scale)
        return
    plane = fitted.T if frame.is_transposed else fitted
    plane = plane[:: 1 if y[0] < y[-1] else -1, :: 1 if x[0] < x[-1] else -1]
    across, up = _edges(np.sort(x)), _edges(np.sort(y))
    # More cells than pixels would only cost time.
    columns, rows = (
        _under_pixels(edges, pixels)
        for edges, pixels in zip((across, up), axes.bbox.size, strict=True)
    )
    _image(axes, plane[np.ix_(rows, columns)], (across[0], across[-1], up[0], up[-1]), scale)
    axes.xaxis.set_inverted(frame.x.is_reversed)
    axes.yaxis.set_inverted(frame.y.is_reversed)


def line(axes: Axes, frame: Frame, values: NDArray[np.float64], colour: str, **style: Any) -> None:
    assert frame.x, "a scalar has no picture"
    # Dots show a value that lies between missing ones.
    size = 4 if len(values) < 100 else 1
    axes.plot(frame.x.positions, values, ".-", color=colour, markersize=size, **style)


def aspect(frame: Frame) -> float:
    """The height for a width of 1 at which a map is least distorted, within what a page holds."""
    if frame.x is None or frame.y is None:
        return 0.6
    x, y = (side.positions[np.isfinite(side.positions)] for side in (frame.x, frame.y))
    is_placed = frame.kind == "points" or (frame.x.direction, frame.y.direction) == ("X", "Y")
    wide, high = (float(np.ptp(each)) if is_placed and each.size else each.size for each in (x, y))
    return min(max(high / wide, 0.45), 1.1) if wide else 0.6


def colour_bar(axes: Axes, scale: Scale, units: object) -> None:
    """Fills `axes`, which lie on their side."""
    bar = axes.figure.colorbar(
        ScalarMappable(scale.norm, scale.colours), cax=axes, orientation="horizontal"
    )
    words = [scale.label(units)]
    if scale.is_logarithmic:
        # matplotlib's own labels for these are mathtext.
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: page.number(value)))
        axes.xaxis.set_minor_locator(NullLocator())
        words.append("logarithmic; white is zero or less")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    bar.set_label(", ".join(filter(None, words)))


def label_side(axis: Axis, side: Side) -> None:
    axis.set_label_text(figures.label(side.label))
    if (dates := side.dates) is None:
        axis.set_major_locator(MaxNLocator(5, integer=side.label.endswith("(index)")))
        return

    def date(at: float, _: object) -> str:
        is_cell = at == int(at) and 0 <= at < len(side.positions)
        return dates.shown(int(at)).replace("T", "\n") if is_cell else ""

    axis.set_major_locator(MaxNLocator(3, integer=True))
    axis.set_major_formatter(FuncFormatter(date))
    if axis.axes.yaxis is axis:
        axis.set_tick_params(labelrotation=90, labelsize=6)


def _diverging() -> Colormap:
    """Two ramps whose lightness falls at one steady rate from white, in Oklab."""
    away = np.linspace(-1, 1, 63)[:, None]
    hue = np.radians(np.where(away < 0, 255, 30))
    chroma = 0.14 * np.sin(0.6 * np.pi * abs(away))
    lab = np.hstack([0.99 - 0.56 * abs(away), chroma * np.cos(hue), chroma * np.sin(hue)])
    to_cones = [[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]]
    to_light = [[4.0767, -3.3077, 0.2310], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]]
    light = np.clip((lab @ np.transpose(to_cones)) ** 3 @ np.transpose(to_light), 0, 1)
    rgb = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ListedColormap(rgb).with_extremes(bad=_MISSING)


def _edges(centres: NDArray[np.float64]) -> NDArray[np.float64]:
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _under_pixels(edges: NDArray[np.float64], pixels: float) -> NDArray[np.intp]:
    """The cell at the middle of each pixel."""
    middles = np.linspace(edges[0], edges[-1], 2 * math.ceil(pixels) + 1)[1::2]
    return np.clip(np.searchsorted(edges, middles) - 1, 0, len(edges) - 2)


def _image(axes: Axes, plane: NDArray[np.float64], extent: Any, scale: Scale) -> None:
    colours = scale.colours(scale.norm(np.ma.masked_invalid(plane)), bytes=True)
    axes.imshow(colours, extent=extent, origin="lower", aspect="auto", interpolation="nearest")


def _points(
    axes: Axes, x: NDArray[np.float64], y: NDArray[np.float64], values: NDArray[Any], scale: Scale
) -> None:
    placed = np.isfinite(x) & np.isfinite(y) & ~np.isnan(values)
    x, y, values = x[placed], y[placed], values[placed]
    if len(x) <= _MOST_MARKERS or not (np.ptp(x) and np.ptp(y)):
        size = min(max(2e4 / max(len(x), 1), 4), 25)
        step = max(len(x) // _MOST_MARKERS, 1)
        colours = scale.colours(scale.norm(values[::step]))
        axes.scatter(x[::step], y[::step], size, colours, linewidths=0)
        return
    # Each square shows one of the points in it.
    side = min(math.isqrt(len(x) // 4), 400)
    column, row = (((it - it.min()) / np.ptp(it) * (side - 1)).round().astype(int) for it in (x, y))
    plane = np.full((side, side), np.nan)
    plane[row, column] = values
    _image(axes, plane, (x.min(), x.max(), y.min(), y.max()), scale)
