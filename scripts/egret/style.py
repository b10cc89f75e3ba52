"""The one look of Egret's plots. Figures are made without pyplot, so nothing needs a display or closing."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure

INK = "#1d2733"
MUTED = "#66727f"
RULE = "#dfe4e9"
PALETTE = ("#2b6cb0", "#e08a1e", "#2a9d7f", "#8a5cb8", "#d1495b", "#4aa8d8", "#8c6d46", "#d67fb1", "#7a9a2e",
           "#1d3557", "#b8a11c", "#8994a0")
_POLICY_COLORS = {"fcfs": PALETTE[11], "easy": PALETTE[0], "conservative": PALETTE[1], "fuzzy": PALETTE[3],
                  "neuro-fuzzy": PALETTE[2], "easy-sjbf": PALETTE[5], "recorded": INK}

matplotlib.rcParams.update({
    "font.size": 9.5, "text.color": INK, "axes.labelcolor": MUTED, "xtick.color": MUTED, "ytick.color": MUTED,
    "axes.edgecolor": RULE, "axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True,
    "axes.grid": True, "grid.color": RULE, "grid.linewidth": 0.6, "axes.titlesize": 10, "axes.titleweight": "bold",
    "axes.titlelocation": "left", "xtick.major.size": 0, "ytick.major.size": 0, "xtick.minor.size": 0,
    "ytick.minor.size": 0, "legend.frameon": False, "lines.linewidth": 1.7,
    "axes.prop_cycle": matplotlib.cycler(color=PALETTE), "svg.hashsalt": "egret", "pdf.fonttype": 42,
})


def figure(rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any) -> tuple[Figure, Any]:
    """A figure as wide as the report, and its axes as `subplots` gives them. `height` is in inches."""
    canvas = Figure(figsize=(10, height), layout="constrained")
    return canvas, canvas.subplots(rows, columns, **options)


def save(canvas: Figure, target: Path | IO[bytes], image_format: str = "png") -> None:
    """Leaves out the date, so that the same results give the same bytes."""
    undated = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[image_format]
    canvas.savefig(target, format=image_format, dpi=150, metadata=undated)


def colors(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label. The main policies keep theirs from plot to plot."""
    distinct = list(dict.fromkeys(labels))
    chosen = {label: _POLICY_COLORS[label] for label in distinct if label in _POLICY_COLORS}
    spare = [color for color in PALETTE if color not in chosen.values()]
    others = [label for label in distinct if label not in chosen]
    return chosen | {label: spare[index % len(spare)] for index, label in enumerate(others)}


def plain(text: object, longest: int = 60) -> str:
    """A user's text for matplotlib, which reads `$...$` as mathematics and hides labels that start with `_`."""
    shown = "".join(letter if letter.isprintable() else "?" for letter in str(text))
    shown = shown if len(shown) <= longest else shown[:longest - 1] + "…"
    return (" " if shown.startswith("_") else "") + shown.replace("$", r"\$")


def time_unit(span: float) -> tuple[float, str]:
    """The seconds in, and the name of, a unit that suits a span of seconds."""
    units = ((86400.0, "days"), (3600.0, "hours"), (60.0, "minutes"))
    return next((unit for unit in units if span >= 3 * unit[0]), (1.0, "seconds"))


def plain_numbers(axis: Any) -> None:
    """Ticks such as 20,000 instead of powers of ten. Call it after setting the scale."""
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(ticker.LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
        axis.set_minor_formatter(ticker.NullFormatter())
