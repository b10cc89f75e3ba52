"""`egret run` and `egret sweep` as functions that return pandas frames."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from egret import frames
from egret.policy import Policy
from egret.results import EgretError, Results

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]
_EXIT_UNFINISHED = 3


def program() -> str:
    """$EGRET_PROGRAM, else the program that this package was installed or built with, else the one on PATH."""
    package = Path(__file__).parent
    nearby = os.pathsep.join([str(package / "../../../../bin"), str(package / "../../build/bin")])
    found = os.environ.get("EGRET_PROGRAM") or shutil.which("egret", path=nearby) or shutil.which("egret")
    if not found:
        raise EgretError("cannot find the program egret; put it on PATH, or name it in EGRET_PROGRAM")
    return found


def load(folder: PathLike, table: Literal["jobs", "summary"] | None = None) -> pd.DataFrame:
    """The jobs of a run, or one row per run of a comparison or a sweep. `table` asks for either from any folder."""
    import pandas as pd

    results = Results(folder)
    is_run = results.kind == "run"
    if table not in ("jobs", "summary", None):
        raise EgretError(f"unknown table {table!r}; ask for 'jobs' or 'summary'")
    if table == "summary" or (table is None and not (is_run and results.runs[0].has("jobs.csv"))):
        return results.table
    if is_run:
        results.runs[0].jobs.attrs["summary"] = results.runs[0].summary
        return results.runs[0].jobs
    given = results.finished[results.keys].to_dict("records")
    return pd.concat([one.jobs.assign(**keys) for one, keys in zip(results.runs, given)], ignore_index=True)


def run(workload: PathLike | pd.DataFrame, *, platform: PathLike | None = None,
        policy: str | Policy | type[Policy] = "easy", placement: str = "direct", seed: int = 1,
        set: Mapping[str, Any] | None = None, out: PathLike | None = None,
        mapping: PathLike | Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Simulates, and returns the jobs with the metrics in `attrs["summary"]`. Without `out`, no file is kept."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        folder = Path(scratch, "run") if out is None else out
        workload, set = _as_files(workload, mapping, set or {}, Path(scratch))
        flags = {"workload": workload, "platform": platform, "placement": placement, "seed": seed, "out": folder,
                 "policy": policy if isinstance(policy, str) else "external"}
        command = [program(), "run", *(f"--{flag}={value}" for flag, value in flags.items() if value is not None),
                   *(f"--set={name}={value}" for name, value in set.items() if value is not None)]
        if isinstance(policy, str):
            _report(_call(command))
        else:
            _report(_call_serving(command, policy() if isinstance(policy, type) else policy))
        return load(folder)


def sweep(spec: PathLike | Mapping[str, Any], out: PathLike | None = None, *, jobs: int | None = None,
          timeout: float | None = None) -> pd.DataFrame:
    """Runs a spec, given as a file or a dict, and returns one row per run. A failed run is a row, and a warning."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        folder = Path(scratch if out is None else out)
        flags = {"out": folder, "jobs": jobs, "timeout": timeout}
        text = json.dumps(spec, default=_as_json) if isinstance(spec, Mapping) else None
        done = _call([program(), "sweep", *(f"--{flag}={value}" for flag, value in flags.items() if value is not None),
                      "--", "-" if text else str(spec)], input=text)
        _report(done, tolerated=done.returncode == _EXIT_UNFINISHED and (folder / "summary.csv").is_file())
        return load(folder)


def _as_files(workload: PathLike | pd.DataFrame, mapping: PathLike | Mapping[str, Any] | None,
              settings: Mapping[str, Any], scratch: Path) -> tuple[PathLike, Mapping[str, Any]]:
    """The workload's file, and the settings with that of its mapping."""
    mapping = mapping or settings.get("workload.mapping")
    if not isinstance(workload, str | os.PathLike):
        mapping = mapping or frames.own_mapping(workload)
        (scratch / "frame.csv").write_text(frames.csv_text(workload), encoding="utf-8")
        workload = scratch / "frame.csv"
    if isinstance(mapping, Mapping):
        (scratch / "mapping.json").write_text(json.dumps(mapping))
        mapping = scratch / "mapping.json"
    return workload, {**settings, "workload.mapping": mapping}


def _as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Policy | type):
        raise EgretError("a sweep runs a Python policy from its file: use the policy 'external' and external.program")
    return value.tolist() if hasattr(value, "tolist") else list(value)  # NumPy's values, and ranges.


def _call(command: list[str], input: str | None = None, **options: Any) -> subprocess.CompletedProcess[str]:
    with subprocess.Popen(command, stdin=None if input is None else subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, errors="replace", **options) as process:
        try:
            output, errors = process.communicate(input)
        except BaseException:
            process.terminate()  # subprocess.run would kill it, which leaves its partial folder.
            process.wait()
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def _call_serving(command: list[str], policy: Policy) -> subprocess.CompletedProcess[str]:
    """Serves the policy from a thread of this process, so that it keeps its state and a hang cannot block us."""
    ours, theirs = socket.socketpair()
    errors: list[BaseException] = []

    def serve() -> None:
        try:
            with ours, ours.makefile("r", encoding="utf-8") as events, ours.makefile("w", encoding="utf-8") as answers:
                policy.converse(events, answers)
        except ConnectionResetError:
            pass  # The simulator stopped, and says why.
        except BaseException as error:
            errors.append(error)

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    with theirs:
        done = _call(command, pass_fds=[theirs.fileno()],
                     env=os.environ | {"EGRET_POLICY_SOCKET": str(theirs.fileno())})
    server.join(timeout=None if done.returncode == 0 else 1)
    if errors:
        raise errors[0]
    return done


def _report(done: subprocess.CompletedProcess[str], tolerated: bool = False) -> None:
    """A failure raises. Anything else that the program said on standard error becomes a warning."""
    message = done.stderr.strip().removeprefix("egret: ")
    if done.returncode != 0 and not tolerated:
        raise EgretError(message or f"egret ended with status {done.returncode}")
    if message:
        warnings.warn(message, stacklevel=3)
