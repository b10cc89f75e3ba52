"""The Python package."""

import pandas as pd
import pytest

import egret
from support import egret as command, write_swf
from sweeps import JOBS


@pytest.fixture
def log(tmp_path):
    return write_swf(tmp_path / "=log.swf", JOBS, 4)


def test_the_package_loads_no_heavy_library_until_it_needs_one():
    code = "import sys, egret; print({'pandas', 'matplotlib', 'numpy'} & set(sys.modules))"
    assert command("python", "-c", code).stdout == "set()\n"


def test_run_returns_the_jobs_with_their_names_as_written(log):
    jobs = egret.run(log, policy="fcfs", set={"output.jobs": True})
    assert list(jobs.waiting_time) == [0, 100, 200] and set(jobs.workload_name) == {"=log"}
    assert jobs.attrs["summary"]["jobs.completed"] == 3
    with pytest.raises(egret.EgretError, match="did you mean 'easy'"):
        egret.run(log, policy="esy")


def test_sweep_takes_a_dict_and_load_gives_either_table(log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = egret.sweep({"workload": log.name, "policy": ["fcfs", "easy"], "seed": range(2)}, "out")
    assert list(table.max_wait) == [200, 200, 100, 100] and table.equals(egret.load("out"))
    assert egret.load("out", "jobs").groupby("policy").waiting_time.sum().to_dict() == {"easy": 200, "fcfs": 600}


def test_a_failed_run_of_a_sweep_is_a_row_and_a_warning(log):
    with pytest.warns(UserWarning, match="needs a program"):
        assert list(egret.sweep({"workload": log, "policy": ["easy", "external"]}).status) == ["ok", "failed"]


def test_frames_and_dicts_stand_for_files(tmp_path):
    frame = pd.DataFrame({"submit": [0, 0], "run_time": [100, 100], "cores": [2, 2], "limit": [100, 100]})
    small, large = ({"classes": [{"name": "n", "count": count, "speed": 1e9}]} for count in (2, 4))
    failure = {"failures.file": {"failures": [{"node": 0, "from": 0, "until": 7}]}}
    assert list(egret.run(frame, platform=small, set=failure).starting_time) == [7, 107]
    runs = egret.sweep({"workload": frame, "platform": [small, large], "seed": {"from": 1, "to": 2}}, tmp_path / "out")
    assert list(runs.max_wait) == [100, 100, 0, 0]
    assert egret.study.Study(egret.Results(tmp_path / "out")).means.runs.tolist() == [1, 1]  # The seeds are alike.
    tuned = egret.tune({"workload": "demo.swf", "policy": "saf", "generations": 1, "population": 4,
                        "search": {"policy.starvation": {"from": 1e4, "to": 1e6, "start": 1e4}}})
    assert 1e4 < tuned["set"]["policy.starvation"] <= 1e6
