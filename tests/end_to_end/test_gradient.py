"""Extended Gradient in a simulation: under a central policy, and with no central queue."""

import json
import subprocess
import sys

import pytest

from schedules import assert_possible, hungry_jobs
from support import SEARCHES, egret, refusal, simulate, write_json, write_swf

GRADIENT = ("--placement", "gradient")
KTH_START = {"workload.jobs": 3000, "gradient.transport": "latency"}


def star(folder, **nodes):
    """Two links of 1 s, and of 128 bytes/s, lie between any two nodes."""
    return write_json(folder / "star.json", {"classes": [{"name": "n", **nodes}],
                                             "network": {"topology": "star", "latency": 1, "bandwidth": 128}})


@pytest.mark.parametrize("transport, search_time", [("latency", 4), ("network", 6)])
def test_a_job_starts_when_its_last_confirmation_arrives(tmp_path, transport, search_time):
    # The hunter on node 0 must ask node 1 and hear back: twice 2 s, and on the network twice 128 bytes at 128 bytes/s.
    log = write_swf(tmp_path / "log.swf", [{"submit": 0, "run": 10, "cores": 2}])
    result = simulate(log, tmp_path / "out", *GRADIENT, "--platform", star(tmp_path, count=2),
                      settings={"gradient.transport": transport, "gradient.tick": 1000})
    assert result.starts["1"] == pytest.approx(search_time, rel=0.02)
    gradient = result.summary["gradient"]
    assert {kind: count for kind, count in gradient["messages_by_kind"].items() if count} == {
        "inquire": 1, "confirm": 1, "release": 1}
    assert (gradient["messages"], gradient["bytes"], gradient["bytes_by_kind"]["confirm"]) == (3, 384, 128)
    assert gradient["mean_search_time"] == pytest.approx(result.starts["1"]) == result.column("search_time")["1"]
    assert (gradient["mean_hops"], gradient["load_imbalance"], gradient["refused_confirmations"]) == (2, 0, 0)


def test_the_hunt_in_the_manual(tmp_path):
    ring = write_json(tmp_path / "ring.json", {"classes": [{"count": 4}],
                                               "network": {"topology": "torus", "dimensions": [4], "latency": 0.001}})
    log = write_swf(tmp_path / "log.swf", [{"submit": at, "run": run, "cores": 1}
                                           for at, run in [(0, 999), (10, 25), (20, 999), (30, 999), (500, 1)]])
    result = simulate(log, tmp_path / "out", *GRADIENT, "--platform", ring,
                      settings={"gradient.transport": "latency", "gradient.memory": False})
    assert (result.jobs[4]["allocated_resources"], result.column("search_time")["5"]) == ("2", pytest.approx(0.006))


def test_hops_and_imbalance(tmp_path):
    # Four of five nodes in a row on a ring: pairs are 1, 1, 1, 2, 2 and 2 links apart. Use 1 1 1 1 0 has sd 0.4.
    ring = write_json(tmp_path / "ring.json", {"classes": [{"count": 5}],
                                               "network": {"topology": "torus", "dimensions": [5]}})
    log = write_swf(tmp_path / "log.swf", [{"submit": 0, "run": 10, "cores": 4}])
    gradient = simulate(log, tmp_path / "out", *GRADIENT, "--platform", ring).summary["gradient"]
    assert (gradient["mean_hops"], gradient["load_imbalance"]) == pytest.approx((1.5, 0.4 / 0.8))


@pytest.mark.parametrize("policy, variant", [
    *((policy, "tuned") for policy in ("fcfs", "easy", "conservative", "neuro-fuzzy", *SEARCHES, "all-knowing")),
    ("easy", "paper"), ("conservative", "paper"), ("extended-gradient", "paper")])
def test_cores_and_memory_are_never_shared_twice(tmp_path, policy, variant):
    result = simulate(hungry_jobs(tmp_path), tmp_path / "out", *GRADIENT, "--platform", "heterogeneous.json",
                      "--policy", policy, settings={"gradient.variant": variant, "gradient.transport": "latency"})
    assert result.summary["jobs"]["completed"] == 81
    assert_possible(result)


@pytest.mark.parametrize("neighbourhood", ["ring", "torus", "hypercube"])
def test_overlays_with_an_adaptive_threshold(tmp_path, neighbourhood):
    settings = {"gradient.neighbourhood": neighbourhood, "gradient.adaptive_threshold": True,
                "gradient.transport": "latency"}
    result = simulate(hungry_jobs(tmp_path), tmp_path / "out", *GRADIENT, "--platform", "heterogeneous.json",
                      settings=settings)
    assert result.summary["jobs"]["completed"] == 81
    assert_possible(result)
    record = json.loads((result.folder / "gradient.json").read_text())
    assert record["diameter"] == {"ring": 10, "torus": 4, "hypercube": 5}[neighbourhood]  # Of 20 nodes.


def test_background_load_keeps_a_class_from_being_light(tmp_path):
    platform = write_json(tmp_path / "loaded.json", {"classes": [
        {"name": "fast", "count": 2, "speed": 2e9, "background_load": {"steps": [[0, 0], [50, 0.9]], "period": 100}},
        {"name": "slow", "count": 2, "speed": 1e9}]})
    log = write_swf(tmp_path / "log.swf", [{"submit": time, "run": 2, "cores": 1} for time in (0, 75, 125, 175)])
    result = simulate(log, tmp_path / "out", "--platform", platform, "--policy", "extended-gradient",
                      settings={"gradient.threshold": 0.8})
    assert [job["node_class"] for job in result.jobs] == ["fast", "slow", "fast", "slow"]


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    def files(name, seed):
        folder = simulate(hungry_jobs(tmp_path), tmp_path / name, *GRADIENT, "--platform", "heterogeneous.json",
                          "--seed", seed, settings={"failures.message_loss": 0.05, "failures.node_mtbf": 50000}).folder
        return [(folder / file).read_bytes() for file in ("jobs.csv", "summary.json", "gradient.json")]

    assert files("a", 1) == files("b", 1) != files("c", 2)


