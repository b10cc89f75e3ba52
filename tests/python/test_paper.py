"""Breakdowns, wins, and figures and tables as a paper needs them."""

import math
import re
import shutil
import subprocess

import pandas as pd
import pytest
from matplotlib.text import Text

import egret as package
from egret import Results, style, tables
from egret.allocations import core_ranges
from egret.page import Chart, Table
from egret.sections import all_sections
from installation import RELEASE
from support import POLICIES, ROOT, egret, read_csv, refusal, write_sacct, write_json, write_swf

FORMULA = "easy:policy.score=wait / estimate"


def parts_of(results):
    return {part.name: part for section in all_sections(results) for part in section.parts if hasattr(part, "name")}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep") / "out"
    package.sweep({"workload": "demo.swf", "policy": ["easy", "saf", FORMULA], "seed": [1, 2], "set": {
        "workload.resample": True, "workload.jobs": 600, "workload.load": [0.8, 0.9]}}, folder)
    egret("plot", folder, "--format=pdf,tex,csv", "--metric=mean_wait,utilization", f"--name={FORMULA}=ours")
    return folder


def test_ranges_of_cores():
    assert list(zip(*core_ranges(["0 2-3", float("nan"), "0-9 11"]))) == [(0, 0, 1), (0, 2, 2), (2, 0, 10), (2, 11, 1)]


def test_a_breakdown_by_hand(tmp_path):
    """One after the other on one node, the jobs wait 0, 60, 660 and 720 s. The first is not measured."""
    jobs = [dict(submit=1_700_000_000 + min(i, 1), run=run, limit=600, cores=cores, nodes=1, gpus=gpus, exclusive=1)
            for i, (run, cores, gpus) in enumerate([(61, 1, 0), (600, 4, 0), (60, 1, 1), (30, 2, 1)])]
    platform = write_json(tmp_path / "p.json", {"classes": [{"count": 1, "cores": 4, "accelerators": 1}]})
    package.run(write_sacct(tmp_path / "log.sacct", jobs), platform=platform, set={"workload.warmup": 1},
                out=tmp_path / "out")
    egret("plot", tmp_path / "out", "--metric=mean_wait")
    assert [(row["by"], row["group"], float(row["jobs"]), float(row["mean"]))
            for row in read_csv(tmp_path / "out/plots/breakdown.csv")] == [
        ("run-time", "1 min", 2, 690), ("run-time", "10 min", 1, 60), ("size", "1", 1, 660), ("size", "2–4", 2, 390),
        ("gpus", "0", 1, 60), ("gpus", "1", 2, 690)]
    assert "alike in user" in refusal("plot", tmp_path / "out", "--by=user")


@pytest.mark.slow
def test_a_sweeps_breakdown_pools_its_seeds(sweep):
    jobs = package.load(sweep, "jobs").query("variant == 'saf' and `workload.load` == 0.9 and execution_time <= 60")
    [row] = [row for row in read_csv(sweep / "plots/breakdown.csv")
             if (row["policy"], row["condition"], row["group"]) == ("saf", "workload.load=0.9", "1 min")]
    assert (float(row["jobs"]), float(row["mean"])) == pytest.approx((len(jobs) / 2, jobs.waiting_time.mean()))
    assert float(row["95% low"]) < float(row["mean"]) < float(row["95% high"])
    users = {row["group"] for row in read_csv(sweep / "plots/breakdown.csv") if row["by"] == "user"}
    assert len(users) == 8 and "(others)" in users


def test_jobs_of_the_first_release_get_their_slowdown_and_are_measured():
    jobs = package.load(RELEASE / "written/plain")
    expected = jobs.attrs["summary"]["mean_bounded_slowdown"]
    assert jobs[jobs.measured == 1].bounded_slowdown.mean() == pytest.approx(expected)


@pytest.mark.parametrize("metric, line", [
    ("mean_wait", "won 2, lost 1 and tied 1 of 4 conditions; run by run, won 12, lost 7 and tied 1 of 20."),
    ("utilization", "won 1, lost 2 and tied 1 of 4 conditions; run by run, won 7, lost 12 and tied 1 of 20.")])
def test_a_line_for_each_policy_counts_its_wins(metric, line):
    changes = {1: [-1] * 5, 2: [-2] * 5, 3: [1] * 5, 4: [-1, -1, 0, 1, 1]}
    results = Results(pd.DataFrame([
        {"policy": policy, "seed": seed, "load": load, "status": "ok", "max_wait": 1, "format_version": 1,
         metric: (9 + seed + change * (policy == "saf")) / 20}
        for load in changes for seed, change in enumerate(changes[load]) for policy in ("easy", "saf")]))
    results.study_options["metric"] = metric
    assert f"<li>saf against easy: {line}</li>" in all_sections(results)[1].parts[0]


