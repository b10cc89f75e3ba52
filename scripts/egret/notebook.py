"""Results as a notebook shows them. What draws is loaded on first use, since Matplotlib is slow to."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from egret import results

if TYPE_CHECKING:
    from egret.page import Chart


class Results(results.Results):
    """A run, a comparison or a sweep: its folder, or the frame that Egret returned. A notebook shows its report."""

    def plot(self, name: str | None = None, width: str | float = "report") -> Chart:
        """One plot of the report, by default the first. A notebook shows it, and `.save(FILE)` writes it."""
        from egret import plot, sections, style

        with style.at_width(width):
            found = plot.picture(self, sections.all_sections(self), name)
            found.figure.draw_without_rendering()  # Its ticks take their sizes now.
        return found

    def _repr_html_(self) -> str:
        """In a frame of its own, so that its styles and scripts leave the notebook's alone."""
        from egret import plot, sections

        page = html.escape(str(plot.report_text(self, sections.all_sections(self))))
        return f'<div><iframe srcdoc="{page}" style="width: 100%; height: 45rem; border: 0"></iframe></div>'
