"""Runs of the Extended Gradient protocol: its costs, its surface, and the messages of one hunt."""

import math
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

from egret import lost_jobs, style
from egret.page import Chart, Section, Table, cell_text
from egret.results import Results, Run, read_json

ORDER = 60
SURFACE_FRAMES = 5
SURFACE_CLASSES = 4
NUMBERED_WIDTH = 12  # Of a surface whose cells have room for their number.
MOST_LIFELINES = 14
COSTS = {"messages_per_job": "messages a job", "mean_search_time": "mean search (s)",
         "p99_search_time": "99th percentile (s)", "refused_confirmations": "refused confirmations",
         "mean_hops": "hops within a job", "load_imbalance": "load imbalance"}
KIND_COLORS = {"confirm": style.PALETTE[2], "report": style.PALETTE[2], "refuse": style.PALETTE[4],
               "recall": style.PALETTE[4], "release": style.MUTED, "yield": style.MUTED, "spawn": style.PALETTE[3],
               "lend": style.MUTED}


def sections(results: Results) -> Iterator[Section]:
    runs = [] if results.kind == "sweep" else [run for run in results.runs if "gradient.mean_hops" in run.summary]
    if not runs:
        return
    names = lost_jobs.marked_labels(runs)
    costs = [{"run": names[run.label]} | {title: run.summary[f"gradient.{key}"] for key, title in COSTS.items()
                                          if f"gradient.{key}" in run.summary} for run in runs]
    parts: list[Chart | Table] = [Table("gradient", pd.DataFrame(costs))]
    if recorded := [run for run in runs if run.has("gradient.json")]:
        parts.append(_kinds(recorded, names))
        record = read_json(recorded[0].folder / "gradient.json")
        if record["frames"]:
            parts.append(_surface(recorded[0], record))
        if record["hunt"]:
            parts.append(_sequence_chart(recorded[0], record["hunt"]))
    yield Section("Finding nodes", "What it cost the jobs to find their nodes, and how the protocol did it.", parts)


def _kinds(runs: list[Run], names: dict[str, str]) -> Table:
    prefix = "gradient.messages_by_kind."
    rows = [{"run": names[run.label]} | {key.removeprefix(prefix): count for key, count in run.summary.items()
                                         if key.startswith(prefix)} for run in runs]
    frame = pd.DataFrame(rows)
    return Table("gradient-messages", frame.loc[:, (frame != 0).any()], "Messages between nodes, by kind.")


def _as_grid(proximities: list[int | None], width: int, no_light_node: int) -> Any:
    cells = np.full(math.ceil(len(proximities) / width) * width, np.nan)
    cells[:len(proximities)] = [no_light_node if proximity is None else proximity for proximity in proximities]
    return cells.reshape(-1, width)


