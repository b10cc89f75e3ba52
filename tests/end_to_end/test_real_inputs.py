"""What real exports and configurations hold gives the starts that Slurm's and PBS's manuals say."""

import json
import random
from collections import Counter

import pytest

from exports import EPOCH, arguments, date, job, replay, write_export
from schedules import cores_of
from support import POLICIES, ROOT, egret, inspect, refusal, simulate, write_json

DAY = 86400
ONE = "NodeName=n1 CPUs=4"
TWO = "NodeName=n[1-2] CPUs=4"
MAIN = ";PartitionName=main Nodes=ALL Default=YES "
PREEMPTS = "PreemptType=preempt/partition_prio;PreemptMode=REQUEUE"
TREE = "TopologyPlugin=topology/tree;NodeName=n[1-4] CPUs=4"
LEAVES = "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n[3-4]"


def reservation(begin, end, rest, nodes="n1"):
    times = f"StartTime={begin if isinstance(begin, str) else date(begin)} EndTime={date(end)}"
    return {"site.reservations": f"ReservationName=r {times} Nodes={nodes} Users=root {rest}"}


def qos(column, value):
    return {"site.qos": f"Name|{column}\nnormal|{value}"}


def gpu(count, kind=None):
    return f"gres/gpu={count}" + (f",gres/gpu:{kind}={count}" if kind else "")


