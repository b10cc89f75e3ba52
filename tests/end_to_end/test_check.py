"""`egret check` and `egret reproduce`."""

import random
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from support import PROGRAM, egret, refusal, simulate, write_json, write_swf
from sweeps import JOBS


def summary(folder, **metrics):
    folder.mkdir(exist_ok=True)
    write_json(folder / "summary.json", {"format_version": 1, **metrics})
    return folder


def sweep(folder, name, **spec):
    write_swf(folder / "log.swf", JOBS, 4)
    egret("sweep", write_json(folder / "spec.json", {"workload": "log.swf", **spec}), "--out", folder / name)
    return folder / name


def test_a_repeat_passes_and_fcfs_fails_at_the_job_that_easy_backfills(tmp_path):
    log = write_swf(tmp_path / "log.swf", JOBS, 4)
    for name, policy in (("baseline", "easy"), ("repeat", "easy"), ("fcfs", "fcfs")):
        simulate(log, tmp_path / name, "--policy", policy)
    assert "all as in the baseline" in egret("check", tmp_path / "baseline", tmp_path / "repeat").stdout
    text = egret("check", tmp_path / "baseline", tmp_path / "fcfs", status=1).stdout
    assert ["max_wait", "100", "200", "+100%", "0", "WORSE"] in [line.split() for line in text.splitlines()]
    assert "'3' started at 0 in the baseline, and 200 in the result" in text
    assert "better" in egret("check", tmp_path / "fcfs", tmp_path / "baseline").stdout


@pytest.mark.parametrize("metric, value, flags, status", [
    ("mean_wait", 101, [], 1), ("mean_wait", 99, [], 0), ("mean_wait", 99, ["--exact"], 1),
    ("utilization", 99, [], 1), ("utilization", 101, [], 0), ("novel", 99, [], 1), ("novel", 101, [], 1),
    ("mean_wait", 105, ["--tolerance", "mean_wait=5%"], 0), ("mean_wait", 105.1, ["--tolerance", "mean_wait=5%"], 1),
    ("mean_wait", 107, ["--tolerance", "*=5%", "--tolerance", "mean_wait=7"], 0),
    ("mean_wait", 108, ["--tolerance", "*=5%", "--tolerance", "mean_wait=7"], 1),
    ("mean_wait", 900, ["--tolerance", "mean_*=ignore"], 0),
    ("mean_wait", 900, ["--tolerance", "*=ignore", "--tolerance", "mean_wait=1"], 1),
    ("fairness.users", 50, [], 0), ("fairness.users", 50, ["--tolerance", "*=1%"], 0),
    ("fairness.users", 50, ["--exact"], 1), ("fairness.users", 50, ["--tolerance", "fairness.*=1%"], 1),
    ("fairness.users", None, [], 1), ("occupancy", 50, [], 0), ("occupancy", 101, ["--tolerance", "occupancy=0"], 1),
    ("mean_wait", None, ["--tolerance", "*=100%"], 1),
    ("mean_wait", 100, ["--tolerance", "mean_wiat=5%"], 2), ("mean_wait", 100, ["--tolerance", "mean_wait=-1"], 2),
    ("mean_wait", 100, ["--tolerance", "mean_wait=2,5%"], 2), ("mean_wait", 100, ["--tolerance", "mean_wait"], 2)])
def test_tolerances_know_which_way_is_worse(tmp_path, metric, value, flags, status):
    egret("check", summary(tmp_path / "a", **{metric: 100}), summary(tmp_path / "b", **{metric: value}), *flags,
          status=status)


def test_a_difference_in_lost_jobs_is_shown_even_if_it_is_not_checked(tmp_path):
    text = egret("check", summary(tmp_path / "a", mean_wait=100, jobs={"rejected": 0, "killed": 2}),
                 summary(tmp_path / "b", mean_wait=1, jobs={"rejected": 50, "killed": 2}),
                 "--tolerance", "jobs.*=ignore").stdout
    assert ["jobs.rejected", "0", "50", "+50", "any", "tolerated"] in [line.split() for line in text.splitlines()]
    assert "killed" not in text


