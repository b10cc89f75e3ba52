"""Every file that a release wrote or read still opens, under every command that reads it.

Only figures that can be worked out by hand are pinned, and later releases may add columns and files.
"""

import json
import shutil
from pathlib import Path

import pytest

from egret import Results, load
from egret.study import Study
from installation import RELEASE
from support import Result, egret, read_csv, simulate, write_json

pytestmark = pytest.mark.usefixtures("released_study")

WRITTEN = Path("written")
RUNS = ["plain", "site", "gradient", "learned", "programs"]
TABLES = ["comparison", "sweep", "summary-baseline"]
FCFS = [1000, 1100, 1200, 1200]
FCFS_WAIT = (0 + 90 + 180 + 170) / 4
EASY = [1000, 1100, 1020, 1070]
EASY_WAIT = (0 + 90 + 0 + 40) / 4
# Job 3 is held until its user's first job ends. Job 2 loses a node at 1150, and is requeued behind job 3.
UNDER_RULES_AND_FAILURE = [1000, 1200, 1150, 1030]
# Twice 10 Gflop on one core and then 80 Gflop on four, at 1 Gflop/s.
PROGRAMS = [0, 10, 100, 110]


def starts(folder):
    return list(Result(Path(folder)).starts.values())


def waits(folder):
    return [float(row["mean_wait"]) for row in read_csv(Path(folder, "summary.csv")) if row["status"] == "ok"]


def repeat(name):
    """The inputs are no longer at their recorded paths, so they are looked for in the working folder."""
    shutil.copy(WRITTEN / "job-model.json", ".")
    egret("run", "--manifest", WRITTEN / name / "manifest.json", "--out", "again")
    return Path("again")


@pytest.mark.parametrize("name, expected", [
    ("plain", EASY), ("baseline", EASY), ("comparison/fcfs", FCFS), ("site", UNDER_RULES_AND_FAILURE),
    ("programs", PROGRAMS)])
def test_a_manifest_repeats_its_run(name, expected):
    assert starts(repeat(name)) == starts(WRITTEN / name) == expected
    corrected = ["--tolerance", "cost=0.201"] if name == "site" else []  # It left out the lost attempt: 4 x 50 s.
    egret("check", WRITTEN / name, "again", "--exact", *corrected)


@pytest.mark.parametrize("name", RUNS)
def test_a_repeated_run_has_every_file_column_and_metric(name):
    again = repeat(name)
    for file in (WRITTEN / name).iterdir():
        assert (again / file.name).is_file()
        if file.suffix == ".csv":
            old, new = (one.read_text().partition("\n")[0].split(",") for one in (file, again / file.name))
            assert [column for column in new if column in old] == old
    old, new = Results(WRITTEN / name).runs[0], Results(again).runs[0]
    assert set(old.summary) <= set(new.summary) and set(old.manifest) <= set(new.manifest)
    assert set(old.cluster["classes"][0]) <= set(new.cluster["classes"][0])
    assert list(old.jobs.job_id) == list(new.jobs.job_id)


@pytest.mark.parametrize("name", [*RUNS, "baseline", "comparison", "summary-baseline"])
def test_a_result_is_accepted_and_checked(name):
    egret("check", "accepted", WRITTEN / name, "--accept")
    egret("check", "accepted", WRITTEN / name, "--exact")
    egret("check", WRITTEN / name, "accepted", "--exact")
    assert list(load("accepted", "summary").mean_wait) == list(load(WRITTEN / name, "summary").mean_wait)


def test_a_baseline_finds_a_regression_and_takes_a_new_result():
    baseline = WRITTEN / "baseline"
    simulate("log.swf", Path("fcfs"), "--policy", "fcfs")
    assert "mean_wait" in egret("check", baseline, "fcfs", status=1).stdout
    shutil.copy("tolerances.json", baseline)  # It allows 80 s more than EASY's wait.
    egret("check", baseline, "fcfs")
    egret("check", baseline, "fcfs", "--tolerance", "mean_wait=77", status=1)
    egret("check", baseline, "fcfs", "--accept")
    assert starts(baseline) == FCFS and (baseline / "tolerances.json").is_file()


