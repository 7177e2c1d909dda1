"""The parts that a chapter is made of. The report, the site and the notebooks render the same ones."""

import base64
import numbers
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from swaybench.core.words import counted
from swaybench.show import glossary
from swaybench.show.difference import LONGEST, Found, highlighted, with_values
from swaybench.show.labels import model_labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from swaybench.runs.run import Run

Shades = Mapping[str, Callable[[Any], str | None]]  # by column, a value's colour: yellow, red or none

_LONG_WORD = 28  # characters: a narrow column has room for no more


def breakable(text: str) -> Markup:
    """A long name may break after a slash, an underscore or a stop, and anywhere only if it has none."""
    if len(text) <= _LONG_WORD:
        return Markup.escape(text)
    pieces = re.findall(rf"(?s).*?(?:[/_.:](?=\w)|[^\s/_.:-]{{{_LONG_WORD}}}(?=\w)|$)", text)
    return Markup("<wbr>").join(filter(None, pieces))


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("swaybench.show"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(term_in=glossary.term_in, terms=glossary.terms)
templates.filters["breakable"] = breakable


class Block:
    """Rendered by the macro of its own name in templates/blocks.html, which escapes all text."""

    @property
    def macro(self) -> str:
        return type(self).__name__

    def as_text(self) -> str:
        """For the terminal."""
        return getattr(self, "text", "")

    def _repr_html_(self) -> str:
        return html_of(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """A notebook also saves a text form of each output. This one holds no hidden column or path."""
        printer.text(f"<{self.macro}>")


def html_of(*blocks: Block) -> str:
    """For a notebook's cell or a widget, with their style."""
    return templates.get_template("cell.html").render(blocks=blocks)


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
        return "\n".join(filter(None, [self.heading, textwrap.indent(self.text, "| ", lambda _: True)]))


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
    """`columns` gives the header of each to show. The figures of a `run`'s rows lead to their evidence."""

    frame: pd.DataFrame
    columns: Mapping[str, str] | None = None
    shade: Shades = field(default_factory=dict)
    max_rows: int = 400
    run: "Run | None" = None

    @property
    def headers(self) -> Mapping[str, str]:
        return self.columns or {column: column for column in self.frame}

    @cached_property
    def numeric(self) -> set[str]:
        return {column for column in self.headers if self.frame[column].dtype.kind in "iuf"}

    def rows(self) -> list[tuple[dict[Any, Any], dict[str, str]]]:
        """Each row that is shown, with the text of its cells by column."""
        frame = self.frame.head(self.max_rows)
        labelled = frame.assign(model=model_labels(frame)) if "model" in frame else frame
        texts = [
            {name: shown(name, row[name]) for name in self.headers} for row in labelled.to_dict("records")
        ]
        return list(zip(frame.to_dict("records"), texts, strict=True))

    def as_text(self) -> str:
        cells = [list(texts.values()) for _, texts in self.rows()]
        return pd.DataFrame(cells, columns=list(self.headers.values())).to_string(index=False)

    def shade_of(self, column: str, value: Any) -> str | None:
        return self.shade[column](value) if column in self.shade and pd.notna(value) else None


@dataclass
class Picture(Block):
    """`run.plot(name, **options)`. A page leaves out one that has nothing to draw."""

    run: "Run"
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def svg(self) -> Markup:
        from swaybench.show.charts import NothingToPlot, as_html, draw

        try:
            return Markup(as_html(cast("Figure", draw(self.run, self.name, **self.options))))
        except NothingToPlot:
            return Markup()

    @property
    def call(self) -> str:
        """What draws it again, for the caption."""
        arguments = [repr(self.name), *(f"{key}={value!r}" for key, value in self.options.items())]
        return f"run.plot({', '.join(arguments)})"


@dataclass
class Image(Block):
    """A PNG from one of the analyst's cells."""

    png: bytes
    text: str

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


class Panel(NamedTuple):
    heading: str
    text: str
    replies: Sequence[str] = ()
    answer: str = ""  # what the replies come to, or the probabilities
    right_answer: str = ""
    marks: Sequence[str] = ()  # wrong, lost, changed
    found: Sequence[Found] | None = None  # in `text`, where the panels are sources and replies by turns


@dataclass
class SideBySide(Block):
    """One question in one or more wordings. What each has that the first lacks is highlighted."""

    title: str
    panels: Sequence[Panel]
    longest: int = LONGEST

    @property
    def paired(self) -> bool:
        return any(panel.found is not None for panel in self.panels)

    def marked(self) -> list[tuple[Panel, Markup]]:
        if self.paired:
            return [(each, with_values(each.text, each.found or (), self.longest)) for each in self.panels]
        texts = [panel.text for panel in self.panels]
        pairs = [highlighted(texts[0], other, self.longest) for other in texts[1:] or texts]
        shown = [first for first, _ in pairs[:1]] + [other for _, other in pairs]
        return list(zip(self.panels, shown, strict=False))


@dataclass
class Evidence(Block):
    """The worst of the `n_questions` that are behind a figure."""

    questions: Sequence[SideBySide]
    n_questions: int
    n_replies: int
    note: str = ""
    n_marked: int = 0  # of the questions: those with a wrong, lost or changed answer

    @property
    def lead(self) -> str:
        if not self.n_replies:
            return self.note or "No reply is behind this."
        whole = len(self.questions) == self.n_questions
        order = "worst first" if whole else f"of which these are the worst {len(self.questions):,}"
        counts = f"{counted(self.n_replies, 'reply')} to {counted(self.n_questions, 'question')}"
        return f"{counts}, {order}. {self.note}".strip()


@dataclass
class Folded(Block):
    summary: str
    blocks: Sequence[Block]


@dataclass
class Glossary(Block):
    """Every term. Table headers link to it on a page that is rendered with `glossary_url`."""


@dataclass
class Chapter(Block):
    id: str
    title: str
    findings: Sequence[str]
    blocks: Sequence[Block]
