"""Jobs that feel the network: Batsim's parallel tasks, logged jobs that communicate, placements and the scheduler."""

import json

import pytest

from support import ROOT, assert_row, egret, read_csv, refusal, simulate, write_json, write_swf

BATSIM_CASES = sorted(folder for folder in (ROOT / "tests/batsim").iterdir() if folder.is_dir())
LOWEST = ("--policy", "fcfs", "--placement", "lowest")
SHARE = {"execution.communication": 0.3}


def star(folder, latency=0, bandwidth=1e6, **nodes):
    return write_json(folder / "star.json", {"classes": [{"name": "n", **nodes}],
                                             "network": {"latency": latency, "bandwidth": bandwidth}})


def xml(folder, body):
    file = folder / "platform.xml"
    file.write_text('<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
                    f'<platform version="4.1">{body}</platform>')
    return file


def backbone(folder):
    """Four nodes whose every message crosses one narrow link."""
    return xml(folder, '<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1GBps" lat="0us" '
                       'bb_bw="1MBps" bb_lat="0us"/>')


def run(folder, jobs, platform, *flags, **settings):
    return simulate(write_swf(folder / "log.swf", jobs), folder / "out", "--platform", platform, *flags, **settings)


def errors_against_batsim(case, out):
    times = simulate(case / "workload.json", out, "--platform", case / "platform.xml", *LOWEST).column("execution_time")
    return [abs(times[job["job_id"]] / (float(job["finish_time"]) - float(job["starting_time"])) - 1)
            for job in read_csv(case / "expected.csv")]


@pytest.mark.parametrize("case", BATSIM_CASES, ids=lambda case: case.name)
def test_execution_times_are_batsims(case, tmp_path):
    assert max(errors_against_batsim(case, tmp_path / "out")) < 1e-5


@pytest.mark.parametrize("key, before, after", [("bandwidth_file", 1e6, 1e5), ("latency_file", 0.1, 0.2)])
def test_a_links_profile_is_one_of_a_runs_inputs(key, before, after, tmp_path):
    platform = xml(tmp_path, '<zone id="z" routing="Full"><host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>'
                             f'<link id="l" bandwidth="1MBps" latency="0s" {key}="link.txt"/>'
                             '<route src="a" dst="b"><link_ctn id="l"/></route></zone>')
    (tmp_path / "link.txt").write_text(f"0 {before}\n")
    simulate("demo.swf", tmp_path / "out", "--platform", platform)
    repeat = ("run", "--manifest", tmp_path / "out", "--out", tmp_path / "again")
    assert "has changed" not in egret(*repeat).stderr
    (tmp_path / "link.txt").write_text(f"0 {after}\n")
    assert "a file that it names has changed" in egret(*repeat, "--allow-changed").stderr

    # The first release did not record these files.
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    manifest["inputs"]["platform"]["referenced"] = {}
    write_json(tmp_path / "out/manifest.json", manifest)
    assert "has changed" not in egret(*repeat).stderr


def test_execution_times_are_batsims_on_a_real_log(shared, tmp_path):
    errors = errors_against_batsim(shared / "batsim/kth-2000-torus", tmp_path / "out")
    close = sum(error < 1e-3 for error in errors)
    assert close >= 0.99 * 2000
    assert_row("tests/README.md", f"{close:,} within 0.1%")


def test_energies_are_batsims(tmp_path):
    case = ROOT / "tests/batsim/energy"
    result = simulate(case / "workload.json", tmp_path / "out", "--platform", case / "platform.xml", *LOWEST)
    expected = {job["job_id"]: float(job["consumed_energy"]) for job in read_csv(case / "expected.csv")}
    assert result.column("energy") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("case", ["composed", "data-staging", "parallel-matrix", "pfs"])
def test_batsim_5s_names_mean_the_same(case, tmp_path):
    case = ROOT / "tests/batsim" / case
    text = (case / "workload.json").read_text()
    for old, new in {"composed": "sequential_composition", "parallel": "ptask",
                     "parallel_homogeneous": "ptask_homogeneous", "data_staging": "ptask_data_staging_between_storages",
                     "parallel_homogeneous_pfs": "ptask_on_storage_homogeneous"}.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    assert text != (case / "workload.json").read_text()
    (tmp_path / "workload.json").write_text(text)
    old, new = (simulate(folder / "workload.json", tmp_path / name, "--platform", case / "platform.xml", *LOWEST)
                for folder, name in ((case, "old"), (tmp_path, "new")))
    assert old.jobs == new.jobs


