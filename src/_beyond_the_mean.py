"""Start the command `beyond-the-mean`.

This lies outside `helpers`, which takes a second to import, so that an interruption in
that second ends as quietly as a later one.
"""

import signal
import sys
from typing import Any


def main() -> None:
    """Run the command. SIGTERM acts as Ctrl-C, so that workers and drafts go too."""
    interrupted = False

    def interrupt(*_: Any) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    # A module that is interrupted as it loads may raise any error in place of
    # KeyboardInterrupt, or none. So the flag decides, and not the error's type.
    try:
        from helpers._report import command

        if interrupted:
            raise KeyboardInterrupt
        command.main()
    except BaseException:
        if not interrupted:
            raise
        print("Stopped. Any earlier files are as they were.", file=sys.stderr)
        sys.exit(130)
