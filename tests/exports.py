"""Small exports and configurations of Slurm's, as a test spells them."""

from datetime import datetime, timedelta

from support import egret, program_for, read_csv

MONDAY = datetime(2024, 3, 4, 8)
EPOCH = 1709539200
COLUMNS = ("JobID User Partition QOS Constraints Submit Eligible Start End ElapsedRaw TimelimitRaw ReqTRES AllocTRES "
           "State Reservation Cluster JobName SubmitLine").split()


def date(seconds):
    return (MONDAY + timedelta(seconds=seconds)).isoformat()


def job(submit=0, run=600, cpu=4, node=1, tres="", options="", start=None, **cells):
    """Times are seconds after Monday at eight. It started at once, unless `start` says when it was eligible."""
    start = submit if start is None else start
    resources = f"cpu={cpu},node={node}" + (f",{tres}" if tres else "")
    return {"User": "ana", "Partition": "main", "Submit": date(submit), "Eligible": date(start), "Start": date(start),
            "End": date(start + run), "ElapsedRaw": run, "TimelimitRaw": -(-run // 60), "ReqTRES": resources,
            "AllocTRES": resources, "State": "COMPLETED", "SubmitLine": f"sbatch {options} job.sh"} | cells


def write_export(folder, jobs):
    rows = [COLUMNS, *([str(({"JobID": number} | own).get(name, "")) for name in COLUMNS]
                       for number, own in enumerate(jobs, 1))]
    (folder / "jobs.sacct").write_text("".join("|".join(row) + "\n" for row in rows))
    return folder / "jobs.sacct"


def arguments(folder, conf, jobs, files=None, **settings):
    """`conf` has semicolons for line ends, and gets a partition of all nodes if it has none. `files` maps a parameter,
    or a name with .conf, to a file's text."""
    lines = conf.split(";") + ([] if "PartitionName" in conf else ["PartitionName=main Nodes=ALL Default=YES"])
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    for name, text in (files or {}).items():
        (folder / name).write_text(text + "\n")
        settings |= {} if name.endswith(".conf") else {name: folder / name}
    log = write_export(folder, jobs) if isinstance(jobs, list) else jobs
    return [log, "--platform", folder / "slurm.conf", *(f"--set={key}={value}" for key, value in settings.items())]


def replay(folder, policy, *inputs, placement="direct", **settings):
    """The rows of jobs.csv by id."""
    egret("run", "--workload", *arguments(folder, *inputs, **settings | program_for(policy)), "--policy", policy,
          "--placement", placement, "--out", folder / "out", timeout=60)
    return {row["job_id"]: row for row in read_csv(folder / "out/jobs.csv")}
