"""Executed notebooks as pages that need no network."""

import html
from functools import cache
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter

from swaybench.core.notebooks import tagged
from swaybench.show.analyst import STAMP
from swaybench.show.blocks import templates


@cache
def _exporter() -> HTMLExporter:
    # The default template loads scripts from the web.
    return HTMLExporter(
        template_name="basic",
        exclude_anchor_links=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        optimistic_validation=True,  # once, and not after each of its steps
        # The page has no colours for code, so no lexer need be loaded.
        filters={"highlight_code": lambda source, *_, **__: f"<pre>{html.escape(source)}</pre>"},
    )


def notebook_html(path: Path, *, with_analyst: bool = False) -> str:
    """Leaves out the injected parameters and stderr, which hold local paths and progress bars.

    The cells that are tagged `report` are the analyst's own, and are left out unless they are asked for.
    """
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [
        cell
        for cell in notebook.cells
        if not tagged(cell, "injected-parameters") and (with_analyst or not tagged(cell))
    ]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr" and STAMP not in output.get("metadata", {})
            ]
    body, _ = _exporter().from_notebook_node(notebook)
    return templates.get_template("notebook.html").render(title=path.stem, body=body)
