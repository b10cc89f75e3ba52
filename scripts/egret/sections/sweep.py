"""A sweep's means, its comparisons with the baseline, and its plots."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from egret import lost_jobs, metrics, sweep_charts, verdicts
from egret.page import Chart, Section, Table, render
from egret.results import Results, value_text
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
    return frame.rename(columns={"panel": "condition", "x": study.x_title, "series": study.compare,
                                 "low": "95% low", "high": "95% high"})


def _pivoted(studies: list[Study]) -> Table:
    """A column for each series, and a row for each metric and condition. Lost jobs get rows where they differ."""
    first = studies[0]
    lost = lost_jobs.differing(first.means) if first.means.mark.any() else []
    blocks = [*((study.metric, metrics.title(study.metric), study.means, "mean") for study in studies),
              *((kind, f"Jobs {kind}", first.means, kind) for kind in lost)]
    rows: dict[tuple[str, ...], dict[str, float]] = {}
    intervals = {}
    for metric, title, means, column in blocks:
        for panel, x, series, value, low, high in means[["panel", "x", "series", column, "low", "high"]].to_numpy():
            key = (metric, title, panel, value_text(x))
            rows.setdefault(key, {})[series] = value
            if column == "mean" and low < high:
                intervals[list(rows).index(key), series] = (low, high)
    values = pd.DataFrame(rows.values())
    labels = pd.DataFrame(rows.keys(), columns=["name", "Metric", "Condition", first.x_title])
    is_shown = {"Metric": len(blocks) > 1, "Condition": labels.Condition.any(), first.x_title: first.x}
    shown = list(filter(is_shown.get, is_shown))
    bold = verdicts.bold_cells((figures, study.metric) for study in studies for figures in study.figures.values())
    return Table("by-policy", pd.concat([labels[shown], values], axis="columns"), f"Means. {verdicts.BOLD}", bold,
                 first.metric if len(blocks) == 1 else "", intervals=intervals)


def _wins_line(study: Study, wins: dict[str, Any]) -> str:
    decided, undecided = wins["won"] + wins["lost"] + wins["tied"], wins["undecided"]
    runs = sum(wins[f"runs {outcome}"] for outcome in ("won", "lost", "tied"))
    line = f"{wins['series']} against {study.baseline}: "
    if decided:
        line += (f"won {wins['won']:,}, lost {wins['lost']:,} and tied {wins['tied']:,} of {decided + undecided:,} "
                 f"condition{'s' * (decided + undecided > 1)}; run by run, ")
    return line + (f"won {wins['runs won']:,}, lost {wins['runs lost']:,} and tied {wins['runs tied']:,} of {runs:,}" +
                   ("." if decided else f" run{'s' * (runs > 1)}, which may be noise."))


def _verdicts(study: Study) -> str:
    counts = study.comparisons.verdict.value_counts()
    words = {"lower": "lower in {}", "higher": "higher in {}", "identical": "identical in {}",
             "within the noise": "within the noise in {}",
             "too few pairs": "undecided in {} (fewer than five pairs)",
             "replicates do not vary": "undecided in {} (the seeds gave the same figures; resample the log)"}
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


def _means(study: Study) -> Section:
    means = study.means
    spread = (f"Means over {' and '.join(study.over)}, with 95% confidence intervals." if means.runs.max() > 1 else
              "One run for each figure, so no intervals: it takes replicates to tell a difference from noise.")
    if len(study.distinct_runs) < len(study.runs):
        spread += " Seeds that change nothing count as one run; workload.resample makes them differ."
    if unmatched := study.unmatched:
        spread += (f" {study.baseline} has no run to compare with {unmatched[0]}" +
                   (f", nor with {len(unmatched) - 1:,} more." if unmatched[1:] else "."))
    if means.mark.any():
        spread += " Some runs rejected, skipped or killed more jobs than others, so their figures cover less work."
    lost = {kind: f"jobs {kind}" for kind in lost_jobs.differing(means)}
    return Section(metrics.title(study.metric), spread,
                   [sweep_charts.lines(study) if study.x else sweep_charts.means(study),
                    Table("means", _for_reading(study, means, "mean", lost), metric=study.metric)])


def _against_baseline(study: Study) -> Section:
    method = (f"Runs are paired by {' and '.join(study.over)}. The interval is a bootstrap of their mean difference, "
              "and one that holds 0 is within the noise, which is a tie. About one equal pair in twenty will seem to "
              "differ." if study.over else "")
    lost = {kind: f"more jobs {kind}" for kind in lost_jobs.KINDS if study.comparisons[kind].any()}
    tables = [Table("wins", study.wins.rename(columns={"series": study.compare}), is_on_page=False),
              Table("comparisons", _for_reading(study, study.comparisons, "change (%)", lost), method)]
    charts = []
    if len(study.ratios) and study.ratios.pairs.max() > 1:
        charts.append(sweep_charts.ratios(study))
        ratios = _for_reading(study, study.ratios.rename(columns={"mean": "ratio"}), "ratio", {})
        tables.append(Table("ratios", ratios, f"Geometric means of each run's ratio to {study.baseline}."))
    lines = render("lines.html", lines=[_wins_line(study, wins) for wins in study.wins.to_dict("records")])
    return Section(f"Against {study.baseline}", _verdicts(study) + _unequal_work(study),
                   [lines, *charts, *(replace(table, metric=study.metric) for table in tables)])


def _of_later_metric(section: Section, metric: str) -> Section:
    """Its files get names of their own."""
    parts = [replace(part, name=f"{part.name}-{metric}") if isinstance(part, Chart | Table) else part
             for part in section.parts]
    is_named = section.title == metrics.title(metric)
    return Section(section.title if is_named else f"{section.title}: {metrics.in_prose(metric)}", section.text, parts)


def studies(results: Results) -> list[Study]:
    """One for each metric that the report shows."""
    if results.kind != "sweep" or results.finished.empty:
        return []
    return [Study(results, **results.study_options | {"metric": metric})
            for metric in results.chosen_metrics or metrics.leaders(results.metrics)]


def sections(results: Results) -> Iterator[Section]:
    if results.spec.get("report", {}).get("brief") and not results.study_options or not (found := studies(results)):
        return
    first = found[0]
    for study in found:
        for section in [_means(study), *([_against_baseline(study)] if len(study.comparisons) else [])]:
            yield section if study is first else _of_later_metric(section, study.metric)
    if len(found) > 1 or first.means.series.nunique() > 1:
        yield Section("Side by side", parts=[_pivoted(found)])
    if heat_map := sweep_charts.heat_map(first):
        yield Section("Heat map", parts=[heat_map])
    if first.metric != "max_wait" and first.means.groupby("panel").max_wait.nunique().max() > 1:
        yield Section("Against the longest wait", parts=[sweep_charts.trade_off(first)])
