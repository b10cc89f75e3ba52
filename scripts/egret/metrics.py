"""The catalogue of metrics, which the program reads too."""

import json
import math
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

_CATALOGUE = json.loads(Path(__file__).with_name("metrics.json").read_text())
HEADLINES = ("mean_bounded_slowdown", "mean_wait", "max_wait", "utilization", "makespan", "fairness.users")
TURNAROUND = "programs.mean_turnaround"


def _entry(metric: str) -> Any:
    """The first whose name matches. A figure over seeds is of the metric that it names."""
    name = re.sub(r"^seeds\.(.+)\.\w+$", r"\1", metric)
    return next(entry for entry in _CATALOGUE if fnmatchcase(name, entry["name"]))


def value_range(metric: str) -> tuple[float, float]:
    """The least and the most that it can be. Most are counts, times, amounts or their ratios."""
    least, most = _entry(metric).get("range", (0, None))
    return -math.inf if least is None else least, math.inf if most is None else most


def higher_is_better(metric: str) -> bool:
    return bool(_entry(metric)["better"] == "higher")


def leaders(known: Collection[str]) -> list[str]:
    """The metrics that a report opens with.

    The jobs of a program matter only together. Where users react, a better policy shows as more work done.
    """
    if "throughput" in known:
        return ["throughput", "lateness.mean", "mean_bounded_slowdown"]
    return [TURNAROUND if TURNAROUND in known else "mean_bounded_slowdown"]


def title(metric: str) -> str:
    entry = _entry(metric)
    if entry["name"] != metric or "title" not in entry:
        return metric
    return str(entry["title"] + (f" ({entry['unit']})" if "unit" in entry else ""))


def in_prose(metric: str) -> str:
    return metric if title(metric) == metric else str(_entry(metric)["title"]).lower()
