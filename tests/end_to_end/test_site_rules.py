"""Pools, limits, tiers and preemption hold under every policy."""

import gzip
import json
import random

import pytest

import slow_site_model
from schedules import MACHINE, random_jobs, random_site, write_random_site, write_site
from support import POLICIES, ROOT, SAVING, SEARCHES, egret, program_for, read_csv, simulate, write_json, write_swf

CASES = ROOT / "tests/cases/sites"
BASELINES = ["fcfs", "easy", "easy-sjbf", "saf", "wfp3", "conservative"]
SLURM_DELAY = 65  # Its timers may start a job so much later.
HUNT_DELAY = 5
ONLY_SLURM = ("backfill-by-association", "current-default-priority", "value-out-of-range")


def run_case(name, out, policy, *flags, **settings):
    case = json.loads((CASES / name / "case.json").read_text())
    egret("run", *case["flags"], "--policy", policy, "--out", out, *flags, cwd=CASES / name,
          *(f"--set={key}={value}" for key, value in (program_for(policy) | settings).items()))
    return case, {row["job_id"]: float(row["starting_time"]) - case["origin"] for row in read_csv(out / "jobs.csv")}


def runs_of_cases():
    """A case lists the policies whose order gives its answer. The site's own rules hold under any that leaves running
    jobs alone."""
    patient = [policy for policy in POLICIES if policy not in SAVING]
    for folder in sorted(CASES.iterdir()):
        is_for_all = folder.name in ("idle-partition", "priority-tier", "site-preempts", "site-suspends")
        for policy in patient if is_for_all else json.loads((folder / "case.json").read_text())["policies"]:
            yield folder.name, policy, "direct"
        if folder.name in ONLY_SLURM:
            continue
        yield folder.name, "easy", "compact"
        if folder.name != "limit-on-nodes":  # A hunt cannot be told to share a node.
            yield folder.name, "easy", "gradient"


@pytest.mark.parametrize("name, policy, placement", list(runs_of_cases()))
def test_a_worked_case(name, policy, placement, tmp_path):
    case, starts = run_case(name, tmp_path, policy, "--placement", placement)
    delay = SLURM_DELAY if policy == "slurm" else HUNT_DELAY if policy in SEARCHES or placement == "gradient" else 0
    for job, start in case["starts"].items():
        assert job not in starts if start is None else start <= starts[job] <= start + delay, starts


def side_by_side(folder, logs, sizes, policy, **settings):
    """The result of each log alone, and its jobs' rows when each is a partition of one machine."""
    merged = sorted((job | {"queue": number} for number, log in enumerate(logs) for job in log),
                    key=lambda job: job["submit"])
    platform = write_site(folder, sizes, [{"classes": [number]} for number in range(len(logs))])
    together = simulate(write_swf(folder / "both.swf", merged), folder / "both", "--policy", policy,
                        "--platform", platform, settings=settings)
    for number, (log, size) in enumerate(zip(logs, sizes)):
        alone = simulate(write_swf(folder / "one.swf", [job | {"queue": 0} for job in log]), folder / "one",
                         "--policy", policy, "--platform", write_site(folder, [size], [{"classes": [0]}]),
                         settings=settings)
        assert together.summary["partitions"][str(number)] == pytest.approx(alone.summary["partitions"]["0"])
        yield list(alone.starts.values()), [float(job["starting_time"]) for job in together.jobs
                                            if job["queue"] == str(number)]


@pytest.mark.parametrize("policy, settings", [
    *((policy, {}) for policy in [*BASELINES, "easy-plus-plus", "fuzzy", "neuro-fuzzy"]),
    ("neuro-fuzzy", {"policy.trials": "true"}), ("easy", {"policy.depth": 3})])
def test_partitions_that_share_nothing_give_each_job_its_start_alone(policy, settings, tmp_path):
    """Two of the logs are short of memory, so their nodes are chosen one by one."""
    shared_nodes = {"count": 4, "cores": 4, "memory": "4GiB"}
    for seed in range(3):
        logs = [random_jobs(seed)] + [[job | {"memory": (job["user"] * 350 if job["cores"] < 8 else 64) << 10}
                                       for job in random_jobs(other)] for other in (seed + 10, seed + 20)]
        for alone, together in side_by_side(tmp_path, logs, [MACHINE, shared_nodes, shared_nodes], policy, **settings):
            assert together == alone, f"seed {seed}"


def real_log(file):
    records = (line.split() for line in gzip.open(file, "rt", errors="replace") if line.strip() and line[0] != ";")
    return [dict(submit=int(row[1]), run=int(row[3]), cores=int(row[7]), limit=int(row[8]), user=int(row[11]))
            for row in records if int(row[7]) > 0 and int(row[3]) >= 0]


