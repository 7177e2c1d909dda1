"""The one style of every figure, and the register behind `run.plot`."""

import functools
import importlib
import io
import pkgutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec

import matplotlib
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from swaybench.core.errors import InputError, SwaybenchError, suggest
from swaybench.runs.run import Run

# Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
COLOURS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "yellow": "#F0E442",
    "grey": "#8C8C8C",
    "ink": "#222222",
}
DPI = 110

_STYLE: Any = {
    **sns.axes_style("whitegrid"),
    "axes.prop_cycle": cycler(color=list(COLOURS.values())),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "font.family": ["DejaVu Sans"],
    "font.size": 9.5,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "text.parse_math": False,  # a `$` in a model's name or a question is text
}


class NothingToPlot(SwaybenchError):
    """The figure would be empty. The message is a sentence that says why."""


class Registered(NamedTuple):
    draw: Callable[..., Figure]
    tables: tuple[str, ...]


_FIGURES: dict[str, Registered] = {}
P = ParamSpec("P")


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # the warning would put a local path on the page
        yield


def png(drawn: Figure) -> bytes:
    buffer = io.BytesIO()
    with _styled():
        drawn.savefig(buffer, format="png", dpi=DPI, metadata={"Software": None})
    return buffer.getvalue()


class _Figure(Figure):
    """Shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return png(self)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, in inches, for a plot with several panels."""
    return _Figure(figsize=(width, height), layout="constrained")


def canvas(ax: Axes | None, width: float, height: float) -> tuple[Figure, Axes]:
    """The caller's axes, or new ones of this size in inches, with their figure."""
    ax = ax or new_figure(width, height).add_subplot()
    whole = ax.get_figure(root=True)
    assert whole is not None
    return whole, ax


def figure(*tables: str) -> Callable[[Callable[P, Figure]], Callable[P, Figure]]:
    """Draws the function in the house style, and registers it as drawn from a run's `tables`."""

    def register(draw: Callable[P, Figure]) -> Callable[P, Figure]:
        @functools.wraps(draw)
        def styled(*args: P.args, **kwargs: P.kwargs) -> Figure:
            with _styled():
                return draw(*args, **kwargs)

        _FIGURES[draw.__name__] = Registered(styled, tables)
        return styled

    return register


@functools.cache
def figures() -> dict[str, Registered]:
    """Every figure, by name: those that the measures' `plots` modules register."""
    for path in sorted((Path(__file__).parents[1] / "measures").glob("*/plots*")):
        package = f"swaybench.measures.{path.parent.name}.plots"
        importlib.import_module(package)
        for module in pkgutil.iter_modules([str(path)], f"{package}."):
            importlib.import_module(module.name)
    return _FIGURES


def draw(run: Run, name: str, **options: Any) -> Figure:
    known = figures()
    if name not in known:
        raise InputError(f"no figure '{name}'; {suggest(name, sorted(known))}")
    function, tables = known[name]
    for table in tables:
        if not run.has(table):
            raise NothingToPlot(f"This run has no table '{table}', which the figure '{name}' needs.")
    return function(*map(run.table, tables), **options)
