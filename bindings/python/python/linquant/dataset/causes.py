"""What a user is told when something goes wrong in the libraries below."""

import contextlib
import re
from collections.abc import Iterator

from .._error import CheckError, Error
from .formats.remote import urls

_HDF5 = r"(?:Unable to|Can't|Couldn't|Error) [\w ]+ \("
# What libraries say, and the same in a user's words.
_WORDINGS = (
    (r"\[(?:Errno|WinError) -?\d+\] | \(os error \d+\)", ""),
    # A draft stands for the output, whose name its hidden folder begins with.
    (r"(?<![^/\s'\"])\.([^/]{1,40})\.[0-9a-f]{8}\.partial(?:/(?:draft-\w+|replaced))?", r"\1"),
    (
        _HDF5 + r"truncated file: eof = (\d+),[^()]*stored_eof = (\d+)\)",
        r"the file is cut short: it has \1 of its \2 bytes",
    ),
    (_HDF5 + r"[^()]*metadata checksum[^()]*\)", "its metadata is damaged, and fails its checksum"),
    (
        _HDF5 + r"(?:filter returned failure|[^()]*Fletcher32|inflate\(\) failed)[^()]*\)",
        "a chunk is damaged: it fails its checksum, or does not decode",
    ),
    (_HDF5 + r"[^()]*error message = '([^']*)'[^()]*\)", r"\1"),
    (_HDF5 + r"((?:bad|wrong) [^()]*)\)", r"its metadata is damaged (\1)"),
    (r"NetCDF: HDF error", "its HDF5 structure is damaged, or is not that of netCDF-4"),
    (r"Error -\d+ while decompressing data: ", "a chunk is damaged: "),
)


@contextlib.contextmanager
def named() -> Iterator[None]:
    """Makes an `Error` of whatever is raised."""
    try:
        yield
    except (CheckError, ImportError):
        raise
    except Exception as error:
        message = of(error)
        if type(error) is Error and message == str(error):
            raise
        raise Error(message, _kind(error)) from _unless_secret(error)


def of(error: Exception) -> str:
    """Why something failed."""
    if isinstance(error, MemoryError):
        return "out of memory; try smaller chunks, or fewer --threads"
    if isinstance(error, OSError) and error.strerror:
        return plain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    if isinstance(error, KeyError):
        return plain(f"{error} is missing")
    return plain(str(error)) or "it failed with no reason given; PYTHONDEVMODE=1 shows where"


def plain(message: str) -> str:
    """With no secret, no hidden path, and none of a library's codes."""
    for pattern, wording in _WORDINGS:
        message = re.sub(pattern, wording, message)
    return urls.scrubbed(message)


def _kind(error: Exception) -> str:
    if isinstance(error, Error):
        return error.kind
    if isinstance(error, MemoryError):
        return "limit-exceeded"
    return "io" if isinstance(error, OSError) else "invalid-input"


def _unless_secret(error: Exception) -> Exception | None:
    """A traceback would show it."""
    cause: BaseException | None = error
    while cause is not None:
        if urls.scrubbed(str(cause)) != str(cause):
            return None
        cause = cause.__cause__
    return error
