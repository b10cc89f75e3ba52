"""`egret tune`: CMA-ES over sweeps. The program has checked the spec, and passes it on as a plan."""

import json
import math
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmaes
import numpy as np
import pandas as pd

from egret.api import program
from egret.command import UnfinishedError, exit_status
from egret.page import Table
from egret.results import EgretError, Results, read_json
from egret.statistics import paired_bootstrap
from egret.tables import to_csv

Candidate = dict[str, float]
Case = dict[str, Any]

_FIRST_SPREAD = 0.2  # Of each range.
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


def measure(runs: pd.DataFrame, baseline: pd.DataFrame, metric: str, is_ratio: bool) -> float:
    """The geometric mean of the ratios to the baseline, or the plain mean."""
    return math.exp(log_ratios(runs, baseline, metric).mean()) if is_ratio else float(column(runs, metric).mean())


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
        # A sweep that cannot finish leaves the summary of the one before, which must not pass for its own.
        (self.folder / "summary.csv").unlink(missing_ok=True)
        rows: dict[str, int] = {}  # A sweep gives a case that stands twice one row.
        wanted = [[rows.setdefault(json.dumps(case, sort_keys=True), len(rows)) for case in group] for group in groups]
        done = subprocess.run([program(), "sweep", "--no-report", f"--out={self.folder}", *self._sweep_flags, "-"],
                              text=True,
                              input=f'{{"cases": [{",".join(rows)}]}}', capture_output=True, errors="replace")
        messages = [line.removeprefix("egret: ") for line in done.stderr.splitlines()]
        if not (self.folder / "summary.csv").is_file() or done.returncode not in (0, 3):
            failure = UnfinishedError if done.returncode == 3 else EgretError
            raise failure("; ".join(messages) or "some runs are not done; repeat the command to go on")
        if done.returncode == 0:
            self.notices.update(dict.fromkeys(messages))
        table = Results(self.folder).table
        return [table.iloc[group] for group in wanted]


@dataclass(frozen=True)
class Judged:
    generation: int
    candidate: Candidate
    figures: dict[str, float]
    excess: float = math.inf
    loss: float = math.inf

    def rank(self) -> tuple[float, float]:
        """Lowest first: those within the limits by their loss, then the others by how near they come."""
        return self.excess, self.loss


class Tuning:
    def __init__(self, plan: Mapping[str, Any], out: Path, sweep_flags: Sequence[str]) -> None:
        self.plan = plan
        self.metric: str = plan["metric"]
        self.sign = -1 if plan["maximizes"] else 1
        self.ranges = [Range(low=one.pop("from"), high=one.pop("to"), **one) for one in plan["search"]]
        self.limits = [Limit(**one) for one in plan["limits"]]
        self.start = {one.name: one.as_typed(one.start) for one in self.ranges if one.start is not None}
        self.training = Part(plan, self.ranges, "training", out, sweep_flags)
        self.validation = Part(plan, self.ranges, "validation", out, sweep_flags)
        self.is_relative = True  # False for a metric that the baseline lacks, whose plain mean is the goal.
        self.history: list[Judged] = []

    def label(self, metric: str, is_ratio: bool) -> str:
        return f"{metric} over {self.plan['baseline']}'s" if is_ratio else metric

    def judge(self, generation: int, candidate: Candidate, runs: pd.DataFrame, baseline: pd.DataFrame) -> Judged:
        if (runs.status != "ok").any():
            return Judged(generation, candidate, {})
        goal = measure(runs, baseline, self.metric, self.is_relative)
        figures = {self.label(self.metric, self.is_relative): goal}
        excess = 0.0
        for limit in self.limits:
            value = measure(runs, baseline, limit.metric, limit.is_ratio)
            figures[self.label(limit.metric, limit.is_ratio)] = value
            excess += limit.excess(value)
        return Judged(generation, candidate, figures, excess, self.sign * goal)

    def run_whole(self, part: Part, *candidates: Candidate) -> list[pd.DataFrame]:
        """The baseline's runs and these candidates', none of which may fail."""
        frames = part.run([part.baseline_cases(self.start), *map(part.cases, candidates)])
        for reason in pd.concat(frames).query("status != 'ok'").reason:
            raise EgretError(str(reason))
        return frames

    def best(self) -> Judged:
        return min(self.history, key=Judged.rank)

    def search(self) -> None:
        baseline, untuned = self.run_whole(self.training, self.start)
        self.is_relative = has_metric(baseline, self.metric)
        self.history.append(self.judge(0, self.start, untuned, baseline))
        # The library needs two dimensions, so a lone parameter gets an idle one.
        mean = np.array([one.start_position() for one in self.ranges] + [0.5] * (len(self.ranges) == 1))
        optimizer = cmaes.CMA(mean.clip(1e-3, 1 - 1e-3), _FIRST_SPREAD, bounds=np.tile([0.0, 1.0], (len(mean), 1)),
                              seed=self.plan["cases"][0]["seed"] % 2**32, population_size=self.plan["population"])
        for generation in range(1, self.plan["generations"] + 1):
            points = [optimizer.ask() for _ in range(optimizer.population_size)]
            candidates = [{one.name: one.value(at) for one, at in zip(self.ranges, point)} for point in points]
            frames = self.training.run([self.training.cases(candidate) for candidate in candidates])
            judged = [self.judge(generation, *pair, baseline) for pair in zip(candidates, frames)]
            self.history += judged
            for notice in self.training.notices:
                if notice.partition(" had no effect")[0] in candidates[0]:
                    raise EgretError(notice)
            ranks = sorted(one.rank() for one in judged)
            optimizer.tell([(point, ranks.index(one.rank())) for point, one in zip(points, judged)])
            print(f"generation {generation} of {self.plan['generations']}: {figures_text(self.best().figures)}",
                  file=sys.stderr, flush=True)

    def validate(self) -> dict[str, Any]:
        best = self.best()
        baseline, *frames = self.run_whole(self.validation, self.start, best.candidate)
        untuned, tuned = (self.judge(0, {}, runs, baseline) for runs in frames)
        changes = log_ratios(frames[1], frames[0], self.metric).tolist()
        change, verdict = paired_bootstrap(changes, [0.0] * len(changes))
        mean, low, high = (None if math.isnan(end) else math.exp(end) for end in change)
        given = self.plan["cases"][0].get("set", {})
        found = self.training.settings(given, best.candidate)
        variants = {self.training.variant(case, best.candidate) for case in self.plan["cases"]}
        return {"format_version": 1, "values": best.candidate,
                **({"variant": variants.pop()} if len(variants) == 1 else {}),
                "set": {name: value for name, value in found.items() if value != given.get(name)},
                "training": {"runs": len(self.training.replicates), "untuned": self.history[0].figures,
                             "tuned": best.figures, "within_limits": best.excess == 0},
                "validation": {"runs": len(baseline), "untuned": untuned.figures, "tuned": tuned.figures,
                               "within_limits": tuned.excess == 0,
                               "tuned_over_untuned": {"mean": mean, "low": low, "high": high}, "verdict": verdict}}