def test_a_named_master_does_not_compute(tmp_path):
    result = run(tmp_path, [{"submit": 0, "run": 1, "cores": 1}], backbone(tmp_path),
                 settings={"platform.master": "n0"})
    assert json.loads((result.folder / "cluster.json").read_text())["nodes"] == 3


@pytest.mark.parametrize("pattern", ["ring", "stencil", "all-to-all"])
@pytest.mark.parametrize("platform", ["torus.json", "homogeneous.json"])
def test_a_lone_compact_job_takes_its_logged_time(tmp_path, pattern, platform):
    jobs = [{"submit": 1000 * index, "run": 100, "cores": cores} for index, cores in enumerate((1, 2, 9, 30, 100))]
    result = run(tmp_path, jobs, platform, "--placement", "compact", settings=SHARE | {"execution.pattern": pattern})
    assert list(result.column("execution_time").values()) == pytest.approx([100] * 5, abs=1e-5)
    assert result.summary["execution"]["mean_added_time"] == 0
    assert read_csv(result.folder / "links.csv")


def test_two_jobs_on_one_bottleneck_take_twice_as_long_over_their_communication(tmp_path):
    result = run(tmp_path, [{"submit": 0, "run": 100, "cores": 2, "limit": 110}] * 2, backbone(tmp_path),
                 settings=SHARE)
    assert result.column("execution_time") == pytest.approx({"1": 70 + 2 * 30, "2": 130})
    assert result.column("added_time") == pytest.approx({"1": 30, "2": 30})
    assert result.summary["execution"] == pytest.approx({"mean_added_time": 30, "added_share": 0.3, "past_limit": 2})
    assert result.summary["jobs"]["killed"] == 0
    busiest = read_csv(result.folder / "links.csv")[0]
    assert (float(busiest["bytes"]), float(busiest["busy_time"])) == pytest.approx((60e6, 60))


def test_late_jobs_are_killed_on_request(tmp_path):
    result = run(tmp_path, [{"submit": 0, "run": 100, "cores": 2, "limit": 110}] * 2, backbone(tmp_path),
                 settings=SHARE | {"execution.kill_late": "true"})
    assert (result.column("execution_time"), result.summary["jobs"]["killed"]) == ({"1": 110, "2": 110}, 2)


def test_rules_give_each_user_a_share(tmp_path):
    # User 1 sends alone from 50 s to 70 s. Both then have 30 s to go, at half the pace.
    rules = write_json(tmp_path / "rules.json", {"rules": [{"user": 1, "communication": 0.5}]})
    result = run(tmp_path, [{"submit": 0, "run": 100, "cores": 2, "user": user} for user in (1, 2)], backbone(tmp_path),
                 settings=SHARE | {"execution.rules": rules})
    assert result.column("execution_time") == pytest.approx({"1": 130, "2": 130})
    assert float(read_csv(result.folder / "links.csv")[0]["busy_time"]) == pytest.approx(80)
    write_json(rules, {"rules": [{"user": 1, "communication": 2}]})
    assert "communication" in refusal("run", "--workload", tmp_path / "log.swf", "--set", f"execution.rules={rules}",
                                      "--out", tmp_path / "refused")


def test_a_share_of_0_changes_nothing(tmp_path):
    plain, zero = (simulate("demo.swf", tmp_path / str(len(settings)), "--platform", "torus.json", settings=settings)
                   for settings in ({}, {"execution.communication": 0}))
    assert (plain.jobs, plain.summary) == (zero.jobs, zero.summary)


def test_a_jobs_traffic_stands_still_while_its_link_is_down(tmp_path):
    failures = write_json(tmp_path / "failures.json",
                          {"failures": [{"link": "n-0:switch-0", "from": 80, "until": 200}]})
    result = run(tmp_path, [{"submit": 0, "run": 100, "cores": 2}] * 2, star(tmp_path, count=4), *LOWEST,
                 settings=SHARE | {"failures.file": failures})
    assert result.column("execution_time") == pytest.approx({"1": 220, "2": 100})


