"""Reads the folders that `egret run`, `compare` and `sweep` write."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
FLAGS = ("workload", "platform", "policy", "placement", "seed")
_BOOKKEEPING = ("status", "reason", "folder", "format_version")
_TEXT_COLUMNS = ("job_id", "workload_name", "final_state", "allocated_resources", "user", "queue", "node_class",
                 "partition", "account", "workload", "platform", "policy", "placement", "status", "reason",
                 "folder")


class EgretError(Exception):
    """Bad input, or a run that failed. The message is one line."""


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
        return read_csv(self.folder / "jobs.csv")

    @cached_property
    def lost_attempts(self) -> pd.DataFrame:
        """A row like those of `jobs` for each attempt after which its job was queued again."""
        return read_csv(self.folder / "attempts.csv") if self.has("attempts.csv") else self.jobs.iloc[:0]

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """Every time that a job held cores: `jobs`, then `lost_attempts`."""
        import pandas as pd

        return pd.concat([self.jobs, self.lost_attempts], ignore_index=True) if len(self.lost_attempts) else self.jobs

    def has(self, file_name: str) -> bool:
        return (self.folder / file_name).is_file()


class Results:
    """A run, a comparison or a sweep."""

    kind: Literal["run", "comparison", "sweep"]

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if (self.folder / "summary.json").is_file():
            self.kind = "run"
        elif not (self.folder / "summary.csv").is_file():
            raise EgretError(f"{folder}: no summary.json or summary.csv here; name the --out folder of a run, "
                             "a comparison or a sweep")
        else:
            by_policy = not (self.folder / "sweep.json").exists() and any(self.folder.glob("*/manifest.json"))
            self.kind = "comparison" if by_policy else "sweep"

    @cached_property
    def spec(self) -> dict[str, Any]:
        """The spec of a sweep, or of an experiment. Empty for the other kinds."""
        files = [file for name in ("sweep.json", "spec.json") if (file := self.folder / name).is_file()]
        return dict(read_json(files[0])) if files and self.kind == "sweep" else {}

    @cached_property
    def study_options(self) -> dict[str, Any]:
        """How the report reads a sweep: the arguments of egret.study.Study."""
        return {name: value for name, value in self.spec.get("report", {}).items() if name not in ("picture", "brief")}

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
        return table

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

    @property
    def by_policy(self) -> pd.DataFrame:
        """The finished rows of a run or a comparison, where `policy` includes the policy's own settings."""
        rows = self.finished
        names = rows.folder.fillna(rows.policy) if self.kind == "comparison" else rows.policy
        return rows.assign(policy=list(map(with_trials, names, rows.to_dict("records"))))

    @cached_property
    def runs(self) -> list[Run]:
        """The runs that finished and whose files are kept, in the table's order."""
        if self.kind == "run":
            summary = flatten(read_json(self.folder / "summary.json"))
            return [Run(self.folder, with_trials(str(summary["policy"]), summary))]
        rows = self.finished.dropna(subset=["folder"]).to_dict("records")
        if self.kind == "comparison":
            return [Run(self.folder / row["folder"], with_trials(row["folder"], row)) for row in rows]
        return [Run(self.folder / row["folder"],
                    with_trials(describe({axis: row[axis] for axis in self.axes or ["policy"]}), row)) for row in rows]


def with_trials(name: str, run: dict[str, Any]) -> str:
    """Marks the name of a run that made trials, since its figures assume that jobs can start over."""
    made_trials = run.get("trials.wasted_share", -1) >= 0
    return f"{name} (trials)" if made_trials and "policy.trials=" not in name else name


def value_text(value: Any) -> str:
    """An axis value. An empty cell means that the run left it at its default."""
    if isinstance(value, float):
        return "default" if value != value else f"{value:.12g}"
    return {"True": "true", "False": "false"}.get(str(value), str(value))


def describe(values: dict[str, Any]) -> str:
    """Such as "easy, workload.load=0.9": names speak for themselves, numbers need their key."""
    return ", ".join(value_text(value) if key in FLAGS and key != "seed" else f"{key}={value_text(value)}"
                     for key, value in values.items())
