"""Slowdown, wait and utilization never reward a policy for harm. Every figure is worked out by hand."""

import random

import pytest

from support import FAULTS, egret, read_csv, simulate, write_json, write_swf

SLOW = {"power.over_cap": "slow"}


def test_slowing_jobs_is_no_gain(tmp_path):
    """Two jobs of 1,000 s. Under 300 W they take turns; 220 W leaves both a tenth of their speed."""
    held, slowed = (simulate(FAULTS / "two.swf", tmp_path / str(settings["power.cap"]),
                             "--platform", FAULTS / "w2.json",
                             settings=settings) for settings in ({"power.cap": 300}, {"power.cap": 220} | SLOW))
    assert (held.summary["mean_bounded_slowdown"], slowed.summary["mean_bounded_slowdown"]) == (1.5, pytest.approx(10))


def test_checkpoints_are_no_gain(tmp_path):
    """Nine checkpoints of 50 s stretch 100 s to 550 s."""
    result = simulate(FAULTS / "one.swf", tmp_path / "out", settings={"checkpoint.interval": 10, "checkpoint.cost": 50})
    assert result.column("bounded_slowdown") == {"1": 5.5}
    assert [result.summary[name] for name in ("mean_bounded_slowdown", "utilization", "occupancy")] == pytest.approx(
        [5.5, 100 / 550, 1])


def test_slow_nodes_are_no_gain(tmp_path):
    result = simulate(FAULTS / "one.swf", tmp_path / "out", settings={"workload.reference_speed": 4e9})
    assert (result.column("execution_time"), result.summary["mean_bounded_slowdown"]) == ({"1": 400}, 4)


def test_a_parallel_task_is_measured_against_its_time_alone(tmp_path):
    """Each host's link carries 3 GB at 1 GB/s, beside 1 s of computing. The second task waits for the first."""
    platform = write_json(tmp_path / "p.json", {"classes": [{"count": 4}], "network": {"bandwidth": 1e9, "latency": 0}})
    workload = write_json(tmp_path / "w.json", {
        "jobs": [{"id": job, "subtime": 0, "res": 4, "profile": "ten"} for job in (1, 2)],
        "profiles": {"one": {"type": "parallel_homogeneous", "cpu": 1e9, "com": 1e9},
                     "ten": {"type": "composed", "repeat": 10, "seq": ["one"]}}})
    result = simulate(workload, tmp_path / "out", "--platform", platform)
    assert result.column("finish_time") == pytest.approx({"1": 30, "2": 60})
    assert result.column("bounded_slowdown") == pytest.approx({"1": 1, "2": 2})


def test_a_program_is_measured_against_its_time_alone_on_the_fastest_nodes(tmp_path):
    platform = write_json(tmp_path / "p.json", {"classes": [{"count": 1, "speed": 1e9}, {"count": 1, "speed": 2e9}]})
    program = {"name": "p", "subprograms": [{"name": name, "work": 1e11, "cores": 1} for name in "ab"]}
    result = simulate(write_json(tmp_path / "w.json", program), tmp_path / "out", "--platform", platform)
    assert sorted(result.column("bounded_slowdown").values()) == pytest.approx([1, 2])


@pytest.mark.parametrize("settings, wait, kept, held, cost", [
    ({}, 300, 350, 600, 600), ({"failures.jobs": "fail"}, 0, 0, 250, 250),
    ({"checkpoint.interval": 100, "checkpoint.cost": 10}, 80, 350, 410, 410)])
def test_lost_work_is_occupancy_but_not_utilization(settings, wait, kept, held, cost, tmp_path):
    """A job of 350 s loses its node from 250 to 300 s. With checkpoints, the first 220 s are kept."""
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=350, cores=1, limit=350)])
    platform = write_json(tmp_path / "p.json", {"classes": [{"count": 1, "price": 3600}]})
    failures = write_json(tmp_path / "f.json", {"failures": [{"node": 0, "from": 250, "until": 300}]})
    result = simulate(log, tmp_path / "out", "--platform", platform, settings=settings | {"failures.file": failures})
    summary = result.summary
    assert result.column("waiting_time") == {"1": wait} and summary["mean_wait"] == wait
    assert [summary["utilization"] * summary["makespan"], summary["occupancy"] * summary["makespan"],
            summary["cost"]] == pytest.approx([kept, held, cost])


