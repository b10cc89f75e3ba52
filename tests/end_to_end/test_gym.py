"""egret.gym, under the Python that scripts/gym-python makes."""

import json
import os
import random
import re
import subprocess

import pytest

from schedules import random_site, write_random_site
from support import ROOT, SAMPLES, egret, read_csv, simulate, write_json, write_swf

PYTHON = os.environ.get("EGRET_GYM_PYTHON", ROOT / "build/gym/bin/python")
PRELUDE = """
import json, gymnasium, egret.gym
def play(env, act, **reset):
    observation, info = env.reset(**reset)
    seen, total, is_over = [], 0, False
    while not is_over:
        seen.append(observation.tolist())
        observation, reward, is_over, _, info = env.step(act(observation, info["action_mask"]))
        total += reward
    return dict(seen=seen, total=total, summary=info["summary"], starts=env.unwrapped.starts())
oldest = lambda observation, mask: 0
shortest = lambda observation, mask: int(observation[2:6 * mask.sum():6].argmin())
"""
# Job 1 holds the one core while the others arrive.
JOBS = [dict(submit=i, run=run, cores=1, limit=limit)
        for i, (run, limit) in enumerate([(100, 100), (50, 999), (20, 99)])]


def python(*arguments, needs="gymnasium"):
    if not os.path.exists(PYTHON) or subprocess.run([PYTHON, "-c", f"import {needs}"], capture_output=True).returncode:
        pytest.skip(f"needs {needs}; see scripts/gym-python")
    done = subprocess.run([PYTHON, *map(str, arguments)], capture_output=True, text=True,
                          env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")})
    assert done.returncode == 0, done.stderr
    return done.stdout


def evaluate(expression, workload, **options):
    make = f"env = gymnasium.make('egret/Queue-v0', workload={str(workload)!r}, **{options!r})"
    return json.loads(python("-c", f"{PRELUDE}\n{make}\nprint(json.dumps({expression}))"))


def test_it_passes_the_checker_with_no_warning():
    python("-W", "error", "-c", PRELUDE + """
from gymnasium.utils.env_checker import check_env
check_env(gymnasium.make("egret/Queue-v0", workload="demo.swf", episode_jobs=500).unwrapped)""")


@pytest.mark.parametrize("log, platform", [("demo.swf", None), ("demo.swf", "heterogeneous.json"), ("kth-sp2", None)])
def test_the_oldest_job_each_time_is_easy(log, platform, tmp_path, request):
    workload = log if "." in log else request.getfixturevalue("shared") / f"traces/{log}.swf.gz"
    easy = simulate(workload, tmp_path / "easy", *(["--platform", platform] if platform else []))
    starts, total = evaluate("[(end := play(env, oldest))['starts'], end['total']]", workload, platform=platform)
    assert starts == pytest.approx(easy.starts, abs=1e-6)
    assert total == pytest.approx(-easy.summary["mean_bounded_slowdown"])


def test_the_oldest_job_each_time_is_easy_at_a_site_under_a_cap(tmp_path):
    """The partitions, the limit and the cap each move some start."""
    rules = write_json(tmp_path / "rules.json", {"every_user": {"max_active_jobs": 2}})
    settings = {"platform.idle_watts": 100, "platform.busy_watts": 300, "power.cap": 3000,
                "administration.rules": str(rules)}

    def starts(platform="demo-site.conf", without=None):
        return simulate("demo-site.sacct.gz", tmp_path / "easy", "--platform", platform,
                        settings={name: value for name, value in settings.items() if name != without}).starts

    played = evaluate("play(env, oldest)['starts']", "demo-site.sacct.gz", platform="demo-site.conf", set=settings)
    assert played == pytest.approx(starts(), abs=1e-6)
    (tmp_path / "flat.conf").write_text(re.sub("(?m)^PartitionName.*", "",
                                               (ROOT / "platforms/demo-site.conf").read_text()))
    for other in (starts(without="power.cap"), starts(without="administration.rules"), starts(tmp_path / "flat.conf")):
        assert played != pytest.approx(other, abs=1e-6)


def test_the_oldest_job_each_time_is_easy_with_pools_limits_and_tiers(tmp_path):
    sizes, pools, tiers, _, jobs = random_site(random.Random(0))
    platform = write_random_site(tmp_path, sizes, pools, tiers, (3, 10))
    log = write_swf(tmp_path / "log.swf", jobs)
    easy = simulate(log, tmp_path / "easy", "--platform", platform)
    assert evaluate("play(env, oldest)['starts']", log, platform=str(platform)) == easy.starts


def test_it_takes_the_nodes_of_an_xml_platform(tmp_path):
    log = write_swf(tmp_path / "log.swf", [job | {"cores": 2} for job in JOBS])
    starts = evaluate("play(env, oldest)['starts']", log, platform=str(SAMPLES / "batsim_platform.xml"))
    assert starts == {"1": 0, "2": 1, "3": 51}


def test_it_works_with_gymnasiums_own_mask_and_render_mode():
    end = evaluate("play(env, lambda observation, mask: env.action_space.sample(mask=mask))['summary']", "demo.swf",
                   episode_jobs=200, render_mode=None)
    assert end["jobs.read"] == 200


@pytest.mark.parametrize("reward, total", [("wait", (0 + 119 + 98) / 3), ("turnaround", (100 + 169 + 118) / 3),
                                           ("slowdown", (1 + 169 / 50 + 118 / 20) / 3)])
def test_a_hand_case(reward, total, tmp_path):
    end = evaluate("play(env, shortest)", write_swf(tmp_path / "log.swf", JOBS, 1), window=3, reward=reward)
    assert end["starts"] == {"1": 0, "2": 120, "3": 100} and end["total"] == pytest.approx(-total)
    # Waits of 99 and 98 s, and requests of 999 and 99 s, are about 1/3, 1/3, 1/2 and 1/3 on the scale of times.
    assert end["seen"] == [pytest.approx([1, 1 / 3, 1 / 2, 1, 0, 1, 1, 1 / 3, 1 / 3, 1, 0, 1, *[0] * 6,
                                          2 / 5, 1, 1, 1, 1, 1], abs=1e-3)]


def test_no_run_time_shows_before_the_job_ends(tmp_path):
    changed = [JOBS[0], dict(JOBS[1], run=900), dict(JOBS[2], run=1)]
    first, second = (evaluate("play(env, oldest)['seen']", write_swf(tmp_path / "log.swf", jobs, 1))
                     for jobs in (JOBS, changed))
    assert first == second


def test_the_seed_chooses_the_window():
    ends = evaluate("[play(env, oldest, seed=seed)['starts'] for seed in (1, 1, 2)]", "demo.swf", episode_jobs=200)
    assert ends[0] == ends[1] != ends[2] and len(ends[0]) == 200


def test_an_agent_does_in_a_comparison_what_it_did_in_the_environment(tmp_path):
    (tmp_path / "agent.py").write_text(
        "import egret\negret.Agent(lambda observation, mask: observation[2:6 * mask.sum():6].argmin(), 8).serve()\n")
    egret("compare", "--workload=demo.swf", "--policies", f"easy,agent:external.program={tmp_path / 'agent.py'}",
          "--no-report", "--out", tmp_path / "out")
    easy, agent = (float(row["mean_wait"]) for row in read_csv(tmp_path / "out/summary.csv"))
    assert evaluate("play(env, shortest)['summary']['mean_wait']", "demo.swf", window=8) == agent < easy


@pytest.mark.slow
def test_the_example_trains_an_agent_that_runs(tmp_path):
    example, file = ROOT / "examples/ppo.py", tmp_path / "agent.zip"
    python(example, "train", "demo.swf", file, "--steps=1", needs="stable_baselines3")
    done = egret("run", "--workload=demo.swf", "--policy=agent", f"--set=external.program={example}", "--out",
                 tmp_path / "out", f"--set=external.arguments=serve {file}",
                 env=os.environ | {"EGRET_PYTHON": str(PYTHON)})
    assert "agent on demo" in done.stdout


def test_its_spec_can_be_stored():
    assert evaluate("json.loads(env.spec.to_json())['id']", "demo.swf") == "egret/Queue-v0"


def test_an_agent_may_decide_sizes_and_saves():
    """Action 0 is what EASY would do. The last action of each further question changes the schedule."""
    def summary(question):
        act = f"lambda _, mask: int(mask.sum()) - 1 if env.unwrapped._queue.question() == {question!r} else 0"
        return evaluate(f"play(env, {act}, seed=1)['summary']", "demo.swf", decides=["size", "resize", "save"],
                        set={"workload.moldable": 0.4, "workload.malleable": 0.4, "workload.jobs": 150})

    plain = summary(None)
    assert summary("size")["mean_turnaround"] != plain["mean_turnaround"]
    assert summary("resize")["mean_turnaround"] != plain["mean_turnaround"]
    assert summary("save")["saves.count"] > 0 == plain.get("saves.count", 0)