@pytest.mark.parametrize("setting, words", [("gradient.neighbourhood=physical", "ring, torus or hypercube"),
                                            ("gradient.lease=2", "4 times gradient.timeout"),
                                            ("gradient.trace_job=x", "no job 'x'")])
def test_impossible_settings_are_refused(tmp_path, setting, words):
    assert words in refusal("run", "--workload", hungry_jobs(tmp_path), "--platform", "heterogeneous.json", *GRADIENT,
                            "--set", setting, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_decentralised_policies_can_be_compared(tmp_path):
    table = egret("compare", "--workload", "demo.swf", "--platform", "torus.json", "--set", "workload.jobs=30",
                  "--policies", ",".join((*SEARCHES, "all-knowing")), "--set", "gradient.lending=false", "--no-report",
                  "--out", tmp_path / "out").stdout
    assert all(policy in table for policy in SEARCHES)
    waits = [json.loads((tmp_path / "out" / policy / "summary.json").read_text())["mean_wait"]
             for policy in ("all-knowing", "extended-gradient", "random-choice")]
    assert waits == sorted(waits)


def test_tuned_against_the_paper_on_kth(tmp_path, shared):
    def gradient(name, settings):
        return simulate(shared / "traces/kth-sp2.swf.gz", tmp_path / name, *GRADIENT, "--platform", "torus.json",
                        "--policy", "fcfs", settings=KTH_START | settings).summary["gradient"]

    tuned, paper = gradient("tuned", {}), gradient("paper", {"gradient.variant": "paper"})
    assert tuned["messages_per_job"] <= 100 and paper["messages_per_job"] > 600
    assert tuned["mean_search_time"] <= min(5, paper["mean_search_time"])
    assert gradient("no memory", {"gradient.memory": "false"})["messages_per_job"] <= 100
    network = gradient("network", {"gradient.transport": "network"})
    for metric in ("messages", "mean_search_time"):
        assert network[metric] == pytest.approx(tuned[metric], rel=0.05)
    assert gradient("slow", {"platform.latency": 0.005})["mean_search_time"] > 10 * tuned["mean_search_time"]


def test_all_of_kth_with_lost_messages_and_a_failure_a_day(tmp_path, shared):
    settings = {"gradient.transport": "latency", "failures.message_loss": 0.01, "failures.node_mtbf": 100 * 86400}
    result = simulate(shared / "traces/kth-sp2.swf.gz", tmp_path / "out", *GRADIENT, "--platform", "torus.json",
                      settings=settings)
    summary = result.summary
    assert summary["jobs"]["completed"] + summary["jobs"]["killed"] == len(result.jobs) == 28481
    assert summary["failures"]["messages_lost"] == pytest.approx(0.01 * summary["gradient"]["messages"], rel=0.05)
    assert summary["failures"]["node_failures"] == pytest.approx(summary["makespan"] / 86400, rel=0.2)
    subprocess.run([sys.executable, shared / "tools/check_schedule.py", result.folder / "jobs.csv"], check=True)


def test_sparrow_takes_the_first_of_its_nodes_to_come_free(tmp_path):
    # Each job queues on both nodes, so none is ever committed to the one that job 1 keeps.
    log = write_swf(tmp_path / "log.swf", [{"submit": 0, "run": 1000, "cores": 1},
                                           *({"submit": 10 + job, "run": 10, "cores": 1} for job in range(8))])
    result = simulate(log, tmp_path / "out", "--policy", "sparrow", settings={"platform.nodes": 2})
    assert list(result.starts.values()) == pytest.approx([0, *range(10, 90, 10)], abs=0.01)


@pytest.mark.parametrize("late, order", [(20, "132"), (5000, "123")])
def test_a_ranked_hunt_is_overtaken_only_for_a_bounded_time(tmp_path, late, order):
    # Job 2 has the rank 10 + 200 / (10 / 200) = 4,010, and job 3 its arrival + 10.
    log = write_swf(tmp_path / "log.swf", [{"submit": submit, "run": run, "limit": run, "cores": 1}
                                           for submit, run in ((0, 9000), (10, 200), (late, 10))], processors=1)
    starts = simulate(log, tmp_path / "out", "--policy", "extended-gradient",
                      settings={"gradient.rank": "estimate", "policy.predictor": "request"}).starts
    assert "".join(sorted(starts, key=starts.get)) == order


def test_lending_matches_easy_on_kth_and_ranks_do_better(shared, tmp_path):
    def slowdown(policy, settings):
        return simulate(shared / "traces/kth-sp2.swf.gz", tmp_path / "out", "--policy", policy,
                        "--platform", "torus.json", settings=KTH_START | settings).summary["mean_bounded_slowdown"]

    oldest, ranked = (slowdown("extended-gradient", {"gradient.rank": rank}) for rank in ("age", "estimate"))
    assert oldest == pytest.approx(slowdown("easy", {}), rel=0.2)
    assert slowdown("extended-gradient", {"gradient.lending": "false"}) > 10 * oldest
    assert ranked <= 0.75 * oldest
