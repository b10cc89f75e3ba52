"""The plots of a sweep."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from egret import lost_jobs, metrics, style
from egret.page import Chart, cell_text
from egret.panels import MOST_SERIES, Panels, fit_means, reach, set_scale, spans_decades
from egret.results import value_text
from egret.study import Study

_MARK_SIZE = (0.55, 0.06)  # The room that the words of a mark need, in shares of a panel's width and height.
_MARK_COLOR = "#b3261e"
_MOST_MARKERS = 20  # On one line.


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


def lines(study: Study) -> Chart:
    """Runs that leave x unset have no place on its axis, so they are a level without a marker."""
    grid = Panels(study.means, study.names)
    drawn = {}
    for axes, means in grid.panels:
        for series, points in means.groupby("series", sort=False):
            look, placed = grid.looks[series], points.dropna(subset=["x"])
            if len(placed):
                drawn[series] = look
                axes.plot(placed.x, placed["mean"], markevery=1 + len(placed) // _MOST_MARKERS, **look)
                axes.fill_between(placed.x, placed.low, placed.high, color=look["color"], alpha=0.14, linewidth=0)
            for level, low, high, mark in points[["mean", "low", "high", "mark"]][points.x.isna()].to_numpy():
                dashed = drawn[f"{series}, {study.x_title}=default"] = look | {"linestyle": "--", "marker": ""}
                axes.axhline(level, **dashed)
                axes.axhspan(low, high, color=look["color"], alpha=0.07, linewidth=0)
                axes.text(0.01, level, mark, transform=axes.get_yaxis_transform(), va="bottom", size="small",
                          color=_MARK_COLOR)
        set_scale(axes, "x", means.x, grid.means.x, "x" in study.log)
        fit_means(axes, means, grid.means, "y" in study.log)
        _mark_lost_jobs(axes, means, means.x, means["mean"])
    grid.looks = drawn
    caption = "Bands are 95% confidence intervals." if grid.means.low.notna().any() else "One run for each point."
    if grid.means.x.isna().any():
        caption += f" A dashed level is of the runs that leave {study.x} at its default."
    return grid.chart("lines", study.x_title, metrics.title(study.metric), caption)


def means(study: Study) -> Chart:
    grid = Panels(study.means, study.names, height=0.5 + 0.42 * min(study.means.series.nunique(), MOST_SERIES),
                  has_labels=True, sharey=True)
    places = {series: place for place, series in enumerate(grid.series)}
    labels = [style.wrapped(grid.figure, series, 0.42) for series in places]
    for axes, points in grid.panels:
        for series, mean, low, high in points[["series", "mean", "low", "high"]].to_numpy():
            row, look = places[series], grid.looks[series]
            axes.plot([low, high], [row, row], color=look["color"], linewidth=5, alpha=0.3, solid_capstyle="butt")
            axes.plot(mean, row, **look)
            axes.annotate(cell_text(mean), (mean, row), (0, 5), textcoords="offset points", ha="center", size="small")
        axes.set(yticks=range(len(places)), yticklabels=labels, ylim=(len(places) - 0.5, -0.8))
        axes.margins(x=0.1)
        if (points["mean"] >= 0).all():
            axes.set_xlim(0, 1.12 * reach(points).max() or 1)
        set_scale(axes, "x", reach(points), grid.means["mean"], "y" in study.log)
        _mark_lost_jobs(axes, points, points["mean"], points.series.map(places))
    caption = "Bars are 95% confidence intervals." if grid.means.low.notna().any() else "One run for each point."
    return grid.chart("means", metrics.title(study.metric), "", caption, line=None)


def ratios(study: Study) -> Chart:
    """Each run is set against the baseline's on the same jobs, so what the replicates have in common cancels."""
    rows = study.ratios.assign(mark="")
    is_along_x = bool(rows.x.notna().all() and rows.x.nunique() > 1)
    if not is_along_x:
        rows = rows.assign(panel=list(map(study.condition, rows.panel, rows.x)))
    height = 3.1 if is_along_x else 0.5 + 0.42 * min(rows.series.nunique(), MOST_SERIES)
    grid = Panels(rows, study.names, height=height, has_labels=not is_along_x, sharey=not is_along_x)
    looks = style.looks(study.means.series.unique(), study.names)
    grid.looks = {series: looks[series] for series in grid.series}
    direction = "y" if is_along_x else "x"
    for axes, points in grid.panels:
        (axes.axhline if is_along_x else axes.axvline)(1, color=style.INK, linewidth=0.8, linestyle="--")
        for series, own in points.groupby("series", sort=False):
            look, row = grid.looks[series], list(grid.series).index(series)
            if is_along_x:
                axes.plot(own.x, own["mean"], **look)
                axes.fill_between(own.x, own.low, own.high, color=look["color"], alpha=0.14, linewidth=0)
                continue
            (mean, low, high), = own[["mean", "low", "high"]].to_numpy()
            axes.plot([low, high], [row, row], color=look["color"], linewidth=5, alpha=0.3, solid_capstyle="butt")
            axes.plot(mean, row, **look)
            axes.annotate(cell_text(mean), (mean, row), (0, 5), textcoords="offset points", ha="center", size="small")
        if is_along_x:
            set_scale(axes, "x", points.x, grid.means.x, "x" in study.log)
        else:
            axes.set(yticks=range(len(grid.series)), ylim=(len(grid.series) - 0.5, -0.8),
                     yticklabels=[style.wrapped(grid.figure, series, 0.42) for series in grid.series])
        ends = points[["low", "mean", "high"]].assign(one=1).stack()
        ends = ends.clip(min(points["mean"].min(), 1) / 3, max(points["mean"].max(), 1) * 3)
        set_scale(axes, direction, ends, ends, is_log=True)
    title = f"{metrics.in_prose(study.metric).capitalize()} over {study.baseline}'s"
    caption = f"Geometric means of each run's ratio to {study.baseline}, with 95% confidence intervals."
    if is_along_x:
        return grid.chart("ratios", study.x_title, title, caption)
    return grid.chart("ratios", title, "", caption, line=None)


