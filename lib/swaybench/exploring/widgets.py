"""The explorer in notebooks/explore.ipynb. It only reads: no choice made here changes a result."""

from typing import Any

import ipywidgets as widgets
import pandas as pd

from swaybench.exploring.drill import items_by_spread, keys_of, side_by_side, trials_behind
from swaybench.report.blocks import Block, Paragraph, Table
from swaybench.report.labels import model_labels
from swaybench.report.style import NothingToPlot, figures, png
from swaybench.runs.run import Run

ALL = "all"
MAX_ROWS = 200
_FILTERS = {
    "Protocol": ("protocol_id",),
    "Axis": ("axis",),
    "Language": ("language", "language_a", "language_b"),
}
_FIRST = ("stability", "rewordings", "axes", "languages", "language_pairs", "response_style", "choice")
# These hold replies, other runs' figures or bookkeeping, not this run's results.
_NOT_RESULTS = ("trials", "calls", "models", "coverage", "stability_history", "twins", "drift_left_out")


def _result_tables(run: Run) -> list[str]:
    names = [name for name in dict.fromkeys([*_FIRST, *run.tables]) if run.has(name)]
    tables = ((name, run.table(name)) for name in names if name not in _NOT_RESULTS)
    return [name for name, table in tables if "model" in table and len(table)]


def _dropdown(description: str, width: str = "22rem", **options: Any) -> widgets.Dropdown:
    return widgets.Dropdown(description=description, layout={"width": width, "max_width": "98%"}, **options)


def _show(target: widgets.HTML, block: Block) -> None:
    target.value = block._repr_html_()


class Explorer(widgets.VBox):
    """Pick a table, models and filters; then a row; then one of the items behind that row."""

    def __init__(self, run: Run) -> None:
        self._run, self._updating = run, False
        models = list(zip(model_labels(run.models), run.models["model"], strict=True))
        self.table = _dropdown("Results", options=_result_tables(run))
        self.models = widgets.SelectMultiple(
            description="Models",
            options=models,
            value=[model for _, model in models],
            rows=min(max(len(models), 3), 7),
            layout={"width": "26rem"},
        )
        self.filters = {name: _dropdown(name) for name in _FILTERS}
        self.row, self.item = _dropdown("Row", "48rem"), _dropdown("Item", "48rem")
        self.picture = widgets.Image(layout={"max_width": "100%", "align_self": "flex-start"})
        self.numbers, self.replies = (
            widgets.HTML(layout={"max_height": "22rem", "overflow": "auto"}),
            widgets.HTML(),
        )

        self._steps = [self._offer_filters, self._draw, self._list_rows, self._list_items, self._show_replies]
        starts = [(self.table, 0), (self.models, 1), *((each, 2) for each in self.filters.values())]
        for control, step in [*starts, (self.row, 3), (self.item, 4)]:
            control.observe(lambda _, step=step: self._update(step), names="value")
        choices = widgets.HBox(
            [widgets.VBox([self.table, *self.filters.values()]), self.models],
            layout={"flex_flow": "row wrap"},
        )
        super().__init__([choices, self.picture, self.numbers, self.row, self.item, self.replies])
        self._update(0)

    def _update(self, start: int) -> None:
        """A step resets the controls below it, which must not start updates of their own."""
        if self._updating:
            return
        self._updating = True
        try:
            for step in self._steps[start:]:
                step()
        finally:
            self._updating = False

    def _of_chosen_models(self, name: str) -> pd.DataFrame:
        table = self._run.table(name)
        return table[table["model"].isin(self.models.value)] if "model" in table else table

    def _offer_filters(self) -> None:
        table = self._run.table(self.table.value)
        for name, control in self.filters.items():
            values = table.filter(_FILTERS[name]).stack().dropna().unique()
            control.options, control.value = [ALL, *filter(None, values)], ALL
            control.disabled = len(control.options) == 1

    def _draw(self) -> None:
        known = (each for each in figures().values() if each.tables[0] == self.table.value)
        drawing = next((each for each in known if all(map(self._run.has, each.tables))), None)
        try:
            drawn = (
                drawing and self.models.value and drawing.draw(*map(self._of_chosen_models, drawing.tables))
            )
        except NothingToPlot:
            drawn = None
        self.picture.value = png(drawn) if drawn else b""
        self.picture.layout.display = None if drawn else "none"

    def _list_rows(self) -> None:
        rows = self._of_chosen_models(self.table.value)
        for name, control in self.filters.items():
            if control.value != ALL:
                rows = rows[rows.filter(_FILTERS[name]).eq(control.value).any(axis=1)]
        shown = {column: column for column in rows if column not in ("answering", "simulated")}
        _show(self.numbers, Table(rows, shown, max_rows=MAX_ROWS))
        self._rows = rows.head(MAX_ROWS).to_dict("records")
        self.row.options = [(" · ".join(keys_of(row).values()), at) for at, row in enumerate(self._rows)]
        self.row.value = 0 if self._rows else None

    def _list_items(self) -> None:
        items = []
        if self.row.value is not None:
            self._trials = trials_behind(self._run, self.table.value, self._rows[self.row.value])
            items = items_by_spread(self._trials)
        titles = self._run.table("prompts", ["bank", "item", "statement"]).groupby(["bank", "item"]).first()
        self.item.options = [(f"{item[1]}  {titles.at[item, 'statement'][:90]}", item) for item in items]
        self.item.value = items[0] if items else None

    def _show_replies(self) -> None:
        if self.item.value is None:
            _show(self.replies, Paragraph("No replies match this choice."))
            return
        bank, item = self.item.value
        trials = self._trials[(self._trials["bank"] == bank) & (self._trials["item"] == item)]
        _show(self.replies, side_by_side(trials, f"{model_labels(trials.head(1)).iloc[0]} on {item}"))
