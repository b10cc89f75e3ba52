"""The baselines against stated answers, a slow model and the reference script."""

import csv
import re
import subprocess
import sys

import pytest

import slow_model
from schedules import MACHINE, random_jobs
from support import ROOT, simulate, write_swf


@pytest.mark.parametrize("case", sorted((ROOT / "tests/cases").glob("*.swf")), ids=lambda case: case.stem)
def test_case_gives_the_answer_in_its_header(case, tmp_path):
    policy, answer = re.search(r"starts under (\S+): (.*)", case.read_text()).groups()
    expected = {job: float(start) for job, start in re.findall(r"job (\d+) at (\d+)", answer)}
    assert simulate(case, tmp_path, "--policy", policy).starts == expected


@pytest.mark.parametrize("policy, options", [
    *((policy, {}) for policy in "fcfs easy easy-sjbf easy-plus-plus conservative sjf saf wfp3 f1".split()),
    ("easy", {"depth": 3}), ("sjf", {"depth": 2}), ("saf", {"starvation": 1500}),
    ("conservative", {"depth": 1}), ("conservative", {"depth": 3}),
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
@pytest.mark.slow
def test_real_logs_match_the_reference_job_for_job(log, policy, shared, tmp_path):
    trace = shared / f"traces/{log}.swf.gz"
    printed = subprocess.check_output([sys.executable, shared / "tools/reference_schedule.py", trace, policy])
    expected = {row["job_id"]: float(row["starting_time"]) for row in csv.DictReader(printed.decode().splitlines())}
    assert simulate(trace, tmp_path / "out", "--policy", policy).starts == expected
