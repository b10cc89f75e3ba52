"""A command that cannot write says so, and leaves the earlier result whole."""

import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, SAMPLES, egret, write_json, write_swf
from sweeps import JOBS

RUN = "run --workload log.swf --out out"
COMPARE = "compare --workload log.swf -j1 --out out"
SWEEP = "sweep spec.json -j1 --out out"
TRAIN = "train --workload long.swf --epochs 1 --out m.json"
PROGRAMS = "train --programs --platform nodes.json --set programs.training_size=10 --out m.json"
COHERENCE = "model job-evaluation --estimate-coherence --workload long.swf --out m.json --draw m.png"
# The commands that make the earlier result, and the one that replaces it.
CASES = {
    "run": [f"{RUN} --set output.swf=true", "plot out", f"{RUN} --policy fcfs"],
    "compare": [f"{COMPARE} --policies fcfs,sjf", f"{COMPARE} --policies easy,sjf"],
    "sweep again": [SWEEP, "plot out", SWEEP],
    "sweep wider": [SWEEP, "plot out", "sweep wider/spec.json -j1 --out out"],
    "shard": [SWEEP, "sweep wider/spec.json -j1 --out out --shard 1/2"],
    "accept": [RUN, "check base out --accept", f"{RUN} --policy fcfs", "check base out --accept"],
    "junit": [RUN, "check out out --junit a.xml", "check out out --tolerance cost=ignore --junit a.xml"],
    "reproduce": ["reproduce . --out out --accept", "check wider . --accept", "reproduce wider -j1 --out out --accept"],
    "train": [TRAIN, f"{TRAIN} --seed 2"],
    "train programs": [TRAIN, PROGRAMS],
    "model": [COHERENCE, f"{COHERENCE} --set workload.jobs=20"],
    "generate": ["generate --jobs 5 --out a.swf", "generate --jobs 900 --out a.swf"],
    "inspect": ["inspect log.swf --plot a.png"] * 2,
    "tune": ["tune tune.json --out out"] * 2,
    "plot": [RUN, "plot out", "plot out"]}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    (home / "wider").mkdir(parents=True)
    monkeypatch.chdir(home)
    write_swf(home / "log.swf", JOBS, 4)
    write_swf(home / "long.swf", [dict(submit=50 * n, run=20 + n * n % 90, cores=1 + n % 4) for n in range(40)], 4)
    write_json(home / "nodes.json", {"classes": [{"count": 2}]})
    write_json(home / "spec.json", {"workload": "log.swf"})
    write_json(home / "wider/spec.json", {"workload": "../log.swf", "policy": ["fcfs", "easy"]})
    write_json(home / "tune.json", {"workload": "long.swf", "search": {"policy.depth": {"from": 0, "to": 4}},
                                    "generations": 1, "population": 4, "training": {"windows": 1}})
    return home


@pytest.fixture(scope="module")
def full_disk(tmp_path_factory):
    library = tmp_path_factory.mktemp("full_disk") / "full_disk.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, SAMPLES / "full_disk.c", "-ldl"], check=True)
    return library


def files(folder):
    """Without the clock's time in a manifest."""
    return {str(path.relative_to(folder)): re.sub(rb'"wall_seconds.*', b"", path.read_bytes())
            for path in folder.rglob("*") if path.is_file()}


def is_whole(found, earlier):
    """A sweep may have added runs, which it keeps in order to resume."""
    return earlier == {name: data for name, data in found.items() if name in earlier or "/runs/" not in name}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_the_disk_fills_at_each_write(case, home, full_disk, monkeypatch):
    *before, command = CASES[case]
    monkeypatch.setenv("EGRET_PYTHON", str(SAMPLES / "quick_python"))
    for earlier_command in before:
        egret(*earlier_command.split())
    earlier = files(shutil.copytree(home, home.with_name("earlier")))
    counter = home.with_name("writes")

    def attempt(full_at):
        for entry in home.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(home.with_name("earlier"), home, dirs_exist_ok=True)
        counter.write_bytes(bytes(4))
        return subprocess.run([PROGRAM, *command.split()], capture_output=True, text=True, env=os.environ | {
            "LD_PRELOAD": str(full_disk), "WRITES": str(counter), "FULL_AT": str(full_at), "EDITION": "new"})

    assert attempt(10 ** 6).returncode == 0
    new, writes = files(home), int.from_bytes(counter.read_bytes(), "little")
    assert new != earlier or case == "sweep again"
    failures = 0
    for full_at in range(1, writes + 1):
        done = attempt(full_at)
        if done.returncode == 0:  # It found a way that needs no room.
            assert files(home) == new, full_at
            continue
        failures += 1
        assert done.returncode == 3 and done.stderr.startswith("egret: "), (full_at, done.stderr)
        assert "Results are in" not in done.stdout and is_whole(files(home), earlier), (full_at, done.stderr)
    assert failures > writes / 2


def size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("first, second", [
    (RUN, "run --workload demo.swf --out out"),
    (f"{COMPARE} --no-report", "compare --workload demo.swf --out out"),
    (SWEEP, "sweep wider/spec.json --out out"),
    ("generate --jobs 5 --out a.swf", "generate --out a.swf"),
    (f"{TRAIN} --no-plots", TRAIN), (RUN, "plot out")], ids=lambda command: command.split()[0])
def test_a_file_size_limit_gives_one_message(first, second, home):
    egret(*first.split())
    earlier = files(home)
    done = egret(*second.split(), status=3, preexec_fn=size_limit(4096))
    assert len(done.stderr.splitlines()) == 1 and "cannot write it (File too large)" in done.stderr
    assert "Results are in" not in done.stdout and files(home) == earlier


def test_a_tuning_whose_runs_cannot_be_written_keeps_the_earlier_one():
    egret("tune", "tune.json", "--out", "out")
    earlier = [Path("out", name).read_text() for name in ("tuned.json", "history.csv")]
    write_swf(Path("long.swf"), JOBS * 20, 4)
    done = subprocess.run([PROGRAM, "tune", "tune.json", "--out", "out"], capture_output=True, text=True,
                          preexec_fn=size_limit(4096))
    assert done.returncode == 3 and "cannot write it (File too large)" in done.stderr
    assert [Path("out", name).read_text() for name in ("tuned.json", "history.csv")] == earlier


@pytest.mark.parametrize("command", ["generate", "list", "inspect log.swf --json", "model job-classifier"])
def test_output_that_is_cut_short_is_a_failure(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3 and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("policies", ["external", "external,easy"])
def test_a_comparison_with_a_failed_run_replaces_no_finished_one(policies, home):
    failing = f"{COMPARE} --no-report --set external.program=/bin/false --policies {policies}".split()
    assert ("Results are in" in egret(*failing, status=3).stdout) == ("easy" in policies)
    egret(*COMPARE.split(), "--no-report", "--policies", "fcfs")
    earlier = files(home)
    done = egret(*failing, status=3)
    assert "the earlier result stays" in done.stderr and "Results are in" not in done.stdout
    assert files(home) == earlier
