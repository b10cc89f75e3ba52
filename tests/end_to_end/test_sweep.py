"""`egret sweep` on one machine."""

import resource
import shutil
import subprocess

import pytest

from support import PROGRAM, ROOT, egret, read_csv, refusal, wait_until, write_json, write_swf
from sweeps import JOBS, finished_runs, thousand_runs


@pytest.fixture
def sweep(tmp_path):
    """Runs a spec over log.swf into out/, and returns what was printed."""
    write_swf(tmp_path / "log.swf", JOBS, 4)

    def run(*flags, status=0, preexec_fn=None, **spec):
        file = write_json(tmp_path / "spec.json", {"workload": "log.swf", **spec})
        done = egret("sweep", file, "--out", tmp_path / "out", *flags, status=status, preexec_fn=preexec_fn)
        return done.stdout + done.stderr
    return run


def rows(tmp_path, *columns):
    return [tuple(row[column] for column in columns) for row in read_csv(tmp_path / "out/summary.csv")]


def test_lists_are_axes(sweep, tmp_path):
    sweep(policy=["fcfs", "easy"], set={"workload.jobs": [None, 2]})
    assert rows(tmp_path, "policy", "workload.jobs", "max_wait") == [
        ("fcfs", "", "200"), ("fcfs", "2", "100"), ("easy", "", "100"), ("easy", "2", "100")]


def test_cases_go_together_and_may_overlap(sweep, tmp_path):
    sweep(seed=7, cases=[{"policy": ["fcfs", "easy"]}, {"policy": "easy"},
                         {"set": {"workload.load": {"from": 0.1, "to": 0.3, "step": 0.1}}, "workload": "demo.swf"}])
    assert rows(tmp_path, "workload", "policy", "seed", "workload.load") == [
        ("log.swf", "fcfs", "7", ""), ("log.swf", "easy", "7", ""),
        *(("demo.swf", "easy", "7", load) for load in ("0.1", "0.2", "0.3"))]


def test_files_of_one_name_keep_their_folders(sweep, tmp_path):
    (tmp_path / "other").mkdir()
    write_swf(tmp_path / "other/log.swf", JOBS[:1], 4)
    sweep(workload=["log.swf", "other/log.swf"])
    assert rows(tmp_path, "workload", "jobs.read") == [("log.swf", "3"), ("other/log.swf", "1")]


@pytest.mark.parametrize("spec, expected", [
    ({"policy": ["easy", "esy"]}, "policy[1]: unknown policy 'esy'; did you mean 'easy'"),
    ({"policies": ["easy"]}, "did you mean 'policy'"),
    ({"workload": ["log.swf", "gone.swf"]}, "workload[1]"),
    ({"set": {"workload.lod": 1}}, "did you mean 'workload.load'"),
    ({"set": {"workload.jobs": [1, -1]}}, "set.workload.jobs[1]"),
    ({"seed": [1, 1.0]}, "stands twice"),
    ({"seed": []}, "the list is empty"),
    ({"seed": {"from": 1, "to": 1e12}}, "more than 10000000"),
    ({"seed": {"from": 1, "to": 9999}, "set": {"workload.jobs": {"from": 1, "to": 9999}}}, "more than 10000000 runs"),
    ({"report": {"x": "workload.load"}}, "report.x"),
    ({"policy": ["easy", "fcfs"], "report": {"baseline": "sjf"}}, "report.baseline"),
    ({"format_version": 2}, "upgrade")])
def test_a_bad_spec_is_refused_before_anything_runs(sweep, tmp_path, spec, expected):
    [line] = sweep(status=2, **spec).splitlines()
    assert "spec.json" in line and expected in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("key, good, name, text, expected", [
    ("workload", "log.swf", "bad.swf", "1 0 -1 many", "bad.swf:1"),
    ("platform", "hybrid.json", "bad.json", '{"classes": [{"count": -4}]}', "count")])
def test_a_dry_run_refuses_a_malformed_file(sweep, tmp_path, key, good, name, text, expected):
    (tmp_path / name).write_text(text)
    [line] = sweep("--dry-run", status=2, **{key: [good, name]}).splitlines()
    assert name in line and expected in line
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_refused(tmp_path):
    spec = write_json(tmp_path / "spec.json", {"workload": "demo.swf"})
    assert "not a sweep's folder" in refusal("sweep", spec, "--out", tmp_path)


def test_only_new_runs_are_made(sweep, tmp_path):
    assert "2 runs, 2 to do" in sweep("--dry-run", seed=[1, 2])
    assert not (tmp_path / "out").exists()
    sweep(seed=[1, 2])
    assert "3 runs, 1 to do" in sweep("--dry-run", seed=[1, 2, 3])
    assert "1 made now, 2 reused" in sweep(seed=[1, 2, 3], set={"output.jobs": True})
    shutil.copy(tmp_path / "log.swf", tmp_path / "copy.swf")
    assert "0 made now" in sweep(workload="copy.swf")
    write_swf(tmp_path / "log.swf", JOBS[:2], 4)
    assert "1 made now" in sweep()
    assert rows(tmp_path, "jobs.read") == [("2",)]


