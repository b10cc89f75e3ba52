"""Tables as CSV, Markdown and LaTeX. In each, a user's text stays text."""

import re
import textwrap
from collections.abc import Callable

from egret import metrics
from egret.page import Table, cell_text

_LATEX = str.maketrans({
    **{letter: "\\" + letter for letter in "&%$#_{}"}, **{letter: "{" + letter + "}" for letter in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}"})
# pdfLaTeX stops at any character but ASCII and these accented letters, unless the document loads more fonts.
_BEYOND_LATEX = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıŁ-ňŌ-ťŨ-űŴ-ž]")
_RULES = "".join(rf"\providecommand{{\{name}rule}}{{\hline}}" for name in ("top", "mid", "bottom")) + "%"
_HEAD_WIDTH = 11  # Characters in a line of a column's name.


def _printable(value: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", cell_text(value))


def _escaped_rows(table: Table, escape: Callable[[object], str], stress: str) -> list[list[str]]:
    return [[stress % escape(value) if (position, name) in table.best else escape(value)
             for name, value in zip(table.frame.columns, row)]
            for position, row in enumerate(table.frame.itertuples(index=False))]


def to_csv(table: Table) -> str:
    def guard(value: object) -> object:
        return re.sub(r"^(?=[=+\-@'\s])", "'", value) if isinstance(value, str) else value

    frame = table.frame.assign(metric=table.metric) if table.metric else table.frame
    texts = {name: frame[name].map(guard) for name in frame.select_dtypes(object)}
    return str(frame.assign(**texts).rename(columns=guard).to_csv(index=False))


def _markdown(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _printable(value))


def to_markdown(table: Table) -> str:
    rule = ["---:" if numeric else ":---" for numeric in table.numeric]
    rows = [list(map(_markdown, table.frame.columns)), rule, *_escaped_rows(table, _markdown, "**%s**")]
    note = f"\n{_markdown(metrics.title(table.metric))}\n" if table.metric else ""
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + note


def _latex(value: object) -> str:
    if not isinstance(value, str):
        return re.sub("^-", "$-$", cell_text(value))
    known = _BEYOND_LATEX.sub(lambda found: f"[U+{ord(found[0]):04X}]", _printable(value))
    return re.sub("-(?=-)", "-{}", known.translate(_LATEX))


def to_latex(table: Table) -> str:
    """A `tabular`, with the rules of the package booktabs if the document has it."""
    sides = ["r" if numeric else "l" for numeric in table.numeric]

    def head(name: object, side: str) -> str:
        lines = r" \\ ".join(map(_latex, textwrap.wrap(_printable(name), _HEAD_WIDTH, break_long_words=False)))
        return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}" if r" \\ " in lines else lines

    rows = [list(map(head, table.frame.columns, sides))]
    for number, cells in enumerate(_escaped_rows(table, _latex, r"\textbf{%s}")):
        rows.append(cells)
        intervals = [table.intervals.get((number, column)) for column in table.frame.columns[1:]]
        # Below the means, and not beside them, so that the table still fits a column.
        for end, label in enumerate((r"95\% from", "to") if any(intervals) else ()):
            ends = (_latex(interval[end]) if interval else "" for interval in intervals)
            rows.append([rf"\scriptsize {cell}" for cell in (rf"\quad {label}", *ends)])
    heads, *body = (" & ".join(row) + r" \\" for row in rows)
    title = [rf"\multicolumn{{{len(sides)}}}{{c}}{{{_latex(metrics.title(table.metric))}}} \\"] if table.metric else []
    return "\n".join([_RULES, rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", *title, heads, r"\midrule", *body,
                      r"\bottomrule", r"\end{tabular}", ""])


WRITERS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
