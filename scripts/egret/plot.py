"""The Python side of `egret plot`. The program names hidden places to write to, and moves the files from there."""

import argparse
import re
import sys
from pathlib import Path

from egret import style, tables
from egret.command import exit_status
from egret.page import Chart, Section, Table, cell_text, render
from egret.results import EgretError, Results, value_text
from egret.sections import all_sections

_STUDY_OPTIONS = ("metric", "compare", "baseline", "x", "over", "log")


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
    """One file that needs no network."""
    return render("report.html", title=_title(results), description=results.spec.get("description", ""),
                  kind=results.kind, facts=_facts(results), sections=sections)


def export(sections: list[Section], folder: Path, formats: list[str]) -> None:
    """Writes each chart and table of a report to a file of its own, in those of the formats that suit it."""
    folder.mkdir(parents=True, exist_ok=True)
    for part in (part for section in sections for part in section.parts if isinstance(part, Chart | Table)):
        for suffix in formats:
            file = folder / (re.sub(r"[^\w.-]+", "-", part.name) + "." + suffix)
            if isinstance(part, Table) and suffix in tables.WRITERS:
                file.write_text(tables.WRITERS[suffix](part), encoding="utf-8")
            elif isinstance(part, Chart) and suffix == "png":
                file.write_bytes(part.png)
            elif isinstance(part, Chart) and suffix not in tables.WRITERS:
                part.save(file)


def picture(results: Results, sections: list[Section], name: str | None = None) -> Chart:
    """The chart of that name, else the one that a sweep's spec names, else the first."""
    charts = {part.name: part for section in sections for part in section.parts if isinstance(part, Chart)}
    name = name or results.spec.get("report", {}).get("picture", next(iter(charts), ""))
    if name not in charts:
        raise EgretError(f"picture: the report has no chart {name!r}; it has {', '.join(charts) or 'none'}")
    return charts[name]


def _choose(results: Results, options: argparse.Namespace) -> None:
    chosen = {name: value for name in _STUDY_OPTIONS if (value := getattr(options, name)) is not None}
    if (for_sweeps := [name for name in chosen if name != "metric"]) and results.kind != "sweep":
        raise EgretError(f"--{for_sweeps[0]} is for sweeps, and this is a {results.kind}; leave it out")
    results.study_options.update(chosen)
    results.breakdowns = getattr(options, "by", None) or results.breakdowns
    for renaming in getattr(options, "name", None) or []:
        old, _, new = map(str.strip, renaming.rpartition("="))
        if not old or not new:
            raise EgretError(f"--name {renaming}: write a policy, '=', and what to call it")
        results.names[old] = new


def _export_at_widths(results: Results, sections: list[Section], options: argparse.Namespace) -> None:
    """`sections` are the report's. A PDF is for a paper, so it is a column wide unless the user says otherwise."""
    formats: dict[float, list[str]] = {}
    for suffix in options.format:
        width = getattr(options, "width", None) or ("column" if suffix == "pdf" else "report")
        formats.setdefault(style.inches("report" if suffix in tables.WRITERS else width), []).append(suffix)
    for inches, suffixes in formats.items():
        with style.at_width(inches):
            export(sections if inches == style.WIDTHS["report"] else all_sections(results), options.out, suffixes)


def plot(options: argparse.Namespace) -> None:
    results = Results(options.folder)
    _choose(results, options)
    sections = all_sections(results)
    (options.report or options.folder / "report.html").write_text(report_text(results, sections), encoding="utf-8")
    if options.format:
        _export_at_widths(results, sections, options)
    if options.picture:
        options.picture.write_bytes(picture(results, sections).png)


def main() -> int:
    parser = argparse.ArgumentParser(prog="egret plot")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--report", type=Path)
    parser.add_argument("--picture", type=Path)
    for name in ("format", "metric", "over", "by", "name", "log"):
        parser.add_argument(f"--{name}", action="append")
    for name in ("compare", "baseline", "x", "width"):
        parser.add_argument(f"--{name}")
    return exit_status(lambda: plot(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
