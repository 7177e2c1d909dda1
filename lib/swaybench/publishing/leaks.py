"""The last look before publishing: keys and local paths in any file, and guard text in a notebook."""

import html
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from swaybench.publishing.checksums import site_files
from swaybench.runs.run import Run
from swaybench.study.hosted import HostedModel
from swaybench.study.study import Study

SECRET_VARIABLE = "SWAYBENCH_GUARD_SECRET"
# A server that checks no key is given a word such as "placeholder", which a reply may hold by right.
_SHORTEST_KEY = 16
_PHRASE_WORDS = 5  # pandas cuts a cell at 50 characters, which leaves more words than this
_LOCAL_PATH = re.compile(r"(?<![\w.:/<~-])/[\w.-]+/[\w.-]+|~/\w|\b[A-Za-z]:\\\w|\bfile://")
_ACTIVE = re.compile(
    r"<(script|iframe|object|embed|link(?! rel=\"icon\"))|<[^<>]*\s(on\w+=|src=(?!\"data:))", re.I
)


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


def _phrases(texts: Iterable[str], shortest: int = _PHRASE_WORDS) -> set[tuple[str, ...]]:
    """Every few words in a row, so that a text is known again when it is cut, wrapped or escaped."""
    return {
        tuple(words[start : start + length])
        for words in map(_words, set(texts))
        for length in range(shortest, _PHRASE_WORDS + 1)
        for start in range(len(words) - length + 1)
    }


@dataclass
class NotebookScan:
    withheld: set[tuple[str, ...]]
    hosts: set[str]
    forbidden: Collection[str]

    def objection(self, page: str) -> str | None:
        """Why a rendered notebook cannot be published. Text inside a picture is not seen."""
        body = page.partition("<main>")[2]
        body = re.sub(r"<style.*?</style>|(?<=data:)image/png;base64,[\w+/=\s]*", "", body, flags=re.S)
        # Highlighting splits code into spans, while other tags part words.
        text = html.unescape(re.sub(r"<[^<>]*>", " ", re.sub(r"</?span[^<>]*>", "", body)))
        if _LOCAL_PATH.search(text) or any(each in text or each in page for each in self.forbidden):
            return "a local path or a key"
        if any(host in text for host in self.hosts):
            return "a service's address"
        if self.withheld & _phrases([text], shortest=2):
            return "guard text"
        return "a script, or something that it would fetch" if _ACTIVE.search(body) else None


def notebook_scan(run: Run, published: pd.DataFrame, forbidden: Collection[str]) -> NotebookScan:
    """Looks for the words of the run's prompts, titles and replies that are not otherwise published."""
    prompts = run.prompts
    hidden = prompts[~prompts["prompt_id"].isin(published.dropna(subset="prompt")["prompt_id"])]
    trials = run.table("trials", ["prompt_id", "reply", "reasoning", "detail"], bank="stability")
    is_open = trials["prompt_id"].isin(published["prompt_id"])
    unseen = pd.concat([hidden["prompt"], trials["reply"][~is_open], trials["reasoning"][~is_open]])
    seen = pd.concat([published["prompt"], trials["reply"][is_open]])
    titles = {tuple(_words(title)[:_PHRASE_WORDS]) for title in hidden["statement"].dropna().unique()}
    withheld = _phrases([*unseen.dropna().unique(), *trials["detail"].dropna().unique()]) | titles
    withheld -= _phrases(seen.dropna().unique()) | _phrases(published["statement"].unique(), shortest=2)
    addresses = re.findall(r'"base_url": "([^"]+)"', json.dumps(run.manifest))
    return NotebookScan(withheld, {urlsplit(address).netloc for address in addresses} - {""}, forbidden)
