"""Seeded random runs of every policy. Their power is worked out again from their jobs alone, and by SimGrid."""

import itertools
import math
import random
import subprocess

import pytest

from installation import output_of
from schedules import cores_of
from support import POLICIES, SAMPLES, SEARCHES, program_for, read_csv, simulate, write_json, write_swf

VARIANTS = [*((policy, "direct") for policy in POLICIES), ("easy:policy.trials=true:policy.trial_length=40", "direct"),
            ("easy:policy.depth=4", "random"), ("conservative", "compact"), ("easy", "gradient")]
CLASSES = [dict(count=3, cores=4, memory="8GiB", idle_watts=80, busy_watts=200, sleep_watts=8, wake_time=30),
           dict(count=4, cores=1, speed="2Gf", idle_watts=30, busy_watts=90, sleep_watts=5, wake_time=12)]
NODES = [kind for kind in CLASSES for _ in range(kind["count"])]
NODE_OF_CORE = [node for node, kind in enumerate(NODES) for _ in range(kind["cores"])]
IDLE, PEAK = (sum(kind[key] for kind in NODES) for key in ("idle_watts", "busy_watts"))


def random_run(folder, seed, policy, placement="direct", **settings):
    draw = random.Random(seed)
    jobs, submit = [], 0
    for _ in range(60):
        run = draw.choice([0, 5, 60, 200, 700])
        jobs.append(dict(submit=submit, run=run, cores=draw.choice([1, 1, 2, 3, 4, 7, 14]), user=draw.randrange(3),
                         limit=run + draw.choice([1, 300]), memory=draw.choice([-1, 3 << 20]) if seed % 2 else -1))
        submit += draw.choice([0, 7, 90, 500])
    return simulate(write_swf(folder / "log.swf", jobs), folder / "out", "--policy", policy, "--placement", placement,
                    "--platform", write_json(folder / "platform.json", {"classes": CLASSES}),
                    settings=settings | program_for(policy))


def attempts_of(result):
    """The decision, start and end of each, and its cores by node."""
    for job in result.jobs + result.earlier_attempts:
        cores = cores_of(job)
        start = float(job["starting_time"])
        yield (start - float(job["search_time"]), start, float(job["finish_time"]),
               [sum(NODE_OF_CORE[core] == node for core in cores) for node in range(len(NODES))])


def course_of(node, attempts, sleep_after, end):
    """The node's stretches of time, each with how many cores compute, or -1 asleep."""
    own = [(decision, start, finish, cores[node]) for decision, start, finish, cores in attempts if cores[node]]
    times = {0, end, sleep_after, *(time for *course, _ in own for time in (*course, course[2] + sleep_after))}
    for begin, until in itertools.pairwise(sorted(time for time in times if time <= end)):
        busy = sum(cores for _, start, finish, cores in own if start <= begin < finish)
        last_use = max([0, *(finish for decision, _, finish, _ in own if decision <= begin)])
        yield begin, until, busy if begin < last_use + sleep_after else -1


def watts_of(kind, cores):
    if cores < 0:
        return kind["sleep_watts"]
    return kind["idle_watts"] + (kind["busy_watts"] - kind["idle_watts"]) * cores / kind["cores"]


def random_cap(folder, seed, least):
    draw = random.Random(seed)
    caps = {0: 0.5 * (IDLE + PEAK)} if seed % 3 == 0 else {
        time: draw.uniform(least, PEAK) for time in range(0, 12_000, 900)} | {12_000: 0.9 * PEAK}
    (folder / "cap.csv").write_text("time,watts\n" + "".join(f"{time},{watts}\n" for time, watts in caps.items()))
    return lambda time: caps[max(begin for begin in caps if begin <= time)], list(caps)


