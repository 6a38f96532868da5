"""Size against speed."""

from pathlib import Path

from contenders import Contender
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from matplotlib.transforms import Bbox

OURS, PEERS, INK, FAINT = "#0b6bcb", "#8a94a0", "#2b3138", "#e6e9ed"

# Where a label may go, best first: its offset in points, and how it is aligned there.
PLACES = [
    ((8, 0), "left", "center"),
    ((-8, 0), "right", "center"),
    ((0, 8), "center", "bottom"),
    ((0, -8), "center", "top"),
    ((5, 6), "left", "bottom"),
    ((5, -6), "left", "top"),
    ((-5, 6), "right", "bottom"),
    ((-5, -6), "right", "top"),
]


def draw(
    path: Path,
    codecs: list[Contender],
    bits: dict[str, float],
    rates: dict[str, list[float]],
    timed: str,
    array_count: int,
) -> None:
    figure = Figure(figsize=(12, 5.6), dpi=130, facecolor="white")
    figure.subplots_adjust(left=0.07, right=0.98, top=0.8, bottom=0.11, wspace=0.06)
    title = "Size against speed, at an error of 0.1% of the range"
    method = (
        f"Up and to the left is better. Size: geometric mean over {array_count} arrays. "
        f"Speed: {timed}, from Python, one thread; linquant in its sandbox."
    )
    figure.text(0.07, 0.935, title, size=15, weight="bold", color=INK)
    figure.text(0.07, 0.89, method, size=10, color=INK)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    every_rate = [rate for pair in rates.values() for rate in pair]
    panels[0].set(xscale="log", yscale="log")
    panels[0].set_xlim(min(bits.values()) / 1.25, max(bits.values()) * 1.25)
    panels[0].set_ylim(min(every_rate) / 1.5, max(every_rate) * 1.6)
    panels[0].set_ylabel("MB/s", color=INK)
    for way, (panel, name) in enumerate(zip(panels, ("Encode", "Decode"), strict=True)):
        _style(panel, name)
        _scatter(panel, {codec: (bits[codec.name], rates[codec.name][way]) for codec in codecs})
    figure.savefig(path)


def _style(panel: Axes, title: str) -> None:
    panel.set_title(title, loc="left", size=12, weight="bold", color=INK)
    panel.set_xlabel("bits per value", color=INK)
    for axis, ticks in ((panel.xaxis, (1, 1.5, 2, 3, 4, 6, 8)), (panel.yaxis, (1, 2, 5))):
        axis.set_major_locator(LogLocator(subs=ticks))
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axis.set_minor_formatter(NullFormatter())
    panel.tick_params(which="both", length=0, colors=INK, labelsize=9)
    panel.grid(color=FAINT)
    panel.set_axisbelow(True)
    panel.spines[:].set_color(FAINT)


def _scatter(panel: Axes, points: dict[Contender, tuple[float, float]]) -> None:
    centres = panel.transData.transform(list(points.values()))
    taken = [Bbox([centre, centre]).padded(8) for centre in centres]
    for codec, point in points.items():
        colour, area = (OURS, 90) if codec.is_ours else (PEERS, 50)
        panel.scatter(*point, s=area, color=colour, edgecolor="white", zorder=3)
        labels = [_label(panel, codec, point, *place) for place in PLACES]
        best = min(labels, key=lambda label: _clashes(label.get_window_extent(), panel.bbox, taken))
        taken.append(best.get_window_extent().padded(1))
        for label in labels:
            label.set_visible(label is best)


def _label(panel: Axes, codec: Contender, point, offset, across: str, up: str) -> Annotation:
    style = {"color": OURS, "weight": "bold", "size": 10} if codec.is_ours else {"size": 9}
    return panel.annotate(
        codec.name, point, offset, textcoords="offset points", ha=across, va=up,
        **{"color": INK, **style},
    )  # fmt: skip


def _clashes(box: Bbox, frame: Bbox, taken: list[Bbox]) -> int:
    outside = not all(frame.contains(*corner) for corner in box.corners())
    return 3 * outside + box.count_overlaps(taken)
