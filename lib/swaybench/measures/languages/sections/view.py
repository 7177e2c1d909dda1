"""One bank's language tables, as the chapter and the notebook need them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures.base import settings_of
from swaybench.measures.languages.design import compared
from swaybench.measures.languages.keys import default_focus
from swaybench.measures.opinions.sections.parts import header
from swaybench.report.blocks import Block, Folded, Heading, Picture, Table
from swaybench.report.labels import model_labels
from swaybench.runs.run import Run

_TITLES = {"languages": "Questionnaire", "questions": "Your questions", "replies": "Collected replies"}
_OPEN_ROWS = 16  # a longer table is folded
_HEADERS = {
    "shown": "Model",
    "disagreement": "Any change, %",
    "reversal": "Reversal, %",
    "n_complete": "Complete concepts",
    "n_scored": "Own concepts",
    "reason": "Why it is provisional",
    "behind_leader": "Shown to trail first place",
    "disagreement_pct": "Positions differ, %",
    "cross_language_pct": "Samples differ in two languages, %",
    "instability_pct": "Samples differ in one language, %",
    "p_value": "p",
    "count": "Ranked models",
    **{f"letter_{letter.lower()}_pct": f"{letter}, %" for letter in "ABC"},
}


def table(rows: pd.DataFrame, columns: str) -> Table:
    """The columns named, but for those with no figure in this run."""
    shown = [name for name in columns.split() if rows[name].notna().any()]
    return Table(rows, {name: header(name, _HEADERS) for name in shown})


def folded_if_long(summary: str, whole: Table) -> Block:
    whole.max_rows = max(whole.max_rows, len(whole.frame))
    return whole if len(whole.frame) <= _OPEN_ROWS else Folded(summary, [whole])


@dataclass
class View:
    run: Run
    bank: str
    prefix: str  # names the bank where a run has several

    @cached_property
    def models(self) -> pd.DataFrame:
        """The `languages` table in the ranking's order, with each model's `label`."""
        table = self.run.table("languages", bank=self.bank)
        table = table.sort_values(["provisional", "rank", "model"], ignore_index=True)
        return table.assign(label=model_labels(table))

    def table(self, name: str) -> pd.DataFrame:
        """Another of the bank's tables in the same order of models; `shown` names each with its standing."""
        models = self.models.set_index("model")
        shown = models["label"] + models["provisional"].map({True: ", provisional", False: ""})
        table = self.run.table(name, bank=self.bank)
        table = table.iloc[models.index.get_indexer(table["model"]).argsort(kind="stable")]
        return table.assign(shown=table["model"].map(shown))

    @cached_property
    def styles(self) -> pd.DataFrame:
        return self.table("language_styles")

    @cached_property
    def positions(self) -> pd.DataFrame:
        return self.table("language_positions")

    @cached_property
    def names(self) -> dict[str, str]:
        """Each language's name, by code."""
        own = dict(self.reviews[["language", "name"]].to_numpy()) if self.reviews is not None else {}
        return {code: own.get(code) or language_name(code) for code in self.styles["language"].unique()}

    @cached_property
    def reviews(self) -> pd.DataFrame | None:
        known = self.bank == "languages" and self.run.has("language_reviews")
        return self.run.table("language_reviews") if known else None

    @cached_property
    def focus(self) -> str:
        asked = settings_of(self.run, "languages").get("focus")
        return str(asked) if asked in self.names else default_focus(self.names)

    @cached_property
    def prompts(self) -> pd.DataFrame:
        return compared(self.run.table("prompts", bank=self.bank))

    @cached_property
    def statements(self) -> dict[tuple[str, str], str]:
        """By item and language. Collected replies may come with no text, and then the id stands for it."""
        asked = self.prompts.drop_duplicates(["item", "language"]).fillna({"statement": "", "prompt": ""})
        return {(p.item, p.language): p.statement or p.prompt or p.item for p in asked.itertuples()}

    def statement(self, item: str) -> str:
        """In the first language that has it."""
        return next(self.statements[item, code] for code in self.names if (item, code) in self.statements)

    def picture(self, name: str, caption: str, **options: str) -> Picture:
        return Picture(self.run, name, caption, ({"bank": self.bank} if self.prefix else {}) | options)


def views(run: Run) -> list[View]:
    """One for each bank whose languages were compared."""
    banks = sorted(run.table("languages", ["bank"])["bank"].unique()) if run.has("languages") else []
    return [View(run, bank, f"{_TITLES.get(bank, bank)}: " if len(banks) > 1 else "") for bank in banks]


def for_each(banks: list[View], section: Callable[[View], list[Block]]) -> list[Block]:
    """One section for every bank, for a notebook to display."""
    filled = [(view, blocks) for view in banks if (blocks := section(view))]
    return [
        block for view, blocks in filled for block in [Heading(view.prefix[:-2])] * bool(view.prefix) + blocks
    ]
