"""Accounting logs as sites export them, and the schedule that they record."""

import json
import statistics

import pandas as pd
import pytest

import egret as package
from support import (FAULTS, FORMS, SAMPLES, SHARED, Result, egret, inspect, read_csv, refusal, simulate, write_json,
                     write_swf)

EXPORTS = SHARED / "sites/exports"
NODES = {"classes": [{"count": 8, "cores": 16, "memory": "128000MiB", "accelerators": 4, "features": ["fast"]}]}


@pytest.mark.parametrize("name, nodes, starts", [
    ("requeued", 4, {"1": 0, "2": 600, "2#2": 720}), ("overlap", 4, {"1": 0, "2": 600}),
    ("multiline", 4, {"1": 0, "2": 5}), ("delimiter", 4, {"1": 0, "2": 5}),
    ("het", 128, {"11": 0, "12+0": 100, "12+1": 100})])
def test_the_starts_of_unusual_records(name, nodes, starts, tmp_path):
    result = simulate(FAULTS / f"{name}.sacct", tmp_path / "out", settings={"platform.nodes": nodes})
    assert result.starts_since_first_submission == starts
    assert result.summary["jobs"]["skipped"] == (name == "overlap")


def test_suspension_is_not_run_time_and_an_unset_memory_is_no_request(tmp_path):
    assert simulate(FAULTS / "suspended-no-elapsed.sacct", tmp_path / "a").column("execution_time") == {"1": 120}
    assert simulate(FAULTS / "reqmem-unset.sacct", tmp_path / "b").column("memory_per_core") == {"1": 0}


def write_log(file, *rows, columns="JobID|Submit|Start|ElapsedRaw|TimelimitRaw|NCPUS|NNodes|SubmitLine"):
    file.write_text("\n".join([columns, *rows]) + "\n")
    return file


@pytest.mark.parametrize("flags", [["--policy=fcfs"], ["--policy=conservative"], ["--policy=neuro-fuzzy"],
                                   ["--placement=gradient"], ["--policy=extended-gradient"]])
def test_parts_start_together_on_cores_of_their_own(flags, tmp_path):
    log = write_log(tmp_path / "log", "1|0|0|100|2|16|1|", "2+0|5|100|50|2|96|6|", "2+1|5|100|60|2|32|2|")
    result = simulate(log, tmp_path / "out", "--platform", write_json(tmp_path / "nodes.json", NODES), *flags)
    assert result.starts["2+0"] == result.starts["2+1"] >= 100
    assert [(job["allocated_resources"], job["execution_time"], job["requested_number_of_resources"])
            for job in result.jobs[1:]] == [("0-95", "50", "96"), ("96-127", "60", "32")]


def test_parts_that_never_fit_together_are_all_rejected(tmp_path):
    log = write_log(tmp_path / "log", "1|0|0|9|2|1|1|", "2+0|5|5|50|2|3|1|", "2+1|5|5|60|2|3|1|", "2+2|5|5|9|2|1|1|")
    assert simulate(log, tmp_path / "out", settings={"platform.nodes": 4}).summary["jobs"]["rejected"] == 3


def test_an_array_keeps_its_throttle(tmp_path):
    tasks = (f"5_{task}|0|0|{run}|2|1|1|sbatch --array=0-3%2 x" for task, run in enumerate([100, 10, 10, 10]))
    result = simulate(write_log(tmp_path / "log", *tasks), tmp_path / "out", settings={"platform.nodes": 4})
    assert list(result.starts.values()) == [0, 0, 10, 20]


def test_a_little_past_the_limit_is_not_a_kill(tmp_path):
    log = write_log(tmp_path / "log", "1|0|0|80|1|1|1|", "2|0|80|361|1|1|1|")
    result = simulate(log, tmp_path / "out")
    assert result.column("success") == {"1": 1, "2": 0} and result.starts == {"1": 0, "2": 60}
    assert simulate(log, tmp_path / "strict", settings={"workload.grace": 0}).summary["jobs"]["killed"] == 2


def test_attempts_stay_linked_in_a_resampled_log(tmp_path):
    result = simulate(FAULTS / "requeued.sacct", tmp_path / "out", settings={"workload.resample_weeks": 2})
    assert list(result.starts_since_first_submission.values()) == [0, 600, 720, 604800, 605400, 605520]
    assert "recorded" not in result.summary


def test_the_lead_in_of_an_export_is_not_load_and_not_measured(tmp_path):
    start = 1704067200
    log = write_log(tmp_path / "log", f"1|{start - 30 * 86400}|{start}|60|10|1|1|",
                    *(f"{hour + 2}|{start + 3600 * hour}|{start + 3600 * hour}|3000|60|128|4|" for hour in range(240)))
    facts = inspect(log, "--platform", FAULTS / "four-nodes.json")
    assert facts["offered_load"] == pytest.approx(239 * 3000 / (238 * 3600))
    assert any("lead-in of 30.0 days" in notice for notice in facts["notices"])
    result = simulate(log, tmp_path / "out", "--platform", FAULTS / "four-nodes.json", "--policy=recorded")
    assert result.summary["mean_wait"] == result.summary["recorded"]["mean_wait"] == 0
    assert [job["measured"] for job in result.jobs[:3]] == ["0", "0", "1"]


