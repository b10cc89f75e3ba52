"""A job that is stopped, or loses a node, leaves a record of each attempt."""

import subprocess
import sys

import pytest

import egret as api
from support import egret, read_csv, simulate, write_json, write_swf

JOBS = [{"submit": 0, "run": 100, "limit": 100, "cores": 2}, {"submit": 30, "run": 10, "limit": 10, "cores": 1}]


class Impatient(api.Policy):
    """The newest job goes first, on the last nodes, and stops whatever runs."""

    def on_arrival(self, job, cluster):
        for running in cluster.running:
            if running.submit < job.submit:
                cluster.stop(running)

    def schedule(self, cluster):
        for job in sorted(cluster.queue, key=lambda job: -job.submit):
            if cluster.fits(job):
                cluster.start(job, nodes=list(range(2 - job.cores, 2)))


@pytest.fixture(params=["REQUEUED_STOPPED", "REQUEUED_NODE_FAILED"])
def folder(request, tmp_path):
    """Either way, job 1 holds both cores from 0 to 30 and from 40 to 140, and job 2 holds core 1 in between."""
    log = write_swf(tmp_path / "log.swf", JOBS, 2)
    if request.param == "REQUEUED_STOPPED":
        summary = api.run(log, policy=Impatient(), out=tmp_path / "out").attrs["summary"]
        assert (summary["stops.count"], summary["stops.lost_work"]) == (1, 60)
    else:
        outage = write_json(tmp_path / "outage.json", {"failures": [{"node": 0, "from": 30, "until": 40}]})
        simulate(log, tmp_path / "out", settings={"failures.file": outage})
    assert [row["final_state"] for row in read_csv(tmp_path / "out/attempts.csv")] == [request.param]
    return tmp_path / "out"


def test_every_attempt_is_recorded_and_counted(folder):
    run = api.Results(folder).runs[0]
    columns = ["job_id", "starting_time", "finish_time", "allocated_resources"]
    assert run.attempts[columns].values.tolist() == [["1", 40, 140, "0-1"], ["2", 30, 40, "1"], ["1", 0, 30, "0-1"]]
    assert run.summary["occupancy"] == pytest.approx((2 * 30 + 10 + 2 * 100) / (2 * 140))
    assert run.summary["utilization"] == pytest.approx((10 + 2 * 100) / (2 * 140))


def test_the_monitor_and_explain_see_the_lost_attempt(folder):
    assert "2 of 2 cores busy, 1 running, 0 waiting" in egret("monitor", folder, "--at", 10).stdout
    assert "1 of 2 cores busy, 1 running, 1 waiting" in egret("monitor", folder, "--at", 35).stdout
    assert "30 s   75%  it ran, in an attempt that was lost" in egret("explain", folder, 1).stdout


def test_the_gantt_chart_draws_it(folder):
    egret("plot", folder)
    assert "Grey is an attempt that was lost" in (folder / "report.html").read_text()


def test_all_attempts_together_are_a_possible_schedule(shared, tmp_path):
    result = simulate("demo.swf", tmp_path / "out", settings={"failures.node_mtbf": 2e6})
    lost = (result.folder / "attempts.csv").read_text().splitlines(keepends=True)[1:]
    assert len(lost) == result.summary["failures"]["requeued"] > 50
    (tmp_path / "all.csv").write_text((result.folder / "jobs.csv").read_text() + "".join(lost))
    subprocess.run([sys.executable, shared / "tools/check_schedule.py", tmp_path / "all.csv"], check=True)


def test_naming_a_busy_node_ends_the_run(tmp_path):
    class Stubborn(api.Policy):
        def schedule(self, cluster):
            for job in cluster.queue:
                cluster.start(job, nodes=[0])

    with pytest.raises(api.EgretError, match="job '2' does not fit on exactly these nodes"):
        api.run(write_swf(tmp_path / "log.swf", [{"submit": 0, "run": 9, "cores": 1}] * 2, 2), policy=Stubborn())
