"""Each partition's wait and slowdown, under each policy."""

import re
from collections.abc import Iterator

import pandas as pd

from egret import metrics
from egret.page import Section, Table
from egret.results import Results

ORDER = 17
_FIGURES = ("mean_bounded_slowdown", "mean_wait", "max_wait")


def sections(results: Results) -> Iterator[Section]:
    matches = (re.fullmatch(r"partitions\.(.+)\.jobs", column) for column in results.finished)
    names = sorted(match[1] for match in matches if match)
    if results.kind == "sweep" or len(names) < 2:
        return
    rows = [{"Partition": name, "Policy": run["policy"], "Jobs": int(run[f"partitions.{name}.jobs"]),
             **{metrics.title(figure): run[f"partitions.{name}.{figure}"] for figure in _FIGURES}}
            for name in names for run in results.by_policy.to_dict("records")
            if pd.notna(run[f"partitions.{name}.jobs"])]
    seeds = " A run with several seeds shows its first." * ("seeds.count" in results.table)
    yield Section("By partition", f"The measured jobs, by the partitions that they named.{seeds}",
                  [Table("partitions", pd.DataFrame(rows))])
