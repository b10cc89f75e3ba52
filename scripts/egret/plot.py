"""The Python side of `egret plot`. The program names hidden places to write to, and moves the files from there."""

import argparse
import re
import sys
import warnings
from pathlib import Path

from egret import style, tables
from egret.command import exit_status
from egret.page import Chart, Section, Table
from egret.report import write_report
from egret.results import EgretError, Results
from egret.sections import all_sections

_STUDY_OPTIONS = ("metric", "compare", "baseline", "x", "over")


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
                style.save(part.figure, file, suffix)


def picture(results: Results, sections: list[Section]) -> Chart:
    """The chart that a sweep's spec names, or else its first."""
    charts = {part.name: part for section in sections for part in section.parts if isinstance(part, Chart)}
    name = results.spec.get("report", {}).get("picture", next(iter(charts), ""))
    if name not in charts:
        raise EgretError(f"report.picture: the report has no chart {name!r}; it has {', '.join(charts) or 'none'}")
    return charts[name]


def plot(options: argparse.Namespace) -> None:
    results = Results(options.folder)
    chosen = {name: value for name in _STUDY_OPTIONS if (value := getattr(options, name)) is not None}
    if chosen and results.kind != "sweep":
        raise EgretError(f"--{next(iter(chosen))} is for sweeps, and this is a {results.kind}; leave it out")
    results.study_options.update(chosen)
    sections = all_sections(results)
    write_report(results, sections, options.report or options.folder / "report.html")
    if options.format:
        export(sections, options.out, options.format)
    if options.picture:
        options.picture.write_bytes(picture(results, sections).png)


def main() -> int:
    parser = argparse.ArgumentParser(prog="egret plot")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--report", type=Path)
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--format", action="append")
    for name in _STUDY_OPTIONS:
        parser.add_argument(f"--{name}", action="append" if name == "over" else "store")
    warnings.filterwarnings("ignore", "Glyph .* missing from current font")
    return exit_status(lambda: plot(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
