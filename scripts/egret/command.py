"""What the modules that the program runs as commands share."""

from __future__ import annotations

import atexit
import gc
import logging
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from egret.results import EgretError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class UnfinishedError(EgretError):
    """The program, run in turn, ended with status 3: it could not write its output, or could not finish."""


def save_picture(figure: Figure, file: Path | IO[bytes]) -> None:
    """Undated, so that the same results give the same bytes, and with the mark that lets the program replace it."""
    mark = "Egret, with Matplotlib"
    metadata = {"png": {"Software": mark}, "svg": {"Creator": mark, "Date": None},
                "pdf": {"Creator": mark, "CreationDate": None}}
    image_format = file.suffix[1:].lower() if isinstance(file, Path) else "png"
    if isinstance(file, Path) and image_format not in metadata:
        raise EgretError(f"{file.name}: end the name in .png, .svg or .pdf")
    dots_per_inch = max(150, 1000 / figure.get_figwidth())  # A narrow figure is for print, which needs more.
    figure.savefig(file, format=image_format, dpi=dots_per_inch, metadata=metadata[image_format])


def _leave(number: int, _frame: object) -> None:
    """Unwinds, so that temporary files go. The terminal and the program may both send a signal."""
    for interruption in _INTERRUPTIONS:
        signal.signal(interruption, lambda *_: None)
    sys.exit(128 + number)


def exit_status(action: Callable[[], object]) -> int:
    """Does `action`. Bad input is one line and status 2, and a failed write one line and status 3."""
    # A library's warnings are for us, who see them with PYTHONWARNINGS=default.
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
    for interruption in _INTERRUPTIONS:
        if signal.getsignal(interruption) != signal.SIG_IGN:
            signal.signal(interruption, _leave)
    # A command is brief, and would spend a tenth of its time looking for garbage among its libraries' objects.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        action()
    except EgretError as error:
        print(f"egret: {error}", file=sys.stderr)
        return 3 if isinstance(error, UnfinishedError) else 2
    except OSError as error:
        print(f"egret: {error.filename or 'the output'}: cannot write it ({error.strerror})", file=sys.stderr)
        return 3
    return 0
