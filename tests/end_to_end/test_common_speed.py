"""One comparison or sweep has one reference speed. The job takes 1,000 s at that speed."""

import json

import pytest

from support import Result, egret, read_csv, write_json, write_swf

WITHOUT_OLD = "easy:platform.add_nodes=old=-1"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_swf(tmp_path / "log.swf", [dict(submit=0, run=1000, cores=1)])
    write_json(tmp_path / "mix.json", {"classes": [{"name": "new", "count": 1, "speed": "2Gf"},
                                                   {"name": "old", "count": 1, "speed": "1Gf"}]})
    for speed in (0.5, 1, 10, 20):
        write_json(tmp_path / f"{speed}.json", {"classes": [{"count": 1, "speed": speed * 1e9}]})
    return tmp_path


def times(folder="out"):
    return [float(row["mean_execution_time"]) for row in read_csv(f"{folder}/summary.csv")]


def sweep(home, *flags, **spec):
    return egret("sweep", write_json(home / "spec.json", {"workload": "log.swf", **spec}), "--out", "out", *flags)


@pytest.mark.parametrize("workload", ["log.swf", "-"])
def test_removing_the_slow_nodes_does_not_slow_the_others(workload, home):
    log = (home / "log.swf").read_text()
    done = egret("compare", "--workload", workload, "--platform", "mix.json", "--policies", f"easy,{WITHOUT_OLD}",
                 "--no-report", "--out", "out", input=log)
    assert times() == [500, 500] and "hold at 1 Gf" in done.stderr and "no effect" not in done.stderr
    assert "workload.reference_speed" not in read_csv("out/summary.csv")[0]
    egret("run", "--manifest", f"out/{WITHOUT_OLD}", "--out", "again", input=log)
    assert Result(home / "again").jobs == Result(home / "out" / WITHOUT_OLD).jobs


@pytest.mark.parametrize("spec, expected", [
    ({"platform": ["1.json", "10.json"]}, [1000, 100]), ({"platform": ["20.json", "10.json"]}, [500, 1000]),
    ({"platform": [None, "10.json"]}, [1000, 100]), ({"platform": [None, "0.5.json"]}, [500, 1000]),
    ({"platform": "mix.json", "set": {"platform.add_nodes": [None, "old=-1"]}}, [500, 500]),
    ({"platform": ["1.json", "10.json"], "set": {"workload.reference_speed": [None, 2e9]}}, [1000, 2000, 100, 200]),
    ({"platform": "10.json", "set": {"platform.nodes": [1, 2]}}, [1000, 1000])])
def test_a_sweep_takes_the_slowest_node_of_any_run(spec, expected, home):
    assert "no effect" not in sweep(home, **spec).stderr
    assert times() == expected


def test_shards_and_a_widened_sweep_agree_with_a_whole_one(home):
    sweep(home, platform="10.json")
    assert "1 made now, 1 reused" in sweep(home, platform=["10.json", "20.json"]).stdout
    for shard in ("1/3", "2/3", "3/3"):
        sweep(home, "--shard", shard, platform=["10.json", "20.json", "1.json"])
    assert times() == [100, 50, 1000]


def test_a_batsim_workload_is_not_scaled_and_sets_no_speed(home):
    write_json(home / "batsim.json", {"nb_res": 1, "jobs": [{"id": 1, "subtime": 0, "res": 1, "profile": "p"}],
                                      "profiles": {"p": {"type": "delay", "delay": 1000}}})
    assert "slowest" not in sweep(home, workload="batsim.json", platform=["1.json", "10.json"]).stderr
    sweep(home, cases=[{"workload": "batsim.json", "platform": ["1.json", "20.json"]},
                       {"platform": ["10.json", "20.json"]}])
    assert times() == [1000, 1000, 1000, 500]
    batsim_run = home / "out" / read_csv("out/summary.csv")[1]["folder"]
    assert "no effect" not in egret("run", "--manifest", batsim_run, "--out", "again").stderr


def test_a_tuning_has_one_speed_in_all_its_sweeps(home):
    """It starts without the old node, which only some candidates keep."""
    write_swf(home / "log.swf", [dict(submit=2000 * n, run=1000, cores=1) for n in range(4)])
    egret("tune", write_json(home / "tune.json", {
        "workload": "log.swf", "platform": "mix.json", "set": {"platform.add_nodes": "old=-{gone}"},
        "search": {"gone": {"from": 0, "to": 1, "start": 1}}, "generations": 1, "population": 4,
        "training": {"windows": 1}, "validation": {"windows": 1}}), "--out", "out")
    assert {json.loads(file.read_text())["reference_speed"] for file in home.glob("out/*/runs/*/cluster.json")} == {1e9}
    assert set(times("out/validation")) == {500}
