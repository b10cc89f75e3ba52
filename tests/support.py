"""Runs the built program and reads what it writes."""

import csv
import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
PROGRAM = Path(os.environ.setdefault("EGRET_PROGRAM", str(ROOT / "build/bin/egret")))
FAULTS, FORMS, SAMPLES = (ROOT / "tests" / name for name in ("faults", "forms", "samples"))
MARCH_4 = 1_709_510_400  # 2024-03-04T00:00 in UTC.
SEARCHES = ("extended-gradient", "plain-gradient", "random-choice", "sparrow")  # They have no central queue.
SAVING = ("las", "srtf", "gittins")
POLICIES = ("fcfs", "easy", "easy-sjbf", "easy-plus-plus", "conservative", "sjf", "saf", "wfp3", "f1", *SAVING,
            "fuzzy", "neuro-fuzzy", "slurm", "heft", "external", "agent", *SEARCHES, "all-knowing")  # Not `recorded`.


def egret(*arguments, status=0, timeout=600, with_report=False, **options):
    """Runs the program, checks its exit status and returns the finished process. A report takes seconds, so a sweep
    writes one only `with_report`."""
    arguments += ("--no-report",) * (arguments[:1] == ("sweep",) and not with_report)
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def refusal(*arguments, **options):
    """The one line with which the program refuses bad input."""
    lines = egret(*arguments, status=2, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


def inspect(*arguments, **options):
    return json.loads(egret("inspect", *arguments, "--json", **options).stdout)


def assert_row(page, *cells):
    """The page has a table in which these cells follow each other."""
    assert f"| {' | '.join(cells)} |" in (ROOT / page).read_text().replace("**", ""), cells


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "waited for 3 minutes"
        time.sleep(0.02)


def read_csv(file):
    with open(file, newline="", encoding="utf-8") as rows:
        return list(csv.DictReader(rows))


def write_json(file, value):
    file.write_text(json.dumps(value))
    return file


def write_swf(file, jobs, processors=None):
    """Each job is a dict of submit, run and cores, and optionally limit, memory (KB per core), user, queue, after."""
    lines = [f"; MaxProcs: {processors}"] if processors else []
    for number, job in enumerate(jobs, 1):
        limit, memory, user, queue, after = (job.get(key, -1) for key in ("limit", "memory", "user", "queue", "after"))
        lines.append(f"{number} {job['submit']} -1 {job['run']} {job['cores']} -1 -1 {job['cores']} {limit} {memory} 1 "
                     f"{user} -1 -1 {queue} -1 {after} {job.get('think', -1)}")
    file.write_text("\n".join(lines) + "\n")
    return file


def write_sacct(file, jobs):
    """Each job is a dict of submit, run, limit (whole minutes, in seconds), cores and nodes, and optionally memory
    (bytes in all), gpus, gpu_type, exclusive, features, account and qos."""
    lines = ["JobID|Submit|ElapsedRaw|TimelimitRaw|AllocTRES|Constraints|SubmitLine|Account|QOS"]
    for number, job in enumerate(jobs, 1):
        gpus = ":".join(filter(None, ["gres/gpu", job.get("gpu_type")]))
        resources = (f"cpu={job['cores']},mem={job.get('memory', 0) >> 20}M,node={job['nodes']},"
                     f"{gpus}={job.get('gpus', 0)}")
        lines.append("|".join(map(str, [
            number, job["submit"], job["run"], job["limit"] // 60, resources, job.get("features", ""),
            "sbatch" + " --exclusive" * job.get("exclusive", 0), job.get("account", ""), job.get("qos", "")])))
    file.write_text("\n".join(lines) + "\n")
    return file


def program_for(policy):
    """The setting that a policy needs to run."""
    name = {"external": "first_fit.py", "agent": "youngest.py"}.get(policy)
    return {"external.program": SAMPLES / name} if name else {}


class Result:
    """A folder written by `egret run`."""

    def __init__(self, folder):
        self.folder = folder
        self.summary = json.loads((folder / "summary.json").read_text())
        self.jobs = read_csv(folder / "jobs.csv")

    def column(self, name):
        return {job["job_id"]: float(job[name]) for job in self.jobs}

    @property
    def starts(self):
        return self.column("starting_time")

    @property
    def starts_since_first_submission(self):
        first = min(self.column("submission_time").values())
        return {job: start - first for job, start in self.starts.items()}

    @property
    def earlier_attempts(self):
        file = self.folder / "attempts.csv"
        return read_csv(file) if file.exists() else []


def simulate(workload, out, *flags, settings=None):
    assignments = [word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")]
    egret("run", "--workload", workload, "--out", out, *flags, *assignments)
    return Result(out)
