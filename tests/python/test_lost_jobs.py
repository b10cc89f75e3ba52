"""A figure never hides the jobs that its run lost."""

import pandas as pd
import pytest
from matplotlib.text import Text

from egret import Results, tables
from egret.page import Chart
from egret.sections import gradient, gradient_sweep, overview, programs, sweep, timeline
from support import ROOT, egret, write_json, write_swf

KINDS = ["rejected", "skipped", "killed"]


def results_of(folder, given, measured):
    """`given` and `measured` are the columns before and after `status`."""
    figures = {"mean_bounded_slowdown": 5, "mean_wait": 9, "max_wait": 100, "utilization": 0.5,
               **{f"jobs.{kind}": 1 for kind in KINDS}}
    pd.DataFrame({"workload": "log", "seed": 1, **given, "status": "ok", "reason": "", **figures, **measured,
                  "folder": given["policy"], "format_version": 1}).to_csv(folder / "summary.csv", index=False)
    return Results(folder)


def parts_of(sections):
    return {part.name: part for section in sections for part in section.parts if hasattr(part, "name")}


def words_in(chart):
    return "\n".join(text.get_text() for text in chart.figure.findobj(Text) if text.get_visible())


def lopsided_sweep(folder, kind, axis, **measured):
    """`strict` looks ten times better where the axis is at its second value, by losing 50 more jobs."""
    name, (first, second) = axis
    return results_of(folder, {"policy": ["easy", "easy", "strict", "strict"], name: [first, second] * 2},
                      {"mean_bounded_slowdown": [10, 20, 10, 2], f"jobs.{kind}": [1, 1, 1, 51],
                       "gradient.messages_per_job": 3, "gradient.mean_search_time": 2, "max_wait": [9, 8, 7, 6],
                       **measured})


@pytest.mark.parametrize("kind", KINDS)
def test_a_sweeps_tables_and_verdict_count_the_lost_jobs(kind, tmp_path):
    sections = list(sweep.sections(lopsided_sweep(tmp_path, kind, ("workload.load", [1, 2]))))
    parts = parts_of(sections)
    assert tables.to_csv(parts["means"]).splitlines()[::4] == [f"workload.load,policy,runs,jobs {kind},mean,metric",
                                                               "2,strict,1,51.0,2.0,mean_bounded_slowdown"]
    assert f"Jobs {kind},2,1.0,51.0" in tables.to_csv(parts["by-policy"])
    assert f"| more jobs {kind} | change (%) |" in tables.to_markdown(parts["comparisons"])
    assert "& 50 & $-$90 & $-$18 &" in tables.to_latex(parts["comparisons"])
    assert f"+50 {kind} for strict" in sections[1].text


@pytest.mark.parametrize("axis, charts", [
    (("workload.load", [1, 2]), {"lines", "heat-map", "trade-off", "messages-and-delay", "programs-trade-off"}),
    (("platform", ["a", "b"]), {"means", "heat-map", "trade-off", "programs-trade-off"})])
def test_every_plot_of_a_sweep_marks_the_lost_jobs_once(axis, charts, tmp_path):
    results = lopsided_sweep(tmp_path, "rejected", axis, **{"programs.mean_turnaround": 7, "cost": 1})
    sections = [*sweep.sections(results), *gradient_sweep.sections(results), *programs.sections(results)]
    drawn = [part for section in sections for part in section.parts if isinstance(part, Chart)]
    assert {chart.name: words_in(chart).count("+50 rejected") for chart in drawn} == dict.fromkeys(charts, 1)


def test_jobs_that_another_workload_lost_are_counted_but_not_marked(tmp_path):
    results = results_of(tmp_path, {"workload": ["a", "b"] * 2, "policy": ["easy", "easy", "sjf", "sjf"]},
                         {"jobs.killed": [0, 7, 0, 7]})
    [chart, means], [*_, comparisons], *_ = (section.parts for section in sweep.sections(results))
    assert list(means.frame["jobs killed"]) == [0, 0, 7, 7]
    assert "killed" not in words_in(chart) + tables.to_csv(comparisons)


@pytest.mark.parametrize("kind", KINDS)
def test_a_comparison_counts_the_lost_jobs(kind, tmp_path):
    (tmp_path / "easy").mkdir()
    (tmp_path / "easy/manifest.json").touch()
    [section] = overview.sections(results_of(tmp_path, {"policy": ["easy", "strict"]},
                                             {"mean_bounded_slowdown": [20, 2], f"jobs.{kind}": [1, 51]}))
    table, chart, _ = section.parts
    assert f"strict (+50 {kind}), at 2," in section.text
    assert table.frame.iloc[:, 1:4].to_dict("list") == {
        "Mean bounded slowdown": [20, 2], f"Jobs {kind}": [1, 51], "Mean wait (s)": [9, 9]}
    assert f"strict\n(+50 {kind})" in words_in(chart)


def comparison_where_easy_killed_two(folder, *flags):
    egret("compare", "--policies", "fcfs,easy", "--no-report", "--out", folder / "out", *flags)
    results = Results(folder / "out")
    summary = results.runs[1].summary
    write_json(folder / "out/easy/summary.json", summary | {"jobs.killed": summary["jobs.killed"] + 2})
    return Results(folder / "out")


def test_a_comparisons_legends_and_protocol_costs_mark_the_lost_jobs(tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=50, cores=2, limit=60)] * 5, processors=4)
    results = comparison_where_easy_killed_two(tmp_path, "--workload", log, "--placement", "gradient")
    parts = parts_of([*timeline.sections(results), *gradient.sections(results)])
    for name in ("slowdown", "timeline"):
        assert {"fcfs", "easy (+2 killed)"} <= set(words_in(parts[name]).splitlines())
    for name in ("gradient", "gradient-messages"):
        assert list(parts[name].frame.run) == ["fcfs", "easy (+2 killed)"]


def test_a_comparison_of_programs_marks_the_lost_jobs(tmp_path):
    results = comparison_where_easy_killed_two(tmp_path, "--workload", ROOT / "tests/faults/fork.json")
    assert list(parts_of(programs.sections(results))["programs"].frame.run) == ["fcfs", "easy (+2 killed)"]
