"""Who gains and who pays: the metric by kind of job."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from egret import lost_jobs, metrics, style, verdicts
from egret.breakdown import COLUMNS, GROUPINGS, STRETCHES, TITLES, breakdown
from egret.page import Chart, Section, Table
from egret.panels import Panels, fit_means
from egret.results import EgretError, Results, Run, one_of
from egret.sections.sweep import studies
from egret.sections.timeline import runs_with_jobs

ORDER = 18
MOST_JOBS = 5_000_000  # Of a sweep, unless the user asks: each million takes seconds to read.
_MOST_CONDITIONS = 6


def _cells(results: Results) -> tuple[list[Run], pd.DataFrame]:
    """The runs that have their jobs, and the `panel`, `series` and `mark` of each."""
    if results.kind != "sweep":
        runs = runs_with_jobs(results)
        marks = lost_jobs.marks_of_runs(runs) if runs else {}
        return runs, pd.DataFrame({"panel": "", "series": list(marks), "mark": list(marks.values())})
    if not results.runs or not (found := studies(results)):
        return [], pd.DataFrame()
    study = found[0]
    by_row = dict(zip(results.finished.dropna(subset=["folder"]).index, results.runs))
    rows = study.distinct_runs[["panel", "x", "series", "replicate"]]
    rows = rows[[row in by_row and by_row[row].has("jobs.csv") for row in rows.index]]
    cells = study.means[["panel", "x", "series", "mark"]].merge(rows.reset_index()).set_index("replicate")
    return [by_row[row] for row in cells["index"]], pd.DataFrame(
        {"panel": list(map(study.condition, cells.panel, cells.x)), "series": cells.series, "mark": cells.mark})


def _marks(means: pd.DataFrame) -> dict[str, str]:
    """By series, for those that lost more jobs than others."""
    return dict(means[means.mark != ""][["series", "mark"]].to_numpy())


def _chart(kind: str, means: pd.DataFrame, metric: str, results: Results) -> Chart:
    grid = Panels(means, results.names, height=2.3, most=_MOST_CONDITIONS, has_labels=True)
    groups = means.sort_values("order").group.unique()
    places = {group: place for place, group in enumerate(groups)}
    shifts = dict(zip(grid.series, np.linspace(-0.4, 0.4, len(grid.series) + 2)[1:]))
    labels = [style.plain(group, 16) for group in groups]
    is_crowded = len(labels) * (max(map(len, labels)) + 0.5) > style.characters(grid.figure, 0.9 * grid.share)
    for axes, points in grid.panels:
        for series, own in points.groupby("series", sort=False):
            across = own.group.map(places) + shifts[series]
            axes.vlines(across, own.low, own.high, grid.looks[series]["color"], linewidth=1)
            axes.plot(across, own["mean"], linestyle="", **grid.looks[series])
        axes.set_xticks(range(len(groups)), labels,
                        **{"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {})
        axes.set_xticks(np.arange(len(groups) - 1) + 0.5, minor=True)
        axes.set_xlim(-0.5, len(groups) - 0.5)
        axes.grid(axis="x", visible=False)
        axes.grid(axis="x", which="minor")
        fit_means(axes, points, grid.means)
    return grid.chart(f"by-{kind}", TITLES[kind], metrics.title(metric), "Bars are 95% confidence intervals.",
                      line="", marks=_marks(means))


def _pivoted(kind: str, means: pd.DataFrame, metric: str) -> Table:
    marks = _marks(means)
    means = means.assign(place=means.panel.factorize()[0],
                         series=[lost_jobs.labelled(series, marks.get(series, "")) for series in means.series])
    wide = means.pivot(index=["place", "order", "panel", "group"], columns="series", values="mean")
    wide = wide[means.series.unique()]
    bold = verdicts.bold_cells((dict(zip(row.series, map(verdicts.Figure, row["mean"], row.parts))), metric)
                               for _, row in means.groupby(["place", "order"]))
    labels = wide.index.to_frame(index=False)[["panel", "group"]].set_axis(["Condition", TITLES[kind]], axis="columns")
    frame = pd.concat([labels.loc[:, labels.astype(bool).any()], wide.reset_index(drop=True)], axis="columns")
    return Table(f"by-{kind}", frame, best=bold, metric=metric, is_on_page=False)


def sections(results: Results) -> Iterator[Section]:
    kinds = [one_of("by", kind, GROUPINGS) for kind in dict.fromkeys(results.breakdowns)]
    runs, cells = _cells(results)
    if not runs:
        if kinds:
            raise EgretError("by: it needs each run's jobs.csv; run again without output.jobs=false")
        return
    title = "By kind of job"
    if results.kind == "sweep" and not kinds and results.finished["jobs.read"].sum() > MOST_JOBS:
        yield Section(title, f"This sweep has over {MOST_JOBS:,} jobs. To read them all, run egret plot with "
                             f"--by {','.join(GROUPINGS)}.")
        return
    metric = next((name for name in results.chosen_metrics if name in COLUMNS), "mean_bounded_slowdown")
    # A copy of a run keeps no jobs, so a sweep's are in memory one run at a time.
    found = breakdown(map(replace, runs) if results.kind == "sweep" else runs, cells, metric, kinds or list(GROUPINGS))
    if alike := [kind for kind in kinds if kind not in set(found.get("by", []))]:
        raise EgretError(f"by: all measured jobs are alike in {alike[0]}; leave it out")
    if found.empty or found["mean"].nunique() == 1:
        return
    parts: list[Chart | Table] = []
    for kind, means in found.groupby("by", sort=False):
        parts += [_chart(kind, means, metric, results), _pivoted(kind, means, metric)]
    rows = found.assign(series=list(map(lost_jobs.labelled, found.series, found.mark))).drop(
        columns=["order", "mark", "parts", *["panel"] * (not found.panel.any())])
    parts.append(Table("breakdown", rows.rename(columns={"panel": "condition", "series": "policy", "low": "95% low",
                                                         "high": "95% high"}), metric=metric))
    batches = "the replicates, or " * bool(cells.duplicated().any()) + f"{STRETCHES} stretches of a single run"
    yield Section(title, f"The {metrics.in_prose(metric)} of the measured jobs. Jobs that wait together are alike, so "
                         f"an interval comes from the differences between {batches}.", parts)
