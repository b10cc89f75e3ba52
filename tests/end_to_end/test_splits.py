"""Detours round dead links and nodes, the central scheduler's standby, and networks that split."""

import itertools
import math
import random

import pytest

from schedules import cores_of
from support import POLICIES, SEARCHES, egret, program_for, read_csv, simulate, write_json, write_swf

ON_THE_NETWORK = {"scheduler.message_size": 128}
NODE_0_CUT_OFF = [{"link": link, "from": 100, "until": 1000} for link in ("n-0:n-1", "n-0:n-3")]
HALVES = [{"link": link, "from": 0, "until": 1000} for link in ("n-2:n-3", "n-0:n-5")]


def ring(folder, count, latency=1e-6, **nodes):
    network = {"topology": "torus", "dimensions": [count], "latency": latency}
    return write_json(folder / "ring.json", {"classes": [{"name": "n", "count": count, **nodes}], "network": network})


def run(folder, jobs, platform, failures, *flags, settings=None):
    file = write_json(folder / "failures.json", {"failures": failures})
    return simulate(write_swf(folder / "log.swf", jobs), folder / "out", "--platform", platform, *flags,
                    settings={"failures.file": file, **(settings or {})})


def job(submit, run, cores):
    return {"submit": submit, "run": run, "limit": run, "cores": cores}


@pytest.mark.parametrize("failure, took", [
    ({"link": "n-3:n-4", "from": 85}, 100),  # It is not on the route.
    ({"link": "n-0:n-1", "from": 0}, 70 + 5 + 29),
    ({"link": "n-0:n-1", "from": 85}, 85 + 5 + 15),  # 14 s of the bytes have arrived.
    ({"link": "n-0:n-1", "from": 0, "until": 85}, 85 + 1 + 19),
    ({"node": "n-1", "from": 0}, 70 + 4 + 29)])  # The job is on n-0 and n-2.
def test_a_jobs_traffic_takes_a_detour(tmp_path, failure, took):
    """The job computes for 70 s. Its bytes take 29 s, after 1 s for each link."""
    result = run(tmp_path, [job(1, 100, 2)], ring(tmp_path, 6, latency=1),
                 [failure | {key: failure[key] + 1 for key in ("from", "until") if failure.get(key)}],
                 "--placement", "lowest", settings={"execution.communication": 0.3})
    assert result.column("execution_time")["1"] == pytest.approx(took)


@pytest.mark.parametrize("settings", [{"gradient.transport": "latency"}, {}, {"execution.communication": 0.1}])
def test_the_protocols_messages_take_a_detour(tmp_path, settings):
    """The hunter on n-0 has one exchange with each other node, and that with n-1 now crosses two links."""
    starts = [run(tmp_path, [job(0, 5, 3)], ring(tmp_path, 3, latency=0.01), [{"link": link, "from": 0}],
                  "--placement", "gradient", settings=settings).starts["1"] for link in ("n-1:n-2", "n-0:n-1")]
    assert starts == pytest.approx([0.04, 0.06], abs=1e-4)


def test_one_dead_link_costs_the_protocol_nothing(tmp_path):
    def mean_wait(settings):
        return simulate("demo.swf", tmp_path / "out", "--platform", "torus.json", "--placement", "gradient",
                        settings=ON_THE_NETWORK | {"workload.jobs": 500} | settings).column("waiting_time")

    dead = write_json(tmp_path / "failures.json", {"failures": [{"link": "node-0:node-1", "from": 0}]})
    assert sum(mean_wait({"failures.file": dead}).values()) == pytest.approx(sum(mean_wait({}).values()), rel=0.01)


@pytest.mark.parametrize("settings", [ON_THE_NETWORK, {}])
@pytest.mark.parametrize("placement", ["direct", "gradient"])
def test_a_scheduler_that_is_cut_off_has_only_its_own_node_until_the_standby_takes_over(tmp_path, placement, settings):
    result = run(tmp_path, [job(110, 500, 1), job(110, 500, 1), job(230, 10, 4), job(800, 10, 3)], ring(tmp_path, 4),
                 NODE_0_CUT_OFF, "--placement", placement, settings=settings)
    assert result.starts == pytest.approx({"1": 110, "2": 220, "3": 1000, "4": 800}, abs=0.01)
    assert result.jobs[0]["allocated_resources"] == "0" and result.summary["failures"]["failovers"] == 1
    assert ("cut off from the central scheduler, after the failure of the links 'n-0:n-1' and 'n-0:n-3'"
            in egret("explain", result.folder, 2).stdout)


