"""A deep queue is searched by bounds, and its like jobs are planned together. Neither may change a start."""

import json
import random

import pytest

from support import simulate, write_swf

FORMULAS = ["(wait + estimate) / estimate", "wait / request - cores / 4", "wait > 9000 ? 1e9 - submit : -estimate",
            "min(wait, 20000) / sqrt(estimate) - 3 * ln(cores + 1) + 2", "-estimate * cores / (1 + wait / 3600)^1.5",
            "(cores == 2 || wait < 500) + (estimate != 60 && wait >= 4000) + cos(estimate)", "wait^2 / estimate^3"]


def deep_log(folder, seed):
    draw = random.Random(seed)
    limits = [draw.choice([60, draw.randint(1, 3000)]) for _ in range(700)]
    return write_swf(folder / "log.swf", [
        dict(submit=job // 3 * 20, run=draw.randint(1, limit), cores=draw.randint(1, 16), limit=limit)
        for job, limit in enumerate(limits)])


def starts(log, name, policy, settings):
    return simulate(log, log.parent / name, "--policy", policy,
                    settings={"platform.nodes": 16} | settings).starts


@pytest.mark.parametrize("seed, formula", enumerate(FORMULAS))
def test_a_formula_gives_the_starts_that_it_gives_with_every_job_ranked(seed, formula, tmp_path):
    """One that names a figure of the site has no bounds."""
    log, more = deep_log(tmp_path, seed), {"policy.starvation": 90000} if seed % 2 else {}
    assert starts(log, "bounded", "easy", {"policy.score": formula} | more) == starts(
        log, "ranked", "easy", {"policy.score": f"({formula}) + 0 * sqrt(fair_share)"} | more)


@pytest.mark.parametrize("seed", range(3))
def test_so_does_wfp3(seed, tmp_path):
    log, ratio = deep_log(tmp_path, seed), "max(wait / estimate, 0)"
    assert starts(log, "bounded", "wfp3", {}) == starts(
        log, "ranked", "easy", {"policy.score": f"{ratio} * {ratio} * {ratio} * cores + 0 * sqrt(fair_share)"})


@pytest.mark.parametrize("seed", range(6))
def test_conservative_plans_bursts_as_it_plans_single_jobs(seed, tmp_path):
    """With a depth, however great, each job is planned by itself."""
    draw = random.Random(seed)
    bursts = [(burst * 150, draw.randint(1, 6), draw.choice([100, 300, 1000])) for burst in range(40)]
    log = write_swf(tmp_path / "log.swf", [
        dict(submit=submit, run=draw.choice([limit, draw.randint(0, limit)]), cores=cores, limit=limit)
        for submit, cores, limit in bursts for _ in range(draw.choice([1, 3, 25]))])
    assert starts(log, "together", "conservative", {}) == starts(log, "alone", "conservative", {"policy.depth": 9999})


def test_the_jobs_of_an_array_that_wait_to_claim_start_as_the_others_do(tmp_path):
    draw = random.Random(1)
    log = write_swf(tmp_path / "log.swf", [dict(submit=job, run=draw.randint(500, 900), cores=2, limit=900)
                                           for job in range(150)])
    few, every = (starts(log, str(alike), "extended-gradient", {"gradient.most_alike": alike}) for alike in (3, 999))
    assert few == pytest.approx(every, abs=1)


def array_log(folder):
    """Two arrays, with a wide job between them."""
    draw = random.Random(1)
    return write_swf(folder / "log.swf", [dict(submit=submit, run=draw.randint(500, 900), cores=cores, limit=900)
                                          for submit, cores in [(0, 3)] * 100 + [(5, 16)] + [(10, 2)] * 100])


@pytest.mark.parametrize("cores", [1, 4])
def test_an_arrays_one_hunter_starts_its_jobs_in_order_with_few_messages(cores, tmp_path):
    """A hunter for each job would claim and release every node, which is three messages a node."""
    log, platform = array_log(tmp_path), tmp_path / "platform.json"
    platform.write_text(json.dumps({"classes": [{"count": 64, "cores": cores}]}))
    hunted = simulate(log, tmp_path / "hunted", "--policy=extended-gradient", "--platform", platform,
                      settings={"gradient.lending": False})
    queued = simulate(log, tmp_path / "queued", "--policy=fcfs", "--platform", platform)
    assert hunted.starts == pytest.approx(queued.starts, abs=1)
    assert hunted.summary["gradient"]["messages_per_job"] < 64


def test_an_array_outlives_its_hunters(tmp_path):
    result = simulate(array_log(tmp_path), tmp_path / "out", "--policy=extended-gradient", settings={
        "platform.nodes": 32, "failures.node_mtbf": 20000, "failures.node_repair": 300})
    assert result.summary["gradient"]["restarted_hunts"] > 0 and len(result.starts) == 201