def test_reproduce_says_that_its_runs_lost_different_jobs(tmp_path):
    write_swf(tmp_path / "log.swf", JOBS, 4)
    write_swf(tmp_path / "late.swf", [dict(submit=0, run=9, cores=1, limit=5)], 4)
    write_json(tmp_path / "spec.json", {"workload": ["log.swf", "late.swf"]})
    assert "differ in jobs killed, from 0 (log.swf) to 1 (late.swf)" in egret(
        "reproduce", tmp_path, "--out", tmp_path / "out", "--no-report", "--accept").stdout


def test_in_a_tolerances_file_the_more_specific_rule_wins(tmp_path):
    baseline = summary(tmp_path / "a", wait={"p50": 100, "p90": 100}, cost=100)
    write_json(baseline / "tolerances.json", {"metrics": {
        "wait.p90": {"relative": 0.01}, "wait.*": {"relative": 0.5}, "cost": {"worse": "lower"}}})
    egret("check", baseline, summary(tmp_path / "b", wait={"p50": 150, "p90": 101}, cost=200))
    egret("check", baseline, summary(tmp_path / "b", wait={"p50": 100, "p90": 102}, cost=100), status=1)


def test_runs_are_matched_by_their_axes_and_a_missing_one_fails(tmp_path):
    narrow = sweep(tmp_path, "narrow", policy=["easy", "fcfs"])
    wide = sweep(tmp_path, "wide", policy=["fcfs", "sjf", "easy"], seed=[2, 1])
    assert "4 runs that the baseline lacks" in egret("check", narrow, wide).stdout
    assert "sjf, seed=1: missing from the result" in egret("check", wide, narrow, status=1).stdout


def test_a_row_does_not_vouch_for_a_run_that_was_replaced_or_removed(tmp_path):
    log, baseline, result = write_swf(tmp_path / "log.swf", JOBS, 4), tmp_path / "baseline", tmp_path / "result"
    for out in (baseline, result):
        egret("compare", "--workload", log, "--policies", "fcfs,easy", "--no-report", "--out", out)
    simulate(log, result / "easy", "--policy", "fcfs")
    assert "easy: failed" in egret("check", baseline, result, status=1).stdout
    shutil.rmtree(result / "easy")
    assert "easy: missing from the result" in egret("check", baseline, result, status=1).stdout
    shutil.rmtree(result / "fcfs")
    egret("check", baseline, result)  # A summary.csv that was kept alone.


def test_a_parameter_that_all_runs_share_may_change(tmp_path):
    before = sweep(tmp_path, "before", set={"workload.jobs": 2}, policy=["easy", "fcfs"])
    text = egret("check", before, sweep(tmp_path, "after", policy=["easy", "fcfs"]), status=1).stdout
    assert "workload.jobs was '2' and is now unset" in text and "missing" not in text


def test_a_baseline_saved_again_by_a_spreadsheet_still_matches(tmp_path):
    result = sweep(tmp_path, "result", set={"output.jobs": False})
    text = (result / "summary.csv").read_text()
    assert ",1,false," in text
    (tmp_path / "summary.csv").write_text("\ufeff" + text.replace(",1,false,", ",1.0,FALSE,"), newline="\r\n")
    assert egret("check", tmp_path, result).stdout.startswith("Passed")
    (tmp_path / "summary.csv").write_text(text.replace(",", ";"))
    assert "separated by commas" in refusal("check", tmp_path, result)


