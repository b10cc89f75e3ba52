"""Whether a lead is real. Every winner that a report names, and every figure in bold, is decided here."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from egret import metrics
from egret.page import cell_text
from egret.statistics import FEWEST_PAIRS, paired_bootstrap

BOLD = "A figure in bold is better than the others beyond the noise."


class Figure(NamedTuple):
    """A value, and what is known of its noise."""

    value: float
    parts: Mapping[Any, float] = {}  # Its values in each replicate, or in each stretch of one run.
    sources: Mapping[Any, Any] = {}  # Replicates with the same source are one run.
    seeds: int = 1  # Of `output.seeds`, if they differ. The value then ranges from `low` to `high`.
    low: float = 0
    high: float = 0


def printed(value: float) -> float:
    """As tables show it. Figures that print the same are a tie."""
    return float(cell_text(value).replace(",", "") or math.nan)


def of_run(run: Mapping[str, Any], metric: str, parts: Mapping[Any, float] | None = None) -> Figure:
    """From a run's summary: the mean over all the seeds that it ran. Older results have only their range."""
    low, mean, high = (run.get(f"seeds.{metric}.{name}", math.nan) for name in ("low", "mean", "high"))
    value = run.get(metric, math.nan) if math.isnan(mean) else mean
    if not printed(low) < printed(high):
        return Figure(value, parts or {})
    return Figure(value, seeds=int(run["seeds.count"]), low=low, high=high)


def _span(figure: Figure, other: Figure) -> tuple[float, float]:
    """A single run is taken to vary as much as the other's seeds do."""
    reach = (other.high - other.low) / 2
    return (figure.low, figure.high) if figure.seeds > 1 else (figure.value - reach, figure.value + reach)


def _is_lower(one: Figure, other: Figure) -> bool:
    if not printed(one.value) < printed(other.value):
        return False
    if counts := [figure.seeds for figure in (one, other) if figure.seeds > 1]:
        return min(counts) >= FEWEST_PAIRS and _span(one, other)[1] < _span(other, one)[0]
    pairs = {(one.sources.get(key, key), other.sources.get(key, key)): (value, other.parts[key])
             for key, value in one.parts.items() if key in other.parts}
    return bool(pairs) and paired_bootstrap(*zip(*pairs.values())).verdict == "lower"


def beats(one: Figure, other: Figure, metric: str) -> bool:
    return _is_lower(other, one) if metrics.higher_is_better(metric) else _is_lower(one, other)


def ranked(figures: Mapping[str, Figure], metric: str) -> list[str]:
    """The names that have a value, the best first."""
    known = [name for name, figure in figures.items() if not math.isnan(figure.value)]
    return sorted(known, key=lambda name: figures[name].value, reverse=metrics.higher_is_better(metric))


def winners(figures: Mapping[str, Figure], metric: str) -> list[str]:
    """The best and those that print the same, if they beat all the others. Otherwise none."""
    names = ranked(figures, metric)
    best = [name for name in names if printed(figures[name].value) == printed(figures[names[0]].value)]
    others = names[len(best):]
    is_clear = others and all(beats(figures[name], figures[other], metric) for name in best for other in others)
    return best if is_clear else []


def bold_cells(rows: Iterable[tuple[Mapping[str, Figure], str]]) -> frozenset[tuple[int, str]]:
    """For Table.best, from each row's figures by column, and its metric."""
    return frozenset((position, name) for position, row in enumerate(rows) for name in winners(*row))
