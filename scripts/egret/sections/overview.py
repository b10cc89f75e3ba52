"""The headline metrics of a run or a comparison, and the runs that did not finish."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from egret import lost_jobs, style
from egret.metrics import HEADLINES
from egret.page import Chart, Section, Table, cell_text, render
from egret.results import Results

ORDER = 10


def _verdict(runs: pd.DataFrame) -> str:
    """Names the best policy, and what it costs."""
    ranked = runs.sort_values("mean_bounded_slowdown", kind="stable")
    best = ranked.iloc[0]
    if best.mean_bounded_slowdown == ranked.mean_bounded_slowdown.iloc[-1]:
        return f"Every policy gives a mean bounded slowdown of {cell_text(best.mean_bounded_slowdown)}."
    others = ranked[ranked.mean_bounded_slowdown > best.mean_bounded_slowdown]
    rival = (others[others.policy == "easy"] if "easy" in set(others.policy) else others).iloc[0]
    seconds, unit = style.time_unit(max(best.max_wait, rival.max_wait))
    return (f"{best.label} has the lowest mean bounded slowdown: {cell_text(best.mean_bounded_slowdown)}, against "
            f"{cell_text(rival.mean_bounded_slowdown)} for {rival.label}. Its longest wait is "
            f"{best.max_wait / seconds:,.1f} {unit}, against {rival.max_wait / seconds:,.1f}. "
            "This is one run of each; a sweep over seeds or windows tells a difference from noise.")


def _table(runs: pd.DataFrame, metrics: list[str]) -> Table:
    best: set[tuple[int, str]] = set()
    for name in metrics:
        values = runs[name].to_numpy()
        target = values.max() if HEADLINES[name].higher_is_better else values.min()
        winners = [row for row, value in enumerate(values) if cell_text(value) == cell_text(target)]
        if len(winners) < len(values):
            best.update((row, HEADLINES[name].title) for row in winners)
    titles = {"policy": "Policy", **{name: HEADLINES[name].title for name in metrics}}
    frame, lost = runs[list(titles)].rename(columns=titles), lost_jobs.counts(runs)
    for place, kind in enumerate(lost_jobs.differing(lost), 1):
        frame.insert(place, f"Jobs {kind}", lost[kind])
    return Table("policies", frame, "The best of each metric is in bold.", frozenset(best))


def _draw_bars(axes: Any, policies: pd.Series, values: pd.Series) -> None:
    """A bar that would dwarf all the others is cut short."""
    runner_up, largest = values.nlargest(2).iloc[::-1]
    is_cut = len(values) > 2 and 0 < 4 * runner_up < largest
    longest = 1.5 * runner_up if is_cut else largest
    bars = axes.barh(range(len(values)), values.clip(upper=longest), height=0.66,
                     color=[style.colors(policies)[policy] for policy in policies])
    axes.bar_label(bars, [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values], padding=4)
    if is_cut:
        for offset in (0.8, 0.86):
            axes.plot(longest * np.array([offset, offset + 0.05]), values.argmax() + np.array([0.4, -0.4]), "w")
    axes.set(xticks=[], xlim=(0, 1.35 * longest or 1))
    axes.spines.bottom.set_visible(False)
    axes.grid(False)


def _bars(runs: pd.DataFrame) -> Chart:
    figure, panels = style.figure(1, 4, height=0.75 + 0.34 * len(runs), sharey=True)
    for axes, (name, metric) in zip(panels, HEADLINES.items()):
        seconds, unit = style.time_unit(runs[name].median()) if metric.title.endswith("(s)") else (1, "")
        _draw_bars(axes, runs.policy, runs[name] / seconds)
        axes.set_title(metric.title.replace("(s)", f"({unit})"), size=9.5)
    names = [lost_jobs.labelled(style.plain(policy), mark, "\n") for policy, mark in zip(runs.policy, runs.mark)]
    panels[0].set(yticks=range(len(runs)), yticklabels=names)
    panels[0].invert_yaxis()
    panels[0].tick_params(labelcolor=style.INK)
    return Chart("policies", figure, "Bounded slowdown is a job's time in the system over its run time, taken as at "
                                     "least 10 s. Shorter is better, except for utilization. Slashed bars are cut.")


def sections(results: Results) -> Iterator[Section]:
    runs = results.by_policy
    metrics = [name for name in HEADLINES if name in runs and runs[name].notna().any()]
    if results.kind != "sweep" and len(runs) == 1:
        yield Section("Summary", parts=[render("cards.html", cards={HEADLINES[name].title: runs[name].iloc[0]
                                                                    for name in metrics})])
    elif results.kind == "comparison" and len(runs) > 1:
        marks = lost_jobs.marks(lost_jobs.counts(runs))
        runs = runs.assign(mark=marks, label=list(map(lost_jobs.labelled, runs.policy, marks)))
        warning = " These runs did not lose the same number of jobs." + lost_jobs.CAPTION if marks.any() else ""
        yield Section("Policies side by side", _verdict(runs) + warning, [_table(runs, metrics), _bars(runs)])
    unfinished = results.table[results.table.status != "ok"]
    if len(unfinished):
        yield Section("Unfinished runs", f"{len(unfinished):,} of {len(results.table):,} runs did not finish, and "
                                         "are left out of every figure.",
                      [Table("unfinished", unfinished[[*(results.axes or ["policy"]), "status", "reason"]])])
