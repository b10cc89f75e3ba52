"""Jobs with node counts, GPUs, features and memory, under every policy and placement."""

import os
import random
from collections import Counter

import pytest

from schedules import cores_of
from support import FAULTS, POLICIES, egret, program_for, read_csv, refusal, simulate, write_json, write_sacct

GIB = 2**30
CLASSES = [
    {"name": "gpu", "count": 3, "cores": 4, "speed": "2Gf", "memory": 16 * GIB, "accelerators": 2,
     "accelerator_type": "x"},
    {"name": "old", "count": 2, "cores": 6, "memory": 12 * GIB, "accelerators": 3, "accelerator_type": "y",
     "features": ["ssd"]},
    {"name": "cpu", "count": 4, "cores": 4, "memory": 8 * GIB, "features": ["ssd"]}]
NODES = [group for group in CLASSES for _ in range(group["count"])]
NODE_OF_CORE = [number for number, node in enumerate(NODES) for _ in range(node["cores"])]
WINDOW = {"from": 300, "until": 500, "nodes": [0, 1, 5, 6]}


def starts(result):
    return list(result.starts_since_first_submission.values())


@pytest.mark.parametrize("log, platform, policy, expected", [
    ("gpu.sacct", "gpu.json", "easy", [0, 0, 120, 120]),
    ("one-node-jobs.sacct", "two-nodes.json", "easy", [0, 0, 600]),
    ("exclusive.sacct", "two-nodes.json", "easy", [0, 0, 120, 120]),
    ("memory-head-two-nodes.swf", "two-nodes-8g.json", "conservative", [0, 0, 100, 150]),
    ("memory-second-job.swf", "two-nodes-8g.json", "conservative", [0, 0, 100, 150, 200])])
def test_worked_cases(log, platform, policy, expected, tmp_path):
    result = simulate(FAULTS / log, tmp_path / "out", "--platform", FAULTS / platform, "--policy", policy)
    assert starts(result) == expected
    if log == "gpu.sacct":
        assert {(job["node_class"], job["nodes"], job["gpus"], job["partition"]) for job in result.jobs} == {
            ("gpu", "1", "1", "main")}


def test_a_wait_counts_from_the_eligible_time(tmp_path):
    result = simulate(FAULTS / "eligible.sacct", tmp_path / "out", settings={"platform.nodes": 4})
    assert starts(result) == [0, 600] and list(result.column("waiting_time").values()) == [0, 0]


def random_shapes(seed):
    draw, submit, jobs = random.Random(seed), 0, []
    for _ in range(60):
        submit += draw.choice([0, 0, 5, 20, 60])
        nodes = draw.choice([1, 1, 2, 3])
        gpus = nodes * draw.choice([0, 0, 1, 2])
        jobs.append(dict(submit=submit, run=draw.choice([5, 30, 60, 120]), limit=120, nodes=nodes, gpus=gpus,
                         cores=nodes * draw.randint(1, 4), memory=nodes * draw.choice([1, 3, 6]) * GIB,
                         gpu_type=draw.choice(["", "x"]) if gpus else "", exclusive=draw.random() < 0.15,
                         features="ssd" if not gpus and draw.random() < 0.3 else ""))
    return jobs


