"""The plots of a sweep."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from egret import lost_jobs, metrics, style
from egret.page import Chart, cell_text
from egret.results import value_text

if TYPE_CHECKING:
    from egret.study import Study

_MOST_PANELS = 12
_MOST_SERIES = 24
_MARK_SIZE = (0.55, 0.06)  # The room that the words of a mark need, in shares of a panel's width and height.
_MOST_REACH = 3  # An axis follows the intervals up to this many times the largest mean.
_MARK_COLOR = "#b3261e"


def _spans_decades(values: Any) -> bool:
    return bool(values.min() > 0 and values.max() > 30 * values.min())


def _set_scale(axes: Any, direction: str, values: Any, of_all_panels: Any) -> None:
    """Logarithmic in every panel or in none."""
    if _spans_decades(of_all_panels) and values.notna().any():
        axes.set(**{f"{direction}scale": "log", f"{direction}lim": (values.min() / 1.6, values.max() * 1.6)})
    style.plain_numbers(getattr(axes, f"{direction}axis"))


def _reach(means: Any) -> Any:
    """The values that an axis must hold. An interval of two or three runs can be thousands of times its mean."""
    return means[["mean", "high"]].stack().clip(upper=_MOST_REACH * means["mean"].abs().max())


def _mark_lost_jobs(axes: Any, points: Any, x: Any, y: Any) -> None:
    """Rings each marked point, and adds its words unless a neighbour's are in the way. Set the scales first."""
    axes.autoscale_view()
    worded: list[Any] = []
    for *point, mark in sorted((point for point in zip(x, y, points.mark) if point[2] and not math.isnan(point[0])),
                               reverse=True):
        axes.plot(*point, "o", markersize=11, markerfacecolor="none", color=_MARK_COLOR)
        place = (axes.transData - axes.transAxes).transform(point)
        if all((abs(place - other) > _MARK_SIZE).any() for other in worded):
            worded.append(place)
            side = 1 if place[0] < 0.6 else -1
            axes.annotate(mark, point, (15 * side, 4), textcoords="offset points", size="small",
                          ha="left" if side > 0 else "right", color=_MARK_COLOR)


