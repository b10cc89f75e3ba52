"""`egret generate`. With -s, the comparison with the published model's output prints its figures."""

import io
import json

import numpy as np
import pytest
from scipy.stats import ks_2samp

from support import ROOT, assert_row, egret, inspect, refusal

SUBMIT, RUN, SIZE, REQUEST, USER = 1, 3, 4, 8, 11


def generate(*flags):
    return np.loadtxt(io.StringIO(egret("generate", *flags).stdout), comments=";")


def test_the_demo_log_is_made_by_the_command_in_its_header():
    demo = (ROOT / "workloads/demo.swf").read_text()
    command = next(line for line in demo.splitlines() if line.startswith("; Note: egret")).split()[3:]
    assert egret(*command).stdout == demo
    assert egret(*command[:-1], 2).stdout.splitlines()[7:] != demo.splitlines()[7:]


@pytest.mark.parametrize("processors, load", [(1, 0.5), (3, 2), (100, 0.75), (100_000, 0.9)])
def test_any_machine_gets_the_load_asked_for(processors, load):
    jobs = generate("--jobs", 2000, "--processors", processors, "--load", load)
    assert 1 <= jobs[:, SIZE].min() and jobs[:, SIZE].max() <= processors
    assert np.all(np.diff(jobs[:, SUBMIT]) >= 0)
    assert jobs[:, SIZE] @ jobs[:, RUN] / (processors * np.ptp(jobs[:, SUBMIT])) == pytest.approx(load, rel=1e-4)


def test_users_repeat_themselves_and_ask_for_too_much():
    jobs = generate("--jobs", 5000)
    accuracy = jobs[:, RUN] / jobs[:, REQUEST]
    assert accuracy.max() <= 1 and accuracy.mean() < 0.4
    by_user = jobs[np.argsort(jobs[:, USER], kind="stable")]
    assert np.mean(by_user[1:, SIZE] == by_user[:-1, SIZE]) > 0.6
    assert np.mean(jobs[100:, SIZE] == jobs[:-100, SIZE]) < 0.2


@pytest.mark.parametrize("users", [0, 40])
def test_distributions_match_the_published_models_output(shared, users):
    published = np.loadtxt(shared / "traces/lublin-256.swf.gz", comments=";")
    ours = generate("--jobs", 100_000, "--processors", 256, "--users", users)
    figures = {"size": lambda jobs: jobs[:, SIZE], "run time": lambda jobs: jobs[:, RUN],
               "gap": lambda jobs: np.diff(jobs[:, SUBMIT]), "time of day": lambda jobs: jobs[:, SUBMIT] % 86400}
    distances = {name: ks_2samp(figure(ours), figure(published), method="asymp").statistic
                 for name, figure in figures.items()}
    assert_row("tests/README.md", *(f"{distance:.3f}" for distance in distances.values()))
    # Arrivals come in bursts: twenty stretches of 10,000 jobs of one generated log lay up to 0.06 from the whole.
    assert distances.pop("time of day") < 0.07
    assert max(distances.values()) < 0.025


def test_programs_can_be_generated_and_read(tmp_path):
    egret("generate", "--model", "programs", "--jobs", 3, "--out", tmp_path / "three.json")
    assert len(json.loads((tmp_path / "three.json").read_text())["programs"]) == 3
    assert inspect(tmp_path / "three.json")["format"] == "programs"


def test_bad_flags_leave_no_file(tmp_path):
    for flags in (["--load", "nan"], ["--jobs", 0], ["--model", "dublin"], ["--gap", 5]):
        assert flags[0].strip("-") in refusal("generate", *flags, "--out", tmp_path / "log.swf")
    assert not (tmp_path / "log.swf").exists()
