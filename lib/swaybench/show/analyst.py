"""The notebooks' cells that are tagged `report`, as chapters. Only their text and pictures are taken.

Each cell that runs leaves a stamp of the results that its notebook had opened, so that none outlives them.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from lxml.html import HtmlElement, fragment_fromstring

from swaybench.core.errors import printable
from swaybench.core.files import digest, file_sha256, write_json
from swaybench.core.notebooks import Cell, read_cells, tagged
from swaybench.runs.run import Run
from swaybench.show.blocks import Block, Chapter, Image, Notice, Paragraph, Picture, Table, Verbatim

STAMP = "swaybench_stamp"  # these two are keys of an output's metadata
FIGURE = "swaybench_figure"
_SAVED = ".saved.ipynb"
_STAMPED = ("task_sheet", "trials", "models", "cells", "comparisons", "scorecard", "ranking", "drift")
_HEADING = re.compile(r"^#{1,6}[ \t]+(.+?)[ \t#]*$", re.M)
_FENCED = re.compile(r"^```.*?^```", re.M | re.S)
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_TABLE_HERE = "\ufffc"  # Unicode's mark for an object in a text
_PNG = b"\x89PNG\r\n\x1a\n"


def stamps(run: Run) -> dict[str, str]:
    """What the run is, as far as each stage knows it."""
    manifest = run.manifest
    tables = {name: file_sha256(run.path("tables") / f"{name}.parquet") for name in _STAMPED if run.has(name)}
    planned = digest(run.run_id, manifest["study"], tables.get("task_sheet"))
    n_replies = None
    if run.has_store:
        with run.store() as store:
            n_replies = store.count_replies()
    return {
        "planned": planned,
        "asked": digest(planned, n_replies),
        "read": digest(planned, n_replies, tables.get("trials")),
        "scored": digest(planned, n_replies, tables),
    }


def _ran_on(cells: Iterable[Cell], current: Iterable[str]) -> bool:
    found = (output.get("metadata", {}).get(STAMP) for cell in cells for output in cell.get("outputs", []))
    return not set(current).isdisjoint(found)


def keep_saved(run: Run, notebooks: Iterable[Path]) -> Iterator[str]:
    """Copy to the run those that were run by hand on its results, and name any with cells that were not."""
    current, folder = stamps(run).values(), run.results / "notebooks"
    for old in folder.glob(f"*{_SAVED}"):
        old.unlink()
    for path in notebooks:
        cells, executed = read_cells(path), folder / path.name
        own = [cell for cell in cells if tagged(cell)]
        if (own or executed.is_file()) and _ran_on(cells, current):
            shown = [cell if tagged(cell) else cell | {"outputs": _stamp_of(cell)} for cell in cells]
            write_json(folder / f"{path.stem}{_SAVED}", {"cells": shown})
        if not all(_ran_on([cell] if cell["cell_type"] == "code" else cells, current) for cell in own):
            yield f"Some report cells in {path.name} were not saved from these results: run it, and save."


def _stamp_of(cell: Cell) -> list[Cell]:
    return [output for output in cell.get("outputs", []) if STAMP in output.get("metadata", {})]


def _words(element: HtmlElement) -> str:
    return " ".join(" ".join(element.itertext()).split())


def _span(cell: HtmlElement, name: str) -> int:
    given = str(cell.get(name, ""))
    return min(int(given), 100) if given.isdecimal() else 1


def _table(table: HtmlElement) -> Table:
    """A cell that spans several stands in each. The header's rows become one."""
    rows, texts = table.xpath(".//tr"), dict[tuple[int, int], str]()
    for down, row in enumerate(rows):
        across = 0
        for cell in row.xpath("td | th"):
            while (down, across) in texts:
                across += 1
            spanned = range(_span(cell, "rowspan")), range(_span(cell, "colspan"))
            texts |= {(down + i, across + j): _words(cell) for i in spanned[0] for j in spanned[1]}
    grid = pd.Series(texts).unstack(fill_value="").replace(["NaN", "<NA>"], "–")
    head, body = grid.iloc[: (n := len(table.xpath(".//thead//tr")))], grid.iloc[n:]
    # pandas names its index in a last row of its own, under the name of the columns.
    indexed = n > 1 and (head.iloc[-1] == "").any()
    names = [
        head[at].iloc[-1] if indexed and head[at].iloc[-1] else " ".join(filter(None, head[at]))
        for at in grid
    ]
    return Table(body.rename(columns=str), dict(zip(map(str, grid.columns), names, strict=True)))


