"""The metrics that a report leads with."""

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


def title(metric: str) -> str:
    return HEADLINES[metric].title if metric in HEADLINES else metric


def in_prose(metric: str) -> str:
    return title(metric).lower().removesuffix(" (s)") if metric in HEADLINES else metric