# The configuration, the jobs, their starts (None for one that is refused), and other files.
CASES = {
    "any resource": (
        ONE + " Gres=fpga:2", [job(cpu=1, tres="gres/fpga=2"), job(10, cpu=1, tres="gres/fpga=1")], [0, 600]),
    "a large count": (ONE + " Gres=tmp:100G", [job(cpu=1, tres="gres/tmp=50G")] * 3, [0, 0, 600]),
    "not consumed": (
        ONE + " Gres=net:no_consume:2", [job(cpu=1, tres=f"gres/net={n}") for n in (2, 2, 3)], [0, 0, None]),
    "only in the command": (
        ONE + " Gres=gpu:1,fpga:1",
        [job(cpu=1, options=f"--gres={name}:1") for name in ("gpu", "fpga", "gpu", "fpga")], [0, 0, 600, 600]),
    "slices beside a GPU": (
        ONE + " Gres=gpu:a100:1,gpu:1g.10gb:2",
        [job(cpu=1, tres=gpu(1, kind)) for kind in ("1g.10gb", "1g.10gb", "a100", "1g.10gb", "v1")],
        [0, 0, 0, 600, None]),
    "two types at once": (
        ONE + " Gres=gpu:a:1,gpu:b:2",
        [job(cpu=1, tres="gres/gpu=2,gres/gpu:a=1,gres/gpu:b=1"), job(cpu=1, tres=gpu(1, "b")),
         job(cpu=1, tres=gpu(1, "a"))],
        [0, 0, 600]),
    "shards": (
        ONE + " Gres=gpu:2,shard:8", [job(cpu=1, tres=tres) for tres in ("gres/shard=3", gpu(1), "gres/shard=2")],
        [0, 0, 600]),
    "a GPU that has shards out": (
        ONE + " Gres=gpu:1,shard:4", [job(cpu=1, tres="gres/shard=1"), job(cpu=1, tres=gpu(1))], [0, 600]),
    "licences across partitions": (
        "Licenses=Solver:3;" + TWO + ";PartitionName=main Nodes=n1;PartitionName=b Nodes=n2",
        [job(options="-L solver:2"), job(10, options="--licenses=Solver:2", Partition="b"), job(20, 60, Partition="b"),
         job(30, tres="license/solver=4")],
        [0, 600, 20, None]),
    "a limit on a type": (
        "AccountingStorageEnforce=limits;" + ONE + " Gres=gpu:a:2", [job(cpu=1, tres=gpu(1, "a"))] * 2, [0, 600],
        qos("MaxTRESPU", "gres/gpu:a=1")),
    "sharing by consent": (
        ONE + MAIN + "OverSubscribe=YES:2",
        [job(options="-s"), job(options="--oversubscribe"), job(cpu=1), job(10, cpu=8)], [0, 0, 600, None]),
    "sharing beside none": (
        ONE + MAIN + "OverSubscribe=FORCE;PartitionName=b Nodes=ALL", [job(Partition="b"), *[job(10)] * 5],
        [0, 600, 600, 600, 600, 1200]),
    "cores per node": (
        ONE + MAIN + "MaxCPUsPerNode=3;PartitionName=b Nodes=ALL",
        [job(cpu=2), job(cpu=1, Partition="b"), job(10, cpu=1), job(20, cpu=1), job(30)], [0, 0, 10, 600, None]),
    "sockets": ("SelectTypeParameters=CR_Socket;NodeName=n1 Sockets=2 CoresPerSocket=4", [job(cpu=1)] * 3, [0, 0, 600]),
    "memory per core": (
        "MaxMemPerCPU=1000;" + ONE + " RealMemory=16000", [job(cpu=1, tres="mem=3000M"), job(cpu=2)], [0, 600]),
    "memory per GPU": (
        "DefMemPerGPU=3000;" + ONE + " RealMemory=4000 Gres=gpu:2", [job(cpu=1, tres=gpu(1))] * 2, [0, 600]),
    "an owner waits for others": (ONE, [job(cpu=1, User="ben"), job(10, cpu=1, options="--exclusive=user")], [0, 600]),
    "a partition of owners": (
        ONE + MAIN + "ExclusiveUser=YES", [job(cpu=1), job(cpu=1), job(cpu=1, User="ben")], [0, 0, 600]),
    "unequal in a partition": (
        "NodeName=big[1-2] CPUs=32;NodeName=s[1-2] CPUs=16"
        ";PartitionName=main Nodes=big1,s[1-2];PartitionName=b Nodes=big2",
        [job(cpu=48, node=2), job(10, cpu=16), job(20, cpu=1), job(30, cpu=49, node=2)], [0, 10, 600, None]),
    "unequal memory": (
        "NodeName=a CPUs=4 RealMemory=8000;NodeName=b CPUs=4 RealMemory=2000", [job(cpu=8, node=2, tres="mem=10000M")],
        [0]),
    "unlike parts": (
        TWO + ";NodeName=g CPUs=4 Gres=gpu:1",
        [job(cpu=1, tres=gpu(1)), job(10, cpu=8, node=2, JobID="2+0"), job(10, cpu=1, tres=gpu(1), JobID="2+1")],
        [0, 600, 600]),
    "apart in the network": (
        TREE, [job(cpu=12, node=3), job(cpu=8, node=2), job(), job(10, cpu=8, node=2)], [None, 0, 0, 600],
        {"topology.conf": LEAVES}),
    "joined in the network": (
        TREE, [job(cpu=12, node=3)], [0], {"topology.conf": LEAVES + "\nSwitchName=top Switches=s[1-2]"}),
    "the default time": (
        ONE + MAIN + "DefaultTime=5 MaxTime=7", [job(TimelimitRaw=""), job(TimelimitRaw="UNLIMITED"), job()],
        [0, 300, None]),
    "overtime runs out": (ONE + MAIN + "OverTimeLimit=5", [job(run=3000, TimelimitRaw=10), job(10)], [0, 900]),
    "after a start": (TWO, [job(100), job(100, options="-d after:1+2", start=5000)], [100, 220]),
    "after either": (
        TWO + ";NodeName=n3 CPUs=4", [job(), job(run=300), job(options="-d afterok:1?afterok:2", start=5000)],
        [0, 0, 300]),
    "after an array": (
        TWO,
        [job(JobID="1_0"), job(run=900, JobID="1_1"),
         *(job(options="--dependency afterok:1", start=5000, JobID=f"3_{n}") for n in (0, 1))],
        [0, 0, 900, 900]),
    "task after task": (
        TWO,
        [job(JobID="1_0"), job(run=900, JobID="1_1"),
         *(job(options="-d aftercorr:1", start=5000, JobID=f"3_{n}") for n in (0, 1))],
        [0, 0, 600, 900]),
    "one of a name": (
        TWO,
        [job(JobName="a"), job(JobName="a", options="-d singleton", start=5000),
         job(10, JobName="b", options="-d singleton", start=5000)],
        [0, 600, 10]),
    "after a job that is missing": (ONE, [job(options="-d afterok:99", start=5000)], [5000]),
    "the script's own options": (TWO, [job(), job(SubmitLine="sbatch job.sh -d afterok:1")], [0, 0]),
    "either partition": (
        TWO + ";PartitionName=main Nodes=n1;PartitionName=b Nodes=n2", [job(), job(10, options="-p main,b")], [0, 10]),
    "features from left to right": (
        "NodeName=n1 CPUs=4 Feature=a;NodeName=n2 CPUs=4 Feature=b,c",
        [job(Constraints="b"), job(10, 60, Constraints="b&c|a"), job(20, Constraints="(a|b)&c")], [0, 10, 600]),
    "a limit on submissions": (
        "AccountingStorageEnforce=limits;" + ONE, [job(), job(10), job(20, User="ben")], [0, 1200, 600],
        qos("MaxSubmitPU", 1)),
    "past its reservation's end": (
        ONE, [job(3000, 7200, Reservation="r"), job(3100)], [3000, 3600], reservation(0, 3600, "")),
    "let run past it": (
        "ResvOverRun=5;" + ONE, [job(3000, 7200, Reservation="r"), job(3100)], [3000, 3900], reservation(0, 3600, "")),
    "weekdays": (
        ONE, [job(DAY * day + 60) for day in (4, 5, 7)], [4 * DAY + 3600, 5 * DAY + 60, 7 * DAY + 3600],
        reservation(0, 3600, "Flags=WEEKDAY")),
    "listed after the log": (ONE, [job(60)], [3600], reservation(14 * DAY, 14 * DAY + 3600, "Flags=WEEKLY")),
    "within one that repeats": (ONE, [job(4000, Reservation="r")], [DAY], reservation(0, 3600, "Flags=DAILY")),
    "some cores": (
        ONE, [job(cpu=3), job(cpu=1), job(cpu=1, Reservation="r"), job(cpu=1, Reservation="r")], [0, 600, 0, 600],
        reservation(-60, 9000, "CoreCnt=1 NodeName=n1 CoreIDs=0")),
    "a count of cores": (ONE, [job(cpu=2), job(1000, cpu=3)], [0, 3600], reservation(-60, 3600, "CoreCnt=2")),
    "floating": (
        TWO, [job(run=7200), job(5), job(10, 7200), job(20, 7200, cpu=8, node=2)], [0, 5, 7200, None],
        reservation("now+1hour", DAY, "Flags=TIME_FLOAT")),
}
RUNS = [(policy, "direct") for policy in ("fcfs", "easy", "conservative", "slurm")] + [("easy", "gradient")]


