"""Writes report.html: one file that needs no network."""

from pathlib import Path

from egret.page import Section, cell_text, render
from egret.results import Results, value_text


def _title(results: Results) -> str:
    if results.kind == "sweep":
        return str(results.spec.get("title", f"A sweep of {len(results.table):,} runs"))
    first = results.table.iloc[0]
    subject = first.policy if len(results.table) == 1 else f"{len(results.table)} policies"
    return f"{subject} on {first.workload}"


def _facts(results: Results) -> dict[str, str]:
    """What all the runs share."""
    facts = {key: value_text(results.table[key].iloc[0]) for key in results.keys
             if key not in results.axes and results.table[key].notna().all()}
    if "exact_request_share" in results.table:
        facts["(exact requests)"] = "most jobs ask for just their run time, so policies know the future"
    if results.kind == "sweep":
        return {"runs": cell_text(len(results.table)), **facts}
    for run in results.runs[:1]:
        facts |= {"jobs": cell_text(run.summary["jobs.read"]), "nodes": cell_text(run.cluster["nodes"]),
                  "cores": cell_text(run.cluster["cores"])}
    return facts


def report_text(results: Results, sections: list[Section]) -> str:
    return render("report.html", title=_title(results), description=results.spec.get("description", ""),
                  kind=results.kind, facts=_facts(results), sections=sections)


def write_report(results: Results, sections: list[Section], file: Path) -> None:
    file.write_text(report_text(results, sections), encoding="utf-8")
