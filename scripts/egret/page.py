"""What a report is made of. Every module in `egret.sections` yields Sections."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from egret.command import save_picture

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass
class Chart:
    name: str  # Of its file under `egret plot`.
    figure: Figure
    caption: str
    is_on_page: bool = True  # Otherwise it only goes to its file.

    @cached_property
    def png(self) -> bytes:
        image = io.BytesIO()
        save_picture(self.figure, image)
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png

    def save(self, file: str | Path) -> None:
        """As PNG, SVG or PDF, by the end of its name."""
        save_picture(self.figure, Path(file))

    @property
    def data_uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


@dataclass
class Table:
    name: str  # Of its file under `egret plot`.
    frame: pd.DataFrame
    caption: str = ""
    best: frozenset[tuple[int, str]] = frozenset()  # The row positions and columns of the cells to stress.
    metric: str = ""  # What its figures are of, where its columns do not say.
    is_on_page: bool = True  # Otherwise it only goes to its file.
    intervals: Mapping[tuple[int, str], tuple[float, float]] = field(default_factory=dict)  # For LaTeX, as `best`.

    @property
    def numeric(self) -> list[bool]:
        return [kind.kind in "iuf" for kind in self.frame.dtypes]


@dataclass
class Section:
    title: str
    text: str = ""
    parts: Sequence[Chart | Table | Markup] = ()  # Markup comes from render().


def cell_text(value: Any) -> str:
    """A number to about four significant digits. Anything else as it is."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return "" if value is None else str(value)
    number = float(value)
    if math.isnan(number):
        return ""
    if number.is_integer() or abs(number) >= 1000:
        return f"{number:,.0f}"
    return f"{number:#.4g}".rstrip(".") if abs(number) >= 1 else f"{number:#.3g}"


_templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True,
                                undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_templates.filters["cell"] = cell_text
_templates.tests["chart"] = lambda part: isinstance(part, Chart)
_templates.tests["table"] = lambda part: isinstance(part, Table)


def render(template: str, **values: Any) -> Markup:
    """Fills a file of templates/, escaping every value. In a script, pass data through `|tojson`."""
    return Markup(_templates.get_template(template).render(**values))