class _Panels:
    """One axes for each condition of a study."""

    def __init__(self, study: Study, height: float = 3.1, **options: Any) -> None:
        means = study.means
        names, self.series = means.panel.unique()[:_MOST_PANELS], means.series.unique()[:_MOST_SERIES]
        self.means = means[means.panel.isin(names) & means.series.isin(self.series)]
        self.colors = style.colors(self.series)
        self.note = "" if len(self.means) == len(means) else " Only the first conditions fit here; the table has all."
        self.note += lost_jobs.CAPTION if self.means.mark.any() else ""
        columns = 2 if len(names) == 4 else min(len(names), 3)
        rows = math.ceil(len(names) / columns)
        self.figure, grid = style.figure(rows, columns, height=0.6 + height * rows, squeeze=False, **options)
        for unused in grid.flat[len(names):]:
            unused.remove()
        self.panels = [(axes, self.means[self.means.panel == name]) for axes, name in zip(grid.flat, names)]
        for axes, name in zip(grid.flat, names):
            axes.set_title(textwrap.fill(style.plain(name, 120), 96 // columns))

    def chart(self, name: str, x_label: str, y_label: str, caption: str, legend: bool = True) -> Chart:
        self.figure.supxlabel(style.plain(x_label), size="medium", color=style.MUTED)
        self.figure.supylabel(style.plain(y_label), size="medium", color=style.MUTED)
        if legend and len(self.series) > 1:
            host = self.panels[0][0]
            marks = [host.plot([], [], "o", color=color)[0] for color in map(self.colors.get, self.series)]
            per_row = max(1, 96 // (6 + max(len(style.plain(series)) for series in self.series)))
            inches = 0.15 + 0.21 * math.ceil(len(marks) / per_row)
            self.figure.set_figheight(self.figure.get_figheight() + inches)
            self.figure.get_layout_engine().set(rect=(0, 0, 1, 1 - inches / self.figure.get_figheight()))
            self.figure.legend(marks, map(style.plain, self.series), loc="upper center", ncol=per_row,
                               handletextpad=0, borderaxespad=0.1)
        return Chart(name, self.figure, caption + self.note)


def lines(study: Study) -> Chart:
    grid = _Panels(study)
    for axes, means in grid.panels:
        for series, points in means.groupby("series", sort=False):
            color, placed = grid.colors[series], points.dropna(subset=["x"])
            axes.plot(placed.x, placed["mean"], color=color, marker="o" if len(placed) < 40 else "", markersize=4)
            axes.fill_between(placed.x, placed.low, placed.high, color=color, alpha=0.16, linewidth=0)
            for level, mark in points[["mean", "mark"]][points.x.isna()].to_numpy():
                axes.axhline(level, color=color, linestyle="--", linewidth=1.2)
                axes.text(0.01, level, mark, transform=axes.get_yaxis_transform(), va="bottom", size="small",
                          color=_MARK_COLOR)
        if means.high.max() > _reach(means).max():
            axes.set_ylim(0, _reach(means).max())
        if (means["mean"] >= 0).all() and axes.get_ylim()[0] < 0:
            axes.set_ylim(bottom=0)
        _set_scale(axes, "x", means.x, grid.means.x)
        _set_scale(axes, "y", _reach(means), grid.means["mean"])
        _mark_lost_jobs(axes, means, means.x, means["mean"])
    caption = "Bands are 95% confidence intervals." if grid.means.low.notna().any() else "One run for each point."
    if grid.means.x.isna().any():
        caption += f" A dashed line leaves {study.x} at its default."
    return grid.chart("lines", str(study.x), metrics.title(study.metric), caption)


def means(study: Study) -> Chart:
    grid = _Panels(study, height=0.7 + 0.3 * min(study.means.series.nunique(), _MOST_SERIES), sharey=True)
    places = {series: place for place, series in enumerate(grid.series)}
    for axes, points in grid.panels:
        rows, colors = points.series.map(places), points.series.map(grid.colors)
        spread = points.low.notna()
        axes.hlines(rows[spread], points.low[spread], points.high[spread], colors[spread], linewidth=5, alpha=0.3)
        axes.scatter(points["mean"], rows, color=colors, zorder=3)
        for row, mean in zip(rows, points["mean"]):
            axes.annotate(cell_text(mean), (mean, row), (0, 5), textcoords="offset points", ha="center", size="small")
        axes.set(yticks=range(len(places)), yticklabels=map(style.plain, places), ylim=(len(places) - 0.5, -0.8))
        axes.margins(x=0.1)
        if (points["mean"] >= 0).all():
            axes.set_xlim(0, 1.12 * _reach(points).max() or 1)
        _set_scale(axes, "x", _reach(points), grid.means["mean"])
        _mark_lost_jobs(axes, points, points["mean"], rows)
    caption = "Bars are 95% confidence intervals." if grid.means.low.notna().any() else "One run for each point."
    return grid.chart("means", metrics.title(study.metric), "", caption, legend=False)


def trade_off(study: Study) -> Chart:
    grid = _Panels(study)
    seconds, unit = style.time_unit(grid.means.max_wait.median())
    for axes, means in grid.panels:
        for series, points in means.groupby("series", sort=False):
            axes.plot(points.max_wait / seconds, points["mean"], "o-", color=grid.colors[series], linewidth=0.8)
        _set_scale(axes, "x", means.max_wait / seconds, grid.means.max_wait)
        _set_scale(axes, "y", means["mean"], grid.means["mean"])
        _mark_lost_jobs(axes, means, means.max_wait / seconds, means["mean"])
    caption = "A policy can buy a low mean with a few very long waits; those further left do not."
    if study.x:
        caption += f" Lines follow {study.x}."
    return grid.chart("trade-off", f"Longest wait ({unit})", metrics.title(study.metric), caption)


def _paint_cells(axes: Any, means: Any, across: Any, values: Any) -> None:
    table = means.assign(across=across).pivot(index="series", columns="across")
    cells, marks = (table[name].reindex(index=means.series.unique()[:_MOST_SERIES], columns=across.unique())
                    for name in ("mean", "mark"))
    scale = (LogNorm if _spans_decades(values) else Normalize)(values.min(), values.max())
    axes.imshow(cells, cmap="YlGnBu", norm=scale, aspect="auto")
    axes.grid(False)
    every = math.ceil(cells.shape[1] / 12)
    names = [textwrap.fill(style.plain(name), 22) for name in cells.columns[::every]]
    axes.set(xticks=range(0, cells.shape[1], every), xticklabels=names, yticks=range(len(cells)),
             yticklabels=map(style.plain, cells.index))
    is_crowded = cells.shape[1] * axes.get_gridspec().ncols > 18
    if is_crowded:
        axes.figure.colorbar(axes.images[0], ax=axes)
    for ((row, column), value), mark in zip(np.ndenumerate(cells), marks.fillna("").to_numpy().flat):
        text = "+" * bool(mark) if is_crowded else "\n".join([cell_text(value), *mark.split(", ")]).strip()
        axes.text(column, row, text, ha="center", va="center", size="small",
                  color="white" if value == value and scale(value) > 0.55 else style.INK)


def heat_map(study: Study) -> Chart | None:
    """Series against x, or against the conditions. None when that would be a single row or column."""
    rows = min(study.means.series.nunique(), _MOST_SERIES)
    caption = f"{metrics.title(study.metric)}; darker is higher."
    if rows < 2 or study.means["x" if study.x else "panel"].nunique() < 2:
        return None
    if study.x is None:
        figure, axes = style.figure(height=1 + 0.4 * rows)
        _paint_cells(axes, study.means, study.means.panel, study.means["mean"])
        return Chart("heat-map", figure, caption + (lost_jobs.CAPTION if study.means.mark.any() else ""))
    grid = _Panels(study, height=0.6 + 0.4 * rows)
    for axes, means in grid.panels:
        _paint_cells(axes, means, means.x.map(value_text), grid.means["mean"])
    return grid.chart("heat-map", study.x, "", caption, legend=False)
