"""The tables of the manual, worked out again from the summaries in results/."""

import json

import pandas as pd
import pytest
from scipy.stats import gmean

from support import ROOT

SLOWDOWN = "mean_bounded_slowdown"
KTH, CTC, BLUE, THETA, RICC, SP2 = ([f"{name}.swf.gz"] for name in (
    "kth-sp2", "ctc-sp2", "sdsc-blue", "theta-2022", "ricc", "sdsc-sp2-raw-head"))
THREE = KTH + CTC + BLUE


def runs(experiment, **wanted):
    """By log and seed. A setting that is not named is one that the run did not have, unless all runs have it."""
    table = pd.read_csv(ROOT / "results" / experiment / "summary.csv")
    for column in ("policy", *table.columns[5:table.columns.get_loc("status")]):
        value = wanted.get(column.split(".")[-1])
        if value is not None:
            table = table[table[column] == value]
        elif table[column].isna().any():
            table = table[table[column].isna()]
    return table.set_index(["workload", "seed"], verify_integrity=True).sort_index()


def ratio(ours, theirs, logs, metric=SLOWDOWN):
    value = gmean(ours.loc[logs, metric] / theirs.loc[logs, metric])
    return f"{value:.{2 if value < 10 else 1}f}"


def pair(ours, theirs, logs):
    return f"{ratio(ours, theirs, logs)} ({ratio(ours, theirs, logs, 'max_wait')})"


def assert_row(page, *cells):
    assert f"| {' | '.join(cells)} |" in (ROOT / page).read_text().replace("**", "")


@pytest.mark.parametrize("policy, trials", [*((name, None) for name in (
    "slurm", "easy-sjbf", "easy-plus-plus", "sjf", "saf", "wfp3", "f1", "fuzzy", "neuro-fuzzy")),
    ("neuro-fuzzy", True)])
def test_policies_by_the_protocol(policy, trials):
    both = runs("resampled-windows", policy=policy, trials=trials), runs("resampled-windows", policy="easy")
    assert_row("docs/neuro-fuzzy.md", *(pair(*both, logs) for logs in (KTH, CTC, BLUE, THREE, THETA)),
               ratio(*both, THREE, "area_weighted_response"))
    if f"\n| `{policy}`" in (ROOT / "README.md").read_text():
        assert_row("README.md", *(pair(*both, logs) for logs in (KTH, CTC, BLUE, THETA)))


@pytest.mark.parametrize("policy, starvation", [("easy-sjbf", None), ("sjf", 200_000), ("saf", 200_000),
                                                ("wfp3", 300_000), ("f1", 200_000), ("neuro-fuzzy", None)])
def test_baselines_with_trials(policy, starvation):
    both = runs("trials", policy=policy, trials=True, starvation=starvation), runs("trials", policy="easy")
    columns = (THREE, THETA) if starvation else (THREE, THETA, RICC, SP2)
    assert_row("docs/neuro-fuzzy.md", *(pair(*both, logs) for logs in columns))


@pytest.mark.parametrize("trials", [False, True])
@pytest.mark.parametrize("predictor", [None, "last-two", "oracle"])
def test_predictors(predictor, trials):
    both = runs("ablation", predictor=predictor, trials=trials), runs("ablation", predictor="request", trials=trials)
    name = f"`{predictor}`" if predictor else "The classifier"
    [row] = [line.split(" | ") for line in (ROOT / "docs/neuro-fuzzy.md").read_text().splitlines()
             if line.startswith(f"| {name}") and f"| {'yes' if trials else 'no'} |" in line]
    assert [cell.split()[0] for cell in row[2:]] == [ratio(*both, logs) for logs in (KTH, CTC, BLUE, THREE, THETA)]


@pytest.mark.parametrize("name, log", [("KTH", KTH), ("CTC", CTC), ("SDSC Blue", BLUE)])
def test_hidden_information(name, log):
    assert_row("docs/neuro-fuzzy.md", name, *(
        ratio(*(runs("hidden-information", policy=policy, hidden_share=share)
                for policy in ("neuro-fuzzy", "easy-plus-plus")), log) for share in (0, 0.25, 0.5, 0.75)))


def test_power():
    spec = json.loads((ROOT / "results/power/spec.json").read_text())
    for policy in spec["policy"][1:]:
        both = runs("power", policy=policy), runs("power", policy="easy")
        assert_row("docs/energy.md", spec["report"]["names"].get(policy, policy),
                   *(ratio(*both, KTH, metric) for metric in (SLOWDOWN, "energy.total", "carbon.total", "max_wait")))


@pytest.mark.parametrize("policy, settings", [
    *((name, {}) for name in ("fcfs", "easy", "easy-sjbf", "conservative", "heft")),
    *(("easy", {"efficiency": share}) for share in (0.5, 0.9)),
    *(("neuro-fuzzy", {"strategy": name}) for name in ("time", "cost", "energy"))])
def test_programs(policy, settings):
    means = runs("programs", policy=policy, **settings).mean(numeric_only=True)
    assert_row("docs/choosing-resources.md",
               *(f"{means[f'programs.{kind}_turnaround']:,.0f}" for kind in ("mean", "max")),
               f"{means['cost']:.1f}", *(f"{means[f'energy.{kind}'] / 3.6e6:.1f}" for kind in ("jobs", "total")))