def test_a_complete_log_that_begins_quietly_has_no_lead_in(tmp_path):
    """Of 27 jobs only the second waits, from 10 s until the first ends at 30,000 s."""
    result = simulate(FAULTS / "complete.sacct", tmp_path / "out")
    assert result.summary["mean_wait"] == pytest.approx(29990 / 27)


@pytest.mark.parametrize("early, ids, has_lead_in", [
    (["1|0|0|30000"], range(500, 530), True), (["1|0|25000|5000"], range(2, 32), True),
    (["1|0|0|30000"], range(4, 34), False), (["10|0|0|30000"], range(20, 320, 10), False),
    (["1|0|0|30000", *(f"{job}|9|None|0" for job in range(2, 500))], range(500, 530), False),
    (["1|0|0|40000", "2|0|25000|5000"], range(3, 33), False)],
    ids=["missing ids", "a wait on an empty machine", "a few refused submissions", "ids in steps",
         "jobs that never started", "a wait behind a job that still runs"])
def test_a_lead_in_takes_a_trace_of_missing_jobs(early, ids, has_lead_in, tmp_path):
    def state(row):
        return "RUNNING" if "40000" in row else "CANCELLED" if "None" in row else "COMPLETED"

    rows = [*early, *(f"{job}|{31000 + 20 * n}|{31000 + 20 * n}|10" for n, job in enumerate(ids))]
    log = write_log(tmp_path / "log", *(f"{row}|1|{state(row)}" for row in rows),
                    columns="JobID|Submit|Start|ElapsedRaw|NCPUS|State")
    assert any("lead-in" in notice for notice in inspect(log)["notices"]) == has_lead_in


def as_recorded(log, folder, **settings):
    """Rows by job and start, since an export without --duplicates has only the last attempts."""
    platform = write_json(folder.with_suffix(".json"), NODES)
    result = simulate(log, folder, "--policy=recorded", "--platform", platform, settings=settings)
    shapes = {row.pop("job_id"): row for row in read_csv(folder / "shapes.csv")}
    return {(job["job_id"].partition("#")[0], job["starting_time"]): job | shapes[job["job_id"]] for job in result.jobs}


BASICS = ["execution_time", "requested_number_of_resources", "requested_time", "user"]
RESOURCES = ["memory_per_core", "gpus", "nodes", "account"]
EVERYTHING = [*BASICS, *RESOURCES, "submission_time", "partition", "qos", "features"]


@pytest.mark.parametrize("form, jobs, columns", [
    ("jobs.json", 29, EVERYTHING), ("all.sacct", 24, EVERYTHING), ("comma-tres.sacct", 24, EVERYTHING),
    ("iso-steps-tres.sacct", 24, BASICS + RESOURCES), ("fixed-width.sacct", 24, BASICS),
    *((f"{name}.sacct", 24, [*BASICS, "partition"]) for name in ("iso-steps", "comma", "trailing-bar", "no-header"))])
def test_every_form_gives_the_jobs_of_the_reference(form, jobs, columns, tmp_path):
    header = (FORMS / "comma.sacct").read_text().partition("\n")[0]
    settings = {"workload.columns": header} if form == "no-header.sacct" else {}
    reference = as_recorded(FORMS / "reference.sacct", tmp_path / "reference")
    found = as_recorded(FORMS / form, tmp_path / "form", **settings)
    assert len(reference) == 29 and len(found) == jobs
    for key, job in found.items():
        if reference[key]["partition"] in job["partition"].split(","):  # Only SubmitLine has all that it named.
            job["partition"] = reference[key]["partition"]
        assert [job[name] for name in columns] == [reference[key][name] for name in columns], key


def test_forms_that_lack_something_say_what():
    assert "Submit and ElapsedRaw are missing" in refusal("inspect", FORMS / "default-columns.sacct")
    assert "workload.columns" in refusal("inspect", FORMS / "no-header.sacct")
    assert "Partition is cut short" in egret("inspect", FORMS / "fixed-width.sacct").stdout
    facts = inspect(FORMS / "unfinished.sacct")
    assert {reason: found["count"] for reason, found in facts["skipped"].items()} == {"never started": 3}
    assert facts["repaired"]["still running, run for its elapsed time and not measured"] == 3


def test_the_recorded_schedule_is_an_ordinary_result(tmp_path):
    log = write_log(tmp_path / "log", "1|0|10|100|2|3|1|", "2|0|50|100|2|2|1|", "3|0|170|100|2|1|1|")
    done = egret("compare", "--workload", log, "--set=platform.nodes=4", "--policies=recorded,easy",
                 "--out", tmp_path / "out")
    recorded, easy = Result(tmp_path / "out/recorded"), Result(tmp_path / "out/easy")
    assert recorded.starts == easy.column("recorded_start") == {"1": 10, "2": 50, "3": 170}
    assert [job["allocated_resources"] for job in recorded.jobs] == ["0-2", "0 3", "0"]
    assert "more running at once than this platform holds: 1" in done.stderr
    assert easy.summary["recorded"] == pytest.approx({
        "jobs": 3, "mean_wait": 230 / 3, "wait_ratio": 100 / 230,
        "correlation": statistics.correlation([10, 50, 170], [0, 100, 0])})
    report = (tmp_path / "out/report.html").read_text()
    assert "Under easy, the mean wait is 0.43 of the recorded one" in report and "disagrees" not in report
    assert report.index("<h2>Against the record") > report.index("<h2>")
    assert "2 running" in egret("monitor", tmp_path / "out/recorded", "--at=60").stdout


