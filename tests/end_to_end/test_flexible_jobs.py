"""Moldable and malleable jobs. At the default efficiency, a job logged on 4 cores has f = 1/12, so its time on 1, 2, 6,
8 and 16 cores is 3.2, 26/15, 34/45, 19/30 and 0.45 of the logged one."""

import json
import random

import pytest
from pytest import approx

from schedules import assert_no_core_is_held_twice, cores_of, random_real_jobs, sizes_over_time, write_site
from slow_flexible_model import Job, flexible_finishes
from support import SAMPLES, egret, read_csv, refusal, simulate, write_json, write_sacct, write_swf

MOLDABLE, MALLEABLE = {"workload.moldable": 1}, {"workload.malleable": 1}
BACKFILLING = ("easy", "easy-sjbf", "easy-plus-plus", "conservative", "sjf", "saf", "wfp3", "f1", "fuzzy",
               "neuro-fuzzy")


def job(submit, run, cores, **more):
    return dict(submit=submit, run=run, cores=cores, limit=run) | more


def run(tmp_path, jobs, machine, settings, policy="easy", *flags):
    return simulate(write_swf(tmp_path / "log.swf", jobs, machine), tmp_path / "out", "--policy", policy, *flags,
                    settings=settings)


@pytest.mark.parametrize("policy", ["fcfs", *BACKFILLING, "las"])
def test_largest_takes_all_that_is_free(policy, tmp_path):
    result = run(tmp_path, [job(0, 500, 1), job(0, 500, 1), job(10, 90, 4)], 8,
                 MOLDABLE | {"policy.size": "largest"}, policy)
    assert sizes_over_time(result, "3") == [(10, 78, 6)]
    assert result.column("requested_time")["3"] == approx(68) and result.column("bounded_slowdown")["3"] == 1


@pytest.mark.parametrize("policy", ["fcfs", *BACKFILLING])
@pytest.mark.parametrize("rule, busy_for, expected", [
    ("logged", 100, (100, 400, 4)), ("largest", 100, (10, 530, 2)),
    ("earliest-finish", 100, (100, 290, 8)),  # 100 + 190 is before 10 + 520,
    ("earliest-finish", 400, (10, 530, 2))])  # and 400 + 190 is not.
def test_a_job_that_finds_two_of_eight_cores_free(policy, rule, busy_for, expected, tmp_path):
    result = run(tmp_path, [job(0, busy_for, 1)] * 6 + [job(10, 300, 4)], 8,
                 MOLDABLE | {"policy.size": rule} | ({} if policy == "fcfs" else {"policy.predictor": "request"}),
                 policy)
    assert sizes_over_time(result, "7") == [expected]
    assert result.column("bounded_slowdown")["7"] == approx(max(1, (expected[1] - 10) / 300), abs=1e-5)


def test_a_long_file_of_attempts_has_each_in_turn(tmp_path):
    """It is written in batches while the run goes on. The first job makes way for each of the others."""
    others = 9000
    jobs = [job(0, 10**6, 4), *(job(10 * number + 10, 5, 1) for number in range(others))]
    sizes = sizes_over_time(run(tmp_path, jobs, 8, MALLEABLE), "1")
    assert sizes[1:-1:2] == [(10 * number + 10, 10 * number + 15, 7) for number in range(others)]
    assert sizes[2:-1:2] == [(10 * number + 15, 10 * number + 20, 8) for number in range(others - 1)]


def test_equal_shares_and_what_the_results_show_of_them(tmp_path):
    """Alone, the first does 95 / 190 of its work on 8 cores. The second then takes 4 for its 60 s, in which the first
    does 60 / 300. The 0.3 that is left takes 57 s."""
    result = run(tmp_path, [job(0, 300, 4), job(95, 60, 4)], 8, MALLEABLE)
    assert sizes_over_time(result, "1") == [(0, 95, 8), (95, 155, 4), (155, 212, 8)]
    assert sizes_over_time(result, "2") == [(95, 155, 4)]
    assert [row["final_state"] for row in result.earlier_attempts] == ["RESIZED"] * 2
    assert (result.summary["resizes"]["count"], result.summary["mean_wait"], result.summary["utilization"]) == (2, 0, 1)
    assert "last resized: job 1 from 8 to 4 cores" in egret("monitor", result.folder, "--at", 100).stdout
    assert "malleable from 1 to 8. It ran in 2 sizes" in egret("explain", result.folder, 1).stdout


