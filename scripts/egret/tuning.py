"""The parts of a tuning: the ranges searched, the runs that judge a candidate, and its score."""

from __future__ import annotations

import json
import math
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from egret.api import program
from egret.command import UnfinishedError
from egret.results import EgretError, Results

Candidate = dict[str, float]
Case = dict[str, Any]

_DIGITS = 3  # A candidate is rounded, so that it can be typed and its runs are found again.
_WIDEST_RATIO = 1000  # Keeps a metric of 0 from deciding a geometric mean.
_POLICYS_OWN = ("policy.", "combination.", "external.")


@dataclass(frozen=True)
class Range:
    """One searched number. The optimizer sees it as a position in [0, 1]."""

    name: str
    low: float
    high: float
    start: float | None
    is_log: bool
    is_integer: bool
    is_in_text: bool

    def start_position(self) -> float:
        if self.start is None:
            return 0.5
        low, start, high = (math.log(end) if self.is_log else end for end in (self.low, self.start, self.high))
        return (start - low) / (high - low)

    def value(self, position: float) -> float:
        exact = (self.low * (self.high / self.low) ** position if self.is_log
                 else self.low + (self.high - self.low) * position)
        scale = exact if self.is_log else self.high - self.low
        decimals = _DIGITS - 1 - math.floor(math.log10(scale))
        rounded = min(max(round(float(exact), decimals), self.low), self.high)
        return self.as_typed(rounded)

    def as_typed(self, value: float) -> float:
        return round(value) if self.is_integer or value == int(value) else value


@dataclass(frozen=True)
class Limit:
    metric: str
    bound: float
    is_upper: bool
    is_ratio: bool

    def measure(self, runs: pd.DataFrame, baseline: pd.DataFrame) -> float:
        """The geometric mean of the ratios to the baseline, or the plain mean."""
        return ratio(runs, baseline, self.metric) if self.is_ratio else float(column(runs, self.metric).mean())

    def excess(self, value: float) -> float:
        """As a share of the bound. 0 within it."""
        return max(0.0, (value - self.bound if self.is_upper else self.bound - value) / self.bound)


def column(runs: pd.DataFrame, metric: str) -> pd.Series:
    if not has_metric(runs, metric):
        raise EgretError(f"the runs of {runs.policy.iloc[0]} have no metric {metric!r}; name a number of summary.json")
    return runs[metric]


def log_ratios(runs: pd.DataFrame, others: pd.DataFrame, metric: str) -> np.ndarray[Any, Any]:
    """One for each pair of runs. Two zeros are equal."""
    own, other = column(runs, metric).to_numpy(float), column(others, metric).to_numpy(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.log(np.clip(np.where(own == other, 1, own / other), 1 / _WIDEST_RATIO, _WIDEST_RATIO)))


def has_metric(runs: pd.DataFrame, metric: str) -> bool:
    return metric in runs and runs[metric].dtype.kind in "if" and bool(runs[metric].notna().all())


def ratio(runs: pd.DataFrame, others: pd.DataFrame, metric: str) -> float:
    return math.exp(log_ratios(runs, others, metric).mean())


class Part:
    """The training or the validation: every case on each window and seed, as one sweep folder."""

    def __init__(self, plan: Mapping[str, Any], ranges: Sequence[Range], name: str, out: Path,
                 sweep_flags: Sequence[str]) -> None:
        part = plan[name]
        ends = np.linspace(part["from"], part["to"], part["windows"] + 1).tolist()
        self.folder = out / name
        self.replicates = [{**case, "seed": case["seed"] + seed,
                            "set": {**case.get("set", {}), "workload.from_percent": low, "workload.to_percent": high}}
                           for case in plan["cases"] for low, high in zip(ends, ends[1:])
                           for seed in range(part["seeds"])]
        self.notices: dict[str, None] = {}
        self._baseline = plan["baseline"]
        self._ranges = {one.name: one for one in ranges}
        self._sweep_flags = sweep_flags

    def settings(self, given: Mapping[str, Any], candidate: Candidate) -> dict[str, Any]:
        settings = dict(given)
        for name, value in candidate.items():
            if self._ranges[name].is_in_text:
                settings = {key: text.replace(f"{{{name}}}", str(value)) if isinstance(text, str) else text
                            for key, text in settings.items()}
            else:
                settings[name] = value
        return settings

    def variant(self, case: Case, candidate: Candidate) -> str:
        """The case's policy with the settings that are its own or were searched."""
        given = case.get("set", {})
        own = {name: value for name, value in self.settings(given, candidate).items()
               if name.startswith(_POLICYS_OWN) or value != given.get(name)}
        return ":".join([case["policy"], *(f"{name}={value}" for name, value in sorted(own.items()))])

    def cases(self, candidate: Candidate) -> list[Case]:
        return [{**case, "set": self.settings(case["set"], candidate)} for case in self.replicates]

    def baseline_cases(self, start: Candidate) -> list[Case]:
        """The same jobs and machine, with none of the tuned policy's own settings."""
        return [{**case, "policy": self._baseline,
                 "set": {name: value for name, value in case["set"].items() if not name.startswith(_POLICYS_OWN)}}
                for case in self.cases(start)]

    def run(self, groups: Sequence[list[Case]]) -> list[pd.DataFrame]:
        """A frame for each group, with a row for each replicate."""
        rows: dict[str, int] = {}  # A sweep gives a case that stands twice one row.
        wanted = [[rows.setdefault(json.dumps(case, sort_keys=True), len(rows)) for case in group] for group in groups]
        done = subprocess.run([program(), "sweep", f"--out={self.folder}", *self._sweep_flags, "-"], text=True,
                              input=f'{{"cases": [{",".join(rows)}]}}', capture_output=True, errors="replace")
        messages = [line.removeprefix("egret: ") for line in done.stderr.splitlines()]
        if not (self.folder / "summary.csv").is_file() or done.returncode not in (0, 3):
            failure = UnfinishedError if done.returncode == 3 else EgretError
            raise failure("; ".join(messages) or "some runs are not done; repeat the command to go on")
        if done.returncode == 0:
            self.notices.update(dict.fromkeys(messages))
        table = Results(self.folder).table
        return [table.iloc[group] for group in wanted]