@pytest.mark.parametrize("seed", range(12))
def test_a_longer_execution_never_lowers_a_slowdown_and_lost_work_never_raises_utilization(seed, tmp_path):
    """There is room for every job at once, so that harm to one is no help to another."""
    draw = random.Random(seed)
    jobs = [dict(submit=draw.randrange(2000), run=draw.choice([3, 40, 700]), cores=draw.randint(1, 4), limit=600)
            for _ in range(16)]
    log = write_swf(tmp_path / "log.swf", sorted(jobs, key=lambda job: job["submit"]), 80)
    watts = {"platform.idle_watts": 10, "platform.busy_watts": 20}
    checkpoints = {"checkpoint.interval": draw.randint(5, 200), "checkpoint.cost": draw.randint(1, 20),
                   "checkpoint.restart": draw.randint(0, 5)}
    failures = {"failures.node_mtbf": 4000, "failures.node_repair": 20}
    harms = [checkpoints, failures, checkpoints | failures, {"power.cap": draw.randint(820, 900)} | SLOW,
             {"workload.reference_speed": draw.uniform(1e9, 3e9)},
             {"execution.communication": 0.5, "platform.latency": 0.1}]
    plain = simulate(log, tmp_path / "plain", settings=watts)
    for number, harm in enumerate(harms):
        harmed = simulate(log, tmp_path / str(number), "--seed", seed, settings=watts | harm)
        for job, slowdown in plain.column("bounded_slowdown").items():
            assert harmed.column("bounded_slowdown")[job] >= slowdown - 1e-6
        if harm in harms[:3]:
            assert (harmed.summary["occupancy"] > harmed.summary["utilization"]) == (
                harm != failures or bool(harmed.earlier_attempts))
            assert harmed.summary["utilization"] <= plain.summary["utilization"] + 1e-12


def test_a_slowed_job_is_stopped_when_a_maintenance_window_opens(tmp_path):
    """At half speed it needs 200 s, so it starts over after the window."""
    done = egret("run", "--workload", FAULTS / "one.swf", "--platform", FAULTS / "w1.json", "--out", tmp_path,
                 "--set=power.cap=150", "--set=power.over_cap=slow", "--set=site.maintenance=150/400")
    times = [(row["starting_time"], row["finish_time"])
             for name in ("attempts.csv", "jobs.csv") for row in read_csv(tmp_path / name)]
    assert times == [("0", "150"), ("400", "600")] and "ran late, into a reservation" in done.stderr


def test_a_window_is_written_as_it_was_given_where_nodes_take_time_to_wake(tmp_path):
    simulate(FAULTS / "one.swf", tmp_path, settings={
        "site.maintenance": "120/400", "power.sleep_after": 10, "platform.wake_time": 50})
    assert [(row["from"], row["until"]) for row in read_csv(tmp_path / "reservations.csv")] == [("120", "400")]


@pytest.mark.parametrize("rows, said", [("0,500\n10,400", "before"), ("9000,500", "after"), ("0,500\n1050,400", None)])
def test_a_cap_file_outside_the_run_is_pointed_out(rows, said, tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=1000, run=100, cores=1, limit=100)])
    (tmp_path / "cap.csv").write_text(f"time,watts\n{rows}\n")
    notices = egret("run", "--workload", log, "--platform", FAULTS / "w1.json", "--out", tmp_path / "out",
                    "--set", f"power.cap_file={tmp_path / 'cap.csv'}").stderr
    assert f"all of its rows lie {said} the run" in notices if said else notices == ""


def test_a_batsim_sequence_ends_failed_at_its_first_error(tmp_path):
    [job] = simulate(FAULTS / "batsim-ret.json", tmp_path).jobs
    assert (job["execution_time"], job["success"], job["final_state"]) == ("10", "0", "COMPLETED_FAILED")
