"""The `linquant` command."""

import signal
import sys

from . import _core, _folders


def main() -> int:
    """Runs the command line and returns its exit status."""
    # Python's handler would wait for the command to end before it acted on Ctrl-C.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    outcome = _core.run_command(["linquant", *sys.argv[1:]], _folders.HDF5_PLUGINS)
    if isinstance(outcome, int):
        return outcome
    from ._cli import command

    return command.main(outcome)


if __name__ == "__main__":
    sys.exit(main())
