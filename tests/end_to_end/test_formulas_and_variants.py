"""`policy.score`, and policies with settings of their own."""

import pytest

import egret as package
from support import egret, read_csv, refusal, simulate, write_json, write_sacct, write_swf


@pytest.mark.parametrize("formula, policy", [
    ("-estimate * cores", "saf"), ("-request", "sjf"), ("wait", "easy"), ("-submit", "easy"),
    ("-(log10(estimate) * cores + 870 * log10(max(1, submit)))", "f1")])
def test_a_formula_gives_the_starts_of_the_policy_that_it_spells(formula, policy, tmp_path):
    assert (simulate("demo.swf", tmp_path / "a", settings={"policy.score": formula}).starts ==
            simulate("demo.swf", tmp_path / "b", "--policy", policy).starts)


def test_safs_formula_gives_its_schedule_on_every_real_log(shared, tmp_path):
    logs = sorted((shared / "traces").glob("*.swf*"))
    for log in logs:
        memory = ["--set=workload.memory=ignore"] * log.name.startswith("metacentrum")
        for name, flag in (("saf", "--policy=saf"), ("formula", "--set=policy.score=-estimate * cores")):
            egret("run", "--workload", log, flag, *memory, "--out", tmp_path / name)
        assert (tmp_path / "saf/jobs.csv").read_bytes() == (tmp_path / "formula/jobs.csv").read_bytes(), log
    assert len(logs) >= 10


@pytest.mark.parametrize("formula, first", [("-wait", "5"), ("nodes", "3"), ("gpus", "4"), ("memory", "5"),
                                            ("priority", "4"), ("cores == 8 ? 1 : 0", "2")])
def test_each_variable(formula, first, tmp_path):
    job = dict(run=60, limit=60, cores=5, nodes=1, exclusive=1)
    jobs = [dict(job, cores=16, nodes=2), dict(job, cores=8), dict(job, nodes=2), dict(job, gpus=1),
            dict(job, memory=2 << 30)]
    platform = write_json(tmp_path / "platform.json", {"classes": [
        dict(name="n", count=2, cores=8, speed=1e9, memory="8GiB", accelerators=1)]})
    log = write_sacct(tmp_path / "log.sacct", [dict(job, submit=1_700_000_000 + i) for i, job in enumerate(jobs)])
    starts = simulate(log, tmp_path / "out", "--platform", platform, settings={
        "policy.score": formula, "policy.priorities": write_json(tmp_path / "p.json", {"jobs": {"4": 9}})}).jobs
    assert [job["job_id"] for job in starts if float(job["starting_time"]) == 1_700_000_060
            and job["allocated_resources"].startswith("0")] == [first]


@pytest.mark.parametrize("formula, message", [
    ("wait / estimat", "position 8 of 'wait / estimat': unknown name 'estimat'; did you mean 'estimate'?"),
    ("wait * * cores", "position 8"), ("(wait + 1", "position 10"), ("0,5 * wait", "position 2"),
    ("cores = 1", "position 7"), ("", "position 1"), ("gpus / memory", "has no value for a job")])
def test_a_mistake_gets_its_position(formula, message, tmp_path):
    assert message in refusal("run", "--workload=demo.swf", f"--set=policy.score={formula}", "--out", tmp_path / "out")


def test_a_variant_means_the_same_everywhere(tmp_path):
    variants = ["saf", "saf:policy.starvation=20000", "easy:policy.score=cores > 4 ? min(wait, 9) : 1:policy.depth=2"]
    expected = [simulate("demo.swf", tmp_path / "run", "--policy", policy, settings=settings).summary["mean_wait"]
                for policy, settings in (("saf", {}), ("saf", {"policy.starvation": 20000}),
                                         ("easy", {"policy.score": "cores > 4 ? min(wait, 9) : 1", "policy.depth": 2}))]
    assert len(set(expected)) == 3
    for table in (package.compare("demo.swf", variants), package.sweep({"workload": "demo.swf", "policy": variants})):
        assert list(zip(table.variant, table.mean_wait)) == list(zip(variants, expected))
    assert package.run("demo.swf", policy=variants[2]).attrs["summary"]["mean_wait"] == expected[2]


def test_in_a_sweep_a_variant_overrides_the_settings_and_finds_its_files_beside_the_spec(tmp_path):
    write_swf(tmp_path / "log.swf", [dict(submit=i, run=100, cores=1, limit=100) for i in range(3)], 1)
    write_json(tmp_path / "third.json", {"jobs": {"3": 50}})
    spec = write_json(tmp_path / "spec.json", {"workload": "log.swf", "set": {"policy.score": "wait"}, "policy": [
        "easy", "easy:policy.score=priority:policy.priorities=third.json"]})
    egret("sweep", spec, "--out", tmp_path / "out")
    assert [row["max_wait"] for row in read_csv(tmp_path / "out/summary.csv")] == ["198", "199"]


def test_a_sweep_refuses_a_mistake_before_it_runs(tmp_path):
    for spec in ({"set": {"policy.score": ["wait", "wait * * 2"]}}, {"policy": "easy:policy.score=wait * * 2"}):
        file = write_json(tmp_path / "spec.json", {"workload": "demo.swf", **spec})
        assert "position 8" in refusal("sweep", file, "--out", tmp_path / "out")


def test_a_name_that_no_folder_can_have_is_kept(tmp_path):
    names = ["easy:policy.score=wait / cores", "easy:policy.score=wait" + " + cores" * 40]
    printed = egret("compare", "--workload=demo.swf", "--policies", ",".join(names), "--no-report", "--out", tmp_path)
    assert list(package.load(tmp_path).variant) == names and all(name in printed.stdout for name in names)
    assert "all as in the baseline" in egret("check", tmp_path, tmp_path).stdout


def test_a_tuning_stands_for_its_policy(tmp_path):
    tuned = package.tune({"workload": "demo.swf", "set": {"policy.score": "-estimate^{a}", "policy.depth": 2},
                          "search": {"a": {"from": -1, "to": 1, "start": -0.1}}, "generations": 2, "population": 4},
                         tmp_path)
    assert tuned["variant"] == f"easy:policy.depth=2:policy.score=-estimate^{tuned['values']['a']}"
    waits = package.compare("demo.swf", [str(tmp_path / "tuned.json"), "sjf:policy.depth=2", "easy"]).mean_wait
    assert waits[0] == waits[1] != waits[2]
