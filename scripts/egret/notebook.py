"""Results as a notebook shows them."""

import html

from egret import style
from egret.page import Chart
from egret.plot import picture
from egret.report import report_text
from egret.results import Results
from egret.sections import all_sections


def chart(results: Results, name: str | None, width: str | float) -> Chart:
    with style.at_width(width):
        found = picture(results, all_sections(results), name)
        found.figure.draw_without_rendering()  # Its ticks take their sizes now.
    return found


def framed_report(results: Results) -> str:
    """In a frame of its own, so that its styles and scripts leave the notebook's alone."""
    page = html.escape(str(report_text(results, all_sections(results))))
    return f'<div><iframe srcdoc="{page}" style="width: 100%; height: 45rem; border: 0"></iframe></div>'
