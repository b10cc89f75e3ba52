"""`egret run`: its files, its metrics, its refusals and its manifest."""

import json
import math
import shutil

import pytest

from support import ROOT, egret, read_csv, refusal, simulate, write_json, write_swf

CASES = ROOT / "tests/cases"
BATSIM_COLUMNS = ("job_id workload_name submission_time requested_number_of_resources requested_time success "
                  "final_state starting_time execution_time finish_time waiting_time turnaround_time stretch "
                  "allocated_resources").split()
THREE_JOBS = [dict(submit=0, run=100, cores=4, limit=200, user=1), dict(submit=20, run=5, cores=1, limit=40, user=2),
              dict(submit=40, run=80, cores=2, limit=60, user=2)]


def test_metrics_of_a_small_run(tmp_path):
    """Waits are 0, 80 and 60, run times 100, 5 and 60 (killed), so slowdowns are 1, 8.5 and 2."""
    result = simulate(write_swf(tmp_path / "small.swf", THREE_JOBS, 4), tmp_path / "out")
    summary = result.summary
    assert summary["jobs"] == dict(read=3, completed=2, killed=1, rejected=0, skipped=0)
    assert (summary["max_wait"], summary["makespan"], summary["wait"]) == (80, 160, dict(p50=60, p90=80, p99=80))
    assert summary["bounded_slowdown"] == dict(p50=2, p90=8.5, p99=8.5, max=8.5)
    assert summary["fairness"] == pytest.approx(
        dict(users=(1 + 5.25) ** 2 / (2 * (1 + 5.25 ** 2)), wide_to_narrow=1.5 / 8.5))
    expected = dict(mean_wait=140 / 3, mean_bounded_slowdown=11.5 / 3, utilization=525 / 640, mean_turnaround=305 / 3,
                    area_weighted_response=(400 * 100 + 5 * 85 + 120 * 120) / 525, estimate_error=(1 + 2 + 0) / 3)
    assert {name: summary[name] for name in expected} == pytest.approx(expected)
    assert list(result.jobs[2].items())[:14] == list(zip(
        BATSIM_COLUMNS, "3 small 40 2 60 0 COMPLETED_WALLTIME_REACHED 100 60 160 60 120 2 1-2".split()))


def test_the_notes_of_the_cases_hold(tmp_path):
    def summary(case):
        return simulate(CASES / f"{case}.swf", tmp_path / case).summary

    assert (summary("late-origin")["makespan"], summary("late-origin")["utilization"]) == (11, 1)
    assert sum(summary("no-request")["repairs"].values()) == 2
    assert summary("killed-at-limit")["jobs"]["killed"] == 1
    assert summary("wider-than-machine")["jobs"]["rejected"] == 1
    assert read_csv(tmp_path / "wider-than-machine/dropped.csv") == [
        dict(job_id="1", line="4", outcome="rejected", reason="needs more cores than the machine has")]
    easy = simulate(CASES / "second-job-protected.swf", tmp_path / "easy")
    assert easy.starts == {"1": 0, "2": 100, "3": 303, "4": 3}
    zero = simulate(CASES / "zero-run-time.swf", tmp_path / "zero")
    assert all(math.isfinite(stretch) for stretch in zero.column("stretch").values())
    assert "null" not in json.dumps(zero.summary)


def test_a_job_is_submitted_its_think_time_after_its_predecessor(tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=100, cores=1),
                                           dict(submit=1, run=10, cores=1, after=1, think=7)], 4)
    result = simulate(log, tmp_path / "out", settings={"workload.dependencies": "true"})
    assert (result.starts, result.summary["max_wait"]) == ({"1": 0, "2": 107}, 0)


