"""The one look of Egret's plots. Figures are made without pyplot, so nothing needs a display or closing."""

import math
import textwrap
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from egret.results import EXACT_MARK, EgretError

INK = "#1d2733"
MUTED = "#66727f"
RULE = "#dfe4e9"
PALETTE = ("#2b6cb0", "#e08a1e", "#2a9d7f", "#8a5cb8", "#d1495b", "#4aa8d8", "#8c6d46", "#d67fb1", "#7a9a2e",
           "#1d3557", "#b8a11c", "#8994a0")
WIDTHS = {"column": 3.33, "page": 7.0, "report": 10.0}  # Inches. The first two fit ACM's and IEEE's two columns.

Look = dict[str, str]  # A series' color and marker, as arguments of Axes.plot.

_POLICY_LOOKS = {
    "easy": (PALETTE[0], "o"), "neuro-fuzzy": (PALETTE[2], "D"), "conservative": (PALETTE[1], "s"),
    "fuzzy": (PALETTE[3], "^"), "fcfs": (PALETTE[11], "v"), "saf": (PALETTE[4], "P"), "easy-sjbf": (PALETTE[5], "X"),
    "f1": (PALETTE[6], "<"), "sjf": (PALETTE[7], ">"), "wfp3": (PALETTE[8], "p"), "easy-plus-plus": (PALETTE[9], "d"),
    "slurm": (PALETTE[10], "*"), "recorded": (INK, "h"), "heft": ("#b5482a", "H"), "external": ("#0f8b9e", "8"),
    "agent": ("#c2338b", "h"), "extended-gradient": ("#146c43", "s"), "plain-gradient": ("#f2a65a", "^"),
    "random-choice": ("#b0a89f", "v"), "sparrow": ("#5b3f9e", "P"), "all-knowing": ("#000000", "X")}
_OTHER_COLORS = ("#e4572e", "#6a3d9a", "#f2b705", "#9e0059", "#00b4c4", "#4d4d4d", "#ff7aa2", "#55a630", "#6f86ff",
                 "#a15c00")
_MARKERS = "sD^vPX*<>po"
_ALIKE = 0.25  # Colours that are nearer in the unit cube of red, green and blue.

_PAPER = {"font.size": 8, "axes.titlesize": 8, "axes.labelcolor": INK, "xtick.color": INK, "ytick.color": INK,
          "axes.edgecolor": MUTED, "axes.linewidth": 0.6, "lines.linewidth": 1.2, "lines.markersize": 4}
_PAPER_HEIGHT = 0.68  # As a share of the height in the report.
_width = ContextVar("width", default=WIDTHS["report"])

matplotlib.rcParams.update({
    "font.size": 9.5, "text.color": INK, "axes.labelcolor": MUTED, "xtick.color": MUTED, "ytick.color": MUTED,
    "axes.edgecolor": RULE, "axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True,
    "axes.grid": True, "grid.color": RULE, "grid.linewidth": 0.6, "axes.titlesize": 10, "axes.titleweight": "bold",
    "axes.titlelocation": "left", "xtick.major.size": 0, "ytick.major.size": 0, "xtick.minor.size": 0,
    "ytick.minor.size": 0, "legend.frameon": False, "lines.linewidth": 1.7, "lines.markersize": 5.5,
    "axes.prop_cycle": matplotlib.cycler(color=PALETTE), "svg.hashsalt": "egret", "pdf.fonttype": 42,
})

# Debian's font for Chinese and Japanese names. Matplotlib's own list of fonts may be older than the package.
for _font in Path("/usr/share/fonts/truetype/droid").glob("DroidSansFallbackFull.ttf"):
    font_manager.fontManager.addfont(_font)
    matplotlib.rcParams["font.family"] = ["DejaVu Sans", "Droid Sans Fallback"]


def inches(width: str | float) -> float:
    """A name of WIDTHS, or a number of inches."""
    try:
        if 2 <= (number := float(WIDTHS.get(str(width), width))) <= 20:
            return number
    except ValueError:
        pass
    raise EgretError(f"width: {width!r} is none of {', '.join(WIDTHS)}, nor a number of inches from 2 to 20")


@contextmanager
def at_width(width: str | float) -> Iterator[None]:
    """Figures made within it are laid out for that width. Those narrower than the report are made for print."""
    before = _width.set(inches(width))
    try:
        with matplotlib.rc_context(_PAPER if _width.get() < WIDTHS["report"] else {}):
            yield
    finally:
        _width.reset(before)


