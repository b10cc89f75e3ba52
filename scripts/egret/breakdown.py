"""A metric for each kind of job: by run time, size, user, partition and GPUs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from egret.metrics import value_range
from egret.results import Run
from egret.statistics import pooled_interval

COLUMNS = {"mean_bounded_slowdown": "bounded_slowdown", "mean_wait": "waiting_time",
           "mean_turnaround": "turnaround_time", "mean_execution_time": "execution_time"}  # Of which each is the mean.
STRETCHES = 10
MOST_NAMES = 7
OTHERS = "(others)"
_RUN_TIMES = {"1 min": 60, "10 min": 600, "1 h": 3600, "4 h": 4 * 3600, "1 day": 86400, "longer": np.inf}
_COUNTS = {"0": 0, "1": 1, **{f"{4 ** power // 4 + 1:,}–{4 ** power:,}": 4 ** power for power in range(1, 17)}}


def _classes(values: Any, tops: dict[str, Any]) -> pd.Series:
    return pd.cut(values, [-np.inf, *tops.values()], labels=list(tops))


# A group for each job. Classes of numbers are categorical, which keeps their order.
GROUPINGS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "run-time": lambda jobs: _classes(jobs.get("logged_time", jobs.execution_time), _RUN_TIMES),
    "size": lambda jobs: _classes(jobs.get("logged_cores", jobs.requested_number_of_resources), _COUNTS),
    "user": lambda jobs: jobs.user.fillna("(none)"),
    "partition": lambda jobs: jobs.get("partition", jobs.queue).fillna(jobs.queue.fillna("(none)")),
    "gpus": lambda jobs: _classes(jobs.get("gpus", pd.Series(0, jobs.index)), _COUNTS)}
TITLES = {"run-time": "Run time, up to", "size": "Cores", "user": "User", "partition": "Partition or queue",
          "gpus": "GPUs"}


def stretches(jobs: pd.DataFrame) -> pd.Series:
    """The number of each job's stretch of the log."""
    return pd.Series(np.arange(len(jobs)) * STRETCHES // max(len(jobs), 1), jobs.index, name="stretch")


def _batches(runs: Iterable[Run], metric: str, kinds: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For each kind, the `sum` and `count` of each `group` in each `run` and `stretch` of it."""
    found: dict[str, list[pd.DataFrame]] = {kind: [] for kind in kinds}
    for number, run in enumerate(runs):
        jobs = run.jobs[run.jobs.measured == 1]
        stretch = stretches(jobs)
        for kind in kinds:
            by_group = jobs[COLUMNS[metric]].groupby([GROUPINGS[kind](jobs).rename("group"), stretch], observed=True)
            found[kind].append(by_group.agg(["sum", "count"]).reset_index().assign(run=number))
    return {kind: pd.concat(parts, ignore_index=True) for kind, parts in found.items()}


def _in_order(batches: pd.DataFrame) -> pd.Series:
    """Names stand by their numbers of jobs, and the rarest together."""
    if batches.group.dtype == "category":
        return batches.group.cat.remove_unused_categories()
    names = list(batches.groupby("group")["count"].sum().sort_values(ascending=False, kind="stable").index)
    if len(names) > MOST_NAMES + 1:
        names = [*(name for name in names[:MOST_NAMES] if name != OTHERS), OTHERS]
    return batches.group.where(batches.group.isin(names), OTHERS).astype(pd.CategoricalDtype(names))


def breakdown(runs: Iterable[Run], cells: pd.DataFrame, metric: str = "mean_bounded_slowdown",
              kinds: Sequence[str] = tuple(GROUPINGS)) -> pd.DataFrame:
    """`cells` has a row for each run, and runs with equal rows are replicates, named by its index.

    The result has those columns, `by`, `group`, the `jobs` of one run, and their `mean`, `low` and `high`. The batches
    of an interval are the replicates, or the stretches of a run that has none. A kind with one group is left out.
    `order` is a group's place among those of its kind, and `parts` has each batch's part in the mean.
    """
    cell_of_run = cells.groupby(list(cells), sort=False).ngroup().to_numpy()
    replicates = np.bincount(cell_of_run)
    labels = cells.drop_duplicates().to_dict("records")
    rows = []
    for kind, batches in _batches(runs, metric, kinds).items():
        batches = batches.assign(group=_in_order(batches), cell=cell_of_run[batches.run])
        if batches.group.nunique() < 2:
            continue
        batches["batch"] = np.where(replicates[batches.cell] > 1, cells.index.astype(str)[batches.run],
                                    "stretch " + batches.stretch.astype(str))
        totals = batches.groupby(["cell", "group", "batch"], observed=True)[["sum", "count"]].sum().sort_index()
        for (cell, group), part in totals.groupby(level=["cell", "group"], observed=True, sort=False):
            rows.append({"by": kind, **labels[cell], "group": group, "jobs": part["count"].sum() / replicates[cell],
                         "order": batches.group.cat.categories.get_loc(group),
                         "parts": dict(zip(part.index.get_level_values("batch"), part["sum"] / part["count"].mean())),
                         **pooled_interval(part["sum"].to_numpy(), part["count"].to_numpy(),
                                           value_range(metric)[0])._asdict()})
    return pd.DataFrame(rows)
