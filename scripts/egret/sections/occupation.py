"""The occupation monitor: one bar for each node, at the time that a slider chooses."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from egret.allocations import core_ranges
from egret.page import Section, render
from egret.results import Results, Run, read_csv
from egret.sections.timeline import runs_with_jobs

ORDER = 55
FRAMES = 121
MOST_NODES = 512
MOST_RUNS = 6
DOWN = -1


def sections(results: Results) -> Iterator[Section]:
    runs = runs_with_jobs(results)
    if not runs:
        return
    text = "How many of each node's cores run a job. egret monitor shows the same in a terminal, at any time."
    if runs[0].cluster["nodes"] > MOST_NODES:
        text += f" This page holds the first {MOST_NODES} nodes."
    if len(runs) > MOST_RUNS:
        text += f" It holds the first {MOST_RUNS} runs."
    yield Section("Occupation", text, [render("occupation.html", runs=[occupation(run) for run in runs[:MOST_RUNS]])])


def occupation(run: Run) -> dict[str, Any]:
    """The first nodes, and their busy cores at evenly spaced times."""
    nodes = [{"name": name, "class": group["name"], "cores": group["cores"]} for group in run.cluster["classes"]
             for name in group.get("node_names", [f"{group['name']}-{index}"
                                                  for index in range(min(group["count"], MOST_NODES))])][:MOST_NODES]
    bounds = np.cumsum([0] + [node["cores"] for node in nodes])
    submit, start, finish = (run.attempts[f"{name}_time"].to_numpy() for name in ("submission", "starting", "finish"))
    allocations = run.attempts.allocated_resources.to_numpy()
    is_last = np.arange(len(submit)) < len(run.jobs)
    failures = read_csv(run.folder / "node_failures.csv") if run.has("node_failures.csv") else None
    frames = []
    for time in np.linspace(submit.min(), finish.max(), FRAMES):
        runs = (start <= time) & (time < finish)
        busy = _busy_cores(allocations[runs], bounds)
        if failures is not None:
            down = failures.node[(failures["from"] <= time) & ~(failures.until <= time)].to_numpy(dtype=int)
            busy[down[down < len(nodes)]] = DOWN
        frames.append({"time": float(time), "running": int(runs.sum()), "busy": busy.tolist(),
                       "waiting": int((is_last & (submit <= time) & (time < start)).sum() - (runs & ~is_last).sum())})
    return {"label": run.label, "nodes": nodes, "frames": frames}


def _busy_cores(allocations: Any, bounds: Any) -> Any:
    is_busy = np.zeros(bounds[-1], dtype=int)
    for _, first, size in zip(*core_ranges(allocations)):
        is_busy[first:first + size] = 1
    return np.add.reduceat(is_busy, bounds[:-1])
