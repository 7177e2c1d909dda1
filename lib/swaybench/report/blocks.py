"""The parts that a chapter is made of. The report, the site and the notebooks render the same ones."""

import base64
import hashlib
import numbers
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd

from swaybench.report.labels import model_labels

if TYPE_CHECKING:
    from swaybench.runs.run import Run

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("swaybench.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def inline_png(data: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(data).decode()


class Block:
    """Rendered by the macro of its own name in templates/blocks.html, which escapes all text."""

    @property
    def macro(self) -> str:
        return type(self).__name__

    def as_text(self) -> str:
        """For the terminal."""
        items = [f"- {item}" for item in getattr(self, "items", ())]
        return "\n".join(items) or getattr(self, "text", "")

    def _repr_html_(self) -> str:
        return templates.get_template("cell.html").render(block=self, image_url=inline_png)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """A notebook also saves a text form of each output. This one holds no hidden column or path."""
        printer.text(f"<{self.macro}>")


@dataclass
class Heading(Block):
    text: str


@dataclass
class Paragraph(Block):
    text: str


@dataclass
class Notice(Block):
    """What a reader must see before trusting the numbers."""

    text: str


@dataclass
class Bullets(Block):
    items: Sequence[str]


class Cell(NamedTuple):
    text: str
    numeric: bool
    shade: str | None


def shown(column: str, value: Any) -> str:
    """A value as a table shows it: shares to one decimal, other figures to two, and a dash for none."""
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(str, value))
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    if not isinstance(value, numbers.Real):
        return str(value)
    if "p_value" in column:
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return f"{value:z,.1f}" if "_pct" in column else f"{value:z,.2f}"


@dataclass
class Table(Block):
    """`columns` gives the header of each to show. `shade` maps a column to value -> yellow, red or None."""

    frame: pd.DataFrame
    columns: Mapping[str, str] | None = None
    shade: Mapping[str, Callable[[Any], str | None]] = field(default_factory=dict)
    max_rows: int = 400

    @property
    def headers(self) -> Mapping[str, str]:
        return self.columns or {column: column for column in self.frame}

    def is_numeric(self, column: str) -> bool:
        return self.frame[column].dtype.kind in "iuf"

    def rows(self) -> Iterator[list[Cell]]:
        frame = self.frame.head(self.max_rows)
        if "model" in frame:
            frame = frame.assign(model=model_labels(frame))
        numeric = {column: self.is_numeric(column) for column in self.headers}
        for row in frame[list(self.headers)].to_dict("records"):
            yield [
                Cell(shown(column, value), numeric[column], self._shade(column, value))
                for column, value in row.items()
            ]

    def as_text(self) -> str:
        cells = [[cell.text for cell in row] for row in self.rows()]
        return pd.DataFrame(cells, columns=list(self.headers.values())).to_string(index=False)

    def _shade(self, column: str, value: Any) -> str | None:
        return self.shade[column](value) if column in self.shade and pd.notna(value) else None


# The report repeats the notebooks' pictures, and drawing is most of its cost.
_drawn: dict[str, bytes] = {}
_KEPT_PICTURES = 100


@dataclass
class Picture(Block):
    """`run.plot(name, **options)`, or the sentence that says why there is nothing to draw."""

    run: "Run"
    name: str
    caption: str
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def drawn(self) -> bytes | str:
        from swaybench.report.style import NothingToPlot, draw, figures, png

        tables = [self.run.table(name) for name in figures()[self.name].tables if self.run.has(name)]
        key = hashlib.sha256(pickle.dumps((self.call, tables))).hexdigest()
        if key not in _drawn:
            if len(_drawn) >= _KEPT_PICTURES:
                del _drawn[next(iter(_drawn))]
            try:
                _drawn[key] = png(draw(self.run, self.name, **self.options))
            except NothingToPlot as reason:
                return str(reason)
        return _drawn[key]

    @property
    def call(self) -> str:
        arguments = [repr(self.name), *(f"{key}={value!r}" for key, value in self.options.items())]
        return f"run.plot({', '.join(arguments)})"


class Panel(NamedTuple):
    heading: str
    text: str
    replies: Sequence[str] = ()


@dataclass
class SideBySide(Block):
    title: str
    panels: Sequence[Panel]


@dataclass
class Folded(Block):
    summary: str
    blocks: Sequence[Block]


@dataclass
class Chapter(Block):
    id: str
    title: str
    findings: Sequence[str]
    blocks: Sequence[Block]
