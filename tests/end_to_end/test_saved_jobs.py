"""Policies that save running jobs."""

import csv
import gzip

import pytest
from pytest import approx

from schedules import assert_no_core_is_held_twice, random_real_jobs, sizes_over_time, write_site
from slow_flexible_model import preemptive_finishes
from support import assert_row, egret, read_csv, refusal, simulate, write_json, write_sacct, write_swf

COSTS = {"checkpoint.cost": 7, "checkpoint.restart": 3}


def job(submit, run, cores=2, **more):
    return dict(submit=submit, run=run, cores=cores, limit=run) | more


def run(tmp_path, jobs, machine, policy, settings, *flags):
    return simulate(write_swf(tmp_path / "log.swf", jobs, machine), tmp_path / "out", "--policy", policy, *flags,
                    settings=settings)


@pytest.mark.parametrize("policy, settings", [("srtf", {}), ("sjf", {"policy.preempt": "true"}),
                                              ("las", {"policy.service_levels": 150})])
def test_a_saved_job_pays_before_and_after_and_keeps_its_work(policy, settings, tmp_path):
    result = run(tmp_path, [job(0, 1000), job(100, 20)], 2, policy, settings | COSTS)
    assert sizes_over_time(result, "1") == [(0, 107, 2), (127, 1030, 2)] and result.starts["2"] == 107
    assert [row["final_state"] for row in result.earlier_attempts] == ["REQUEUED_SAVED"]
    assert result.column("waiting_time") == {"1": 20, "2": 7} and result.summary["saves"]["count"] == 1
    assert (result.summary["utilization"], result.summary["occupancy"]) == approx((1020 / 1030, 1))
    assert "other jobs were being saved to make room for it" in egret("explain", result.folder, 2).stdout


def test_a_failure_while_it_is_written_loses_the_checkpoint(tmp_path):
    failure = write_json(tmp_path / "failures.json", {"failures": [{"node": 0, "from": 103, "until": 104}]})
    result = run(tmp_path, [job(0, 1000), job(100, 20)], 2, "srtf", COSTS | {"failures.file": failure})
    assert result.column("finish_time") == {"1": 1124, "2": 124}


def test_las_counts_gpus_where_the_workload_has_them(tmp_path):
    """The first reaches 100 GPU-seconds at 50 s, and the second, which has none, never."""
    platform = write_json(tmp_path / "nodes.json", {"classes": [{"count": 1, "cores": 4, "accelerators": 2}]})
    log = write_sacct(tmp_path / "log.sacct", [dict(submit=0, run=600, limit=600, cores=4, nodes=1, gpus=2),
                                               dict(submit=10, run=300, limit=600, cores=4, nodes=1)])
    result = simulate(log, tmp_path / "out", "--platform", platform, "--policy", "las",
                      settings={"policy.service_levels": 100})
    assert result.column("finish_time") == {"1": 900, "2": 350}


def test_gittins_gives_way_once_a_job_has_outlasted_the_short_ones(tmp_path):
    """The two that have ended took 10 s and 1,000 s. A new job's index is 1 / 26, and after 16 s 1 / 984."""
    result = run(tmp_path, [job(0, 10), job(10, 1000), job(2000, 500), job(2005, 10)], 2, "gittins", {})
    assert sizes_over_time(result, "3") == [(2000, 2016, 2), (2026, 2510, 2)]


def test_a_lower_tier_never_displaces_a_higher_one(tmp_path):
    site = write_site(tmp_path, [2], [{"classes": [0], "priority_tier": 2}, {"classes": [0]}])
    result = run(tmp_path, [job(0, 1000, queue=0), job(100, 20, queue=1)], 2, "srtf", {}, "--platform", site)
    assert result.starts == {"1": 0, "2": 1000}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("cost", [0, 7])
@pytest.mark.parametrize("policy", ["las", "srtf", "gittins"])
def test_the_slow_model_agrees_job_for_job(policy, cost, seed, tmp_path):
    jobs = random_real_jobs(seed)
    result = run(tmp_path, jobs, 24, policy, COSTS if cost else {})
    assert result.summary["saves"]["count"] > 0
    assert list(result.column("finish_time").values()) == approx(
        preemptive_finishes(jobs, 24, policy, cost, 3 if cost else 0), abs=1e-3)


@pytest.mark.parametrize("policy", ["easy", "neuro-fuzzy"])
def test_a_trial_that_ends_in_a_save_loses_no_work(policy, tmp_path):
    result = simulate("demo.swf", tmp_path / "out", "--policy", policy,
                      settings={"policy.preempt": "true", "policy.trials": "true"})
    assert result.summary["saves"]["count"] > 0 and result.summary["trials"] == {"stopped": 0, "wasted_share": 0}
    assert result.summary["utilization"] == approx(result.summary["occupancy"])
    assert_no_core_is_held_twice(result)


@pytest.mark.parametrize("levels", ["", "7200;3250", "0", "10,20", "ten", "inf"])
def test_service_levels_must_be_rising_numbers(levels, tmp_path):
    assert "policy.service_levels" in refusal("run", "--workload", "demo.swf", "--out", tmp_path / "out",
                                              "--policy", "las", "--set", f"policy.service_levels={levels}")


@pytest.mark.parametrize("policy, theirs", [("las", "dlas-gpu"), ("srtf", "shortest")])
def test_against_the_simulator_of_tiresias(policy, theirs, shared, tmp_path):
    folder = shared / "sites/gpu"

    def compare(log, name, ends, gpus):
        result = simulate(log, tmp_path / name, "--policy", policy, settings={
            "workload.mapping": folder / f"{name}-mapping.json", "platform.nodes": gpus,
            **({"policy.predictor": "oracle"} if policy == "srtf" else {})})
        own, submits = result.column("finish_time"), result.column("submission_time")
        expected = {row["job_id"]: float(row[theirs]) for row in read_csv(folder / ends)}
        assert own.keys() == expected.keys()
        return (sum(own[job] == approx(end, abs=1e-3) for job, end in expected.items()),
                sum(own[job] - submits[job] for job in own) / sum(expected[job] - submits[job] for job in own))

    with gzip.open(folder / "helios-venus.csv.gz", "rt") as lines, open(tmp_path / "pool.csv", "w") as pool:
        rows = csv.DictReader(line for line in lines if not line.startswith("#"))
        writer = csv.DictWriter(pool, rows.fieldnames)
        writer.writeheader()
        writer.writerows(row for row in rows if row["tenant"] == "vcvGl")
    same, _ = compare(folder / "tiresias-60.csv", "tiresias", "tiresias-60-ends.csv", 8)
    _, ratio = compare(tmp_path / "pool.csv", "helios", "helios-vcvGl-ends.csv", 160)
    assert policy != "las" or (same == 60 and ratio == approx(1, abs=0.005))
    assert_row("tests/README.md", f"`{theirs}`", f"{same} of 60", f"{ratio:.4f}")


def test_a_job_that_would_run_into_maintenance_in_its_least_size_starts_in_its_logged_size(tmp_path):
    """Its limit is 600 s on 4 cores, and 1,920 s on one."""
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=400, cores=4, limit=600)], 4)
    settings = {"workload.moldable": 1, "policy.size": "largest", "site.maintenance": "900/1000"}
    assert simulate(log, tmp_path / "out", "--policy", "las", settings=settings).starts == {"1": 0}
