"""Sleep, caps and speeds, in cases that are worked by hand."""

import pytest

import egret as package
from support import ROOT, egret, read_csv, refusal, simulate, write_json, write_sacct, write_swf

NODE = {"idle_watts": 100, "busy_watts": 200, "sleep_watts": 10, "wake_time": 50}
HALF_SPEED = {"slower_states": [{"speed": "0.5Gf", "idle_watts": 90, "busy_watts": 140}]}


@pytest.fixture
def run(tmp_path):
    """Each job is (submit, run, cores), and asks for its run time."""
    def run(jobs, nodes, *flags, node=NODE, caps=None, **settings):
        platform = write_json(tmp_path / "platform.json", {"classes": [{"count": nodes, **node}]})
        log = write_swf(tmp_path / "log.swf",
                        [dict(submit=at, run=time, cores=cores, limit=time) for at, time, cores in jobs])
        if caps:
            (tmp_path / "cap.csv").write_text("".join(f"{time},{watts}\n" for time, watts in caps.items()))
            settings["cap_file"] = tmp_path / "cap.csv"
        return simulate(log, tmp_path / "out", "--platform", platform, *flags,
                        settings={f"power.{name}": value for name, value in settings.items()})

    return run


def facts(result):
    return list(result.starts.values()), result.summary["energy"]["total"], result.summary["power"]["peak"]


def test_a_cap_holds_the_second_job(run):
    assert facts(run([(0, 100, 1)] * 2, 2, cap=300)) == ([0, 100], 60_000, 300)


def test_a_node_sleeps_and_waking_delays_the_job(run):
    result = run([(0, 100, 1), (1000, 100, 1)], 1, sleep_after=100)
    assert facts(result) == ([0, 1050], 63_000, 200) and result.column("energy") == {"1": 20_000, "2": 20_000}
    assert [(row["from"], row["watts"], row["asleep"]) for row in read_csv(result.folder / "power.csv")] == [
        ("0", "200", "0"), ("100", "100", "0"), ("200", "10", "1"), ("1000", "100", "0"), ("1050", "200", "0")]
    assert "100%  its nodes were being woken" in egret("explain", result.folder, 2).stdout


@pytest.mark.parametrize("policy", ["easy", "slurm"])
@pytest.mark.parametrize("cores", [1, 2])
def test_a_job_takes_a_node_that_is_awake(policy, cores, run):
    """The first node sleeps from 110 s on, and the second is still awake at 350 s."""
    result = run([(0, 10, cores), (0, 300, cores), (350, 10, cores)], 2, "--policy", policy,
                 node=NODE | {"cores": cores}, sleep_after=100)
    assert result.starts["3"] == 350 and "wakes" not in result.summary["power"]


def test_a_job_that_comes_just_in_time_finds_its_node_awake(run):
    assert run([(0, 100, 1), (200, 100, 1)], 1, sleep_after=100).starts["2"] == 200


def test_sleep_makes_room_under_the_cap(run):
    """One node works at 200 W only if the other sleeps at once, long before its time."""
    assert facts(run([(0, 100, 1)] * 2, 2, cap=250, sleep_after=1000)) == ([0, 100], 42_000, 210)


def test_a_job_that_can_never_fit_is_rejected(run):
    result = run([(0, 100, 2), (0, 100, 1)], 2, cap=300)
    assert result.starts == {"2": 0} and result.summary["rejections"] == {"needs more power than power.cap leaves": 1}


@pytest.mark.parametrize("policy", ["easy", "conservative", "saf:policy.starvation=0", "easy:policy.depth=3", "slurm"])
def test_the_heads_watts_are_protected(policy, run):
    """The cap lets three of six nodes work. Job 3 would have cores and watts now, but it would leave job 2 too few."""
    starts = run([(0, 6000, 2), (60, 6000, 3), (120, 9000, 1), (180, 3000, 1)], 6, "--policy", policy, cap=900).starts
    assert list(starts.values()) == pytest.approx([0, 6000, 12_000, 180], abs=30 * (policy == "slurm"))


