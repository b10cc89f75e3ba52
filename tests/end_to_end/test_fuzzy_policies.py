"""The fuzzy and neuro-fuzzy policies: what they may know, and what they make of it."""

import json
import random

import pytest

from support import ROOT, egret, refusal, simulate, write_json, write_swf

BOTH = pytest.mark.parametrize("policy", ["fuzzy", "neuro-fuzzy"])


def demo_jobs(count):
    records = [line.split() for line in (ROOT / "workloads/demo.swf").read_text().splitlines() if line[:1] != ";"]
    return [dict(submit=int(fields[1]), run=int(fields[3]), cores=int(fields[7]), limit=int(fields[8]),
                 user=int(fields[11])) for fields in records[:count]]


def run(tmp_path, jobs, policy, *flags, processors=100, **settings):
    settings = {f"policy.{name}": value for name, value in settings.items()}
    return simulate(write_swf(tmp_path / "log.swf", jobs, processors), tmp_path / "out", "--policy", policy, *flags,
                    settings=settings)


@pytest.mark.parametrize("policy, settings, sees_ahead", [
    ("neuro-fuzzy", {}, False), ("fuzzy", {}, False), ("easy-plus-plus", {}, False),
    ("neuro-fuzzy", {"hidden_share": 0.5}, False),
    ("neuro-fuzzy", {"trials": "true"}, False), ("saf", {"trials": "true"}, False),
    ("neuro-fuzzy", {"predictor": "oracle", "trials": "true"}, True),
    ("neuro-fuzzy", {"predictor": "oracle"}, True),  # Shows that the test can tell.
])
def test_run_times_that_end_after_a_time_change_no_start_before_it(policy, settings, sees_ahead, tmp_path):
    jobs = demo_jobs(1200)
    before = run(tmp_path, jobs, policy, **settings)
    starts, finishes, draw = before.starts, before.column("finish_time"), random.Random(1)
    differs = False
    for cut in (jobs[index]["submit"] + 0.5 for index in (300, 600, 900, 1100)):
        shown = {name: cut - start for name, start in starts.items()}  # How long each is known by then to last.
        for lost in before.earlier_attempts:
            ran = min(cut, float(lost["finish_time"])) - float(lost["starting_time"])
            shown[lost["job_id"]] = max(shown[lost["job_id"]], ran)
        changed = [dict(job, run=draw.randint(max(1, int(shown[name]) + 1), job["limit"]))
                   if finishes[name] > cut else job for name, job in zip(starts, jobs)]
        after = run(tmp_path, changed, policy, **settings).starts
        assert after != starts
        differs |= any(starts[name] != after[name] for name in starts if min(starts[name], after[name]) <= cut)
    assert differs == sees_ahead


def habits(rounds):
    """On one core, two users ask for a day. User 1's jobs take 5 s and user 2's an hour, and user 2 submits first."""
    return [dict(submit=20_000 * i + delay, run=run, cores=1, limit=86_400, user=user)
            for i in range(rounds) for delay, run, user in ((0, 3600, 2), (1, 3600, 2), (2, 5, 1))]


@BOTH
def test_a_short_job_that_asks_for_long_goes_first_once_its_user_is_known(policy, tmp_path):
    waits = list(run(tmp_path, habits(20), policy, processors=1).column("waiting_time").values())
    assert waits[-3:] == [0, 3604, 3598]


def test_the_classifier_learns_unless_it_is_frozen(tmp_path):
    learned, frozen = (run(tmp_path, habits(200), "neuro-fuzzy", processors=1, learning=learning).column("estimate")
                       for learning in ("true", "false"))
    assert (learned["599"], learned["600"]) == pytest.approx((3600, 5), rel=0.2)
    assert frozen["600"] == pytest.approx(frozen["300"], rel=0.01) and frozen["600"] > 20


@BOTH
def test_waiting_jobs_are_estimated_again_when_one_of_their_kind_ends(policy, tmp_path):
    burst = [dict(submit=0, run=3, cores=1, limit=86_400, user=1) for _ in range(30)]
    estimates = run(tmp_path, burst, policy, processors=1).column("estimate")
    assert estimates["30"] < estimates["1"] / 10


def test_waiting_jobs_are_estimated_again_when_one_of_their_kind_runs_on(tmp_path):
    """User 1's jobs have taken 5 s. Jobs 32 and 33 arrive alike, but when 33 starts, 32 has run for hours."""
    jobs = [dict(submit=100 * i, run=5, user=1) for i in range(30)] + [
        dict(submit=5000, run=20_000, user=2), *[dict(submit=5001, run=80_000, user=1)] * 2]
    jobs = [job | dict(cores=1, limit=86_400) for job in jobs]
    estimates = run(tmp_path, jobs, "fuzzy", processors=2).column("estimate")
    assert estimates["33"] > 10 * estimates["32"]


@pytest.mark.parametrize("run_time, count, first_starts",
                         [(60, 1, [1000]), (150, 20, [1000, 3150]), (150, 2, [3000, 3150])])
