"""What a manifest keeps of a chunk."""

from __future__ import annotations

from typing import Any

import xxhash

BYTES = 8


def of(content: Any) -> bytes:
    """Not a CRC: that of a stream which holds its own would depend on little but its length."""
    return xxhash.xxh3_64_digest(content)
