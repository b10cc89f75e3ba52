"""Nodes, links and messages that fail."""

import pytest

from schedules import assert_possible, hungry_jobs
from support import SEARCHES, egret, read_csv, refusal, simulate, write_json, write_swf

ONE_WIDE_JOB = [{"submit": 0, "run": 100, "cores": 2}]


def failures(folder, *entries):
    return write_json(folder / "failures.json", {"format_version": 1, "failures": entries})


def ring(folder, count):
    return write_json(folder / "ring.json", {"classes": [{"name": "n", "count": count}],
                                             "network": {"topology": "torus", "dimensions": [count]}})


def run(folder, jobs, entries, *flags, count=2, **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return simulate(write_swf(folder / "log.swf", jobs), folder / "out", "--platform", ring(folder, count), *flags,
                    settings={"failures.file": failures(folder, *entries), **settings})


@pytest.mark.parametrize("flags", [(), ("--placement", "gradient"), *(("--policy", policy) for policy in SEARCHES)])
def test_a_job_on_a_dead_node_is_requeued_and_its_work_is_lost(tmp_path, flags):
    result = run(tmp_path, ONE_WIDE_JOB, [{"node": "n-1", "from": 40, "until": 70}], *flags)
    assert 70 <= result.starts["1"] <= 72
    assert result.jobs[0]["attempts"] == "2"
    assert result.summary["failures"]["lost_work"] == pytest.approx(2 * 40, abs=0.01)
    assert read_csv(result.folder / "node_failures.csv") == [{"node": "1", "name": "n-1", "from": "40", "until": "70"}]


def test_a_job_on_a_dead_node_can_fail_instead(tmp_path):
    result = run(tmp_path, ONE_WIDE_JOB, [{"node": 1, "from": 40}], failures__jobs="fail")
    assert (result.jobs[0]["success"], result.jobs[0]["execution_time"]) == ("0", "40")
    assert result.summary["failures"]["failed"] == 1


def test_overlapping_outages_count_as_one(tmp_path):
    entries = [{"node": 0, "from": start, "until": end} for start, end in ((30, 60), (10, 40), (60, 65))]
    result = run(tmp_path, ONE_WIDE_JOB, entries)
    assert result.starts["1"] == 65
    assert (result.summary["failures"]["node_failures"], result.summary["failures"]["node_downtime"]) == (1, 55)


def test_a_hunt_waits_while_its_messages_are_lost(tmp_path):
    entries = [{"messages": {"loss": 1}, "from": 0, "until": 150}]
    result = run(tmp_path, ONE_WIDE_JOB, entries, "--placement", "gradient")
    assert result.starts["1"] == pytest.approx(200, abs=5)  # The second renewal, at two thirds of a lease.
    assert result.summary["failures"]["messages_lost"] > 0


def test_a_hunt_whose_node_dies_begins_again_beside_the_standby(tmp_path):
    entries = [{"messages": {"loss": 1}, "from": 0, "until": 20}, {"node": 0, "from": 10}]
    result = run(tmp_path, ONE_WIDE_JOB, entries, "--placement", "gradient", count=3, scheduler__failover=30)
    assert result.summary["gradient"]["restarted_hunts"] == 1
    assert result.starts["1"] == pytest.approx(40, abs=0.01)


@pytest.mark.parametrize("policy, placement", [
    *((policy, way) for policy in ("easy", "conservative", "neuro-fuzzy") for way in ("direct", "gradient")),
    *((policy, "direct") for policy in ("fcfs", "easy-plus-plus", "wfp3", "fuzzy", *SEARCHES, "all-knowing"))])
def test_every_job_ends_when_everything_fails(tmp_path, policy, placement):
    settings = {"failures.node_mtbf": 5000, "failures.node_repair": 60, "failures.link_mtbf": 20000,
                "failures.link_repair": 60, "failures.message_loss": 0.03, "failures.message_lateness": 0.03,
                "failures.message_duplication": 0.03, "gradient.lease": 30, "gradient.transport": "latency"}
    result = simulate(hungry_jobs(tmp_path), tmp_path / "out", "--platform", "heterogeneous.json", "--policy", policy,
                      "--placement", placement, settings=settings)
    assert result.summary["jobs"]["completed"] == 81
    assert result.summary["failures"]["requeued"] > 0
    assert_possible(result)


@pytest.mark.parametrize("flags, words", [
    ((), "nothing more can happen"),
    (("--policy", "extended-gradient"), "nothing more can happen"),
    (("--set", "failures.node_mtbf=1000"), "no job has ended in 20000 node failures")])
def test_a_job_whose_node_never_returns_ends_the_run(tmp_path, flags, words):
    message = egret("run", "--workload", write_swf(tmp_path / "log.swf", ONE_WIDE_JOB), "--out", tmp_path / "out",
                    "--set", f"failures.file={failures(tmp_path, {'node': 1, 'from': 40})}", *flags, status=3).stderr
    assert words in message and "'1'" in message


def test_network_faults_without_the_protocol_are_pointed_out(tmp_path):
    done = egret("run", "--workload", write_swf(tmp_path / "log.swf", ONE_WIDE_JOB), "--out", tmp_path / "out", "--set",
                 "failures.message_loss=0.1")
    assert "had no effect" in done.stdout + done.stderr


@pytest.mark.parametrize("entry, words", [
    ({"node": "n-7", "from": 0}, "failures[0].node"), ({"node": 2, "from": 0}, "failures[0].node"),
    ({"link": "n-1:n-0", "from": 0}, "n-0:n-1"), ({"from": 0}, "exactly one of"), ({"node": 0}, "from"),
    ({"node": 0, "from": 50, "until": 10}, "not a duration"), ({"messages": {"loss": 1}, "from": 0}, "0.5")])
def test_bad_files_are_refused(tmp_path, entry, words):
    message = refusal("run", "--workload", "demo.swf", "--platform", ring(tmp_path, 2),
                      "--set", f"failures.file={failures(tmp_path, entry)}", "--out", tmp_path / "out")
    assert "failures.json" in message and words in message
