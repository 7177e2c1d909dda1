"""The parts that a chapter is made of. The report, the site and the notebooks render the same ones."""

import base64
import hashlib
import numbers
import pickle
import struct
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from swaybench.show import glossary
from swaybench.show.difference import highlighted
from swaybench.show.labels import model_labels

if TYPE_CHECKING:
    from swaybench.runs.run import Run

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("swaybench.show"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(term_in=glossary.term_in, terms=glossary.terms)


def inline_png(data: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(data).decode()


class Block:
    """Rendered by the macro of its own name in templates/blocks.html, which escapes all text."""

    @property
    def macro(self) -> str:
        return type(self).__name__

    def as_text(self) -> str:
        """For the terminal."""
        return getattr(self, "text", "")

    def _repr_html_(self) -> str:
        return templates.get_template("cell.html").render(block=self, image_url=inline_png, in_notebook=True)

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

    def as_text(self) -> str:
        return "\n".join(f"- {item}" for item in self.items)


@dataclass
class Verbatim(Block):
    """A message exactly as it is sent. The terminal must not wrap it."""

    text: str
    heading: str = ""

    def as_text(self) -> str:
        return _under(self.heading, textwrap.indent(self.text, "| ", lambda _: True))


def _under(heading: str, *texts: str) -> str:
    return "\n".join(filter(None, [heading, *texts]))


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
        from swaybench.show.style import NothingToPlot, draw, figures, png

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
    def size(self) -> tuple[int, int]:
        """Width and height in pixels, from the PNG's header."""
        assert isinstance(self.drawn, bytes)
        return struct.unpack(">II", self.drawn[16:24])

    def as_text(self) -> str:
        return f"{self.caption} {self.call}"

    @property
    def call(self) -> str:
        """What draws it again, for the caption."""
        arguments = [repr(self.name), *(f"{key}={value!r}" for key, value in self.options.items())]
        return f"run.plot({', '.join(arguments)})"


class Panel(NamedTuple):
    heading: str
    text: str
    replies: Sequence[str] = ()
    answer: str = ""  # what the replies come to, or the probabilities


@dataclass
class SideBySide(Block):
    """One question in one or more wordings. What each has that the first lacks is highlighted."""

    title: str
    panels: Sequence[Panel]

    def marked(self) -> list[tuple[Panel, Markup]]:
        texts = [panel.text for panel in self.panels]
        pairs = [highlighted(texts[0], other) for other in texts[1:] or texts]
        shown = [first for first, _ in pairs[:1]] + [other for _, other in pairs]
        return list(zip(self.panels, shown, strict=False))

    def as_text(self) -> str:
        panels = (
            _under(Verbatim(panel.text, panel.heading).as_text(), panel.answer, *panel.replies)
            for panel in self.panels
        )
        return _under(self.title, *panels)


@dataclass
class Evidence(Block):
    """Questions, worst first. The first few are in view and the rest are folded, a page at a time.

    A notebook shows one such page, and a large report keeps them in files beside it.
    """

    questions: Sequence[SideBySide]
    in_view: int = 3
    page: int = 100

    def pages(self) -> list[tuple[str, Sequence[SideBySide]]]:
        total = len(self.questions)
        return [
            (
                f"Numbers {start + 1:,} to {min(start + self.page, total):,} of {total:,}",
                self.questions[start : start + self.page],
            )
            for start in range(self.in_view, total, self.page)
        ]

    def as_text(self) -> str:
        rest = len(self.questions) - self.in_view
        shown = [question.as_text() for question in self.questions[: self.in_view]]
        return "\n\n".join(shown + [f"... and {rest:,} more"] * (rest > 0))


@dataclass
class Folded(Block):
    summary: str
    blocks: Sequence[Block]
    id: str = ""  # a link to it opens it

    def as_text(self) -> str:
        return _under(self.summary, *(block.as_text() for block in self.blocks))


@dataclass
class Glossary(Block):
    """Every term. Table headers link to it on a page that is rendered with `glossary_url`."""


@dataclass
class Chapter(Block):
    id: str
    title: str
    findings: Sequence[str]
    blocks: Sequence[Block]

    def as_text(self) -> str:
        return _under(self.title, Bullets(self.findings).as_text())
