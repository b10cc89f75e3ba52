"""The baselines against stated answers, a slow model and the reference script."""

import csv
import random
import re
import subprocess
import sys

import pytest

import slow_model
from support import ROOT, simulate, write_swf

MACHINE = 12


@pytest.mark.parametrize("case", sorted((ROOT / "tests/cases").glob("*.swf")), ids=lambda case: case.stem)
def test_case_gives_the_answer_in_its_header(case, tmp_path):
    policy, answer = re.search(r"starts under (\S+): (.*)", case.read_text()).groups()
    expected = {job: float(start) for job, start in re.findall(r"job (\d+) at (\d+)", answer)}
    assert simulate(case, tmp_path, "--policy", policy).starts == expected


def random_jobs(seed):
    """Few distinct sizes and times, so that ties, bursts, zero run times and overruns are all common."""
    draw, submit, jobs = random.Random(seed), 1000, []
    while len(jobs) < 120:
        submit += draw.choice([0, 0, 10, 50, 300, 900])
        shape = dict(cores=draw.choice([1, 1, 2, 3, 5, 8, MACHINE]), limit=draw.choice([10, 100, 200, 600, 2000]))
        for _ in range(draw.choice([1, 1, 1, 4])):
            run = draw.choice([0, 10, shape["limit"], shape["limit"] + 5, draw.randrange(shape["limit"])])
            jobs.append(dict(shape, submit=submit, run=run, user=draw.randint(1, 3)))
    return jobs


@pytest.mark.parametrize("policy, options", [
    *((policy, {}) for policy in "fcfs easy easy-sjbf easy-plus-plus conservative sjf saf wfp3 f1".split()),
    ("easy", {"depth": 3}), ("sjf", {"depth": 2}), ("saf", {"starvation": 1500}),
])
def test_random_workloads_agree_with_the_slow_model(policy, options, tmp_path):
    for seed in range(5):
        jobs = random_jobs(seed)
        result = simulate(write_swf(tmp_path / "log.swf", jobs, MACHINE), tmp_path / "out", "--policy", policy,
                          settings={f"policy.{name}": value for name, value in options.items()})
        assert list(result.starts.values()) == slow_model.schedule(jobs, MACHINE, policy, **options), f"seed {seed}"


@pytest.mark.parametrize("policy", ["easy", "conservative"])
def test_the_oracle_schedules_as_exact_requests_do(policy, tmp_path):
    jobs = random_jobs(7)
    exact = [dict(job, limit=max(1, min(job["run"], job["limit"]))) for job in jobs]
    result = simulate(write_swf(tmp_path / "log.swf", jobs, MACHINE), tmp_path / "out", "--policy", policy,
                      settings={"policy.predictor": "oracle"})
    assert list(result.starts.values()) == slow_model.schedule(exact, MACHINE, policy)


@pytest.mark.parametrize("policy", ["fcfs", "easy", "easy-sjbf", "conservative"])
@pytest.mark.parametrize("log", ["kth-sp2", "nasa-ipsc", "lublin-256"])
def test_real_logs_match_the_reference_job_for_job(log, policy, shared, tmp_path):
    trace = shared / f"traces/{log}.swf.gz"
    printed = subprocess.check_output([sys.executable, shared / "tools/reference_schedule.py", trace, policy])
    expected = {row["job_id"]: float(row["starting_time"]) for row in csv.DictReader(printed.decode().splitlines())}
    assert simulate(trace, tmp_path / "out", "--policy", policy).starts == expected