@pytest.mark.parametrize("policy, placement", [("easy", "direct"), ("neuro-fuzzy", "gradient")])
def test_the_same_inputs_and_seed_give_the_same_bytes(policy, placement, tmp_path):
    for out in "ab":
        simulate("demo.swf", tmp_path / out, "--platform", "heterogeneous.json", "--policy", policy, "--placement",
                 placement, "--seed", 5, settings={"workload.jobs": 500})
    for name in ("jobs.csv", "summary.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_manifest_repeats_a_run_and_notices_a_changed_input(tmp_path):
    log = shutil.copy(ROOT / "workloads/demo.swf", tmp_path / "mine.swf")
    simulate(log, tmp_path / "first", "--policy", "sjf", "--seed", 9,
             settings={"workload.jobs": 300, "workload.estimates": "noisy"})
    repeat = ("run", "--manifest", tmp_path / "first/manifest.json", "--out", tmp_path / "again")
    egret(*repeat)
    assert (tmp_path / "again/jobs.csv").read_bytes() == (tmp_path / "first/jobs.csv").read_bytes()
    log.write_text(log.read_text() + "; edited\n")
    assert "mine.swf: the workload has changed" in refusal(*repeat)
    assert "has changed" in egret(*repeat, "--allow-changed").stderr


def test_a_manifest_notices_a_change_in_a_file_that_an_input_names(tmp_path):
    (tmp_path / "speed.txt").write_text("0 1\n")
    platform = write_json(tmp_path / "platform.json", {"classes": [dict(count=4, speed_file="speed.txt")]})
    simulate(CASES / "no-request.swf", tmp_path / "first", "--platform", platform)
    (tmp_path / "speed.txt").write_text("0 0.5\n")
    shutil.rmtree(tmp_path / "first/inputs")
    assert "a file that it names has changed" in refusal("run", "--manifest", tmp_path / "first", "--out", tmp_path)


def test_a_second_run_replaces_its_own_files_and_no_others(tmp_path):
    log = write_swf(tmp_path / "log.swf", THREE_JOBS, 4)
    simulate(log, tmp_path)
    egret("run", "--workload", log, "--out", tmp_path, "--set", "output.jobs=false")
    assert {file.name for file in tmp_path.iterdir()} == {"log.swf", "summary.json", "cluster.json", "manifest.json"}


def test_a_summary_begun_during_the_run_equals_one_made_at_its_end(tmp_path):
    """Jobs are summarized early, thousands at a time, only where they are written."""
    log = tmp_path / "long.swf"
    egret("generate", "--jobs=50000", "--processors=100", "--load=0.7", "--out", log)
    for name, flag in (("early", "true"), ("late", "false")):
        egret("run", "--workload", log, "--out", tmp_path / name, "--set", f"output.jobs={flag}",
              "--set", "workload.warmup=100000", "--set", "platform.nodes=80")
    assert (tmp_path / "early/summary.json").read_bytes() == (tmp_path / "late/summary.json").read_bytes()
    rows = read_csv(tmp_path / "early/jobs.csv")
    counts = json.loads((tmp_path / "early/summary.json").read_text())["jobs"]
    assert counts["completed"] + counts["killed"] == len(rows) == 50000 - counts["rejected"]


@pytest.mark.parametrize("flags, message", [
    (["--policy", "esay"], "did you mean 'easy'"),
    (["--placement", "gradeint"], "did you mean 'gradient'"),
    (["--set", "workload.job=5"], "did you mean 'workload.jobs'"),
    (["--set", "policy.depth=1.5"], "policy.depth: expected a whole number"),
    (["--set", "policy.depth"], "KEY=VALUE"),
    (["--seed", "-1"], "--seed"),
    (["--platform", "nowhere.json"], "nowhere.json: cannot open it"),
])
def test_bad_usage_gets_one_line_and_leaves_no_folder(flags, message, tmp_path):
    assert message in refusal("run", "--workload", "demo.swf", "--out", tmp_path / "new/out", *flags)
    assert not list(tmp_path.iterdir())


def test_a_file_is_not_taken_for_the_result_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "this is a file" in refusal("run", "--workload", "demo.swf", "--out", tmp_path / "file/out")


def test_the_parameter_page_is_the_one_that_list_prints():
    assert egret("list", "parameters", "--markdown").stdout in (ROOT / "docs/parameters.md").read_text()


@pytest.mark.parametrize("text, seed", [("010", 10), ("08", 8), ("0x10", 16)])
def test_a_padded_seed_is_decimal(text, seed, tmp_path):
    simulate("demo.swf", tmp_path, "--seed", text, settings={"workload.jobs": 5})
    assert json.loads((tmp_path / "manifest.json").read_text())["seed"] == seed
