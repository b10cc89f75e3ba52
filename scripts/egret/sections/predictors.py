"""Each predictor's error, beside the slowdown that it gave."""

from collections.abc import Iterator

import pandas as pd

from egret import metrics
from egret.page import Chart, Section, Table
from egret.panels import Panels
from egret.results import Results, describe
from egret.study import REPLICATE_AXES

ORDER = 17
_SOURCES = ("policy.predictor", "policy.predictions")
_FIGURES = ["estimate_error", "underestimated_share", "mean_bounded_slowdown"]


def _means(results: Results) -> pd.DataFrame:
    """A row for each condition (`panel`), policy and predictor (`series`)."""
    rows = results.finished
    conditions = [axis for axis in results.axes if axis not in (*_SOURCES, *REPLICATE_AXES, "policy")]
    given = rows.filter(_SOURCES).astype(object).bfill(axis="columns").iloc[:, 0]
    names = pd.DataFrame({
        "panel": [describe({axis: row[axis] for axis in conditions}) for row in rows.to_dict("records")],
        "policy": rows.policy.str.split(":").str[0].to_list(), "series": given.fillna("its own").to_list()}, rows.index)
    figures = rows.reindex(columns=_FIGURES)
    return pd.concat([names, figures], axis="columns").groupby(list(names), sort=False).mean().reset_index()


def _chart(means: pd.DataFrame, results: Results) -> Chart:
    titles = [", ".join(filter(None, pair)) for pair in zip(means.policy, means.panel)]
    grid = Panels(means.assign(panel=titles, mark=""), results.names, height=2.4)
    for axes, points in grid.panels:
        for series, error, slowdown in points[["series", "estimate_error", "mean_bounded_slowdown"]].to_numpy():
            axes.plot(error, slowdown, markersize=8, clip_on=False, **grid.looks[series])
        axes.set(xlim=(0, 1.1 * points.estimate_error.max() or 1), ylim=(0, 1.1 * points.mean_bounded_slowdown.max()))
    return grid.chart("predictors", "Error of the estimates (doublings)", metrics.title("mean_bounded_slowdown"),
                      "A smaller error need not give a better schedule.", line="")


def sections(results: Results) -> Iterator[Section]:
    if results.finished.empty or not set(_SOURCES) & set(results.axes):
        return
    means = _means(results)
    frame = means.rename(columns={"panel": "Condition", "policy": "Policy", "series": "Predictor",
                                  **{name: metrics.title(name) for name in _FIGURES}}).dropna(axis="columns", how="all")
    yield Section("Predictors", "With an error of 1, estimates are off by a factor of 2 on the geometric mean.",
                  [Table("predictors", frame if means.panel.any() else frame.drop(columns="Condition")),
                   _chart(means, results)])
