"""The headline metrics of a run or a comparison, and the runs that did not finish."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from egret import lost_jobs, metrics, style, verdicts
from egret.breakdown import COLUMNS, stretches
from egret.page import Chart, Section, Table, cell_text, render
from egret.results import Results
from egret.sections.timeline import runs_with_jobs
from egret.statistics import pooled_interval
from egret.verdicts import Figure

ORDER = 10
_MOST_BAR_PANELS = 4


def _metrics(results: Results) -> list[str]:
    """Those that the user chose, or the headlines that say something of these runs."""
    rows = results.finished
    usual = [name for name in dict.fromkeys([*metrics.leaders(results.metrics), *metrics.HEADLINES])
             if name in rows and rows[name].notna().any() and (name != "fairness.users" or (rows[name] < 1).any())]
    return results.chosen_metrics or usual


def _figures(results: Results, metric: str) -> dict[str, Figure]:
    """By label. The stretches of a run show the noise in a mean over its jobs."""
    parts = {}
    for run in runs_with_jobs(results) if metric in COLUMNS else []:
        jobs = run.jobs[run.jobs.measured == 1]
        parts[run.label] = jobs[COLUMNS[metric]].groupby(stretches(jobs)).mean().to_dict()
    return {row["policy"]: verdicts.of_run(row, metric, parts.get(row["policy"]))
            for row in results.by_policy.to_dict("records")}


def _verdict(figures: dict[str, Figure], metric: str, baseline: str, runs: pd.DataFrame) -> str:
    """Names the best policy if there is one, and what its lead costs. `runs` has the labels as its index."""
    unit = "".join(f" {unit}" for unit in re.findall(r" \((\w+)\)$", metrics.title(metric)))

    def told(name: str) -> str:
        figure = figures[name]
        spread = f" ({cell_text(figure.low)} to {cell_text(figure.high)} over {figure.seeds} seeds)"
        return cell_text(figure.value) + unit + spread * (figure.seeds > 1)

    if not (names := verdicts.ranked(figures, metric)):
        return ""
    best, subject, label = names[0], metrics.in_prose(metric), runs.label
    if verdicts.printed(figures[best].value) == verdicts.printed(figures[names[-1]].value):
        return f"{'Every policy' if names[1:] else label[best]} gives a {subject} of {told(best)}."
    extreme = "highest" if metrics.higher_is_better(metric) else "lowest"
    beaten = [name for name in names[1:] if verdicts.beats(figures[best], figures[name], metric)]
    if winners := verdicts.winners(figures, metric):
        rival = baseline if baseline in beaten else beaten[0]
        verb = "share" if winners[1:] else "has"
        text = f"{' and '.join(label[winners])} {verb} the {extreme} {subject}: {told(best)}"
        text += f", against {told(rival)} for {label[rival]}"
    else:
        equal = next((name for name in names[1:] if name not in beaten), names[1])
        text = (f"No policy has the {extreme} {subject} beyond the noise: these runs do not tell {label[best]}, at "
                f"{told(best)}, from {label[equal]}, at {told(equal)}.")
        if baseline not in beaten:
            return text + " A sweep over resampled seeds or windows may."
        rival = baseline
        text += f" But {label[best]} beats {label[rival]}, at {told(rival)}"
    seconds, time_unit = style.time_unit(runs.max_wait[[best, rival]].max())
    return (f"{text}. The longest wait is {runs.max_wait[best] / seconds:,.1f} {time_unit} under {label[best]}, "
            f"against {runs.max_wait[rival] / seconds:,.1f}.")


def _intervals(results: Results, names: list[str]) -> dict[tuple[str, str], tuple[float, float]]:
    """By label and metric, for the means over jobs of runs with one seed."""
    found = {}
    for run in runs_with_jobs(results):
        jobs = run.jobs[run.jobs.measured == 1]
        for name in [name for name in names if name in COLUMNS and len(jobs) and "seeds.count" not in run.summary]:
            parts = jobs[COLUMNS[name]].groupby(stretches(jobs))
            _, low, high = pooled_interval(parts.sum().tolist(), parts.size().tolist(), metrics.value_range(name)[0])
            if low < high:
                found[run.label, name] = (low, high)
    return found


def _table(runs: pd.DataFrame, winners: dict[str, list[str]], intervals: dict[tuple[str, str], Any]) -> Table:
    titles = {"policy": "Policy", **{name: metrics.title(name) for name in winners}}
    best = frozenset((runs.index.get_loc(policy), titles[name]) for name in winners for policy in winners[name])
    frame, lost = runs[list(titles)].rename(columns=titles), lost_jobs.counts(runs)
    for place, kind in enumerate(lost_jobs.differing(lost), 1):
        frame.insert(place, f"Jobs {kind}", lost[kind])
    seeds = " Where a run has several seeds, this is their mean." * ("seeds.mean_wait.mean" in runs)
    return Table("policies", frame.reset_index(drop=True),
                 f"{verdicts.BOLD} One run shows its noise only in a mean over jobs.{seeds}", best,
                 intervals={(runs.index.get_loc(label), titles[name]): ends
                            for (label, name), ends in intervals.items()})


def _pivoted(runs: pd.DataFrame, winners: dict[str, list[str]], intervals: dict[tuple[str, str], Any]) -> Table:
    values = runs.set_index("label")[list(winners)].T.rename_axis(columns=None)
    best = frozenset((row, runs.label[policy]) for row, name in enumerate(winners) for policy in winners[name])
    return Table("by-policy", values.rename(metrics.title).rename_axis("Metric").reset_index(), best=best,
                 is_on_page=False,
                 intervals={(list(winners).index(name), runs.label[label]): ends
                            for (label, name), ends in intervals.items()})


def _wins_by_job(results: Results, baseline: str) -> list[str]:
    """A line for each policy."""
    waits = {run.label: run.jobs[run.jobs.measured == 1].drop_duplicates("job_id").set_index("job_id").waiting_time
             for run in runs_with_jobs(results) if run.summary["policy"] != "recorded"}
    changes = {label: (own - waits[baseline]).dropna() for label, own in waits.items()
               if label != baseline and baseline in waits}
    seed = " with the first seed" * ("seeds.count" in results.table)
    return [f"{label} against {baseline}, by each job's wait{seed}: won {(change < 0).sum():,}, lost "
            f"{(change > 0).sum():,} and tied {(change == 0).sum():,} of {len(change):,}."
            for label, change in changes.items()]


def _draw_bars(axes: Any, colors: list[str], values: pd.Series) -> None:
    """A bar that would dwarf all the others is cut short."""
    runner_up, largest = values.nlargest(2).iloc[::-1]
    is_cut = len(values) > 2 and 0 < 4 * runner_up < largest
    longest = 1.5 * runner_up if is_cut else largest
    bars = axes.barh(range(len(values)), values.clip(upper=longest), height=0.66, color=colors)
    axes.bar_label(bars, [f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" for value in values], padding=4)
    if is_cut:
        for offset in (0.8, 0.86):
            axes.plot(longest * np.array([offset, offset + 0.05]), values.argmax() + np.array([0.4, -0.4]), "w")
    axes.set(xticks=[], xlim=(1.5 * min(values.min(), 0), 1.35 * max(longest, 0) or 0.35 * -values.min() or 1))
    axes.spines.bottom.set_visible(False)
    axes.grid(False)


def _bars(runs: pd.DataFrame, names: list[str], colors: dict[str, str]) -> Chart:
    figure, panels = style.figure(1, len(names), height=0.75 + 0.34 * len(runs), sharey=True, squeeze=False)
    labels = [lost_jobs.labelled(style.wrapped(figure, policy, max(0.28, 22 / style.characters(figure))), mark, "\n")
              for policy, mark in zip(runs.policy, runs.mark)]
    room = min(0.75, 0.92 - max(map(len, "\n".join(labels).splitlines())) / style.characters(figure))  # For titles.
    for axes, name in zip(panels.flat, names):
        title = metrics.title(name)
        seconds, unit = style.time_unit(runs[name].abs().median()) if title.endswith("(s)") else (1, "")
        _draw_bars(axes, [colors[policy] for policy in runs.policy], runs[name].fillna(0) / seconds)
        share = 0.55 if axes.get_gridspec().ncols == 1 else room / len(names)
        axes.set_title(style.wrapped(figure, title.replace("(s)", f"({unit})"), share), size="medium")
        axes.set(yticks=range(len(runs)), yticklabels=labels, ylim=(len(runs) - 0.4, -0.6))
        axes.tick_params(labelcolor=style.INK)
    better = " or ".join(metrics.in_prose(name) for name in names if metrics.higher_is_better(name))
    return Chart("policies", figure, "Bounded slowdown is a job's time in the system over its logged run time, taken "
                                     f"as at least 10 s. Shorter is better{better and ', except for ' + better}. "
                                     "Slashed bars are cut.")


def _comparison(results: Results) -> Section:
    runs, names = results.by_policy.set_index("policy", drop=False).rename_axis(None), _metrics(results)
    figures = {name: _figures(results, name) for name in dict.fromkeys([*names, "max_wait"])}
    marks = lost_jobs.marks(lost_jobs.counts(runs))
    runs = runs.assign(mark=marks, label=list(map(lost_jobs.labelled, runs.policy, marks)),
                       **{name: [figure.value for figure in figures[name].values()] for name in figures})
    for by_label in figures.values():  # The record is no policy that one could choose.
        by_label.pop(results.labels.get("recorded", ""), None)
    winners = {name: verdicts.winners(figures[name], name) for name in names}
    baseline = results.labels[results.usual(results.labels)]
    warning = " These runs did not lose the same number of jobs." + lost_jobs.CAPTION if marks.any() else ""
    intervals = _intervals(results, names)
    parts: list[Any] = [_table(runs, winners, intervals)]
    if differing := [name for name in names if runs[name].nunique() > 1][:_MOST_BAR_PANELS]:
        parts.append(_bars(runs, differing, style.colors(runs.policy, results.names)))
    if lines := _wins_by_job(results, baseline):
        parts.insert(0, render("lines.html", lines=lines))
    return Section("Policies side by side", _verdict(figures[names[0]], names[0], baseline, runs) + warning,
                   [*parts, _pivoted(runs, winners, intervals)])


def sections(results: Results) -> Iterator[Section]:
    if results.kind != "sweep" and len(results.finished) == 1:
        cards = {metrics.title(name): verdicts.of_run(results.finished.iloc[0], name).value
                 for name in _metrics(results)}
        yield Section("Summary", parts=[render("cards.html", cards=cards)])
    elif results.kind == "comparison" and len(results.finished) > 1:
        yield _comparison(results)
    unfinished = results.table[results.table.status != "ok"]
    if len(unfinished):
        yield Section("Unfinished runs", f"{len(unfinished):,} of {len(results.table):,} runs did not finish, and "
                                         "are left out of every figure.",
                      [Table("unfinished", unfinished[[*(results.axes or ["policy"]), "status", "reason"]])])
