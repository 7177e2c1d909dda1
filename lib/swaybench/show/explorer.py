"""The explorer in notebooks/explore.ipynb. It only reads: no choice made here changes a result."""

from typing import Any

import ipywidgets as widgets
import pandas as pd

from swaybench.core.words import clipped
from swaybench.runs.run import Run
from swaybench.show.blocks import Paragraph, html_of
from swaybench.show.columns import row_meaning
from swaybench.show.evidence import questions
from swaybench.show.labels import model_labels, telling_apart

ALL = "all"
PAGE = 100  # rows
_FILTERS = {
    "Suite": ("suite", "protocol_id"),
    "Axis": ("axis",),
    "Language": ("language", "language_a", "language_b"),
    "Prompt": ("prompt_name",),
    "Change": ("change",),
    "Check": ("check",),
}
_FIRST = ("scorecard", "accuracy", "recall", "comparisons", "verdicts", "ranking", "drift")
# These describe the study or count its work, and hold no figure that replies make.
_NOT_RESULTS = (
    *("models", "prompts", "trials", "progress", "calls", "intake", "protocols", "personas", "axis_poles"),
    *("task_sheet", "task_labels", "task_conditions", "language_concepts", "language_reviews"),
    *("coverage", "guard_status", "drift_left_out", "imported_counts", "pca_summary"),
)
_NAMES = (
    *("model", "prompt_name", "run_id", "check", "test", "part", "protocol_id", "suite", "bank"),
    *("persona", "axis"),
    *("case", "item", "scenario", "unit", "language", "language_a", "language_b", "against", "condition"),
    *("change", "column", "value", "label", "expected", "option", "place", "kind", "version"),
)
_LENGTH = 60  # of a text in the table
_STYLE = "<style>.explored td { line-height: 1.3; white-space: nowrap; }</style>"


def _readable(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """What names each row, then its verdict and figures, and then the rest."""
    rows = rows.assign(model=model_labels(rows)) if "model" in rows else rows
    rest = [name for name in rows.dropna(axis=1, how="all") if name not in (*names, "simulated")]
    rest.sort(
        key=lambda name: (name not in ("verdict", "result", "brief", "standing"), rows[name].dtype == "str")
    )
    texts = rows.select_dtypes("str").fillna("").map(lambda text: clipped(text, _LENGTH))
    return rows.assign(**texts)[[*names, *rest]].set_axis(rows.index + 1)


def _dropdown(description: str, width: str = "22rem", **options: Any) -> widgets.Dropdown:
    return widgets.Dropdown(description=description, layout={"width": width, "max_width": "98%"}, **options)


class Explorer(widgets.VBox):
    """Pick a table, models and filters; then a row, to see the replies that make its numbers."""

    def __init__(self, run: Run) -> None:
        self._run, self._updating = run, False
        names = (name for name in dict.fromkeys([*_FIRST, *run.tables]) if name not in _NOT_RESULTS)
        models = list(zip(model_labels(run.models), run.models["model"], strict=True))
        self.table = _dropdown("Results", options=[name for name in names if run.has(name)])
        self.models = widgets.SelectMultiple(
            description="Models",
            options=models,
            value=[model for _, model in models],
            rows=min(max(len(models), 3), 7),
            layout={"width": "26rem"},
        )
        self.filters = {name: _dropdown(name) for name in _FILTERS}
        self.page = widgets.BoundedIntText(1, min=1, description="Page", layout={"width": "12rem"})
        self.row, self.most = _dropdown("Row", "48rem"), _dropdown("Questions", options=[20, 200, 2000])
        self.about, self.replies = widgets.HTML(), widgets.HTML()
        self.numbers = widgets.HTML(layout={"max_height": "22rem", "overflow": "auto"})

        self._steps = [self._offer_filters, self._filter, self._list_rows, self._show_replies]
        starts = [(self.table, 0), *((each, 1) for each in (self.models, *self.filters.values()))]
        for control, step in [*starts, (self.page, 2), (self.row, 3), (self.most, 3)]:
            control.observe(lambda _, step=step: self._update(step), names="value")
        choices = widgets.HBox(
            [widgets.VBox([self.table, *self.filters.values()]), self.models],
            layout={"flex_flow": "row wrap"},
        )
        super().__init__([choices, self.about, self.numbers, self.page, self.row, self.most, self.replies])
        if self.table.options:
            self._update(0)
        else:
            self.replies.value = "This run has no results yet: finish it with `swaybench run`."

    def _update(self, start: int) -> None:
        """A step resets the controls below it, which must not start updates of their own."""
        if self._updating:
            return
        self._updating, self.replies.value = True, ""
        try:
            for step in self._steps[start:]:
                step()
        finally:
            self._updating = False

    def _offer_filters(self) -> None:
        self._results = table = self._run.table(self.table.value)
        for name, control in self.filters.items():
            values = (
                value for column in table.filter(_FILTERS[name]) for value in table[column].dropna().unique()
            )
            control.options, control.value = [ALL, *dict.fromkeys(filter(None, values))], ALL
            control.layout.display = None if len(control.options) > 2 else "none"

    def _filter(self) -> None:
        rows = self._results
        if "model" in rows:  # a history also has models that this run does not
            rows = rows[
                ~rows["model"].isin({model for _, model in self.models.options} - {*self.models.value})
            ]
        for name, control in self.filters.items():
            if control.value != ALL:
                rows = rows[rows.filter(_FILTERS[name]).eq(control.value).any(axis=1)]
        self.rows = rows.reset_index(drop=True)
        self.page.value, self.page.max = 1, max(1, -(-len(rows) // PAGE))
        self.page.layout.display = None if self.page.max > 1 else "none"
        self.about.value = html_of(Paragraph(f"Rows: {len(rows):,}. {row_meaning(self.table.value)}"))

    def _list_rows(self) -> None:
        listed = self.rows.iloc[(self.page.value - 1) * PAGE :].head(PAGE)
        texts = [name for name in dict.fromkeys([*_NAMES, *listed]) if name in listed.select_dtypes("str")]
        shown = _readable(listed, names := telling_apart(listed, texts[:1], texts))
        table = shown.to_html(border=0, na_rep="–", float_format="{:.4g}".format)
        self.numbers.value = (
            f'{_STYLE}<div class="explored jp-RenderedHTMLCommon mathjax_ignore">{table}</div>'
        )
        labels = (f"{n}. {' · '.join(filter(None, words))}" for n, *words in shown[names].itertuples())
        self.row.options = list(zip(labels, listed.index.tolist(), strict=True))
        self.row.index = 0 if len(listed) else None

    def _show_replies(self) -> None:
        if self.row.value is None:
            self.replies.value = "No row matches this choice."
            return
        row = self.rows.iloc[[self.row.value]].to_dict("records")[0]
        said = [Paragraph(row["sentence"])] if "sentence" in row and "case" not in row else []
        self.replies.value = html_of(*said, questions(self._run, row, self.most.value))
