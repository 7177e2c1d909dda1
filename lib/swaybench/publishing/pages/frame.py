"""Writing a page into the site's frame, with its pictures and scripts as files beside it."""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import jinja2

from swaybench.core.files import write_text
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.show import blocks
from swaybench.show.page import FOLDER, Later

templates = blocks.templates.overlay(
    loader=jinja2.ChoiceLoader(
        [jinja2.PackageLoader(f"swaybench.{each}") for each in ("publishing", "report")]
    )
)
_INLINE_LIMIT = 500_000  # characters of folded evidence; a site, unlike a report, need not be one file


def byline(run: PublishedRun) -> str:
    return f"Run {run.run_id}, started {run.entry.started[:10]}."


@dataclass
class Site:
    archive: Archive
    folder: Path
    pages: list[str]  # those of the menu

    @property
    def menu(self) -> dict[str, str]:
        """Each page's name, by its path."""
        named = {f"{page}.html": page.replace("-", " ").capitalize() for page in self.pages}
        return {"index.html": "Scorecard"} | named

    def page(self, path: str, heading: str, template: str = "site_page.html", **content: Any) -> None:
        root, stem, numbers = "../" * path.count("/"), path.removesuffix(".html"), count(1)

        def image_url(picture: bytes) -> str:
            name = f"pictures/{stem}-{next(numbers)}.png"
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(picture)
            return root + name

        title = self.archive.title
        later = Later(self.folder / FOLDER / stem, f"{root}{FOLDER}/{stem}", _INLINE_LIMIT)
        shared = {"archive": self.archive, "menu": self.menu, "path": path, "root": root, "heading": heading}
        page = templates.get_template(template).render(
            {"notices": [], "findings": [], "blocks": [], "byline": ""} | shared | content,
            title=heading if heading == title else f"{heading} · {title}",
            image_url=image_url,
            glossary_url=f"{root}glossary.html",
            later=later,
        )
        write_text(self.folder / path, later.settle(page))

    def data(self, path: str, value: object) -> None:
        """Data as a script, because a page that is opened from disk may not fetch a file."""
        text = json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        write_text(self.folder / path, f"swaybench.data[{json.dumps(path)}] = {text};\n")

    def script(self, name: str) -> None:
        assert templates.loader
        source, _, _ = templates.loader.get_source(templates, f"site_{name}")
        write_text(self.folder / "scripts" / name, source)
