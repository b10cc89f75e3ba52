"""The commands that simulate, as functions that return pandas frames."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from egret.inputs import Document, Files, as_json
from egret.policy import Agent, Policy, Served
from egret.results import EgretError, Results, one_of, read_json

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]
_EXIT_UNFINISHED = 3


def program() -> str:
    """$EGRET_PROGRAM, else the program that this package was installed or built with, else the one on PATH."""
    package = Path(__file__).parent
    if (package / "home").is_dir():  # pip put it there, beside the libraries that reports need.
        os.environ.setdefault("EGRET_PYTHON", sys.executable)
    nearby = os.pathsep.join(str(package / folder) for folder in ("home/bin", "../../../../bin", "../../build/bin"))
    found = os.environ.get("EGRET_PROGRAM") or shutil.which("egret", path=nearby) or shutil.which("egret")
    if not found:
        raise EgretError("cannot find the program egret; put it on PATH, or name it in EGRET_PROGRAM")
    return found


def main() -> None:
    """The command `egret` of a pip installation."""
    os.execv(program(), ["egret", *sys.argv[1:]])


def load(folder: PathLike, table: str | None = None) -> pd.DataFrame:
    """The jobs of a run, or one row per run of a comparison or a sweep.

    `table` asks any folder for "summary", or for a table of its runs by the file's name: "jobs", "attempts" and so on.
    """
    import pandas as pd

    results = Results(folder)
    is_run = results.kind == "run"
    table = (table or ("jobs" if is_run and results.runs[0].has("jobs.csv") else "summary")).removesuffix(".csv")
    if is_run and table == "summary":
        return results.table
    if table not in ("summary", "jobs", "attempts"):
        one_of("table", table, {"summary", "attempts", *(name for one in results.runs for name in one.table_names)})
    if is_run:
        frame = results.runs[0].table(table)
        if table == "jobs":
            frame.attrs.update(summary=results.runs[0].summary, cluster=results.runs[0].cluster)
        return frame
    rows = results.table.assign(variant=results.variants)
    if table == "summary":
        rows.attrs.update(kind=results.kind, spec=results.spec)
        return rows
    if not results.runs:
        raise EgretError(f"{folder}: it holds only the summary of its runs; run them again for their {table}")
    given = rows.loc[results.finished.index, [*results.keys, "variant"]].to_dict("records")
    return pd.concat([one.table(table).assign(**keys) for one, keys in zip(results.runs, given)
                      if table in ("jobs", "attempts", *one.table_names)], ignore_index=True)


def _flags(values: Mapping[str, Any]) -> list[str]:
    return [f"--{flag}={value}" for flag, value in values.items() if value is not None]


def _run_flags(files: Files, workload: PathLike | pd.DataFrame, platform: Document | None, placement: str, seed: int,
               set: Mapping[str, Any] | None, mapping: Document | None) -> list[str]:
    log, settings = files.workload(workload, mapping, set or {})
    return _flags({"workload": log, "platform": files.value("platform", platform), "placement": placement, "seed": seed,
                   **{f"set={name}": value for name, value in settings.items()}})


def simulate(workload: PathLike | pd.DataFrame, out: PathLike, *, platform: Document | None = None,
             policy: str | Served | type[Policy] = "easy", placement: str = "direct", seed: int = 1,
             set: Mapping[str, Any] | None = None, mapping: Document | None = None) -> None:
    """As run(), but it only writes the folder."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        name = policy if isinstance(policy, str) else "agent" if isinstance(policy, Agent) else "external"
        command = [program(), "run", f"--policy={name}", f"--out={out}",
                   *_run_flags(Files(Path(scratch)), workload, platform, placement, seed, set, mapping)]
        if isinstance(policy, str):
            _report(_call(command))
        else:
            _report(_call_serving(command, policy() if isinstance(policy, type) else policy))


def run(workload: PathLike | pd.DataFrame, *, platform: Document | None = None,
        policy: str | Served | type[Policy] = "easy", placement: str = "direct", seed: int = 1,
        set: Mapping[str, Any] | None = None, out: PathLike | None = None,
        mapping: Document | None = None) -> pd.DataFrame:
    """Simulates, and returns the jobs with the metrics in `attrs["summary"]`. Without `out`, no file is kept."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        folder = Path(scratch, "run") if out is None else out
        simulate(workload, folder, platform=platform, policy=policy, placement=placement, seed=seed, set=set,
                 mapping=mapping)
        return load(folder)


def compare(workload: PathLike | pd.DataFrame, policies: Sequence[str], *, platform: Document | None = None,
            placement: str = "direct", seed: int = 1, set: Mapping[str, Any] | None = None,
            out: PathLike | None = None, mapping: Document | None = None) -> pd.DataFrame:
    """Returns one row per policy. A failed run is a row, and a warning."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        folder = Path(scratch, "comparison") if out is None else Path(out)
        names = [policies] if isinstance(policies, str) else policies
        return _table_of([program(), "compare", "--no-report", f"--out={folder}", f"--policies={','.join(names)}",
                          *_run_flags(Files(Path(scratch)), workload, platform, placement, seed, set, mapping)], folder)


def sweep(spec: Document, out: PathLike | None = None, *, jobs: int | None = None,
          timeout: float | None = None) -> pd.DataFrame:
    """Runs a spec, given as a file or a dict, and returns one row per run. A failed run is a row, and a warning."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        folder = Path(scratch, "sweep") if out is None else Path(out)
        name, text = _spec_input(spec, Files(Path(scratch)))
        flags = _flags({"out": folder, "jobs": jobs, "timeout": timeout})
        return _table_of([program(), "sweep", "--no-report", *flags, "--", name],
                         folder, text)


def tune(spec: Document, out: PathLike | None = None, *, jobs: int | None = None) -> dict[str, Any]:
    """Returns tuned.json."""
    with tempfile.TemporaryDirectory(prefix="egret-") as scratch:
        folder = Path(scratch, "tuning") if out is None else Path(out)
        name, text = _spec_input(spec, Files(Path(scratch)))
        done = _call([program(), "tune", *_flags({"out": folder, "jobs": jobs}), "--", name], input=text)
        done.stderr = "".join(line for line in done.stderr.splitlines(True) if not line.startswith("generation "))
        _report(done, depth=1)
        return dict(read_json(folder / "tuned.json"))


def _spec_input(spec: Document, files: Files) -> tuple[str, str | None]:
    """The name to give, and the standard input."""
    return ("-", json.dumps(files.spec(spec), default=as_json)) if isinstance(spec, Mapping) else (str(spec), None)


def _table_of(command: list[str], folder: Path, input: str | None = None) -> pd.DataFrame:
    done = _call(command, input=input)
    has_table = "Results are in" in done.stdout or "Summary:" in done.stdout  # Else the folder's is an earlier one.
    _report(done, tolerated=done.returncode == _EXIT_UNFINISHED and has_table)
    return load(folder)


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


def _call_serving(command: list[str], policy: Served) -> subprocess.CompletedProcess[str]:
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


def _report(done: subprocess.CompletedProcess[str], tolerated: bool = False, depth: int = 2) -> None:
    """A failure raises. Anything else on standard error becomes a warning, for the user who is `depth` calls up."""
    message = done.stderr.strip().removeprefix("egret: ")
    if done.returncode != 0 and not tolerated:
        raise EgretError(message or f"egret ended with status {done.returncode}")
    if message:
        warnings.warn(message, stacklevel=depth + 2)
