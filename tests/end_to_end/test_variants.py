"""Policies with settings of their own, such as `saf:policy.starvation=20000`."""

import egret as package
from support import egret, read_csv, simulate, write_json, write_swf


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
    write_swf(tmp_path / "log.swf", [dict(submit=i, run=100, cores=1, limit=200) for i in range(3)], 1)
    write_json(tmp_path / "third.json", {"jobs": {"3": 50}})
    spec = write_json(tmp_path / "spec.json", {"workload": "log.swf", "set": {"policy.score": "wait"}, "policy": [
        "easy", "easy:policy.score=priority:policy.priorities=third.json"]})
    egret("sweep", spec, "--out", tmp_path / "out")
    assert [(row["policy.score"], row["max_wait"]) for row in read_csv(tmp_path / "out/summary.csv")] == [
        ("wait", "198"), ("priority", "199")]
    assert package.study.Study(tmp_path / "out").baseline == "easy"


def test_a_variant_that_overrides_an_axis_runs_once_at_its_own_value():
    runs = package.sweep({"workload": "demo.swf", "policy": ["easy", "sjf:workload.jobs=30"],
                          "set": {"workload.jobs": [10, 20]}})
    assert list(runs["workload.jobs"]) == list(runs["jobs.completed"] + runs["jobs.killed"]) == [10, 20, 30]
    assert list(package.study.Study(runs).comparisons.x) == [10, 20]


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
