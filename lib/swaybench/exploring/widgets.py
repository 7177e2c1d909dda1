"""The explorer in notebooks/explore.ipynb. It only reads: no choice made here changes a result."""

from typing import Any

import ipywidgets as widgets

from swaybench.core.words import clipped
from swaybench.exploring.drill import questions_behind
from swaybench.exploring.rows import figures_first, row_labels
from swaybench.runs.run import Run
from swaybench.show.blocks import Block, Paragraph, Table
from swaybench.show.labels import model_labels
from swaybench.show.style import NothingToPlot, draw, figures, png

ALL = "all"
MAX_ROWS = 200
_FILTERS = {
    "Protocol": ("protocol_id",),
    "Axis": ("axis",),
    "Language": ("language", "language_a", "language_b"),
    "Prompt": ("prompt_name",),
    "Change": ("change",),
    "Check": ("check",),
}
_FIRST = (
    *("scorecard", "task", "task_changes", "stability", "rewordings", "flips"),
    *("axes", "languages", "language_pairs", "response_style", "choice"),
)
# These hold replies, other runs' figures or bookkeeping, not this run's results.
_NOT_RESULTS = (
    *("trials", "calls", "models", "coverage", "twins", "drift_left_out"),
    *("stability_history", "opinion_history", "language_history"),
)


def _result_tables(run: Run) -> list[str]:
    names = [name for name in dict.fromkeys([*_FIRST, *run.tables]) if run.has(name)]
    tables = ((name, run.table(name)) for name in names if name not in _NOT_RESULTS)
    return [name for name, table in tables if "model" in table and len(table)]


def _dropdown(description: str, width: str = "22rem", **options: Any) -> widgets.Dropdown:
    return widgets.Dropdown(description=description, layout={"width": width, "max_width": "98%"}, **options)


def _show(target: widgets.HTML, *blocks: Block) -> None:
    target.value = "".join(block._repr_html_() for block in blocks)


class Explorer(widgets.VBox):
    """Pick a table, models and filters; then a row; then one of the questions behind that row."""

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
        self.row, self.item = _dropdown("Row", "48rem"), _dropdown("Question", "48rem")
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
        if self.table.options:
            self._update(0)
        else:
            _show(self.replies, Paragraph("This run has no results yet: finish it with `swaybench run`."))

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

    def _offer_filters(self) -> None:
        self._results = table = self._run.table(self.table.value)
        for name, control in self.filters.items():
            values = table.filter(_FILTERS[name]).stack().dropna().unique()
            control.options, control.value = [ALL, *filter(None, values)], ALL
            control.layout.display = None if len(control.options) > 1 else "none"

    def _draw(self) -> None:
        known = (name for name, each in figures().items() if each.tables[0] == self.table.value)
        name = next(known, None) if self.models.value else None
        try:
            drawn = draw(self._run, name, models=self.models.value) if name else None
        except NothingToPlot:
            drawn = None
        self.picture.value = png(drawn) if drawn else b""
        self.picture.layout.display = None if drawn else "none"

    def _list_rows(self) -> None:
        rows = self._results[self._results["model"].isin(self.models.value)]
        for name, control in self.filters.items():
            if control.value != ALL:
                rows = rows[rows.filter(_FILTERS[name]).eq(control.value).any(axis=1)]
        listed = rows.head(MAX_ROWS)
        _show(self.numbers, Table(rows, {name: name for name in figures_first(listed)}, max_rows=MAX_ROWS))
        self._rows = listed.to_dict("records")
        self.row.options = [(label, at) for at, label in enumerate(row_labels(listed))]
        self.row.value = 0 if self._rows else None

    def _list_items(self) -> None:
        self._items = []
        if self.row.value is not None:
            self._items = questions_behind(self._run, self.table.value, self._rows[self.row.value])
        self.item.options = [
            (f"{at + 1}. {clipped(title, 120)}", at) for at, (title, _) in enumerate(self._items)
        ]
        self.item.value = 0 if self._items else None

    def _show_replies(self) -> None:
        if self.item.value is None:
            _show(self.replies, Paragraph("No replies match this choice."))
        else:
            _, blocks = self._items[self.item.value]
            _show(self.replies, *blocks())
