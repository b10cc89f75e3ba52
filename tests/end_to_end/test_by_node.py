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


@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("policy", ["easy", "easy-plus-plus", "wfp3", "conservative"])
def test_the_starts_are_the_same(policy, feature, tmp_path):
    node = write_json(tmp_path / "node.json", {"classes": [{"count": 1, "cores": 32, "memory": "32GiB"}]})
    first, *others = draw_jobs(1)

    def starts(memory):
        log = write_swf(tmp_path / "log.swf", [{**first, "memory": memory}, *others])
        flags = ("--platform", node, "--policy", policy)
        return simulate(log, tmp_path / "out", *flags, settings=FEATURES[feature]).starts

    # One job with more than its share of memory ends the counting of cores.
    assert starts(2**21) == starts(-1)
