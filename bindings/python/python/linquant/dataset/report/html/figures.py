"""Figures in one style, whatever the user's own, and as images inside a page."""

from __future__ import annotations

import base64
import contextlib
import io
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from . import page

# Told apart with any colour vision, and in grey.
ORIGINAL, COPY, ERROR, BOUND = "#1c2530", "#e69f00", "#0072b2", "#b3261e"

_LONGEST_LABEL = 44
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # Finding a place for each title takes longer than drawing.
    "axes.edgecolor": "#8a939e",
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-4, 6),
    "xtick.color": "#56606b",
    "ytick.color": "#56606b",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
}
_LOCK = threading.RLock()  # The style is global.


@contextlib.contextmanager
def drawing(width: float, height: float, dpi: int = 144) -> Iterator[Figure]:
    """A figure of so many inches; a page is 10 wide. Draw it, and call `inline`, within this."""
    with _LOCK, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The page's own text has the name in full.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), dpi)
        try:
            yield figure
        finally:
            figure.clear()  # Its cycles would hold the arrays until the collector came.


def label(text: object) -> str:
    """Text from a file, fit for a plot."""
    plain = page.shown(text)
    return plain if len(plain) <= _LONGEST_LABEL else plain[: _LONGEST_LABEL - 1] + "…"


def inline(figure: Figure, most_bytes: int = 1 << 20) -> Markup:
    """The `src` of an image. It is exact if that fits `most_bytes` of the page."""
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    # For an exact image, `quality` is the effort.
    for is_exact, quality in (True, 20), (False, 88), (False, 70), (False, 40), (False, 10):
        file = io.BytesIO()
        image.save(file, "webp", lossless=is_exact, quality=quality, method=1)
        if len(text := base64.b64encode(file.getvalue())) <= most_bytes:
            break
    return Markup(f"data:image/webp;base64,{text.decode()}")
