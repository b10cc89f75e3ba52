"""`egret explain` on schedules that are small enough to work out by hand."""

import random
import re

import pytest

from support import ROOT, egret, read_csv, refusal, simulate, write_json, write_swf

GIB = 2**20  # in the KB of SWF


def job(submit, run, cores, **more):
    return {"submit": submit, "run": run, "cores": cores, "limit": run, **more}


def explain(folder, name, *flags):
    return egret("explain", folder, name, *flags).stdout


def causes(text):
    return {cause: time for time, cause in re.findall(r"^ +(\S.*?) +\d+%  (.*)$", text, re.MULTILINE)}


def table(text, title):
    """The first and last cell of each row under a title."""
    rows = text.split(title)[1].split("\n\n")[0].splitlines()[3:]
    return [(cells[0], cells[-1]) for cells in (re.split(r" {2,}", row) for row in rows)]


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    """Under EASY, job 2 waits for job 1. Job 3 fits but would delay job 2, and job 4 backfills."""
    folder = tmp_path_factory.mktemp("blocked")
    jobs = [job(0, 40, 3), job(5, 15, 4), job(10, 25, 1, limit=50, user=7), job(20, 8, 1), job(30, 5, 9)]
    return simulate(write_swf(folder / "log.swf", jobs, processors=4), folder / "easy").folder


def test_a_wait_for_cores_names_who_held_them(blocked):
    text = explain(blocked, 2)
    assert causes(text) == {"too few cores were free": "35 s"}
    assert table(text, "Held the cores") == [("1", "35 s"), ("4", "8 s")]
    assert table(text, "Overtook it") == [("4", "8 s")]
    assert "Its turn came when job 1 ended." in text


def test_a_job_that_fitted_was_held_back_for_the_head(blocked):
    text = explain(blocked, 3)
    # It fits from 10 to 20 and from 28 to 40. Job 4 has the last core in between, and job 2 all of them until 55.
    assert causes(text) == {"it fitted, but would have delayed the reservation of a job ahead of it": "22 s",
                            "too few cores were free": "23 s"}
    assert table(text, "It was held back for") == [("2", "22 s")]
    assert "50 s, 2 times too long" in text


def test_a_backfilled_job_did_not_wait(blocked):
    assert "It did not wait.\n  It overtook 2 earlier jobs." in explain(blocked, 4)


def test_a_job_that_never_ran_gets_its_reason(blocked):
    assert re.match(r"Job '5', on line 6 of the workload, was rejected: .*cores", explain(blocked, 5))


def test_mistakes_get_one_line(blocked, tmp_path):
    assert "no job '99'" in refusal("explain", blocked, 99)
    assert str(blocked) in refusal("explain", blocked.parent, 1)
    assert "egret run" in refusal("explain", tmp_path, 1)
    egret("run", "--workload", blocked.parent / "log.swf", "--out", tmp_path / "bare", "--set", "output.jobs=false")
    assert "output.jobs" in refusal("explain", tmp_path / "bare", 1)


def test_a_wait_for_memory_is_told_from_one_for_cores(tmp_path):
    platform = write_json(tmp_path / "one.json", {"classes": [{"name": "n", "count": 1, "cores": 4, "memory": "8GiB"}]})
    log = write_swf(tmp_path / "log.swf", [job(0, 30, 1, memory=7 * GIB), job(0, 10, 3), job(1, 5, 1, memory=2 * GIB)])
    text = explain(simulate(log, tmp_path / "out", "--platform", platform).folder, 3)
    assert causes(text) == {"too few cores were free": "9 s", "enough cores were free, but too little memory": "20 s"}
    assert table(text, "Held the memory") == [("1", "20 s")]


def test_cores_in_two_classes_do_not_add_up(tmp_path):
    classes = [{"name": "slow", "count": 3, "speed": "1Gf"}, {"name": "fast", "count": 3, "speed": "2Gf"}]
    platform = write_json(tmp_path / "two.json", {"classes": classes})
    log = write_swf(tmp_path / "log.swf", [job(0, 40, 2), job(0, 40, 2), job(0, 10, 2)])
    text = explain(simulate(log, tmp_path / "out", "--platform", platform).folder, 3)
    assert causes(text) == {"enough cores were free, but not in one node class": "20 s"}
    assert re.search(r"ran +5 s.*run time +10 s\n +estimate +10 s, which was right", text, re.DOTALL)


