"""Reports show only runs that happened, and claim only what their numbers carry."""

import math
import re

import pandas as pd
import pytest

import egret as package
from egret import Results, sweep_charts, tables
from egret.page import Table
from egret.sections import breakdowns, gradient_sweep, overview, record, sweep
from egret.study import Study
from egret.verdicts import Figure, winners
from support import SEARCHES, egret, write_swf

SLOWDOWN = "mean_bounded_slowdown"
NAN = math.nan


def results_of(given, rows, kind="sweep", measured=(SLOWDOWN,)):
    """Each row has a value for the columns `given`, and then for those `measured`."""
    frame = pd.DataFrame(rows, columns=[*given, *measured])
    frame.insert(len(given), "status", "ok")
    frame = frame.assign(max_wait=100, folder=frame.policy, format_version=1)
    frame.attrs["kind"] = kind
    return Results(frame)


def tables_of(sections):
    return {part.name: part for section in sections for part in section.parts if isinstance(part, Table)}


def bold(table):
    return re.findall(r"\*\*(.+?)\*\*", tables.to_markdown(table))


def differences(study):
    return study.comparisons[["series", "difference"]].values.tolist()


def test_unset_runs_have_no_place_on_the_axis_and_the_legend_names_them():
    study = Study(results_of(["policy", "mtbf"], [("easy", NAN, 5), ("easy", 8_640_000, 6), ("easy", 864_000, 9)]))
    figure = sweep_charts.lines(study).figure
    [marked] = [line for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert marked.get_xydata().tolist() == [[864_000, 9], [8_640_000, 6]]
    assert [list(line.get_ydata()) for line in figure.axes[0].lines if line is not marked] == [[5, 5]]
    assert [text.get_text() for text in figure.legends[0].texts] == ["easy", "easy, mtbf=default"]
    assert [list(line.get_ydata()) for line in sweep_charts.trade_off(study).figure.axes[0].lines] == [[9, 6], [5]]


@pytest.mark.parametrize("policy", [*SEARCHES, "all-knowing"])
def test_cases_are_filed_under_their_own_placement_and_all_compared(policy):
    results = results_of(["policy", "placement"],
                         [("easy", "gradient", 12), ("easy", "direct", 10), (policy, "direct", 15)])
    study = Study(results)
    assert (study.baseline, set(study.means.panel)) == ("easy, direct", {""})
    assert differences(study) == [["easy, gradient", 2], [policy, 5]]


def test_a_placement_that_both_policies_have_stays_a_condition():
    study = Study(results_of(["policy", "placement"], [("easy", "direct", 10), ("easy", "gradient", 12),
                                                       ("sjf", "direct", 7), ("sjf", "gradient", 8)]))
    assert (list(study.comparisons.panel), differences(study)) == (["direct", "gradient"], [["sjf", -3], ["sjf", -4]])


def test_a_policy_that_does_not_follow_the_axis_meets_the_baseline_at_each_value():
    results = results_of(["policy", "depth"], [("easy", 1, 10), ("easy", 4, 8), ("fcfs", NAN, 30), ("sjf", 2, 5)])
    assert differences(Study(results)) == [["fcfs", 20], ["fcfs", 22]]
    assert "easy has no run to compare with sjf, depth=2." in next(sweep.sections(results)).text


def test_seeds_that_change_nothing_are_one_run():
    results = results_of(["policy", "seed"], [(policy, seed, value + seed * 1e-6) for seed in range(5)
                                              for policy, value in (("easy", 245.8), ("sjf", 100.1))])
    parts = tables_of(sweep.sections(results))
    assert parts["means"].frame.round(1).to_dict("list") == {
        "policy": ["easy", "sjf"], "runs": [1, 1], "mean": [245.8, 100.1]}
    assert list(parts["comparisons"].frame.verdict) == ["replicates do not vary"]
    assert "ratios" not in parts and bold(parts["by-policy"]) == []


def test_seeds_that_change_nothing_add_nothing_to_windows():
    results = results_of(["policy", "seed", "workload.window"], [
        (policy, seed, window, value - gain) for policy, gain in (("easy", 0), ("sjf", 50))
        for seed in range(3) for window, value in enumerate([111, 151])])
    # As for two runs: the standard error is 20, and Student's t is 12.706.
    assert list(Study(results).means.loc[0, ["runs", "high"]]) == pytest.approx(
        [2, 1 + 130 * math.exp(254.12 / 130)], rel=1e-3)
    assert list(Study(results).comparisons.pairs) == [2] and not tables_of(sweep.sections(results))["by-policy"].best


def test_a_sweep_prints_only_real_leads_in_bold():
    changes = {1: [-9, -8, -9, -8, -11], 2: [-9, 8, -9, 8, -3], 3: [1e-5] * 5}
    results = results_of(["policy", "seed", "workload.load"], [
        (policy, seed, load, *[20 + seed + change * (policy == "sjf")] * 2, 1, 1) for load in changes
        for seed, change in enumerate(changes[load]) for policy in ("easy", "sjf")],
        measured=[SLOWDOWN, "mean_wait", "gradient.messages_per_job", "gradient.mean_search_time"])
    parts = tables_of([*sweep.sections(results), *gradient_sweep.sections(results)])
    assert bold(parts["by-policy"]) == bold(parts["mean-waits"]) == ["13"]
    assert list(parts["comparisons"].frame.verdict) == ["lower", "within the noise", "identical"]


@pytest.mark.parametrize("other, expected", [
    (Figure(14, seeds=5, low=12.5, high=15), ["own"]), (Figure(14, seeds=5, low=11.5, high=15), []),
    (Figure(14, seeds=2, low=12.5, high=15), []), (Figure(14.5), ["own"]), (Figure(13.5), [])])
def test_a_lead_over_seeds_takes_ranges_that_do_not_overlap(other, expected):
    assert winners({"own": Figure(10, seeds=5, low=8, high=12), "other": other}, "mean_wait") == expected


def test_the_headline_names_no_winner_on_a_tie():
    [section] = overview.sections(results_of(["policy"], [("easy", 763.41), ("sjf", 763.38)], "comparison"))
    assert section.text == "Every policy gives a mean bounded slowdown of 763.4." and not section.parts[0].best


@pytest.mark.parametrize("bursts, headline, stressed", [
    (range(10), "sjf has the lowest mean wait: 39.33 s, against 69.33 s for easy.", ["39.33"]),
    ([0], "No policy has the lowest mean wait beyond the noise: these runs do not tell sjf, at 3.633 s, from easy, at "
          "6.633 s.", [])])
def test_one_run_wins_only_if_it_leads_throughout(bursts, headline, stressed, tmp_path):
    """In the n-th burst the jobs wait 0, 49 + n and 150 + n s under easy, and 0, 60 + n and 49 + n s under sjf."""
    jobs = [dict(submit=1000 * n + (min(place, 1) if n in bursts else 200 * place), run=run, cores=1, limit=2 * run)
            for n in range(10) for place, run in enumerate([50 + n, 101, 11])]
    package.compare(write_swf(tmp_path / "log.swf", jobs, 1), ["easy", "sjf"], out=tmp_path / "out")
    results = Results(tmp_path / "out")
    results.study_options["metric"] = "mean_wait"
    [section] = overview.sections(results)
    assert section.text.startswith(headline) and bold(tables_of([section])["policies"]) == stressed


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "out"
    printed = egret("compare", "--workload=demo-site.sacct.gz", "--platform=demo-site.conf", "--no-report", "--out",
                    folder, "--policies=recorded,easy,slurm,slurm:platform.add_nodes=n04=+2").stdout
    return folder, printed


@pytest.mark.filterwarnings("ignore:.*past its limit")
def test_slurm_is_judged_by_all_its_seeds(site):
    folder, printed = site
    seeds = package.sweep({"workload": "demo-site.sacct.gz", "platform": "demo-site.conf", "seed": [1, 2, 3, 4, 5],
                           "policy": ["slurm", "slurm:platform.add_nodes=n04=+2"]})
    means = seeds.groupby("policy")[[SLOWDOWN, "mean_wait", "utilization", "recorded.wait_ratio"]].mean()
    [section] = overview.sections(Results(folder))
    table = tables_of([section])["policies"].frame
    assert table.iloc[2:, [1, 2, 4]].to_numpy() == pytest.approx(means.iloc[:, :3].to_numpy())
    assert printed.splitlines()[4].split()[:3] == ["slurm", f"{means.iloc[0, 0]:.3f}", f"{means.iloc[0, 1]:.1f}"]
    assert "slurm has the lowest" not in section.text
    [fit] = record.sections(Results(folder))
    assert f"its mean wait is {means.iloc[0, 3]:.2f} of the recorded one over 5 seeds" in fit.text


def test_only_the_sites_own_policy_is_judged_by_the_record_and_wins_are_counted_against_it(site):
    [fit], [section] = record.sections(Results(site[0])), overview.sections(Results(site[0]))
    assert re.findall(r"(\S+) (?:dis)?agrees with", fit.text) == ["slurm"]
    assert re.findall(r"<li>(\S+) against (\w+)", section.parts[0]) == [
        ("easy", "slurm"), ("slurm:platform.add_nodes=n04=+2", "slurm")]
    assert list(record.sections(Results(site[0] / "slurm:platform.add_nodes=n04=+2"))) == []


@pytest.mark.parametrize("ratio, word", [(0.75, "disagrees"), (0.796, "agrees"), (1.25, "agrees"), (1.26, "disagrees")])
def test_agreeing_takes_the_range_that_the_report_states(site, ratio, word):
    results = Results(site[0] / "slurm")
    results.runs[0].summary.update({"seeds.recorded.wait_ratio.mean": ratio})
    assert next(record.sections(results)).text.startswith(f"slurm {word} with the record: its mean wait is {ratio:.2f}")


def test_a_breakdown_of_seeds_that_change_nothing_is_that_of_one_run(tmp_path):
    for name, seeds in (("one", 1), ("three", [1, 2, 3])):
        package.sweep({"workload": "demo.swf", "seed": seeds, "set": {"workload.jobs": 300}}, tmp_path / name)
    one, three = (Results(tmp_path / name) for name in ("one", "three"))
    one.breakdowns = three.breakdowns = ["size"]
    assert tables_of(breakdowns.sections(three))["breakdown"].frame.equals(
        tables_of(breakdowns.sections(one))["breakdown"].frame)


@pytest.mark.filterwarnings("ignore:.*no requested time")
@pytest.mark.parametrize("limits, mark", [
    ([-1, -1, -1], " (exact requests)"), ([10, 20, 99], " (exact requests)"), ([10, 99, 99], "")])
def test_tables_mark_a_log_whose_requests_are_its_run_times(limits, mark, tmp_path):
    jobs = [dict(submit=0, run=run, cores=1, limit=limit) for run, limit in zip([10, 20, 30], limits)]
    log, names = write_swf(tmp_path / "log.swf", jobs, 1), ["fcfs" + mark, "easy" + mark]
    printed = egret("compare", "--workload", log, "--policies=fcfs,easy", "--no-report", "--out", tmp_path / "out")
    assert [line.split("  ")[0] for line in printed.stdout.splitlines()[2:4]] == names
    assert list(tables_of(overview.sections(Results(tmp_path / "out")))["policies"].frame.Policy) == names
    assert list(Study(package.sweep({"workload": log, "policy": ["fcfs", "easy"]})).means.series) == names


def test_among_several_logs_the_mark_goes_with_the_log():
    study = Study(results_of(["workload", "policy"], [(log, policy, 5, share) for log, share in (("a", NAN), ("b", 1))
                                                      for policy in ("easy", "sjf")],
                             measured=[SLOWDOWN, "exact_request_share"]))
    assert study.comparisons[["panel", "series"]].values.tolist() == [["a", "sjf"], ["b (exact requests)", "sjf"]]
