"""`linquant dataset` as a process: its messages, exit codes and signals."""

import gc
import json
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from types import FrameType

from .._error import CheckError, Error, printable
from . import options

_STOPS = [getattr(signal, s) for s in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, s)]


class _Stopped(KeyboardInterrupt):
    """A signal, raised so that the draft is removed on the way out."""


def _stop(number: int, _: FrameType | None) -> None:
    # A second signal ends the process at once, should the cleaning hang.
    for each in _STOPS:
        if signal.getsignal(each) is _stop:
            signal.signal(each, signal.SIG_DFL)
    raise _Stopped(number)


def _tell(label: str, message: object) -> None:
    print(f"{label}: {printable(str(message))}", file=sys.stderr)


def _run(arguments: Sequence[str]) -> int:
    keywords = options.parse(arguments)
    command, as_json = keywords.pop("command"), keywords.pop("json")
    if command == "check":
        keywords["ssim"] = as_json  # The text does not show it.
    # Only now, so that help and mistakes are quick. The collector would search these modules for
    # garbage as they load, during the run and again on exit.
    gc.disable()
    from .. import dataset
    from ..dataset import auditing, describing, trees, tuning
    from ..dataset.report import text

    gc.freeze()
    gc.enable()

    with warnings.catch_warnings(record=True) as caught:
        try:
            report = getattr(dataset, command)(**keywords, progress=sys.stderr.isatty())
        except CheckError as failure:
            report = failure.report
    report["notes"] += dict.fromkeys(str(each.message) for each in caught)
    for note in report["notes"]:
        _tell("note", note)
    of_check = text.of_check if "target" in keywords else auditing.text
    layouts = {"tune": tuning.text, "check": of_check, "info": describing.text}
    is_tree = keywords.get("each") or keywords.get("in_place")
    lay_out = trees.text if is_tree else layouts.get(command, text.of_copy)
    print(json.dumps(report, indent=2) if as_json else lay_out(report), flush=True)
    for fault in report.get("failures", ()):
        _tell("error", fault)
    return 1 if report.get("failures") else 0


def main(arguments: Sequence[str]) -> int:
    """Runs what follows `linquant dataset`, and returns the exit status."""
    for number in _STOPS:
        # `nohup` and a shell's background jobs ignore signals on purpose.
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        return _run(arguments)
    except _Stopped as stop:
        # Dying of the signal tells a shell's loop to stop too.
        signal.raise_signal(stop.args[0])
    except BrokenPipeError:
        # Python would otherwise complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        cure = "install the extra: pip install 'linquant[datasets]'"
        _tell("error", f"`linquant dataset` needs {package}; {cure}")
    except (Error, OSError) as error:
        if sys.flags.dev_mode:
            raise
        _tell("error", getattr(error, "strerror", None) or error)
        return 2 if isinstance(error, Error) and error.kind == "invalid-config" else 1
    return 1
