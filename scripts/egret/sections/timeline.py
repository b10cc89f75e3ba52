"""Utilization and queue length over time, and who waits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import ticker

from egret import lost_jobs, style
from egret.page import Chart, Section
from egret.results import Results, Run

ORDER = 20
_STEPS = 160
_LEGEND_CHARACTERS = 110  # In one row beside the title.
_SHORTEST_RUN = 10  # Seconds, as in the bounded slowdown.


def time_average(begin: Any, end: Any, weight: Any, edges: Any) -> Any:
    """The mean total weight of the intervals [begin, end) between each two edges."""
    times = np.concatenate([begin, end])
    order = np.argsort(times, kind="stable")
    times, level = times[order], np.cumsum(np.concatenate([weight, -weight])[order])
    area = np.concatenate([[0], np.cumsum(level[:-1] * np.diff(times))])
    return np.diff(np.interp(edges, times, area)) / np.diff(edges)


def slowdowns(jobs: Any) -> Any:
    return np.maximum(1, jobs.turnaround_time / np.maximum(jobs.execution_time, _SHORTEST_RUN))


def runs_with_jobs(results: Results) -> list[Run]:
    return [] if results.kind == "sweep" else [run for run in results.runs if run.has("jobs.csv") and len(run.jobs)]


def _held_cores(run: Run) -> Any:
    """By attempt. A job with a shape may hold more cores than it asked for."""
    def count(ranges: str) -> int:
        return sum(int(part.rpartition("-")[2]) - int(part.partition("-")[0]) + 1 for part in ranges.split())

    attempts = run.attempts
    return attempts.allocated_resources.map(count) if run.has("shapes.csv") else attempts.requested_number_of_resources


def _over_time(runs: list[Run], colors: dict[str, str], names: dict[str, str]) -> Chart:
    first = min(run.jobs.submission_time.min() for run in runs)
    span = max(max(run.jobs.finish_time.max() for run in runs) - first, 1)
    edges = np.linspace(first, first + span, _STEPS + 1)
    seconds, unit = style.time_unit(span)
    middles = ((edges[1:] + edges[:-1]) / 2 - first) / seconds
    figure, (use, queue) = style.figure(2, height=5, sharex=True)
    for run in runs:
        jobs, lost = run.jobs, run.lost_attempts
        busy = time_average(run.attempts.starting_time, run.attempts.finish_time, _held_cores(run), edges)
        waiting = time_average(np.concatenate([jobs.submission_time, lost.finish_time]),
                               np.concatenate([jobs.starting_time, lost.starting_time]),
                               np.ones(len(jobs) + len(lost)), edges)
        for axes, values in ((use, busy / run.cluster["cores"]), (queue, waiting)):
            axes.plot(middles, values, color=colors[run.label], linewidth=1.2, label=names[run.label])
            if len(runs) == 1:
                axes.fill_between(middles, values, color=colors[run.label], alpha=0.15, linewidth=0)
    use.set(title="Utilization", ylim=(0, 1.02))
    use.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    queue.set(title="Jobs waiting", xlabel=f"{unit} since the first submission", xlim=(0, span / seconds))
    if len(runs) > 1:
        columns = min(len(runs), 6, max(1, _LEGEND_CHARACTERS // (max(map(len, names.values())) + 5)))
        use.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=columns, borderaxespad=0)
        if queue.get_ylim()[1] > 30:
            queue.set_yscale("symlog", linthresh=1, linscale=0.4)
    queue.set_ylim(bottom=0)
    style.plain_numbers(queue.yaxis)
    return Chart("timeline", figure, f"Each point is the mean over {span / _STEPS / seconds:.2g} {unit}.")


def _who_waits(runs: list[Run], colors: dict[str, str], names: dict[str, str]) -> Chart:
    figure, (tail, by_width) = style.figure(1, 2, height=3.5)
    for run in runs:
        values = np.sort(slowdowns(run.jobs))
        levels = np.geomspace(1, max(values[-1], 1.01), 300)
        look = {"color": colors[run.label], "label": names[run.label]}
        tail.plot(levels, 1 - np.searchsorted(values, levels) / len(values), **look)
        widths = 2 ** np.ceil(np.log2(run.jobs.requested_number_of_resources))
        by_width.plot(slowdowns(run.jobs).groupby(widths).mean(), marker="o", markersize=4, **look)
    tail.set(title="Share of jobs slowed at least this much", xlabel="bounded slowdown", xscale="log", yscale="log")
    tail.yaxis.set_major_formatter(ticker.FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))
    tail.yaxis.set_minor_formatter(ticker.NullFormatter())
    by_width.set(title="Mean bounded slowdown by width", xlabel="cores, rounded up to a power of two", xscale="log",
                 yscale="log")
    for axis in (tail.xaxis, by_width.xaxis, by_width.yaxis):
        style.plain_numbers(axis)
    by_width.xaxis.set_major_locator(ticker.LogLocator(base=2, numticks=10))
    if len(runs) > 1:
        tail.legend(loc="lower left")
    return Chart("slowdown", figure, "Lower is better. Every job that ran counts here, those of a warm-up included.")


def sections(results: Results) -> Iterator[Section]:
    if runs := runs_with_jobs(results):
        colors = style.colors(run.label for run in results.runs)
        names = {label: lost_jobs.labelled(style.plain(label), mark)
                 for label, mark in lost_jobs.marks_of_runs(runs).items()}
        yield Section("Slowdown", parts=[_who_waits(runs, colors, names)])
        yield Section("Over time", parts=[_over_time(runs, colors, names)])
