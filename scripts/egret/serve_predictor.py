"""Serves the Predictor of a file to the simulator. An answer is a number, an empty line, or what went wrong."""

import json
import math
import os
import runpy
import sys
import traceback
from numbers import Real
from pathlib import Path
from typing import TextIO

from egret.predictor import Predictor, Request
from egret.results import EgretError


def _load(file: str) -> Predictor:
    sys.path.insert(0, str(Path(file).resolve().parent))
    names = runpy.run_path(file, run_name="predictor")
    own = {value for value in names.values()
           if isinstance(value, type) and issubclass(value, Predictor) and value.__module__ == "predictor"}
    last = [kind for kind in own if not kind.__subclasses__()]
    if len(last) != 1:
        raise EgretError(f"{file}: it defines {len(last)} subclasses of egret.Predictor; it must define one")
    return last[0]()


def _answer(predictor: Predictor, job: Request) -> str:
    estimate: object = predictor.predict(job)
    if estimate is None:
        return ""
    if isinstance(estimate, Real) and 0 <= float(estimate) < math.inf:
        return repr(float(estimate))
    code = predictor.predict.__code__
    raise EgretError(f"{code.co_filename}:{code.co_firstlineno}: predict() gave {estimate!r} for job {job.id!r}; "
                     "return seconds, 0 or more, or None for its request")


def _with_place(error: BaseException, file: str) -> str:
    """The last line of the user's file that it passed through."""
    if isinstance(error, EgretError):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}"
    lines = [f":{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}"


def serve(file: str, questions: TextIO, answers: TextIO) -> None:
    waiting: dict[int, Request] = {}
    try:
        predictor = _load(file)
        for line in questions:
            lessons, number, fields = json.loads(line)
            for ended, run_time in lessons:
                predictor.learn(waiting.pop(ended), run_time)
            waiting[number] = Request(*fields)
            answers.write(_answer(predictor, waiting[number]) + "\n")
            answers.flush()
    except (Exception, SystemExit) as error:
        print(" ".join(_with_place(error, file).split()), file=answers, flush=True)
        questions.read()


if __name__ == "__main__":
    # What the user's code or its libraries print goes to standard error.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as channel:
        os.dup2(2, 1)
        serve(sys.argv[1], sys.stdin, channel)
