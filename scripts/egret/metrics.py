"""What a report knows of metrics: those that it leads with, and the range of each."""

import math
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    higher_is_better: bool = False


HEADLINES = {
    "mean_bounded_slowdown": Metric("Mean bounded slowdown"),
    "mean_wait": Metric("Mean wait (s)"),
    "max_wait": Metric("Longest wait (s)"),
    "utilization": Metric("Utilization", higher_is_better=True),
    "makespan": Metric("Makespan (s)"),
    "fairness.users": Metric("Fairness to users", higher_is_better=True),
}

TURNAROUND = "programs.mean_turnaround"

_TITLES = {
    **{name: metric.title for name, metric in HEADLINES.items()}, TURNAROUND: "Mean program turnaround (s)",
    "programs.max_turnaround": "Longest program turnaround (s)", "mean_turnaround": "Mean turnaround (s)",
    "mean_execution_time": "Mean execution time (s)", "area_weighted_response": "Area-weighted response (s)",
    "cost": "Cost", "energy.total": "Energy (J)", "carbon.total": "Carbon (g)", "power.peak": "Peak power (W)",
    "electricity_cost.total": "Cost of electricity", "checkpoints.lost_time": "Lost core time (s)",
    "occupancy": "Occupancy"}
_RANGES = {"*bounded_slowdown*": (1, math.inf), "utilization": (0, 1), "occupancy": (0, 1),
           "fairness.users": (0, 1), "electricity_cost.*": (-math.inf, math.inf)}
_HIGHER_IS_BETTER = ("*utilization", "*speedup", "*efficiency", "fairness.users", "*.completed")


def value_range(metric: str) -> tuple[float, float]:
    """The least and the most that it can be. All the others are counts, times, amounts or their ratios."""
    return next((ends for pattern, ends in _RANGES.items() if fnmatchcase(metric, pattern)), (0, math.inf))


def higher_is_better(metric: str) -> bool:
    return any(fnmatchcase(metric, pattern) for pattern in _HIGHER_IS_BETTER)


def leading(known: Collection[str]) -> str:
    """The metric that a report opens with. The jobs of a program matter only together."""
    return TURNAROUND if TURNAROUND in known else "mean_bounded_slowdown"


def title(metric: str) -> str:
    return _TITLES.get(metric, metric)


def in_prose(metric: str) -> str:
    return re.sub(r" \(\w+\)$", "", title(metric)).lower() if metric in _TITLES else metric