def trade_off(study: Study) -> Chart:
    grid = Panels(study.means, study.names)
    seconds, unit = style.time_unit(grid.means.max_wait.median())
    for axes, means in grid.panels:
        for series, points in means.groupby("series", sort=False):
            for is_unset, part in points.groupby(points.x.isna() & points.x.notna().any()):
                axes.plot(part.max_wait / seconds, part["mean"], linewidth=0.8, **grid.looks[series],
                          fillstyle="none" if is_unset else "full")
        set_scale(axes, "x", means.max_wait / seconds, grid.means.max_wait)
        set_scale(axes, "y", means["mean"], grid.means["mean"], "y" in study.log)
        _mark_lost_jobs(axes, means, means.max_wait / seconds, means["mean"])
    caption = "A policy can buy a low mean with a few very long waits; those further left do not."
    if study.x:
        caption += f" Lines follow {study.x}." + " A hollow point leaves it at its default." * grid.means.x.hasnans
    return grid.chart("trade-off", f"Longest wait ({unit})", metrics.title(study.metric), caption,
                      line="-" if study.x else "")


def _paint_cells(axes: Any, means: Any, across: Any, values: Any) -> None:
    table = means.assign(across=across).pivot(index="series", columns="across")
    cells, marks = (table[name].reindex(index=means.series.unique()[:MOST_SERIES], columns=across.unique())
                    for name in ("mean", "mark"))
    scale = (LogNorm if spans_decades(values) else Normalize)(values.min(), values.max())
    axes.imshow(cells, cmap="YlGnBu", norm=scale, aspect="auto")
    axes.grid(False)
    room = style.characters(axes.figure, 0.7 / axes.get_gridspec().ncols) / cells.shape[1]  # For one cell.
    every = math.ceil(6 / room)
    names = [style.wrapped(axes.figure, name, every * room / style.characters(axes.figure))
             for name in cells.columns[::every]]
    axes.set(xticks=range(0, cells.shape[1], every), xticklabels=names, yticks=range(len(cells)),
             yticklabels=[style.wrapped(axes.figure, series, 0.35) for series in cells.index])
    is_crowded = room < 4.5
    if is_crowded:
        axes.figure.colorbar(axes.images[0], ax=axes)
    for ((row, column), value), mark in zip(np.ndenumerate(cells), marks.fillna("").to_numpy().flat):
        text = "+" * bool(mark) if is_crowded else "\n".join([cell_text(value), *mark.split(", ")]).strip()
        axes.text(column, row, text, ha="center", va="center", size="small",
                  color="white" if value == value and scale(value) > 0.55 else style.INK)


def heat_map(study: Study) -> Chart | None:
    """Series against x, or against the conditions. None when that would be a single row or column, or half empty."""
    means, across = study.means, "x" if study.x else "panel"
    rows = min(means.series.nunique(), MOST_SERIES)
    cells = means.series.nunique() * len(means[["panel", "x"]].drop_duplicates())
    caption = "Darker is higher."
    if rows < 2 or means[across].nunique() < 2 or 2 * len(means) <= cells:
        return None
    if study.x is None:
        figure, axes = style.figure(height=1 + 0.4 * rows)
        _paint_cells(axes, means, means.panel, means["mean"])
        figure.suptitle(style.plain(metrics.title(study.metric)), size="medium")
        return Chart("heat-map", figure, caption + (lost_jobs.CAPTION if means.mark.any() else ""))
    grid = Panels(means, study.names, height=0.6 + 0.4 * rows, has_labels=True)
    for axes, points in grid.panels:
        _paint_cells(axes, points, points.x.map(value_text), grid.means["mean"])
    grid.figure.suptitle(style.plain(metrics.title(study.metric)), size="medium")
    return grid.chart("heat-map", study.x_title, "", caption, line=None)
