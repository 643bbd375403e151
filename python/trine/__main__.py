"""The `trine` command. It runs in this process, so it finds the libraries that a Python program would."""

import signal
import sys

from . import _core


def main() -> int:
    # Python's own handling would wait until the whole command had ended.
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    return _core.run_command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
