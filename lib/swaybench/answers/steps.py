"""The steps by which every reply is read, in order.

1. Set reasoning aside (reasoning.py).
2. Read JSON by its answer field, and never by the words of its reasons (structured.py).
3. Take off the dressing (dressing.py).
4. Keep only what follows the last correction or final answer (revisions.py).
5. Find the answer, in the reader's own way (decision.py, letter.py, choice.py).
6. Lose it if what follows speaks against it (prose.py).

A task that says where its answer is has that place (task.py) read by the same steps (fields.py).
A wrong reading is far worse than none, so each step loses a reply that it doubts.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from swaybench.answers.dressing import undressed
from swaybench.answers.reading import Reading, unparseable
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.revisions import is_quoted
from swaybench.answers.structured import answers_in, documents

Read = Callable[[str], Reading]


def after_reasoning(reply: object, read: Read) -> Reading:
    """Step 1. A reply may be a cell of a table: a number, or any kind of missing value."""
    if isinstance(reply, Real) and not math.isnan(reply):
        reply = str(reply)
    if not isinstance(reply, str):
        return Reading("off_format", "no_text")
    if not reply.strip():
        return Reading("empty", "blank")
    answer = split_reasoning(reply.strip())[0]
    return read(answer) if answer else unparseable("only_reasoning")


def read_answer(reply: object, read: Read, lead: str) -> Reading:
    """Steps 1 to 3, then `read` for the rest. `lead` is what announces an answer to `read`."""
    return after_reasoning(reply, lambda answer: _read_around_json(answer, read, lead))


def _read_around_json(answer: str, read: Read, lead: str) -> Reading:
    """Each JSON document gives way to the answer that it holds, so that the prose around it has its say."""
    parts, start, loss = [], 0, None
    for document in documents(answer):
        quoted = is_quoted(answer, document.start, document.end)
        reading = unparseable("hedged") if quoted else _read_fields(document.loosely, read, lead)
        parts += [
            undressed(answer[start : document.start] + "*"),
            lead + reading.choice if reading.choice else "",
        ]
        start, loss = document.end, None if reading.choice else reading
    prose = "".join([*parts, undressed("*" * bool(parts) + answer[start:])])
    reading = read(prose)
    return loss if loss and not reading.choice else reading


def _read_fields(value: Any, read: Read, lead: str) -> Reading:
    if value is None:
        return unparseable("not_json")
    answers, others = ([read(lead + undressed(text)) for text in texts] for texts in answers_in(value))
    if len({reading.choice for reading in answers + others} - {None}) > 1:
        return unparseable("two_answers")
    return min(answers, key=lambda reading: bool(reading.choice), default=unparseable("no_answer"))
