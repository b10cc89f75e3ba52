"""The occupation monitor: one bar for each node, at the time that a slider chooses."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from egret.allocations import core_ranges
from egret.explorer import pack_numbers
from egret.page import Section, render
from egret.results import Results, Run, read_csv
from egret.sections.timeline import runs_with_jobs

ORDER = 55
MOST_RUNS = 6
DOWN = -1
_MOST_FRAMES = 121
_MOST_BARS = 6_000_000  # Over all runs and frames. A machine with very many nodes gets fewer frames.


def sections(results: Results) -> Iterator[Section]:
    runs = runs_with_jobs(results)
    if not runs:
        return
    text = "How many of each node's cores run a job. egret monitor shows the same in a terminal, at any time."
    if len(runs) > MOST_RUNS:
        text += f" This page holds the first {MOST_RUNS} runs."
    runs = runs[:MOST_RUNS]
    frames = np.clip(_MOST_BARS // sum(run.cluster["nodes"] for run in runs), 3, _MOST_FRAMES)
    times = np.linspace(min(run.attempts.submission_time.min() for run in runs),
                        max(run.attempts.finish_time.max() for run in runs), frames)
    yield Section("Occupation", text,
                  [render("occupation.html", times=times.tolist(), runs=[occupation(run, times) for run in runs])])


def occupation(run: Run, times: Any) -> dict[str, Any]:
    """At each of the times: the jobs `running` and `waiting`, and the `busy` cores of every node."""
    classes = run.cluster["classes"]
    bounds = np.append(0, np.repeat([group["cores"] for group in classes], [group["count"] for group in classes]))
    bounds = bounds.cumsum()
    submit, start, finish = (run.attempts[f"{name}_time"].to_numpy() for name in ("submission", "starting", "finish"))
    allocations = run.attempts.allocated_resources.to_numpy()
    is_last = np.arange(len(submit)) < len(run.jobs)
    failures = read_csv(run.folder / "node_failures.csv") if run.has("node_failures.csv") else None
    busy, running, waiting = [], [], []
    for time in times:
        runs = (start <= time) & (time < finish)
        busy.append(_busy_cores(allocations[runs], bounds))
        if failures is not None:
            busy[-1][failures.node[(failures["from"] <= time) & ~(failures.until <= time)].to_numpy(dtype=int)] = DOWN
        running.append(int(runs.sum()))
        waiting.append(int((is_last & (submit <= time) & (time < start)).sum() - (runs & ~is_last).sum()))
    return {"label": run.label, "cluster": run.cluster, "running": running, "waiting": waiting,
            "busy": pack_numbers(np.concatenate(busy))}


def _busy_cores(allocations: Any, bounds: Any) -> Any:
    is_busy = np.zeros(bounds[-1], dtype=bool)
    for _, first, size in zip(*core_ranges(allocations)):
        is_busy[first:first + size] = True
    return np.add.reduceat(is_busy, bounds[:-1], dtype=int)
