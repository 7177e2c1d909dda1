"""What a chart is drawn on: a figure as narrow as a phone, which grows downward. Lengths are in points."""

import re
import unicodedata
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.transforms import Affine2D, BboxTransformTo, ScaledTranslation

from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.words import listed
from swaybench.show.charts.svg import as_html

WIDTH, EDGE, FONT, TIGHT, LINE = 264, 4, 9, 10.5, 14
ROOM = WIDTH - 2 * EDGE
# Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#8C8C8C"]
INK, FAINT = "#222222", "#E4E4E4"
STYLE: Any = {
    **sns.axes_style("white"),
    **dict.fromkeys(["font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize"], FONT),
    "axes.edgecolor": FAINT,
    "axes.prop_cycle": cycler(color=PALETTE),
    "font.family": ["DejaVu Sans"],
    "legend.fontsize": FONT,
    "text.parse_math": False,  # a `$` in a model's name or a label is text
}


class NothingToPlot(SwaybenchError):
    """The figure would be empty. The message is a sentence that says why."""


def use_style() -> None:
    """Give the house style to all that is drawn from now on, such as a notebook's own seaborn."""
    matplotlib.rcParams.update(STYLE | {"figure.constrained_layout.use": True, "figure.figsize": (7, 3.6)})


@cache
def _advance(character: str) -> float:
    """DejaVu Sans is wider than the fonts that browsers put in its place. What it lacks counts as square."""
    font = get_font(findfont("DejaVu Sans"))
    if not font.get_char_index(ord(character)):
        return FONT / 2 if unicodedata.category(character).startswith("M") else 1.1 * FONT
    font.set_size(FONT, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 2**16


def width(text: str) -> float:
    return max(sum(map(_advance, line)) for line in text.split("\n"))


def wrapped(text: object, room: float, most: int = 4) -> str:
    """Lines that fit `room`, broken between words or a name's parts. Past `most`, the middle ones go."""
    clean = re.sub(r"[\s\x00-\x1f\x7f]+", " ", str(text)).strip()
    lines = [""]
    for word in re.split(r"(?<= )", clean):
        for part in [word] if width(word.rstrip()) <= room else re.split(r"(?<=[-_/])", word):
            for piece in [part] if width(part.rstrip()) <= room else part:
                if lines[-1] and width(lines[-1] + piece.rstrip()) > room:
                    lines.append("")
                lines[-1] += piece
    if len(lines) > most:
        lines = [*lines[: most - 2], "[…]", lines[-1]]
    return "\n".join(line.strip() for line in lines)


class Chart(Figure):
    """Shows itself in a notebook. As an image, so that a notebook which is not yet trusted shows it too."""

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data

        svg, title = as_html(self), str(self.get_label())
        source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        image = f'<img width="440" alt="{escape(title)}" src="{source}">'
        publish_display_data({"text/html": image, "image/svg+xml": svg, "text/plain": title})


class Sheet:
    """Stacks text, panels and keys on a new figure; or else puts all in the caller's `ax`."""

    def __init__(self, title: str, ax: Axes | None) -> None:
        self.given, self._height, self._notes = ax, 0.0, list[str]()
        if ax:
            ax.set_title(wrapped(title, 1.5 * ROOM), loc="left")
            return
        self.figure = Chart(facecolor="white")
        self.figure.set_layout_engine("none")
        self.figure.set_label(title)
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        corner = ScaledTranslation(0, 1, BboxTransformTo(self.figure.bbox))
        self._from_top = Affine2D().scale(1 / 72, -1 / 72) + self.figure.dpi_scale_trans + corner
        self._grow(EDGE)
        self.write(title, weight="bold")
        self._grow(EDGE)

    def _grow(self, height: float) -> float:
        """Makes room at the foot, and gives its top."""
        self._height += height
        return self._height - height

    def write(self, text: str, weight: str = "normal", indent: float = 0) -> None:
        if self.given:
            self._notes.append(wrapped(text, 1.5 * ROOM))
            self.given.set_xlabel("\n".join(self._notes))
            return
        lines = wrapped(text, (ROOM - indent) / (1.16 if weight == "bold" else 1), 8).split("\n")
        self._grow(LINE * len(lines))
        for after, line in zip(range(len(lines) - 1, -1, -1), lines, strict=True):
            baseline = self._height - 2.5 - TIGHT * after  # a name keeps close to the row below it
            self.figure.text(EDGE + indent, baseline, line, weight=weight, transform=self._from_top)

    def panel(
        self, height: float, left: float = 0, right: float = 0, top: float = 0, foot: float = 0
    ) -> Axes:
        """Axes with margins for their labels."""
        if self.given:
            return self.given
        start = self._grow(top + height + foot) + top
        ax = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[ax] = (EDGE + left, start + height, ROOM - left - right, height)
        ax.tick_params(length=0, pad=3)
        return ax

    def rows(
        self, names: Sequence[str], headings: Sequence[str] = (), tall: int = 1, **margins: float
    ) -> tuple[Axes, np.ndarray]:
        """A panel whose unit is a line, and the top of each row of `tall` lines. Long names stand above."""
        if self.given or (tall == 1 and not headings and self.beside(names)):
            margins["left"] = margins.get("left", 0) + self.beside(names)
            ax, tops = self.panel(len(names) * (LINE + 3), **margins), tall * np.arange(len(names))
            labels = [": ".join(parts) for parts in zip(*filter(None, [headings, names]), strict=True)]
            ax.set_yticks(tops + tall / 2, [wrapped(label, 2 * ROOM) for label in labels])
            ax.set_ylim(tall * len(names), 0)
            return ax, tops
        start, places = self._grow(margins.get("top", 0)), []
        first = self._height
        for at, name in enumerate(names):
            if headings and (at == 0 or headings[at] != headings[at - 1]):
                self.write(headings[at], weight="bold")
            self.write(name)
            places.append(round((self._grow(tall * LINE) - first) / LINE))
        self._height = start  # the panel lies over the names
        ax = self.panel((places[-1] + tall) * LINE, **margins)
        ax.set(yticks=[], ylim=(places[-1] + tall, 0), facecolor="none")
        return ax, np.array(places)

    @staticmethod
    def beside(names: Sequence[str]) -> float:
        """The margin that holds short names beside their rows, or 0 if they are long."""
        widest = max(map(width, names)) + 6
        return widest if widest < ROOM / 3 else 0

    def key(self, entries: dict[str, dict[str, Any]]) -> None:
        """Each entry's words, beside a marker of its style."""
        usual: dict[str, Any] = {"marker": "o", "linestyle": "", "color": INK}
        styles = [usual | style for style in entries.values()]
        if self.given and entries:
            self.given.legend([Line2D([], [], **style) for style in styles], list(entries))
            return
        for words, style in zip(entries, styles, strict=True):
            self.figure.add_artist(Line2D([EDGE + 5], [self._height + 8], transform=self._from_top, **style))
            self.write(words, indent=14)

    def one_panel(self, panels: int) -> None:
        if self.given and panels > 1:
            raise InputError(
                f"this figure has {panels} panels, and `ax` holds one; choose one, or pass no `ax`"
            )

    def close(self, key: dict[str, dict[str, Any]], note: str, left_out: Sequence[str]) -> Figure | Axes:
        """Ends the chart with its key and notes."""
        self.key(key)
        for text in filter(
            None, [*note.split("\n"), left_out and f"Left out: {listed(map(str, left_out), 3)}."]
        ):
            self.write(str(text))
        if self.given:
            return self.given
        whole = self._height + EDGE
        self.figure.set_size_inches(WIDTH / 72, whole / 72)
        for ax, (left, foot, wide, high) in self._boxes.items():
            ax.set_position((left / WIDTH, 1 - foot / whole, wide / WIDTH, high / whole))
        return self.figure
