"""A sweep's means, its comparisons with the baseline, and its plots."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from egret import lost_jobs, metrics, sweep_charts
from egret.page import Section, Table
from egret.results import Results, value_text

if TYPE_CHECKING:
    from egret.study import Study

ORDER = 15


def _for_reading(study: Study, frame: pd.DataFrame, figure: str, lost: dict[str, str]) -> pd.DataFrame:
    """`lost` gives the titles of the kinds of lost job to show, which stand before the column `figure`."""
    frame = frame.assign(x=frame.x.map(value_text))
    for kind, title in lost.items():
        frame.insert(frame.columns.get_loc(figure), title, frame[kind])
    unused = ["max_wait", "mark", *lost_jobs.KINDS, *(["x"] if study.x is None else []),
              *([] if frame.panel.any() else ["panel"])]
    frame = frame.drop(columns=unused, errors="ignore").dropna(axis="columns", how="all")
    return frame.rename(columns={"panel": "condition", "x": study.x, "series": study.compare, "low": "95% low",
                                 "high": "95% high"})


def _verdicts(study: Study) -> str:
    counts = study.comparisons.verdict.value_counts()
    words = {"lower": "lower in {}", "higher": "higher in {}", "identical": "identical in {}",
             "within the noise": "within the noise in {}",
             "too few pairs": "undecided in {} (fewer than five pairs)",
             "replicates do not vary": "undecided in {} (every replicate gave the same figure; resample the log)"}
    found = "; ".join(text.format(counts[verdict]) for verdict, text in words.items() if verdict in counts)
    total = len(study.comparisons)
    return (f"Of {total:,} comparison{'s' * (total > 1)} with {study.baseline}, {metrics.in_prose(study.metric)} is "
            f"{found}.")


def _unequal_work(study: Study) -> str:
    changes = study.comparisons[lost_jobs.KINDS]
    unequal = changes.any(axis="columns").sum()
    if not unequal:
        return ""
    largest = study.comparisons.loc[changes.abs().sum(axis="columns").idxmax()]
    return (f" In {unequal:,} of them the two sides did not lose the same number of jobs, so their figures cover "
            f"different work. The largest gap is {lost_jobs.in_words(largest)} for {largest.series}.")


def sections(results: Results) -> Iterator[Section]:
    if results.kind != "sweep" or results.finished.empty:
        return
    if results.spec.get("report", {}).get("brief") and not results.study_options:
        return
    from egret.study import Study  # SciPy is slow to load.

    study = Study(results, **results.study_options)
    over = " and ".join(study.over)
    spread = (f"Means over {over}, with 95% confidence intervals." if study.means.runs.max() > 1 else
              "One run for each figure, so no intervals: add seeds or windows to tell a difference from noise.")
    main = sweep_charts.lines(study) if study.x else sweep_charts.means(study)
    lost = {kind: f"jobs {kind}" for kind in lost_jobs.differing(study.means)}
    if study.means.mark.any():
        spread += " Some runs rejected, skipped or killed more jobs than others, so their figures cover less work."
    yield Section(metrics.title(study.metric), spread,
                  [main, Table("means", _for_reading(study, study.means, "mean", lost))])
    if len(study.comparisons):
        method = (f"Runs are paired by {over}. The interval is a bootstrap of their mean difference, and one that "
                  "holds 0 is within the noise. About one equal pair in twenty will seem to differ." if over else "")
        lost = {kind: f"more jobs {kind}" for kind in lost_jobs.KINDS if study.comparisons[kind].any()}
        tables = [Table("comparisons", _for_reading(study, study.comparisons, "change (%)", lost), method)]
        if len(study.ratios) and study.ratios.pairs.max() > 1:
            ratios = _for_reading(study, study.ratios.rename(columns={"mean": "ratio"}), "ratio", {})
            tables.append(Table("ratios", ratios, f"Geometric means of each run's ratio to {study.baseline}."))
        yield Section(f"Against {study.baseline}", _verdicts(study) + _unequal_work(study), tables)
    if heat_map := sweep_charts.heat_map(study):
        yield Section("Heat map", parts=[heat_map])
    if study.metric != "max_wait":
        yield Section("Against the longest wait", parts=[sweep_charts.trade_off(study)])
