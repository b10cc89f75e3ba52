"""Any policy, placement, workload and world go together, but for the few cases that docs/architecture.md lists."""

import math
import random
import re

import pytest

from schedules import cores_of
from support import (POLICIES, ROOT, SAVING, SEARCHES, Result, egret, program_for, read_csv, write_json, write_sacct,
                     write_swf)

WITHOUT_QUEUE = (*SEARCHES, "all-knowing")
LOGS = ("log", "communicating", "shaped")
CHOICES = dict(policy=POLICIES, placement=["direct", "direct", "lowest", "compact", "random", "gradient"],
               workload=["log", "communicating", "shaped", "tasks", "programs"], site=[None, "rules", "slurm.conf"],
               power=[None, "hold", "slow", "sleep", "hold and sleep"], failures=[None, "node", "link", "scheduler"],
               checkpoints=[False, True], trials=[False, True], saves=[False, False, True],
               sizes=[None, "largest", "earliest-finish", "classifier"], resizes=[None, "equal", "classifier"])
NODES, CORES, CAP = 6, 2, 1000  # The machine draws 600 W idle, and 1,200 W busy.
WINDOW = (900, 1000)
MOST_JOBS_OF_A_USER = 2


def meaningless(policy, placement, workload, failures, trials, saves, sizes, resizes, **_):
    """What Egret says of each part that has no meaning, by its row in the manual."""
    has_own_sizes = workload in LOGS and policy in ("slurm", "heft", "external", *WITHOUT_QUEUE)
    return {row: said for row, said, applies in [
        ("`policy.size`", "policy.size had no effect", sizes and has_own_sizes),
        ("`policy.resize=classifier`", "policy.resize had no effect", resizes == "classifier" and has_own_sizes),
        ("Saves", "policy.preempt had no effect",
         saves and policy in ("fcfs", "slurm", "heft", "agent", *WITHOUT_QUEUE)),
        ("`--placement`", f"--placement {placement} had no effect", policy in WITHOUT_QUEUE and placement != "direct"),
        ("Failures of the scheduler", "failures of the scheduler had no effect",
         policy in WITHOUT_QUEUE and failures == "scheduler"),
        ("Failures of links", "link failures had no effect",
         failures == "link" and workload in ("log", "shaped") and policy == "all-knowing"),
        ("Trial runs", "policy.trials had no effect",
         trials and policy in ("fcfs", "slurm", "external", *SAVING, *WITHOUT_QUEUE))] if applies}


def write_workload(kind, folder, draw):
    jobs = [dict(submit=60 * number + draw.randrange(60), run=draw.choice([20, 90, 400]), limit=600,
                 cores=draw.choice([1, 2, 4, 6]), user=draw.randint(1, 2)) for number in range(16)]
    if kind == "shaped":
        return write_sacct(folder / "log.sacct", [job | dict(nodes=math.ceil(job["cores"] / CORES)) for job in jobs])
    if kind == "tasks":
        return write_json(folder / "tasks.json", {
            "nb_res": NODES, "profiles": {str(run): {"type": "parallel_homogeneous", "cpu": run * 1e9, "com": 1e9}
                                          for run in (20, 90, 400)},
            "jobs": [dict(id=number, subtime=job["submit"], res=job["cores"], profile=str(job["run"]), walltime=3000)
                     for number, job in enumerate(jobs)]})
    if kind == "programs":
        return write_json(folder / "programs.json", {"programs": [
            {"name": f"p{number}", "submit": job["submit"], "description": {"name": "pair", "subprograms": [
                dict(name="first", work=job["run"] * 1e9, cores=job["cores"], parallel_share=1),
                dict(name="second", work=1e11, cores=2, parallel_share=1, after={"first": 1e9})]}}
            for number, job in enumerate(jobs[::2])]})
    return write_swf(folder / "log.swf", jobs)


def write_platform(site, folder):
    if site != "slurm.conf":
        return write_json(folder / "platform.json", {"network": {"topology": "torus"}, "classes": [
            dict(count=4, cores=CORES), dict(count=NODES - 4, cores=CORES, speed="2Gf")]})
    (folder / "slurm.conf").write_text(
        f"SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nNodeName=n[1-{NODES}] CPUs={CORES}\n"
        f"PartitionName=all Nodes=n[2-{NODES}] Default=YES\nPartitionName=other Nodes=n1\n")
    return folder / "slurm.conf"


