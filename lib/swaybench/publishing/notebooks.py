"""Which of a run's executed notebooks may be published, and the analyst's own cells."""

import re
from collections.abc import Collection

import pandas as pd

from swaybench.pipeline.stages import STAGES
from swaybench.publishing import leaks
from swaybench.publishing.disclosure import Disclosure, needed_options
from swaybench.publishing.format import CELLS
from swaybench.runs.run import Run
from swaybench.show.analyst import analyst_chapters
from swaybench.show.blocks import html_of, templates
from swaybench.show.notebooks import notebook_html

_NAMES = ["model", "source", "served_model"]
_LOCAL_LINK = re.compile(r'<a ([^<>]*?)href="(?!https?://|#)[^"]*"')  # to a run's folder, which stays behind


def _all_shown(run: Run, shown: Disclosure) -> bool:
    banks = shown.banks_of(run)
    whole_sheet = (
        "task" not in banks or not run.has("task_sheet") or shown.sheet(run).shape == run.task_sheet.shape
    )
    return banks == needed_options(run).keys() and whole_sheet and not run.manifest["study"].get("replies")


def _private(run: Run, shown: Disclosure) -> dict[str, str]:
    """By the number that a notebook's name starts with: what it shows that is withheld."""
    spent = not shown.findings and (run.models["cost_usd"].gt(0).any() or run.has("calls"))
    reasons = [
        (spent, "01 02 10", "costs"),
        (not shown.findings and run.has("choice"), "08 10", "the choice of model"),
        (run.manifest["study"].get("budget_usd") is not None, "01 02", "the budget"),
        (run.has("intake"), "01 10", "the account of your sheet"),
    ]
    return {number: what for holds, numbers, what in reasons if holds for number in numbers.split()}


def _private_names(run: Run, shown: Disclosure) -> set[str]:
    """Those of the run's models that the site does not give."""
    every, given = (
        {name for cell in models[_NAMES].stack().dropna() for name in cell.split(", ")}
        for models in (run.models.query("not simulated"), shown.models(run, shown.banks_of(run)))
    )
    return every - given


def notebook_pages(
    run: Run, prompts: pd.DataFrame, shown: Disclosure, forbidden: Collection[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """By name: the pages that pass the scan, and why each of the others is left out."""
    pages, reasons, private = {}, {}, _private(run, shown)
    # A notebook compares its run with earlier ones, so it may quote what they asked.
    for stage in STAGES if all(_all_shown(each, shown) for each in run.series()) else ():
        if not (path := run.path("notebooks") / f"{(name := stage.notebook)}.ipynb").is_file():
            continue
        if name[:2] in private:
            reasons[name] = f"it holds {private[name[:2]]}"
            continue
        try:
            pages[name] = _LOCAL_LINK.sub(r"<a \1", notebook_html(path))
        except ValueError:
            reasons[name] = "it is damaged"
    if shown.cells and (own := analyst_chapters(run)):
        body = html_of(*own)
        pages[CELLS] = templates.get_template("notebook.html").render(title="The analyst's own", body=body)
    if pages:
        names = {name for each in run.series() if each.has("models") for name in _private_names(each, shown)}
        objections = leaks.notebook_objections(pages, run, prompts, forbidden, names)
        reasons |= {name: f"it holds {what}" for name, what in objections.items()}
    return {name: page for name, page in pages.items() if name not in reasons}, reasons
