"""Tables as CSV, Markdown and LaTeX. In each, a user's text stays text."""

import re
from collections.abc import Callable

from egret.page import Table, cell_text

_LATEX = str.maketrans({
    **{letter: "\\" + letter for letter in "&%$#_{}"}, **{letter: "{" + letter + "}" for letter in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}"})


def _escaped_rows(table: Table, escape: Callable[[str], str], stress: str) -> list[list[str]]:
    def text(value: object) -> str:
        return escape(re.sub(r"[\x00-\x1f\x7f]", " ", cell_text(value)))

    names = list(table.frame.columns)
    body = [[stress % text(value) if (position, name) in table.best else text(value) for name, value in zip(names, row)]
            for position, row in enumerate(table.frame.itertuples(index=False))]
    return [[text(name) for name in names], *body]


def to_csv(table: Table) -> str:
    def guard(value: object) -> object:
        return re.sub(r"^(?=[=+\-@'\s])", "'", value) if isinstance(value, str) else value

    texts = {name: table.frame[name].map(guard) for name in table.frame.select_dtypes(object)}
    return str(table.frame.assign(**texts).rename(columns=guard).to_csv(index=False))


def to_markdown(table: Table) -> str:
    head, *body = _escaped_rows(table, lambda text: re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text), "**%s**")
    rule = ["---:" if numeric else ":---" for numeric in table.numeric]
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *body])


def to_latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""
    rows = _escaped_rows(table, lambda text: re.sub("-(?=-)", "-{}", text.translate(_LATEX)), r"\textbf{%s}")
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule",
                      r"\end{tabular}", ""])


WRITERS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
