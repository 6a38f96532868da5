"""Harms a shrunk dataset, and tells what Zarr and libnetcdf then read."""

import json
import shutil
import warnings
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import xarray as xr
import zarr

import linquant.hdf5  # noqa: F401
from linquant import dataset

BOUNDS = {"t": {"abs_error": 0.05}, "sea/ice": {"abs_error": 0.01}}
CHUNKS = {"time": 2, "lat": 10}
LAYOUTS = {
    "2.zarr": {"zarr_format": 2},
    "3.zarr": {},
    "shards.zarr": {"shards": {"time": 4}},
    "4.nc": {},
}
VARIABLES = ("t", "count", "name", "time", "lat", "lon", "height", "sea/ice")


def original(path, days=range(20), shift=0.0):
    day, lat, lon = np.ix_(days, range(20), range(16))
    t = (280 + shift + np.sin(day * 7.1 + lat * 1.3 + lon * lon)).astype("f4")
    t[day[:, 0, 0] // 2 == 3] = np.nan  # Chunks of only fills.
    dims = ("time", "lat", "lon")
    root = xr.Dataset(
        {
            "t": (dims, t, {"units": "K", "long_name": "temperature"}),
            "count": (dims, (day * 400 + lat * 16 + lon).astype("i4"), {"comment": "exact"}),
            "name": ("time", np.array([f"day {each}" for each in days], object)),
            "height": ((), 2.0, {"units": "m"}),
        },
        {
            "time": ("time", np.array(days, "i4"), {"units": "days since 2020-01-01"}),
            "lat": ("lat", np.arange(20) * 2.5 - 20, {"units": "degrees_north"}),
            "lon": ("lon", np.arange(16) * 10.0, {"units": "degrees_east"}),
        },
        {"title": "weather"},
    )
    root.to_netcdf(path, unlimited_dims=["time"])
    with netCDF4.Dataset(path, "a") as file:
        sea = file.createGroup("sea")
        sea.source = "model"
        ice = sea.createVariable("ice", "f4", dims)
        ice.units, ice[:] = "1", np.cos(day + lat * 0.7 + lon * 3.3) ** 2
    return path


def shrunk(source, target, layout=None):
    options = LAYOUTS[layout or Path(target).name]
    dataset.shrink(source, target, BOUNDS, chunks=CHUNKS, **options)
    return Path(target)


def copied(path, target):
    shutil.rmtree(target, ignore_errors=True)
    return Path((shutil.copytree if path.is_dir() else shutil.copyfile)(path, target))


def seen(path):
    """Each node's attributes and values. What cannot be read is None, or is left out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if path.is_dir():
            return [_seen_by_zarr(path, consolidated) for consolidated in (False, True)]
        try:
            with netCDF4.Dataset(path) as file:
                file.set_auto_maskandscale(False)
                nodes = {"": file, "sea": file["sea"], **file.variables}
                nodes |= {f"sea/{name}": each for name, each in file["sea"].variables.items()}
                return [{name: (repr(it.__dict__), _values(it)) for name, it in nodes.items()}]
        except (OSError, AttributeError, KeyError):
            return [{}]


def _seen_by_zarr(path, consolidated):
    root = zarr.open_group(path, mode="r", use_consolidated=consolidated)
    nodes = {"": root, **dict(root.members(max_depth=None))}
    return {
        name: (json.dumps(dict(it.attrs), sort_keys=True), _values(it))
        for name, it in nodes.items()
    }


def _values(node):
    if not hasattr(node, "shape"):
        return ()
    try:
        values = np.asarray(node[...])
    except Exception:
        return None
    return values.tolist() if values.dtype.kind in "OT" else values.tobytes()


def harm(path, chance):
    """Returns the harm's name, the node, and the start of each chunk that it touched."""
    kind = str(chance.choice(["delete", "empty", "cut", "swap", "flip", "variable", "attribute"]))
    name = str(chance.choice([*VARIABLES, *["t"] * 3, *["", "sea"] * (kind == "attribute")]))
    do = _harm_store if path.is_dir() else _harm_file
    return kind, name, do(path, kind, name, chance) or []


def _spoilt(content, kind, chance):
    at = int(chance.integers(len(content)))
    flipped = bytes([content[at] ^ 1 << int(chance.integers(8))])
    return {"empty": b"", "cut": content[:at], "flip": content[:at] + flipped + content[at + 1 :]}[
        kind
    ]


def _edit(attrs, chance):
    own = sorted(name for name in attrs if name.islower() and name[0] != "_")
    if (way := chance.integers(3) if own else 0) == 2:
        del attrs[str(chance.choice(own))]
    else:
        attrs[str(chance.choice(own)) if way else "added"] = np.bytes_("edited").decode()


def _harm_store(path, kind, name, chance):
    if kind == "variable":
        return shutil.rmtree(path / name)
    if kind == "attribute":
        return _edit_json(path, name, chance)
    array = zarr.open_array(path / name, mode="r")
    unit = array.shards or array.chunks
    places = list(np.ndindex(*(-(-n // side) for n, side in zip(array.shape, unit, strict=True))))
    chosen = [places[at] for at in chance.permutation(len(places))[: 1 + (kind == "swap")]]
    files = [path / name / array.metadata.encode_chunk_key(each) for each in chosen]
    contents = [each.read_bytes() for each in files]
    if kind == "delete":
        files[0].unlink()
    else:
        new = contents[::-1] if kind == "swap" else [_spoilt(contents[0], kind, chance)]
        for file, content in zip(files, new, strict=True):
            file.write_bytes(content)
    return [[at * side for at, side in zip(each, unit, strict=True)] for each in chosen]


def _edit_json(path, name, chance):
    is_2, is_copy = (path / ".zgroup").exists(), bool(name) and chance.random() < 0.5
    if is_copy:
        file = path / (".zmetadata" if is_2 else "zarr.json")
    else:
        file = path / name / (".zattrs" if is_2 else "zarr.json")
    attrs = document = json.loads(file.read_text())
    if is_copy and is_2:
        attrs = document["metadata"][f"{name}/.zattrs"]
    elif is_copy:
        attrs = document["consolidated_metadata"]["metadata"][name]
    _edit(attrs if is_2 else attrs["attributes"], chance)
    file.write_text(json.dumps(document))


def _harm_file(path, kind, name, chance):
    with h5py.File(path, "r+") as file:
        node = file[name or "/"]
        if kind == "variable":
            del file[name]
            return None
        if kind == "attribute":
            return _edit(node.attrs, chance)
        if node.chunks is None or node.dtype.hasobject:
            at = tuple(int(chance.integers(n)) for n in node.shape)
            node[at] = "other" if node.dtype.hasobject else node[at] + 1
            return [[n - n % side for n, side in zip(at, node.chunks or node.shape, strict=True)]]
        places = [node.id.get_chunk_info(n) for n in range(node.id.get_num_chunks())]
        if kind == "delete" and node.maxshape[0] is None:
            length, start = len(node), max(each.chunk_offset[0] for each in places)
            node.resize(start, 0)
            node.resize(length, 0)
            return [list(each.chunk_offset) for each in places if each.chunk_offset[0] == start]
        chosen = [places[at] for at in chance.permutation(len(places))[: 1 + (kind == "swap")]]
        contents = [node.id.read_direct_chunk(each.chunk_offset)[1] for each in chosen]
        if kind == "swap":
            for each, content in zip(chosen, contents[::-1], strict=True):
                node.id.write_direct_chunk(each.chunk_offset, content)
    if kind != "swap":
        # As a failed copy leaves it: what did not arrive is zeros.
        content = _spoilt(contents[0], kind.replace("delete", "empty"), chance)
        with path.open("r+b") as raw:
            raw.seek(chosen[0].byte_offset)
            raw.write(content.ljust(len(contents[0]), b"\0"))
    return [list(each.chunk_offset) for each in chosen]


def verdict(target, **options):
    """The report of `check` alone, whether it passes or not."""
    try:
        return dataset.check(target, **options)
    except dataset.CheckError as failure:
        return failure.report
