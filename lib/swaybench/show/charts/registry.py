"""The named figures, behind `run.plot`."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.runs.run import Run, listed
from swaybench.show.charts.forms import SUBJECT, Drawn, NoValues
from swaybench.show.charts.sheet import NothingToPlot
from swaybench.show.labels import subject_labels

_COLUMNS = {"trials": ["bank", "model", "kind", "label"]}  # the rest is too large to read for a chart
Drawing = Callable[..., Drawn]


class Named(NamedTuple):
    draw: Drawing
    tables: tuple[str, ...]
    needs: str
    one: tuple[str, ...]
    some: tuple[str, ...]
    options: list[str]


FIGURES: dict[str, Named] = {}


def figure(
    *tables: str,
    needs: str,
    one: tuple[str, ...] = (),
    some: tuple[str, ...] = (),
    passed: tuple[str, ...] = (),
) -> Callable[[Drawing], Drawing]:
    """Registers a function of a run's `tables`, in which each row of a model has its `subject_name`.

    `one` and `some` are columns that options choose rows by. The default is the first value, and every value.
    `needs` is what a run lacks if there is nothing to draw. The function hands `ax`, and the options that are
    `passed`, on to its form.
    """

    def register(drawing: Drawing) -> Drawing:
        own = inspect.getfullargspec(drawing).kwonlyargs
        options = ["models", *some, *one, *own, *passed, "ax"]
        FIGURES[drawing.__name__] = Named(drawing, tables, needs, one, some, options)
        return drawing

    return register


def available(run: Run) -> list[str]:
    """The figures whose tables the run has."""
    return sorted(name for name, known in FIGURES.items() if all(map(run.has, known.tables)))


def catalogue() -> str:
    """Each figure with its options and what it shows."""
    return "\n".join(
        f"{name}({', '.join(known.options)})\n    {inspect.getdoc(known.draw)}"
        for name, known in sorted(FIGURES.items())
    )


def check(what: str, wanted: Any, known: Any) -> None:
    """Refuses a value that is not among those known, and names the nearest."""
    folded = {str(each).casefold(): str(each) for each in known}
    for value in listed(wanted):
        if value not in list(known):
            nearest = suggest(folded.get(str(value).casefold(), str(value)), list(folded.values()))
            raise InputError(f"no {what} '{value}'; {nearest}")


def _flagged(table: pd.DataFrame) -> pd.DataFrame:
    """A subject's name says if it reads in none of its rows, or has finished none."""
    for column, value, words in (("reads", False, ", does not read"), ("partial", True, ", unfinished")):
        if column in table and SUBJECT in table:
            always = table[column].isin([value]).groupby(table[SUBJECT]).transform("all")
            table = table.assign(subject_name=table[SUBJECT].mask(always, table[SUBJECT] + words))
    return table.reset_index(drop=True)


def _only(tables: list[pd.DataFrame], column: str, wanted: Any) -> list[pd.DataFrame]:
    return [table[table[column].isin(listed(wanted))] if column in table else table for table in tables]


def draw(run: Run, name: str, **options: Any) -> Drawn:
    """A named figure from the run's tables. `model` or `models` keeps one model or several."""
    check("figure", name, sorted(FIGURES))
    known = FIGURES[name]
    check(f"option of the figure '{name}' is called", list(options), ["model", *known.options])
    nothing = NothingToPlot(f"There is nothing to draw: this figure needs {known.needs}.")
    if not all(map(run.has, known.tables)):
        raise nothing
    tables = [run.table(table, _COLUMNS.get(table)) for table in known.tables]
    tables = [each.assign(subject_name=subject_labels) if "model" in each else each for each in tables]
    models = [options.pop(option, None) for option in ("model", "models")]
    if any(each is not None for each in models):
        wanted = [model for each in models if each is not None for model in listed(each)]
        check("model", wanted, sorted({*run.models["model"], *tables[0].get("model", [])}))
        tables = _only(tables, "model", wanted)
    for column in (*known.some, *known.one):
        values, chosen = tables[0][column].unique(), options.pop(column, None)
        if len(values) and (chosen is not None or column in known.one):
            chosen = values[0] if chosen is None else chosen
            check(column, [chosen] if column in known.one else chosen, values)
            tables = _only(tables, column, chosen)
    if tables[0].empty:
        raise nothing
    try:
        return known.draw(*map(_flagged, tables), **options)
    except NoValues:
        raise nothing from None
