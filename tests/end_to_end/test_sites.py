"""A slurm.conf or scontrol's output as the platform, the site's other files, and what-if parameters."""

import json

import pytest

from sites import RECORDINGS, run_site, starts, write_jobs
from support import FAULTS, FORMS, MARCH_4, egret, inspect, read_csv, refusal, simulate, write_json

CONF = ("NodeName=n[1-2] CPUs=4 RealMemory=8000\nNodeName=g1 CPUs=4 RealMemory=8000 Gres=gpu:2 Features=fast\n"
        "PartitionName=main Nodes=n[1-2] Default=YES MaxTime=60\nPartitionName=gpu Nodes=g1\n")
RESERVATION = ("ReservationName=course StartTime=2024-03-04T00:05:00 EndTime=2024-03-04T01:00:00 Nodes=n[1-2] "
               "Flags=SPEC_NODES Users=bob\n")


@pytest.mark.parametrize("policy", ["fcfs", "easy", "conservative", "neuro-fuzzy", "extended-gradient", "slurm"])
def test_jobs_stay_in_their_partitions(policy, tmp_path):
    result = simulate(FAULTS / "partitions.sacct", tmp_path / "out", "--platform", FAULTS / "partitions.conf",
                      "--policy", policy)
    assert [job["node_class"] for job in result.jobs[:3]] == ["b1", "b1", "q1"]
    if policy == "easy":
        assert [start - 1700000000 for start in starts(result)] == [0, 600, 2, 62]


@pytest.mark.parametrize("file, nodes, cores", [
    ("ub-micro/slurm.conf", 10, 120), ("ub-hpc/slurm.conf", 217, 7968), ("ub-hpc/production.conf", 974, 18736)])
def test_real_configurations(file, nodes, cores, shared):
    facts = inspect(shared / "sites" / file)
    assert (facts["nodes"], facts["cores"]) == (nodes, cores)


def test_scontrol_describes_the_same_site_as_the_conf():
    def kinds(facts):
        keys = ("node_names", "cores", "memory", "accelerators", "accelerator_type", "features")
        return sorted(json.dumps([kind.get(key) for key in keys]) for kind in facts["classes"])

    conf = inspect(FORMS / "slurm.conf")
    listed = inspect(FORMS / "nodes.txt", f"--set=site.partitions={FORMS}/partitions.txt")
    assert kinds(conf) == kinds(listed)
    assert conf["site"] == listed["site"]


def test_included_files_are_read_and_missing_ones_named(tmp_path):
    (tmp_path / "site").write_text("Include /etc/slurm/nodes.conf\nPartitionName=p Nodes=ALL\n")
    assert "nodes.conf" in refusal("inspect", tmp_path / "site")
    (tmp_path / "nodes.conf").write_text("NodeName=n[1-3] CPUs=2 RealMemory=100\n")
    assert inspect(tmp_path / "site")["cores"] == 6
    (tmp_path / "nodes.conf").write_text("Include nodes.conf\n")
    assert "include itself" in refusal("inspect", tmp_path / "site")


@pytest.mark.parametrize("line, words", [
    ("NodeName=n1", "defined twice"), ("PartitionName=p Nodes=x", "no NodeName or NodeSet defines 'x'"),
    ("NodeName=m[1-2000000]", "limit of 1000000"), ("NodeName=m CPUs=1.000", "whole number"),
    ("PartitionName=p Nodes=n1 MaxTime=2h", "give minutes"), ("NodeName=m RealMemory", "expected KEY=VALUE")])
def test_a_mistake_gets_its_line(line, words, tmp_path):
    (tmp_path / "slurm.conf").write_text(CONF + line + "\n")
    message = refusal("inspect", tmp_path / "slurm.conf")
    assert "slurm.conf:5" in message and words in message


def test_only_keys_that_would_matter_get_a_notice(tmp_path):
    (tmp_path / "slurm.conf").write_text(CONF + "SlurmdPort=1\nTopologyPlugin=topology/block\nMCSPlugin=\nTypo=1")
    assert [notice.rpartition(": ")[2] for notice in inspect(tmp_path / "slurm.conf")["notices"]] == [
        "Typo", "TopologyPlugin=topology/block"]


@pytest.mark.parametrize("name, expected", [("main", [0, 0]), ("DEFAULT", [0, 600])])
def test_a_partition_does_not_inherit_how_memory_is_used(name, expected, tmp_path):
    conf = ("SelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=5000\nNodeName=n CPUs=4 RealMemory=8000\n"
            f"PartitionName={name} Nodes=n SelectTypeParameters=CR_Core\nPartitionName=other Nodes=n\n")
    jobs = [{"NCPUS": 1, "Partition": "other" if name == "DEFAULT" else name}] * 2
    assert starts(run_site(tmp_path, conf, jobs, "easy")) == expected
    assert ("do not inherit" in str(inspect(tmp_path / "slurm.conf"))) == (name == "DEFAULT")


