"""On one node whose memory never runs out, planning node by node must give the schedule that counting cores gives."""

import random

import pytest

from support import simulate, write_json, write_swf

TRIALS = {"policy.trials": "true"}
FEATURES = {
    "trials": TRIALS,
    "depth": {**TRIALS, "policy.depth": 3},
    "cap": {**TRIALS, "platform.idle_watts": 100, "platform.busy_watts": 420, "power.cap": 380},
    "failures": {**TRIALS, "failures.node_mtbf": 30_000, "failures.node_repair": 100},
    "moldable": {**TRIALS, "workload.moldable": 0.5},
}


def draw_jobs(seed):
    draw, submit = random.Random(seed), 0
    for number in range(300):
        submit += draw.randrange(260)
        run = draw.choice([draw.randint(1, 170), draw.randint(200, 3000)])
        cores = draw.choice([1, 1, 2, 3, 4, 8, 16, 24]) if number else 1
        yield dict(submit=submit, run=run, cores=cores, limit=run * draw.choice([1, 2, 10]), user=number % 7)


def by_node_and_by_count(policy, settings, tmp_path):
    node = write_json(tmp_path / "node.json", {"classes": [{"count": 1, "cores": 32, "memory": "32GiB"}]})
    first, *others = draw_jobs(1)

    def run(memory):
        log = write_swf(tmp_path / "log.swf", [{**first, "memory": memory}, *others])
        flags = ("--platform", node, "--policy", policy)
        return simulate(log, tmp_path / f"out{memory}", *flags, settings=settings)

    # One job with more than its share of memory ends the counting of cores.
    return run(2**21), run(-1)


@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("policy", ["easy", "easy-plus-plus", "wfp3", "conservative"])
def test_the_starts_are_the_same(policy, feature, tmp_path):
    by_node, by_count = by_node_and_by_count(policy, FEATURES[feature], tmp_path)
    assert by_node.starts == by_count.starts


@pytest.mark.parametrize("policy", ["easy", "conservative", "las", "srtf", "gittins"])
def test_malleable_jobs_end_at_the_same_times(policy, tmp_path):
    by_node, by_count = by_node_and_by_count(policy, {"workload.malleable": 0.5}, tmp_path)
    assert by_node.column("finish_time") == pytest.approx(by_count.column("finish_time"), abs=1e-3)
