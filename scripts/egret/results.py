"""Reads the folders that `egret run`, `compare` and `sweep` write."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
FLAGS = ("workload", "platform", "policy", "placement", "seed")
_BOOKKEEPING = ("status", "reason", "folder", "variant", "format_version")
_REPORT_OPTIONS = ("picture", "brief", "names", "by")  # Those that are no arguments of a Study.
EXACT_MARK = " (exact requests)"  # Most jobs ask for just their run time, so every policy knows the future.
_PLACING_POLICIES = ("extended-gradient", "plain-gradient", "random-choice", "sparrow", "all-knowing", "recorded")
_TEXT_COLUMNS = ("job_id", "workload_name", "final_state", "allocated_resources", "user", "queue", "node_class",
                 "partition", "account", "workload", "platform", "policy", "placement", "status", "reason",
                 "folder", "variant")


class EgretError(Exception):
    """Bad input, or a run that failed. The message is one line."""


def one_of(option: str, name: str, known: Collection[str]) -> str:
    if name in known:
        return name
    nearest = ", ".join(difflib.get_close_matches(name, known, cutoff=0))
    raise EgretError(f"{option}: these results have no {name!r} to offer there; " +
                     (f"the nearest: {nearest}" if nearest else "leave the option out"))


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise EgretError(f"{file}: cannot read it ({error}); run the simulation again") from error


def read_csv(file: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """One of Egret's CSV files, without the apostrophes that keep spreadsheets from reading names as formulas."""
    import pandas as pd

    try:
        frame = pd.read_csv(file, usecols=columns, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False,
                            na_values=[""], encoding_errors="replace", float_precision="round_trip", low_memory=False)
    except (OSError, ValueError) as error:
        raise EgretError(f"{file}: cannot read it ({error}); run the simulation again") from error
    for name in frame.select_dtypes(object).columns.difference(["allocated_resources"]):
        guarded = [cell for cell in frame[name].unique() if isinstance(cell, str) and cell.startswith("'")]
        if guarded:
            rows = frame[name].isin(guarded)
            frame.loc[rows, name] = frame.loc[rows, name].str[1:]
    return frame


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects as dotted names."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat.update(flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value})
    return flat


@dataclass
class Run:
    """The folder of one run. Each file is read when first asked for."""

    folder: Path
    label: str

    @cached_property
    def summary(self) -> dict[str, Any]:
        """summary.json, by dotted name."""
        return flatten(read_json(self.folder / "summary.json"))

    @cached_property
    def manifest(self) -> Any:
        return read_json(self.folder / "manifest.json")

    @cached_property
    def cluster(self) -> Any:
        return read_json(self.folder / "cluster.json")

    @cached_property
    def jobs(self) -> pd.DataFrame:
        if not self.has("jobs.csv"):
            raise EgretError(f"{self.folder}: it has no jobs.csv; run again without output.jobs=false")
        jobs = read_csv(self.folder / "jobs.csv")
        if "measured" not in jobs:  # The first results had neither column, and took the run time for the time alone.
            warmup = self.manifest["parameters"].get("workload.warmup") if self.has("manifest.json") else 0
            jobs["bounded_slowdown"] = (jobs.turnaround_time / jobs.execution_time.clip(lower=10)).clip(lower=1)
            jobs["measured"] = (jobs.submission_time >= jobs.submission_time.min() + (warmup or 0)).astype(int)
        return jobs

    @cached_property
    def earlier_attempts(self) -> pd.DataFrame:
        """A row like those of `jobs` for each attempt after which its job was queued again, or changed its size."""
        return read_csv(self.folder / "attempts.csv") if self.has("attempts.csv") else self.jobs.iloc[:0]

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """Every time that a job held cores: `jobs`, then `earlier_attempts`. `is_lost` marks work that was not kept."""
        import pandas as pd

        earlier = self.earlier_attempts
        if not len(earlier):
            return self.jobs.assign(is_lost=False)
        is_lost = earlier.final_state.isin(["REQUEUED_NODE_FAILED", "REQUEUED_STOPPED"])
        of_job = self.jobs.drop_duplicates("job_id").set_index("job_id").bounded_slowdown
        slowdown = earlier.job_id.map(of_job).fillna(earlier.bounded_slowdown)
        return pd.concat([self.jobs.assign(is_lost=False), earlier.assign(is_lost=is_lost, bounded_slowdown=slowdown)],
                         ignore_index=True)

    @property
    def table_names(self) -> list[str]:
        """Of its CSV files."""
        return sorted(file.stem for file in self.folder.glob("*.csv") if self.has(file.name))

    def table(self, name: str) -> pd.DataFrame:
        """`attempts` has no rows if every job ran in one."""
        if name in ("jobs", "attempts"):
            return self.jobs if name == "jobs" else self.earlier_attempts
        return read_csv(self.folder / f"{name}.csv")

    def has(self, file_name: str) -> bool:
        """Whether the run wrote it. A user's own may lie in the folder too, so a manifest has the last word."""
        if not (self.folder / file_name).is_file():
            return False
        if file_name == "manifest.json" or not self.has("manifest.json"):
            return True
        return file_name in self.manifest["result_files"]


