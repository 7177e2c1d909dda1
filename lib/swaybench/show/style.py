"""The one style of every figure, and the register behind `run.plot`."""

import functools
import importlib
import inspect
import io
import pkgutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from swaybench.core.errors import InputError, SwaybenchError, suggest
from swaybench.runs.run import Run, listed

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
_MISSING_GLYPH = "Glyph .* missing"  # the warning would put a local path on the page

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": ".8",
    "axes.grid": True,
    "axes.labelcolor": ".15",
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
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "text.color": ".15",
    "xtick.bottom": False,
    "xtick.color": ".15",
    "ytick.color": ".15",
    "ytick.left": False,
    "text.parse_math": False,  # a `$` in a model's name or a question is text
}


class NothingToPlot(SwaybenchError):
    """The figure would be empty. The message is a sentence that says why."""


class Registered(NamedTuple):
    draw: Callable[..., Figure]
    tables: tuple[str, ...]

    @property
    def options(self) -> list[str]:
        own = list(inspect.signature(self.draw).parameters)[len(self.tables) :]
        return ["models", *(name for name in own if name not in ("model", "models"))]


_FIGURES: dict[str, Registered] = {}
P = ParamSpec("P")


def use_style() -> None:
    """Give the house style to all that is drawn from now on, such as a notebook's own `DataFrame.plot`."""
    matplotlib.rcParams.update(_STYLE | {"figure.constrained_layout.use": True, "figure.figsize": (7, 3.6)})
    warnings.filterwarnings("ignore", _MISSING_GLYPH)


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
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


def catalogue() -> str:
    """Each figure with its options and what it shows, for `help(run.plot)`."""
    return "\n".join(
        f"{name}({', '.join(known.options)})\n    {(inspect.getdoc(known.draw) or '').partition(chr(10))[0]}"
        for name, known in sorted(figures().items())
    )


def _of_models(tables: list[pd.DataFrame], wanted: list[str], run: Run) -> list[pd.DataFrame]:
    """A table with no row for each model, such as the means by origin, stays whole."""
    named = [table["model"] for table in tables if "model" in table]
    known = sorted({*run.models["model"], *(model for column in named for model in column.dropna().unique())})
    folded = {model.casefold(): model for model in known}
    for model in map(str, wanted):
        if model not in known:
            raise InputError(f"no model '{model}'; {suggest(folded.get(model.casefold(), model), known)}")
    if named and not any(column.isin(wanted).any() for column in named):
        raise NothingToPlot("This figure has nothing to show for the models that were asked for.")
    return [table[table["model"].isin(wanted)] if "model" in table else table for table in tables]


def draw(
    run: Run,
    name: str,
    *,
    model: str | Iterable[str] | None = None,
    models: str | Iterable[str] | None = None,
    **options: Any,
) -> Figure:
    """A registered figure from the run's tables: of all models, or of one or several."""
    known = figures()
    if name not in known:
        raise InputError(f"no figure '{name}'; {suggest(name, sorted(known))}")
    for option in options:
        if option not in known[name].options:
            why = " (it has several panels)" * (option == "ax")
            raise InputError(
                f"the figure '{name}' takes no '{option}'{why}; {suggest(option, known[name].options)}"
            )
    for table in known[name].tables:
        if not run.has(table):
            raise NothingToPlot(f"This run has no table '{table}', which the figure '{name}' needs.")
    tables = [run.table(table) for table in known[name].tables]
    if chosen := [listed(given) for given in (model, models) if given is not None]:
        tables = _of_models(tables, [each for given in chosen for each in given], run)
    return known[name].draw(*(table.reset_index(drop=True) for table in tables), **options)
