"""A task's prompts as messages with `{{column}}` in them, and those messages filled in."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, RootModel

from swaybench.core.errors import InputError
from swaybench.core.files import read_json, read_text
from swaybench.core.tools import parameters_of
from swaybench.inputs.yamlfile import load_yaml
from swaybench.suites.task.keys import Message, PromptKeys
from swaybench.suites.task.logs import LAST_TURN, Turn, replayed

MAX_MB = 2
# Doubled braces around a quotation mark are JSON, and go out as they are.
_PLACE = re.compile(r'\{\{[^\S\n]*+([^{}"\n]{1,200})\}\}')

_RAW = re.compile(r"\{%\s*raw\s*%\}(.*?)(?:\{%\s*endraw\s*%\}|\Z)", re.DOTALL)
# How other tools name a column: {topic}, {sum:.2f}, {{ topic | default("x") }} and {% if topic %}.
_FOREIGN = re.compile(
    r"""\{([^{}"'\n:!%]{1,200})(?:![rs]|:[\d.,<>^]+[a-z%]?)?\}"""
    r"""|\{\{([^{}"'\n:|.\[]{1,200}?)(?:[|.\[]| or | if )[^{}\n]{0,200}\}\}"""
    r"|\{%-? *(?:if(?: not)?|for \w+ in) (\w+)[^{}\n]{0,200}%\}"
)

Conversation = tuple[Turn, ...]


class Template(NamedTuple):
    """Each message is a role and its parts: text, the name of a column, text, and so on."""

    messages: tuple[tuple[str, tuple[str, ...]], ...]
    foreign: Mapping[str, str]  # what another tool would fill in, with the column that it would take
    log: str = ""  # the column whose conversation follows the messages
    tools: str = ""

    @property
    def wording(self) -> str:
        """What every case is sent."""
        return "\n".join(part for _, parts in self.messages for part in parts[::2])

    @property
    def columns(self) -> list[str]:
        named = [name for _, parts in self.messages for name in parts[1::2]]
        return list(dict.fromkeys([*named, self.log, LAST_TURN] if self.log else named))

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        """Each tool's schema, by its name."""
        return parameters_of(self.tools) if self.tools else {}

    def renamed(self, headers: Mapping[str, str]) -> "Template":
        """With each column spelled as the sheet spells it."""
        return self._replace(
            messages=tuple(
                (role, tuple(headers[part] if at % 2 else part for at, part in enumerate(parts)))
                for role, parts in self.messages
            ),
            log=headers.get(self.log, ""),
        )

    def filled(self, cells: Mapping[str, str]) -> Conversation:
        """Cells are joined in and never searched, so one that holds braces is not a template."""
        own = tuple(
            (role, "".join([cells[part] if at % 2 else part for at, part in enumerate(parts)]))
            for role, parts in self.messages
        )
        return replayed(cells, self.log, own) if self.log else own

    def source(self, cells: Mapping[str, str]) -> str:
        """The case that it sends, without its own wording, and without a log's reply."""
        if self.log:
            turns = replayed(cells, self.log, ())
            return _transcript(tuple(turn for turn in turns if turn[0] != "system"), "user")
        named = sorted(self.columns)
        return "\n\n".join(f"{name}: {cells[name]}" for name in named) if named[1:] else cells[named[0]]

    def shown(self, sent: Conversation) -> tuple[str, str]:
        """The conversation as two texts for the tables: what comes before the case, and the rest."""
        own = min(
            (at for at, (role, parts) in enumerate(self.messages) if role != "system" and len(parts) > 1),
            default=max(at for at, turn in enumerate(sent) if turn[0] == "user"),
        )
        return _transcript(sent[:own], "system"), _transcript(sent[own:], "user")


def columns_of(templates: Iterable[Template]) -> list[str]:
    return list(dict.fromkeys(column for template in templates for column in template.columns))


def _transcript(messages: Conversation, usual: str) -> str:
    if [role for role, *_ in messages] == [usual]:
        return messages[0][1]
    return "\n\n".join(f"[{role}] {' '.join(rest)}" for role, *rest in messages)


class _MessagesFile(RootModel[list[Message]]):
    root: list[Message] = Field(min_length=1, max_length=500)


def _content(text: str | None, path: Path | None) -> str:
    """A file's line endings, the space at its end and the encoding of its accents are an editor's doing."""
    if path is None:
        return text or ""
    written = re.sub(r"\r\n?", "\n", read_text(path, MAX_MB)).lstrip("\n").rstrip()
    if not written:
        raise InputError(f"{path}: the file is empty")
    return unicodedata.normalize("NFC", written)


def parts_of(content: str) -> tuple[str, ...]:
    """Text, a column's name, text, and so on. What stands in `{% raw %}` is text."""
    parts = [""]
    for at, stretch in enumerate(_RAW.split(content)):
        first, *rest = [stretch] if at % 2 else _PLACE.split(stretch)
        parts[-1] += first
        parts += rest
    return tuple(part.strip() if at % 2 else part for at, part in enumerate(parts))


def _messages(keys: PromptKeys) -> list[tuple[str, str]]:
    listed = load_yaml(keys.messages_file, _MessagesFile).root if keys.messages_file else keys.messages
    return [
        ("system", _content(keys.system, keys.system_file)),
        *((message.role, _content(message.content, message.content_file)) for message in listed),
        ("user", _content(keys.user, keys.user_file)),
    ]


def as_written(keys: PromptKeys) -> list[list[str]]:
    """The name and the text of each part of a prompt, such that a study could state it again."""
    tools = _content(None, keys.tools_file)
    parts = [*_messages(keys), ("messages_column", keys.messages_column), ("tools", tools)]
    return [[name, text] for name, text in parts if text]


def load_template(name: str, keys: PromptKeys) -> Template:
    messages = _messages(keys)
    unescaped = _PLACE.sub(" ", "\n".join(_RAW.sub(" ", content) for _, content in messages))
    template = Template(
        tuple((role, parts_of(content)) for role, content in messages if content),
        {found[0]: "".join(found.groups("")) for found in _FOREIGN.finditer(unescaped)},
        keys.messages_column or "",
        read_json(keys.tools_file) if keys.tools_file else "",
    )
    try:
        template.parameters  # noqa: B018 - refuses a file of another shape
    except ValueError as error:
        raise InputError(f"{keys.tools_file}: {error}") from None
    if not template.log and template.messages[-1][0] != "user":
        raise InputError(f"task.prompts.{name}: the last message must be the user's, for the model to answer")
    return template