def test_the_report_takes_a_recorded_wait_from_the_logged_submission(tmp_path):
    simulate(FAULTS / "requeued.sacct", tmp_path / "out", settings={"platform.nodes": 4})
    egret("plot", tmp_path / "out", "--out", tmp_path / "plots")
    assert read_csv(tmp_path / "plots/record.csv")[0]["Recorded (s)"] == "0.0"


def test_a_policy_is_blind_to_the_record(tmp_path):
    def starts(waits, folder):
        rows = (f"{job + 1}|{job}|{job + wait}|{40 + 37 * job % 90}|3|{1 + job % 4}|1|"
                for job, wait in enumerate(waits))
        return simulate(write_log(tmp_path / "log", *rows), tmp_path / folder, "--policy=neuro-fuzzy").starts

    assert starts([0] * 30, "a") == starts(range(3000, 0, -100), "b")


def test_recorded_needs_a_record(tmp_path):
    log = write_swf(tmp_path / "log.swf", [{"submit": 0, "run": 5, "cores": 1}])
    assert "needs the log's own starts" in refusal("run", "--workload", log, "--policy=recorded",
                                                   "--out", tmp_path / "out")


def test_inspect_proposes_a_mapping_and_run_asks_for_one(tmp_path):
    table = SAMPLES / "sample.csv"
    assert "'egret inspect' proposes a mapping" in refusal("run", "--workload", table, "--out", tmp_path / "out")
    proposal = json.loads(egret("inspect", table).stdout)
    assert proposal["columns"]["limit"]["unit"] == "min" and "guess" in proposal["columns"]["limit"]["note"]
    mapping = write_json(tmp_path / "map.json", proposal)
    result = simulate(table, tmp_path / "out", settings={"workload.mapping": mapping})
    assert result.column("requested_time") == {"7": 3600, "8": 7200}


@pytest.mark.filterwarnings("ignore:a table does not give")
def test_a_frame_is_a_workload():
    frame = pd.DataFrame({"submit": pd.to_datetime([0, 10], unit="s", utc=True), "cores": [2.0, 2.0],
                          "run_time": pd.to_timedelta([86400, 30.5], unit="s"), "limit": [90000, 60],
                          "user": ["=a", None]})
    jobs = package.run(frame)
    assert list(jobs.finish_time) == [86400, 86430.5] and jobs.user[0] == "=a"
    with pytest.warns(UserWarning, match="columns minutes are not used"):
        package.run(frame.assign(minutes=1))
    mapping = {"columns": {"submit": "submit", "cores": "cores", "run_time": {"column": "minutes", "unit": "min"}}}
    with pytest.warns(UserWarning, match="no time limit"):
        assert list(package.run(frame.assign(minutes=2), mapping=mapping).finish_time) == [120, 240]


def columns_of(name):
    line, = (line for line in (SHARED / "sites/README.md").read_text().splitlines() if line.startswith(f"    {name} "))
    return line.split()[1]


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("name, key, count", [
    ("xdmod-phillips.log.gz", "records", 4285), ("xdmod-phillips.log.gz", "jobs", 4285 - 239),
    ("sonar-sacct.txt", "jobs", 55 + 32),  # Those that had ended, and those that were still running.
    ("eagle-sample.csv.gz", "jobs", 1000), ("graham-2021.csv.gz", "jobs", 5392), ("des-2020.csv.gz", "records", 58067),
    ("iu-mason-2017.pbs.gz", "jobs", 16221)])
def test_real_exports_load(name, key, count, tmp_path):
    flags = []
    if name.startswith(("xdmod", "sonar")):
        flags = [f"--set=workload.columns={columns_of(name.partition('-')[0])}"]
    elif ".csv" in name:
        (tmp_path / "mapping.json").write_text(egret("inspect", EXPORTS / name).stdout)
        flags = [f"--set=workload.mapping={tmp_path / 'mapping.json'}"]
    facts = inspect(EXPORTS / name, *flags)
    assert facts[key] == count
    # These three were cut by the time at which jobs end: most of their early ids are missing.
    assert any("lead-in" in notice for notice in facts["notices"]) == name.startswith(("xdmod", "sonar", "iu-mason"))


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("log, wait", [("traces/kth-sp2.swf.gz", 15385), ("traces/theta-2022.swf.gz", 90413),
                                       ("sites/ub-micro/jobs.sacct", 12301)])
def test_recorded_gives_the_logs_own_mean_wait(log, wait, tmp_path):
    assert round(simulate(SHARED / log, tmp_path / "out", "--policy=recorded").summary["mean_wait"]) == wait
