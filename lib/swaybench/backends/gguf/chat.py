"""A prompt as tokens, through the model file's own chat template."""

import datetime
import json
import re
from itertools import count
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.ext import loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from swaybench.answers.reasoning import split_reasoning
from swaybench.backends.gguf import tools
from swaybench.backends.gguf.runtime import Vocabulary
from swaybench.backends.gguf.tools import Messages
from swaybench.backends.gguf.trie import Tokens, shared
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt

# Some templates tell the model the date. A moving date would look like drift.
TODAY = datetime.datetime(2025, 1, 1)
# The names that templates give their reasoning switch.
_SWITCH: dict[bool | None, dict[str, Any]] = {
    None: {},
    True: {"enable_thinking": True, "thinking": True, "thinking_budget": -1},
    False: {"enable_thinking": False, "thinking": False, "thinking_budget": 0},
}
# Rendered once, to learn a template's habits.
_SYSTEM, _USER, _ASSISTANT = (
    {"role": role, "content": f"The {role} wrote this."} for role in ("system", "user", "assistant")
)
_TOOL = {"name": "the_tool", "description": "Its use.", "parameters": {"type": "object", "properties": {}}}
_ARGUMENTS = {"the_argument": "Its value."}


def _call(tool: str) -> dict[str, Any]:
    call = {"id": "call00001", "type": "function", "function": {"name": tool, "arguments": _ARGUMENTS}}
    return {"role": "assistant", "content": "", "tool_calls": [call]}


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _open_mark(text: str) -> str:
    """The mark that ends `text`, if it opens a reasoning block."""
    mark = re.search(r"<[^<>]+>$", text.rstrip()[-40:])
    return mark[0] if mark and split_reasoning(f"{mark[0]}hidden") == ("", "hidden") else ""


def _without_system(messages: Messages) -> Messages:
    """The system's text at the start of the user's next message, as Gemma's makers advise."""
    joined, held = [], ""
    for message in messages:
        if message["role"] == "system":
            held += f"{message['content']}\n\n"
        elif message["role"] == "user":
            joined.append(message | {"content": held + message["content"]})
            held = ""
        else:
            joined.append(message)
    return joined + ([{"role": "user", "content": held.rstrip()}] if held else [])


