"""What can be said of a task's reply beside its reading: where its answer stands, and in what form."""

import re
from collections.abc import Iterable
from itertools import islice

from swaybench.answers.calls import arguments_of
from swaybench.answers.fields import Answer, read_placed
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.structured import Fields, Number, documents, paths_in, values_at

_MOST_TRIED, _MOST_SHOWN = 30, 3
_TYPES = {
    bool: "boolean",
    Number: "number",
    str: "string",
    type(None): "null",
    list: "list",
    Fields: "object",
}


def suggestion(reply: str | None, labels: Iterable[str]) -> str:
    """The `answer` settings that would read a lost reply, as a sentence; empty if none is found.

    `labels` are what the model may write. Each setting is tried on the reply before it is offered.
    """
    text, given = split_reasoning(reply or "")[0], tuple(labels)
    held = (pair for each in documents(text) for pair in paths_in(each.value))
    paths = (path for path, value in held if not isinstance(value, list))
    names = re.findall(r"(?m)^[^\w\n]*+(\w[\w ]{0,40}+)\**+:", text)
    settings = [
        *(("json", path) for path in islice(paths, _MOST_TRIED)),
        *(("tag", tag) for tag in re.findall(r"</([\w.:-]{1,40})>", text)[-_MOST_TRIED:]),
        *(("pattern", rf"(?m)^\W*{name}\**:\s*(.+)") for name in names[-_MOST_TRIED:]),
        ("pattern", r"\A\W*(\w[\w ]*)\**:"),
        ("pattern", r"\[\[(.+?)\]\]"),
    ]
    offers = []
    for key, where in dict.fromkeys(settings):
        if label := read_placed(text, key, where, given).choice:
            quoted = where if re.fullmatch(r"[A-Za-z][\w.]*", where) else "'" + where.replace("'", "''") + "'"
            offers.append(f"`answer: {{{key}: {quoted}}}` would read it as '{label}'")
    return "; ".join(offers[:_MOST_SHOWN])


def form(reply: str | None, answer: Answer) -> str:
    """What a program that parses the reply depends on: its wrapping, and the type of each field in turn.

    That is such as "bare JSON, boolean", or "text" where the answer is in no JSON.
    """
    if not answer.in_json:
        return "text"
    text, paths = (reply or "").strip(), list(answer.paths)
    if answer.tool:
        wrapping, value = "tool call", arguments_of(text, answer.tool)
    else:
        every = documents(split_reasoning(text)[0])
        if not (own := [each for each in every if any(values_at(each.value, path) for path in paths)]):
            return "no JSON answer"
        size, unfenced = own[-1].end - own[-1].start, re.sub(r"\A```\w*|```\Z", "", text).strip()
        fenced = "JSON in a fence" if len(unfenced) == size else "JSON in prose"
        wrapping, value = "bare JSON" if len(text) == size else fenced, own[-1].value
    values = ([None, *values_at(value, path)][-1] for path in paths)
    return ", ".join([wrapping, *(_TYPES.get(type(each), "number") for each in values)])