def test_each_change_of_size_costs_its_pause(tmp_path):
    """The first now does 50 / 300 on 4 cores, and the third that is left takes 190 / 3 s after another pause."""
    result = run(tmp_path, [job(0, 300, 4), job(95, 60, 4)], 8, MALLEABLE | {"execution.resize_cost": 10})
    assert result.column("finish_time") == approx({"1": 155 + 10 + 190 / 3, "2": 155})


def test_checkpoints_keep_their_rhythm_through_changes_of_size(tmp_path):
    """The first has written one at 100 s, after 95 / 190 + 5 / 300 of its work, and falls back to that at 160 s."""
    failure = write_json(tmp_path / "failures.json", {"failures": [{"node": 0, "from": 160, "until": 170}]})
    result = run(tmp_path, [job(0, 300, 4), job(95, 60, 4)], 8,
                 MALLEABLE | {"checkpoint.interval": 100, "failures.file": failure})
    on_seven = 300 * Job(0, 300, 4, 300, "malleable").factor(7)
    assert result.column("finish_time")["1"] == approx(170 + 190 * (1 - 95 / 190 - 5 / 300 - 10 / on_seven))
    assert result.column("waiting_time")["1"] == approx(60)


def test_a_job_with_a_shape_moves_in_whole_nodes_with_their_gpus(tmp_path):
    platform = write_json(tmp_path / "nodes.json", {"classes": [{"count": 5, "cores": 4, "accelerators": 2}]})
    log = write_sacct(tmp_path / "log.sacct", [dict(submit=0, run=600, limit=600, cores=6, nodes=2, gpus=2)])
    for settings in (MALLEABLE, MOLDABLE | {"policy.size": "largest"}):
        row, = simulate(log, tmp_path / "out", "--platform", platform, settings=settings).jobs
        assert (row["requested_number_of_resources"], row["nodes"], row["gpus"]) == ("15", "5", "5")
        assert float(row["execution_time"]) == approx(600 * (0.05 + 0.95 / 15) / (0.05 + 0.95 / 6))


@pytest.mark.parametrize("settings", [MALLEABLE, MOLDABLE | {"policy.size": "largest"}])
@pytest.mark.parametrize("queue, rules, size", [
    ({}, {}, 10), ({"max_cores": 7}, {}, 7), ({}, {"every_user": {"max_active_cores": 6}}, 5)])
def test_a_job_grows_within_its_partition_and_the_sites_limits(settings, queue, rules, size, tmp_path):
    site = write_site(tmp_path, [11, 20], [{"classes": [0], **queue}, {"classes": [1]}], **rules)
    result = run(tmp_path, [job(0, 900, 1, queue=0, user=1), job(0, 90, 4, queue=0, user=1)], 31, settings, "easy",
                 "--platform", site)
    assert [cores for _, _, cores in sizes_over_time(result, "2")] == [size]


def test_a_job_grows_as_far_as_the_cap_allows_and_wakes_nodes_for_it(tmp_path):
    power = {"platform.idle_watts": 100, "platform.busy_watts": 200}
    capped = run(tmp_path, [job(0, 90, 4)], 8, MALLEABLE | power | {"power.cap": 1400})
    assert sizes_over_time(capped, "1") == [(0, 68, 6)] and capped.column("energy")["1"] == approx(6 * 200 * 68)
    woken = run(tmp_path, [job(0, 1000, 1), job(100, 300, 4)], 9,
                MALLEABLE | power | {"power.sleep_after": 5, "platform.wake_time": 20})
    assert [cores for _, _, cores in sizes_over_time(woken, "2")] == [1, 8]


def test_a_job_that_communicates_feels_its_new_placement(tmp_path):
    def added_time(settings):
        jobs = [job(0, 100 + 900 * (number % 2), 1) for number in range(14)] + [job(0, 600, 4)]
        platform = write_json(tmp_path / "torus.json", {"network": {"topology": "torus"}, "classes": [{"count": 16}]})
        return run(tmp_path, jobs, 16, settings | {"execution.communication": 0.5, "execution.pattern": "all-to-all"},
                   "easy", "--platform", platform).column("added_time")["15"]

    assert added_time(MOLDABLE | {"policy.size": "largest"}) == 0 < added_time(MALLEABLE)


