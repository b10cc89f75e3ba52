"""Trial runs: hand cases, an independent model of EASY with them, and what the classifier makes of them."""

import json
import random

import pytest

from support import egret, simulate, write_json, write_swf

# Job 2 is blocked until 1000, and only a trial lets jobs 3 and 4 use the idle core before that.
JOBS = [dict(submit=0, run=1000, cores=3, limit=1000), dict(submit=1, run=100, cores=4, limit=100),
        dict(submit=2, run=50, cores=1, limit=5000, user=7), dict(submit=60, run=2000, cores=1, limit=5000, queue=8),
        dict(submit=100, run=10, cores=4, limit=10)]


def run(tmp_path, jobs, policy="easy", *flags, processors=4, **settings):
    settings = {f"policy.{name}": value for name, value in {"trials": "true", **settings}.items()}
    return simulate(write_swf(tmp_path / "log.swf", jobs, processors), tmp_path / "out", "--policy", policy, *flags,
                    settings=settings)


def stopped(result):
    return [(row["job_id"], float(row["starting_time"]), float(row["execution_time"]))
            for row in result.earlier_attempts]


@pytest.mark.parametrize("settings, length", [({}, 180), ({"trial_length": 55}, 55), ({"depth": 2}, 180)])
def test_a_short_job_ends_on_trial_and_a_long_one_returns_to_its_place(settings, length, tmp_path):
    result = run(tmp_path, JOBS, **settings)
    assert list(result.starts.values()) == [0, 1000, 2, 1100, 3100]
    assert stopped(result) == [("4", 60, length)] and result.column("waiting_time")["4"] == 1040
    assert result.summary["trials"] == {"stopped": 1, "wasted_share": pytest.approx(length / (5490 + length))}


def test_a_job_goes_on_if_nothing_needs_its_cores_by_then(tmp_path):
    jobs = [dict(submit=0, run=100, cores=2, limit=1000), dict(submit=0, run=120, cores=2, limit=2000),
            dict(submit=1, run=900, cores=3, limit=900), dict(submit=2, run=500, cores=1, limit=5000)]
    assert run(tmp_path, jobs, processors=5, trials="false").starts["4"] == 120
    result = run(tmp_path, jobs, processors=5)
    assert list(result.starts.values()) == [0, 0, 120, 2] and stopped(result) == []


@pytest.mark.parametrize("settings, start, stops", [
    ({"no_trials_for_users": "7"}, 1100, 1), ({"no_trials_for_queues": " 9, 8"}, 2, 0), ({"trials": "false"}, 1100, 0)])
def test_users_and_queues_can_opt_out(settings, start, stops, tmp_path):
    result = run(tmp_path, JOBS, **settings)
    assert (result.starts["3"], len(stopped(result))) == (start, stops)


@pytest.mark.parametrize("policy", ["saf", "neuro-fuzzy"])
def test_the_waste_stays_within_its_limit(policy, tmp_path):
    tight, loose = (simulate("demo.swf", tmp_path / "out", "--policy", policy, settings={
        "policy.trials": "true", "policy.trial_waste": most}).summary["trials"]["wasted_share"] for most in (0.001, 1))
    assert 0.0005 < tight <= 0.001 < loose


def test_settings_that_do_nothing_say_so(tmp_path):
    def notices(policy, *settings):
        return egret("run", "--workload", write_swf(tmp_path / "log.swf", JOBS, 4), "--policy", policy, "--out",
                     tmp_path / "out", "--set=policy.trials=true", *(f"--set={one}" for one in settings)).stderr

    assert "no job has 'ada'" in notices("easy", "policy.no_trials_for_users=7,ada")
    assert "policy.trial_length had no effect" in notices("neuro-fuzzy", "policy.trial_length=60")
    assert "trial_overhead had no effect" in notices("fuzzy", "combination.trial_overhead=60")
    for policy in ("fcfs", "slurm"):
        assert "policy.trials had no effect" in notices(policy)
        assert "trials" not in json.loads((tmp_path / "out/summary.json").read_text())


def slow_easy_with_trials(jobs, processors, length):
    """models/policies/backfill/README.md, word for word. Gives each job's last start, and the stopped attempts."""
    starts, stops, waiting, tried = {}, [], [], set()
    ends, on_trial = {}, set()  # Of the running jobs: when they are counted on to end.
    times = {job["submit"] for job in jobs}

    def cores(ids):
        return sum(jobs[i]["cores"] for i in ids)

    def start(i, span):
        waiting.remove(i)
        starts[i], ends[i] = now, now + span
        times.update([now + jobs[i]["run"], now + span])

    def blocked_head():
        while waiting and cores([waiting[0], *ends]) <= processors:
            start(waiting[0], jobs[waiting[0]]["limit"])
        head = waiting[:1]
        return min((end for end in ends.values() if cores([*head, *(i for i in ends if ends[i] > end)]) <= processors),
                   default=now)

    def is_safe(i, end):
        return end <= shadow or cores([waiting[0], i, *(other for other in ends if ends[other] > shadow)]) <= processors

    def next_span(i):
        return length if i not in tried and jobs[i]["limit"] > length else jobs[i]["limit"]

    while times:
        times.remove(now := min(times))
        finished = [i for i in ends if starts[i] + jobs[i]["run"] == now]
        arrived = [i for i, job in enumerate(jobs) if job["submit"] == now]
        ends = {i: end for i, end in ends.items() if i not in finished}
        waiting += arrived
        over = sorted(i for i in on_trial & set(ends) if ends[i] == now)
        on_trial -= set(over)
        if not (finished or arrived or over):
            continue
        blocked_head()
        for i in [i for i in over if not waiting or i < waiting[0]]:
            ends[i] = starts[i] + jobs[i]["limit"]
            over.remove(i)
        shadow = blocked_head()
        for i in list(over):
            room = processors - cores(ends) + cores(over)
            for older in sorted(waiting, key=lambda other: (jobs[other]["cores"], jobs[other]["limit"])):
                if older < i and now + next_span(older) <= shadow and cores([older]) <= room:
                    room -= cores([older])
            if cores([i]) <= room and is_safe(i, starts[i] + jobs[i]["limit"]):
                ends[i] = starts[i] + jobs[i]["limit"]
                over.remove(i)
        for i in over:
            stops.append((str(i + 1), starts[i], length))
            del ends[i]
        waiting[:] = sorted(waiting + over)
        shadow = blocked_head()
        for i in waiting[1:]:
            if cores([i, *ends]) <= processors and is_safe(i, now + jobs[i]["limit"]):
                start(i, jobs[i]["limit"])
            elif cores([i, *ends]) <= processors and next_span(i) == length and is_safe(i, now + length):
                start(i, length)
                tried.add(i)
                on_trial.add(i)
    return [starts[i] for i in range(len(jobs))], stops


