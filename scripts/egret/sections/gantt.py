"""Which job held which cores."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm

from egret import style
from egret.page import Chart, Section
from egret.results import Results, Run
from egret.sections.timeline import runs_with_jobs, slowdowns

ORDER = 30
_LEGIBLE_JOBS = 1000  # On a small machine, more would be thinner than a pixel.
_LOST = "#8c8c8c"
_SHADES = LinearSegmentedColormap.from_list("slowdown", ["#9cc7d9", "#5fae9f", "#f0c35a", "#e07b39", "#a62644"])


def _window(runs: list[Run]) -> tuple[float, float, bool]:
    """Its ends, and whether it is the whole run. Of a long run, the part in which half of the work has started."""
    jobs = runs[0].jobs.sort_values("starting_time")
    first = jobs.submission_time.min()
    last = max(first + 1, *(run.jobs.finish_time.max() for run in runs))
    legible = np.clip(runs[0].cluster["cores"], _LEGIBLE_JOBS, 10 * _LEGIBLE_JOBS)
    if len(jobs) <= 1.5 * legible:
        return first, last, True
    work = (jobs.execution_time * jobs.requested_number_of_resources).cumsum()
    span = (last - first) * legible / len(jobs)
    begin = np.clip(jobs.starting_time.iloc[work.searchsorted(work.iloc[-1] / 2)] - span / 2, first, last - span)
    return begin, begin + span, False


def _boxes(jobs: Any, all_cores: int, origin: float, seconds: float, scale: LogNorm) -> PolyCollection:
    corners, shades = [], []
    for start, finish, ranges, slowdown in zip((jobs.starting_time - origin) / seconds,
                                               (jobs.finish_time - origin) / seconds,
                                               jobs.allocated_resources.fillna(""), slowdowns(jobs)):
        for cores in ranges.split():
            first, _, last = cores.partition("-")
            low, high = int(first), int(last or first) + 1
            corners.append([(start, low), (finish, low), (finish, high), (start, high)])
            shades.append(slowdown)
    boxes = np.reshape(corners, (-1, 4, 2))
    outlines = np.where(boxes[:, 2, 1] - boxes[:, 0, 1] > all_cores / 200, 0.2, 0)  # They would blacken thinner boxes.
    return PolyCollection(boxes, array=shades, cmap=_SHADES, norm=scale, edgecolors="#00000030", linewidths=outlines,
                          antialiased=outlines > 0, rasterized=len(boxes) > 20_000)


def _mark_classes(axes: Any, cluster: Any) -> None:
    classes = cluster["classes"]
    axes.set(ylim=(0, cluster["cores"]), ylabel="core")
    axes.grid(False)
    if 1 < len(classes) <= 8:
        middles = [entry["first_core"] + entry["count"] * entry["cores"] / 2 for entry in classes]
        axes.set(yticks=middles, yticklabels=[style.plain(entry["name"], 16) for entry in classes], ylabel="")
        for entry in classes[1:]:
            axes.axhline(entry["first_core"], color=style.INK, linewidth=0.6)


def sections(results: Results) -> Iterator[Section]:
    runs = runs_with_jobs(results)
    if not runs:
        return
    begin, end, is_whole = _window(runs)
    origin = runs[0].jobs.submission_time.min()
    seconds, unit = style.time_unit(end - begin)
    scale = LogNorm(1, 100)
    figure, panels = style.figure(len(runs), height=max(3.6, 0.5 + 1.75 * len(runs)), sharex=True, squeeze=False)
    for axes, run in zip(panels.flat, runs):
        lost, boxes = (_boxes(jobs[(jobs.finish_time > begin) & (jobs.starting_time < end)], run.cluster["cores"],
                              origin, seconds, scale) for jobs in (run.lost_attempts, run.jobs))
        lost.set(array=None, facecolor=_LOST)
        for collection in (lost, boxes):
            axes.add_collection(collection, autolim=False)
        axes.set_title(style.plain(run.label))
        _mark_classes(axes, run.cluster)
    axes.set(xlim=((begin - origin) / seconds, (end - origin) / seconds), xlabel=f"{unit} since the first submission")
    legend = figure.colorbar(boxes, ax=panels, label="bounded slowdown", extend="max", shrink=min(1, 2 / len(runs)),
                             aspect=30, pad=0.015)
    style.plain_numbers(legend.ax.yaxis)
    caption = "Each box is a job on a range of cores; white is idle."
    if any(len(run.lost_attempts) for run in runs):
        caption += " Grey is an attempt that was lost."
    if not is_whole:
        caption += f" These are {(end - begin) / seconds:,.1f} {unit} from the middle of the run."
    yield Section("Schedule", parts=[Chart("gantt", figure, caption)])