def test_srtf_counts_the_work_done_on_borrowed_cores(tmp_path):
    # The first job takes 190 s on 8 cores and 960 s on one. At 150 s it has 960 x 40 / 190 s left there, which is less
    # than the others' 500, so it keeps its core.
    result = run(tmp_path, [job(0, 300, 4), *[job(150, 500, 1)] * 8], 8, MALLEABLE, "srtf")
    end = 150 + 960 * 40 / 190
    assert result.column("finish_time")["1"] == approx(end)
    assert sorted(result.starts.values())[-1] == approx(end)


def test_a_job_that_needs_memory_takes_idle_cores_before_borrowed_ones(tmp_path):
    # The first job grows from core 0 to cores 0-7, the most that it can use, and is left there.
    node = write_json(tmp_path / "node.json", {"classes": [{"count": 1, "cores": 16, "memory": "16GiB"}]})
    result = run(tmp_path, [job(0, 300, 2), job(10, 500, 1, memory=2**21)], 16, MALLEABLE, "easy", "--platform", node)
    assert [sorted(cores_of(row)) for row in result.jobs] == [list(range(8)), [8]]
    assert [row["starting_time"] for row in result.jobs] == ["0", "10"]


def kinds_drawn(tmp_path, jobs, machine, settings):
    """By what each can do on an empty machine."""
    apart = [dict(own, submit=1e6 * number) for number, own in enumerate(jobs)]
    grown = [run(tmp_path, apart, 4 * machine, settings | {"policy.size": rule}).column("requested_number_of_resources")
             for rule in ("logged", "largest")]
    return [["rigid", "moldable", "malleable"][sum(sizes[str(number)] > own["cores"] for sizes in grown)]
            for number, own in enumerate(jobs, 1)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("policy, rule", [("easy", "logged"), ("easy", "largest"), ("easy", "earliest-finish"),
                                          ("fcfs", "largest"), ("fcfs", "earliest-finish")])
def test_the_slow_model_agrees_job_for_job(policy, rule, seed, tmp_path):
    jobs, shares = random_real_jobs(seed), [(1, 0), (0, 1), (0.4, 0.4)][seed % 3]
    settings = dict(zip(("workload.moldable", "workload.malleable"), shares))
    records = [dict(own, kind=kind) for own, kind in zip(jobs, kinds_drawn(tmp_path, jobs, 24, settings))]
    result = run(tmp_path, jobs, 24, settings | {"policy.size": rule}, policy)
    assert list(result.column("finish_time").values()) == approx(
        flexible_finishes(records, 24, rule, depth=policy == "easy"), abs=1e-3)


@pytest.mark.parametrize("seed", range(40))
def test_work_is_conserved_and_no_core_is_held_twice_while_nodes_fail(seed, tmp_path):
    draw, jobs = random.Random(seed), random_real_jobs(seed)
    policy = draw.choice([*BACKFILLING, "las", "srtf", "gittins"])
    nodes = draw.choice([{"count": 24}, {"count": 6, "cores": 4}])
    platform = write_json(tmp_path / "nodes.json", {"classes": [nodes]})
    result = run(tmp_path, jobs, 24, {
        "workload.moldable": 0.3, "workload.malleable": 0.6, "policy.preempt": draw.choice(["true", "false"]),
        "policy.size": draw.choice(["logged", "largest", "earliest-finish", "classifier"]),
        "policy.resize": draw.choice(["equal", "none", "classifier"]), "failures.node_mtbf": 15_000,
        "failures.node_repair": 100} | draw.choice([{}, {"checkpoint.interval": 50}]), policy, "--platform", platform)
    assert result.summary["failures"]["requeued"] > 0
    assert_no_core_is_held_twice(result)
    for number, own in enumerate(jobs, 1):
        rows = [row for row in result.earlier_attempts + result.jobs if row["job_id"] == str(number)]
        logged = Job(**own, kind="moldable")
        assert all(len(cores_of(row)) == int(row["requested_number_of_resources"]) in logged.sizes(24) for row in rows)
        assert work_that_was_kept(rows, logged) == approx(logged.run, abs=1e-3)


def work_that_was_kept(rows, logged):
    """Of one job, with free checkpoints. Each row's wait tells how much of the time before it is kept by then."""
    kept = []
    for row in rows:
        before = float(row["starting_time"]) - logged.submit - float(row["waiting_time"])
        kept.append(before)
    times = [later - earlier for earlier, later in zip(kept, kept[1:])] + [float(rows[-1]["execution_time"])]
    return sum(time / logged.factor(int(row["requested_number_of_resources"])) for time, row in zip(times, rows))


def test_the_classifier_explains_its_size_and_learns(tmp_path):
    log = egret("generate", "--jobs", 1500, "--load", 0.9, "--out", tmp_path / "log.swf") and tmp_path / "log.swf"
    learned, frozen = (simulate(log, tmp_path / name, "--policy", "easy", settings=MOLDABLE | {
        "policy.size": "classifier", "policy.learning": name}) for name in ("true", "false"))
    assert learned.starts != frozen.starts
    wide = next(row["job_id"] for row in learned.jobs if int(row["requested_number_of_resources"]) > 4)
    text = egret("explain", learned.folder, wide).stdout
    assert "is moldable from" in text and "the classifier's size" in text.split("Why that size")[1]
    assert "THEN size is" in text


def test_the_model_of_sizes_can_be_trained_on_a_log(tmp_path):
    model = tmp_path / "sizes.json"
    printed = egret("train", "--resources", "--workload", "demo.swf", "--method", "backprop", "--rate", 0.5,
                    "--epochs", 3, "--no-plots", "--out", model).stdout
    record, = json.loads(model.read_text())["trained_on"]
    assert (record["method"], record["epochs"]) == ("backprop", 3) and f"policy.size_model={model}" in printed
    curve = [float(row["size"]) for row in read_csv(tmp_path / "sizes.learning.csv") if row["sample"] == "training"]
    assert curve[-1] < curve[0]
    preset, trained = (simulate("demo.swf", tmp_path / "out", "--policy", "neuro-fuzzy",
                                settings=MOLDABLE | more).starts for more in ({}, {"policy.size_model": model}))
    assert preset != trained


@pytest.mark.parametrize("setting, said", [
    ("workload.moldable=1.5", "workload.moldable"), ("workload.malleable=0.6", "add up to 1.1"),
    ("workload.efficiency=0", "workload.efficiency"), ("workload.size_range=0.5", "workload.size_range"),
    ("policy.size=huge", "earliest-finish"), ("execution.resize_cost=-1", "execution.resize_cost")])
def test_a_value_out_of_range_is_refused(setting, said, tmp_path):
    assert said in refusal("run", "--workload", "demo.swf", "--out", tmp_path / "out", "--set", "workload.moldable=0.5",
                           "--set", setting)


def test_a_python_policy_chooses_sizes_resizes_and_saves(tmp_path):
    """The first does half of its work on 8 cores and 60 / 300 on 4. The third has it saved at 165 s, with 10 / 190 more
    done, and runs from 170 s for 19 s. After 3 s of restart, 47 s are left."""
    result = run(tmp_path, [job(0, 300, 4), job(95, 60, 4), job(165, 30, 4, user=9)], 8, MALLEABLE | {
        "external.program": SAMPLES / "halves.py", "policy.preempt": "true", "checkpoint.cost": 5,
        "checkpoint.restart": 3}, "external")
    assert sizes_over_time(result, "1") == [(0, 95, 8), (95, 155, 4), (155, 170, 8), (189, 239, 8)]
    assert [row["final_state"] for row in result.earlier_attempts] == ["RESIZED", "RESIZED", "REQUEUED_SAVED"]


@pytest.mark.parametrize("order, settings, said", [
    ("cluster.start(job, size=17)", MOLDABLE, "job '1' cannot have 17 cores; its sizes go from 1 to 16 in steps of 1"),
    ("cluster.start(job, size=2)", {}, "job '1' is rigid"),
    ("cluster.start(job); cluster.resize(job, 2)", MOLDABLE, "job '1' is only moldable"),
    ("cluster.start(job); cluster.resize(job, 0)", MALLEABLE, "job '1' cannot have 0 cores"),
    ("cluster.start(job); cluster.save(job)", {}, "only with policy.preempt=true")])
def test_a_mistake_of_a_python_policy_gets_one_line(order, settings, said, tmp_path):
    program = tmp_path / "policy.py"
    program.write_text("import egret\nclass Own(egret.Policy):\n    def schedule(self, cluster):\n"
                       f"        for job in cluster.queue:\n            {order}\nOwn().serve()\n")
    line, = egret("run", "--workload", write_swf(tmp_path / "log.swf", [job(0, 9, 4)], 20), "--out", tmp_path / "out",
                  "--policy", "external", f"--set=external.program={program}",
                  *(f"--set={name}={value}" for name, value in settings.items()), status=3).stderr.splitlines()
    assert said in line
