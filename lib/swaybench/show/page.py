"""A page that holds the evidence behind its own figures."""

from typing import Any

from markupsafe import Markup

from swaybench.runs.run import Run
from swaybench.show.blocks import Evidence, templates
from swaybench.show.evidence import questions
from swaybench.show.query import Row, as_row, query

# Of questions: in a whole page, and behind one figure at least and at most.
ROOM, FEWEST, MOST = 3000, 3, 500


class Behind:
    """The templates' `link`. A page ends with its `html()`: the evidence that was linked to, hidden until asked for."""

    def __init__(self, room: int = ROOM) -> None:
        self.room = room
        self._linked: dict[str, tuple[str, Run, Any]] = {}

    def __call__(self, run: Run, row: Any) -> str:
        """No name goes into an address."""
        row = as_row(row)
        key = repr((run.run_id, query(run, row)))
        return "#" + self._linked.setdefault(key, (f"evidence-{len(self._linked) + 1}", run, row))[0]

    def html(self) -> Markup:
        """Each has an equal share of the room, and leaves what it does not need to the others."""
        shown: list[tuple[str, str, str, Evidence]] = []
        room = self.room
        for done, (anchor, run, row) in enumerate(self._linked.values()):
            # The first are those of the first screen.
            share = 2 * room // (len(self._linked) - done + 1)
            block = questions(run, row, min(max(share, FEWEST), MOST))
            room -= len(block.questions)
            shown.append((anchor, _title(row), row.get("sentence") or "", block))
        return Markup(templates.get_template("evidence.html").render(shown=shown))


def _title(row: Row) -> str:
    prompt = f"with the prompt “{row['prompt_name']}”" if row.get("prompt_name") else ""
    return " ".join(filter(None, ["The replies", row.get("model") and f"of {row['model']}", prompt]))
