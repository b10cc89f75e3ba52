"""Occupancy and queue length over time, and who waits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import ticker

from egret import lost_jobs, style
from egret.allocations import core_ranges
from egret.page import Chart, Section
from egret.results import Results, Run

ORDER = 20
_STEPS = 160


def time_average(begin: Any, end: Any, weight: Any, edges: Any) -> Any:
    """The mean total weight of the intervals [begin, end) between each two edges."""
    times = np.concatenate([begin, end])
    order = np.argsort(times, kind="stable")
    times, level = times[order], np.cumsum(np.concatenate([weight, -weight])[order])
    area = np.concatenate([[0], np.cumsum(level[:-1] * np.diff(times))])
    return np.diff(np.interp(edges, times, area)) / np.diff(edges)


def runs_with_jobs(results: Results) -> list[Run]:
    return [] if results.kind == "sweep" else [run for run in results.runs if run.has("jobs.csv") and len(run.jobs)]


def _held_cores(run: Run) -> Any:
    """By attempt. A job with a shape may hold more cores than it asked for."""
    attempts = run.attempts
    if not run.has("shapes.csv"):
        return attempts.requested_number_of_resources
    rows, _, sizes = core_ranges(attempts.allocated_resources)
    return np.bincount(rows, sizes, len(attempts))


class Lines:
    """A line for each run, in one or more charts."""

    def __init__(self, results: Results, runs: list[Run]) -> None:
        looks = style.looks((run.label for run in results.runs), results.names)
        self.entries = {label: (name, looks[label]) for label, name in lost_jobs.marked_labels(runs).items()}

    def draw(self, axes: Any, label: str, x: Any, y: Any, **options: Any) -> None:
        marks = style.sparse_marks(list(self.entries).index(label), len(self.entries), len(x))
        axes.plot(x, y, **self.entries[label][1] | (marks if len(self.entries) > 1 else {"marker": ""}), **options)

    def name_in(self, figure: Any) -> None:
        if len(self.entries) > 1:
            style.legend(figure, self.entries.values())


def steps_over(runs: list[Run]) -> tuple[Any, Any, str]:
    """Evenly spaced times over all the runs, the middles between them for an axis, and that axis' unit."""
    first = min(run.jobs.submission_time.min() for run in runs)
    span = max(max(run.jobs.finish_time.max() for run in runs) - first, 1)
    edges = np.linspace(first, first + span, _STEPS + 1)
    seconds, unit = style.time_unit(span)
    return edges, ((edges[1:] + edges[:-1]) / 2 - first) / seconds, unit


def _over_time(runs: list[Run], lines: Lines) -> Chart:
    edges, middles, unit = steps_over(runs)
    has_queue = any(run.jobs.waiting_time.any() for run in runs)
    figure, panels = style.figure(1 + has_queue, height=2.4 * (1 + has_queue), sharex=True, squeeze=False)
    for run in runs:
        jobs, lost = run.jobs, run.earlier_attempts
        busy = time_average(run.attempts.starting_time, run.attempts.finish_time, _held_cores(run), edges)
        waiting = time_average(np.concatenate([jobs.submission_time, lost.finish_time]),
                               np.concatenate([jobs.starting_time, lost.starting_time]),
                               np.ones(len(jobs) + len(lost)), edges)
        for axes, values in zip(panels.flat, (busy / run.cluster["cores"], waiting)):
            lines.draw(axes, run.label, middles, values, linewidth=1.1)
            if len(runs) == 1:
                axes.fill_between(middles, values, color=axes.lines[0].get_color(), alpha=0.15, linewidth=0)
    use, last = panels.flat[0], panels.flat[-1]
    use.set(title="Occupancy", ylim=(0, 1.02))
    use.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    last.set(xlabel=f"{unit} since the first submission", xlim=(0, middles[0] + middles[-1]))
    if has_queue:
        if len(runs) > 1 and last.get_ylim()[1] > 30:
            last.set_yscale("symlog", linthresh=1, linscale=0.4)
        last.set(title="Jobs waiting", ylim=(0, None))
        style.plain_numbers(last.yaxis)
    lines.name_in(figure)
    return Chart("timeline", figure, f"Each point is the mean over {2 * middles[0]:.2g} {unit}.")


def _who_waits(runs: list[Run], lines: Lines) -> Chart:
    figure, tail = style.figure(height=3.3)
    for run in runs:
        values = np.sort(run.jobs.bounded_slowdown)
        levels = np.geomspace(1, max(values[-1], 1.01), 300)
        lines.draw(tail, run.label, levels, 1 - np.searchsorted(values, levels) / len(values))
    tail.set(ylabel="Jobs slowed at least this much", xlabel="Bounded slowdown", xscale="log", yscale="log")
    tail.yaxis.set_major_formatter(ticker.FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))
    tail.yaxis.set_minor_formatter(ticker.NullFormatter())
    style.plain_numbers(tail.xaxis)
    lines.name_in(figure)
    return Chart("slowdown", figure, "Lower is better. Every job that ran counts here, those of a warm-up included.")


def sections(results: Results) -> Iterator[Section]:
    if runs := runs_with_jobs(results):
        lines = Lines(results, runs)
        if any(run.jobs.bounded_slowdown.max() > 1 for run in runs):
            yield Section("Slowdown", parts=[_who_waits(runs, lines)])
        yield Section("Over time", parts=[_over_time(runs, lines)])
