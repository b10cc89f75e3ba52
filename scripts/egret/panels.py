"""A figure with a panel for each condition, and the same series in all of them."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib import rcParams

from egret import lost_jobs, style
from egret.page import Chart
from egret.results import EgretError

MOST_SERIES = 24
_MOST_REACH = 3  # An axis follows the intervals up to this many times the largest mean.


def spans_decades(values: Any) -> bool:
    return bool(values.min() > 0 and values.max() > 30 * values.min())


def set_scale(axes: Any, direction: str, values: Any, of_all_panels: Any, is_log: bool = False) -> None:
    """Logarithmic in every panel or in none: if `is_log`, or if the values span decades."""
    if is_log and of_all_panels.min() <= 0:
        raise EgretError(f"log: that axis has the value {of_all_panels.min():g}, which has no logarithm; leave it out")
    if (is_log or spans_decades(of_all_panels)) and values.notna().any():
        margin = 1.6 if spans_decades(of_all_panels) else 1.15
        axes.set(**{f"{direction}scale": "log", f"{direction}lim": (values.min() / margin, values.max() * margin)})
    style.plain_numbers(getattr(axes, f"{direction}axis"))


def reach(means: Any) -> Any:
    """The values that an axis must hold. An interval of two or three runs can be thousands of times its mean."""
    return means[["mean", "high"]].stack().clip(upper=_MOST_REACH * means["mean"].abs().max())


def fit_means(axes: Any, means: Any, of_all_panels: Any, is_log: bool = False) -> None:
    """Scales the vertical axis to the means that are drawn, and to their intervals within reach."""
    if means.high.max() > reach(means).max():
        axes.set_ylim(0, reach(means).max())
    if (means["mean"] >= 0).all() and axes.get_ylim()[0] < 0:
        axes.set_ylim(bottom=0)
    set_scale(axes, "y", reach(means), of_all_panels["mean"], is_log)


class Panels:
    """`means` has the columns `panel`, `series` and `mark`. With `has_labels`, each panel needs room for text."""

    def __init__(self, means: pd.DataFrame, names: Mapping[str, str], height: float = 3.1, most: int = 12,
                 has_labels: bool = False, **options: Any) -> None:
        titles, self.series = means.panel.unique()[:most], means.series.unique()[:MOST_SERIES]
        self.means = means[means.panel.isin(titles) & means.series.isin(self.series)]
        self.looks = style.looks(self.series, names)
        self.note = "" if len(self.means) == len(means) else " Only the first conditions fit here; the table has all."
        self.note += lost_jobs.CAPTION if self.means.mark.any() else ""
        columns = 2 if len(titles) == 4 else min(len(titles), 3)
        rows = math.ceil(len(titles) / columns)
        self.figure, grid = style.figure(rows, columns, height=0.6 + height * rows, squeeze=False,
                                         panel_width=2.2 if has_labels or len(titles) != 4 else 1.5, **options)
        for unused in grid.flat[len(titles):]:
            unused.remove()
        self.share = 1 / grid[0, 0].get_gridspec().ncols  # Of the figure's width, for one panel.
        self.panels = [(axes, self.means[self.means.panel == title]) for axes, title in zip(grid.flat, titles)]
        for axes, title in zip(grid.flat, titles):
            axes.set_title(style.wrapped(self.figure, title, (0.55 if options.get("sharey") else 0.75) * self.share))

    def chart(self, name: str, x_label: str, y_label: str, caption: str, line: str | None = "-",
              marks: Mapping[str, str] | None = None) -> Chart:
        """`line` is the style of the legend's lines, or None for no legend. `marks` go beside its names."""
        for axis, label in (("x", style.plain(x_label)), ("y", style.plain(y_label))):
            if label and len(self.panels) == 1:
                self.panels[0][0].set(**{f"{axis}label": label})
            elif label:
                getattr(self.figure, f"sup{axis}label")(label, size="medium",
                                                        color=rcParams["axes.labelcolor"])
        if line is not None and len(self.looks) > 1:
            style.legend(self.figure, ((lost_jobs.labelled(series, (marks or {}).get(series, "")), look)
                                       for series, look in self.looks.items()), line)
        return Chart(name, self.figure, caption + self.note)
