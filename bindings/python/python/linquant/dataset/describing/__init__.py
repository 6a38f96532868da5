"""What a dataset's metadata says of its loss and its storage. No chunk is read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..._error import Error, printable
from .. import formats, manifest
from ..model import lazy, names
from ..model.loss import Loss, recommendation_of, transform_of
from ..report.text import recommendations, size_of, table

if TYPE_CHECKING:
    import xarray as xr

    from ..formats.protocols import Codecs, Reader
    from ..report import Report

# The metadata does not tell which streams 1.0.0 could read too.
_READS_EVERY_STREAM = "1.1.0"
# Each value of a setting that needs a later release, as {(setting, value): release}.
_NEEDS_LATER: dict[tuple[str, str], str] = {("transform", "wavelet"): "1.2.0"}
_UNVOUCHED = "each loss is as recorded: it may not hold for values that another program computed"


def describe(reader: Reader) -> Report:
    """Each variable's loss, packing, chunks and size, and the release that reads them all."""
    with formats.listed(reader) as groups, formats.naming(reader):
        sizes, codecs = reader.sizes(), reader.codecs()
        variables = {
            name: _described(name, variable, codecs.get(name), sizes.variables.get(name))
            for name, variable in names.variables(groups).items()
        }
        has_manifest = manifest.exists(reader)
    return {
        "source": reader.label,
        "bytes": sizes.total,
        "plain_bytes": sum(each["plain_bytes"] for each in variables.values()),
        "needs": _latest([each["needs"] for each in variables.values()]),
        "has_manifest": has_manifest,
        "variables": variables,
    }


def text(report: Mapping[str, Any]) -> str:
    rows = []
    for name, each in report["variables"].items():
        loss, chunks = each["bound"], _sides(each["chunks"])
        if each["abs_error"] and not each["pointwise_error"] and each["units"]:
            loss += f" {each['units']}"
        if each["transform"]:
            loss += f", {each['transform']}"
        if each["shards"]:
            chunks += f" in {_sides(each['shards'])}"
        packing = each["packing"] or "+".join(each["codecs"] or ()) or "-"
        layout = [each["dtype"], _sides(each["shape"]), loss, packing, chunks]
        rows.append([name, *layout, *_sizes(each)])
    rows.append([report["source"], *[""] * 5, *_sizes(report)])
    head = ["variable", "dtype", "shape", "loss", "packing", "chunks", "stored", "ratio"]
    needs = f"linquant {report['needs']} or later" if report["needs"] else "no linquant"
    has = "a manifest" if report["has_manifest"] else "no manifest"
    verdict = printable(f"{report['source']} needs {needs} to read, and has {has}")
    is_lossy = any(it["abs_error"] or it["pointwise_error"] for it in report["variables"].values())
    if is_lossy and not report["has_manifest"]:
        verdict = f"{_UNVOUCHED}\n{verdict}"
    return f"{table(head, rows, left=6)}{recommendations(report)}\n\n{verdict}"


def _described(
    name: str, variable: xr.Variable, codecs: Codecs | None, stored: int | None
) -> dict[str, Any]:
    try:
        loss = Loss.of(variable.attrs)
    except Error as error:
        raise Error(f"{name}: {error}", error.kind) from error
    ours, units = codecs.ours if codecs else None, variable.attrs.get("units")
    # A codec that has a bound of its own applies it to every write, and records nothing.
    loss = loss or Loss.once(*((ours or {}).get(k) or 0 for k in ("abs_error", "pointwise_error")))
    others = [f"{key} {ours[key]}" for key in ("rel_error", "bits") if ours and ours.get(key)]
    transform = transform_of(variable.attrs)
    return {
        "dtype": "string" if variable.dtype.kind in "OT" else variable.dtype.name,
        "dimensions": list(map(str, variable.dims)),
        "shape": variable.shape,
        "abs_error": None if others else loss.total[0],
        "pointwise_error": None if others else loss.total[1],
        "bound": " + ".join([str(loss)] * bool(loss or not others) + others),
        "transform": transform,
        "recommendation": recommendation_of(variable.attrs),
        "units": None if units is None else str(units),
        "packing": None if ours is None else ours.get("packing") or "fast",
        "codecs": codecs.names if codecs else None,
        "chunks": lazy.stored_chunks(variable) or None,
        "shards": variable.encoding.get("shards"),
        "bytes": stored,
        "plain_bytes": variable.size * variable.dtype.itemsize,
        "needs": None if ours is None else _release(ours | {"transform": transform}),
    }


def _release(settings: Mapping[str, Any]) -> str | None:
    later = [it for (key, value), it in _NEEDS_LATER.items() if settings.get(key) == value]
    return _latest([_READS_EVERY_STREAM, *later])


def _latest(releases: list[str | None]) -> str | None:
    return max(filter(None, releases), key=lambda it: [*map(int, it.split("."))], default=None)


def _sides(sides: list[int] | None) -> str:
    return "x".join(map(str, sides or ())) or "-"


def _sizes(of: Mapping[str, Any]) -> list[str]:
    return [size_of(of["bytes"]), f"{of['plain_bytes'] / of['bytes']:.1f}" if of["bytes"] else "-"]
