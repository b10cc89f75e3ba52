"""`egret sweep --slurm` against a Slurm that the test starts on the loopback address."""

import contextlib
import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import egret, read_csv, wait_until, write_json, write_swf
from sweeps import JOBS, finished_runs, thousand_runs

pytestmark = pytest.mark.xdist_group("slurm")  # One Slurm for all.
DAEMON_PATH = os.environ["PATH"] + ":/usr/sbin"
CONFIGURATION = """
ClusterName=egret
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=4
NodeName={host} NodeAddr={address} CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def wait_for_empty_queue():
    wait_until(lambda: not ask("squeue", "--noheader"))


@contextlib.contextmanager
def daemon(name, *arguments):
    with subprocess.Popen([shutil.which(name, path=DAEMON_PATH), *arguments]) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module", autouse=True)
def slurm():
    if not all(shutil.which(name, path=DAEMON_PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch")):
        pytest.skip("needs the packages slurmctld, slurmd, slurm-client and munge")
    address = socket.gethostbyname(socket.gethostname())  # The daemons listen on this one.
    if not ipaddress.ip_address(address).is_loopback:
        pytest.skip("needs a host name that resolves to a loopback address")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))  # Short, for the sockets.
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], address=address, ports=free_ports(2), user=getpass.getuser(),
            folder=folder))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(folder / "slurm.conf"))
        stack.enter_context(daemon("munged", "--foreground", "--force", f"--socket={folder}/munge.socket",
                                   *(f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))))
        wait_until((folder / "munge.socket").exists)
        daemons = [stack.enter_context(daemon(name, "-D")) for name in ("slurmctld", "slurmd")]

        def is_ready():
            assert all(process.poll() is None for process in daemons), "a Slurm daemon has ended; see its output"
            return ask("sinfo", "--noheader", "--format=%t") == ["idle"]

        wait_until(is_ready)
        yield


@pytest.mark.slow
def test_a_thousand_runs_give_the_same_bytes_as_on_one_core(tmp_path):
    spec, expected = thousand_runs()
    command = ["sweep", spec, "--out", tmp_path / "out", "--slurm", "--chunk", "10"]
    assert "an array of 4 tasks" in egret(*command).stdout  # MaxArraySize allows no more.
    wait_for_empty_queue()
    assert "Submitted" not in egret(*command).stdout
    assert (tmp_path / "out/summary.csv").read_bytes() == expected


def test_only_lost_runs_are_submitted_again_and_names_stay_text(tmp_path):
    name = "a b'\"$(touch x)`touch y`;%j\n#SBATCH -n 9"
    write_swf(tmp_path / f"{name}.swf", JOBS, 4)
    spec = write_json(tmp_path / "spec.json", {"workload": f"{name}.swf", "seed": [1, 2, 3, 4]})
    out = tmp_path / name

    def sweep(*flags):
        profile = os.environ | {"SQUEUE_STATES": "RUNNING", "SQUEUE_NAMES": "other"}  # These would hide the held job.
        return egret("sweep", spec, "--out", out, "--slurm", *flags, cwd=tmp_path, env=profile).stdout

    assert "Submitted 4 runs" in sweep("--chunk", "2", "--sbatch=--hold", "--sbatch=--job-name=held")
    assert "Submitted" not in sweep() and not (out / "summary.csv").exists()
    first, second = ask("squeue", "--noheader", "--array", "--name=held", "--format=%i")
    ask("scancel", first)
    ask("scontrol", "release", second)
    wait_for_empty_queue()
    assert finished_runs(out) == 2
    assert "Submitted 2 runs" in sweep("--sbatch=--wait")
    assert [(row["workload"], row["status"]) for row in read_csv(out / "summary.csv")] == [(f"{name}.swf", "ok")] * 4
    assert "Ran 1 run" in (out / "slurm/2/0.log").read_text()
    assert {file.name for file in tmp_path.iterdir()} == {name, f"{name}.swf", "spec.json"}


def test_a_job_whose_id_sbatch_does_not_print_is_found_by_its_script(tmp_path):
    spec = write_json(tmp_path / "spec.json", {"workload": "demo.swf"})
    command = ["sweep", spec, "--out", tmp_path / "a b\nc", "--slurm", "--sbatch=--quiet", "--sbatch=--hold"]
    try:
        first, second = egret(*command).stdout, egret(*command).stdout
    finally:
        jobs = ask("squeue", "--noheader", "--format=%F")
        ask("scancel", *jobs)
    assert len(jobs) == 1 and f"as job {jobs[0]}," in first and "Submitted" not in second


@pytest.mark.slow
def test_a_tuning_gives_the_same_bytes_as_here(tmp_path):
    spec = write_json(tmp_path / "spec.json", {
        "workload": "demo.swf", "policy": "saf", "search": {"policy.starvation": {"from": 1e3, "to": 1e6}},
        "training": {"windows": 1}, "validation": {"windows": 1}, "generations": 1, "population": 4})
    egret("tune", spec, "--out", tmp_path / "here")
    egret("tune", spec, "--out", tmp_path / "there", "--slurm")
    assert (tmp_path / "there/training/slurm/2/0.log").exists()
    assert (tmp_path / "there/tuned.json").read_bytes() == (tmp_path / "here/tuned.json").read_bytes()


def test_options_that_sbatch_refuses_are_bad_usage(tmp_path):
    spec = write_json(tmp_path / "spec.json", {"workload": "demo.swf"})
    done = egret("sweep", spec, "--out", tmp_path / "out", "--slurm", "--sbatch=--partition=none", status=2)
    assert "invalid partition" in done.stderr.lower()