def test_junit_has_a_case_for_each_metric(tmp_path):
    name = "<a & \"b\">"
    egret("check", summary(tmp_path / "a", mean_wait=1, cost=1, **{name: 1}),
          summary(tmp_path / "b", mean_wait=2, cost=1), "--junit", tmp_path / "reports/check.xml", status=1)
    suites = ElementTree.parse(tmp_path / "reports/check.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("4", "2")
    assert {case.get("name"): [failure.get("message") for failure in case] for case in suites.iter("testcase")} == {
        "finished": [], "cost": [], "mean_wait": ["was 1, is 2 (+100%; allowed: 0)"], name: ["missing from the result"]}


def test_accepting_replaces_the_results_and_keeps_other_files(tmp_path):
    baseline, old, new = tmp_path / "baseline", sweep(tmp_path, "old"), sweep(tmp_path, "new", policy="fcfs")
    egret("check", baseline, old, "--accept")
    (baseline / "notes.txt").write_text("mine")
    egret("check", baseline, new, status=1)
    egret("check", baseline, new, "--accept")
    egret("check", baseline, new)
    assert len(list(baseline.rglob("jobs.csv"))) == 1
    egret("check", baseline, new, "--accept", "--summary-only")
    egret("check", baseline, new)
    assert sorted(file.name for file in baseline.rglob("*") if file.is_file()) == ["notes.txt", "summary.csv"]
    assert "a folder of its own" in refusal("check", new, new, "--accept")


def test_a_failed_run_fails_the_check_and_cannot_be_accepted(tmp_path):
    baseline = sweep(tmp_path, "baseline")
    write_json(tmp_path / "spec.json", {"workload": "log.swf", "set": {"workload.start": 1e9}})
    egret("sweep", tmp_path / "spec.json", "--out", tmp_path / "result", status=3)
    text = egret("check", baseline, tmp_path / "result", status=1).stdout
    assert "easy: failed: " in text and "--accept" not in text
    assert "not every run finished" in refusal("check", baseline, tmp_path / "result", "--accept")


def test_a_baseline_that_checks_nothing_is_refused(tmp_path):
    result = sweep(tmp_path, "result")
    shutil.copytree(result, tmp_path / "empty")
    (tmp_path / "empty/summary.csv").write_text((result / "summary.csv").read_text().splitlines()[0])
    assert "no metrics" in refusal("check", tmp_path / "empty", result)
    assert "no summary.json or summary.csv" in refusal("check", tmp_path / "nowhere", result)
    assert "two of a kind" in refusal("check", summary(tmp_path / "run", cost=1), result)


def test_reproduce_notices_a_stale_expectation(tmp_path):
    write_swf(tmp_path / "log.swf", JOBS, 4)
    write_json(tmp_path / "spec.json", {"workload": "log.swf"})
    command = ["reproduce", tmp_path, "--out", tmp_path / "out", "--no-report"]
    assert "--accept" in refusal(*command)
    egret(*command, "--accept")
    egret(*command)
    write_swf(tmp_path / "log.swf", JOBS, 8)
    assert "CHANGED" in egret(*command, status=1).stdout


def write_table(folder, runs):
    """A summary.csv. `runs` has a list for each policy, with a dict of metrics for each seed."""
    folder.mkdir(exist_ok=True)
    names = ",".join(next(iter(runs.values()))[0])
    (folder / "summary.csv").write_text(
        f"workload,platform,policy,placement,seed,status,reason,{names},folder,format_version\n" + "".join(
            f"log.swf,,{policy},direct,{seed},ok,,{','.join(map(str, run.values()))},,1\n"
            for policy in runs for seed, run in enumerate(runs[policy])))
    return folder


def table_of(folder, waits, policies=("easy",)):
    return write_table(folder, {policy: [{"mean_wait": wait} for wait in waits] for policy in policies})


# The logarithms of 1.04, 0.98, 1.04, 0.98 have a standard error of 0.017154. Student's 4.1765 for 97.5% gives 7.427%.
# Those of 1, 1, 1, 3 have a mean and a standard error of 0.275, so with Student's 3.182 the ratio may be up to 3.15.
@pytest.mark.parametrize("waits, flags, status, text", [
    ([104, 98, 104, 98], ["--tolerance=*=2%"], 1, "FAILED: 2 of 4 runs"),
    ([104, 98, 104, 98], ["--means"], 0, "7.427 (noise)"),
    ([112, 106, 112, 106], ["--means"], 1, "FAILED: 1 of 1 group"),
    ([112, 106, 112, 106], ["--means", "--tolerance=*=9%"], 0, "tolerated"),
    ([100, 100, 100, 300], ["--means"], 1, "too few to rule out"),
    ([100, 100, 100, 300], ["--means", "--tolerance=*=220%"], 0, "tolerated"),
    ([500, 3200, 600, 900], ["--means"], 1, "WORSE"), ([5, 32, 6, 9], ["--means"], 0, "Passed"),
    ([0, 100, 100, 100], ["--means"], 0, "Passed"), ([0, 2000, 900, 100], ["--means"], 1, "UNSURE"),
    ([101, 101, 101, 101], ["--means"], 1, "WORSE"), ([90, 90, 90, 90], ["--means", "--exact"], 1, "CHANGED"),
    ([100, 100, 100], ["--means"], 1, "seed=3: missing")])
def test_means_are_judged_with_their_noise(waits, flags, status, text, tmp_path):
    assert text in egret("check", table_of(tmp_path / "a", [100] * 4), table_of(tmp_path / "b", waits), *flags,
                         status=status).stdout


def simulated_check(folder, draw, metrics, seeds, spread, factor=1, policies=("easy",)):
    """Each ratio of a result to its baseline is `factor` times a lognormal number of this spread."""
    before = {policy: [{name: draw.lognormvariate(5, 1) for name in metrics} for _ in range(seeds)]
              for policy in policies}
    after = {policy: [{name: value * factor * draw.lognormvariate(0, spread) for name, value in run.items()}
                      for run in runs] for policy, runs in before.items()}
    return subprocess.run([PROGRAM, "check", write_table(folder / "a", before), write_table(folder / "b", after),
                           "--means"], capture_output=True, text=True).stdout


@pytest.mark.parametrize("spread", [0.05, 0.2, 1])
@pytest.mark.parametrize("metric, factor", [("mean_wait", 2), ("utilization", 0.5)])
def test_three_seeds_catch_a_doubling(metric, factor, spread, tmp_path):
    """Each policy is one trial. Among so many, a single check is no more alert than it would be to one alone."""
    text = simulated_check(tmp_path, random.Random(1), [metric], 3, spread, factor, range(2000))
    assert int(re.search(r"FAILED: (\d+) of 2,?000 groups", text)[1]) >= 0.95 * 2000


@pytest.mark.slow
def test_sixteen_seeds_pass_an_unchanged_policy_on_all_of_thirty_metrics(tmp_path):
    draw = random.Random(1)
    metrics = [f"{kind}.{number}" for kind in ("wait", "efficiency", "fact") for number in range(10)]
    assert sum("Passed" in simulated_check(tmp_path, draw, metrics, 16, 0.2) for _ in range(200)) >= 0.95 * 200


def test_no_number_of_seeds_passes_the_loss_of_backfilling(tmp_path):
    for seeds in range(2, 7):
        for name, depth in (("a", 1), ("b", 0)):
            egret("sweep", write_json(tmp_path / "spec.json", {
                "workload": "demo.swf", "seed": {"from": 1, "to": seeds},
                "set": {"workload.resample": True, "policy.depth": depth, "output.jobs": False}}),
                "--out", tmp_path / name)
        egret("check", tmp_path / "a", tmp_path / "b", "--means", "--tolerance=*=ignore",
              "--tolerance=mean_bounded_slowdown=0", status=1)


def test_a_sweep_whose_policy_changed_is_compared(tmp_path):
    printed = egret("check", table_of(tmp_path / "a", [9, 9]), table_of(tmp_path / "b", [8, 8], ["saf"])).stdout
    assert "policy was 'easy' and is now 'saf'" in printed and "better" in printed
    old = table_of(tmp_path / "c", [9], ["easy", "saf:policy.depth=2"])
    new = table_of(tmp_path / "d", [9], ["easy", "f1"])
    assert "--pair OLD=NEW" in egret("check", old, new, status=1).stdout
    assert "all as in the baseline" in egret("check", old, new, "--pair", "saf:policy.depth=2=f1").stdout
    assert "--pair" in refusal("check", old, new, "--pair", "saf=f1")