@pytest.mark.parametrize("policy", ["fcfs", "easy", "conservative", "sjf"])
def test_the_shortage_agrees_with_a_count_at_every_second(tmp_path, policy):
    draw = random.Random(5)
    jobs = [job(number // 2, draw.randint(0, 7), draw.randint(1, 6)) for number in range(18)]
    log = write_swf(tmp_path / "log.swf", jobs, processors=8)
    rows = simulate(log, tmp_path / "out", "--policy", policy).jobs
    spans = [[int(row[key]) for key in ("submission_time", "starting_time", "finish_time",
                                        "requested_number_of_resources")] for row in rows]
    for row, (submit, start, _, cores) in list(zip(rows, spans))[-4:]:
        short = sum(8 - sum(held for _, begin, end, held in spans if begin <= now < end) < cores
                    for now in range(submit, start))
        text = explain(tmp_path / "out", row["job_id"])
        found = {cause: int(time.removesuffix(" s")) for cause, time in causes(text).items()}
        assert (found.get("too few cores were free", 0), sum(found.values())) == (short, start - submit)


def test_a_hold_by_the_users_limits_is_its_own_cause(tmp_path):
    rules = write_json(tmp_path / "rules.json", {"every_user": {"max_active_jobs": 1}})
    log = write_swf(tmp_path / "log.swf", [job(0, 30, 1, user=1), job(0, 50, 3, user=2), job(5, 10, 2, user=1)], 4)
    text = explain(simulate(log, tmp_path / "out", settings={"administration.rules": rules}).folder, 3)
    assert causes(text) == {"one of the site's limits held it (AssocMaxJobsLimit)": "25 s",
                            "too few cores were free": "20 s"}


def test_a_power_cap_is_named(tmp_path):
    """Two idle nodes draw 200 W and each job 100 W more, so under 300 W job 2 waits for job 1."""
    log = write_swf(tmp_path / "log.swf", [job(0, 40, 1), job(5, 10, 1)], processors=2)
    settings = {"platform.idle_watts": 100, "platform.busy_watts": 200, "power.cap": 300}
    text = explain(simulate(log, tmp_path / "out", settings=settings).folder, 2)
    assert causes(text) == {"it fitted, but the power cap left too little for it": "35 s"}


@pytest.mark.parametrize("policy", ["easy", "slurm"])
def test_a_limit_is_named(policy, tmp_path):
    rules = write_json(tmp_path / "rules.json", {"every_user": {"max_active_cores": 2}, "scheduler": {
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1"}})
    log = write_swf(tmp_path / "log.swf", [job(0, 30, 2, user=1), job(5, 10, 1, user=1)], 4)
    result = simulate(log, tmp_path / "out", "--policy", policy, settings={"administration.rules": rules})
    [(cause, time)] = causes(explain(result.folder, 2)).items()
    assert "limits" in cause and time == "25 s"


def test_a_reservation_is_named(tmp_path):
    """Job 2 would end at 45 s, within the window. The machine is empty from 10 s."""
    rules = write_json(tmp_path / "rules.json", {"reservations": [{"name": "upgrade", "from": 30, "until": 50}]})
    log = write_swf(tmp_path / "log.swf", [job(0, 10, 1), job(5, 40, 1)], processors=1)
    text = explain(simulate(log, tmp_path / "out", settings={"administration.rules": rules}).folder, 2)
    assert causes(text) == {
        "too few cores were free": "5 s",
        "the nodes that had room were reserved, or would be before its limit (reservation 'upgrade')": "40 s"}


def test_a_node_that_is_down_holds_its_cores(tmp_path):
    failures = write_json(tmp_path / "failures.json", {"failures": [{"node": 1, "from": 2, "until": 32}]})
    log = write_swf(tmp_path / "log.swf", [job(0, 1, 1), job(10, 5, 2)], processors=2)
    text = explain(simulate(log, tmp_path / "out", settings={"failures.file": failures}).folder, 2)
    assert causes(text) == {"nodes that it needed were down, after the failure of the node 'node-1'": "22 s"}


def test_the_search_for_nodes_is_its_own_cause(tmp_path):
    result = simulate(write_swf(tmp_path / "log.swf", [job(0, 5, 6)]), tmp_path / "out", "--platform", "torus.json",
                      "--placement", "gradient", "--policy", "neuro-fuzzy")
    text = explain(result.folder, 1)
    assert list(causes(text)) == ["its nodes were being found"]
    assert "Strongest rules" in text


@pytest.fixture
def learned(tmp_path):
    jobs = [job(0, 100, 1, user=1, limit=500), job(200, 100, 1, user=1, limit=500)]
    log = write_swf(tmp_path / "log.swf", jobs, processors=2)
    return simulate(log, tmp_path / "out", "--policy", "neuro-fuzzy").folder


def test_the_policys_view_shows_what_was_known_then(learned):
    first, second = explain(learned, 1), explain(learned, 2)
    assert re.search(r"^user_last +unknown$", first, re.MULTILINE)
    assert re.search(r"^user_last +0\.334$", second, re.MULTILINE)  # ln(1 + 100 s) / ln(1,000,000 s)
    assert len(re.findall(r"^  0\.\d+  \d+\. IF request is .* THEN run_time is ", second, re.MULTILINE)) == 5
    assert "indicator" in second and "indicator" not in explain(learned, 2, "--no-repeat")


def test_the_fuzzy_policy_shows_evaluations_and_no_rules(tmp_path):
    result = simulate("demo.swf", tmp_path / "out", "--policy", "fuzzy", settings={"workload.jobs": 50})
    text = explain(result.folder, 50)
    assert re.search(r"^evaluation +value\n.*\nrun_time +\[?0\.", text, re.MULTILINE)
    assert "Strongest rules" not in text


def test_a_subprogram_shows_its_characteristics_rules_and_shape(tmp_path):
    result = simulate("random-programs.json", tmp_path / "out", "--platform", "hybrid.json", "--policy", "neuro-fuzzy")
    first = read_csv(result.folder / "jobs.csv")[0]
    text = explain(result.folder, first["job_id"])
    shown = text.split("\nevaluation ")[1].split("\n\n")[0].splitlines()[2:]
    assert [row.split()[0] for row in shown] == [
        "parallelism", "independent_loops", "serial_code", "technologies", "data_dependencies"]
    assert len(re.findall(r"^  0\.\d+  \d+\. IF .* THEN cores is ", text, re.MULTILINE)) == 5
    cores = first["requested_number_of_resources"]
    assert f"shape chosen: {cores} cores of '{first['node_class']}'" in text and f"was given  {cores} cores" in text


def test_a_changed_or_missing_log_costs_only_the_policys_view(learned):
    log = learned.parent / "log.swf"
    log.write_text(log.read_text() + "; edited\n")
    assert re.search("It did not wait.*Note: .*the workload has changed", explain(learned, 2), re.DOTALL)
    log.unlink()
    assert re.search("It did not wait.*Note: .*log.swf is gone", explain(learned, 2), re.DOTALL)


def test_a_repeat_that_goes_another_way_is_not_shown(learned):
    jobs = learned / "jobs.csv"
    jobs.write_text(jobs.read_text().replace(",200,100,300,", ",250,100,350,"))
    assert "now starts at another time" in explain(learned, 2)


def test_the_manuals_example_is_what_the_program_prints(tmp_path):
    shown = (ROOT / "docs/explain.md").read_text().split("$ egret explain easy 120\n")[1].split("```")[0]
    assert explain(simulate("demo.swf", tmp_path / "easy").folder, 120).startswith(shown)


def test_what_checkpoints_saved_counts_as_run_time(tmp_path):
    """200 s are saved, and the other 150 run from 300 s: 450 / 350."""
    failures = write_json(tmp_path / "f.json", {"failures": [{"node": 0, "from": 250, "until": 300}]})
    log = write_swf(tmp_path / "log.swf", [job(0, 350, 1, limit=1000)], processors=1)
    settings = {"checkpoint.interval": 100, "failures.file": failures}
    text = explain(simulate(log, tmp_path / "out", settings=settings).folder, 1)
    assert "bounded slowdown 1.286" in text and "run time   5 min 50 s" in text