@pytest.mark.parametrize("policy, placement", VARIANTS)
def test_the_cap_is_never_passed(policy, placement, tmp_path):
    for seed in range(3):
        cap_at, steps = random_cap(tmp_path, seed, IDLE)
        result = random_run(tmp_path, seed, policy, placement, **{"power.cap_file": tmp_path / "cap.csv"})
        attempts = list(attempts_of(result))
        powers = {time: sum(watts_of(kind, sum(cores[node] for _, start, finish, cores in attempts
                                               if start <= time < finish))
                            for node, kind in enumerate(NODES))
                  for time in [*steps, *(start for _, start, *_ in attempts)]}
        assert [time for time, watts in powers.items() if watts > cap_at(time) + 1e-3] == []
        assert max(powers.values()) == result.summary["power"]["peak"] > IDLE and len(result.jobs) > 45


@pytest.mark.parametrize("policy, placement", VARIANTS)
@pytest.mark.parametrize("over_cap", ["hold", "slow"])
def test_the_cap_is_never_passed_with_sleep_failures_and_checkpoints(policy, placement, over_cap, tmp_path):
    for seed in range(3):
        cap_at, steps = random_cap(tmp_path, seed, IDLE + 1)
        result = random_run(tmp_path, seed, policy, placement, **{
            "power.cap_file": tmp_path / "cap.csv", "power.over_cap": over_cap, "power.sleep_after": 40 * seed,
            "failures.node_mtbf": 20_000, "failures.node_repair": 200,
            "checkpoint.interval": 100, "checkpoint.cost": 3})
        rows = [[float(row[name]) for name in ("from", "until", "watts")]
                for row in read_csv(result.folder / "power.csv")]
        assert len(rows) < 512  # So none is a mean of several.
        assert [begin for begin, until, watts in rows for time in (begin, *steps)
                if begin <= time < until and watts > cap_at(time) + 2e-3] == []
        joules = sum((until - begin) * watts for begin, until, watts in rows)
        assert joules == pytest.approx(result.summary["energy"]["total"], rel=1e-5)
        assert result.summary["power"]["sleep_time"] > 0 and len(result.jobs) > 45


@pytest.fixture(scope="session")
def simgrid_energy(tmp_path_factory):
    program = tmp_path_factory.mktemp("simgrid") / "energy"
    output_of("c++", "-std=c++20", SAMPLES / "simgrid_energy.cpp", "-lsimgrid", "-o", program)
    return program


@pytest.mark.xdist_group("simgrid")
@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.slow
def test_the_energy_is_that_of_simgrids_plugin(policy, simgrid_energy, tmp_path):
    """Under a cap; and with sleep, where jobs.csv tells when nodes were woken."""
    is_central = policy not in SEARCHES
    for seed, settings in enumerate([{"power.cap": 0.8 * PEAK}, *[{"power.sleep_after": 45}] * is_central]):
        result = random_run(tmp_path, seed, policy, **settings)
        attempts = list(attempts_of(result))
        end = max(finish for _, _, finish, _ in attempts)
        lines = [" ".join(map(str, [*(kind[key] for key in ("cores", "idle_watts", "busy_watts", "sleep_watts")), *(
            word for begin, until, cores in course_of(node, attempts, settings.get("power.sleep_after", math.inf), end)
            for word in (until - begin, cores))])) for node, kind in enumerate(NODES)]
        done = subprocess.run([simgrid_energy], input="\n".join(lines), capture_output=True, text=True, check=True)
        assert float(done.stdout) == pytest.approx(result.summary["energy"]["total"], rel=1e-6)


@pytest.mark.parametrize("policy", ["easy", "heft", "neuro-fuzzy"])
def test_programs_keep_the_cap_and_agree_with_the_plugin(policy, tmp_path):
    def summary(**settings):
        return simulate("random-programs.json", tmp_path / "out", "--platform=hybrid.json", "--policy", policy,
                        settings={"energy.check": "true", **settings}).summary

    free = summary()
    capped = summary(**{"power.cap": (cap := 0.8 * free["power"]["peak"])})
    assert capped["power"]["peak"] <= cap and capped["jobs"] == free["jobs"]
    assert capped["energy"]["total"] == pytest.approx(capped["energy"]["simgrid"], rel=1e-6)