class _FrameRun(Run):
    """A run of which only the frame that egret.run() returned is left."""

    def __init__(self, jobs: pd.DataFrame) -> None:
        summary = jobs.attrs["summary"]
        super().__init__(Path(), with_trials(summary["policy"], summary) + exact_mark(summary))
        vars(self).update(jobs=jobs, summary=summary, cluster=jobs.attrs["cluster"])

    def has(self, file_name: str) -> bool:
        return file_name == "jobs.csv"


def _with_true_placements(table: pd.DataFrame) -> pd.DataFrame:
    """Where placements are told apart, a policy that finds its own nodes has none, whatever its flag says."""
    if "placement" not in table or table.placement.nunique() < 2:
        return table
    return table.assign(placement=table.placement.mask(table.policy.str.split(":").str[0].isin(_PLACING_POLICIES)))


class Results:
    """A run, a comparison or a sweep: its folder, or the frame that Egret returned."""

    kind: Literal["run", "comparison", "sweep"]

    def __init__(self, folder: str | os.PathLike[str] | pd.DataFrame) -> None:
        self.known_names: dict[str, None] = {}  # All that label() was given.
        if not isinstance(folder, str | os.PathLike):
            self._take_frame(folder)
            return
        self.folder = Path(folder)
        if (self.folder / "summary.json").is_file():
            self.kind = "run"
        elif not (self.folder / "summary.csv").is_file():
            raise EgretError(f"{folder}: no summary.json or summary.csv here; name the --out folder of a run, "
                             "a comparison or a sweep")
        else:
            by_policy = not (self.folder / "sweep.json").exists() and any(self.folder.glob("*/manifest.json"))
            self.kind = "comparison" if by_policy else "sweep"

    def _take_frame(self, frame: pd.DataFrame) -> None:
        self.folder = Path()
        if "cluster" in frame.attrs:
            self.kind = "run"
            vars(self).update(spec={}, runs=[_FrameRun(frame)])
        elif {"status", "format_version"} <= set(frame):
            self.kind = frame.attrs.get("kind", "sweep")
            vars(self).update(spec=frame.attrs.get("spec", {}), runs=[],
                              table=_with_true_placements(frame.reset_index(drop=True)))
        else:
            raise EgretError("this frame is not one that egret.run, compare or sweep returned; give the folder")

    @cached_property
    def spec(self) -> dict[str, Any]:
        """The spec of a sweep, or of an experiment. Empty for the other kinds."""
        files = [file for name in ("sweep.json", "spec.json") if (file := self.folder / name).is_file()]
        return dict(read_json(files[0])) if files and self.kind == "sweep" else {}

    @cached_property
    def study_options(self) -> dict[str, Any]:
        """How the report reads a sweep: the arguments of egret.study.Study."""
        return {name: value for name, value in self.spec.get("report", {}).items() if name not in _REPORT_OPTIONS}

    @cached_property
    def names(self) -> dict[str, str]:
        """What the report calls a policy, any other series or the numeric axis, in place of its own name."""
        return dict(self.spec.get("report", {}).get("names", {}))

    @cached_property
    def breakdowns(self) -> list[str]:
        """The kinds of job that the report is asked to tell apart. Empty: it chooses."""
        return list(self.spec.get("report", {}).get("by", []))

    @property
    def chosen_metrics(self) -> list[str]:
        """Those that the report is asked to show. Empty: it chooses."""
        chosen = self.study_options.get("metric", [])
        names = [chosen] if isinstance(chosen, str) else chosen
        return [one_of("metric", name, self.metrics) for name in dict.fromkeys(names)]

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per run: what it was given, its `status`, then its metrics."""
        import pandas as pd

        if self.kind == "run":
            summary = self.runs[0].summary
            table = pd.DataFrame([{"workload": summary["workload"], "policy": summary["policy"], "status": "ok",
                                   **summary}])
        else:
            table = read_csv(self.folder / "summary.csv")
        if not {"status", "format_version"} <= set(table) or (table.format_version != FORMAT_VERSION).any():
            raise EgretError(f"{self.folder}: its summary is not in version {FORMAT_VERSION} of Egret's format; "
                             "upgrade Egret, or run it again")
        return _with_true_placements(table)

    @property
    def keys(self) -> list[str]:
        """The columns that say what a run was given."""
        return list(self.table.columns[:self.table.columns.get_loc("status")])

    @cached_property
    def axes(self) -> list[str]:
        """The keys that differ between runs."""
        return [key for key in self.keys if self.table[key].nunique(dropna=False) > 1]

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.table.select_dtypes("number") if name not in (*self.keys, *_BOOKKEEPING)]

    @cached_property
    def finished(self) -> pd.DataFrame:
        return self.table[self.table.status == "ok"]

    @cached_property
    def variants(self) -> pd.Series:
        """Each row's policy with its own settings, as the user wrote it."""
        rows = self.table
        usual = rows.folder.fillna(rows.policy) if self.kind == "comparison" else rows.policy
        return rows.variant.fillna(usual) if "variant" in rows else usual

    @property
    def site_policy(self) -> str | None:
        """The policy that the site itself runs, if its files tell."""
        files = self.table.filter(["workload", "platform"]).stack().astype(str)
        return "slurm" if files.str.contains(r"\.conf$|sacct").any() else None

    def usual(self, names: Collection[str]) -> str:
        """Which of these policies, or values of an axis, the others are compared with."""
        choices = (self.site_policy, "easy", "direct", "default", *(name for name in names if name != "recorded"))
        return next((name for name in choices if name is not None and name in names), "recorded")

    def label(self, name: str, run: dict[str, Any]) -> str:
        """What the report calls the run that has this name."""
        self.known_names[name] = None
        return (self.names.get(name) or with_trials(name, run)) + exact_mark(run)

    @property
    def by_policy(self) -> pd.DataFrame:
        """The finished rows of a run or a comparison, where `policy` includes the policy's own settings."""
        rows = self.finished
        return rows.assign(policy=list(map(self.label, self.variants[rows.index], rows.to_dict("records"))))

    @cached_property
    def labels(self) -> dict[str, str]:
        """Of the finished rows of a run or a comparison, by variant."""
        return dict(zip(self.variants[self.finished.index], self.by_policy.policy))

    @cached_property
    def runs(self) -> list[Run]:
        """The runs that finished and whose files are kept, in the table's order."""
        if self.kind == "run":
            summary = flatten(read_json(self.folder / "summary.json"))
            return [Run(self.folder, self.label(str(summary["policy"]), summary))]
        rows = self.finished.dropna(subset=["folder"])
        records = rows.to_dict("records")
        names = self.variants[rows.index] if self.kind == "comparison" else [
            describe({axis: row[axis] for axis in self.axes or ["policy"]}) for row in records]
        return [Run(self.folder / row["folder"], self.label(name, row)) for name, row in zip(names, records)]


def with_trials(name: str, run: dict[str, Any]) -> str:
    """Marks the name of a run that made trials, since its figures assume that jobs can start over.

    `run["panel"]` is any text that stands beside the name, and may say it already.
    """
    made_trials = run.get("trials.wasted_share", -1) >= 0
    return f"{name} (trials)" if made_trials and "policy.trials=" not in name + run.get("panel", "") else name


def exact_mark(run: dict[str, Any]) -> str:
    return EXACT_MARK if run.get("exact_request_share", 0) > 0 else ""


def value_text(value: Any) -> str:
    """An axis value. An empty cell means that the run left it at its default."""
    if isinstance(value, float):
        return "default" if value != value else f"{value:.12g}"
    return {"True": "true", "False": "false"}.get(str(value), str(value))


def describe(values: dict[str, Any]) -> str:
    """Such as "easy, workload.load=0.9": names speak for themselves, numbers need their key.

    Keys that the run left unset are not named, except the first where it set none.
    """
    given = [(key, value) for key, value in values.items() if value == value]
    return ", ".join(value_text(value) if key in FLAGS and key != "seed" else f"{key}={value_text(value)}"
                     for key, value in given or list(values.items())[:1])
