"""What a report knows of metrics: those that it leads with, and the range of each."""

import math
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

_RANGES = {"*bounded_slowdown*": (1, math.inf), "utilization": (0, 1), "fairness.users": (0, 1)}


def value_range(metric: str) -> tuple[float, float]:
    """The least and the most that it can be. All the others are counts, times, amounts or their ratios."""
    return next((ends for pattern, ends in _RANGES.items() if fnmatchcase(metric, pattern)), (0, math.inf))


def title(metric: str) -> str:
    return HEADLINES[metric].title if metric in HEADLINES else metric


def in_prose(metric: str) -> str:
    return title(metric).lower().removesuffix(" (s)") if metric in HEADLINES else metric