def assert_shapes_hold(jobs, attempts):
    """Each attempt has what it asked for, no node gives more than it has, and nothing runs in the window."""
    holdings = []
    for attempt in attempts:
        job, held = jobs[int(attempt["job_id"]) - 1], Counter(NODE_OF_CORE[core] for core in cores_of(attempt))
        begin, end = float(attempt["starting_time"]), float(attempt["finish_time"])
        assert len(held) == job["nodes"] == int(attempt["nodes"])
        for number, cores in held.items():
            node = NODES[number]
            assert cores == (node["cores"] if job["exclusive"] else job["cores"] // job["nodes"])
            assert job["gpu_type"] in ("", node.get("accelerator_type"))
            assert job["features"] in ("", *node.get("features", []))
            assert number not in WINDOW["nodes"] or end <= WINDOW["from"] or begin >= WINDOW["until"]
            holdings.append((number, begin, end, Counter(
                cores=cores, memory=job["memory"] // job["nodes"], accelerators=job["gpus"] // job["nodes"])))
    for number, instant, _, _ in holdings:
        used = sum((held for node, begin, end, held in holdings if node == number and begin <= instant < end),
                   Counter())
        assert all(amount <= NODES[number].get(resource, 0) for resource, amount in used.items())


@pytest.mark.parametrize("policy, placement", [
    *((policy, "direct") for policy in POLICIES),
    *((policy, "gradient") for policy in ("easy", "conservative", "neuro-fuzzy", "external"))])
def test_shapes_hold_through_failures_and_maintenance(policy, placement, tmp_path):
    settings = {"administration.rules": write_json(tmp_path / "rules.json", {"reservations": [WINDOW]})}
    settings |= program_for(policy)
    requeued = 0
    for seed in range(int(os.environ.get("EGRET_SEEDS", 4))):
        jobs = random_shapes(seed)
        failures = {"failures.node_mtbf": 1000, "failures.node_repair": 50} if seed % 2 else {}
        result = simulate(write_sacct(tmp_path / "log.sacct", jobs), tmp_path / "out", "--policy", policy,
                          "--platform", write_json(tmp_path / "platform.json", {"classes": CLASSES}),
                          "--placement", placement, "--seed", seed, settings=settings | failures)
        assert result.summary["jobs"]["completed"] == len(jobs)
        assert_shapes_hold(jobs, result.jobs + result.earlier_attempts)
        requeued += len(result.earlier_attempts)
    assert requeued > 0


def run(folder, classes, jobs, *flags, rules=None):
    jobs = [{"submit": 0, "run": 60, "limit": 60, "cores": 1, "nodes": 1} | job for job in jobs]
    if rules:
        flags += ("--set", f"administration.rules={write_json(folder / 'rules.json', rules)}")
    return simulate(write_sacct(folder / "log.sacct", jobs), folder / "out", *flags,
                    "--platform", write_json(folder / "platform.json", {"classes": classes}))


def test_a_job_that_can_never_fit_is_told_what_it_lacks(tmp_path):
    result = run(tmp_path, CLASSES, [{}, {"nodes": 10, "cores": 10}, {"cores": 7}, {"gpus": 4}, {"features": "nvme"},
                                     {"gpus": 1, "gpu_type": "z"}, {"memory": 17 * GIB}])
    assert [row["reason"].removeprefix("needs ") for row in read_csv(result.folder / "dropped.csv")] == [
        "more nodes than the machine has", "more cores on each of its nodes than they have",
        "more GPUs than the nodes have", "features that too few nodes have", "a type of GPU that too few nodes have",
        "more memory than the nodes have"]


@pytest.mark.parametrize("flags, notice", [
    (("--set", "platform.nodes=8"), "node counts of 4 jobs do not hold"),
    (("--platform", FAULTS / "two-nodes.json"), "GPUs of 4 jobs do not hold")])
def test_what_the_platform_cannot_honour_is_said(flags, notice, tmp_path):
    assert notice in egret("run", "--workload", FAULTS / "gpu.sacct", "--out", tmp_path / "out", *flags).stderr


def test_shapes_can_be_switched_off(tmp_path):
    assert starts(simulate(FAULTS / "gpu.sacct", tmp_path / "out", "--platform", FAULTS / "gpu.json",
                           settings={"workload.shapes": "false"})) == [0, 0, 0, 0]


def test_light_nodes_are_filled_before_fast_ones(tmp_path):
    classes = [{"name": "fast", "count": 1, "cores": 2, "speed": "2Gf", "weight": 9},
               {"name": "light", "count": 1, "cores": 2}]
    assert [job["node_class"] for job in run(tmp_path, classes, [{}] * 3).jobs] == ["light", "light", "fast"]


@pytest.mark.parametrize("policy", ["easy", "conservative", "neuro-fuzzy"])
def test_thousands_of_kinds_of_node_are_told_apart(policy, tmp_path):
    classes = [{"name": f"k{kind}", "count": 1, "cores": 2, "features": [f"f{kind}"]} for kind in range(3000)]
    jobs = [{"cores": 2, "features": feature} for feature in ("f2999", "f2999", "f70", "f71")]
    result = run(tmp_path, classes, [*jobs, {"cores": 6000, "nodes": 3000, "submit": 200}], "--policy", policy)
    assert [job["node_class"] for job in result.jobs[:4]] == ["k2999", "k2999", "k70", "k71"]
    assert sorted(starts(result)) == [0, 0, 0, 60, 200]


def test_a_maintenance_window_drains_the_machine(tmp_path):
    """The long job would still run at 100, so it waits. The short one fits before, and nothing is killed."""
    result = run(tmp_path, [{"count": 1, "cores": 2}], [{"run": 30, "limit": 120}, {}],
                 rules={"reservations": [{"from": 100, "until": 200}]})
    assert starts(result) == [200, 0] and {job["attempts"] for job in result.jobs} == {"1"}
    assert "reserved" in egret("explain", result.folder, 1).stdout


def test_a_reservation_is_open_to_its_accounts_alone(tmp_path):
    rules = {"reservations": [{"name": "course", "from": 0, "until": 500, "accounts": ["class"]}]}
    result = run(tmp_path, [{"count": 1, "cores": 2}], [{"account": "lab"}, {"account": "class"}], rules=rules)
    assert starts(result) == [500, 0] and [job["account"] for job in result.jobs] == ["lab", "class"]


def test_accounts_and_qos_have_limits(tmp_path):
    rules = {"accounts": {"lab": {"max_active_gpus": 2}}, "qos": {"debug": {"max_nodes": 1}}}
    result = run(tmp_path, [{"count": 4, "cores": 2, "accelerators": 2}],
                 [*[{"account": "lab", "gpus": 1}] * 3, {"account": "other", "gpus": 1},
                  {"qos": "debug", "nodes": 2, "cores": 2}], rules=rules)
    assert starts(result) == [0, 0, 60, 0]
    assert read_csv(result.folder / "dropped.csv")[0]["reason"] == "QOS's limit: needs more than 1 nodes"


def test_a_reservation_for_names_that_no_job_has_gets_a_notice(tmp_path):
    reservation = {"from": 0, "until": 9, "users": ["nobody"], "accounts": ["none"]}
    rules = write_json(tmp_path / "rules.json", {"reservations": [reservation]})
    said = egret("run", "--workload", FAULTS / "gpu.sacct", "--platform", FAULTS / "gpu.json",
                 "--set", f"administration.rules={rules}", "--out", tmp_path / "out").stderr
    assert "the user 'nobody', which no job" in said and "the account 'none', which no job" in said


def test_a_reservation_on_an_unknown_node_is_refused(tmp_path):
    rules = write_json(tmp_path / "rules.json", {"reservations": [{"from": 0, "until": 9, "nodes": ["gpu-1"]}]})
    assert "'gpu-0'" in refusal("run", "--workload", FAULTS / "gpu.sacct", "--platform", FAULTS / "gpu.json",
                                "--set", f"administration.rules={rules}", "--out", tmp_path / "out")


@pytest.mark.parametrize("log, platform, cause", [
    ("gpu.sacct", "gpu.json", "too few GPUs"), ("one-node-jobs.sacct", "two-nodes.json", "not on as many nodes")])
def test_explain_names_what_was_short(log, platform, cause, tmp_path):
    simulate(FAULTS / log, tmp_path / "out", "--platform", FAULTS / platform)
    assert cause in egret("explain", tmp_path / "out", 3).stdout
