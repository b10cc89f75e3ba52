"""The tables of the manual, worked out again from results/. The others are checked where their figures are made."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean, sem, t

from support import ROOT, assert_row, read_csv

SLOWDOWN = "mean_bounded_slowdown"
KTH, CTC, BLUE, THETA, RICC, SP2 = ([f"{name}.swf.gz"] for name in (
    "kth-sp2", "ctc-sp2", "sdsc-blue", "theta-2022", "ricc", "sdsc-sp2-raw-head"))
THREE = KTH + CTC + BLUE
RESULTS = "results/README.md"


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


@pytest.mark.parametrize("policy, trials", [*((name, None) for name in (
    "slurm", "easy-sjbf", "easy-plus-plus", "sjf", "saf", "wfp3", "f1", "fuzzy", "neuro-fuzzy")),
    ("neuro-fuzzy", True)])
def test_policies_by_the_protocol(policy, trials):
    both = runs("resampled-windows", policy=policy, trials=trials), runs("resampled-windows", policy="easy")
    assert_row(RESULTS, *(pair(*both, logs) for logs in (KTH, CTC, BLUE, THREE, THETA)),
               ratio(*both, THREE, "area_weighted_response"))
    if f"\n| `{policy}`" in (ROOT / "README.md").read_text():
        assert_row("README.md", *(pair(*both, logs) for logs in (KTH, CTC, BLUE, THETA)))


@pytest.mark.parametrize("policy, starvation", [("easy-sjbf", None), ("sjf", 200_000), ("saf", 200_000),
                                                ("wfp3", 300_000), ("f1", 200_000), ("neuro-fuzzy", None)])
def test_baselines_with_trials(policy, starvation):
    both = runs("trials", policy=policy, trials=True, starvation=starvation), runs("trials", policy="easy")
    columns = (THREE, THETA) if starvation else (THREE, THETA, RICC, SP2)
    assert_row(RESULTS, *(pair(*both, logs) for logs in columns))


@pytest.mark.parametrize("trials", [False, True])
@pytest.mark.parametrize("predictor", [None, "last-two", "oracle"])
def test_predictors(predictor, trials):
    both = runs("ablation", predictor=predictor, trials=trials), runs("ablation", predictor="request", trials=trials)

    def cell(logs):
        if predictor or logs is THREE or (trials and logs is THETA):  # There the two are one schedule.
            return ratio(*both, logs)
        logarithms = np.log(both[0].loc[logs, SLOWDOWN] / both[1].loc[logs, SLOWDOWN])
        low, high = np.exp(t.interval(0.95, len(logarithms) - 1, logarithms.mean(), sem(logarithms)))
        return f"{ratio(*both, logs)} ({low:.2f} to {high:.2f})"

    assert_row(RESULTS, "yes" if trials else "no", *map(cell, (KTH, CTC, BLUE, THREE, THETA)))


@pytest.mark.parametrize("name, log", [("KTH", KTH), ("CTC", CTC), ("SDSC Blue", BLUE)])
def test_hidden_information(name, log):
    assert_row(RESULTS, name, *(
        ratio(*(runs("hidden-information", policy=policy, hidden_share=share)
                for policy in ("neuro-fuzzy", "easy-plus-plus")), log) for share in (0, 0.25, 0.5, 0.75)))


@pytest.mark.parametrize("experiment, policy", [
    (name, policy) for name in ("sizes", "saves")
    for policy in json.loads((ROOT / "results" / name / "spec.json").read_text())["policy"][1:]])
def test_sizes_and_saves(experiment, policy):
    ours, easy = runs(experiment, policy=policy), runs(experiment, policy="easy")
    assert_row(RESULTS, *(
        f"{gmean(ours.loc[logs, SLOWDOWN] / easy.loc[logs, SLOWDOWN]):#.2g} ({ratio(ours, easy, logs, 'max_wait')})"
        for logs in (KTH, CTC, BLUE, THREE, THETA)))


@pytest.mark.parametrize("policy", ["easy-sjbf", "saf", "f1", "neuro-fuzzy", "neuro-fuzzy:policy.trials=true"])
def test_feedback(policy):
    ours, easy = runs("feedback", policy=policy), runs("feedback", policy="easy")
    sooner = (easy["lateness.mean"] - ours["lateness.mean"]) / 60
    for log in (KTH, SP2):
        assert_row(RESULTS, f"{sooner[log].mean():.0f}",
                   f"{gmean(ours.throughput[log] / easy.throughput[log]):.3f}", pair(ours, easy, log))


@pytest.mark.parametrize("predictor", ["", ":policy.predictor=../../examples/boosting.py"])
def test_boosting(predictor):
    ours, requests = (runs("boosting", policy="neuro-fuzzy" + end) for end in (predictor, ":policy.predictor=request"))
    assert_row(RESULTS, f"{ours.estimate_error.mean():.2f}", f"{ours.underestimated_share.mean():.0%}",
               pair(ours, requests, KTH))


def test_power():
    spec = json.loads((ROOT / "results/power/spec.json").read_text())
    for policy in spec["policy"][1:]:
        both = runs("power", policy=policy), runs("power", policy="easy")
        assert_row(RESULTS, spec["report"]["names"].get(policy, policy),
                   *(ratio(*both, KTH, metric) for metric in (SLOWDOWN, "energy.total", "carbon.total", "max_wait")))


@pytest.mark.parametrize("policy, settings", [
    *((name, {}) for name in ("fcfs", "easy", "easy-sjbf", "conservative", "heft")),
    *(("easy", {"efficiency": share}) for share in (0.5, 0.9)),
    *(("neuro-fuzzy", {"strategy": name}) for name in ("time", "cost", "energy"))])
def test_programs(policy, settings):
    means = runs("programs", policy=policy, **settings).mean(numeric_only=True)
    assert_row(RESULTS,
               *(f"{means[f'programs.{kind}_turnaround']:,.0f}" for kind in ("mean", "max")),
               f"{means['cost']:.1f}", *(f"{means[f'energy.{kind}'] / 3.6e6:.1f}" for kind in ("jobs", "total")))


def test_what_proposes_the_shape_of_a_program():
    def means(policy="neuro-fuzzy", **settings):
        time, cost = (runs("programs", policy=policy, strategy=strategy if policy != "easy" else None, **settings)
                      for strategy in ("time", "cost"))
        return f"{time['programs.mean_turnaround'].mean():,.0f}", f"{cost['cost'].mean():.1f}"

    for choice in ("estimate", "request"):
        assert_row(RESULTS, *means(choice=choice))
    assert_row(RESULTS, *map("{} (EASY: {})".format, means(work_error=3), means("easy", work_error=3)))


def rows_of(experiment, *metrics):
    return pd.read_csv(ROOT / "results" / experiment / "summary.csv")[list(metrics)].to_numpy()


def test_placements():
    for hops, added in rows_of("placements", "placement.mean_hops", "execution.mean_added_time"):
        assert_row(RESULTS, f"{hops:.1f}", f"{added:,.0f}")


def test_the_cost_of_hunts():
    for policy, messages, search, hops in rows_of("hunts", "policy", "gradient.messages_per_job",
                                                  "gradient.mean_search_time", "gradient.mean_hops"):
        assert_row(RESULTS, f"`{policy[len('fcfs:'):]}`" if ":" in policy else "nothing",
                   f"{messages:.0f}", f"{search:.{1 if search < 0.001 else 2}g}", f"{hops:.1f}")


@pytest.mark.parametrize("policy", ["", ":gradient.lending=false", ":gradient.rank=estimate"])
def test_loans_and_ranks(policy):
    ours, easy = runs("ranked-hunts", policy="extended-gradient" + policy), runs("ranked-hunts", policy="easy")
    assert_row(RESULTS, ratio(ours, easy, KTH), ratio(ours, easy, KTH, "max_wait"),
               f"{ours['gradient.messages_per_job'].mean():.0f}")


@pytest.mark.parametrize("nodes, run_time, failures", [
    (256, 0.1, {}), (1024, 0.3, {}), (256, 0.3, {}), (256, 1, {}), (256, 10, {}), (256, 1000, {}),
    (256, 10, {"node": 1500}), (256, 10, {"node": 15000}), (256, 10, {"link": 300}), (256, 10, {"link": 3000})])
def test_where_extended_gradient_wins(nodes, run_time, failures):
    case = dict(nodes=nodes, mean_run_time=run_time)
    for kind, mtbf in failures.items():
        case |= {f"{kind}_mtbf": mtbf, f"{kind}_repair": 150}
    waits = (runs("gradient", policy="extended-gradient", transport="latency", **case).mean_wait.mean(),
             runs("gradient", policy="easy", decision_time=0.002, message_size=128, **case).mean_wait.mean())
    fails = "".join(f" {kind}: {mtbf:,} s" for kind, mtbf in failures.items())
    assert_row(RESULTS, f"{nodes:,}", f"{run_time} s |{fails}",
               *(f"{wait:.{2 if wait < 100 else 3}g} s" for wait in waits))


def test_performance():
    rows = read_csv(ROOT / "results/performance.csv")
    assert len(rows) > 40
    for row in rows:
        assert_row("docs/performance.md", row["measure"], row["result"])