@pytest.mark.slow
@pytest.mark.parametrize("policy", [*BASELINES, "neuro-fuzzy"])
def test_kth_and_ctc_as_two_partitions(policy, shared, tmp_path):
    logs = [real_log(shared / f"traces/{name}-sp2.swf.gz") for name in ("kth", "ctc")]
    for alone, together in side_by_side(tmp_path, logs, [100, 338], policy):
        assert together == alone


@pytest.mark.parametrize("policy, depth", [*((policy, None) for policy in BASELINES), ("easy", 2)])
def test_seeded_sites_agree_with_the_slow_model(policy, depth, tmp_path):
    for seed in range(12):
        sizes, pools, tiers, limits, jobs = random_site(random.Random(seed))
        result = simulate(write_swf(tmp_path / "log.swf", jobs), tmp_path / "out", "--policy", policy,
                          "--platform", write_random_site(tmp_path, sizes, pools, tiers, limits),
                          settings={"policy.depth": depth} if depth else {})
        records = [{key: value for key, value in job.items() if key != "queue"}
                   | {"pool": pools[job["queue"]], "tier": tiers[job["queue"]]} for job in jobs]
        expected = slow_site_model.schedule(records, slow_site_model.Site(sizes, *limits), policy, depth or 1)
        assert list(result.starts.values()) == expected, f"seed {seed}"


def spans(rows):
    return [(float(row["starting_time"]), float(row["finish_time"]), row) for row in rows]


@pytest.mark.parametrize("mode", ["SUSPEND", "REQUEUE"])
@pytest.mark.parametrize("policy", POLICIES)
def test_seeded_preemption_keeps_limits_and_work(policy, mode, tmp_path):
    sizes, pools, _, _, jobs = random_site(random.Random(1))
    tiers, limits = [2, 1, 3, 1], (5, 16)
    platform = write_random_site(tmp_path, sizes, pools, tiers, limits,
                                 scheduler={"PreemptType": "preempt/partition_prio", "PreemptMode": mode})
    result = simulate(write_swf(tmp_path / "log.swf", jobs), tmp_path / "out", "--policy", policy,
                      "--platform", platform, settings=program_for(policy))
    assert result.summary["jobs"]["completed"] == len(jobs) and result.earlier_attempts
    attempts = spans(result.jobs + result.earlier_attempts)
    for number, job in enumerate(jobs, 1):
        own = [attempt for attempt in attempts if attempt[2]["job_id"] == str(number)]
        assert tiers[job["queue"]] < max(tiers) or all(row["final_state"] == "REQUEUED_SAVED" for *_, row in own[1:])
        kept = own if mode == "SUSPEND" else [one for one in own if one[2]["final_state"] != "REQUEUED_STOPPED"]
        assert sum(end - start for start, end, _ in kept) == pytest.approx(job["run"])
        places = {row["allocated_resources"] for *_, row in own}
        assert mode != "SUSPEND" or policy in SEARCHES + SAVING or len(places) == 1
    for time, _, row in attempts:
        running = [int(other["requested_number_of_resources"]) for start, end, other in attempts
                   if start <= time < end - 1e-5 and other["user"] == row["user"]]
        assert len(running) <= limits[0] and sum(running) <= limits[1]


SUSPENDING = {"scheduler": {"PreemptType": "preempt/partition_prio", "PreemptMode": "SUSPEND"}}
LOW, HIGH = {"queue": 0}, {"queue": 1}
GIB = 1 << 20


def on_one_node(folder, jobs, policy="easy", **settings):
    platform = write_site(folder, [{"count": 1, "cores": 4, "memory": "8GiB"}],
                          [{"classes": [0]}, {"classes": [0], "priority_tier": 2}], **SUSPENDING)
    return simulate(write_swf(folder / "log.swf", [job | {"limit": 2000} for job in jobs]), folder / "out",
                    "--policy", policy, "--platform", platform, settings=settings)


