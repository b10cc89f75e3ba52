"""Intervals, comparisons, and the tables and plots of a sweep."""

import csv
import io
import math

import numpy as np
import pandas as pd
import pytest

from egret import EgretError, Results, plot, tables
from egret.page import Table
from egret.sections import all_sections
from egret.sections.timeline import time_average
from egret.statistics import mean_interval, paired_bootstrap, pooled_interval
from egret.study import Study


def sweep_folder(folder, rows):
    """Each row is a policy, a seed, a load, a depth and a slowdown. A slowdown of None is a failed run."""
    frame = pd.DataFrame(rows, columns=["policy", "seed", "load", "depth", "mean_bounded_slowdown"])
    frame.insert(4, "status", np.where(frame.mean_bounded_slowdown.isna(), "failed", "ok"))
    frame = frame.assign(max_wait=100 + frame.index, reason="", folder="", format_version=1)
    frame.to_csv(folder / "summary.csv", index=False)
    return Results(folder)


def test_the_interval_of_a_mean_is_students():
    margin = 2.776 * math.sqrt(2.5 / 5)  # From a table of t, for 4 degrees of freedom.
    assert mean_interval([1, 2, 3, 4, 5]) == pytest.approx((3, 3 - margin, 3 + margin), abs=1e-3)
    assert math.isnan(mean_interval([1]).low) and math.isnan(mean_interval([2, 2, 2]).low)


def test_the_interval_of_jobs_in_batches():
    # The mean is 30 / 6. The batches lie -8 and +8 from it, which is -+8 / 3 for each job, and t is 12.706.
    assert pooled_interval([12, 18], [4, 2]) == pytest.approx((5, 5 - 12.706 * 8 / 3, 5 + 12.706 * 8 / 3), rel=1e-3)


def means_of(metric, values, policies="easy"):
    """The study's means of finished runs, each with a seed of its own."""
    runs = pd.DataFrame({"policy": policies, "seed": range(len(values)), "status": "ok", "max_wait": 100,
                         metric: values, "format_version": 1})
    return Study(Results(runs), metric).means[["low", "mean", "high"]]


# Two values a and b have the standard error |a - b| / 2, and Student's t for one degree of freedom is 12.706.
@pytest.mark.parametrize("metric, values, expected", [
    ("mean_bounded_slowdown", [111, 151], [1 + 130 / math.exp(254.12 / 130), 131, 1 + 130 * math.exp(254.12 / 130)]),
    ("bounded_slowdown.p90", [1, 1.2], [1 + 0.1 / math.exp(12.706), 1.1, 1 + 0.1 * math.exp(12.706)]),
    ("mean_wait", [90, 110], [100 / math.exp(1.2706), 100, 100 * math.exp(1.2706)]),
    ("utilization", [0.4, 0.6], [1 / (1 + math.exp(4 * 1.2706)), 0.5, 1 / (1 + math.exp(-4 * 1.2706))])])
def test_an_interval_stays_in_its_metrics_range(metric, values, expected):
    assert list(means_of(metric, values).iloc[0]) == pytest.approx(expected, rel=1e-3)


def test_values_past_the_end_of_the_range_get_students_interval():
    assert list(means_of("signed", [-1, 3]).iloc[0]) == pytest.approx([1 - 25.412, 1, 1 + 25.412], rel=1e-3)


def test_intervals_of_skewed_slowdowns_hold_the_true_mean():
    slowdowns = 1 + np.random.default_rng(3).lognormal(3, 0.75, size=500 * 5)
    means = means_of("mean_bounded_slowdown", slowdowns, [f"p{number // 5}" for number in range(500 * 5)])
    truth = 1 + math.exp(3 + 0.75**2 / 2)
    assert means.low.min() > 1 and 0.89 < ((means.low < truth) & (truth < means.high)).mean() < 0.98


def test_pairing_finds_a_small_shift_under_a_large_spread():
    baseline = np.array([10, 500, 40, 900, 70, 300])
    difference, verdict = paired_bootstrap(baseline - [1, 2, 1, 2, 1, 2], baseline)
    assert verdict == "lower" and -2 <= difference.low < difference.mean == -1.5 < difference.high <= -1


@pytest.mark.parametrize("values, baseline, verdict", [
    ([1, 5, 2, 6, 3], [2, 4, 3, 5, 3], "within the noise"), ([1, 2, 3], [5, 7, 9], "too few pairs"),
    ([1] * 9, [2] * 9, "replicates do not vary"), ([1, 2], [1, 2], "identical")])
def test_weak_evidence_gets_no_verdict(values, baseline, verdict):
    assert paired_bootstrap(values, baseline).verdict == verdict


def test_equal_policies_seldom_seem_to_differ():
    random = np.random.default_rng(5)
    verdicts = [paired_bootstrap(*random.normal(size=(2, 6))).verdict for _ in range(300)]
    assert 0.91 <= verdicts.count("within the noise") / 300 <= 0.98


def test_a_study_pairs_by_seed_within_each_condition(tmp_path):
    rows = [(policy, seed, load, None, seed * seed * load + shift)
            for policy, shift in (("sjf", -1), ("easy", 0)) for seed in range(6) for load in (1, 2)]
    rows[0] = (*rows[0][:4], None)
    found = Study(sweep_folder(tmp_path, rows)).comparisons
    assert found[["series", "x", "pairs", "difference", "verdict"]].values.tolist() == [
        ["sjf", 1, 5, -1, "lower"], ["sjf", 2, 6, -1, "lower"]]


