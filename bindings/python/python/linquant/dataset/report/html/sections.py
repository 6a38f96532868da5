"""What a check's page shows of each variable. It is drawn while the datasets are open."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...cf import grids
from ...compare import evidence, measures, similarity
from ...model.loss import Loss
from ...parts import places
from . import figures, frames, page, panels, spectra

if TYPE_CHECKING:
    import xarray as xr
    from markupsafe import Markup
    from numpy.typing import NDArray

    from ...compare.checking import Findings
    from ...model.names import Groups

_BYTES_OF_PICTURES, _LEAST_BYTES_EACH = 22_000_000, 30_000


class Section(NamedTuple):
    figures: dict[str, Any]  # As the report has them.
    title: str  # Its `long_name`.
    shape: str
    picture: Markup | None = None
    caption: str = ""
    file: str | None = None  # In a tree, the one that all this is of.


def of(found: Findings, old: Groups, new: Groups, among: int | None) -> dict[str, Section]:
    """One for each variable but the coordinates that are as they were."""
    known = {name: places.variable(old, name) for name in found.evidence}
    slices, listed = frames.Frames(old), _coordinates(known)
    names = [
        name
        for name, each in found.variables.items()
        if each["worst"] or not each["passed"] or name not in listed
    ]
    most = max(_BYTES_OF_PICTURES // max(among or len(names), 1), _LEAST_BYTES_EACH)
    sections = {}
    for name in names:
        variable, own, seen = known[name], found.variables[name], found.evidence[name]
        title = variable.attrs.get("long_name") or variable.attrs.get("standard_name") or ""
        shape = " × ".join(f"{dim} {length}" for dim, length in variable.sizes.items())
        picture, words = None, [_why_no_picture(variable, own)]
        if not words[0]:
            frame = slices.through(name, seen.cells[0].place)
            shown, words = _shown(frame, variable, places.variable(new, name), own, seen)
            picture = panels.picture(shown, most)
        shape = f"{shape or 'scalar'}, {variable.dtype.name}"
        sections[name] = Section(own, str(title), shape, picture, " ".join(words))
    return sections


def _coordinates(known: dict[str, xr.Variable]) -> set[str]:
    keys = "coordinates", "bounds", "grid_mapping"
    named = {
        word for it in known.values() for key in keys for word in str(it.attrs.get(key, "")).split()
    }
    return {
        name
        for name, each in known.items()
        if (own := name.rpartition("/")[2]) in named
        or each.dims == (own,)
        or grids.direction(own, each)
    }


def _why_no_picture(variable: xr.Variable, own: dict[str, Any]) -> str:
    if not variable.size:
        return "It has no cells."
    if own["missing"] == own["cells"] and not own["failing"]:
        return "Every cell is missing, in the original and in the copy."
    if variable.dtype.kind not in "iuf":
        return "It does not hold real numbers, so each cell was compared, and none is drawn."
    if not (own["compared"] or own["failing"]):
        return "It has no finite value."
    if variable.size > 1:
        return ""
    if cell := own["worst"]:
        was, now = ("missing" if it is None else it for it in (cell["original"], cell["copy"]))
        return f"Its one value was {was}, and is {now}."
    return f"Its one value is {page.number(own['mean'], 9)}, in the original and in the copy."


def _shown(
    frame: frames.Frame,
    original: xr.Variable,
    copy: xr.Variable,
    own: dict[str, Any],
    seen: evidence.Evidence,
) -> tuple[panels.Shown, list[str]]:
    """What to draw, and the sentences that say what it is."""
    old, worst = frame.read(original), seen.cells[0]
    is_thinned = max(frame.steps) > 1
    words = [f"Drawn from one cell in {math.prod(frame.steps)}."] * is_thinned
    if not own["worst"]:
        where = f" This is the first slice with a value: {frame.where}." * bool(frame.where)
        return panels.Shown(frame, old, own["units"]), [f"No value changed.{where}", *words]
    new, what = frame.read(copy), "worst failure" if worst.fails else "greatest error"
    words[:0] = [f"The slice with the {what}: {frame.where}."] * bool(frame.where)
    if frame.y:
        words.append(
            f"The ring marks the {what}."
            + " Grey has no value."
            * bool(np.isnan(old).any() or np.isnan(new).any() or frame.kind == "points")
        )
    histogram = _histogram(own, seen, old, new, words)
    if histogram and original.dtype.kind in "iu":
        words.append("It is stored as whole numbers, which can fill the bars unevenly.")
    powers, near = None, (old, new)
    if frame.kind == "points":
        words.append("Points on no regular grid have no spectrum, and no data SSIM.")
    else:
        if is_thinned:
            region, steps = evidence.around(worst.place, frame.axes, frame.region), (1,) * old.ndim
            near = (
                frames.read(original, region, frame.axes, steps),
                frames.read(copy, region, frame.axes, steps),
            )
        if frame.kind == "map" and own["dssim"] is None:
            # The comparison's own blocks were too narrow for it.
            own |= similarity.figures(*near, original.size)
        if powers := spectra.of(*near):
            words += _about_spectra(powers, near[0].shape, original.size)
    return panels.Shown(frame, old, own["units"], new, worst.place, histogram, powers), words


def _histogram(
    own: dict[str, Any],
    seen: evidence.Evidence,
    old: NDArray[np.float64],
    new: NDArray[np.float64],
    words: list[str],
) -> panels.Histogram | None:
    absolute, share = own["abs_error"], own["pointwise_error"]
    label = "error" + (f" ({figures.label(own['units'])})" if own["units"] else "")
    if seen.histogram is not None and seen.histogram.any():
        words.append("The histogram counts every value that changed, in the whole variable.")
        words += ["Its outermost bars take all beyond them."] * bool(seen.histogram[[0, -1]].any())
        if absolute and share:
            return panels.Histogram(seen.histogram, 100, "error (% of what each value is allowed)")
        if share:
            return panels.Histogram(seen.histogram, 100 * share, "error (% of each value)")
        return panels.Histogram(seen.histogram, absolute, label)
    apart = measures.errors(old, new)
    apart = apart[np.isfinite(apart)]
    if not (largest := float(abs(apart).max(initial=0))):
        return None
    words.append("No error is allowed. The histogram is of the cells drawn alone.")
    counts = measures.histogram(apart, apart, Loss.once(largest))
    return panels.Histogram(counts, largest, label, has_bound=False)


def _about_spectra(powers: spectra.Spectra, shape: tuple[int, ...], cells: int) -> list[str]:
    sides = " × ".join(map(str, shape))
    words = [f"The spectra are of a sample: {sides} cells of this slice."] * (
        math.prod(shape) < cells
    )
    if powers.crossing:
        length = page.number(powers.crossing, 3)
        return [
            *words,
            f"The error outweighs the original at wavelengths of {length} cells and less.",
        ]
    if (powers.error > powers.original).any():
        return [*words, "The error outweighs the original at some wavelengths."]
    return [*words, "At no wavelength does the error outweigh the original."]
