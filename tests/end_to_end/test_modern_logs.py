"""The manual's figures for three accounting logs, which cannot be bundled or fetched."""

import pandas as pd
import pytest
from scipy.stats import gmean

from support import assert_row, egret, write_json

SLOWDOWN = "mean_bounded_slowdown"
LOADS = [tenths / 10 for tenths in range(7, 15)]


def case_of(log, sites, seeds):
    if log == "ub-hpc":
        return {"workload": sites / "ub-hpc/jobs.sacct.gz", "platform": sites / "ub-hpc/slurm.conf"}, {
            "site.associations": str(sites / "ub-hpc/associations.cfg"), "site.qos": str(sites / "ub-hpc/qos.txt"),
            "workload.load": LOADS}
    export, mapping = ("iu-mason-2017.pbs.gz", {}) if log == "mason" else (
        "des-2020.csv.gz", {"workload.mapping": str(sites / "setups/des-mapping.json")})
    return {"workload": sites / "exports" / export, "platform": sites / f"setups/{log}.json"}, mapping | {
        "workload.resample_weeks": 26, "seed": list(range(101, 101 + seeds))}


def ratios(log, shared, folder, policies, seeds=16):
    """A function of two of the policies and a metric: the geometric mean of the first's over the second's."""
    files, settings = case_of(log, shared / "sites", seeds)
    spec = {key: str(file) for key, file in files.items()} | {"seed": settings.pop("seed", 1)}
    tables = {}
    for number, policy in enumerate(policies):
        own = spec | {"policy": policy, "set": settings | {"output.jobs": False}}
        egret("sweep", write_json(folder / "spec.json", own), "--out", folder / str(number))
        tables[policy] = pd.read_csv(folder / str(number) / "summary.csv")
    return lambda ours, theirs, metric=SLOWDOWN: f"{gmean(tables[ours][metric] / tables[theirs][metric]):.2f}"


@pytest.mark.slow
@pytest.mark.parametrize("log", ["ub-hpc", "des", "mason"])
def test_neuro_fuzzy(log, shared, tmp_path):
    ours, by_request = "neuro-fuzzy", "neuro-fuzzy:policy.predictor=request"
    ratio = ratios(log, shared, tmp_path, ["easy", "easy-sjbf", ours, by_request])
    assert_row("results/README.md", f"`{log}`", ratio(ours, "easy-sjbf"), ratio(ours, by_request),
               ratio(ours, "easy", "max_wait"), ratio(ours, "easy", "area_weighted_response"))


@pytest.mark.slow
@pytest.mark.parametrize("log, seeds", [("ub-hpc", 1), ("des", 4), ("mason", 16)])
def test_the_site_factor(log, seeds, shared, tmp_path):
    both = "slurm:slurm.site_factor=neuro-fuzzy", "slurm"
    ratio = ratios(log, shared, tmp_path, both, seeds)
    assert_row("results/README.md", f"`{log}`", *(ratio(*both, metric) for metric in (
        SLOWDOWN, "mean_wait", "max_wait", "area_weighted_response")),
        "no users" if log == "des" else ratio(*both, "fairness.users"))
