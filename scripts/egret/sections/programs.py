"""Workloads of programs: each program's turnaround and cost, and the tiered forms of the first few."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from egret import lost_jobs, style
from egret.page import Chart, Section, Table, cell_text
from egret.results import Results, Run, describe, read_json

ORDER = 11
FORMS_DRAWN = 3
LABELLED_WIDTH = 7  # Subprograms in a tier, and tiers, up to which their names fit.
LABELLED_HEIGHT = 12
MOST_BARS = 40
TURNAROUND = "A program's turnaround runs from its submission to the end of its last subprogram."
CRITICAL = style.PALETTE[4]
_TOTALS = {"programs.completed": ("completed", 1), "programs.mean_turnaround": ("mean turnaround (s)", 1),
           "programs.max_turnaround": ("longest turnaround (s)", 1), "cost": ("cost", 1),
           "energy.total": ("cluster energy (kWh)", 3.6e6)}


def sections(results: Results) -> Iterator[Section]:
    if "programs.mean_turnaround" in results.table and results.kind == "sweep":
        yield _sweep_section(results)
    runs = [] if results.kind == "sweep" else [run for run in results.runs if run.has("program_graphs.json")]
    if not runs:
        return
    shown = next((run for run in runs if run.label.startswith("neuro-fuzzy")), runs[0])
    graphs = read_json(shown.folder / "program_graphs.json")["programs"]
    richest = sorted(graphs, key=lambda graph: (-min(graph["description"]["tiered_form"]["width"], 3),
                                                -len(graph["jobs"])))[:FORMS_DRAWN]
    parts: list[Chart | Table] = [_totals(runs)]
    parts += [_tiered_form(number, graph, shown) for number, graph in enumerate(richest, 1)]
    if graphs:
        parts.append(_characteristics(graphs))
    yield Section("Programs", TURNAROUND, parts)


def _sweep_section(results: Results) -> Section:
    """Means over the seeds."""
    axes = [axis for axis in results.axes if axis != "seed"] or ["policy"]
    keys = [key for key in _TOTALS if key in results.finished and (key != "cost" or results.finished.cost.any())]
    runs = results.finished.join(lost_jobs.counts(results.finished))
    means = runs.groupby(axes, dropna=False, sort=False)[keys + lost_jobs.KINDS].mean().reset_index()
    marks = lost_jobs.marks(means, means.get("workload"))
    caption = "Means over the seeds." + (lost_jobs.CAPTION if marks.any() else "")
    labels = [describe({axis: row[axis] for axis in axes}) for row in means.to_dict("records")]
    labels = [results.names.get(label, label) for label in labels]
    table = pd.DataFrame({"run": list(map(lost_jobs.labelled, labels, marks))}
                         | {_TOTALS[key][0]: means[key] / _TOTALS[key][1] for key in keys})
    parts: list[Chart | Table] = [Table("programs", table, caption)]
    if len(table) <= MOST_BARS:
        titles = [title for title in ("mean turnaround (s)", "cost", "cluster energy (kWh)") if title in table]
        policies = list(means["policy"]) if "policy" in means else [""] * len(means)
        colors = style.colors(policies)
        canvas, panels = style.figure(1, len(titles), 0.8 + 0.27 * len(table), sharey=True, squeeze=False)
        room = style.characters(canvas, 0.6)
        names = [lost_jobs.labelled(style.plain(label, room), mark) for label, mark in zip(labels, marks)]
        for panel, title in zip(panels[0], titles):
            bars = panel.barh(range(len(table)), table[title], color=[colors[policy] for policy in policies])
            panel.bar_label(bars, [cell_text(value) for value in table[title]], padding=3, fontsize=8)
            panel.set(title=title, xticks=[], xlim=(0, 1.35 * table[title].max() or 1), ylim=(len(table) - 0.4, -0.6))
            panel.set_yticks(range(len(table)), names)
            panel.grid(False)
        parts.append(Chart("programs-trade-off", canvas, caption + " Less is better."))
    return Section("Programs", TURNAROUND, parts)


def _totals(runs: list[Run]) -> Table:
    names = lost_jobs.marked_labels(runs)
    rows = [{"run": names[run.label]}
            | {title: run.summary[key] / unit for key, (title, unit) in _TOTALS.items() if key in run.summary}
            for run in runs]
    frame = pd.DataFrame(rows)
    return Table("programs", frame if frame.cost.any() else frame.drop(columns="cost"))


def _characteristics(graphs: list[Any]) -> Table:
    def text(low: float, high: float) -> str:
        return f"{low:.2f}" if high - low < 0.005 else f"{low:.2f} to {high:.2f}"

    descriptions = [graph["description"] for graph in graphs]
    rows = [{"program": graph["name"], "height": description["tiered_form"]["height"],
             "width": description["tiered_form"]["width"]}
            | {name.replace("_", " "): text(*ends) for name, ends in description["characteristics"].items()}
            for graph, description in zip(graphs, descriptions)]
    return Table("program-characteristics", pd.DataFrame(rows),
                 "The tiered form and the five characteristics of the first programs, from 0 to 1.")


def _places(description: Any) -> dict[str, tuple[float, int]]:
    """Each subprogram's position across, from 0 to 1, and its tier. It stands near its predecessors."""
    parents = {part["name"]: list(part.get("after", ())) for part in description["subprograms"]}
    places: dict[str, tuple[float, int]] = {}
    for tier, names in enumerate(description["tiered_form"]["tiers"], 1):
        ordered = sorted(names, key=lambda name: sum(places[parent][0] for parent in parents[name])
                         / max(len(parents[name]), 1))
        places |= {name: ((index + 0.5) / len(names), tier) for index, name in enumerate(ordered)}
    return places