def figure(rows: int = 1, columns: int = 1, height: float = 3.4, *, panel_width: float = 1.7, least_width: float = 0,
           **options: Any) -> tuple[Figure, Any]:
    """A figure and its axes as `subplots` gives them. `height` is that in the report; all sizes are inches.

    In print, panels that would be narrower than `panel_width` stand below each other.
    """
    width = max(_width.get(), least_width)
    is_print = width < WIDTHS["report"]
    if not is_print or width >= columns * panel_width or columns == 1:
        canvas = Figure(figsize=(width, height * (_PAPER_HEIGHT if is_print else 1)), layout="constrained")
        return canvas, canvas.subplots(rows, columns, **options)
    canvas = Figure(figsize=(width, height * _PAPER_HEIGHT * (0.2 + 0.8 * columns)), layout="constrained")
    grid = canvas.subplots(rows * columns, sharey=options.get("sharey", False)).reshape(rows, columns)
    return canvas, grid.squeeze() if options.get("squeeze", True) else grid


def characters(canvas: Figure, share: float = 1) -> int:
    """About how many fit into that share of its width."""
    return max(1, int(share * canvas.get_figwidth() * 72 / (0.64 * matplotlib.rcParams["font.size"])))


def wrapped(canvas: Figure, text: object, share: float = 1) -> str:
    """A user's text, in lines that fit into that share of the width."""
    return textwrap.fill(plain(text, 160).replace(r"\$", "\0"), characters(canvas, share)).replace("\0", r"\$")


def legend(canvas: Figure, entries: Iterable[tuple[str, Look]], line: str = "-") -> None:
    """Above the panels, in as many rows as it needs, and on the left, where a phone shows it."""
    texts, marks = zip(*((wrapped(canvas, name, 0.86), Line2D([], [], **{"linestyle": line} | look))
                         for name, look in entries))
    FigureCanvasAgg(canvas)  # Without one, each measurement begins to draw a picture.
    for rows in range(1, len(marks) + 1):
        box = canvas.legend(marks, texts, loc="upper left", ncol=math.ceil(len(marks) / rows), borderaxespad=0.1,
                            columnspacing=1.2, handlelength=1.5, handletextpad=0.4)
        if rows == len(marks) or box.get_window_extent().width <= canvas.bbox.width:
            break
        box.remove()
    added = box.get_window_extent().height / canvas.dpi + 0.03
    canvas.set_figheight(canvas.get_figheight() + added)
    canvas.get_layout_engine().set(rect=(0, 0, 1, 1 - added / canvas.get_figheight()))


def _first_free(choices: Sequence[str], label: str, clashes: Callable[[str], int]) -> str:
    first = zlib.crc32(label.encode(errors="replace"))
    return min((choices[(first + step) % len(choices)] for step in range(len(choices))), key=clashes)


def _free_look(label: str, taken: Collection[tuple[str, str]]) -> tuple[str, str]:
    def like_colors(color: str) -> int:
        distances = [math.dist(to_rgb(color), to_rgb(other)) for other, _ in taken]
        return sum(10 if distance == 0 else distance < _ALIKE for distance in distances)

    return (_first_free(_OTHER_COLORS, label, like_colors),
            _first_free(_MARKERS, label, lambda marker: sum(marker.lower() == other.lower() for _, other in taken)))


def looks(labels: Iterable[str], names: Mapping[str, str] | None = None) -> dict[str, Look]:
    """Each policy has its own everywhere. Any other label's follows from its text, unless a neighbour's is alike.

    `names` gives the labels that policies were renamed to.
    """
    origins = {new: old for old, new in (names or {}).items()}
    known = {label: origins.get(name, name) for label in labels for name in [label.removesuffix(EXACT_MARK)]}
    chosen = {label: _POLICY_LOOKS[name] for label, name in known.items() if name in _POLICY_LOOKS}
    for label in sorted(known.keys() - chosen.keys(), key=known.__getitem__):
        chosen[label] = _free_look(known[label], chosen.values())
    return {label: {"color": chosen[label][0], "marker": chosen[label][1]} for label in known}


def colors(labels: Iterable[str], names: Mapping[str, str] | None = None) -> dict[str, str]:
    return {label: look["color"] for label, look in looks(labels, names).items()}


def sparse_marks(place: int, count: int, points: int) -> dict[str, Any]:
    """For a line of many points: a few markers, which fall between those of the other `count` lines."""
    step = max(1, points // 5)
    return {"markevery": (int(step * (place + 0.5) / count), step)}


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
        is_short = axis.axis_name == "x" and axis.figure.get_figwidth() / axis.axes.get_gridspec().ncols < 3
        axis.set_major_locator(ticker.LogLocator(subs=(1,) if high > (20 if is_short else 300) * low else (1, 2, 5)))
        axis.set_minor_formatter(ticker.NullFormatter())
