"""Users who react: a session waits for those that had ended before it in the log."""

import math
import random
from dataclasses import dataclass

import pytest
from pytest import approx

from support import POLICIES, egret, program_for, read_csv, refusal, simulate

FEEDBACK = {"workload.feedback": "true"}
GAP = 3600


@dataclass(eq=False)
class Job:
    submit: int
    wait: float
    run: int
    cores: int = 1
    user: int = 1


def write_log(file, jobs, processors):
    file.write_text(f"; MaxProcs: {processors}\n" + "".join(
        f"{number} {job.submit} {job.wait} {job.run} {job.cores} -1 -1 {job.cores} {2 * job.run} -1 1 {job.user}"
        f"{' -1' * 6}\n" for number, job in enumerate(jobs, 1)))
    return file


def random_jobs(seed, count=120):
    draw = random.Random(seed)
    return [Job(submit, draw.choice([0, 500, 9000]), draw.randint(1, 5000), draw.randint(1, 8), draw.randint(1, 5))
            for submit in sorted(draw.sample(range(1500 * count), count))]


def slow_submissions(jobs, finishes):
    """When each job is due, given when all of them ended."""
    sessions = []
    for job in jobs:
        own = [session for session in sessions if session[0].user == job.user]
        if own and job.submit - own[-1][-1].submit < GAP:
            own[-1].append(job)
        else:
            sessions.append([job])
    due = {}
    for session in sessions:
        first = session[0]
        ends = [(max(finishes[job] for job in other), max(job.submit + job.wait + job.run for job in other))
                for other in sessions if other[0].user == first.user]
        begin = max((end + first.submit - logged for end, logged in ends if logged <= first.submit),
                    default=first.submit)
        due |= {job: begin + job.submit - first.submit for job in session}
    return [due[job] for job in jobs]


def test_a_session_follows_its_predecessor_by_the_think_time(tmp_path):
    """User 1's first job ended at 110 s in the log, and ends at 1,100 s here. User 2's ended 500 s later than here."""
    jobs = [Job(0, 500, 1000, user=2), Job(10, 0, 100), Job(5000, 0, 50), Job(5300, 0, 50), Job(9000, 0, 10, user=2)]
    result = simulate(write_log(tmp_path / "log.swf", jobs, 1), tmp_path / "out", settings=FEEDBACK)
    assert list(result.column("submission_time").values()) == [0, 10, 5990, 6290, 8500]
    assert list(result.column("lateness").values()) == [0, 0, 990, 990, -500]
    assert result.summary["lateness"]["mean"] == approx(1480 / 5)
    assert result.summary["throughput"] == approx(5 * 86400 / 9000)


@pytest.mark.parametrize("seed, policy", enumerate(POLICIES))
def test_a_slow_model_agrees(seed, policy, tmp_path):
    jobs = random_jobs(seed)
    result = simulate(write_log(tmp_path / "log.swf", jobs, 10), tmp_path / "out", "--policy", policy,
                      settings=FEEDBACK | program_for(policy))
    expected = slow_submissions(jobs, dict(zip(jobs, result.column("finish_time").values(), strict=True)))
    assert list(result.column("submission_time").values()) == approx(expected, abs=1e-3)
    assert expected != [job.submit for job in jobs]


@pytest.mark.parametrize("seed", range(4))
def test_a_log_of_easys_own_schedule_replays_unmoved(seed, tmp_path):
    jobs, log = random_jobs(seed, 600), tmp_path / "log.swf"
    plain = simulate(write_log(log, jobs, 10), tmp_path / "plain")
    for job, wait in zip(jobs, plain.column("waiting_time").values()):
        job.wait = int(wait)
    again, other = (simulate(write_log(log, jobs, 10), tmp_path / policy, "--policy", policy, settings=FEEDBACK)
                    for policy in ("easy", "fcfs"))
    assert again.starts == plain.starts and set(again.column("lateness").values()) == {0}
    assert other.summary["lateness"]["mean"] > 0


def test_an_accounting_log_gives_what_swf_does(tmp_path):
    jobs, origin = random_jobs(1), 1_700_000_000
    (tmp_path / "log.sacct").write_text("JobID|User|Submit|Start|ElapsedRaw|TimelimitRaw|AllocCPUS\n" + "".join(
        f"{number}|u{job.user}|{origin + job.submit}|{origin + job.submit + job.wait}|{job.run}|"
        f"{math.ceil(job.run / 60)}|{job.cores}\n" for number, job in enumerate(jobs, 1)))
    ours, theirs = (simulate(log, tmp_path / "out", "--policy", "fcfs", settings=FEEDBACK | {"platform.nodes": 10})
                    for log in (tmp_path / "log.sacct", write_log(tmp_path / "log.swf", jobs, 10)))
    assert ours.column("lateness") == theirs.column("lateness")


def test_resampling_keeps_the_links_within_a_users_week(tmp_path):
    """Each week has two sessions, and the first waited 700 s in the log but none here."""
    week = 7 * 86400
    jobs = [Job(number * week + offset, 700, 10) for number in range(4) for offset in (1000, 50_000)]
    result = simulate(write_log(tmp_path / "log.swf", jobs, 4), tmp_path / "out",
                      settings=FEEDBACK | {"workload.resample_weeks": 6})
    assert list(result.column("lateness").values()) == [0, -700] * 6


@pytest.mark.slow
def test_a_comparison_leads_with_throughput_and_lateness(tmp_path):
    printed = egret("compare", "--workload", write_log(tmp_path / "log.swf", random_jobs(2), 10), "--policies",
                    "fcfs,easy", "--set", "workload.feedback=true", "--out", tmp_path / "out").stdout
    assert printed.index("jobs a day") < printed.index("lateness") < printed.index("slowdown")
    egret("plot", tmp_path / "out")
    assert list(read_csv(tmp_path / "out/plots/policies.csv")[0])[1:3] == ["Jobs a day", "Mean lateness (s)"]


@pytest.mark.parametrize("job, said", [(Job(0, 0, 10, user=-1), "names no users"), (Job(0, -1, 10), "no starts")])
def test_a_log_that_cannot_tell_is_refused(job, said, tmp_path):
    assert said in refusal("run", "--workload", write_log(tmp_path / "log.swf", [job], 1), "--out", tmp_path / "out",
                           "--set", "workload.feedback=true")
