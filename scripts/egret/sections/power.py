"""Power over time, and what energy and carbon cost in slowdown."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from egret import lost_jobs, metrics, style
from egret.page import Chart, Section, Table
from egret.results import EXACT_MARK, Results, Run, read_csv
from egret.sections.timeline import Lines
from egret.study import Study

ORDER = 25
_STEPS = 200
_TOTALS = {"energy.total": ("Energy (kWh)", 3.6e6), "power.peak": ("Peak (kW)", 1e3),
           "carbon.total": ("Carbon (kg)", 1e3), "electricity_cost.total": ("Cost of electricity", 1),
           "power.sleep_time": ("Node-hours asleep", 3600), "power.wakes": ("Wakes", 1)}
_SETTINGS = ("power.", "grid.")
_MOST_POINTS = 24


def _means(rows: pd.DataFrame, column: str, edges: Any) -> Any:
    """Of a column of power.csv between each two edges, or nothing after the run's end."""
    area = np.concatenate([[0], np.cumsum(rows[column] * (rows.until - rows["from"]))])
    return np.diff(np.interp(edges, [rows["from"].iloc[0], *rows.until], area, right=np.nan)) / np.diff(edges)


def _over_time(runs: list[Run], lines: Lines) -> Chart:
    tables = [read_csv(run.folder / "power.csv") for run in runs]
    longest = max(tables, key=lambda rows: float(rows.until.iloc[-1]))
    first, last = longest["from"].iloc[0], longest.until.iloc[-1]
    edges = np.linspace(first, last, _STEPS + 1)
    seconds, unit = style.time_unit(last - first)
    middles = ((edges[1:] + edges[:-1]) / 2 - first) / seconds
    watts, prefix = next((scale for scale in ((1e6, "M"), (1e3, "k")) if longest.peak.max() >= 2 * scale[0]), (1, ""))
    titles = {"watts": f"Power ({prefix}W)", "asleep": "Nodes asleep", "carbon_intensity": "Carbon intensity (g/kWh)"}
    shown = [name for name in titles if name == "watts" or any(rows[name].any() for rows in tables)]
    figure, grid = style.figure(len(shown), height=1.3 + 1.5 * len(shown), sharex=True, squeeze=False,
                                height_ratios=[2, 1, 1][:len(shown)])
    for axes, name in zip(grid.flat, shown):
        if name == "carbon_intensity":
            known = max(tables, key=lambda rows: float(rows[name].count() and rows.until.iloc[-1]))
            axes.plot(middles, _means(known, name, edges), color=style.MUTED, linewidth=1.1)
        for run, rows in zip(runs, tables) if name != "carbon_intensity" else []:
            lines.draw(axes, run.label, middles, _means(rows, name, edges) / (watts if name == "watts" else 1),
                       linewidth=1.1)
        axes.set(title=titles[name], xlim=(0, (last - first) / seconds))
    for rows, line in zip(tables, grid[0, 0].lines[:]):
        if rows.cap.notna().any():
            grid[0, 0].step((np.append(rows["from"], rows.until.iloc[-1]) - first) / seconds,
                            np.append(rows.cap, rows.cap.iloc[-1]) / watts, "--", where="post", color=line.get_color())
    for axes in grid.flat:
        axes.set_ylim(bottom=0)
    grid[-1, 0].set_xlabel(f"{unit} since the first submission")
    lines.name_in(figure)
    cap = " A dashed line is that run's cap." * any(rows.cap.notna().any() for rows in tables)
    return Chart("power", figure, f"Each point is the mean over {2 * middles[0]:.2g} {unit}.{cap}")


def _totals(runs: list[Run]) -> Table:
    names = lost_jobs.marked_labels(runs)
    return Table("power", pd.DataFrame([
        {"Run": names[run.label]}
        | {title: run.summary[key] / unit for key, (title, unit) in _TOTALS.items() if key in run.summary}
        for run in runs]))


def _trade_off(results: Results) -> Chart | None:
    """A point for each policy and setting. Its colour is the policy's, and its marker the setting's."""
    def means_of(metric: str) -> pd.DataFrame:
        study = Study(results, **results.study_options | {"metric": metric})
        means = study.means.assign(condition=list(map(study.condition, study.means.panel, study.means.x)))
        return means.set_index(["series", "condition"])

    across = metrics.leaders(results.metrics)[0]
    slowdowns = means_of(across)
    if not 1 < len(slowdowns) <= _MOST_POINTS:
        return None
    origins = {new: old for old, new in results.names.items()}
    points = []
    for label, condition in slowdowns.index:
        series = label.removesuffix(EXACT_MARK)
        policy, _, own = origins.get(series, series).partition(":")
        setting = series.removeprefix(policy).strip(" ,:") if series in origins else own
        points.append((policy + label[len(series):], ", ".join(filter(None, [setting, condition])) or "as it is"))
    colors = style.colors([policy for policy, _ in points])
    markers = dict(zip(dict.fromkeys(setting for _, setting in points), "osD^vP*X<>pdhH8" * 2))
    shown = [name for name in ("energy.total", "carbon.total") if name in results.metrics]
    figure, grid = style.figure(1, len(shown), squeeze=False, panel_width=2.5)
    for axes, name in zip(grid.flat, shown):
        title, unit = _TOTALS[name]
        for (policy, setting), x, y in zip(points, slowdowns["mean"], means_of(name)["mean"].reindex(slowdowns.index)):
            axes.plot(x, y / unit, color=colors[policy], marker=markers[setting], markersize=7, alpha=0.9)
        axes.set(xlabel=metrics.title(across), ylabel=title, xscale="log")
        axes.margins(0.08)
        for axis in (axes.xaxis, axes.yaxis):
            style.plain_numbers(axis)
    marks = {setting: mark for (_, setting), mark in zip(points, slowdowns.mark) if mark}
    style.legend(figure, [*((policy, {"color": color, "linestyle": "-"}) for policy, color in colors.items()),
                          *((lost_jobs.labelled(setting, marks.get(setting, "")),
                             {"color": style.MUTED, "marker": marker})
                            for setting, marker in markers.items())], line="")
    return Chart("energy-trade-off", figure, "Means over the replicates. Lower and further left is better.")


def sections(results: Results) -> Iterator[Section]:
    if results.kind == "sweep":
        given = [*results.keys, *results.variants.unique()]
        if "energy.total" in results.metrics and any(word in text for word in _SETTINGS for text in given):
            if chart := _trade_off(results):
                yield Section("Energy against slowdown", parts=[chart])
    elif runs := [run for run in results.runs if run.has("power.csv") and run.summary["energy.total"] > 0]:
        yield Section("Power", parts=[_totals(runs), _over_time(runs, Lines(results, runs))])