def _surface(run: Run, record: Any) -> Chart:
    count = min(SURFACE_FRAMES, len(record["frames"]))
    frames = [record["frames"][(2 * index + 1) * len(record["frames"]) // (2 * count)] for index in range(count)]
    classes = run.cluster["classes"][:SURFACE_CLASSES]
    farthest = max([1] + [hops for frame in frames for row in frame["proximity"] for hops in row if hops is not None])
    shades = matplotlib.colormaps["YlGnBu"].resampled(farthest + 1).with_extremes(over=style.RULE)
    canvas, grid = style.figure(len(classes), count, height=0.4 + 1.75 * len(classes), squeeze=False,
                                panel_width=0, least_width=style.WIDTHS["page"])
    for (row, column), axes in np.ndenumerate(grid):
        cells = _as_grid(frames[column]["proximity"][row], record["width"], farthest + 1)
        image = axes.imshow(cells, cmap=shades, vmin=-0.5, vmax=farthest + 0.5, interpolation="nearest")
        axes.set(xticks=[], yticks=[], title=f"{frames[column]['time']:,.0f} s" if row == 0 else "",
                 ylabel=style.plain(classes[row]["name"], 20) if column == 0 else "")
        axes.spines[:].set_visible(False)
        for (y, x), hops in np.ndenumerate(cells if record["width"] <= NUMBERED_WIDTH else np.empty((0, 0))):
            if hops <= farthest:
                axes.text(x, y, int(hops), ha="center", va="center", size=7,
                          color="white" if hops > farthest / 2 else style.INK)
    canvas.colorbar(image, ax=grid, label="hops to a light node", shrink=0.8, aspect=8 * len(classes),
                    ticks=range(0, farthest + 1, 1 + farthest // 8))
    return Chart("gradient-surface", canvas,
                 f"The gradient surface of each class under {run.label}, as the nodes believed it when a job started. "
                 f"Nodes stand in rows of {record['width']}, by number. "
                 "Grey ones were down, or knew of no light node.")


def _first_messages(hunt: Any) -> tuple[list[Any], list[int]]:
    """As many messages as have room, and their nodes in the order of appearance."""
    nodes = [hunt["hunter"]]
    for count, message in enumerate(hunt["messages"]):
        grown = list(dict.fromkeys([*nodes, message["from"], message["to"]]))
        if len(grown) > MOST_LIFELINES:
            return hunt["messages"][:count], nodes
        nodes = grown
    return hunt["messages"], nodes


def _draw_message(axes: Any, message: Any, tail: tuple[float, float], head: tuple[float, float]) -> None:
    color = KIND_COLORS.get(message["kind"], style.PALETTE[0])
    label = message["kind"] + (" (never arrived)" if message["arrived"] is None else "")
    if message["from"] == message["to"]:
        axes.plot(*tail, "o", color=color, markersize=4)
    else:
        axes.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0,
                                                  "linestyle": ":" if message["arrived"] is None else "-"})
    # At the end that is not the hunter's, where there is room.
    axes.annotate(label, max(tail, head), (4, 0), textcoords="offset points", va="center", size=7.5, color=color,
                  zorder=4, bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.3})


def _sequence_chart(run: Run, hunt: Any) -> Chart:
    messages, nodes = _first_messages(hunt)
    events = sorted([(message["sent"], index, "sent") for index, message in enumerate(messages)]
                    + [(message["arrived"], index, "then") for index, message in enumerate(messages)
                       if message["arrived"] is not None and message["from"] != message["to"]])
    rows = {(index, end): row for row, (_, index, end) in enumerate(events)}
    canvas, axes = style.figure(height=min(1.3 + 0.13 * len(events), 14), least_width=style.WIDTHS["report"])
    for index, message in enumerate(messages):
        sent = rows[index, "sent"]
        _draw_message(axes, message, (nodes.index(message["from"]), sent),
                      (nodes.index(message["to"]), rows.get((index, "then"), sent)))
    if hunt["launched"] is not None and events and hunt["launched"] <= events[-1][0]:
        row = sum(time <= hunt["launched"] for time, _, _ in events) - 0.5
        axes.axhline(row, color=style.PALETTE[1], linewidth=1, linestyle="--")
        axes.text(len(nodes) - 0.1, row, "the job starts", ha="right", va="bottom", size=8, color=style.PALETTE[1])
    ticks = {_elapsed(time - hunt["began"]): row for row, (time, _, _) in reversed(list(enumerate(events)))}
    axes.set(xlim=(-0.3, len(nodes) - 0.1), ylim=(len(events) + 0.5, -1), xticks=range(len(nodes)),
             xticklabels=[f"hunter\nnode {nodes[0]}"] + [f"node {node}" for node in nodes[1:]],
             yticks=list(ticks.values()), yticklabels=list(ticks), ylabel="time since the hunt began")
    axes.xaxis.tick_top()
    axes.tick_params(axis="y", labelsize=7.5)
    axes.grid(axis="y", visible=False)
    left_out = len(hunt["messages"]) - len(messages) + hunt["messages_left_out"]
    return Chart("gradient-hunt", canvas,
                 f"The hunt for job {hunt['job_id']} under {run.label}. Each step down is one event, not a fixed time; "
                 "a dot is a message within one node."
                 + (f" {left_out:,} later messages are left out." if left_out else ""))


def _elapsed(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.5 else f"{cell_text(seconds)} s"
