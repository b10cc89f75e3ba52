"""The headline metrics of a run or a comparison, and the runs that did not finish."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from egret import lost_jobs, metrics, style
from egret.page import Chart, Section, Table, cell_text, render
from egret.results import Results
from egret.sections.timeline import runs_with_jobs
from egret.tables import best_in_rows

ORDER = 10
_MOST_BAR_PANELS = 4


def _metrics(results: Results) -> list[str]:
    """Those that the user chose, or the headlines that say something of these runs."""
    rows = results.finished
    usual = [name for name in dict.fromkeys([metrics.leading(results.metrics), *metrics.HEADLINES])
             if name in rows and rows[name].notna().any() and (name != "fairness.users" or (rows[name] < 1).any())]
    return results.chosen_metrics or usual


def _verdict(runs: pd.DataFrame, metric: str) -> str:
    """Names the best policy, and what it costs."""
    is_reversed = metrics.higher_is_better(metric)
    ranked = runs.dropna(subset=[metric]).sort_values(metric, kind="stable", ascending=not is_reversed)
    best = ranked.iloc[0]
    others = ranked[ranked[metric] != best[metric]]
    unit = "".join(re.findall(r" \((\w+)\)$", metrics.title(metric)))
    figure = f"{cell_text(best[metric])} {unit}".strip()
    if others.empty:
        return f"Every policy gives a {metrics.in_prose(metric)} of {figure}."
    rival = (others[others.policy == "easy"] if "easy" in set(others.policy) else others).iloc[0]
    seconds, unit = style.time_unit(max(best.max_wait, rival.max_wait))
    return (f"{best.label} has the {'highest' if is_reversed else 'lowest'} {metrics.in_prose(metric)}: {figure}, "
            f"against {cell_text(rival[metric])} for {rival.label}. Its longest wait is "
            f"{best.max_wait / seconds:,.1f} {unit}, against {rival.max_wait / seconds:,.1f}. "
            "This is one run of each; a sweep over seeds or windows tells a difference from noise.")


def _table(runs: pd.DataFrame, names: list[str]) -> Table:
    titles = {"policy": "Policy", **{name: metrics.title(name) for name in names}}
    best = frozenset((row, metrics.title(names[place]))
                     for place, row in best_in_rows(runs[names].reset_index(drop=True).T, names))
    frame, lost = runs[list(titles)].rename(columns=titles), lost_jobs.counts(runs)
    for place, kind in enumerate(lost_jobs.differing(lost), 1):
        frame.insert(place, f"Jobs {kind}", lost[kind])
    return Table("policies", frame, "The best of each metric is in bold.", best)


def _pivoted(runs: pd.DataFrame, names: list[str]) -> Table:
    values = runs.set_index("label")[names].T.rename_axis(columns=None)
    return Table("by-policy", values.rename(metrics.title).rename_axis("Metric").reset_index(),
                 best=best_in_rows(values, names), is_on_page=False)


def _wins_by_job(results: Results) -> list[str]:
    """A line for each policy, against EASY or else the first."""
    waits = {run.label: run.jobs[run.jobs.measured == 1].drop_duplicates("job_id").set_index("job_id").waiting_time
             for run in runs_with_jobs(results)}
    easy = results.names.get("easy", "easy")
    baseline = easy if easy in waits else next(iter(waits), "")
    changes = {label: (own - waits[baseline]).dropna() for label, own in waits.items() if label != baseline}
    return [f"{label} against {baseline}, by each job's wait: won {(change < 0).sum():,}, lost {(change > 0).sum():,} "
            f"and tied {(change == 0).sum():,} of {len(change):,}." for label, change in changes.items()]


def _draw_bars(axes: Any, colors: list[str], values: pd.Series) -> None:
    """A bar that would dwarf all the others is cut short."""
    runner_up, largest = values.nlargest(2).iloc[::-1]
    is_cut = len(values) > 2 and 0 < 4 * runner_up < largest
    longest = 1.5 * runner_up if is_cut else largest
    bars = axes.barh(range(len(values)), values.clip(upper=longest), height=0.66, color=colors)
    axes.bar_label(bars, [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values], padding=4)
    if is_cut:
        for offset in (0.8, 0.86):
            axes.plot(longest * np.array([offset, offset + 0.05]), values.argmax() + np.array([0.4, -0.4]), "w")
    axes.set(xticks=[], xlim=(0, 1.35 * longest or 1))
    axes.spines.bottom.set_visible(False)
    axes.grid(False)


def _bars(runs: pd.DataFrame, names: list[str], colors: dict[str, str]) -> Chart:
    figure, panels = style.figure(1, len(names), height=0.75 + 0.34 * len(runs), sharey=True, squeeze=False)
    labels = [lost_jobs.labelled(style.wrapped(figure, policy, max(0.28, 22 / style.characters(figure))), mark, "\n")
              for policy, mark in zip(runs.policy, runs.mark)]
    for axes, name in zip(panels.flat, names):
        title = metrics.title(name)
        seconds, unit = style.time_unit(runs[name].median()) if title.endswith("(s)") else (1, "")
        _draw_bars(axes, [colors[policy] for policy in runs.policy], runs[name].fillna(0) / seconds)
        share = 0.55 if axes.get_gridspec().ncols == 1 else 0.75 / len(names)
        axes.set_title(style.wrapped(figure, title.replace("(s)", f"({unit})"), share), size="medium")
        axes.set(yticks=range(len(runs)), yticklabels=labels, ylim=(len(runs) - 0.4, -0.6))
        axes.tick_params(labelcolor=style.INK)
    better = " or ".join(metrics.in_prose(name) for name in names if metrics.higher_is_better(name))
    return Chart("policies", figure, "Bounded slowdown is a job's time in the system over its run time, taken as at "
                                     f"least 10 s. Shorter is better{better and ', except for ' + better}. "
                                     "Slashed bars are cut.")


def _comparison(results: Results) -> Section:
    runs, names = results.by_policy, _metrics(results)
    marks = lost_jobs.marks(lost_jobs.counts(runs))
    runs = runs.assign(mark=marks, label=list(map(lost_jobs.labelled, runs.policy, marks)))
    warning = " These runs did not lose the same number of jobs." + lost_jobs.CAPTION if marks.any() else ""
    parts: list[Any] = [_table(runs, names)]
    if differing := [name for name in names if runs[name].nunique() > 1][:_MOST_BAR_PANELS]:
        parts.append(_bars(runs, differing, style.colors(runs.policy, results.names)))
    if lines := _wins_by_job(results):
        parts.insert(0, render("lines.html", lines=lines))
    return Section("Policies side by side", _verdict(runs, names[0]) + warning, [*parts, _pivoted(runs, names)])


def sections(results: Results) -> Iterator[Section]:
    if results.kind != "sweep" and len(results.finished) == 1:
        cards = {metrics.title(name): results.finished[name].iloc[0] for name in _metrics(results)}
        yield Section("Summary", parts=[render("cards.html", cards=cards)])
    elif results.kind == "comparison" and len(results.finished) > 1:
        yield _comparison(results)
    unfinished = results.table[results.table.status != "ok"]
    if len(unfinished):
        yield Section("Unfinished runs", f"{len(unfinished):,} of {len(results.table):,} runs did not finish, and "
                                         "are left out of every figure.",
                      [Table("unfinished", unfinished[[*(results.axes or ["policy"]), "status", "reason"]])])
