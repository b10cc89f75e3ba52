"""Sweeps of the protocol: delay and messages against job length, cluster size, tick, load and failures."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from egret import lost_jobs, style, verdicts
from egret.page import Chart, Section, Table
from egret.results import Results, value_text

ORDER = 10
CONDITIONS = {"workload.mean_run_time": "mean run time (s)", "platform.nodes": "nodes", "gradient.tick": "tick (s)",
              "workload.load": "offered load", "failures.scheduler_mtbf": "time between scheduler failures (s)",
              "failures.node_mtbf": "a node fails every (s)", "failures.link_mtbf": "a link fails every (s)"}
FELT_BY_ALL = ("failures.node_mtbf", "failures.link_mtbf")
MESSAGES = "gradient.messages_per_job"
YARDSTICK = "all-knowing"
UNSET = -1.0  # A condition that a run leaves at its default.


def sections(results: Results) -> Iterator[Section]:
    if results.kind != "sweep" or MESSAGES not in results.finished:
        return
    conditions = [key for key in CONDITIONS if key in results.axes]
    rows = results.finished.fillna(dict.fromkeys(conditions, UNSET))
    if conditions and (rows.policy != YARDSTICK).any():
        others = [axis for axis in results.axes if axis not in (*conditions, "seed", "policy")]
        rows = rows.assign(series=list(map(results.label, _labels(rows, others, conditions), rows.to_dict("records"))))
        yield Section("Delay and messages", parts=[_chart(rows, conditions, results.names), _waits(rows, conditions)])


def _waits(rows: pd.DataFrame, conditions: list[str]) -> Table:
    means = rows.pivot_table("mean_wait", index=conditions, columns="series", sort=False).sort_index()
    bold = verdicts.bold_cells(
        ({series: verdicts.Figure(runs.mean_wait.mean(), dict(zip(runs.seed, runs.mean_wait)))
          for series, runs in point.groupby("series")}, "mean_wait")
        for _, point in rows.groupby(rows.groupby(conditions).ngroup()))
    frame = means.reset_index().replace(dict.fromkeys(conditions, UNSET), float("nan")).rename(columns=CONDITIONS)
    return Table("mean-waits", frame, f"Mean wait in seconds, over the seeds. {verdicts.BOLD}", bold)


def _labels(rows: pd.DataFrame, axes: list[str], conditions: list[str]) -> list[str]:
    """The policy, and whatever else tells its runs apart under the same conditions."""
    varies = rows.groupby(["policy", *conditions])[axes].nunique(dropna=False).groupby("policy").max() > 1
    return [", ".join([row["policy"], *(value_text(row[axis]) for axis in axes if varies.at[row["policy"], axis])])
            for row in rows.to_dict("records")]


def _with_delay(rows: pd.DataFrame, conditions: list[str]) -> tuple[pd.DataFrame, str]:
    """With no central queue a search includes the wait for busy cores, which the yardstick takes out again."""
    is_yardstick = rows.policy == YARDSTICK
    if is_yardstick.any():
        least = rows[is_yardstick].groupby(conditions).mean_wait.mean().rename("least_wait")
        others = rows[~is_yardstick].join(least, on=conditions)
        return others.assign(delay=others.mean_wait - others.least_wait), f"mean wait beyond {YARDSTICK} (s)"
    if rows[MESSAGES].isna().any():
        return rows.assign(delay=rows.mean_wait), "mean wait (s)"
    return rows.assign(delay=rows["gradient.mean_search_time"]), "mean time to find nodes (s)"


def _most_lost(rows: pd.DataFrame, conditions: list[str]) -> pd.Series:
    """By series: the most jobs that one of its points lost beyond the fewest of any point, in words."""
    points = lost_jobs.counts(rows).groupby([rows[key] for key in ("series", *conditions)]).mean()
    return (points.groupby("series").max() - points.min()).apply(lost_jobs.in_words, axis="columns")


def _held(rows: pd.DataFrame, key: str, conditions: list[str]) -> dict[str, float]:
    """The values of the other conditions at which this one takes the most."""
    others = [other for other in conditions if other != key]
    if not others:
        return {}
    counts = rows.groupby(others)[key].nunique().reset_index()
    return dict(counts.loc[counts[key].idxmax(), others])


def _draw(axes: Any, points: pd.Series, **look: Any) -> None:
    """A series for which the condition was never set does not depend on it."""
    given = points[points.index != UNSET]
    if len(given):
        axes.plot(given.index, given, **look)
    elif points.index.name not in FELT_BY_ALL:
        axes.axhline(points.iloc[0], color=look["color"], linestyle="--")


def _chart(rows: pd.DataFrame, conditions: list[str], names: dict[str, str]) -> Chart:
    lost = _most_lost(rows, conditions)
    rows, delay_title = _with_delay(rows, conditions)
    measures = {"delay": delay_title, MESSAGES: "messages a job"}
    looks = style.looks(rows.series, names)
    canvas, grid = style.figure(2, len(conditions), height=6.4, squeeze=False, sharex="col", sharey="row",
                                height_ratios=(3, 2), panel_width=0, least_width=min(10, 2.3 * len(conditions)))
    for column, key in enumerate(conditions):
        held = _held(rows, key, conditions)
        shown = rows[(rows[list(held)] == pd.Series(held, dtype=float)).all(axis="columns")]
        means = shown.groupby(["series", key])[list(measures)].mean()
        for axes, measure in zip(grid[:, column], measures):
            axes.set(xscale="linear" if key == "workload.load" else "log", yscale="log")
            for series, points in means[measure][means[measure] > 0].groupby("series"):
                _draw(axes, points.droplevel("series"), **looks[series])
        grid[0, column].set_title("\n".join(f"{CONDITIONS[other]} = {value:,g}" for other, value in held.items()
                                            if value != UNSET), size=9)
        ticks = sorted(set(shown[key]) - {UNSET})
        ticks = ticks[::1 + len(ticks) // 9]
        grid[-1, column].set(xlabel=CONDITIONS[key], xticks=ticks, xticklabels=[f"{tick:,g}" for tick in ticks])
        grid[-1, column].tick_params(axis="x", which="minor", labelbottom=False)
    for axes, title in zip(grid[:, 0], measures.values()):
        axes.set_ylabel(title)
        style.plain_numbers(axes.yaxis)
    canvas.get_layout_engine().set(wspace=0.05)
    style.legend(canvas, ((lost_jobs.labelled(series, lost[series] and f"up to {lost[series]}"), look)
                          for series, look in looks.items()))
    return Chart("messages-and-delay", canvas,
                 "Means over the seeds. Each column varies one condition and holds the others. A dashed line does not "
                 "depend on it. Only figures above 0 are drawn." + (lost_jobs.CAPTION if lost.any() else ""))
