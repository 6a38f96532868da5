"""The options of `linquant dataset`. Nothing slow is imported, so help and mistakes are quick."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from .._error import Error

_BOUNDS = {
    "abs_error": ("E", "every value stays within E, in the variable's physical units"),
    "pointwise_error": ("P", "every value stays within P times its own size: 0.01 for 1%%"),
    "rel_error": ("R", "as --abs-error, for R times the variable's range"),
}
_READ = "netCDF, GRIB or Zarr, by path or URL"
_JOINED = f"IN is {_READ}; with --along, several, or a quoted pattern"
_WRITTEN = f"{_JOINED}. OUT is NAME.zarr, or NAME.nc for netCDF"
_PATHS = {
    "tune": _JOINED,
    "shrink": _WRITTEN,
    "check": f"{_JOINED}. OUT is its copy",
    "info": _READ,
    "expand": _WRITTEN,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see `{self.prog} --help`", "invalid-config")


class _Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, *_: Any
    ) -> None:
        if getattr(given, self.dest) is not None:
            parser.error(f"{self.option_strings[0]} is given twice")
        setattr(given, self.dest, value)


def _bound(text: str) -> tuple[str, float]:
    """Splits at the last `=`, as a name may hold one."""
    name, _, number = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"write NAME=NUMBER, such as '*=0.01', not '{text}'")
    try:
        return name, float(number)
    except ValueError:
        message = f"'{number}' is not a number, such as 0.01 or 1e-3"
        raise argparse.ArgumentTypeError(message) from None


def _chunks(text: str) -> dict[str, int]:
    chunks: dict[str, int] = {}
    for part in text.split(","):
        name, _, length = part.rpartition("=")
        name = name.strip()
        if not (name and length.isdecimal()):
            raise argparse.ArgumentTypeError(
                f"write DIMENSION=LENGTH, such as time=24, not '{part}'"
            )
        if name in chunks:
            raise argparse.ArgumentTypeError(f"'{name}' is given twice")
        chunks[name] = int(length)
    return chunks


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not all(names):
        raise argparse.ArgumentTypeError(f"write names with commas, such as tas,pr, not '{text}'")
    return names


class _Select(argparse.Action):
    """The library reads each value, as only it knows whether a colon is part of a time."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, *_: Any
    ) -> None:
        given.select = given.select or {}
        for part in value.split(","):
            name, _equals, wanted = (each.strip() for each in part.partition("="))
            if not (name and wanted):
                parser.error(f"write --select NAME=FROM:TO or NAME=VALUE, not '{part}'")
            if name in given.select:
                parser.error(f"--select is given twice for '{name}'")
            given.select[name] = wanted


