"""What the modules that the program runs as commands share."""

import sys
from collections.abc import Callable

from egret.results import EgretError


def exit_status(action: Callable[[], object]) -> int:
    """Does `action`. Bad input is one line and status 2, and a failed write one line and status 3."""
    try:
        action()
    except EgretError as error:
        print(f"egret: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"egret: {error.filename or 'the output'}: cannot write it ({error.strerror})", file=sys.stderr)
        return 3
    return 0