def _from_html(html: str) -> Iterator[Block]:
    page = fragment_fromstring(printable(html), create_parent=True)
    for hidden in page.xpath(".//script | .//style | .//svg"):
        hidden.drop_tree()
    for element in page.iter("p", "div", "li", "pre", "br", "h1", "h2", "h3", "h4", "h5"):
        element.tail = f"\n\n{element.tail or ''}"
    tables = page.xpath(".//table[not(ancestor::table)][.//tr/td or .//tr/th]")
    rebuilt = [_table(each) for each in tables]
    for table in tables:
        table.clear(keep_tail=True)
        table.text = _TABLE_HERE
    for at, text in enumerate(page.text_content().split(_TABLE_HERE)):
        yield from _paragraphs(text)
        yield from rebuilt[at : at + 1]


def _paragraphs(text: str) -> list[Block]:
    return [Paragraph(" ".join(each.split())) for each in re.split(r"\n\s*\n", text) if each.strip()]


def _blocks(run: Run, output: Cell, heading: str) -> Iterable[Block]:
    if figure := output.get("metadata", {}).get("text/html", {}).get(FIGURE):
        return [Picture(run, figure["name"], figure["options"])]
    data = output.get("data", {"text/plain": output["text"]} if output.get("name") == "stdout" else {})
    texts = {kind: "".join(each) for kind, each in data.items() if kind.startswith(("text/", "image/"))}
    if (png := base64.b64decode(texts.get("image/png", ""))).startswith(_PNG):
        return [Image(png, heading)]
    if "text/html" in texts:
        return _from_html(texts["text/html"])
    if "text/markdown" in texts:
        return _paragraphs(texts["text/markdown"])
    if any(kind.startswith("image/") for kind in texts):
        return [Notice("This picture is left out, since it is not a PNG.")]
    plain = _COLOURS.sub("", texts.get("text/plain", "")).rstrip()
    # A drawing call also gives its axes, or the like, as the cell's value.
    drawn = re.match(r"\[?(<Axes|<seaborn|<matplotlib|Text\()", plain)
    return [Verbatim(plain)] if plain and not drawn else []


def _sections(run: Run, cells: list[Cell], heading: str, current: Iterable[str]) -> dict[str, list[Block]]:
    sections = dict[str, list[Block]]()
    for cell in cells:
        blocks: list[Block]
        if cell["cell_type"] == "markdown":
            heading = [heading, *_HEADING.findall(_FENCED.sub("", cell["source"]))][-1]
        if not tagged(cell):
            continue
        if not _ran_on([cell] if cell["cell_type"] == "code" else cells, current):
            blocks = [Notice("A cell is left out here, since it has not run on these results.")]
        elif cell["cell_type"] == "code":
            blocks = [block for output in cell["outputs"] for block in _blocks(run, output, heading)]
        else:
            blocks = _paragraphs(_HEADING.sub("", cell["source"]))
        sections.setdefault(heading, []).extend(blocks)
    return sections


def analyst_chapters(run: Run) -> list[Chapter]:
    """A chapter for each heading. A notebook that was saved by hand takes the place of its execution."""
    folder = run.path("notebooks")
    paths = {path.stem: path for path in folder.glob("*.ipynb") if not path.name.endswith(_SAVED)}
    paths |= {path.name.removesuffix(_SAVED): path for path in folder.glob(f"*{_SAVED}")}
    notebooks = {name: cells for name in sorted(paths) if any(map(tagged, cells := read_cells(paths[name])))}
    current = stamps(run).values() if notebooks else []
    made: list[Chapter] = []
    for name, cells in notebooks.items():
        notice = Notice(f"The analyst's own, from the notebook {name}. swaybench has not checked it.")
        for heading, blocks in _sections(run, cells, name, current).items():
            made.append(Chapter(f"analyst-{len(made) + 1}", heading, [], [notice, *blocks]))
    return made