def test_a_partition_that_is_not_defined_is_counted(tmp_path):
    log = write_jobs(tmp_path / "log", [{"Partition": "old"}, {"Partition": "old"}, {"Partition": "main"}])
    (tmp_path / "slurm.conf").write_text(CONF)
    assert "2 jobs name a partition" in egret("run", "--workload", log, "--platform", tmp_path / "slurm.conf", "--out",
                                              tmp_path / "out").stderr
    assert "3 jobs name a partition" in egret("run", "--workload", log, "--out", tmp_path / "out").stderr


@pytest.mark.parametrize("line, settings, expected", [
    ("", {}, [0, 0, 0]), ("SelectType=select/linear", {}, [0, 0, 600]), ("DefMemPerCPU=5000", {}, [0, 0, 600]),
    ("DefMemPerCPU=5000\nSelectTypeParameters=CR_Core", {}, [0, 0, 0]),
    ("", {"slurm_SelectType": "select/linear"}, [0, 0, 600]),
    ("DefMemPerCPU=5000", {"slurm_DefMemPerCPU": 100}, [0, 0, 0])])
def test_the_use_of_nodes_holds_under_any_policy(line, settings, expected, tmp_path):
    assert starts(run_site(tmp_path, CONF + line, [{"NCPUS": 1}] * 3, "easy", **settings)) == expected


@pytest.mark.parametrize("policy", ["easy", "conservative", "slurm"])
def test_a_reservation_is_for_the_jobs_that_name_it(policy, tmp_path):
    jobs = [{"Submit": MARCH_4}, {"Submit": MARCH_4, "User": "bob", "Reservation": "course"},
            {"Submit": MARCH_4, "TimelimitRaw": 4}]
    result = run_site(tmp_path, CONF, jobs, policy, {"reservations": RESERVATION}, slurm_sched_interval=1)
    assert [start - MARCH_4 for start in starts(result)] == [3600, 300, 0]


@pytest.mark.parametrize("settings, expected", [
    ({}, [0, 0, 600]), ({"platform_add_nodes": "n=+1"}, [0, 0, 0]), ({"platform_add_nodes": "n1=-1"}, [0, 600, 1200]),
    ({"platform_add_nodes": "fast=+3"}, [0, 0, 600]), ({"site_time_limits": "main=9"}, []),
    ({"site_maintenance": "2024-03-04T00:05/2024-03-04T01:00"}, [3600, 3600, 4200]),
    ({"site_maintenance": "2024-03-04T0005/2024-03-04T0100@n1"}, [0, 600, 1200])])
def test_what_if(settings, expected, tmp_path):
    result = run_site(tmp_path, CONF, [{"Submit": MARCH_4}] * 3, "easy", **settings)
    assert [start - MARCH_4 for start in starts(result)] == expected


def test_what_if_is_swept(tmp_path):
    (tmp_path / "slurm.conf").write_text(CONF)
    write_jobs(tmp_path / "log", [{}] * 3)
    spec = {"workload": "log", "platform": "slurm.conf", "set": {"platform.add_nodes": ["n=-1", None, "n=+1"]}}
    egret("sweep", write_json(tmp_path / "spec.json", spec), "--out", tmp_path / "out")
    assert [float(row["mean_wait"]) for row in read_csv(tmp_path / "out/summary.csv")] == [600, 200, 0]


def test_json_says_the_same_as_slurms_files(tmp_path):
    folder = RECORDINGS / "qos-limits"
    site = {"queues": [{"name": "main", "default": True, "max_time": 7200}], "first_limit_counts": True,
            "qos": {"normal": {"priority": 10, "per_user": {"max_active_jobs": 2}},
                    "high": {"priority": 100, "per_user": {"max_active_cores": 48}}, "low": {"max_active_cores": 80}},
            "scheduler": {"PriorityType": "priority/multifactor", "PriorityMaxAge": "2:00:00",
                          "PriorityWeightQOS": 10000, "PriorityWeightAge": 2000}}
    platform = {"classes": [{"count": 16, "cores": 16, "memory": "64000MiB"}], "spread_jobs": True, "site": site}
    ours = simulate(folder / "jobs.sacct.gz", tmp_path / "a", "--policy=slurm", "--platform",
                    write_json(tmp_path / "site.json", platform))
    theirs = simulate(folder / "jobs.sacct.gz", tmp_path / "b", "--policy=slurm", "--platform", folder / "slurm.conf",
                      settings={"site.qos": folder / "qos.txt"})
    assert ours.starts == theirs.starts


def test_the_record_is_shown_on_its_own_nodes(tmp_path):
    jobs = [{"Start": 0, "NodeList": "g1"}, {"Start": 0, "NCPUS": 6, "NNodes": 2, "NodeList": "n[1-2]"},
            {"Start": 900, "NodeList": "n[1-"}]
    result = run_site(tmp_path, CONF, jobs, "recorded")
    assert [job["allocated_resources"] for job in result.jobs] == ["8-11", "0-2 4-6", "0-3"]
