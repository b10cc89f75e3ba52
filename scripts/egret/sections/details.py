"""Every metric of a run or a comparison, and the machine."""

from collections.abc import Iterator

import pandas as pd

from egret.page import Section, Table
from egret.results import Results

ORDER = 90


def _machine(classes: pd.DataFrame) -> Table:
    frame = pd.DataFrame({"Node class": classes["name"], "Nodes": classes["count"], "Cores per node": classes.cores,
                          "Gflop/s per core": classes.speed / 1e9,
                          "GiB per node": classes.memory.astype(float) / 2**30, "Accelerators": classes.accelerators,
                          "Price per hour": classes.price})
    return Table("machine", frame.loc[:, frame.fillna(0).astype(bool).any()])


def sections(results: Results) -> Iterator[Section]:
    if results.kind == "sweep" or not results.runs:
        return
    metrics = results.by_policy.set_index("policy")[results.metrics].T.rename_axis("Metric").reset_index()
    yield Section("Machine", parts=[_machine(pd.DataFrame(results.runs[0].cluster["classes"]))])
    yield Section("Every metric", parts=[Table("metrics", metrics, "As in summary.json. Times are seconds.")])
