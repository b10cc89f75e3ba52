"""A site's rules, and its users' notifications."""

import re

import pytest

from support import ROOT, egret, read_csv, refusal, simulate, write_json, write_swf

PLATFORM = {"classes": [{"name": "big", "count": 2, "cores": 4}, {"name": "small", "count": 8}]}


def flags(folder, rules):
    return ("--platform", write_json(folder / "platform.json", PLATFORM),
            "--set", f"administration.rules={write_json(folder / 'rules.json', rules)}")


def run(folder, rules, jobs, *more):
    jobs = [{"submit": 0, "run": 10, "limit": 10, "cores": 1, "user": 1} | job for job in jobs]
    return simulate(write_swf(folder / "log.swf", jobs), folder / "out", *flags(folder, rules), *more)


def reasons(result):
    return {row["job_id"]: row["reason"] for row in read_csv(result.folder / "dropped.csv")}


def events(result, job):
    rows = read_csv(result.folder / "events.csv")
    return [(float(row["time"]), row["event"]) for row in rows if row["job_id"] == job]


def test_a_job_goes_to_the_queue_that_it_names_or_the_first_that_takes_it(tmp_path):
    rules = {"queues": [{"name": "short", "max_time": 10, "max_cores": 2, "classes": ["small"]},
                        {"name": 2, "max_time": 100, "max_nodes": 1}]}
    result = run(tmp_path, rules, [{}, {"limit": 11}, {"queue": 2}, {"cores": 4}, {"limit": 101},
                                   {"queue": 2, "cores": 5}, {"cores": 17}])
    assert [job["queue"] for job in result.jobs] == ["short", "2", "2", "2"]
    assert result.jobs[0]["node_class"] == "small"
    assert reasons(result) == {"5": "no queue takes a job of this size and time",
                               "6": "limit of queue '2': needs more than 1 nodes",
                               "7": "needs more cores than the machine has"}
    assert (result.summary["jobs"]["rejected"], result.summary["administration"]["refused"]) == (3, 2)


@pytest.mark.parametrize("placement", ["direct", "gradient"])
def test_a_users_jobs_are_held_until_they_may_run(tmp_path, placement):
    """Job 3 needs all of its user's cores, so job 4 passes it when job 2 ends."""
    rules = {"every_user": {"max_active_jobs": 2, "max_active_cores": 4}, "users": {"2": {"max_active_jobs": None}}}
    result = run(tmp_path, rules, [{}, {"run": 5}, {"cores": 4}, {}, *[{"user": 2}] * 3, {"user": 2, "cores": 5}],
                 "--placement", placement)
    assert result.starts == pytest.approx({"1": 0, "2": 0, "3": 15, "4": 5, "5": 0, "6": 0, "7": 0}, abs=0.1)
    assert reasons(result) == {"8": "user's limit: asks for more than 4 active cores"}
    assert result.summary["administration"] == pytest.approx({"refused": 1, "held": 2, "mean_time_held": 10}, abs=0.1)


def test_users_are_confined_to_their_classes(tmp_path):
    result = run(tmp_path, {"users": {"1": {"classes": ["small"]}}},
                 [{"cores": 2}, {"cores": 9}, {"user": 2, "cores": 9}])
    assert result.jobs[0]["node_class"] == "small"
    assert reasons(result) == {"2": "user's limit: does not fit in the allowed node classes"}


def test_every_notification_is_logged(tmp_path):
    failures = write_json(tmp_path / "failures.json", {"failures": [{"node": 0, "from": 4, "until": 6}]})
    result = run(tmp_path, {"every_user": {"max_active_jobs": 1, "max_time": 50}},
                 [{"cores": 16}, {"run": 20}, {"limit": 51}], "--set", f"failures.file={failures}")
    assert events(result, "1") == [(0, "accepted"), (0, "started"), (4, "requeued"), (4, "held"), (14, "started"),
                                   (24, "ended")]
    assert events(result, "2") == [(0, "accepted"), (0, "held"), (4, "started"), (14, "killed")]
    assert events(result, "3") == [(0, "refused")]


def test_rules_that_miss_the_workload_are_pointed_out(tmp_path):
    log = write_swf(tmp_path / "log.swf", [{"submit": 0, "run": 1, "cores": 1, "user": 1, "queue": 7}])
    done = egret("run", "--workload", log, "--out", tmp_path / "out",
                 *flags(tmp_path, {"queues": [{"name": "all"}], "users": {"ada": {}}}))
    assert "'ada'" in done.stdout + done.stderr and "queue that the rules do not have" in done.stdout + done.stderr


@pytest.mark.parametrize("rules, words", [
    ({"queues": [{"name": "a", "max_core": 1}]}, "max_cores"), ({"queues": [{"name": "a"}] * 2}, "second queue"),
    ({"every_user": {"classes": ["smal"]}}, "small"), ({"every_user": {"max_time": "1h"}}, "every_user.max_time"),
    ({"format_version": 2}, "format_version")])
def test_bad_rules_are_refused(tmp_path, rules, words):
    message = refusal("run", "--workload", "demo.swf", "--out", tmp_path / "out", *flags(tmp_path, rules))
    assert "rules.json" in message and words in message


@pytest.mark.parametrize("page, parameter, platform, metric", [
    ("sites.md", "administration.rules", "heterogeneous.json", "held"),
    ("failures.md", "failures.file", "torus.json", "scheduler_failures")])
def test_the_manuals_examples(tmp_path, page, parameter, platform, metric):
    manual = (ROOT / "docs" / page).read_text()
    (tmp_path / "example.json").write_text(re.findall(r"```json\n(.*?)```", manual, re.S)[0])
    result = simulate("demo.swf", tmp_path / "out", "--platform", platform, "--placement", "gradient",
                      settings={parameter: tmp_path / "example.json", "workload.jobs": 300})
    assert result.summary[parameter.partition(".")[0]][metric] > 0