class Chat:
    def __init__(self, vocabulary: Vocabulary, thinking: bool | None = None) -> None:
        self.vocabulary, self._switch = vocabulary, _SWITCH[thinking]
        if not vocabulary.template:
            raise InputError(f"{vocabulary.name} has no chat template; use an instruction-tuned model's file")
        texts = {token: vocabulary.piece(token).decode(errors="replace") for token in vocabulary.controls}
        self._controls = {text: token for token, text in texts.items() if len(text) > 1}
        longest_first = sorted(self._controls, key=len, reverse=True)
        self._control = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[loopcontrols, Jinja2ChatFormatter.IgnoreGenerationTags],
        )
        sandbox.filters["tojson"] = Jinja2ChatFormatter.tojson
        sandbox.globals.update(
            raise_exception=_refuse,
            strftime_now=TODAY.strftime,
            add_generation_prompt=True,
            bos_token=vocabulary.piece(vocabulary.bos).decode() if vocabulary.bos >= 0 else "",
            eos_token=vocabulary.piece(vocabulary.eos).decode() if vocabulary.eos >= 0 else "",
        )
        try:
            self._template = sandbox.from_string(vocabulary.template)
        except TemplateError as error:
            raise InputError(f"{vocabulary.name}: its chat template is broken: {error}") from None

        plain = self._render([_USER])
        self.has_switch = self._try([_USER], **_SWITCH[True]) != self._try([_USER], **_SWITCH[False])
        self.has_system = _SYSTEM["content"] in self._try([_SYSTEM, _USER])
        self._takes_tools = "the_tool" in self._try([_USER], tools=[{"type": "function", "function": _TOOL}])
        self._writes_calls = json.dumps(_ARGUMENTS) in self._try([_USER, _call("the_tool")])
        self._unwanted, self._missing = self._way_to_answer(plain)
        self.reasons = bool(_open_mark(plain) or self._missing)

    def _try(self, messages: Messages, **settings: Any) -> str:
        try:
            return self._template.render(self._switch | settings, messages=messages)
        except Exception:
            return ""

    def _way_to_answer(self, asking: str) -> tuple[str, str]:
        """What to take from the end of a prompt, and what to add, for the answer itself to come next.

        The template shows it by how it writes a past answer: gpt-oss's, for one, is in the final channel.
        """
        past, found, _ = self._try([_USER, _ASSISTANT], add_generation_prompt=False).partition(
            _ASSISTANT["content"]
        )
        asking, past = (text.rpartition(_USER["content"])[2] for text in (asking, past))
        fork = shared(asking, past)
        if found and (_open_mark(asking) or (fork == len(asking) and past[fork:].strip())):
            return asking[fork:], past[fork:]
        return "", ""

    def _render(self, messages: Messages, **settings: Any) -> str:
        name = self.vocabulary.name
        try:
            text = self._template.render(self._switch | settings, messages=messages)
        except Exception as error:  # a template is a program, and can fail in any way
            raise InputError(f"{name}: its chat template rejects a prompt: {error}") from None
        for message in messages:
            if message["content"].strip() not in text:
                raise InputError(f"{name}: its chat template drops or alters the {message['role']} message")
        return text

    def moves_system(self, prompt: Prompt) -> bool:
        """Whether the prompt has a system text, for which the template has no place."""
        return not self.has_system and any(message["role"] == "system" for message in prompt.messages)

    def _shown(self, prompt: Prompt) -> tuple[Messages, dict[str, Any]]:
        """The template's messages and settings. What it cannot show of tools becomes plain text."""
        messages, listed = prompt.messages, tools.listed(prompt.tools)
        takes_these = listed and self._takes_tools and self._try([_USER], tools=listed)
        settings = {"tools": listed} if takes_these else {}
        if listed and not settings:
            messages = tools.tools_as_text(messages, listed)
        if not self.has_system:
            messages = _without_system(messages)
        if any(message["role"] == "tool" or message.get("tool_calls") for message in messages):
            own = tools.with_objects(messages)
            text = self._try(own, **settings) if self._writes_calls else ""
            is_whole = text and all(message["content"].strip() in text for message in messages)
            messages = own if is_whole else tools.turns_as_text(messages)
        return messages, settings

    def opening(self, prompt: Prompt) -> str:
        """How the template itself starts the reply, where that is a reasoning block."""
        messages, settings = self._shown(prompt)
        return _open_mark(self._render(messages, **settings))

    def _up_to_answer(self, text: str) -> str:
        if re.fullmatch(r"<[\w:]+>", mark := _open_mark(text)):
            return f"{text}</{mark[1:]}\n\n"
        return text.removesuffix(self._unwanted) + self._missing

    def _up_to_arguments(self, messages: Messages, tool: str, settings: dict[str, Any]) -> str:
        """The conversation and the start of a call, if the template writes calls."""
        text = self._try([*messages, _call(tool)], add_generation_prompt=False, **settings)
        return text.rpartition(json.dumps(_ARGUMENTS))[0].rstrip(" ")

    def tokens(self, prompt: Prompt, start: str | None = None) -> Tokens:
        """The conversation up to the model's turn. `start` begins its answer, outside any reasoning.

        Where the answer is a tool's arguments, the call is begun as well.
        """
        messages, settings = self._shown(prompt)
        # The text of a control token inside a prompt must not end the turn. A mark that occurs
        # nowhere else breaks it up until the template's own control tokens have been found.
        given = json.dumps([messages, settings, start, self.vocabulary.template], ensure_ascii=False)
        mark = next(chr(code) for code in count(0xF0000) if chr(code) not in given)

        def masked(part: Any) -> Any:
            if isinstance(part, dict):
                return {masked(key): masked(value) for key, value in part.items()}
            if isinstance(part, str):
                return self._control.sub(lambda found: mark.join(found[0]), part)
            return list(map(masked, part)) if isinstance(part, list) else part

        messages, settings, tool = masked([messages, settings, prompt.tool])
        text = self._render(messages, **settings)
        if tool:
            begun = self._up_to_arguments(messages, tool, settings)
            text = begun or self._up_to_answer(text) + tools.call_opening(tool)
        elif start is not None:
            text = self._up_to_answer(text) + masked(start.rstrip())
        tokens = self._plainly(text, mark) if mark in text else self.vocabulary.tokenize(text, special=True)
        if self.vocabulary.adds_bos and tokens[:1] != [self.vocabulary.bos]:
            tokens.insert(0, self.vocabulary.bos)
        return tuple(tokens)

    def _plainly(self, text: str, mark: str) -> list[int]:
        tokens = []
        for part in filter(None, self._control.split(text)):
            if part in self._controls:
                tokens.append(self._controls[part])
            else:
                tokens += self.vocabulary.tokenize(part.replace(mark, ""), special=False)
        return tokens
