"""Jobs that save their work, against failures and preemption."""

import math

import numpy as np
import pytest

import egret as package
from support import refusal, simulate, write_json, write_swf

EVERY_100 = {"checkpoint.interval": 100, "checkpoint.cost": 10}


@pytest.mark.parametrize("run, time, state",
                         [(100, 100, "SUCCESSFULLY"), (350, 380, "SUCCESSFULLY"), (999, 380, "REACHED")])
def test_checkpoints_lengthen_a_job_and_its_limit_alike(run, time, state, tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=run, cores=1, limit=350)])
    [job] = simulate(log, tmp_path / "out", settings=EVERY_100).jobs
    assert (job["requested_time"], float(job["execution_time"])) == ("380", time) and job["final_state"].endswith(state)


@pytest.mark.parametrize("failure, saved", [(105, 0), (110, 110), (250, 220)])
def test_a_failure_loses_only_the_work_since_the_last(failure, saved, tmp_path):
    """A checkpoint counts once it is written. The node is back at 300 s, and going on takes 5 s."""
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=350, cores=2, limit=350)])
    failures = write_json(tmp_path / "f.json", {"failures": [{"node": 0, "from": failure, "until": 300}]})
    result = simulate(log, tmp_path / "out", settings=EVERY_100 | {"checkpoint.restart": 5, "failures.file": failures})
    last = 380 - saved + 5 * bool(saved)
    assert result.column("finish_time") == {"1": 300 + last} and result.column("saved_time") == {"1": saved}
    assert result.summary["failures"]["lost_work"] == 2 * (failure - saved)
    assert result.summary["checkpoints"] == pytest.approx({"taken": 3, "lost_time": 2 * (failure + last - 350)})
    assert result.summary["mean_bounded_slowdown"] == pytest.approx((300 + last) / 350)
    assert result.column("bounded_slowdown")["1"] == pytest.approx(result.summary["mean_bounded_slowdown"])


def test_a_preemption_loses_only_the_work_since_the_last(tmp_path):
    class Newest(package.Policy):
        def on_arrival(self, job, cluster):
            if job.name == "2":
                self.victim = cluster.running[0]

        def schedule(self, cluster):
            if victim := vars(self).pop("victim", None):
                cluster.stop(victim)
            for job in filter(cluster.fits, cluster.queue):
                cluster.start(job)

    log = write_swf(tmp_path / "log.swf",
                    [dict(submit=0, run=350, cores=1, limit=350), dict(submit=250, run=50, cores=1, limit=50)], 1)
    jobs = package.run(log, policy=Newest, set=EVERY_100)
    assert list(jobs.finish_time) == [460, 300] and jobs.attrs["summary"]["stops.lost_work"] == 30


@pytest.mark.parametrize("cores, cost", [(16, 60), (4, 30)])
def test_the_least_lost_time_lies_at_youngs_interval(cores, cost, tmp_path):
    """It is sqrt(2 C M), for a cost C and a mean time M between a job's failures."""
    node_mtbf = 1e6
    young = math.sqrt(2 * cost * node_mtbf / cores)
    factors = 2 ** (np.arange(-4, 5) / 2)
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=4 * 10**6, cores=cores, limit=4 * 10**6)] * 40, cores)
    runs = package.sweep({"workload": log, "seed": [1, 2, 3, 4], "set": {
        "checkpoint.interval": young * factors, "checkpoint.cost": cost, "failures.node_mtbf": node_mtbf,
        "failures.node_repair": 60, "output.jobs": False}})
    lost = runs.groupby("checkpoint.interval")["checkpoints.lost_time"].mean().to_numpy() / (40 * 4e6 * cores)
    assert factors[lost.argmin()] == 1
    curvature, slope, _ = np.polyfit(np.log(factors[2:-2]), np.log(lost[2:-2]), 2)
    assert math.exp(-slope / curvature / 2) == pytest.approx(1, abs=0.05)
    assert lost.min() == pytest.approx(2 * cost / young, rel=0.05)


def test_a_restart_that_takes_longer_than_it_saves_is_refused(tmp_path):
    assert "raise checkpoint.interval" in refusal("run", "--workload=demo.swf", "--set=checkpoint.restart=200",
                                                  "--set=checkpoint.interval=100", "--out", tmp_path / "out")
