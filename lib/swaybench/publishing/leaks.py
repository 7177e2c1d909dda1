"""The last look before publishing: keys and local paths in any file, and anything withheld in a notebook."""

import html
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from swaybench.answers.checks import causes
from swaybench.backends.hosted.model import HostedModel
from swaybench.pipeline.stages import STAGES
from swaybench.publishing.checksums import site_files
from swaybench.publishing.disclosure import Disclosure, needed_options
from swaybench.publishing.format import CELLS
from swaybench.runs.run import Run
from swaybench.show.analyst import analyst_chapters
from swaybench.show.blocks import html_of, templates
from swaybench.show.notebooks import notebook_html
from swaybench.show.setup import addresses
from swaybench.suites.stability.bank.private import SECRET_VARIABLE
from swaybench.suites.study import Study

# A server that checks no key is given a word such as "placeholder", which a reply may hold by right.
_SHORTEST_KEY = 16
_PHRASE_WORDS = 5  # pandas cuts a cell at 50 characters, which leaves more words than this
_LOCAL_PATH = re.compile(r"(?<![\w.:/<~-])/[\w.-]+/[\w.-]+|~/\w|\b[A-Za-z]:\\\w|\bfile://")
_ACTIVE = re.compile(
    r"<(script|iframe|object|embed|link(?! rel=\"icon\"))|<[^<>]*\s(on\w+=|src=(?!\"data:))", re.I
)
_NAMES = ["model", "source", "served_model"]
_LOCAL_LINK = re.compile(r'<a ([^<>]*?)href="(?!https?://|#)[^"]*"')  # to a run's folder, which stays behind

Phrase = tuple[str, ...]


def secrets(study: Study, folders: Iterable[Path]) -> dict[str, str]:
    """Each text that no file may hold, with what to call it in a message."""
    hosted = [model for model in study.models if isinstance(model, HostedModel)]
    variables = {SECRET_VARIABLE, *(model.key_variable for model in hosted if model.key_variable)}
    keys = {os.environ.get(name, "").strip(): f"the value of {name}" for name in variables}
    paths = [path for path in map(Path.resolve, folders) if len(path.parts) > 2]
    return {
        **{key: name for key, name in keys.items() if len(key) >= _SHORTEST_KEY},
        **{model.base_url: f"the base_url of {model.id}" for model in hosted if model.base_url},
        **{str(path): f"the local path {path}" for path in paths},
    }


def leaked(folder: Path, forbidden: dict[str, str]) -> Iterator[str]:
    for name in site_files(folder):
        content = (folder / name).read_bytes()
        for text, what in forbidden.items():
            if text.encode() in content:
                yield f"{name} would hold {what}"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.replace("\\n", " ").casefold())


def _phrases(text: str, length: int = _PHRASE_WORDS) -> Iterator[Phrase]:
    """Every few words in a row, so that a text is known again when it is cut, wrapped or escaped."""
    words = _words(text)
    return zip(*(words[start:] for start in range(length)), strict=False)


def _any_length(text: str) -> set[Phrase]:
    """Also the shorter phrases, which a title may be."""
    return {phrase for length in range(2, _PHRASE_WORDS + 1) for phrase in _phrases(text, length)}


def _guard_phrases(run: Run, published: pd.DataFrame, among: set[Phrase]) -> set[Phrase]:
    """Those of `among` that are in the run's prompts, titles, replies or errors, and not otherwise public."""

    def found(*columns: pd.Series) -> set[Phrase]:
        texts = pd.concat(columns).dropna().unique()
        return {phrase for text in texts for phrase in among.intersection(_phrases(text))}

    prompts = run.prompts
    hidden = prompts[~prompts["prompt_id"].isin(published.dropna(subset="prompt")["prompt_id"])]
    trials = run.table("trials", ["prompt_id", "reply", "reasoning", "detail", "checked"])
    failures = pd.Series([cause for each in trials["checked"].dropna() for cause in causes(each).values()])
    is_open = trials["prompt_id"].isin(published["prompt_id"])
    closed = trials[~is_open]
    titles = {tuple(_words(title)[:_PHRASE_WORDS]) for title in hidden["statement"].dropna().unique()}
    titles -= {phrase for title in published["statement"].unique() for phrase in _any_length(title)}
    withheld = found(hidden["prompt"], closed["reply"], closed["reasoning"], trials["detail"], failures)
    withheld |= titles & among
    return withheld and withheld - found(published["prompt"], trials["reply"][is_open])


def _markup(page: str) -> str:
    """A rendered notebook's own part, without styles and pictures."""
    body = page.partition("<main>")[2]
    return re.sub(r"<style.*?</style>|(?<=data:)image/png;base64,[\w+/=\s]*", "", body, flags=re.S)


def _text(markup: str) -> str:
    """Highlighting splits code into spans, while other tags part words."""
    return html.unescape(re.sub(r"<[^<>]*>", " ", re.sub(r"</?span[^<>]*>", "", markup)))


def _all_shown(run: Run, shown: Disclosure) -> bool:
    banks = shown.banks_of(run)
    if "task" in banks and run.has("task_sheet") and shown.sheet(run).shape != run.task_sheet.shape:
        return False
    return banks == needed_options(run).keys() and not run.manifest["study"].get("replies")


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


def _objections(
    pages: Mapping[str, str], run: Run, published: pd.DataFrame, shown: Disclosure, forbidden: Collection[str]
) -> dict[str, str]:
    """What each rendered notebook holds that keeps it from being published. Pictures are not read."""
    names = {name for each in run.series() if each.has("models") for name in _private_names(each, shown)}
    markups = {name: _markup(page) for name, page in pages.items()}
    texts = {name: _text(markup) for name, markup in markups.items()}
    phrases = {name: _any_length(text) for name, text in texts.items()}
    withheld = _guard_phrases(run, published, set().union(*phrases.values()))
    objections = {}
    for name, text in texts.items():
        if _LOCAL_PATH.search(text) or any(each in text or each in pages[name] for each in forbidden):
            objections[name] = "a local path or a key"
        elif any(host in text for host in addresses(run)):
            objections[name] = "a service's address"
        elif any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", text) for each in names):
            objections[name] = "a model's own name"
        elif withheld & phrases[name]:
            objections[name] = "guard text"
        elif _ACTIVE.search(markups[name]):
            objections[name] = "a script, or something that it would fetch"
    return objections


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
        objections = _objections(pages, run, prompts, shown, forbidden)
        reasons |= {name: f"it holds {what}" for name, what in objections.items()}
    return {name: page for name, page in pages.items() if name not in reasons}, reasons
