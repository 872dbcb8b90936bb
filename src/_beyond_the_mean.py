"""Start the command `beyond-the-mean`.

This lies outside `helpers`, which takes a second to import, so that an interruption in
that second ends as quietly as a later one.
"""

import signal
import sys
from typing import Any


def _interrupt(*_: Any) -> None:
    raise KeyboardInterrupt


def main() -> None:
    """Run the command. SIGTERM acts as Ctrl-C, so that workers and drafts go too."""
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        from helpers._report import command

        command.main()
    except (KeyboardInterrupt, ImportError) as error:
        # A compiled module that is interrupted as it loads gives an ImportError.
        causes = error, error.__cause__, error.__context__
        if not any(isinstance(cause, KeyboardInterrupt) for cause in causes):
            raise
        print("Stopped. Any earlier files are as they were.", file=sys.stderr)
        sys.exit(130)