def _draw_edges(axes: Any, description: Any, places: dict[str, tuple[float, int]]) -> None:
    def curve(parent: str, child: str) -> list[tuple[float, float]]:
        """An edge that skips tiers bows towards the middle, to go round them."""
        (x0, y0), (x1, y1) = places[parent], places[child]
        bow = min(0.5 * (y1 - y0 - 1), 1.2) / description["tiered_form"]["width"] * (1 if x0 + x1 <= 1 else -1)
        steps = [step / 24 for step in range(25)]
        return [(x0 + (x1 - x0) * t + bow * t * (1 - t), y0 + (y1 - y0) * t) for t in steps]

    edges = [curve(parent, part["name"]) for part in description["subprograms"] for parent in part.get("after", ())]
    path = description["tiered_form"]["critical_path"]
    axes.add_collection(LineCollection(edges, color=style.MUTED, linewidth=0.7))
    axes.add_collection(LineCollection(list(map(curve, path, path[1:])), color=CRITICAL, linewidth=2.2))


def _tiered_form(number: int, graph: Any, run: Run) -> Chart:
    description = graph["description"]
    form = description["tiered_form"]
    places = _places(description)
    jobs = run.jobs[run.jobs.job_id.isin(graph["jobs"])] if run.has("jobs.csv") else pd.DataFrame({"job_id": []})
    job_by_id = {job["job_id"]: job for job in jobs.to_dict("records")}
    colors = style.colors(nodes["name"] for nodes in run.cluster["classes"])
    is_labelled = form["width"] <= LABELLED_WIDTH and form["height"] <= LABELLED_HEIGHT

    canvas, axes = style.figure(height=min(1.1 + (0.75 if is_labelled else 0.4) * form["height"], 10),
                                least_width=style.WIDTHS["report"] if is_labelled else 0)
    _draw_edges(axes, description, places)
    for part, job_id in zip(description["subprograms"], graph["jobs"]):
        job = job_by_id.get(job_id)
        color = colors.get(job["node_class"], style.INK) if job else style.MUTED
        if is_labelled:
            axes.text(*places[part["name"]], style.plain(part["name"], max(18, 110 // form["width"])) + _usage(job),
                      ha="center", va="center", fontsize=8.5, zorder=3,
                      bbox={"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": color, "linewidth": 1.8})
        else:
            axes.plot(*places[part["name"]], "o", color=color, markeredgecolor="white", markersize=8, zorder=3)
    axes.set(xlim=(0, 1), ylim=(form["height"] + 0.5, 0.5), xticks=[], ylabel="tier",
             yticks=range(1, form["height"] + 1, 1 + form["height"] // 25),
             title=f"{style.plain(graph['name'])}: height {form['height']}, width {form['width']}")
    axes.spines["bottom"].set_visible(False)
    used = {job["node_class"] for job in job_by_id.values()}
    if handles := [Patch(color=color, label=style.plain(name)) for name, color in colors.items() if name in used]:
        axes.legend(handles=handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
    return Chart(f"tiered-form-{number}", canvas,
                 f"The tiered parallel form, with the critical path by work in red. Colours give the node class "
                 f"under {run.label}.")


def _usage(job: Any) -> str:
    if job is None:
        return ""
    cores = job["requested_number_of_resources"]
    unit, unit_name = style.time_unit(job["execution_time"])
    return f"\n{cores} {'core' if cores == 1 else 'cores'}, {job['execution_time'] / unit:.3g} {unit_name}"
