"""The range of the main metrics over seeds, which for `slurm` is the range that the real system would show."""

from collections.abc import Iterator

import pandas as pd

from egret.metrics import title
from egret.page import Section, Table, cell_text
from egret.results import Results, describe
from egret.verdicts import printed

ORDER = 12
_METRICS = ("mean_wait", "mean_bounded_slowdown", "max_wait")


def _ranges(results: Results) -> pd.DataFrame:
    """A row of `seeds.*` metrics for each run that has them, or for each setting of `slurm` in a sweep over seeds."""
    rows = results.by_policy
    sweep = results.kind == "sweep"
    keys = [key for key in dict.fromkeys(["policy", *results.axes * sweep]) if key != "seed"]
    rows = rows.set_axis([describe(row) for row in rows[keys].to_dict("records")])
    if not sweep or "seed" not in results.axes:
        return rows if "seeds.count" in rows else pd.DataFrame()
    rows = rows[(results.finished.policy.str.split(":").str[0] == "slurm").to_numpy()]
    return rows if rows.empty else rows.groupby(level=0, sort=False).agg(**{
        "seeds.count": ("seed", "size"),
        **{f"seeds.{name}.{edge}": (name, extreme) for name in _METRICS
           for edge, extreme in (("low", "min"), ("high", "max"))}})


def sections(results: Results) -> Iterator[Section]:
    ranges = _ranges(results) if len(results.finished) else pd.DataFrame()
    if not ranges.empty:  # Seeds that change nothing are one run.
        ranges = ranges[ranges["seeds.mean_wait.low"].map(printed) < ranges["seeds.mean_wait.high"].map(printed)]
    if ranges.empty:
        return
    frame = pd.DataFrame({"Run": ranges.index, "Seeds": ranges["seeds.count"].astype(int).to_numpy()})
    for name in _METRICS:
        frame[title(name)] = [f"{cell_text(low)} to {cell_text(high)}" for low, high in
                              zip(ranges[f"seeds.{name}.low"], ranges[f"seeds.{name}.high"])]
    jobs = " Figures of single jobs, and of kinds of job, are those of the first seed." * (results.kind != "sweep")
    yield Section("Range over seeds",
                  "Under slurm the seed sets the phases of the scheduler's timers, which nobody controls. A real Slurm "
                  f"that is given the same jobs again varies likewise, so ranges that overlap are noise.{jobs}",
                  [Table("seeds", frame)])
