"""A setting that nothing read gets one notice."""

import pytest

import egret as api
from support import ROOT, egret, write_json, write_swf
from sweeps import JOBS

UNREAD = "external.timeout=5"  # Only the policy 'external' reads it.
EXTERNAL = f"external:external.program={ROOT / 'examples/easy.py'}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_swf(tmp_path / "log.swf", JOBS, 4)
    return tmp_path


def unread(command, *more, **options):
    """What stands before each notice's "had no effect"."""
    lines = egret(*command.split(), *more, **options).stderr.splitlines()
    return [line.removeprefix("egret: ").split(" had no effect")[0] for line in lines if " had no effect" in line]


@pytest.mark.parametrize("command", [
    "run --workload log.swf --set workload.jobs=2 --out out",
    "compare --workload log.swf --policies fcfs,easy --set workload.jobs=2 --no-report --out out",
    "inspect log.swf --set workload.jobs=2 --json", "inspect torus.json --set platform.nodes=16",
    "train --workload demo.swf --set workload.jobs=200 --epochs 1 --no-plots --out m.json",
    "train --programs --platform hybrid.json --set programs.training_size=10 --out m.json",
    "model job-evaluation --estimate-coherence --workload demo.swf --set workload.jobs=50 --out m.json"])
def test_each_command_names_the_unread_setting_once_and_no_other(command):
    assert unread(command, "--set", UNREAD) == ["external.timeout"]


@pytest.mark.parametrize("flags, setting, reader", [
    ("--policy easy", "policy.patience=100", "--policy neuro-fuzzy"),
    ("--policy easy", "policy.priorities=priorities.json", "--policy fuzzy"),
    ("--policy neuro-fuzzy", "policy.evaluation=job-evaluation", "--policy fuzzy"),
    ("--policy easy", f"external.program={ROOT / 'examples/easy.py'}", "--policy external"),
    ("", "workload.estimate_noise=2", "--set workload.estimates=noisy"),
    ("--policy fcfs", "policy.hidden_share=0.5", "--policy easy"),
    ("", "platform.latency=1", "--placement gradient"),
    ("", "gradient.transport=latency", "--placement gradient")])
def test_a_setting_is_named_unless_something_reads_it(flags, setting, reader, home):
    write_json(home / "priorities.json", {})
    assert unread(f"run --workload log.swf --out out {flags}", "--set", setting) == [setting.partition("=")[0]]
    assert unread(f"run --workload log.swf --out out {reader}", "--set", setting) == []


@pytest.mark.parametrize("setting", ["policy.depth=2", "policy.starvation=100", "policy.predictor=last-two"])
def test_programs_do_not_read_the_settings_of_backfilling(setting):
    assert unread("run --workload random-programs.json --platform hybrid.json --policy neuro-fuzzy --out out",
                  "--set", setting) == [setting.partition("=")[0]]


def test_the_notice_says_what_would_use_it():
    done = egret("run", "--workload", "log.swf", "--out", "out", "--set", "workload.estimate_noise=2")
    assert "workload.estimates=noisy" in done.stderr


def test_a_repeat_names_what_was_set_and_not_the_defaults():
    unread(f"run --workload log.swf --set {UNREAD} --out first")
    assert unread("run --manifest first --out again") == ["external.timeout"]


def test_in_a_comparison_one_reader_is_enough_but_not_for_an_entrys_own():
    assert unread(f"compare --workload log.swf --set {UNREAD} --no-report --out out", "--policies",
                  f"fcfs,easy:external.timeout=9,{EXTERNAL}") == ["easy:external.timeout=9: external.timeout"]


def test_a_shared_setting_that_every_entry_overrides_is_named():
    assert unread("compare --workload log.swf --set workload.jobs=1 --policies easy:workload.jobs=2 --no-report "
                  "--out out") == ["workload.jobs"]


def test_a_run_that_failed_may_have_read_its_settings():
    assert unread("compare --workload log.swf --policies external,easy:external.timeout=9 --no-report --out out "
                  "--set external.program=/bin/false", status=3) == ["easy:external.timeout=9: external.timeout"]


def test_a_sweep_reports_once_at_its_end_however_it_was_made(home):
    spec = {"workload": "log.swf", "seed": [1, 2], "set": {"external.timeout": [5, 6], "workload.jobs": 2}}
    write_json(home / "spec.json", spec)
    assert unread("sweep spec.json --out out --shard 1/3") == []
    assert unread("sweep spec.json --out out --shard 2/3 --worker") == []
    assert unread("sweep spec.json --out out --shard 3/3") == ["external.timeout"]
    assert unread("sweep spec.json --out out") == unread("sweep spec.json --out out --slurm") == ["external.timeout"]
    reader = {"policy": "external", "seed": 1, "set": {"external.program": str(ROOT / "examples/easy.py")}}
    write_json(home / "spec.json", spec | {"cases": [{}, reader]})
    assert unread("sweep spec.json --out out") == []


def test_python_warns():
    with pytest.warns(UserWarning, match="external.timeout had no effect"):
        api.run("log.swf", set={"external.timeout": 5})
    with pytest.warns(UserWarning, match="external.timeout had no effect"):
        api.sweep({"workload": "log.swf", "set": {"external.timeout": 5}})
