"""What a manifest keeps of a chunk."""

from __future__ import annotations

import hashlib
from typing import Any

BYTES = 8


def of(content: Any) -> bytes:
    """Not a CRC: that of a stream which holds its own would depend on little but its length."""
    return hashlib.sha256(content).digest()[:BYTES]
