"""What a user is told when something goes wrong in the libraries below."""

import contextlib
from collections.abc import Iterator

from .._error import CheckError, Error
from .formats.remote import urls


@contextlib.contextmanager
def named() -> Iterator[None]:
    """Makes an `Error` of whatever is raised."""
    try:
        yield
    except (CheckError, ImportError):
        raise
    except Error as error:
        if (clean := urls.scrubbed(str(error))) == str(error):
            raise
        raise Error(clean, error.kind) from None
    except MemoryError as error:
        raise Error("out of memory; try smaller chunks", "limit-exceeded") from error
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        raise Error(urls.scrubbed(cause or str(error)), "io") from _unless_secret(error)
    except Exception as error:
        raise Error(urls.scrubbed(f"{type(error).__name__}: {error}")) from _unless_secret(error)


def _unless_secret(cause: Exception) -> Exception | None:
    """A traceback would show it."""
    return cause if urls.scrubbed(str(cause)) == str(cause) else None