def test_a_comparison_counts_wins_by_job(tmp_path):
    jobs = [dict(submit=i, run=run, cores=1, limit=2 * run) for i, run in enumerate([100, 50, 20, 10])]
    egret("compare", "--workload", write_swf(tmp_path / "log.swf", jobs, 1), "--policies=sjf,easy",
          "--out", tmp_path / "out")
    assert "sjf against easy, by each job&#39;s wait: won 2, lost 1 and tied 1 of 4." in (
        tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_the_table_has_a_column_for_each_policy_and_names_its_metrics(sweep):
    table = pd.read_csv(sweep / "plots/by-policy.csv")
    means = package.load(sweep).pivot_table("utilization", "workload.load", "variant")
    assert list(table) == ["Metric", "workload.load", "easy", "saf", "ours"]
    assert list(table.Metric) == ["Mean wait (s)"] * 2 + ["Utilization"] * 2
    assert list(table.ours[2:]) == pytest.approx(list(means[FORMULA]))
    assert r"{c}{Utilization}" in (sweep / "plots/means-utilization.tex").read_text()
    assert "the same name" in refusal("plot", sweep, "--name=saf=easy", "--out", sweep.parent / "elsewhere")
    assert "the nearest: saf" in refusal("plot", sweep, "--name=safe=ours", "--out", sweep.parent / "elsewhere")


@pytest.mark.slow
def test_every_table_and_figure_compiles_and_the_main_ones_fit_a_column(sweep, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs texlive-latex-base")
    every_letter = [chr(code) * 2 for code in (*range(0x250), 0x4E2D, 0x1F600, 0x2013)]
    (tmp_path / "letters.tex").write_text(tables.to_latex(Table("", pd.DataFrame({"[a b]_ * and more": every_letter}))))
    files = [*sorted((sweep / "plots").glob("*.[tp][ed][xf]")), tmp_path / "letters.tex"]
    (tmp_path / "paper.tex").write_text("\n".join([
        r"\documentclass{article}\usepackage{graphicx}\begin{document}\small",
        *(rf"\sbox0{{\{'input' if file.suffix == '.tex' else 'includegraphics'}{{{file}}}}}"
          rf"\typeout{{^^J{file.name} is \the\wd0}}\box0\newpage" for file in files), r"\end{document}"]))
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, errors="replace",
                          stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-2000:]
    inches = {name: float(points) / 72.27 for name, points in re.findall(r"(\S+) is ([\d.]+)pt", done.stdout)}
    assert {round(inches[file.name], 2) for file in files if file.suffix == ".pdf"} == {3.33}
    assert inches["by-policy.tex"] < 3.6 and r"95\% from" in (sweep / "plots/by-policy.tex").read_text()


def test_in_a_column_the_labels_are_readable_and_within_the_figure(sweep):
    with style.at_width("column"):
        for chart in (part for part in parts_of(Results(sweep)).values() if isinstance(part, Chart)):
            chart.figure.draw_without_rendering()
            assert min(text.get_size() for text in chart.figure.findobj(Text) if text.get_text()) > 6, chart.name
            box = chart.figure.get_tightbbox()
            assert box.x0 > -0.01 and box.x1 < 3.34 and box.y1 < chart.figure.get_figheight() + 0.01, chart.name


def test_a_policy_has_one_look_everywhere_and_no_two_share_a_part_of_it():
    policies = [*POLICIES, "recorded"]
    assert len({style.colors([policy])[policy] for policy in policies}) == len(policies)
    some = ["easy", "saf", "neuro-fuzzy", "fcfs", FORMULA, "saf:policy.depth=2", "neuro-fuzzy (trials)"]
    looks = style.looks(some)
    assert looks == style.looks(some[::-1]) and looks["saf"] == style.looks(["SAF"], {"saf": "SAF"})["SAF"]
    assert len({part for look in looks.values() for part in look.values()}) == 2 * len(some)


def test_panels_with_nothing_to_show_are_left_out(tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=100 * i, run=20 + i, cores=1 + i % 2) for i in range(4)], 2)
    package.compare(log, ["fcfs", "easy"], out=tmp_path / "out")
    parts = parts_of(Results(tmp_path / "out"))
    assert [name for name, part in parts.items() if isinstance(part, Chart)] == ["timeline", "gantt"]
    assert len(parts["timeline"].figure.axes) == 1 and "Fairness to users" not in parts["policies"].frame


def test_a_report_on_programs_opens_with_their_turnaround():
    programs = str(ROOT / "tests/faults/fork.json")
    [first, *_] = all_sections(Results(package.compare(programs, ["fcfs", "easy"])))
    assert "mean program turnaround" in first.text and first.parts[0].frame.columns[1] == "Mean program turnaround (s)"
    assert package.study.Study(package.sweep({"workload": programs})).metric == "programs.mean_turnaround"


def test_results_plot_themselves_in_a_notebook(tmp_path):
    jobs = package.run("demo.swf", set={"workload.jobs": 300})
    assert "Schedule" in Results(jobs)._repr_html_() and Results(jobs).plot("gantt")._repr_png_().startswith(b"\x89PNG")
    runs = package.compare("demo.swf", ["easy", FORMULA], set={"workload.jobs": 300})
    assert list(runs.variant) == ["easy", FORMULA]
    Results(runs).plot(width="column").save(tmp_path / "bars.pdf")
    points = re.search(rb"/MediaBox \[ 0 0 (\S+)", (tmp_path / "bars.pdf").read_bytes())[1]
    assert math.isclose(float(points), 3.33 * 72)
    with pytest.raises(package.EgretError, match="give the folder"):
        Results(pd.DataFrame({"a": [1]}))