def settings_of(folder, policy, workload, site, power, failures, checkpoints, trials, saves, sizes, resizes, **_):
    settings = {"platform.idle_watts": 100, "platform.busy_watts": 200} | program_for(policy)
    if workload == "communicating":
        settings |= {"execution.communication": 0.3}
    if site:
        settings |= {"site.maintenance": "{}/{}".format(*WINDOW), "administration.rules": write_json(
            folder / "rules.json", {"every_user": {"max_active_jobs": MOST_JOBS_OF_A_USER}})}
    if power not in (None, "sleep"):
        settings |= {"power.cap": CAP, "power.over_cap": power.split()[0]}
    if power and "sleep" in power:
        settings |= {"power.sleep_after": 30, "platform.sleep_watts": 10, "platform.wake_time": 15}
    if failures:
        settings |= {f"failures.{failures}_mtbf": 500 if failures == "scheduler" else 5000,
                     f"failures.{failures}_repair": 40}
    if checkpoints:
        settings |= {"checkpoint.interval": 12, "checkpoint.cost": 1, "checkpoint.restart": 1}
    if saves:
        settings |= {"policy.preempt": "true", "checkpoint.cost": 1, "checkpoint.restart": 1}
    if sizes and workload in LOGS:
        settings |= {"workload.moldable": 0.5, "policy.size": sizes}
    if resizes and workload in LOGS:
        settings |= {"workload.malleable": 0.5, "policy.resize": resizes, "execution.resize_cost": 2}
    return settings | ({"policy.trials": "true"} if trials else {})


def overlap(one, other):
    return min(one[1], other[1]) - max(one[0], other[0]) > 1e-5


def check_schedule(result, site, power, failures, **_):
    counts = result.summary["jobs"]
    assert counts["completed"] + counts["killed"] == counts["read"] == 16
    attempts = [(float(row["starting_time"]), float(row["finish_time"]), set(cores_of(row)), row)
                for row in result.jobs + result.earlier_attempts]
    outages = read_csv(result.folder / "node_failures.csv") if failures == "node" else []
    for attempt in attempts:
        start, _, cores, row = attempt
        assert start >= float(row["submission_time"]) and len(cores) >= int(row["requested_number_of_resources"])
        beside = [other for other in attempts if other is not attempt and overlap(attempt, other)]
        assert not [other for other in beside if other[2] & cores or other[3]["job_id"] == row["job_id"]]
        assert not [down for down in outages if int(down["node"]) in {core // CORES for core in cores}
                    and overlap(attempt, (float(down["from"]), float(down["until"] or math.inf)))]
        assert not site or not overlap(attempt, WINDOW)
        assert site != "slurm.conf" or min(cores) >= CORES  # The first node is another partition's.
        if site and row["user"]:
            assert sum(other[0] <= start and other[3]["user"] == row["user"] for other in beside) < MOST_JOBS_OF_A_USER
    finishes = result.column("finish_time")
    assert all(start >= finishes[job.replace("second", "first")]
               for job, start in result.starts.items() if job.endswith("second"))
    assert power in (None, "sleep") or result.summary["power"]["peak"] <= CAP + 1e-3


@pytest.mark.parametrize("seed", range(240))
def test_a_combination_gives_a_possible_schedule_and_ignores_nothing(seed, tmp_path):
    draw = random.Random(seed)
    case = {name: draw.choice(choices) for name, choices in CHOICES.items()}
    print(case)
    notices = egret("run", "--workload", write_workload(case["workload"], tmp_path, draw), "--out", tmp_path / "out",
                    "--platform", write_platform(case["site"], tmp_path), "--policy", case["policy"],
                    "--placement", case["placement"], "--seed", seed,
                    *(f"--set={name}={value}" for name, value in settings_of(tmp_path, **case).items()),
                    timeout=60).stderr
    result, idle = Result(tmp_path / "out"), meaningless(**case)
    check_schedule(result, **case)

    assert sorted(re.findall(r"egret: (.* had no effect)", notices)) == sorted(idle.values())
    assert all(f"| {row} " in (ROOT / "docs/architecture.md").read_text() for row in idle)
    assert ("trials" in result.summary) == (case["trials"] and "Trial runs" not in idle)
    assert not case["checkpoints"] or result.summary["checkpoints"]["taken"] > 0

    waits = result.column("waiting_time")
    explained = egret("explain", result.folder, max(waits, key=waits.get)).stdout
    assert "Note:" not in explained and "the policy did not start it" not in explained or case["policy"] == "external"