@pytest.mark.parametrize("policy", ["easy", "conservative"])
def test_a_job_keeps_clear_of_a_lower_cap_to_come(policy, run):
    result = run([(0, 600, 2), (0, 400, 2), (0, 600, 1)], 2, "--policy", policy, caps={500: 300, 1000: 400})
    assert list(result.starts.values()) == [1000, 0, 400]


@pytest.mark.parametrize("policy", ["fcfs", "conservative", "slurm", "extended-gradient"])
def test_a_job_that_has_missed_its_last_chance_is_rejected_in_its_turn(policy, run):
    result = run([(0, 300, 2), (1, 300, 2), (2, 10, 1)], 2, "--policy", policy, caps={500: 300})
    assert list(result.starts) == ["1", "3"] and result.summary["jobs"]["rejected"] == 1


def test_a_job_goes_to_the_class_that_the_cap_allows(tmp_path):
    platform = write_json(tmp_path / "p.json", {"classes": [
        {"name": "fast", "count": 1, "speed": "2Gf", "busy_watts": 500},
        {"name": "slow", "count": 1, "busy_watts": 100}]})
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=100, cores=1)])
    assert simulate(log, tmp_path / "out", "--platform", platform,
                    settings={"power.cap": 200}).jobs[0]["node_class"] == "slow"


@pytest.mark.parametrize("node, cap, time",
                         [(NODE, 300, 200), (NODE | HALF_SPEED, 280, 200), (NODE | HALF_SPEED, 340, 400 / 3),
                          (NODE | HALF_SPEED, 230, 400)])
def test_jobs_can_be_slowed_instead(node, cap, time, run):
    result = run([(0, 100, 1)] * 2, 2, node=node, cap=cap, over_cap="slow")
    assert facts(result) == ([0, 0], pytest.approx(cap * time), cap) and result.summary["jobs"]["completed"] == 2
    assert list(result.column("execution_time").values()) == pytest.approx([time] * 2)


def test_slowed_jobs_speed_up_when_there_is_room(run):
    assert run([(0, 100, 1), (0, 300, 1)], 2, cap=300, over_cap="slow").column("finish_time") == {"1": 200, "2": 400}


def test_gpus_draw_power_and_count_under_the_cap(tmp_path):
    platform = write_json(tmp_path / "p.json", {"classes": [
        NODE | {"count": 1, "cores": 4, "accelerators": 4, "accelerator_watts": 300}]})
    log = write_sacct(tmp_path / "log.sacct",
                      [dict(submit=1_700_000_000, run=60, limit=60, cores=1, nodes=1, gpus=2)] * 2)
    result = simulate(log, tmp_path / "out", "--platform", platform, settings={"power.cap": 1300})
    assert facts(result) == ([1_700_000_000, 1_700_000_060], 120 * 725, 725)


def test_batsims_power_states(tmp_path):
    """Four hosts of 100 W idle, 200 W busy and 10 W asleep, which wake in 1 / 0.02 s."""
    log = write_swf(tmp_path / "log.swf", [dict(submit=at, run=100, cores=4) for at in (0, 1000)])
    result = simulate(log, tmp_path / "out", "--platform", ROOT / "tests/batsim/energy/platform.xml",
                      settings={"power.sleep_after": 100})
    hosts = (ROOT / "tests/batsim/energy/platform.xml").read_text().count("sleep_pstates")
    assert facts(result)[:2] == ([0, 1050], 4 * 63_000 + (hosts - 4) * (100 * 100 + 1050 * 10))


@pytest.mark.parametrize("lines, start", [
    ("SuspendTime=100\nResumeTimeout=50\nPartitionName=p", 1050), ("PartitionName=p SuspendTime=100", 1060),
    ("SuspendTime=100\nPartitionName=p SuspendTime=INFINITE", 1000), ("SuspendTime=-1\nPartitionName=p", 1000),
    ("SuspendTime=100\nSuspendExcNodes=n1\nPartitionName=p", 1000),
    ("SuspendTime=100\nSuspendExcParts=p\nPartitionName=p", 1000)])