def figures_text(figures: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in figures.items())


def result_text(tuning: Tuning, result: Mapping[str, Any]) -> str:
    later = result["validation"]
    table = pd.DataFrame({f"{part}, {kind}": result[part][kind] for part in ("training", "validation")
                          for kind in ("untuned", "tuned")})
    mean, low, high = (end and f"{end - 1:+.1%}" for end in later["tuned_over_untuned"].values())
    better, worse = ("higher", "lower") if tuning.sign < 0 else ("lower", "higher")
    has_met_limits = result["training"]["within_limits"] and tuning.history[0].excess > 0
    loss = "That is the price of the limits, which the untuned start broke." if has_met_limits else \
        "Tuning made it worse."
    verdict = {better: "The gain holds.", worse: loss, "identical": "Tuning changed nothing.",
               "within the noise": "That is within the noise."}.get(
                   later["verdict"], f"That may be noise: {later['verdict']}. Give the validation more windows.")
    lines = [*(f"--set {shlex.quote(f'{name}={value}')}" for name, value in result["set"].items()), "",
             table.to_string(float_format="{:.3g}".format), "",
             f"Over {later['runs']} runs on later jobs, tuning changes {tuning.metric} by {mean}" +
             (f" (95% interval {low} to {high})" if low else "") + f". {verdict}"]
    if not result["training"]["within_limits"]:
        lines.append("No candidate kept the limits. This one came nearest.")
    elif not later["within_limits"]:
        lines.append("On the later jobs it does not keep the limits.")
    if failed := sum(not judged.figures for judged in tuning.history):
        lines.append(f"{failed} of {len(tuning.history)} candidates were passed over, since a run of theirs failed.")
    return "\n".join(lines).lstrip()


def tune(plan_file: str, folder: str, *sweep_flags: str) -> None:
    """The result goes beside the plan, from where the program moves it into the folder."""
    out = Path(plan_file).parent
    tuning = Tuning(read_json(Path(plan_file)), Path(folder), sweep_flags)
    tuning.search()
    result = tuning.validate()
    history: list[dict[str, Any]] = [
        {"generation": one.generation, **one.candidate, **one.figures, "format_version": 1}
        for one in tuning.history]
    (out / "history.csv").write_text(to_csv(Table("history", pd.DataFrame(history, columns=max(history, key=len)))))
    (out / "tuned.json").write_text(json.dumps(result, indent=2) + "\n")
    for notice in tuning.training.notices:
        print(f"egret: {notice}", file=sys.stderr)
    print(result_text(tuning, result))


if __name__ == "__main__":
    sys.exit(exit_status(lambda: tune(*sys.argv[1:])))
