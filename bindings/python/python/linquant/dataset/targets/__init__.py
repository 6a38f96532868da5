"""Where a copy goes, so that it appears whole or not at all, and an interrupted one is resumed."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np
from zarr.abc.store import Store
from zarr.storage import LocalStore, StorePath

from ... import __version__
from ..._error import Error
from .. import formats
from ..formats import netcdf3
from ..formats.netcdf import writing as netcdf_writing
from ..formats.remote import urls
from ..formats.zarr import keys, layout
from ..manifest import in_netcdf
from ..request import NetcdfFormat
from ..run import drafts
from . import classic_model, inputs, keyed, local, sessions

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..formats.protocols import Reader, Sizes
    from ..model.names import Groups
    from ..plan import Plan
    from ..request import Request
    from . import uploads


@dataclasses.dataclass(frozen=True)
class _Destination:
    label: str
    request: Request
    stamp: str | None  # Of the inputs, from before they were read.

    def _job(self, plans: Mapping[str, Plan], more: object = None) -> str | None:
        """The same for two runs only if they write the same values."""
        if self.stamp is None:
            return None
        settings = {name: plan.settings for name, plan in plans.items()}
        request = dataclasses.replace(self.request, force=False)
        facts = __version__, self.stamp, request, settings, more
        # A selection may be an array, which NumPy would abridge.
        with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
            return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@dataclasses.dataclass(frozen=True)
class NetcdfDestination(_Destination):
    place: local.Place | uploads.Place

    def write(self, groups: Groups, plans: Mapping[str, Plan]) -> Sizes:
        """Returns the sizes of what it wrote."""
        chosen, chunks = self.request.netcdf_format, self.request.chunks
        if chosen in netcdf3.FORMATS:
            write = functools.partial(netcdf3.write, groups, str(chosen))
            return self.place.write_file(write, self._job(plans))
        is_classic = classic_model.applies(groups, chosen)
        make = functools.partial(
            netcdf_writing.write, groups, plans, chunks=chunks, is_classic_model=is_classic
        )

        def make_and_seal(path: Path) -> None:
            make(path)
            if self.request.bounds is not None:
                in_netcdf.seal(path)

        return self.place.write_file(make_and_seal, self._job(plans))


@dataclasses.dataclass(frozen=True)
class ZarrDestination(_Destination):
    place: local.Place | keyed.Place | sessions.Place

    def write(self, groups: Groups, plans: Mapping[str, Plan]) -> Sizes:
        """Returns the sizes of what it wrote."""
        laid_out = layout.of(groups, plans, self.request, isinstance(self.place, sessions.Place))
        with _naming(self.label):
            return self.place.write_store(laid_out, self._job(plans, laid_out.members))


def of(
    target: formats.Target, reader: Reader, request: Request
) -> NetcdfDestination | ZarrDestination:
    """Refuses a target that does not suit the request, before any data is read."""
    is_zarr, label = _is_zarr(target, request), formats.label(target)
    place = _place(target, is_zarr, reader, request.force)
    inputs.spare(reader, target)
    if isinstance(target, LocalStore) and isinstance(place, local.Place):
        # Zarr makes a store's folder as it opens it.
        place.path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            place.path.rmdir()
    with _naming(label):
        place.check()
    if request.force and request.along is not None and exists(target):
        inputs.require_an_output(reader, target, request.along)
    kind = ZarrDestination if is_zarr else NetcdfDestination
    return kind(label, request, inputs.stamp(reader), place)  # type: ignore[arg-type]


def exists(target: formats.Target) -> bool:
    """Whether a whole dataset, or anything else but an unfinished one of ours, is there.

    A run that was killed at its very end is tidied after.
    """
    if (path := _local_path(target)) is not None:
        drafts.settle(path)
        return path.exists() and not (isinstance(target, Store) and not os.listdir(path))
    if urls.is_url(target) and (url := urls.Url.of(target)).suffix != ".zarr":
        from . import uploads

        return uploads.exists(url)
    store, label = _opened(target), formats.label(target)
    with _naming(label):
        return not keyed.is_empty(store) if keys.is_icechunk(store) else keyed.exists(store, label)


def _opened(target: formats.Target) -> Store:
    """A zip cannot be asked anything before that."""
    return keys.waited_for(StorePath.open(formats.store(target), "")).store


def _local_path(target: formats.Target) -> Path | None:
    if type(target) is LocalStore:
        return target.root
    return None if isinstance(target, Store) or urls.is_url(target) else formats.path(target)


def _place(
    target: formats.Target, is_zarr: bool, reader: Reader, force: bool
) -> local.Place | keyed.Place | sessions.Place | uploads.Place:
    label = formats.label(target)
    if isinstance(target, Store) and target.read_only:
        raise Error(f"cannot write {label}: it is read-only", "invalid-config")
    if (path := _local_path(target)) is not None:
        return local.Place(path, reader.paths(), force)
    if not is_zarr:
        from . import uploads

        return uploads.Place(formats.writable(str(target)), force)
    store = _opened(target)
    return (sessions.Place if keys.is_icechunk(store) else keyed.Place)(store, label, force)


def _is_zarr(target: formats.Target, request: Request) -> bool:
    label, zarr_format = formats.label(target), request.zarr_format
    netcdf_format, netcdf_formats = request.netcdf_format, get_args(NetcdfFormat)
    if isinstance(target, Store):
        suffix = ".zarr"
    else:
        named = formats.writable(target) if urls.is_url(target) else formats.path(target)
        suffix = named.suffix.lower()
    if zarr_format not in (None, 2, 3):
        fault = f"the Zarr format is 2 or 3, not {zarr_format!r}"
    elif suffix != ".zarr" and (zarr_format or request.shards):
        wish = "a Zarr format" if zarr_format else "--shards"
        fault = f"{wish} needs an output named NAME.zarr, not {label}"
    elif suffix not in (".zarr", *formats.NETCDF_SUFFIXES):
        fault = f"the output {label} must be named NAME.zarr or NAME.nc (or .nc4, or .cdf)"
    elif netcdf_format not in (None, *netcdf_formats):
        fault = f"the netCDF format is one of {', '.join(netcdf_formats)}, not {netcdf_format!r}"
    elif netcdf_format and suffix == ".zarr":
        fault = f"a netCDF format needs an output named NAME.nc, not {label}"
    elif netcdf_format in netcdf3.FORMATS and request.chunks:
        fault = f"--chunks needs netCDF-4: the format {netcdf_format} has no chunks"
    elif zarr_format == 2 and request.shards:
        fault = "--shards needs Zarr 3: Zarr 2 has no shards"
    elif zarr_format == 2 and isinstance(target, Store) and keys.is_icechunk(target):
        fault = "Icechunk holds only Zarr 3"
    else:
        return suffix == ".zarr"
    raise Error(fault, "invalid-config")


@contextlib.contextmanager
def _naming(label: str) -> Iterator[None]:
    """A store's own errors do not say which store it is."""
    try:
        yield
    except Error as error:
        if error.kind != "io" or str(error).startswith("cannot "):
            raise
        raise Error(f"cannot write {label}: {error}", "io") from error
    except OSError as error:
        raise Error(f"cannot write {label}: {urls.scrubbed(str(error))}", "io") from None