def test_slurms_suspend_time_means_the_same(lines, start, tmp_path):
    (tmp_path / "slurm.conf").write_text(f"NodeName=n1 CPUs=1\n{lines} Nodes=n1 Default=YES\n")
    log = write_swf(tmp_path / "log.swf", [dict(submit=at, run=100, cores=1) for at in (0, 1000)])
    result = simulate(log, tmp_path / "out", "--platform", tmp_path / "slurm.conf",
                      settings={f"platform.{key}": NODE[key] for key in ("idle_watts", "busy_watts", "sleep_watts")})
    assert result.starts["2"] == start and (start != 1050 or result.summary["energy"]["total"] == 63_000)


def test_a_sleeping_node_takes_no_part_in_the_protocol(run):
    """All eight sleep from 110 s on. Two are woken, so they alone can talk."""
    result = run([(0, 10, 8), (1000, 10, 2)], 8, "--placement=gradient", "--set=gradient.trace_job=2", sleep_after=100)
    assert 1050 < result.starts["2"] < 1060 and result.summary["power"]["wakes"] == 2
    events = package.results.read_json(result.folder / "gradient.json")["hunt"]["messages"]
    assert {message["from"] for message in events} == {0, 1}


def test_a_node_that_fails_while_it_wakes_loses_no_work(run, tmp_path):
    failures = write_json(tmp_path / "f.json", {"failures": [{"node": 0, "from": 1020, "until": 1100}]})
    result = run([(0, 100, 1), (1000, 100, 1)], 1, f"--set=failures.file={failures}", sleep_after=100)
    assert facts(result) == ([0, 1100], 63_000 - 30 * 100, 200) and result.summary["failures"]["requeued"] == 0


def test_a_job_that_must_wake_keeps_clear_of_maintenance(run):
    assert run([(0, 10, 1), (1000, 100, 1)], 1, "--set=site.maintenance=1120/2000", sleep_after=100).starts["2"] == 2050


def test_a_python_policy_sees_power_and_switches_nodes(tmp_path):
    seen = {}

    class Thrifty(package.Policy):
        def schedule(self, cluster):
            for job in cluster.queue:
                cluster.start(job)
            cluster.sleep(cluster.nodes("idle"))
            if cluster.now == 0:
                cluster.set_state([0], 1)
            seen[cluster.now] = (cluster.watts, cluster.cap, cluster.nodes("asleep"), cluster.nodes("waking"),
                                 cluster.state(0))

    log = write_swf(tmp_path / "log.swf", [dict(submit=at, run=100, cores=1, limit=100) for at in (0, 1000)])
    jobs = package.run(log, platform={"classes": [NODE | HALF_SPEED | {"count": 2}]}, policy=Thrifty,
                       set={"power.cap": 400})
    assert list(jobs.finish_time) == [200, 1150] and list(jobs.energy) == [28_000, 20_000]
    assert seen == {0: (150, 400, [1], [], 1), 200: (20, 400, [0, 1], [], 0), 1000: (110, 400, [1], [0], 0),
                    1150: (20, 400, [0, 1], [], 0)}


@pytest.mark.parametrize("flags, message", [
    ("--set=power.cap=300", "needs nodes with watts"), ("--platform=torus --set=power.cap=1999", "below the 2000 W"),
    ("--platform=torus --set=power.cap=2000 --set=power.over_cap=slow", "slowing jobs cannot keep"),
    ("--platform=torus --set=platform.sleep_watts=21", "21 W asleep, 20 W idle")])
def test_what_cannot_work_is_refused(flags, message, tmp_path):
    assert message in refusal("run", "--workload=demo.swf", *flags.split(), "--out", tmp_path / "out")


def test_the_report_draws_power_over_time(run):
    results = package.Results(run([(0, 100, 1), (1000, 100, 1)], 1, sleep_after=100, cap=250).folder)
    power, asleep = results.plot("power").figure.axes
    assert {round(watts) for watts in power.lines[0].get_ydata()} >= {10, 100, 200}
    assert set(power.lines[1].get_ydata()) == {250}
    assert max(asleep.lines[0].get_ydata()) == pytest.approx(1)
