"""A page that holds the evidence behind its own figures."""

from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from swaybench.runs.run import Run
from swaybench.show.blocks import templates
from swaybench.show.evidence import questions
from swaybench.show.query import Row, as_row, query

# Of questions: in a whole page; behind any figure at least; and behind one that has few failing.
ROOM, FEWEST, SAMPLE = 3000, 2, 10


class Linked(NamedTuple):
    anchor: str
    run: Run
    row: Row
    sentences: dict[str, None]  # of the rows that these replies are behind


class Behind:
    """The templates' `link`. A page ends with its `html()`: the evidence, hidden until it is asked for."""

    def __init__(self) -> None:
        self._linked: dict[str, Linked] = {}

    def __call__(self, run: Run, given: Any) -> str:
        """No name goes into an address."""
        row = as_row(given)
        key = repr((run.run_id, query(run, row)))
        linked = self._linked.setdefault(key, Linked(f"evidence-{len(self._linked) + 1}", run, row, {}))
        if "check" in row and "sentence" in row:
            linked.sentences[row["sentence"]] = None
        return f"#{linked.anchor}"

    def html(self) -> Markup:
        """Every failing question if there is room, and else equally many of each figure's."""
        linked = list(self._linked.values())
        blocks = [questions(each.run, each.row, FEWEST) for each in linked]
        needs = np.array([max(block.n_marked, min(block.n_questions, SAMPLE)) for block in blocks])
        most = next((n for n in range(ROOM, FEWEST, -1) if needs.clip(max=n).sum() <= ROOM), FEWEST)
        shown = [
            (each, questions(each.run, each.row, n) if n > FEWEST else block)
            for each, block, n in zip(linked, blocks, needs.clip(max=most), strict=True)
        ]
        return Markup(templates.get_template("evidence.html").render(shown=shown))
