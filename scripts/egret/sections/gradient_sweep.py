"""Sweeps of the protocol: messages and delay against the cluster's size, the tick and the load."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from egret import lost_jobs, style
from egret.page import Chart, Section
from egret.results import Results

ORDER = 60
CONDITIONS = {"platform.nodes": "nodes", "gradient.tick": "tick (s)", "workload.load": "offered load"}
MESSAGES = "gradient.messages_per_job"
YARDSTICK = "all-knowing"


def sections(results: Results) -> Iterator[Section]:
    if results.kind != "sweep" or MESSAGES not in results.finished:
        return
    conditions = [key for key in CONDITIONS if key in results.axes]
    rows = results.finished.dropna(subset=[MESSAGES, *conditions])
    if conditions and (rows.policy != YARDSTICK).any():
        others = [axis for axis in results.axes if axis not in (*conditions, "seed", "policy")]
        labels = [", ".join([row["policy"], *(str(row[axis]) for axis in others if pd.notna(row[axis]))])
                  for row in rows.to_dict("records")]
        yield Section("Messages and delay", parts=[_chart(rows.assign(series=labels), conditions)])


def _with_delay(rows: pd.DataFrame, conditions: list[str]) -> tuple[pd.DataFrame, str]:
    """With no central queue a search includes the wait for busy cores, which the yardstick takes out again."""
    is_yardstick = rows.policy == YARDSTICK
    if not is_yardstick.any():
        return rows.assign(delay=rows["gradient.mean_search_time"]), "mean time to find nodes (s)"
    least = rows[is_yardstick].groupby(conditions).mean_wait.mean().rename("least_wait")
    others = rows[~is_yardstick].join(least, on=conditions)
    return others.assign(delay=others.mean_wait - others.least_wait), f"mean wait beyond {YARDSTICK} (s)"


def _most_lost(rows: pd.DataFrame, conditions: list[str]) -> pd.Series:
    """By series: the most jobs that one of its points lost beyond the fewest of any point, in words."""
    points = lost_jobs.counts(rows).groupby([rows[key] for key in ("series", *conditions)]).mean()
    return (points.groupby("series").max() - points.min()).apply(lost_jobs.in_words, axis="columns")


def _chart(rows: pd.DataFrame, conditions: list[str]) -> Chart:
    lost = _most_lost(rows, conditions)
    rows, delay_title = _with_delay(rows, conditions)
    measures = {MESSAGES: "messages a job", "delay": delay_title}
    usual = {key: rows[key].mode().iloc[0] for key in conditions}
    colors = style.colors(rows.series)
    canvas, grid = style.figure(2, len(conditions), height=6.4, squeeze=False, sharex="col", sharey="row")
    for column, key in enumerate(conditions):
        held = {other: value for other, value in usual.items() if other != key}
        means = rows[(rows[list(held)] == pd.Series(held, dtype=float)).all(axis="columns")]
        means = means.groupby(["series", key])[list(measures)].mean()
        for axes, measure in zip(grid[:, column], measures):
            for series, points in means[measure][means[measure] > 0].groupby("series"):
                axes.plot(points.index.get_level_values(key), points, "o-", markersize=4, color=colors[series])
            axes.set(xscale="linear" if key == "workload.load" else "log", yscale="log")
        grid[0, column].set_title(", ".join(f"{CONDITIONS[other]} = {value:g}" for other, value in held.items()))
        ticks = sorted(rows[key].unique())
        ticks = ticks[::1 + len(ticks) // 9]
        grid[-1, column].set(xlabel=CONDITIONS[key], xticks=ticks, xticklabels=[f"{tick:,g}" for tick in ticks])
        grid[-1, column].tick_params(axis="x", which="minor", labelbottom=False)
    for axes, title in zip(grid[:, 0], measures.values()):
        axes.set_ylabel(title)
        style.plain_numbers(axes.yaxis)
    marks = [grid[0, 0].plot([], [], "o-", markersize=4, color=color)[0] for color in colors.values()]
    canvas.get_layout_engine().set(rect=(0, 0, 1, 0.95), wspace=0.05)
    names = [lost_jobs.labelled(style.plain(series), lost[series] and f"up to {lost[series]}") for series in colors]
    canvas.legend(marks, names, loc="upper center", ncol=min(len(marks), 5))
    return Chart("messages-and-delay", canvas,
                 "Means over the seeds. Each column varies one condition and holds the others at their most common "
                 "value. Only figures above 0 are drawn." + (lost_jobs.CAPTION if lost.any() else ""))