@pytest.mark.parametrize("policy, placement", RUNS)
@pytest.mark.parametrize("name", CASES)
def test_a_worked_case(name, policy, placement, tmp_path):
    conf, jobs, starts, *files = CASES[name]
    if policy == "fcfs" and name == "some cores":
        starts = [0, 600, 600, 1200]  # None passes the second.
    rows = replay(tmp_path, policy, conf, jobs, *files, placement=placement)
    delay = 130 if policy == "slurm" else 5 if placement == "gradient" else 0
    found = [rows.get(own.get("JobID", str(number))) for number, own in enumerate(jobs, 1)]
    found = [row and float(row["starting_time"]) - EPOCH for row in found]
    assert all(own is None if start is None else own is not None and start <= own <= start + delay
               for own, start in zip(found, starts)), found


def nodes_of(row):
    return sorted({core // 4 for core in cores_of(row)})


def test_slurm_keeps_a_job_under_one_switch(tmp_path):
    tree = {"topology.conf": LEAVES + "\nSwitchName=top Switches=s[1-2]"}
    assert nodes_of(replay(tmp_path, "slurm", TREE, [job(), job(60, cpu=8, node=2)], tree)["2"]) == [2, 3]


def test_a_json_platform_counts_resources_and_licences(tmp_path):
    platform = write_json(tmp_path / "site.json", {"classes": [{"count": 1, "cores": 8, "resources": {"fpga": 2}}],
                                                   "site": {"licences": {"solver": 1}}})
    asked = "gres/fpga=2", "license/solver=1", "gres/fpga=1", "license/solver=1", ""
    export = write_export(tmp_path, [job(cpu=1, tres=tres) for tres in asked])
    result = simulate(export, tmp_path / "out", "--platform", platform)
    assert result.starts_since_first_submission == {"1": 0, "2": 0, "3": 600, "4": 600, "5": 0}


def test_slurm_takes_the_least_loaded_node(tmp_path):
    assert nodes_of(replay(tmp_path, "slurm", TWO + MAIN + "LLN=YES", [job(cpu=1), job(60, cpu=1)])["2"]) == [1]


def test_slurm_takes_a_nice_job_later(tmp_path):
    rows = replay(tmp_path, "slurm", "PriorityWeightJobSize=1000;" + ONE, [job(), job(10, options="--nice=5"), job(20)])
    assert float(rows["3"]["finish_time"]) <= float(rows["2"]["starting_time"])


@pytest.mark.parametrize("setting, delay", [("", 121), ("AuthInfo=socket=/s,cred_expire=1000", 1001),
                                            ("SchedulerParameters=requeue_delay=500", 501)])
def test_the_delay_after_a_requeue(setting, delay, tmp_path):
    conf = f"{PREEMPTS};{setting};{ONE}{MAIN};PartitionName=b Nodes=n1 PriorityTier=2"
    rows = replay(tmp_path, "slurm", conf, [job(), job(100, 10, Partition="b")])
    assert 0 <= float(rows["1"]["starting_time"]) - EPOCH - 100 - delay <= 65


def test_each_part_lies_in_its_partition(tmp_path):
    rows = replay(tmp_path, "easy", TWO + ";PartitionName=main Nodes=n2;PartitionName=b Nodes=n1",
                  [job(JobID="1+0"), job(cpu=2, JobID="1+1", Partition="b")])
    assert [(nodes_of(row), len(cores_of(row))) for row in rows.values()] == [([1], 4), ([0], 2)]


def test_without_the_main_scheduler_backfill_starts_jobs(tmp_path):
    conf = "SchedulerParameters=sched_interval=-1,bf_interval=1000;" + TWO
    rows = replay(tmp_path, "slurm", conf, [job(), job(1000)])
    first, second = (float(row["starting_time"]) for row in rows.values())
    assert second - first == 1000 and first > EPOCH + 3


def test_a_job_that_still_ran_is_not_measured_and_counts_once(tmp_path):
    running = {"State": "RUNNING", "End": "Unknown"}
    rows = replay(tmp_path, "easy", TWO, [job(run=60, **running, JobID=1, TimelimitRaw=10), job(**running, JobID=2),
                                          job(JobID=1)])
    assert {name: (row["execution_time"], row["measured"]) for name, row in rows.items()} == {
        "1": ("600", "1"), "2": ("600", "0")}


def local_log(folder, rows, columns="Submit|Start|End|ElapsedRaw"):
    lines = [f"{number}|" + "|".join(f"2024-10-27T{cell}:00" if ":" in cell else cell for cell in row.split()) + "|60|1"
             for number, row in enumerate(rows, 1)]
    (folder / "local.sacct").write_text("\n".join([f"JobID|{columns}|TimelimitRaw|NCPUS", *lines, ""]))
    return folder / "local.sacct"


MIDNIGHT = 1729987200
ACROSS = ["01:00 01:00 01:50 3000", "02:30 02:30 02:10 2400", "02:15 02:15 02:45 1800", "03:30 03:30 03:40 600"]


@pytest.mark.parametrize("zone, first", [({}, 3600), ({"workload.time_zone": "Europe/Oslo"}, -3600)])
def test_the_hour_that_comes_twice(zone, first, tmp_path):
    rows = replay(tmp_path, "fcfs", ONE, local_log(tmp_path, ACROSS), **zone)
    assert [float(row["submission_time"]) - MIDNIGHT - first for row in rows.values()] == [0, 5400, 8100, 12600]


def test_a_zone_gives_run_times_across_the_change(tmp_path):
    log = local_log(tmp_path, ["02:30 02:30 02:10"], "Submit|Start|End")
    assert "workload.time_zone" in refusal("inspect", log)
    assert replay(tmp_path, "fcfs", ONE, log, **{"workload.time_zone": "Europe/Oslo"})["1"]["execution_time"] == "2400"
    assert "has no zone 'Oslo'" in refusal("inspect", log, "--set=workload.time_zone=Oslo")


def test_a_suspension_of_an_hour_is_no_change_of_the_clocks(tmp_path):
    log = local_log(tmp_path, ["01:00 01:00 05:00 10800", "00:00 00:00 06:00 21600", "07:00 07:00 07:10 600"])
    assert float(replay(tmp_path, "fcfs", ONE, log)["3"]["submission_time"]) == MIDNIGHT + 7 * 3600


def test_a_reservations_dates_are_in_the_logs_zone(tmp_path):
    rows = replay(tmp_path, "easy", ONE, [job(60)], reservation(0, 3600, ""), **{"workload.time_zone": "Europe/Oslo"})
    assert float(rows["1"]["starting_time"]) == EPOCH


def test_several_clusters(tmp_path):
    jobs = [job(JobID=1, Cluster="south"), job(10, JobID=1, Cluster="north"), job(20, JobID=2, Cluster="south")]
    assert "the clusters north, south" in refusal("inspect", write_export(tmp_path, jobs))
    assert "none is the platform's 'west'" in refusal("inspect", *arguments(tmp_path, "ClusterName=west;" + ONE, jobs))
    assert "unknown cluster 'east'" in refusal("inspect", tmp_path / "jobs.sacct", "--set=workload.cluster=east")
    assert list(replay(tmp_path, "easy", "ClusterName=north;" + ONE, jobs)) == ["1"]
    south = {"workload.cluster": "south"}
    assert list(replay(tmp_path, "easy", "ClusterName=north;" + ONE, jobs, **south)) == ["1", "2"]


def test_inspect_says_what_a_run_would(tmp_path):
    inputs = arguments(tmp_path, "SchedulerParameters=bf_busy_nodes,bf_window=0;" + ONE + MAIN + "MaxTime=5",
                       [job(), job(run=60, tres="license/solver=1")])
    said = egret("run", "--workload", *inputs, "--policy=slurm", "--out", tmp_path / "out").stderr
    facts = inspect(*inputs)
    assert [word for word in ("bf_busy_nodes", "bf_window=0", "license/solver")
            if word not in str(facts["notices"])] == []
    assert all((notice in said) != ("(a detail)" in notice) for notice in facts["notices"])
    assert list(facts["rejected"]) == ["limit of queue 'main': asks for more than 300 s"]
    assert "bf_busy_nodes" in str(inspect(tmp_path / "slurm.conf")["notices"])


def test_a_real_configuration_has_nothing_unmodelled(shared):
    assert "not modelled" not in str(inspect(shared / "sites/ub-hpc/production.conf").get("notices"))


def test_no_job_that_a_cluster_ran_is_refused_there(shared):
    folders = [*(ROOT / "tests/recordings").iterdir(), shared / "sites/ub-hpc", shared / "sites/ub-micro"]
    for folder in folders:
        files = {"associations": "associations.cfg", "qos": "qos.txt", "reservations": "reservations.txt"}
        flags = [f"--set=site.{key}={folder / name}" for key, name in files.items() if (folder / name).exists()]
        log = next(folder.glob("jobs.sacct*"))
        assert inspect(log, "--platform", folder / "slurm.conf", *flags)["rejected"] == {}, folder


def test_aligned_columns_that_begin_with_blanks(tmp_path):
    lines = (ROOT / "tests/forms/fixed-width.sacct").read_text().splitlines()
    first = ["   Account ", "---------- ", *["       lab "] * (len(lines) - 2)]
    (tmp_path / "all.sacct").write_text("".join(cell + line + "\n" for cell, line in zip(first, lines)))
    assert inspect(tmp_path / "all.sacct")["jobs"] == inspect(ROOT / "tests/forms/fixed-width.sacct")["jobs"]


def test_an_unusual_separator_is_named(tmp_path):
    (tmp_path / "log").write_text("1~ana~2024-03-04T08:00:00~600~4\n2~ana~2024-03-04T08:00:00~600~4\n")
    assert "workload.delimiter" in refusal("inspect", tmp_path / "log")


def test_a_table_of_gpu_jobs_in_microseconds(tmp_path):
    (tmp_path / "log.csv").write_text("job_id,num_gpu,submit_time,duration\n1,2,0,60\n2,8,5000000,60\n3,1,2e12,60\n")
    columns = json.loads(egret("inspect", tmp_path / "log.csv").stdout)["columns"]
    assert (columns["gpus"], columns["submit"]["unit"]) == ("num_gpu", "us")


@pytest.mark.parametrize("policy", ["easy", "conservative", "saf", "neuro-fuzzy", "neuro-fuzzy:trials", "slurm"])
@pytest.mark.parametrize("partition", ["", "MaxTime=600"])
def test_no_policy_sees_the_run_time_of_a_job_with_no_limit(policy, partition, tmp_path):
    draw = random.Random(1)
    jobs = [job(40 * number, draw.randint(20, 900), draw.randint(1, 4), User=draw.choice("ab"),
                TimelimitRaw=draw.choice(["", "UNLIMITED", "Partition_Limit", 60])) for number in range(120)]
    trials = {"policy.trials": "true"} if ":" in policy else {}
    run = lambda: replay(tmp_path, policy.split(":")[0], TWO + MAIN + partition, jobs, **trials)  # noqa: E731
    before, cut = run(), EPOCH + 4000
    for name, row in before.items():
        if float(row["finish_time"]) > cut:
            jobs[int(name) - 1] |= {"ElapsedRaw": int(row["execution_time"]) + draw.randint(1, 2000), "End": date(DAY)}
    early = lambda rows: {name: row["starting_time"] for name, row in rows.items()  # noqa: E731
                          if float(row["finish_time"]) < cut}
    assert 20 < len(early(before)) < 100 and early(run()) == early(before)


def random_job(draw, number):
    nodes = draw.choice([1, 1, 1, 2, 3])
    own = job(draw.randint(0, 60) + 30 * number, draw.randint(5, 400), nodes * draw.randint(1, 4), nodes,
              draw.choice(["", "", "", f"gres/fpga={nodes}", "license/solver=1", gpu(1, "a"), gpu(1, "b"), gpu(1)]),
              draw.choice([""] * 6 + ["--exclusive=user"] * 2 + [f"-d afterany:{draw.randint(1, number + 1)}"]),
              User=draw.choice("abc"), Partition=draw.choice(["main", "main", "b"]),
              TimelimitRaw=draw.choice([5, 7, 20]))
    if nodes > 1 and draw.random() < 0.4:  # It asked for cores alone.
        own["ReqTRES"] = own["ReqTRES"].replace(f"node={nodes}", "node=1")
    return own


def check_instant(running, has_fabrics):
    """Nodes 0 to 3 have four cores, and 4 and 5 have two."""
    on_node = {node: [] for node in range(6)}
    for own, row in running:
        shares = Counter(core // 4 if core < 16 else 4 + (core - 16) // 2 for core in cores_of(row))
        assert not has_fabrics or len({node // 3 for node in shares}) == 1
        for node, cores in shares.items():
            on_node[node].append((own, cores))
    for node, jobs in on_node.items():
        count = lambda text: sum(text in own["AllocTRES"] for own, _ in jobs)  # noqa: E731
        assert count("fpga") <= (1 if node < 4 else 0)
        assert sum(cores for own, cores in jobs if own["Partition"] == "b") <= 3
        assert not any("=user" in own["SubmitLine"] for own, _ in jobs) or len({own["User"] for own, _ in jobs}) == 1
    for kind in "ab":
        assert sum(f"gpu:{kind}" in own["AllocTRES"] for own, _ in running) <= 4
    assert sum("license" in own["AllocTRES"] for own, _ in running) <= 2
    cores = [core for _, row in running for core in cores_of(row)]
    assert len(cores) == len(set(cores))


def run_at_random(seed, folder):
    draw = random.Random(seed)
    jobs = [random_job(draw, number) for number in range(50)]
    has_fabrics = draw.random() < 0.4
    files = {"topology.conf": "SwitchName=s1 Nodes=n[1-3]\nSwitchName=s2 Nodes=n[4-6]" +
             ("" if has_fabrics else "\nSwitchName=top Switches=s[1-2]")}
    files |= draw.choice([{}, reservation(300, 900, "Flags=HOURLY", "n[2-3]"),
                          reservation(300, 900, "CoreCnt=3", "n[1-2]"),
                          reservation("now+6minutes", DAY, "Flags=TIME_FLOAT")])
    conf = "Licenses=solver:2;TopologyPlugin=topology/tree;NodeName=n[1-4] CPUs=4 Gres=fpga:1,gpu:a:1,gpu:b:1;" \
           "NodeName=n[5-6] CPUs=2" + MAIN + draw.choice(["", "OverTimeLimit=1"]) + \
           ";PartitionName=b Nodes=n[2-6] MaxCPUsPerNode=3 " + draw.choice(
               ["", "PriorityTier=2;" + PREEMPTS])
    settings = draw.choice([{}, {}, {"policy.trials": "true", "policy.trial_length": 30}, {"policy.depth": 3},
                            {"failures.node_mtbf": 20000, "failures.node_repair": 100}])
    rows = replay(folder, draw.choice([*POLICIES, *["conservative", "slurm", "easy"] * 3]), conf, jobs, files,
                  placement=draw.choice(["direct", "direct", "compact", "gradient"]), **settings)
    assert len(rows) > 25
    spans = [(float(row["starting_time"]), float(row["finish_time"]), jobs[int(name) - 1], row)
             for name, row in rows.items()]
    for start, _, own, _ in spans:
        check_instant([span[2:] for span in spans if span[0] <= start < span[1] - 1e-4], has_fabrics)
        before = own["SubmitLine"].partition("afterany:")[2].split(" ")[0]
        if before in rows and jobs[int(before) - 1]["Submit"] < own["Submit"]:
            assert start >= float(rows[before]["finish_time"]) - 1e-4


@pytest.mark.parametrize("seed", range(60))
def test_no_schedule_breaks_a_rule(seed, tmp_path):
    run_at_random(seed, tmp_path)
