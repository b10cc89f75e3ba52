"""What the placement and the network did to the jobs, and the busiest links."""

from collections.abc import Iterator

import pandas as pd

from egret import lost_jobs, style
from egret.page import Chart, Section, Table
from egret.results import Results, Run, read_csv

ORDER = 58
MOST_LINKS = 15
MOST_RUNS = 4
FIGURES = {"placement.mean_hops": "hops within a job", "mean_execution_time": "mean execution time (s)",
           "execution.mean_added_time": "mean added time (s)", "execution.added_share": "added share of the work",
           "execution.past_limit": "jobs late past their limit"}


def sections(results: Results) -> Iterator[Section]:
    runs = [] if results.kind == "sweep" else [
        run for run in results.runs if run.has("links.csv") or "execution.added_share" in run.summary]
    if not runs:
        return
    names = lost_jobs.marked_labels(runs)
    rows = [{"run": names[run.label]}
            | {title: run.summary[key] for key, title in FIGURES.items() if key in run.summary} for run in runs]
    parts: list[Chart | Table] = [Table("network", pd.DataFrame(rows))]
    if sending := [run for run in runs if run.has("links.csv")]:
        colors = style.colors((run.label for run in results.runs), results.names)
        parts.append(_busiest_links(sending[:MOST_RUNS], colors))
    yield Section("Network", "How far apart the jobs' nodes were, and the time that this and other traffic added.",
                  parts)


def _busiest_links(runs: list[Run], colors: dict[str, str]) -> Chart:
    canvas, grid = style.figure(1, len(runs), height=3.8, squeeze=False, sharex=True, panel_width=2.5)
    for axes, run in zip(grid[0], runs):
        links = read_csv(run.folder / "links.csv").head(MOST_LINKS)
        axes.barh(range(len(links)), 100 * links.busy_time / run.summary["makespan"], color=colors[run.label])
        axes.set(yticks=range(len(links)), yticklabels=[style.plain(name, 36) for name in links.link],
                 ylim=(len(links) - 0.4, -0.6), title=style.plain(run.label, 30), xlabel="busy (% of the run)")
        axes.tick_params(axis="y", labelsize=7.5)
        axes.grid(axis="y", visible=False)
    return Chart("busiest-links", canvas,
                 "The links that carried most of the jobs' traffic: the bytes in a link's busier direction, over what "
                 "it could have carried during the run.")