def test_ratios_are_geometric_means_over_the_pairs(tmp_path):
    rows = [(policy, seed, 1, None, value) for policy, values in (("easy", (8, 80, 800)), ("sjf", (1, 20, 400)))
            for seed, value in enumerate(values)]
    found = Study(sweep_folder(tmp_path, rows)).ratios.iloc[0]
    factor = 2 ** (4.303 / math.sqrt(3))  # The ratios' binary logarithms are -3, -2 and -1; t has 2 degrees of freedom.
    assert found[["mean", "low", "high", "longest wait"]].tolist() == pytest.approx(
        [0.25, 0.25 / factor, 0.25 * factor, 1.0297], rel=1e-3)


def test_trials_as_a_condition_leave_the_series_whole(tmp_path):
    pd.DataFrame([{"policy": policy, "seed": seed, "policy.trials": trials, "status": "ok", "max_wait": 100,
                   "mean_bounded_slowdown": value, "trials.wasted_share": 0.01 if trials else None}
                  for policy, value in (("easy", 4), ("sjf", 2)) for seed in (1, 2) for trials in (False, True)]
                 ).assign(reason="", folder="", format_version=1).to_csv(tmp_path / "summary.csv", index=False)
    assert Study(Results(tmp_path)).ratios[["panel", "series", "mean"]].values.tolist() == [
        ["policy.trials=false", "sjf", 0.5], ["policy.trials=true", "sjf", 0.5]]


def test_a_parameter_of_one_policy_is_compared_with_the_plain_baseline(tmp_path):
    results = sweep_folder(tmp_path, [("easy", 1, load, None, 10) for load in (1, 2)] +
                           [("deep", 1, load, depth, depth) for load in (1, 2) for depth in (4, 8)])
    assert Study(results).comparisons[["series", "difference"]].values.tolist() == [
        ["deep, depth=4", -6], ["deep, depth=8", -2]] * 2
    assert list(Study(results, x="depth").comparisons.difference) == [-6, -2, -6, -2]
    with pytest.raises(EgretError, match="the nearest: easy"):
        Study(results, baseline="esy")


def test_a_sweep_is_exported_in_every_format(tmp_path):
    results = sweep_folder(tmp_path, [(policy, seed, load, None, 9 + (seed + shift) % 5)
                                      for policy, shift in (("easy", 0), (r"_$\bad{$", 2))
                                      for seed in range(5) for load in (1, 2)])
    sections = all_sections(results)
    assert "within the noise in 2" in sections[1].text
    plot.export(sections, tmp_path, ["svg", "md"])
    plot.export(sections[:1], tmp_path, ["png", "pdf", "csv", "tex"])
    starts = {"lines.png": b"\x89PNG", "lines.pdf": b"%PDF", "heat-map.svg": b"<?xml", "trade-off.svg": b"<?xml",
              "means.csv": b"load,policy,runs,mean", "means.tex": rb"\providecommand", "comparisons.md": b"| load |"}
    assert {name: (tmp_path / name).read_bytes()[:len(start)] for name, start in starts.items()} == starts


@pytest.mark.filterwarnings("error::UserWarning")
def test_single_runs_are_drawn_without_intervals_or_warnings(tmp_path):
    sections = all_sections(sweep_folder(tmp_path, [("easy", 1, 1, None, 9), ("sjf", 1, 1, None, 5)]))
    plot.export(sections[:1], tmp_path, ["svg"])
    assert "no intervals" in sections[0].text and (tmp_path / "means.svg").exists()


def test_names_stay_text_in_tables():
    table = Table("names", pd.DataFrame({"user": ["=1+1", r"\input{x}_$&%", "[a](b)|<i>\n"], "@n": [-1, 2, 3]}))
    assert list(csv.reader(io.StringIO(tables.to_csv(table))))[:2] == [["user", "'@n"], ["'=1+1", "-1"]]
    assert tables.to_markdown(table).splitlines()[-1] == r"| \[a\](b)\|\<i\>  | 3 |"
    assert tables.to_latex(table).splitlines()[6:8] == [
        r"\textbackslash{}input\{x\}\_\$\&\% & 2 \\", r"{[}a{]}(b)\textbar{}\textless{}i\textgreater{}  & 3 \\"]


def test_the_timeline_averages_exactly():
    # 2 cores over [0, 15) and 4 over [5, 10).
    averages = time_average(np.array([0, 5]), np.array([15, 10]), np.array([2, 4]), np.array([0, 10, 20, 30]))
    assert list(averages) == [4, 1, 0]


def test_a_title_names_only_the_axes_that_its_runs_have():
    runs = pd.DataFrame({"workload": ["a", "b"] * 2, "platform": [None, "p.json"] * 2,
                         "policy": ["easy", "easy", "sjf", "sjf"], "workload.memory": [None, "ignore"] * 2,
                         "status": "ok", "max_wait": 100, "mean_bounded_slowdown": 2,
                         "format_version": 1}).fillna(float("nan"))
    assert list(Study(Results(runs)).means.panel.unique()) == ["a", "b, p.json, workload.memory=ignore"]
