"""`egret tune`: CMA-ES over sweeps. The program has checked the spec, and passes it on as a plan."""

from __future__ import annotations

import json
import math
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmaes
import numpy as np
import pandas as pd

from egret.command import exit_status
from egret.page import Table
from egret.results import EgretError, read_json
from egret.statistics import paired_bootstrap
from egret.tables import to_csv
from egret.tuning import Candidate, Case, Limit, Part, Range, column, has_metric, log_ratios, ratio

_FIRST_SPREAD = 0.2  # Of each range.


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


def run_afresh(part: Part, groups: Sequence[list[Case]]) -> list[pd.DataFrame]:
    """A sweep that cannot finish leaves the summary of the one before, which must not pass for its own."""
    (part.folder / "summary.csv").unlink(missing_ok=True)
    return part.run(groups)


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

    def label(self, metric: str, is_ratio: bool = True) -> str:
        return f"{metric} over {self.plan['baseline']}'s" if is_ratio else metric

    def judge(self, generation: int, candidate: Candidate, runs: pd.DataFrame, baseline: pd.DataFrame) -> Judged:
        if (runs.status != "ok").any():
            return Judged(generation, candidate, {})
        goal = ratio(runs, baseline, self.metric) if self.is_relative else float(column(runs, self.metric).mean())
        figures = {self.label(self.metric, self.is_relative): goal}
        excess = 0.0
        for limit in self.limits:
            value = figures[self.label(limit.metric, limit.is_ratio)] = limit.measure(runs, baseline)
            excess += limit.excess(value)
        return Judged(generation, candidate, figures, excess, self.sign * goal)

    def run_whole(self, part: Part, *candidates: Candidate) -> list[pd.DataFrame]:
        """The baseline's runs and these candidates', none of which may fail."""
        frames = run_afresh(part, [part.baseline_cases(self.start), *map(part.cases, candidates)])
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
            frames = run_afresh(self.training, [self.training.cases(candidate) for candidate in candidates])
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
    verdict = {better: "The gain holds.", worse: "Tuning made it worse.", "identical": "Tuning changed nothing.",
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
