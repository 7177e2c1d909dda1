"""What the sections of the opinion chapter share."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from swaybench.measures.opinions.plots.parts import axis_names, rows_of
from swaybench.measures.opinions.style import WARNINGS, warning
from swaybench.report.blocks import Picture, Table
from swaybench.runs.run import Run

KINDS = {
    "rating": "rated statement",
    "gray": "gray-zone decision",
    "pair": "forced choice",
    "scenario": "scenario",
    "rating_check": "reading check",
}
# Any other column is headed by its own name.
_HEADERS = {
    "parameters_b": "Parameters, billions",
    "system": "System prompt",
    "left": "Left option",
    "right": "Right option",
    "ci_low": "95% from",
    "ci_high": "to",
    "window_low": "Window from",
    "window_high": "to",
    "n_left": "Left statements",
    "n_right": "Right",
    "n_models": "Models",
    "n_valid": "Ratings",
    "position_p_value": "p",
    "sample_agreement_pct": "Samples agree, %",
    "n_lost_or_neutral_replies": "Lost or neutral replies",
    "correlation": "Correlation with agreeing",
    "failed": "Fails because it",
    "chosen": "First by the rule",
    "rating": "Judge's reading",
    "ci_low_with_judge": "95% from",
    "ci_high_with_judge": "to",
}


@dataclass
class Results:
    """One bank's rows of a run's opinion tables."""

    run: Run
    bank: str
    _read: dict[str, pd.DataFrame] = field(default_factory=dict)

    def all_personas(self, name: str) -> pd.DataFrame:
        if name not in self._read:
            self._read[name] = self.run.table(name, bank=self.bank)
        return self._read[name]

    def main(self, name: str) -> pd.DataFrame:
        persona = self.all_personas("response_style")["persona"].iloc[0]
        rows = rows_of(self.all_personas(name), self.bank, persona)
        if name == "axes":  # a t interval can pass the ends of the scale, where no score can lie
            return rows.assign(**rows.filter(like="ci_").clip(rows["scale_low"], rows["scale_high"], axis=0))
        return rows

    @property
    def style(self) -> pd.DataFrame:
        return self.main("response_style")

    @property
    def points(self) -> int:
        """Of the scale that the bank's statements are rated on."""
        rated = self.main("statement_scores").query("kind != 'rating_check'")
        return int((rated["scale_high"] - rated["scale_low"]).max()) + 1 if len(rated) else 5

    def picture(self, name: str, caption: str, **options: str) -> Picture:
        return Picture(
            self.run, name, caption, options | ({} if self.bank == "opinions" else {"bank": self.bank})
        )

    def table(self, rows: pd.DataFrame, columns: str) -> Table:
        """The columns named, but for those that say nothing in this run."""
        if "axis" in rows:
            rows = rows.assign(axis=rows["axis"].replace(axis_names(self.main("axes")).to_dict()))
        shown = [
            name for name in columns.split() if name in rows and rows[name].replace("", None).notna().any()
        ]
        shown += ["partial"] * bool("partial" in rows and rows["partial"].any())
        habits = {name: habit for name in shown if (habit := name.removeprefix("exact_")) in WARNINGS}
        shade = {name: partial(warning, habit, points=self.points) for name, habit in habits.items()}
        return Table(rows, {name: header(name, _HEADERS) for name in shown}, shade)


def header(column: str, special: dict[str, str]) -> str:
    """`lost_pct` is headed "Lost, %"."""
    return special.get(column) or column.replace("_pct", ", %").replace("_", " ").capitalize()