def test_background_load_slows_a_job_alike_on_json_and_xml(tmp_path):
    # 20 s at half speed do 10 s of work, and the other 90 s run at a quarter.
    (tmp_path / "speed.txt").write_text("0 0.5\n20 0.25\n")
    zone = '<zone id="z" routing="Full"><host id="h" speed="1Gf" speed_file="speed.txt"/></zone>'
    for platform in (star(tmp_path, count=1, speed_file="speed.txt"), xml(tmp_path, zone)):
        result = run(tmp_path, [{"submit": 0, "run": 100, "cores": 1}], platform)
        assert result.column("execution_time") == pytest.approx({"1": 20 + 4 * 90})


def test_lowest_does_not_look_for_a_run_of_free_nodes(tmp_path):
    jobs = [{"submit": 0, "run": 1, "cores": 1}, {"submit": 0, "run": 9, "cores": 1},
            {"submit": 2, "run": 1, "cores": 2}]
    assert [run(tmp_path, jobs, star(tmp_path, count=4), "--placement", placement).jobs[2]["allocated_resources"]
            for placement in ("lowest", "direct")] == ["0 2", "2-3"]


def test_compact_takes_a_box_on_a_torus(tmp_path):
    # Of the six pairs in a square, four are one link apart and two are two.
    result = run(tmp_path, [{"submit": 0, "run": 1, "cores": 4}], "torus.json", "--placement", "compact")
    assert result.summary["placement"]["mean_hops"] == pytest.approx(8 / 6)


def test_compact_takes_the_fewest_switches_on_a_tree(tmp_path):
    tree = write_json(tmp_path / "tree.json", {"classes": [{"count": 8}],
                                               "network": {"topology": "fat-tree", "down": [4, 2], "up": [1, 1]}})
    result = run(tmp_path, [{"submit": 0, "run": 9, "cores": cores} for cores in (2, 3, 2)], tree,
                 "--placement", "compact")
    assert [job["allocated_resources"] for job in result.jobs] == ["0-1", "4-6", "2-3"]


def test_near_placements_add_less_time(shared, tmp_path):
    def added(placement, **settings):
        return simulate(shared / "traces/kth-sp2.swf.gz", tmp_path / placement, "--platform", "torus.json", "--policy",
                        "fcfs", "--placement", placement, settings=SHARE | {"workload.jobs": 3000} | settings
                        ).summary["execution"]["mean_added_time"]

    compact = added("compact")
    assert 0 < compact <= 0.8 * added("random")
    assert added("gradient", **{"gradient.transport": "latency"}) <= 1.25 * compact


def test_the_scheduler_decides_on_one_job_after_another(tmp_path):
    result = run(tmp_path, [{"submit": 0, "run": 10, "cores": 1}] * 3, star(tmp_path, count=3),
                 settings={"scheduler.decision_time": 2})
    assert result.starts == {"1": 2, "2": 4, "3": 6}


def test_launches_and_ends_cross_the_network(tmp_path):
    # A message takes two links of 1 s, and 1 s for its bytes. The second job waits for the news, and then its launch.
    result = run(tmp_path, [{"submit": 0, "run": 10, "cores": 2}] * 2, star(tmp_path, 1, 128, count=2),
                 settings={"scheduler.message_size": 128})
    assert result.starts == {"1": 3, "2": 3 + 10 + 3 + 3}


def test_nothing_starts_while_the_scheduler_is_down_and_running_jobs_go_on(tmp_path):
    failures = write_json(tmp_path / "failures.json", {"failures": [{"scheduler": True, "from": 5, "until": 50}]})
    result = run(tmp_path, [{"submit": submit, "run": 20, "cores": 1} for submit in (0, 10)], star(tmp_path, count=2),
                 settings={"failures.file": failures})
    assert result.column("finish_time") == {"1": 20, "2": 70}


def test_run_times_scale_to_a_mean(tmp_path):
    result = run(tmp_path, [{"submit": 0, "run": run_time, "cores": 1, "limit": 400} for run_time in (100, 300)],
                 star(tmp_path, count=2), settings={"workload.mean_run_time": 2})
    assert (result.column("execution_time"), result.column("requested_time")) == ({"1": 1, "2": 3}, {"1": 4, "2": 4})


def test_the_report_shows_the_busiest_links(tmp_path):
    result = run(tmp_path, [{"submit": 0, "run": 100, "cores": 2}] * 2, backbone(tmp_path), settings=SHARE)
    egret("plot", result.folder)
    report = (result.folder / "report.html").read_text()
    assert "The links that carried most" in report and "mean added time (s)" in report
