"""No command replaces or removes an input or another's file, leaves stale output, or leaves a partial folder."""

import contextlib
import http.server
import json
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from installation import RELEASE
from support import PROGRAM, ROOT, egret, refusal, wait_until, write_json, write_swf
from sweeps import JOBS

RUN = "run --workload log.swf"
COMPARE = "compare --workload log.swf --policies fcfs,easy"
TRAIN = "train --workload demo.swf --set workload.jobs=200 --epochs 1"
COHERENCE = "--estimate-coherence --workload demo.swf --set workload.jobs=50"
# A policy that says that it has begun, and then never answers.
STALLED = "--set external.program=./stall"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_swf(tmp_path / "log.swf", JOBS, 4)
    write_json(tmp_path / "spec.json", {"workload": "log.swf", "policy": ["fcfs", "easy"]})
    (tmp_path / "stall").write_text("#!/bin/sh\ntouch begun\nexec sleep 600\n")
    (tmp_path / "stall").chmod(0o755)
    return tmp_path


def do(*commands):
    for command in commands:
        egret(*command.split())


def put(file, text="mine\n"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(home, command, *words, **options):
    before = tree(home)
    line = refusal(*command.split(), **options)
    assert [word for word in words if word not in line] == [], line
    assert tree(home) == before


def test_a_run_does_not_replace_its_platform(home):
    write_json(home / "cluster.json", {"classes": [{"count": 4}]})
    assert_refused(home, f"{RUN} --platform cluster.json --out .", "cluster.json", "is an input")


@pytest.mark.parametrize("workload, out", [
    ("r1/schedule.swf", "r1"), ("link.swf", "r1"), ("r1/schedule.swf", "alias"), ("r1/schedule.swf", "new/../r1/"),
    ("-", "r1")])
def test_a_run_does_not_remove_its_workload_under_any_name(home, workload, out):
    do(f"{RUN} --set output.swf=true --out r1")
    (home / "link.swf").symlink_to("r1/schedule.swf")
    (home / "alias").symlink_to("r1")
    with open(home / "r1/schedule.swf") as log:
        assert_refused(home, f"run --workload {workload} --out {out}", "schedule.swf", "is an input", stdin=log)


def test_a_file_that_an_input_names_is_an_input(home):
    do(f"{RUN} --out out")
    put(home / "out/dropped.csv", "0 1\n")
    write_json(home / "p.json", {"classes": [{"count": 4, "speed_file": "out/dropped.csv"}]})
    assert_refused(home, f"{RUN} --platform p.json --out out", "dropped.csv", "is an input")


def test_a_comparison_does_not_remove_its_workload(home):
    do(f"{COMPARE} --no-report --set output.swf=true --out out")
    assert_refused(home, "compare --workload out/easy/schedule.swf --policies easy --out out", "schedule.swf")


def test_only_a_faithful_repeat_replaces_the_manifest_that_it_repeats(home):
    do(f"{RUN} --out out", "run --manifest out/manifest.json --out out")
    write_swf(home / "log.swf", JOBS[:2], 4)
    assert_refused(home, "run --manifest out --allow-changed --out out", "manifest.json", "is an input")


@pytest.mark.parametrize("command, name", [
    *((f"{RUN} --policy external", name) for name in ("jobs.csv", "summary.json", "manifest.json")),
    (f"{RUN} --policy external --set output.swf=true", "schedule.swf"),
    (f"{RUN} --policy external --set administration.events=true", "events.csv"),
    *(("compare --workload log.swf --policies external", name)
      for name in ("summary.csv", "report.html", "external/jobs.csv", "external"))])
def test_anothers_file_is_refused_before_the_simulation(home, command, name):
    put(home / "out" / name)
    put(home / "stall", "#!/bin/sh\ntouch begun\n")
    assert_refused(home, f"{command} {STALLED} --out out", f"out/{name}", "in the way")


def test_a_file_that_only_the_simulation_reveals_is_safe_too(home):
    put(home / "out/gradient.json")
    assert_refused(home, f"{RUN} --platform torus.json --placement gradient --out out", "gradient.json")


def test_anothers_file_is_not_read_as_a_result(home):
    def views():
        do("plot out")
        return egret("explain", "out", 2).stdout, egret("monitor", "out").stdout, (home / "out/report.html").read_text()

    do(f"{RUN} --out out")
    before = views()
    for name in ("attempts", "events", "links", "node_failures", "power", "reservations", "shapes", "submissions"):
        put(home / f"out/{name}.csv")
    assert views() == before


def test_a_manifest_cannot_list_a_file_elsewhere(home):
    do(f"{RUN} --out out")
    manifest = json.loads((home / "out/manifest.json").read_text())
    write_json(home / "out/manifest.json", manifest | {"result_files": [*manifest["result_files"], "../spec.json"]})
    put(home / "out/spec.json")
    do(f"{RUN} --out out")
    assert (home / "spec.json").exists() and (home / "out/spec.json").exists()


def test_a_run_does_not_mix_with_a_comparison(home):
    do(f"{COMPARE} --no-report --out out")
    assert_refused(home, f"{RUN} --out out", "holds a comparison")


def test_a_comparison_without_a_report_keeps_anothers(home):
    do(f"{COMPARE} --no-report --out out")
    put(home / "out/report.html")
    do(f"{COMPARE} --no-report --out out")
    assert (home / "out/report.html").read_text() == "mine\n"


def test_a_spec_named_sweep_json_does_not_make_a_sweeps_folder(home):
    shutil.copy(home / "spec.json", home / "sweep.json")
    assert_refused(home, "sweep sweep.json --out .", "sweep.json", "is an input")
    put(home / "summary.csv")
    assert_refused(home, "sweep spec.json --out .", "summary.csv")


@pytest.mark.parametrize("name", ["summary.csv", "sweep.json"])
def test_a_sweep_keeps_anothers_file_in_its_own_folder(home, name):
    do("sweep spec.json --out out")
    put(home / "out" / name, '{"workload": "mine.swf"}')
    assert_refused(home, "sweep spec.json --out out", name)


def test_a_sweeps_copy_of_its_spec_can_be_swept_again_unless_it_was_edited(home):
    write_json(home / "spec.json", {"workload": str(home / "log.swf")})
    do("sweep spec.json --out out", "sweep out/sweep.json --out out")
    put(home / "out/sweep.json", "// My note.\n" + (home / "out/sweep.json").read_text())
    assert_refused(home, "sweep out/sweep.json --out out", "sweep.json", "is an input")


@pytest.mark.parametrize("first, second", [
    (RUN, f"{RUN} --policy fcfs"),
    (COMPARE, "compare --workload log.swf --policies sjf --no-report"),
    ("sweep spec.json", "sweep narrow.json --shard 1/1")], ids=["run", "compare", "sweep"])
@pytest.mark.slow
def test_nothing_stale_stays_and_the_users_files_do(home, first, second):
    write_json(home / "narrow.json", {"workload": "log.swf"})
    do(f"{first} --out out", "plot out")
    mine = {"notes.txt", "plots/mine.png", "plots/gantt.svg"}
    for name in mine:
        put(home / "out" / name)
    do(f"{second} --out out", f"{second} --out fresh")

    def files(folder):
        return {name for name, contents in tree(folder).items() if contents and not name.startswith("runs/")}
    assert files(home / "out") == files(home / "fresh") | mine


def test_an_old_policys_folder_goes_with_its_plots_but_not_the_users_files(home):
    do(f"{COMPARE} --no-report --out out", "plot out/fcfs")
    put(home / "out/easy/notes.txt")
    do("compare --workload log.swf --policies sjf --no-report --out out")
    assert sorted(os.listdir(home / "out")) == ["easy", "sjf", "summary.csv"]
    assert os.listdir(home / "out/easy") == ["notes.txt"]


def test_plots_that_no_list_names_are_left_alone(home):
    do(f"{COMPARE} --out out")
    shutil.copytree(RELEASE / "written/plots", home / "out/plots")
    before = tree(home / "out/plots")
    do(f"{COMPARE} --no-report --out out", "plot out --format csv --out elsewhere")
    assert tree(home / "out/plots") == before and not (home / "out/report.html").exists()


def test_plot_writes_to_its_out_alone_and_replaces_only_its_own(home):
    do(f"{RUN} --out out")
    before = tree(home / "out")
    put(home / "paper/paper.tex")
    do("plot out --out paper --format pdf,tex", "plot out --out paper --format md")
    assert tree(home / "out") == before
    assert sorted(file.name for file in (home / "paper").glob("[!.]*") if file.suffix != ".md") == [
        "paper.tex", "report.html"]
    assert (home / "paper/metrics.md").exists()


@pytest.mark.parametrize("name", ["report.html", "plots/timeline.png", "plots/metrics.csv"])
def test_plot_refuses_anothers_file(home, name):
    do(f"{RUN} --out out")
    put(home / "out" / name)
    assert_refused(home, "plot out", name)


def test_a_result_is_not_accepted_into_itself(home):
    do(f"{COMPARE} --no-report --out A")
    assert_refused(home, "check A/easy A --accept", "A/easy", "is an input")
    assert_refused(home, "check A A/easy --accept", "A/easy", "is an input")


def test_accepting_moves_only_egrets_files(home):
    do(f"{COMPARE} --no-report --out A")
    put(home / "A/easy/scratch.txt")
    do("check base A --accept")
    mine = ["easy/notes.txt", "jobs.csv", "report.html"]
    for name in mine:
        put(home / "base" / name)
    do("check base A --accept --summary-only")
    assert sorted(tree(home / "base")) == ["easy", *mine, "summary.csv"]


def test_reproduce_keeps_anothers_picture(home):
    put(home / "picture.png")
    assert_refused(home, "reproduce . --out out --accept", "picture.png")


@pytest.mark.parametrize("command, name", [
    ("generate --jobs 5 --out {}", "a.swf"), ("generate --model programs --jobs 2 --out {}", "a.json"),
    ("check r r --junit {}", "a.xml"), ("inspect log.swf --plot {}", "a.png"), ("inspect log.swf --plot {}", "a.pdf"),
    ("model job-classifier --draw {}", "a.svg"), (f"model job-evaluation {COHERENCE} --out {{}}", "a.json"),
    (f"{TRAIN} --no-plots --out {{}}", "a.json"),
    ("train --programs --platform hybrid.json --set programs.training_size=10 --out {}", "a.json")])
def test_a_single_file_replaces_its_earlier_self_and_no_other(home, command, name):
    do(f"{RUN} --out r", command.format(name))
    first = (home / name).read_bytes()
    do(command.format(name))
    assert (home / name).read_bytes() == first
    put(home / name)
    assert_refused(home, command.format(name), name, "in the way")


def test_a_single_file_may_be_a_device_a_link_or_empty(home):
    log = egret("generate", "--jobs", 5, "--out", "/dev/stdout").stdout
    (home / "a.swf").touch()
    (home / "link.swf").symlink_to("a.swf")
    do("generate --jobs 9 --out a.swf", "generate --jobs 5 --out link.swf")
    assert (home / "link.swf").is_symlink() and (home / "a.swf").read_text() == log
    (home / "other.swf").symlink_to("log.swf")
    assert_refused(home, "generate --out other.swf", "log.swf")


def test_a_model_is_not_written_over_the_one_that_it_comes_from(home):
    do(f"{TRAIN} --no-plots --out m.json")
    assert_refused(home, f"{TRAIN} --set policy.model=m.json --out ./m.json", "m.json", "is an input")
    assert_refused(home, f"model m.json {COHERENCE} --out m.json", "m.json", "is an input")


@pytest.mark.parametrize("name", ["m.learning.csv", "m.terms.png"])
def test_training_keeps_anothers_file_beside_the_model(home, name):
    put(home / name)
    assert_refused(home, f"{TRAIN} --out m.json", name)


def test_a_new_model_does_not_keep_the_old_ones_plots(home):
    do(f"{TRAIN} --out models/m.json", f"{TRAIN} --no-plots --out models/m.json")
    assert sorted(os.listdir(home / "models")) == ["m.json", "m.learning.csv"]


def test_schedule_programs_replaces_only_its_own_files(home):
    put(home / "fake", "#!/bin/sh\necho {}\n")
    (home / "fake").chmod(0o755)

    def schedule(*sources):
        return subprocess.run([sys.executable, ROOT / "scripts/schedule-programs", *sources, "--out", "out"],
                              env=os.environ | {"EGRET_PROGRAM": str(home / "fake")}, capture_output=True, text=True)
    assert schedule("a.c", "b.c").returncode == schedule("c.c").returncode == 0
    assert sorted(os.listdir(home / "out")) == ["1-c.json", "programs.json"]
    put(home / "out/programs.json")
    done = schedule("a.c")
    assert done.returncode == 2 and "programs.json" in done.stderr
    assert (home / "out/programs.json").read_text() == "mine\n"


@contextlib.contextmanager
def started(command, has_begun, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(lambda: has_begun() or process.poll() is not None)
            assert process.poll() is None
            yield process
        finally:
            process.kill()


def partial_folders(home):
    return [*home.rglob(".egret-partial*"), *home.glob("out/.sweep/partial/*")]


def stalled_sweep(home):
    write_json(home / "slow.json", {"workload": "log.swf", "policy": "external", "set": {"external.program": "stall"}})
    return "sweep slow.json"


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
@pytest.mark.parametrize("kind", ["run", "compare", "sweep"])
def test_an_interruption_leaves_no_partial_folder(home, kind, interruption):
    command = {"run": f"{RUN} --policy external {STALLED}", "sweep": stalled_sweep(home),
               "compare": f"compare --workload log.swf --policies easy,external {STALLED}"}[kind]
    with started([PROGRAM, *command.split(), "--out", "out"], (home / "begun").exists,
                 preexec_fn=lambda: signal.signal(interruption, signal.SIG_DFL)) as process:
        assert partial_folders(home)
        process.send_signal(interruption)
        assert process.wait() == -interruption
    assert partial_folders(home) == [] and (kind == "sweep" or not (home / "out").exists())


def test_an_interrupted_python_call_leaves_no_partial_folder(home):
    code = "import egret; egret.run('log.swf', policy='external', set={'external.program': './stall'}, out='out')"
    with started([sys.executable, "-c", code], (home / "begun").exists, stderr=subprocess.DEVNULL,
                 env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert partial_folders(home)
        process.send_signal(signal.SIGINT)
        process.wait()
    assert partial_folders(home) == []


def test_an_interrupted_download_leaves_nothing(home):
    asked, over = threading.Event(), threading.Event()

    class Stalling(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            over.wait()

    with http.server.HTTPServer(("127.0.0.1", 0), Stalling) as server, contextlib.ExitStack() as stack:
        stack.callback(over.set)
        threading.Thread(target=server.handle_request, daemon=True).start()
        with started([PROGRAM, "fetch", "ricc", "--cache", "cache", f"--mirror=http://127.0.0.1:{server.server_port}"],
                     asked.is_set, env=os.environ | {"no_proxy": "127.0.0.1"}) as process:
            assert os.listdir(home / "cache")
            process.terminate()
            process.wait()
        assert os.listdir(home / "cache") == []


def test_the_next_run_clears_what_a_killed_one_left(home):
    with started([PROGRAM, *f"{RUN} --policy external {STALLED} --out out".split()], (home / "begun").exists):
        assert partial_folders(home)
    do(f"{RUN} --out out")
    assert partial_folders(home) == []


def test_a_worker_leaves_other_nodes_scratch_alone(home):
    """Each node sees other lock files here, as if its locks were its own."""
    with started([PROGRAM, *stalled_sweep(home).split(), "--worker", "--out", "out"], (home / "begun").exists):
        for lock in (home / "out/.sweep").iterdir():
            if lock.is_file():
                lock.unlink()
        remote = home / f"out/.sweep/partial/.egret-partial-{'0' * 16}-{2 ** 22 + 1}-0"
        remote.mkdir()
        before = set(partial_folders(home))
        do("sweep spec.json --worker --out out")
        assert set(partial_folders(home)) == before