@pytest.mark.parametrize("policy", ["easy", "conservative", "neuro-fuzzy"])
def test_a_suspended_job_keeps_its_work_its_memory_and_its_other_cores(policy, tmp_path):
    """Job 1 has 6 of the 8 GiB. Job 2 fits beside that, job 3 may not have its spare cores, and job 4 lacks memory."""
    result = on_one_node(tmp_path, [dict(LOW, submit=0, run=1000, cores=4, memory=3 * GIB // 2),
                                    dict(HIGH, submit=100, run=300, cores=2, memory=GIB // 2),
                                    dict(LOW, submit=150, run=10, cores=1),
                                    dict(HIGH, submit=500, run=50, cores=1, memory=4 * GIB)], policy)
    assert result.starts == {"1": 400, "2": 100, "3": 1300, "4": 1300}
    assert [(row["final_state"], row["finish_time"]) for row in result.earlier_attempts] == [
        ("REQUEUED_SUSPENDED", "100")]
    assert (result.column("waiting_time")["1"], result.column("bounded_slowdown")["1"]) == (300, 1.3)
    assert result.summary["utilization"] == result.summary["occupancy"]
    assert "the site had suspended it" in egret("explain", tmp_path / "out", "1").stdout


@pytest.mark.parametrize("fails_at, interval, finish", [(200, None, 1510), (600, None, 1610), (200, 60, 1390)])
def test_a_failure_takes_the_work_that_was_only_in_memory(fails_at, interval, finish, tmp_path):
    """Job 2 runs from 100 s to 400 s, unless it is hit. After a failure, each has only its checkpoints."""
    failures = write_json(tmp_path / "down.json", {"failures": [{"node": 0, "from": fails_at, "until": fails_at + 10}]})
    result = on_one_node(tmp_path, [dict(LOW, submit=0, run=1000, cores=4), dict(HIGH, submit=100, run=300, cores=4)],
                         **{"failures.file": failures} | ({"checkpoint.interval": interval} if interval else {}))
    assert result.column("finish_time")["1"] == finish
    assert result.column("waiting_time")["1"] == finish - 1000


def test_a_job_that_communicates_is_suspended_with_its_work(tmp_path):
    platform = write_site(tmp_path, [4], [{"classes": [0]}, {"classes": [0], "priority_tier": 2}], **SUSPENDING)
    for submit in (300, 800):  # While it computes, and while it sends.
        log = write_swf(tmp_path / "log.swf", [dict(LOW, submit=0, run=1000, limit=2000, cores=4),
                                               dict(HIGH, submit=submit, run=100, limit=200, cores=1)])
        result = simulate(log, tmp_path / "out", "--platform", platform, settings={"execution.communication": 0.5})
        assert result.column("finish_time") == pytest.approx({"1": 1100, "2": submit + 100}, abs=0.01)


def test_every_policy_of_a_sweep_gets_the_same_jobs(tmp_path):
    recording = ROOT / "tests/recordings/preempt"
    spec = write_json(tmp_path / "spec.json", {"workload": str(next(recording.glob("*sacct*"))),
                                               "platform": str(recording / "slurm.conf"),
                                               "policy": ["slurm", "easy", "neuro-fuzzy"]})
    egret("sweep", spec, "--out", tmp_path / "out")
    jobs = {tuple((row["job_id"], row["submission_time"], row["requested_time"]) for row in read_csv(file))
            for file in (tmp_path / "out").rglob("jobs.csv")}
    assert len(jobs) == 1 and len(read_csv(tmp_path / "out/summary.csv")) == 3


HEAVY_THEN_LIGHT = [dict(submit=0, run=1000, user=1), dict(submit=10, run=100, user=1),
                    dict(submit=20, run=100, user=2)]


@pytest.mark.parametrize("settings", [
    {"policy.score": "fair_share"},
    {"policy.score": "fair_share", "slurm.PriorityFlags": "NO_FAIR_TREE"},
    {"policy.score": "site_priority", "slurm.PriorityType": "multifactor", "slurm.PriorityWeightFairshare": 1000}])
def test_a_formula_puts_the_user_who_has_used_less_first(settings, tmp_path):
    log = write_swf(tmp_path / "log.swf", [job | {"cores": 4, "limit": 1100} for job in HEAVY_THEN_LIGHT], 4)
    assert simulate(log, tmp_path / "out", settings=settings).starts == {"1": 0, "2": 1100, "3": 1000}


@pytest.mark.parametrize("settings, first", [
    ({}, "2"), ({"slurm.site_factor": "neuro-fuzzy"}, "3"),
    ({"slurm.site_factor": "neuro-fuzzy", "slurm.site_factor_weight": 0}, "2")])
def test_the_site_factor_lets_slurm_take_the_short_job_first(settings, first, tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=submit, run=run, limit=run, cores=4)
                                           for submit, run in [(0, 1000), (900, 5000), (910, 60)]], 4)
    starts = simulate(log, tmp_path / "out", "--policy", "slurm", settings=settings).starts
    assert min("23", key=starts.get) == first


def test_the_terminal_and_the_report_have_each_partitions_figures(tmp_path):
    """Job 2 waits 590 s for its 600 s, so the two jobs of `main` have a mean slowdown of 1.49."""
    flags = ("--workload", "jobs.sacct", "--platform", "slurm.conf", "--out", tmp_path / "out")
    printed = egret("run", *flags, cwd=CASES / "idle-partition").stdout
    assert "main 2 1.492 295" in " ".join(printed.split())
    egret("plot", tmp_path / "out", "--out", tmp_path / "plots")
    rows = read_csv(tmp_path / "plots/partitions.csv")
    assert [(row["Partition"], float(row["Mean wait (s)"])) for row in rows] == [("main", 295), ("other", 0)]
