"""What the tests of sweeps share."""

import functools
import os
import tempfile
from pathlib import Path

from support import egret, read_csv, write_json, write_swf

# On 4 cores, the third job backfills under EASY and waits 200 s under FCFS. The second waits 100 s under both.
JOBS = [dict(submit=0, run=100, cores=3, limit=100), dict(submit=0, run=100, cores=4, limit=100),
        dict(submit=0, run=50, cores=1, limit=100)]
_scratch = tempfile.TemporaryDirectory(prefix="egret-")


def finished_runs(out):
    return len(os.listdir(out / "runs")) if (out / "runs").exists() else 0


@functools.cache
def thousand_runs():
    """A spec of 1,000 short runs, and the summary.csv that one process makes of it."""
    folder = Path(_scratch.name)
    write_swf(folder / "log.swf", [dict(submit=7 * n, run=20 + n * n % 90, cores=1 + n % 4) for n in range(20)], 4)
    spec = write_json(folder / "spec.json", {
        "workload": "log.swf", "policy": ["easy", "sjf"], "seed": {"from": 1, "to": 250},
        "set": {"workload.estimates": "noisy", "workload.load": [0.9, 1.5], "output.jobs": False}})
    egret("sweep", spec, "--out", folder / "out", "-j", "1")
    rows = read_csv(folder / "out/summary.csv")
    assert len(rows) == 1000 and len({row["mean_wait"] for row in rows}) > 100
    return spec, (folder / "out/summary.csv").read_bytes()