class _AddBound(argparse.Action):
    """Gathers all three options in one mapping, in order, as an earlier pattern beats a later."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, *_: Any
    ) -> None:
        name, number = value
        bound = given.bounds.setdefault(name, {})
        if self.dest in bound:
            parser.error(f"{self.option_strings[0]} is given twice for '{name}'")
        bound[self.dest] = number


def _add_bounds(command: argparse.ArgumentParser, about: str) -> None:
    bounds = command.add_argument_group(
        "bounds",
        f"{about} NAME is a variable, such as t2m or group/t2m, or a quoted pattern, such as '*'. "
        "A full name beats a pattern, and an earlier pattern beats a later one.",
    )
    command.set_defaults(bounds={})
    for key, (letter, meaning) in _BOUNDS.items():
        bounds.add_argument(
            "--" + key.replace("_", "-"),
            metavar=f"NAME={letter}",
            type=_bound,
            action=_AddBound,
            help=meaning,
            default=argparse.SUPPRESS,
        )
    bounds.add_argument(
        "--config",
        metavar="FILE",
        action=_Once,
        help='a policy file instead, such as {"t2m": {"abs_error": 0.01}}',
    )


def _add_part(expand: argparse.ArgumentParser) -> None:
    expand.add_argument(
        "--variables",
        metavar="NAME,...",
        type=_names,
        action="extend",
        help="only these, with their coordinates and bounds",
    )
    expand.add_argument(
        "--select",
        metavar="NAME=FROM:TO",
        action=_Select,
        help="only these values of a coordinate, such as time=2020-01:2020-03 or level=500",
    )
    expand.add_argument(
        "--salvage",
        action="store_true",
        help="write what is lost or damaged as missing, and list it",
    )
    expand.add_argument(
        "--netcdf-format",
        choices=("classic", "64bit-offset", "cdf5", "netcdf4-classic", "netcdf4"),
        action=_Once,
        help="for old programs (default: netCDF-4, in the data model of IN)",
    )


def _add_tuning(tune: argparse.ArgumentParser) -> None:
    tune.add_argument(
        "--recommended",
        action="store_true",
        help="try the bounds of compression-recommendations too, and start the policy from them",
    )
    tune.add_argument(
        "--write-policy",
        metavar="NAME.json",
        action=_Once,
        help="write a cautious policy to start from, for shrink --config",
    )
    tune.add_argument("-f", "--force", action="store_true", help="replace the policy if it exists")
    tune.add_argument(
        "--html",
        metavar="NAME.html",
        action=_Once,
        help="write a page of size against error, with a map of the difference at each bound",
    )


def _parser() -> argparse.ArgumentParser:
    about = "Works on whole datasets: netCDF-3, netCDF-4, GRIB, and Zarr 2 and 3."
    parser = _Parser(prog="linquant dataset", description=about, allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, about: str, paths: str) -> argparse.ArgumentParser:
        usage = f"linquant dataset {name} {paths} [options]"
        added = commands.add_parser(
            name, help=about, description=about, usage=usage, allow_abbrev=False
        )
        added.add_argument("paths", metavar=paths, nargs="+", help=_PATHS[name])
        return added

    tune = command("tune", "Gives sizes under several settings, and a policy to start from", "IN")
    shrink = command("shrink", "Writes a smaller copy. What has no bound is lossless", "IN OUT")
    about = "Fails unless OUT is IN, within its bounds; or, given OUT alone, unless it is whole"
    check = command("check", about, "[IN] OUT")
    info = command("info", "Gives each variable's loss, packing, chunks and size", "IN")
    expand = command("expand", "Writes a copy that needs no linquant to read", "IN OUT")

    _add_bounds(shrink, "Give any number.")
    _add_bounds(check, "With any of these, OUT is held to them, and not to what it records.")
    check.add_argument(
        "--html",
        metavar="NAME.html",
        action=_Once,
        help="also write a page with maps, histograms, spectra and statistics",
    )
    _add_part(expand)
    _add_tuning(tune)
    shrink.add_argument(
        "--recommended",
        action="store_true",
        help="give each known variable the bound of compression-recommendations, if it has none",
    )
    shrink.add_argument(
        "--in-place",
        action="store_true",
        help="with no OUT: shrink and check each netCDF-4 file, and then replace it",
    )
    shrink.add_argument(
        "--no-keep-extremes",
        dest="keep_extremes",
        action="store_false",
        help="let the least and greatest values move too, which spares a pass over the data",
    )
    shrink.add_argument(
        "--transform",
        choices=("wavelet",),
        action=_Once,
        help="the smallest copies of smooth fields of floats; the order of values is not kept",
    )
    for each in (tune, shrink):
        each.add_argument(
            "--packing",
            choices=("plain", "fast", "small", "smallest"),
            action=_Once,
            help="trades speed for size, within the same bounds (default: fast)",
        )
    for each in (shrink, expand):
        each.add_argument(
            "--zarr-format", type=int, choices=(2, 3), action=_Once, help="(default: 3)"
        )
        each.add_argument(
            "--chunks",
            metavar="DIM=N,...",
            type=_chunks,
            action=_Once,
            help="the length of a chunk along these dimensions, such as time=24,lat=256",
        )
        each.add_argument(
            "--shards",
            metavar="DIM=N,...",
            type=_chunks,
            action=_Once,
            help="keep chunks in objects of this length, such as time=240",
        )
    expand.add_argument("-f", "--force", action="store_true", help="replace OUT if it exists")
    shrink.add_argument(
        "-f",
        "--force",
        action="store_true",
        help="replace OUT if it exists; with --in-place, also turn netCDF-3 files into netCDF-4",
    )
    shrink.add_argument(
        "--append",
        metavar="DIM",
        action=_Once,
        help="continue the Zarr store OUT along this axis, under the bounds that it records",
    )
    for each in (shrink, check, info, expand):
        each.add_argument(
            "--each", action="store_true", help="take folders, and do this for each file in them"
        )
    for each in (tune, shrink, check, expand):
        each.add_argument(
            "--along", metavar="DIM", action=_Once, help="join the inputs along this axis"
        )
        each.add_argument(
            "--threads", metavar="N", type=int, action=_Once, help="(default: one per core)"
        )
        each.add_argument(
            "--scheduler",
            metavar="ADDRESS",
            action=_Once,
            help="compute on this Dask cluster, not on threads",
        )
    for each in (tune, shrink, check, info, expand):
        each.add_argument("--json", action="store_true", help="print the report as JSON")
    return parser


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """`command`, `json`, and the keywords of the library's function."""
    parser = _parser()
    given, later = parser.parse_known_args(arguments or ["--help"])
    if unknown := [each for each in later if each.startswith("-")]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    # An option may stand between two paths.
    given.paths += later
    keywords = vars(given)
    command, paths = keywords["command"], keywords.pop("paths")
    if command in ("shrink", "check", "expand") and len(paths) > 1:
        keywords["target"] = paths.pop()
    elif command in ("shrink", "expand") and not keywords.get("in_place"):
        raise Error(f"OUT is missing; see `linquant dataset {command} --help`", "invalid-config")
    return keywords | {"source": paths if len(paths) > 1 else paths[0]}