def test_a_new_comparison_is_checked_against_the_old_and_replaces_it():
    command = ["compare", "--workload", "log.swf", "--policies", "fcfs,easy:policy.depth=2", "--out"]
    egret(*command, "new", "--no-report")
    egret("check", WRITTEN / "comparison", "new", "--exact")
    egret("check", WRITTEN / "summary-baseline", "new", "--exact")
    egret("check", WRITTEN / "summary-baseline", "new", "--accept", "--summary-only")
    egret(*command, WRITTEN / "comparison", "--set", "workload.jobs=2")
    assert (waits("new"), waits(WRITTEN / "comparison")) == ([FCFS_WAIT, EASY_WAIT], [45, 45])


def test_a_new_run_replaces_an_old_one():
    simulate("log.swf", WRITTEN / "site", "--policy", "fcfs")
    assert starts(WRITTEN / "site") == FCFS and not (WRITTEN / "site/events.csv").exists()


def test_a_sweep_is_resumed_checked_and_widened():
    shutil.copytree(WRITTEN / "sweep", "resumed")
    assert "1 of 3 runs did not finish" in egret("sweep", "spec.json", "--out", "resumed", status=3).stderr
    assert waits("resumed") == [FCFS_WAIT, EASY_WAIT]

    spec = json.loads((WRITTEN / "sweep/sweep.json").read_text())
    spec["cases"] = [{"policy": ["fcfs", "easy", "conservative"]}]
    egret("sweep", write_json(Path("wider.json"), spec), "--out", "resumed")
    assert waits("resumed") == [FCFS_WAIT, EASY_WAIT, EASY_WAIT]
    egret("check", "resumed", WRITTEN / "sweep", status=1)  # One run is missing, and another failed.
    for folder in (WRITTEN / "sweep/runs").iterdir():
        egret("run", "--manifest", folder / "manifest.json", "--out", folder.name)
        egret("check", folder, folder.name, "--exact")


@pytest.mark.parametrize("name, shown", [
    ("site", "Occupation"), ("gradient", "gradient.messages"), ("programs", "programs.mean_turnaround"),
    ("comparison", "easy:policy.depth=2"), ("sweep", "silent.py"), ("summary-baseline", "fcfs")])
@pytest.mark.slow
def test_a_result_is_plotted(name, shown):
    egret("plot", WRITTEN / name, "--format", "csv")
    report = (WRITTEN / name / "report.html").read_text()
    assert shown in report and "base64,iVBOR" in report and list((WRITTEN / name / "plots").glob("*.csv"))


def test_the_report_of_a_result_names_its_nodes(browser):
    import browsers

    egret("plot", WRITTEN / "site")
    browsers.open_explorer(browser, (WRITTEN / "site/report.html").resolve())
    assert browser.find_element("css selector", "#occupation ul").text.split()[::2] == [f"node-{n}" for n in range(4)]


@pytest.mark.parametrize("name, job, said", [
    ("plain", "2", "waited 1 min 30 s"), ("plain", "5", "rejected"), ("plain", "6", "skipped"),
    ("site", "3", "1 min 20 s"), ("gradient", "2", "waited 1 min 30 s"), ("learned", "3", "under neuro-fuzzy"),
    ("programs", "second/solve", "at 110 s"), ("comparison/fcfs", "3", "waited 3 min")])
def test_a_job_is_explained(name, job, said):
    shutil.copy(WRITTEN / "job-model.json", ".")
    assert said in egret("explain", WRITTEN / name, job).stdout


@pytest.mark.parametrize("name, time, said", [
    ("plain", 1015, "3 of 4 cores busy"), ("site", 1155, "down"), ("gradient", 1025, "4 of 4 cores busy"),
    ("programs", 105, "1 of 4 cores busy")])
def test_a_run_is_monitored(name, time, said):
    assert said in egret("monitor", WRITTEN / name, "--at", time).stdout


def test_python_loads_every_kind():
    assert [len(load(WRITTEN / name)) for name in RUNS] == [4] * 5
    jobs = load(WRITTEN / "plain")
    assert list(jobs.starting_time) == EASY and jobs.attrs["summary"]["mean_wait"] == EASY_WAIT
    for name in TABLES:
        assert list(load(WRITTEN / name).mean_wait.dropna()) == [FCFS_WAIT, EASY_WAIT]
    for name in ("comparison", "sweep"):
        assert list(load(WRITTEN / name, "jobs").starting_time) == FCFS + EASY

    sweep = Results(WRITTEN / "sweep")
    study = Study(sweep, **sweep.study_options)
    assert {"panel", "x", "series", "runs", "mean", "low", "high", "max_wait"} <= set(study.means)
    assert {"panel", "x", "series", "pairs", "change (%)", "low", "high", "verdict"} <= set(study.comparisons)
    assert list(study.comparisons.difference) == [EASY_WAIT - FCFS_WAIT]


