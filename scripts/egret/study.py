"""Reads a sweep as a study: what is compared, under which conditions, over which replicates."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from egret import lost_jobs, metrics, verdicts
from egret.results import EXACT_MARK, EgretError, Results, describe, one_of, value_text
from egret.statistics import geometric_interval, mean_interval, paired_bootstrap

REPLICATE_AXES = ("seed", "workload.window", "workload.start")


class Study:
    """Each argument names columns of summary.csv. Those left out are chosen from the sweep's axes.

    `log` has the axes that its plots draw logarithmically: "x", and "y" for the metric's.
    """

    def __init__(self, results: Results | str | os.PathLike[str] | pd.DataFrame, metric: str | None = None,
                 compare: str | None = None, baseline: Any = None, x: str | None = None,
                 over: Sequence[str] | None = None, log: Sequence[str] = ()) -> None:
        results = results if isinstance(results, Results) else Results(results)
        metric = metric or metrics.leaders(results.metrics)[0]
        self.metric = one_of("metric", metric, results.metrics)
        self.log = [one_of("log", axis, ("x", "y")) for axis in log]
        self.names = results.names
        self._label = results.label
        self._table = results.table.assign(policy=results.variants)
        # What a variant sets is a part of its name, and no condition.
        self._stated = pd.DataFrame({key: results.variants.str.extract(rf":\s*{re.escape(key)}\s*=([^:]*)")[0]
                                     for key in results.keys})
        self._given = self._table[results.keys].mask(self._stated.notna())
        self._rows = self._table.loc[results.finished.index].dropna(subset=[metric])
        axes = [key for key in results.keys if self._given[key][self._stated[key].isna()].nunique(dropna=False) > 1]
        if over is None:
            over = [axis for axis in axes if axis in REPLICATE_AXES and axis not in (compare, x)]
        self.over = [one_of("over", axis, results.keys) for axis in over]
        if "seed" not in axes and f"seeds.{metric}.mean" in self._rows:
            self._rows[metric] = self._rows[f"seeds.{metric}.mean"].fillna(self._rows[metric])
        free = [axis for axis in axes if axis not in (*self.over, compare)]
        numeric = [key for key in results.keys if self._rows[key].dtype.kind in "if" and key not in self.over]
        numeric = [key for key in numeric if key != compare]
        varied = (axis for axis in free if axis in numeric and self._rows.groupby("policy")[axis].nunique().max() > 1)
        first_varied = next(varied, None)
        self.x = one_of("x", x, numeric) if x else first_varied
        if "x" in self.log and self.x is None:
            raise EgretError("log: this sweep has no numeric axis to draw along; leave x out")
        free = [axis for axis in free if axis != self.x]
        candidates = [axis for axis in free if axis not in ("workload", "platform")]
        self.compare = (one_of("compare", compare, [key for key in results.keys if key not in self.over]) if compare
                        else next(iter(candidates), "policy"))
        self._free = [axis for axis in free if axis != self.compare]
        values = list(self._rows[self.compare].map(value_text).unique())
        baseline = results.usual(values) if baseline is None else one_of("baseline", value_text(baseline), values)
        self._on_baseline_side = self._table[self.compare].map(value_text) == baseline

    def _values(self, axis: str) -> tuple[set[str], set[str]]:
        """Those of the baseline's side, and those of the other runs."""
        values = self._given[axis].map(value_text)
        return set(values[self._on_baseline_side]), set(values[~self._on_baseline_side])

    def _is_condition(self, axis: str) -> bool:
        """Whether both sides meet at several of its values. Otherwise it tells series apart."""
        ours, theirs = self._values(axis)
        if axis in ("workload", "platform"):
            return ours != {"default"}
        return len(ours & theirs) > 1 and "default" not in theirs - ours

    def _in_baseline(self, own: list[str]) -> pd.Series:
        """Of several series on the baseline's side, the one that is most like the others, and then the plainest."""
        on_side = self._on_baseline_side[self._rows.index]
        values = self._given.loc[self._rows.index, own].apply(lambda column: column.map(value_text))
        likeness = sum((2 * values[axis].isin(self._values(axis)[1]) + values[axis].isin(["default", "direct"])
                        for axis in own), 0 * on_side)
        return on_side & (values == values.loc[likeness[on_side].idxmax()]).all(axis="columns")

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: `series` (what is compared), `panel` and `x` (the conditions), `replicate`, `value`,
        and the jobs `rejected`, `skipped` and `killed`. Replicates with the same `source` are one run."""
        rows = self._rows
        shared = list(filter(self._is_condition, self._free))
        own = [axis for axis in self._free if axis not in shared]

        def names(table: pd.DataFrame, axes: list[str]) -> pd.Series:
            records = table.loc[rows.index, axes].to_dict("index")
            return pd.Series([describe(records.get(row, {})) for row in rows.index], rows.index)

        # An axis that only repeats x would give each point a panel.
        panels = names(rows, [axis for axis in shared if not (self.x and rows[axis].equals(rows[self.x]))])
        series = names(self._given.assign(**{self.compare: self._table[self.compare]}), [self.compare, *own])
        # The mark goes with a log if only some have it, and never parts the runs of a series.
        is_exact = rows.get("exact_request_share", pd.Series(dtype=float)).reindex(rows.index).notna()
        is_exact = is_exact.groupby([panels, series]).transform("mean") > 0.5
        on_panel = is_exact.groupby(panels).transform("all") & (not is_exact.all())
        records = rows.assign(panel=panels, exact_request_share=is_exact & ~on_panel).to_dict("records")
        x = pd.to_numeric(self._stated[self.x], errors="coerce").fillna(rows[self.x]) if self.x else float("nan")
        runs = pd.DataFrame({"series": list(map(self._label, series, records)),
                             "panel": panels.mask(on_panel, panels + EXACT_MARK), "x": x,
                             "replicate": names(rows, self.over), "value": rows[self.metric],
                             "max_wait": rows["max_wait"], "in_baseline": self._in_baseline(own),
                             **lost_jobs.counts(rows)}, rows.index).astype({"x": float})
        unseeded = names(rows, [axis for axis in self.over if axis != "seed"])
        cells = [runs.panel, runs.x.map(value_text), runs.series]
        figures = pd.DataFrame({name: runs[name].map(verdicts.printed) for name in ("value", "max_wait")})
        outcomes = figures.groupby([*cells, unseeded]).transform("nunique").max(axis="columns")
        return runs.assign(source=runs.replicate.where(outcomes.groupby(cells).transform("max") > 1, unseeded))

    @cached_property
    def distinct_runs(self) -> pd.DataFrame:
        """Seeds that change nothing are one run."""
        return self.runs.drop_duplicates(["panel", "x", "series", "source"])

    @property
    def x_title(self) -> str:
        return self._label(self.x, {}) if self.x else ""

    def condition(self, panel: str, x: float) -> str:
        """Both in words. An unset `x` is named only where nothing else is."""
        if panel and pd.isna(x):
            return panel
        return ", ".join(filter(None, [panel, self.x and f"{self.x_title}={value_text(x)}"]))

    @property
    def baseline(self) -> str:
        return str(self.runs.series[self.runs.in_baseline].iloc[0])

    def _cells(self, runs: pd.DataFrame) -> list[tuple[str, float, str, pd.DataFrame]]:
        by_cell = runs.groupby(["panel", runs.x.map(value_text), "series"], sort=False)
        cells = [(panel, rows.x.iloc[0], series, rows) for (panel, _, series), rows in by_cell]
        panels = {panel: place for place, panel in enumerate(runs.panel.unique())}
        return sorted(cells, key=lambda cell: (panels[cell[0]], pd.notna(cell[1]), 0 if pd.isna(cell[1]) else cell[1]))

    @cached_property
    def means(self) -> pd.DataFrame:
        """The metric's mean over the replicates, with its confidence interval, and the mean numbers of jobs lost.

        `mark` puts in words what a row lost beyond the fewest on the same workload.
        """
        cells = self._cells(self.distinct_runs)
        means = pd.DataFrame([{"panel": panel, "x": x, "series": series, "runs": len(rows),
                               **mean_interval(rows.value.to_numpy(), *metrics.value_range(self.metric))._asdict(),
                               **rows[["max_wait", *lost_jobs.KINDS]].mean()} for panel, x, series, rows in cells])
        workloads = [self._rows.workload[rows.index[0]] for *_, rows in cells] if "workload" in self._free else None
        return means.assign(mark=lost_jobs.marks(means, workloads))

    @cached_property
    def figures(self) -> dict[tuple[str, str], dict[str, verdicts.Figure]]:
        """The means with their replicates, by panel and x as text, and then by series."""
        found: dict[tuple[str, str], dict[str, verdicts.Figure]] = {}
        for (panel, x, series, rows), mean in zip(self._cells(self.runs), self.means["mean"]):
            found.setdefault((panel, value_text(x)), {})[series] = verdicts.Figure(
                mean, dict(zip(rows.replicate, rows.value)), dict(zip(rows.replicate, rows.source)))
        return found

    @cached_property
    def _pairs(self) -> list[tuple[str, float, str, pd.DataFrame]]:
        """Each cell's runs beside the baseline's, over the distinct replicates that both finished.

        A side that does not follow x meets the other at each of its values.
        """
        base: dict[str, dict[str, pd.DataFrame]] = {}
        for panel, x, _, rows in self._cells(self.runs[self.runs.in_baseline]):
            base.setdefault(panel, {})[value_text(x)] = rows
        followers = set(self.runs.series[self._given.loc[self.runs.index, self.x].notna()]) if self.x else set()
        cells = []
        for panel, x, series, rows in self._cells(self.runs[~self.runs.in_baseline]):
            by_x = base.get(panel, {})
            matches = [(x, by_x[key]) for key in (value_text(x), "default") if key in by_x][:1]
            if series not in followers and "default" not in by_x:
                matches = [(others.x.iloc[0], others) for others in by_x.values()]
            for place, others in matches:
                pairs = rows.merge(others, on="replicate", suffixes=("", "_base"))
                pairs = pairs.assign(replicates=pairs.replicate.nunique(),
                                     is_tie=pairs.value.map(verdicts.printed) == pairs.value_base.map(verdicts.printed))
                cells.append((panel, place, series, pairs.drop_duplicates(["source", "source_base"])))
        return [cell for cell in cells if not cell[-1].empty]

    @property
    def unmatched(self) -> list[str]:
        """In words, each series and condition for which the baseline has no run."""
        paired = {(panel, value_text(pairs.x.iloc[0]), series) for panel, _, series, pairs in self._pairs}
        return [", ".join(filter(None, [series, self.condition(panel, x)]))
                for panel, x, series, _ in self._cells(self.runs[~self.runs.in_baseline])
                if (panel, value_text(x), series) not in paired]

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """The geometric mean of each run's ratio to the baseline's, with its interval, and that of the longest wait.

        A series with a figure of 0 has none.
        """
        return pd.DataFrame([{"panel": panel, "x": x, "series": series, "pairs": len(pairs),
                              **geometric_interval((pairs.value / pairs.value_base).to_numpy())._asdict(),
                              "longest wait":
                                  geometric_interval((pairs.max_wait / pairs.max_wait_base).to_numpy()).mean}
                             for panel, x, series, pairs in self._pairs
                             if (pairs[["value", "value_base", "max_wait", "max_wait_base"]] > 0).all(axis=None)])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Each series against the baseline, over the replicates that both finished.

        `rejected`, `skipped` and `killed` are how many more jobs it lost than the baseline, as means over the pairs.
        """
        found = []
        for panel, x, series, pairs in self._pairs:
            difference, verdict = paired_bootstrap(pairs.value.to_numpy(), pairs.value_base.to_numpy())
            if pairs.is_tie.all():
                verdict = "identical"
            elif verdict == "too few pairs" and len(pairs) < pairs.replicates.iloc[0]:
                verdict = "replicates do not vary"
            reference = abs(pairs.value_base.mean())
            found.append({"panel": panel, "x": x, "series": series, "pairs": len(pairs),
                          "change (%)": 100 * difference.mean / reference if reference else float("nan"),
                          "difference": difference.mean, "low": difference.low, "high": difference.high,
                          "verdict": verdict,
                          **{kind: (pairs[kind] - pairs[f"{kind}_base"]).mean() for kind in lost_jobs.KINDS}})
        return pd.DataFrame(found)

    @cached_property
    def wins(self) -> pd.DataFrame:
        """A row for each series: the conditions in which it `won`, `lost` or `tied` against the baseline, or that are
        `undecided` for want of replicates, and the same for single pairs of runs, noise included."""
        sign = -1 if metrics.higher_is_better(self.metric) else 1
        outcomes = {"lower": "won", "higher": "lost"} if sign > 0 else {"lower": "lost", "higher": "won"}
        outcomes |= {"identical": "tied", "within the noise": "tied"}
        found: dict[str, Counter[str]] = {}
        for (*_, series, pairs), verdict in zip(self._pairs, self.comparisons.get("verdict", [])):
            change = sign * (pairs.value - pairs.value_base).mask(pairs.is_tie, 0)
            found.setdefault(series, Counter()).update({
                outcomes.get(verdict, "undecided"): 1, "runs won": (change < 0).sum(), "runs lost": (change > 0).sum(),
                "runs tied": (change == 0).sum()})
        columns = ["won", "lost", "tied", "undecided", "runs won", "runs lost", "runs tied"]
        return pd.DataFrame([[series, *(counts[name] for name in columns)] for series, counts in found.items()],
                            columns=["series", *columns])