@pytest.mark.parametrize("by_node", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_easy_with_trials_agrees_with_a_slow_model(seed, by_node, tmp_path):
    draw = random.Random(seed)
    limits = draw.sample(range(31, 2000), 150)
    jobs = [dict(submit=submit, limit=limit, cores=draw.choice([1, 1, 2, 3, 5, 8, 12]),
                 run=draw.choice([5, 30, limit, draw.randint(1, limit)]))
            for submit, limit in zip(sorted(draw.choices(range(0, 30_000, 10), k=150)), limits)]
    # One job with more than its share of memory ends the counting of cores, though memory never runs out.
    jobs[0].update(cores=1, memory=2**21 if by_node else -1)
    node = write_json(tmp_path / "node.json", {"classes": [{"count": 1, "cores": 12, "memory": "12GiB"}]})
    result = run(tmp_path, jobs, "easy", "--platform", node, processors=12, trial_length=30)
    starts, stops = slow_easy_with_trials(jobs, 12, 30)
    assert list(result.starts.values()) == starts and sorted(stopped(result)) == sorted(stops) and len(stops) > 10


def test_the_classifier_gives_no_trial_to_a_job_that_it_knows_to_be_long(tmp_path):
    """The plain rule tries user 2's job in each of 150 rounds. Both users ask for a day."""
    jobs = [dict(submit=20_000 * i + delay, run=time, cores=cores, limit=limit, user=user) for i in range(150)
            for delay, time, cores, limit, user in ((0, 3000, 3, 3000, 3), (1, 500, 4, 500, 4),
                                                    (2, 9000, 1, 86_400, 2), (700, 5, 1, 86_400, 1))]
    assert len(stopped(run(tmp_path, jobs, "easy"))) == 150
    result = run(tmp_path, jobs, "neuro-fuzzy")
    assert [job for job, start, _ in stopped(result) if start > 2_000_000] == []
    assert result.column("waiting_time")["600"] == 0


@pytest.mark.parametrize("flags", [["--placement=gradient"], ["--set=failures.node_mtbf=2000000"],
                                   ["--set=policy.depth=3"], ["--set=execution.communication=0.2"]],
                         ids=lambda flags: flags[0])
def test_every_job_ends_whatever_else_goes_on(flags, tmp_path):
    result = simulate("demo.swf", tmp_path / "out", "--policy=neuro-fuzzy", "--platform=torus.json", *flags,
                      settings={"policy.trials": "true", "workload.jobs": 400, "workload.load": 1.5})
    lengths = {round(float(row["execution_time"])) for row in result.earlier_attempts
               if row["final_state"] == "REQUEUED_STOPPED"}
    assert len(result.jobs) == 400 and lengths and lengths <= {15, 60, 450}


@pytest.mark.slow
def test_every_table_says_when_trials_are_on(tmp_path):
    printed = egret("compare", "--workload", write_swf(tmp_path / "log.swf", JOBS, 4), "--policies", "fcfs,easy",
                    "--set", "policy.trials=true", "--out", tmp_path / "compared").stdout
    spec = write_json(tmp_path / "spec.json", {"workload": "log.swf", "policy": ["fcfs", "easy"],
                                               "set": {"policy.trials": True}})
    egret("sweep", spec, "--out", tmp_path / "swept")
    for folder in ("compared", "swept"):
        egret("plot", tmp_path / folder, "--format", "md")
    for text in (printed, (tmp_path / "compared/plots/policies.md").read_text(),
                 (tmp_path / "swept/plots/means.md").read_text()):
        assert "easy (trials)" in text and "fcfs (trials)" not in text


def test_explain_tells_of_the_trials(tmp_path):
    folder = run(tmp_path, JOBS).folder
    assert "started: on a trial of 180 s" in egret("explain", folder, "3").stdout
    assert "longest trial outlasted before (s): 180" in egret("explain", folder, "4").stdout


def test_a_model_without_classes_gets_the_plain_rule(tmp_path):
    model = write_json(tmp_path / "model.json", {"format_version": 1, "evaluation": {"characteristics": ["request"]},
                                                 "classifier": {"inputs": ["request"], "outputs": ["run_time"]}})
    result = simulate("demo.swf", tmp_path / "out", "--policy=neuro-fuzzy",
                      settings={"policy.trials": "true", "policy.model": model})
    assert {length for *_, length in stopped(result)} == {180}
