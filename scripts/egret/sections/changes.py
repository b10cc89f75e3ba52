"""Who gains and who loses: the change in each user's and each partition's mean wait."""

from collections.abc import Iterator

import pandas as pd

from egret.breakdown import GROUPINGS
from egret.page import Section, Table, cell_text, render
from egret.results import Results
from egret.sections.timeline import runs_with_jobs

ORDER = 13
_KINDS = ("user", "partition")


def _changes(kind: str, base: pd.DataFrame, others: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each group: its `jobs`, their `wait` in `base`, and the change in that under each of the others."""
    groups = GROUPINGS[kind](base).rename("group")
    changes = {label: (jobs.waiting_time - base.waiting_time).groupby(groups).mean() for label, jobs in others.items()}
    waits = base.waiting_time.groupby(groups)
    return pd.concat({"base": pd.DataFrame({"jobs": waits.size(), "wait": waits.mean()}),
                      "change": pd.DataFrame(changes)}, axis="columns")


def _line(label: str, changes: pd.Series) -> str:
    text = f"Under {label}, {(changes < 0).sum():,} of {len(changes):,} users wait less"
    if not (changes > 0).any():
        return f"{text}, and none waits longer."
    return (f"{text}, and {(changes > 0).sum():,} longer. User {changes.idxmax()} loses most: "
            f"{cell_text(changes.max())} s a job.")


def sections(results: Results) -> Iterator[Section]:
    if results.kind != "comparison":
        return
    jobs = {run.label: run.jobs[run.jobs.measured == 1].drop_duplicates("job_id").set_index("job_id")
            for run in runs_with_jobs(results) if run.summary["policy"] != "recorded"}
    baseline = results.labels.get(results.usual(results.labels), "")
    if baseline not in jobs or len(jobs) < 2:
        return
    base = jobs.pop(baseline)
    blocks = {kind: block for kind in _KINDS if len(block := _changes(kind, base, jobs)) > 1}
    if not blocks:
        return
    rows = pd.concat(blocks)
    rows = rows.iloc[(-rows.change.abs().max(axis="columns")).to_numpy().argsort(kind="stable")]
    frame = pd.DataFrame({"Who": [f"{kind} {name}" for kind, name in rows.index], "Jobs": rows.base.jobs.to_numpy(),
                          f"Mean wait under {baseline} (s)": rows.base.wait.to_numpy(),
                          **{f"Change under {label} (s)": rows.change[label].to_numpy() for label in jobs}})
    lines = [_line(label, blocks["user"].change[label]) for label in jobs if "user" in blocks]
    seed = " A run with several seeds shows its first." * ("seeds.count" in results.table)
    yield Section("Who gains and who loses", f"Each user's and each partition's mean wait, against {baseline}.",
                  [render("lines.html", lines=lines),
                   Table("changes", frame, "The largest change comes first, and one below 0 is a gain. A change counts "
                                           f"the measured jobs that ran under both policies.{seed}")])
