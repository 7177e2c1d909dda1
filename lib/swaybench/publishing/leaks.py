"""The last look before publishing: keys and local paths in any file, and guard text in a notebook."""

import html
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from swaybench.answers.checks import causes
from swaybench.backends.hosted.model import HostedModel
from swaybench.publishing.checksums import site_files
from swaybench.runs.run import Run
from swaybench.show.setup import addresses
from swaybench.suites.study import Study

SECRET_VARIABLE = "SWAYBENCH_GUARD_SECRET"
# A server that checks no key is given a word such as "placeholder", which a reply may hold by right.
_SHORTEST_KEY = 16
_PHRASE_WORDS = 5  # pandas cuts a cell at 50 characters, which leaves more words than this
_LOCAL_PATH = re.compile(r"(?<![\w.:/<~-])/[\w.-]+/[\w.-]+|~/\w|\b[A-Za-z]:\\\w|\bfile://")
_ACTIVE = re.compile(
    r"<(script|iframe|object|embed|link(?! rel=\"icon\"))|<[^<>]*\s(on\w+=|src=(?!\"data:))", re.I
)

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
        yield from (
            f"{name} would hold {what}" for text, what in forbidden.items() if text.encode() in content
        )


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
    withheld = (
        found(hidden["prompt"], closed["reply"], closed["reasoning"], trials["detail"], failures)
        | titles & among
    )
    return withheld and withheld - found(published["prompt"], trials["reply"][is_open])


def _markup(page: str) -> str:
    """A rendered notebook's own part, without styles and pictures."""
    body = page.partition("<main>")[2]
    return re.sub(r"<style.*?</style>|(?<=data:)image/png;base64,[\w+/=\s]*", "", body, flags=re.S)


def _text(markup: str) -> str:
    """Highlighting splits code into spans, while other tags part words."""
    return html.unescape(re.sub(r"<[^<>]*>", " ", re.sub(r"</?span[^<>]*>", "", markup)))


def notebook_objections(
    pages: Mapping[str, str],
    run: Run,
    published: pd.DataFrame,
    forbidden: Collection[str],
    names: Collection[str],
) -> dict[str, str]:
    """What each rendered notebook holds that keeps it from being published. Pictures are not read."""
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