def test_files_that_an_input_names_are_part_of_a_run(sweep, tmp_path):
    write_json(tmp_path / "p.json", {"classes": [{"count": 4, "speed_file": "speed.txt"}]})
    for share, made in ((1, 1), (1, 0), (0.5, 1)):
        (tmp_path / "speed.txt").write_text(f"0 {share}\n")
        assert f"{made} made now" in sweep(platform="p.json")


def test_a_difference_in_lost_jobs_is_said(sweep, tmp_path):
    write_json(tmp_path / "p.json", {"classes": [{"count": 4}]})
    assert "differ in jobs rejected, from 0 (platform.nodes=4) to 2 (platform.nodes=2)." in sweep(
        platform="p.json", set={"platform.nodes": [3, 4, 2]})
    assert "runs differ" not in sweep(platform="p.json", policy=["fcfs", "easy"], set={"platform.nodes": 3})


def test_per_job_files_can_be_left_out(sweep, tmp_path):
    sweep(set={"output.jobs": [True, False]})
    assert [(tmp_path / "out" / folder / "jobs.csv").exists() for folder, in rows(tmp_path, "folder")] == [True, False]


def test_failures_are_recorded_and_tried_again(sweep, tmp_path):
    (tmp_path / "bad.swf").write_text("1 0 -1 many\n")
    assert "1 of 2 runs did not finish" in sweep(status=3, workload=["bad.swf", "log.swf"])
    failed, fine = rows(tmp_path, "status", "reason", "mean_wait")
    assert failed[0] == "failed" and "bad.swf:1" in failed[1] and failed[2] == "" and fine[:2] == ("ok", "")
    assert "1 made now, 1 reused" in sweep(status=3, workload=["bad.swf", "log.swf"])


def test_a_run_is_stopped_at_the_timeout_and_the_next_is_made(sweep, tmp_path):
    sweep("--timeout", 600)
    assert rows(tmp_path, "status") == [("ok",)]
    assert "2 of 2 runs did not finish" in sweep("--timeout", 0.2, "-j1", status=3, policy="external", seed=[1, 2],
                                                 set={"external.program": "/bin/sleep", "external.arguments": "60"})
    assert rows(tmp_path, "status", "reason") == [("timeout", "still running after 0.2 s; raise --timeout")] * 2


def test_a_run_is_not_kept_if_its_input_is_edited_meanwhile(sweep, tmp_path):
    example = (ROOT / "examples/easy.py").read_text()
    (tmp_path / "policy.py").write_text(f"open(__file__, 'a').write('# edited')\n{example}")
    assert "changed during the sweep" in sweep(status=3, policy="external", set={"external.program": "policy.py"})
    assert finished_runs(tmp_path / "out") == 0


def test_shards_add_up_to_the_sweep(sweep, tmp_path):
    seeds = {"from": 1, "to": 7}
    assert "Ran 3 runs" in sweep("--shard", "1/3", seed=seeds)
    assert "Ran 2 runs" in sweep("--shard", "3/3", seed=seeds)
    assert not (tmp_path / "out/summary.csv").exists()
    assert "Ran 2 runs" in sweep("--shard", "2/3", seed=seeds)
    assert rows(tmp_path, "seed", "status") == [(str(seed), "ok") for seed in range(1, 8)]
    assert "from 1 to N" in sweep("--shard", "0/3", status=2)


def test_an_earlier_summary_does_not_pass_for_that_of_shards_to_come(sweep, tmp_path):
    sweep()
    sweep("--shard", "1/2", seed=[2, 3])
    assert not (tmp_path / "out/summary.csv").exists()


def test_a_full_disk_leaves_no_run_that_looks_complete(sweep, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "cannot write" in sweep(workload="demo.swf", status=3, preexec_fn=fill_disk)
    assert not (tmp_path / "out/summary.csv").exists()
    assert not list((tmp_path / "out").rglob("jobs.csv")) and finished_runs(tmp_path / "out") == 0
    sweep(workload="demo.swf")
    assert rows(tmp_path, "status") == [("ok",)] and not list((tmp_path / "out/failures").iterdir())


@pytest.mark.slow
def test_a_sweep_that_is_killed_resumes_to_the_same_bytes(tmp_path):
    spec, expected = thousand_runs()
    out = tmp_path / "out"
    with subprocess.Popen([PROGRAM, "sweep", "--no-report", spec, "--out", out, "-j", "2"]) as first:
        wait_until(lambda: finished_runs(out) >= 500 or first.poll() is not None)
        first.kill()
    assert 500 <= finished_runs(out) < 1000 and not (out / "summary.csv").exists()
    egret("sweep", spec, "--out", out, "-j", "2")
    assert (out / "summary.csv").read_bytes() == expected
    assert not list((out / ".sweep/partial").iterdir())


@pytest.mark.parametrize("flags", [[], ["--shard", "1/1"]], ids=["taking turns", "racing"])
def test_two_sweeps_can_share_a_folder(sweep, tmp_path, flags):
    sweep(seed={"from": 1, "to": 40})
    command = [PROGRAM, "sweep", "--no-report", tmp_path / "spec.json", "--out", tmp_path / "shared", *flags]
    assert [process.wait() for process in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert (tmp_path / "shared/summary.csv").read_bytes() == (tmp_path / "out/summary.csv").read_bytes()
    assert len(list((tmp_path / "shared").rglob("jobs.csv"))) == 40
