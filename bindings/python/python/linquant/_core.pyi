from collections.abc import Callable, Sequence
from typing import Any, final

from numpy.typing import NDArray

from ._arrays import Elements, Stream
from ._decoding import Plan

HDF5_FILTER_ID: int
VERSION: str

@final
class Sandbox:
    def check_config(self, config: str) -> str: ...
    def resolve(
        self, config: str, dtype: str, own_fill: bytes | None
    ) -> tuple[str, list[bytes], bool, list[str]]: ...
    def hdf5_parameters(self, config: str) -> list[int]: ...
    def encode(self, config: str, array: Elements, threads: int) -> bytes: ...
    def decode(
        self,
        config: str | None,
        stream: Stream | str,
        threads: int,
        plan: Callable[[str, list[int]], Plan] | None = None,
    ) -> NDArray[Any]: ...
    def header(self, stream: Stream) -> tuple[str, list[int], str]: ...
    def check_room(self, stream: Stream, shape: list[int]) -> None: ...
    def inspect(self, stream: Stream) -> tuple[str, list[int], str, str]: ...
    def compare(
        self, config: str, a: Elements | Stream, b: Elements | Stream, threads: int
    ) -> tuple[str, list[str]]: ...
    def tune(
        self, config: str, array: Elements, pointwise: bool, threads: int
    ) -> tuple[str, list[str]]: ...

def run_command(arguments: Sequence[str], hdf5_plugins: str | None) -> int: ...
