"""An array's codecs, as its metadata names them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..protocols import Codecs

_OURS = "linquant"


def of(array: Any) -> Codecs:
    metadata = array.metadata.to_dict()
    if metadata["zarr_format"] == 2:
        listed = [*(metadata["filters"] or ()), metadata["compressor"]]
        configs = (it if isinstance(it, dict) else it.get_config() for it in listed if it)
        chain = [(each["id"], each) for each in configs]
    else:
        chain = list(_within_shards(metadata["codecs"]))
    ours = next((dict(config) for name, config in chain if _OURS in name), None)
    return Codecs(tuple(name for name, _ in chain if name != "bytes"), ours)


def _within_shards(codecs: Any) -> Iterator[tuple[str, Any]]:
    for codec in codecs:
        config = codec.get("configuration", {})
        if codec["name"] == "sharding_indexed":
            yield from _within_shards(config["codecs"])
        else:
            yield codec["name"], config
