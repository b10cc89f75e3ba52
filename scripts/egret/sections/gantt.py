"""Which job held which cores: an explorer on the page, and a picture for the files."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm

from egret import explorer, lost_jobs, style
from egret.allocations import core_ranges
from egret.page import Chart, Section, render
from egret.results import Results, Run
from egret.sections.timeline import runs_with_jobs

ORDER = 30
_LEGIBLE_JOBS = 1000  # On a small machine, more would be thinner than a pixel.
_LOST = "#8c8c8c"
_SHADES = ["#9cc7d9", "#5fae9f", "#f0c35a", "#e07b39", "#a62644"]  # From a slowdown of 1 to one of 100.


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
    rows, low, size = core_ranges(jobs.allocated_resources)
    start, finish = (((times - origin) / seconds).to_numpy()[rows] for times in (jobs.starting_time, jobs.finish_time))
    boxes = np.transpose([(start, low), (finish, low), (finish, low + size), (start, low + size)], (2, 0, 1))
    outlines = np.where(size > all_cores / 200, 0.2, 0)  # They would blacken thinner boxes.
    return PolyCollection(boxes, array=jobs.bounded_slowdown.to_numpy(float)[rows], norm=scale, edgecolors="#00000030",
                          cmap=LinearSegmentedColormap.from_list("slowdown", _SHADES), linewidths=outlines,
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


def _picture(runs: list[Run], names: dict[str, str]) -> Chart:
    begin, end, is_whole = _window(runs)
    origin = runs[0].jobs.submission_time.min()
    seconds, unit = style.time_unit(end - begin)
    scale = LogNorm(1, 100)
    figure, panels = style.figure(len(runs), height=max(3.6, 0.5 + 1.75 * len(runs)), sharex=True, squeeze=False)
    for axes, run in zip(panels.flat, runs):
        shown = run.attempts[(run.attempts.finish_time > begin) & (run.attempts.starting_time < end)]
        lost, boxes = (_boxes(shown[shown.is_lost == is_lost], run.cluster["cores"], origin, seconds, scale)
                       for is_lost in (True, False))
        lost.set(array=None, facecolor=_LOST)
        for collection in (lost, boxes):
            axes.add_collection(collection, autolim=False)
        axes.set_title(style.wrapped(figure, names[run.label], 0.6))
        _mark_classes(axes, run.cluster)
    axes.set(xlim=((begin - origin) / seconds, (end - origin) / seconds), xlabel=f"{unit} since the first submission")
    legend = figure.colorbar(boxes, ax=panels, label="bounded slowdown", extend="max", shrink=min(1, 2 / len(runs)),
                             aspect=30, pad=0.015)
    style.plain_numbers(legend.ax.yaxis)
    stretch = "" if is_whole else f" These are {(end - begin) / seconds:,.1f} {unit} from the middle of the run."
    return Chart("gantt", figure, _meaning(runs) + stretch, is_on_page=False)


def _meaning(runs: list[Run]) -> str:
    lost = " Grey is an attempt that was lost." * any(run.attempts.is_lost.any() for run in runs)
    resized = " A job that changes its size has boxes for each size." * any(
        run.summary.get("resizes.count", 0) > 0 for run in runs)
    return "Each box is a job on a range of cores; white is idle." + lost + resized


def sections(results: Results) -> Iterator[Section]:
    runs = runs_with_jobs(results)
    if not runs:
        return
    names = lost_jobs.marked_labels(runs)
    data = explorer.pack(runs)
    for run in data["runs"]:
        run["label"] = names[run["label"]]
    text = _meaning(runs)
    if left_out := data["runs"][0]["left_out"]:
        text += f" The {left_out:,} jobs that started last do not fit on this page."
    if len(data["runs"]) < len(runs):
        text += f" It has room for {len(data['runs'])} of the {len(runs)} runs. For another, plot its folder."
    yield Section("Schedule", text, [render("explorer.html", data=data, shades=_SHADES), _picture(runs, names)])
