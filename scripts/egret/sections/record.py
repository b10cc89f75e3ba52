"""Simulated against recorded waits, where the log has its own starts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import ticker

from egret import style, verdicts
from egret.breakdown import GROUPINGS
from egret.page import Chart, Section, Table
from egret.results import Results, Run, read_csv
from egret.sections.timeline import runs_with_jobs, time_average

ORDER = 19
_STEPS = 160
_GROUPS_SHOWN = 6
# A real Slurm that is given the same jobs twice comes about this near to itself.
_NEAR_RATIOS = (0.8, 1.25)
_NEAR_CORRELATION = 0.7
_WHAT_IFS = ("platform.add_nodes", "site.maintenance", "slurm.")  # Parameters that change the site.


def _paired_waits(run: Run) -> pd.DataFrame:
    """The measured jobs that have a recorded start, with `recorded_submission` and `recorded_wait`."""
    jobs = run.jobs[run.jobs.recorded_start.notna() & (run.jobs.measured == 1)]
    submitted = jobs.submission_time
    if run.has("submissions.csv"):
        moved = read_csv(run.folder / "submissions.csv").set_index("job_id").recorded_submission
        submitted = jobs.job_id.map(moved).fillna(submitted)
    return jobs.assign(recorded_submission=submitted, recorded_wait=jobs.recorded_start - submitted)


def _verdict(run: Run, is_the_sites: bool) -> str:
    """Only the policy that the site itself runs can be expected to agree."""
    if "recorded.wait_ratio" not in run.summary:
        waited = run.summary["mean_wait"] > 0
        return f"No job waited in the record, and {'some do' if waited else 'none does'} under {run.label}."
    figure = verdicts.of_run(run.summary, "recorded.wait_ratio")
    ratio = round(figure.value, 2)  # The verdict is of the figures as they are printed.
    correlation = round(verdicts.of_run(run.summary, "recorded.correlation").value, 2)
    is_near = _NEAR_RATIOS[0] <= ratio <= _NEAR_RATIOS[1] and correlation >= _NEAR_CORRELATION
    size = (f"{1 / figure.value:,.1f} times too low" if 0 < figure.value < 0.5 else
            f"{ratio:,.1f} times too high" if ratio > 2 else f"{ratio:.2f} of the recorded one")
    size = size if is_the_sites else f"{ratio:.2f} of the recorded one"
    size += f" over {figure.seeds} seeds (from {figure.low:.2f} to {figure.high:.2f})" * (figure.seeds > 1)
    pairing = "have no correlation" if np.isnan(correlation) else f"correlate at {correlation:.2f}"
    verdict = f"{run.label} {'agrees' if is_near else 'disagrees'} with the record: its"
    return (f"{verdict if is_the_sites else f'Under {run.label}, the'} mean wait is {size}, and the jobs' waits "
            f"{pairing}.")


def _changes_the_site(run: Run) -> bool:
    given = run.manifest.get("parameters_read", []) if run.has("manifest.json") else []
    return any(name.startswith(_WHAT_IFS) for name in given)


def _chart(waits: dict[str, pd.DataFrame], looks: dict[str, style.Look]) -> Chart:
    record = max(waits.values(), key=len)
    lines = [("recorded", looks["recorded"], record.recorded_submission, record.recorded_start),
             *((label, looks[label], jobs.submission_time, jobs.starting_time) for label, jobs in waits.items())]
    first = min(begin.min() for _, _, begin, _ in lines)
    span = max(max(end.max() for *_, end in lines) - first, 1)
    edges = np.linspace(first, first + span, _STEPS + 1)
    seconds, unit = style.time_unit(span)
    levels = np.geomspace(1, max(10, *((end - begin).max() for _, _, begin, end in lines)), 300)
    figure, (spread, queue) = style.figure(1, 2, height=3.5, gridspec_kw={"width_ratios": [2, 3]})
    for place, (_, look, begin, end) in enumerate(lines):
        spread.plot(levels, 1 - np.searchsorted(np.sort(end - begin), levels) / len(end), **look,
                    **style.sparse_marks(place, len(lines), len(levels)))
        queue.plot(((edges[1:] + edges[:-1]) / 2 - first) / seconds, time_average(begin, end, np.ones(len(end)), edges),
                   linewidth=1.2, **look, **style.sparse_marks(place, len(lines), _STEPS))
    spread.set(title="Jobs that waited at least this long", xscale="log", ylim=(0, 1.02))
    marks = {1: "1 s", 60: "1 min", 3600: "1 h", 86400: "1 day", 30 * 86400: "30 days"}
    shown = [mark for mark in marks if mark <= levels[-1]]
    spread.set_xticks(shown, [marks[mark] for mark in shown])
    spread.xaxis.set_minor_formatter(ticker.NullFormatter())
    spread.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    style.legend(figure, (line[:2] for line in lines))
    queue.set(title="Jobs waiting", xlabel=f"{unit} since the first submission", xlim=(0, span / seconds))
    queue.set_ylim(bottom=0)
    style.plain_numbers(queue.yaxis)
    return Chart("record", figure,
                 "Measured jobs only: those of a warm-up, or from before the export began, are left out.")


def _breakdown(waits: dict[str, pd.DataFrame]) -> Table:
    record = max(waits.values(), key=len)
    groupings = {"all": lambda jobs: pd.Series("", jobs.index), "partition": GROUPINGS["partition"],
                 "cores": GROUPINGS["size"], "user": GROUPINGS["user"]}
    blocks = []
    for kind, group in groupings.items():
        by_group = record.groupby(group(record), observed=True)
        block = pd.DataFrame({"Jobs": by_group.size(), "Recorded (s)": by_group.recorded_wait.mean(),
                              **{f"{label} (s)": jobs.waiting_time.groupby(group(jobs)).mean()
                                 for label, jobs in waits.items()}}).dropna(subset=["Jobs"]).sort_index()
        if kind != "cores":
            block = block.sort_values("Jobs", ascending=False, kind="stable").head(_GROUPS_SHOWN)
        if kind == "all" or len(block) > 1:
            blocks.append(block.rename_axis("Group").reset_index().assign(By=kind))
    frame = pd.concat(blocks, ignore_index=True)
    return Table("record", frame[["By", *frame.columns.drop("By")]],
                 f"Mean waits, by size and for the {_GROUPS_SHOWN} partitions and users with the most jobs.")


def sections(results: Results) -> Iterator[Section]:
    """A variant asks what if, so it has no record to match."""
    runs = [run for run in runs_with_jobs(results) if "recorded.mean_wait" in run.summary
            and run.summary["policy"] != "recorded" and run.label == results.labels.get(run.summary["policy"])
            and not _changes_the_site(run)]
    if not any(run.summary["recorded.mean_wait"] or run.summary["mean_wait"] for run in runs):
        return
    waits = {run.label: _paired_waits(run) for run in runs}
    site_policy = "slurm" if results.kind == "run" else results.site_policy  # A run alone does not name its files.
    if own := [run for run in runs if run.summary["policy"] == site_policy]:
        text = (f"{_verdict(own[0], True)} Agreeing takes {_NEAR_RATIOS[0]} to {_NEAR_RATIOS[1]} of the recorded mean, "
                f"and a correlation of {_NEAR_CORRELATION}. Where the site's own policy disagrees, something of the "
                "site is missing from the simulation, so compare policies with each other and not with the record.")
    else:
        text = ("The log also tells how long its jobs really waited, under a scheduler that is not among these. "
                + " ".join(_verdict(run, False) for run in runs))
    text += " The plots and the table show the first seed." * any("seeds.count" in run.summary for run in runs)
    looks = style.looks(["recorded", *(run.label for run in results.runs)], results.names)
    yield Section("Against the record", text, [_chart(waits, looks), _breakdown(waits)])