@pytest.mark.parametrize("until, settings, start", [
    (1000, ON_THE_NETWORK, 220), (150, ON_THE_NETWORK, 150), (1000, {"scheduler.failover": 30}, 130),
    (1000, {}, 110)])  # A run that says nothing of the network has a head node.
def test_the_scheduler_is_down_with_its_node(tmp_path, until, settings, start):
    result = run(tmp_path, [job(0, 1, 1), job(110, 5, 1)], ring(tmp_path, 4),
                 [{"node": 0, "from": 100, "until": until}], settings=settings)
    assert result.starts["2"] == pytest.approx(start, abs=0.01)
    assert ("down with its node 'n-0'" in egret("explain", result.folder, 2).stdout) == bool(settings)


@pytest.mark.parametrize("policy", ["easy", *SEARCHES])
def test_explain_names_the_node_that_a_job_lost_and_waited_for(tmp_path, policy):
    result = run(tmp_path, [job(0, 100, 2)], ring(tmp_path, 2), [{"node": 1, "from": 40, "until": 70}],
                 "--policy", policy)
    explained = egret("explain", result.folder, 1).stdout
    assert "at 40 s, when the node 'n-1' failed" in explained and "after the failure of the node 'n-1'" in explained


@pytest.mark.parametrize("policy", SEARCHES)
def test_each_side_of_a_split_goes_on_and_a_job_that_needs_both_blocks_neither(tmp_path, policy):
    result = run(tmp_path, [job(1, 10, 6), *(job(10 + 20 * number, 10, 3) for number in range(20))], ring(tmp_path, 6),
                 HALVES, "--policy", policy)
    assert 1000 <= result.starts["1"] < 1005
    others = [row for row in result.jobs if row["job_id"] != "1"]
    assert {row["allocated_resources"] for row in others} == {"0-2", "3-5"}
    assert max(float(row["waiting_time"]) for row in others) < 5


def sides_at(time, outages, count):
    """The nodes of a ring that can reach each other."""
    down = {row["name"] for row in outages
            if float(row["from"]) + 1e-3 < time < float(row["until"] or math.inf) - 1e-3}
    sides = [{node} for node in range(count)]
    for low, high in [*itertools.pairwise(range(count)), (0, count - 1)]:
        if not down & {f"n-{low}", f"n-{high}", f"n-{low}:n-{high}"}:
            joined = sides[low] | sides[high]
            sides = [joined if node in joined else side for node, side in enumerate(sides)]
    return sides


@pytest.mark.parametrize("seed", range(80))
def test_every_job_ends_on_one_side_and_no_core_is_held_twice(tmp_path, seed):
    draw, count = random.Random(seed), 8
    policy = [*POLICIES, *["extended-gradient"] * 4][seed % (len(POLICIES) + 4)].replace("all-knowing", "conservative")
    cores = draw.choice([1, 3])
    jobs = [dict(submit=25 * number, run=draw.choice([5, 40, 200]), limit=draw.choice([200, 400]),
                 user=draw.randint(1, 3), cores=draw.randint(1, draw.choice([2, count]) * cores))
            for number in range(40)]
    settings = program_for(policy) | {
        "failures.link_mtbf": 1500, "failures.link_repair": 200, "failures.message_loss": 0.05, "gradient.lease": 30,
        "failures.node_mtbf": 8000, "failures.node_repair": 100, "failures.message_lateness": 0.02}
    settings |= draw.choice([{}, {}, ON_THE_NETWORK, {"execution.communication": 0.2}, {"policy.trials": "true"},
                             {"power.sleep_after": 20}, {"power.sleep_after": 20, "power.cap": 1500}])
    split = [{"link": f"n-{node}:n-{node + 1}", "from": 200, "until": 600} for node in draw.sample(range(count - 1), 2)]
    platform = ring(tmp_path, count, cores=cores, idle_watts=100, busy_watts=180, sleep_watts=5)
    result = run(tmp_path, jobs, platform, split, "--policy", policy, "--seed", seed,
                 "--placement", draw.choice(["direct", "compact", "gradient"]), settings=settings)
    assert result.summary["jobs"]["completed"] == len(jobs)
    outages = read_csv(result.folder / "link_failures.csv") + read_csv(result.folder / "node_failures.csv")
    attempts = sorted((float(row["starting_time"]), float(row["finish_time"]), cores_of(row))
                      for row in result.jobs + result.earlier_attempts)
    free_at = [0] * (count * cores)
    for start, finish, held in attempts:
        nodes = {core // cores for core in held}
        assert nodes <= sides_at(start, outages, count)[min(nodes)]
        assert all(free_at[core] <= start + 1e-5 for core in held)
        for core in held:
            free_at[core] = finish