def test_a_brief_job_and_the_first_of_a_burst_pass_overdue_ones(run_time, count, first_starts, tmp_path):
    """At 1,000 s, P is 0.1 x 2.84 x 1,000 s. Jobs 2 and 3 have waited 500 s longer than the rest: under 2 P."""
    jobs = [dict(submit=0, run=1000, user=1)] * 3 + [dict(submit=500, run=run_time, user=2)] * count
    starts = run(tmp_path, [job | dict(cores=1, limit=job["run"]) for job in jobs], "neuro-fuzzy", processors=1,
                 predictor="request", patience=0.1).starts
    assert list(starts.values())[3:5] == first_starts


@BOTH
def test_a_wide_job_does_not_starve_among_small_ones(policy, tmp_path):
    """Small jobs keep coming for 200,000 s, and never leave the machine empty."""
    jobs = [dict(submit=100 * i, run=250, cores=1, limit=1000, user=1) for i in range(2000)]
    jobs.insert(10, dict(submit=1000, run=5000, cores=4, limit=50_000, user=2))
    assert run(tmp_path, jobs, "sjf", processors=4).column("waiting_time")["11"] > 190_000
    assert run(tmp_path, jobs, policy, processors=4).column("waiting_time")["11"] < 10_000


@BOTH
@pytest.mark.parametrize("priorities", [{"jobs": {"3": 50}}, {"users": {"3": 50}}, {"queues": {"7": 50}}])
def test_a_priority_moves_a_job_ahead(policy, priorities, tmp_path):
    jobs = [dict(submit=i, run=100, cores=1, limit=100, user=i + 1, queue=i + 5) for i in range(3)]
    assert run(tmp_path, jobs, policy, processors=1).starts == {"1": 0, "2": 100, "3": 200}
    file = write_json(tmp_path / "priorities.json", priorities)
    assert run(tmp_path, jobs, policy, processors=1, priorities=file).starts == {"1": 0, "2": 200, "3": 100}


@pytest.mark.parametrize("strategy, classes", [
    ("slowdown", ["fast", "cheap"]), ("time", ["fast", "cheap"]), ("cost", ["cheap", "cheap"])])
def test_the_strategy_chooses_the_node_class(strategy, classes, tmp_path):
    platform = write_json(tmp_path / "platform.json", {"classes": [
        dict(name="cheap", count=1, speed=1e9, price=1), dict(name="fast", count=1, speed=2e9, price=5)]})
    jobs = [dict(submit=i, run=100, cores=1, limit=100, user=1) for i in range(2)]
    result = run(tmp_path, jobs, "neuro-fuzzy", "--platform", platform, strategy=strategy)
    assert [job["node_class"] for job in result.jobs] == classes


def test_hidden_requests_and_users_change_what_the_policy_sees_and_nothing_else(tmp_path):
    jobs = [dict(submit=0, run=10, cores=1, limit=500, user=1), dict(submit=20, run=90, cores=1, limit=60, user=2)]
    row = run(tmp_path, jobs, "easy", hidden_share=1).jobs[1]
    assert [row[name] for name in ("estimate", "requested_time", "execution_time", "user")] == ["500", "60", "60", "2"]


def test_a_model_that_cannot_estimate_is_refused(tmp_path):
    model = write_json(tmp_path / "model.json", {"characteristics": ["request"]})
    assert "needs a characteristic named 'run_time'" in refusal(
        "run", "--workload", "demo.swf", "--policy", "fuzzy", "--set", f"policy.evaluation={model}", "--out", tmp_path)


def test_the_combination_in_the_manual(tmp_path):
    jobs = [dict(submit=at, run=time, cores=4, limit=time) for at, time in [(0, 1000), (0.001, 1000), (0.001, 100)]]
    result = simulate(write_swf(tmp_path / "log.swf", jobs, 4), tmp_path / "out", "--policy", "neuro-fuzzy",
                      settings={"policy.predictor": "oracle"})
    assert result.starts == pytest.approx({"1": 0, "2": 1100, "3": 1000})


def test_constants_come_from_the_parameter_then_the_model_then_the_preset(tmp_path):
    def slowdown(**settings):
        return simulate("demo.swf", tmp_path / "out", "--policy=neuro-fuzzy",
                        settings=settings).summary["mean_bounded_slowdown"]

    file = tmp_path / "mine.json"
    egret("model", "job-classifier", "--export", file)
    assert file.read_bytes() == (ROOT / "models/presets/job-classifier.json").read_bytes()
    assert "may hold your edits" in refusal("model", "job-classifier", "--export", file)
    model = json.loads(file.read_text())
    usual, mine = model["combination"]["width_exponent"], {"policy.model": file}
    write_json(file, {**model, "combination": {"width_exponent": 2}})
    assert slowdown(**mine) == slowdown(**{"combination.width_exponent": 2}) != slowdown()
    assert slowdown(**mine, **{"combination.width_exponent": usual}) == slowdown()
    trials = {"policy.trials": "true"}
    write_json(file, {**model, "combination": {"longest_trial": 0}, "combination_with_trials": {}})
    assert slowdown(**mine, **trials) == slowdown(**trials, **{"combination.longest_trial": 0}) != slowdown(**trials)
    write_json(file, {**model, "combination": {"width_exponant": 2}})
    assert "width_exponent" in refusal("run", "--workload=demo.swf", "--policy=neuro-fuzzy",
                                       f"--set=policy.model={file}", "--out", tmp_path / "out")
