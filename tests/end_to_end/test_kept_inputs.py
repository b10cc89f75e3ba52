"""A result keeps its small inputs, and never a log or a file of Slurm's."""

import shutil
from pathlib import Path

import pytest

from support import Result, egret, program_for, simulate, write_json, write_swf

JOBS = [dict(submit=0, run=100, cores=1, limit=100, user=1)] * 2


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """One node at half of its speed, on which the second job starts at 200 s."""
    monkeypatch.chdir(tmp_path)
    write_swf(Path("log.swf"), JOBS)
    Path("site/loads").mkdir(parents=True)
    Path("site/loads/half.txt").write_text("0 0.5\n")
    write_json(Path("site/platform.json"), {"classes": [{"count": 1, "speed_file": "loads/half.txt"}]})


def kept(folder):
    return sorted(file.name for file in Path(folder).glob("**/inputs/**/*") if file.is_file())


def repeated(folder, *flags):
    egret("run", "--manifest", folder, "--out", "again", *flags)
    return Result(Path("again")).starts["2"]


def test_a_run_repeats_after_its_inputs_have_changed_and_it_has_moved():
    egret("model", "job-classifier", "--export", "site/model.json")
    simulate("log.swf", Path("out"), "--platform=site/platform.json", "--policy=neuro-fuzzy",
             settings={"policy.model": "site/model.json"})
    assert kept("out") == ["half.txt", "model.json", "platform.json"]
    Path("site/loads/half.txt").write_text("0 1\n")
    assert (repeated("out"), repeated("out", "--allow-changed")) == (200, 100)
    shutil.rmtree("site")
    shutil.move("out", "moved")
    assert repeated("moved") == 200 and "too few cores were free" in egret("explain", "moved", 2).stdout


@pytest.mark.parametrize("command, runs", [
    ("compare --workload log.swf --platform site/platform.json --policies fcfs,easy --no-report", "*"),
    ("sweep spec.json", "runs/*")])
def test_a_comparison_or_a_sweep_and_its_baseline_keep_one_copy(command, runs):
    write_json(Path("spec.json"), {"workload": "log.swf", "platform": "site/platform.json", "policy": ["fcfs", "easy"]})
    egret(*command.split(), "--out", "out")
    egret("check", "baseline", "out", "--accept")
    shutil.rmtree("site")
    for folder in ("out", "baseline"):
        assert kept(folder) == ["half.txt", "platform.json"]
        assert [repeated(run) for run in Path(folder).glob(f"{runs}/manifest.json")] == [200, 200]


@pytest.mark.parametrize("command", ["run", "compare --no-report --policies easy"])
def test_a_new_result_takes_the_earlier_copies_away(command):
    egret(*command.split(), "--workload=log.swf", "--platform=site/platform.json", "--out=out")
    egret(*command.split(), "--workload=log.swf", "--out=out")
    assert not Path("out/inputs").exists()


def test_what_may_be_private_is_not_copied():
    Path("qos.txt").write_text("Name|Priority\nnormal|0\n")
    simulate("demo-site.sacct.gz", Path("out"), "--platform=demo-site.conf", "--policy=external",
             settings={"site.qos": "qos.txt", "workload.jobs": 5} | program_for("external"))
    assert not Path("out/inputs").exists()