@pytest.mark.parametrize("file, said", [
    ("job-model.json", "urgency"), ("resource-model.json", "Classifier 'cost'"),
    ("evaluation.json", "run_time = med(evidence, request; 0.5)")])
def test_a_model_is_printed(file, said):
    assert said in egret("model", WRITTEN / file).stdout


def test_a_job_model_is_trained_further():
    egret("train", "--workload", WRITTEN / "generated.swf", "--set", f"policy.model={WRITTEN}/job-model.json",
          "--epochs", "1", "--no-plots", "--out", "further.json")
    assert [record["workload"] for record in json.loads(Path("further.json").read_text())["trained_on"]] == [
        "generated.swf"] * 2


@pytest.mark.parametrize("workload, policy, settings, jobs", [
    ("log.swf", "fuzzy", {"policy.evaluation": WRITTEN / "evaluation.json", "policy.priorities": "priorities.json"}, 4),
    ("programs.json", "neuro-fuzzy", {"programs.model": WRITTEN / "resource-model.json"}, 4),
    ("log.swf", "easy", {"workload.programs": "program-map.json"}, 5),
    ("program.json", "easy", {}, 2), (WRITTEN / "generated.swf", "easy", {}, 40)])
def test_an_input_is_run(workload, policy, settings, jobs):
    result = simulate(workload, Path("out"), "--platform", "platform.json", "--policy", policy, settings=settings)
    assert len(result.jobs) == jobs


@pytest.mark.parametrize("workload, count", [("random-programs.json", 3), (WRITTEN / "generated-programs.json", 1)])
def test_generated_programs_are_run(workload, count):
    assert simulate(workload, Path("out"), "--platform", "hybrid.json").summary["programs"]["completed"] == count


def test_a_written_schedule_is_a_workload():
    assert list(simulate(WRITTEN / "plain/schedule.swf", Path("out")).starts.values()) == EASY


@pytest.mark.parametrize("program, expected", [("protocol.py", [1005, 1105, 1205, 1205]), ("policy.py", FCFS)])
def test_an_external_policy_is_understood(program, expected):
    simulate("log.swf", Path("out"), "--policy", "external", settings={"external.program": program})
    assert starts("out") == expected


def test_a_run_on_a_bundled_platform_that_has_since_changed_repeats():
    egret("run", "--manifest", RELEASE / "first-on-hybrid", "--out", "again")
    assert starts("again") == starts(RELEASE / "first-on-hybrid")
    assert Result(Path("again")).summary["cost"] == Result(RELEASE / "first-on-hybrid").summary["cost"]


@pytest.fixture
def later():
    """What commit 7eba1db wrote."""
    for name in ("classifier.json", "mapping.json"):
        shutil.copy(RELEASE / "later" / name, ".")
    return Path(shutil.copytree(RELEASE / "later", "later"))


@pytest.mark.parametrize("name", ["table", "learned", "network", "power", "slurm", "comparison/easy"])
def test_a_later_run_repeats_and_is_read(name, later):
    egret("run", "--manifest", later / name, "--out", "again")
    assert starts("again") == starts(later / name) == list(load(later / name).starting_time)
    assert set(Results(later / name).runs[0].summary) <= set(Results("again").runs[0].summary)
    egret("check", later / name, "again", "--tolerance=*=ignore", "--tolerance=max_wait=0", "--exact")
    assert "Note:" not in egret("explain", later / name, Result(later / name).jobs[-1]["job_id"]).stdout


def test_later_plots_are_replaced_by_their_list(later):
    egret("plot", later / "comparison", "--format", "md")
    assert {file.suffix for file in (later / "comparison/plots").iterdir()} == {".md", ".json"}


def test_a_later_tuning_stands_for_its_policy_and_its_spec_runs(later):
    assert simulate("log.swf", Path("out"), "--policy", later / "tuned.json").summary["policy"] == "saf"
    egret("tune", "tuning.json", "--out", "tuning")
    assert Path("tuning/history.csv").read_text() == (later / "history.csv").read_text()
