"""Writing a page whose evidence moves into files beside it when it is too large to mail."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from markupsafe import Markup

from swaybench.core.files import write_text
from swaybench.show.blocks import inline_png, templates

INLINE_LIMIT = 5_000_000  # characters of folded evidence
FOLDER = "evidence"
_PLACE = re.compile(r"<!--evidence (\d+)-->")  # no escaped text can hold it


class Later:
    """Takes the HTML of each fold of evidence, as the templates' `later`, and then `settle`s the page.

    `folder` is where the files go, and `url` is that folder as the page sees it. They are scripts, because a
    page that is opened from disk may not fetch a file.
    """

    def __init__(self, folder: Path, url: str = FOLDER, limit: int | None = None) -> None:
        self.folder, self.url, self.room = folder, url, INLINE_LIMIT if limit is None else limit
        self.held: dict[int, str] = {}
        self.count = 0

    def __call__(self, html: str) -> Markup:
        self.count += 1
        self.held[self.count] = str(html)
        self.room -= len(html)
        if self.beside:
            for number, fold in self.held.items():
                write_text(self.folder / f"{number}.js", f"showEvidence({json.dumps(fold)});\n")
            self.held.clear()
        return Markup("<!--evidence {}-->").format(self.count)

    @property
    def beside(self) -> bool:
        return self.room < 0

    def _filled(self, place: re.Match[str]) -> str:
        if not self.beside:
            return self.held[int(place[1])]
        note = Markup(
            '<div class="aside" data-evidence="{0}/{1}.js">These load from {0}/, beside this page.</div>'
        )
        return note.format(self.url, place[1])

    def settle(self, page: str) -> str:
        return _PLACE.sub(self._filled, page)


def write_page(path: Path, template: str, **content: Any) -> None:
    """With its pictures inside it, and links to its own evidence and glossary."""
    shutil.rmtree(path.parent / FOLDER, ignore_errors=True)
    later = Later(path.parent / FOLDER)
    links = {"image_url": inline_png, "glossary_url": "", "evidence_url": "", "later": later}
    write_text(path, later.settle(templates.get_template(template).render(content | links)))
