"""A prompt as tokens, through the model file's own chat template."""

import datetime
import re
from itertools import count
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.ext import loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from swaybench.backends.gguf.runtime import Vocabulary
from swaybench.backends.gguf.trie import Tokens
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt

# Some templates tell the model the date. A moving date would look like drift.
TODAY = datetime.datetime(2025, 1, 1)
THINK, END_THINK = "<think>", "</think>"


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


class Chat:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        if not vocabulary.template:
            raise InputError(f"{vocabulary.name} has no chat template; use an instruction-tuned model's file")
        texts = {token: vocabulary.pieces[token].decode(errors="replace") for token in vocabulary.controls}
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
            bos_token=vocabulary.pieces[vocabulary.bos].decode() if vocabulary.bos >= 0 else "",
            eos_token=vocabulary.pieces[vocabulary.eos].decode() if vocabulary.eos >= 0 else "",
        )
        try:
            self._template = sandbox.from_string(vocabulary.template)
        except TemplateError as error:
            raise InputError(f"{vocabulary.name}: its chat template is broken: {error}") from None

    def _render(self, messages: list[dict[str, str]]) -> str:
        name = self._vocabulary.name
        try:
            text = self._template.render(messages=messages)
        except Exception as error:  # a template is a program, and can fail in any way
            raise InputError(f"{name}: its chat template rejects a prompt: {error}") from None
        for message in messages:
            if message["content"].strip() not in text:
                raise InputError(f"{name}: its chat template drops or alters the {message['role']} message")
        return text

    def opening(self, prompt: Prompt) -> str:
        """How the template itself starts the reply, where that is a reasoning block."""
        return THINK if self._render(prompt.messages).rstrip().endswith(THINK) else ""

    def tokens(self, prompt: Prompt, *, forced: bool) -> Tokens:
        """The conversation up to the model's turn. A forced reply is started, outside any reasoning block."""
        # The text of a control token inside a prompt must not end the turn. A mark that occurs
        # nowhere else breaks it up until the template's own control tokens have been found.
        given = prompt.system + prompt.text + prompt.prefill + self._vocabulary.template
        mark = next(chr(code) for code in count(0xF0000) if chr(code) not in given)

        def masked(text: str) -> str:
            return self._control.sub(lambda found: mark.join(found[0]), text)

        text = self._render(
            [message | {"content": masked(message["content"])} for message in prompt.messages]
        )
        if forced:
            text += f"{END_THINK}\n\n" if text.rstrip().endswith(THINK) else ""
            text += masked(prompt.prefill.rstrip())
        tokens = self._plainly(text, mark) if mark in text else self._vocabulary.tokenize(text, special=True)
        if self._vocabulary.adds_bos and tokens[:1] != [self._vocabulary.bos]:
            tokens.insert(0, self._vocabulary.bos)
        return tuple(tokens)

    def _plainly(self, text: str, mark: str) -> list[int]:
        tokens = []
        for part in filter(None, self._control.split(text)):
            if part in self._controls:
                tokens.append(self._controls[part])
            else:
                tokens += self._vocabulary.tokenize(part.replace(mark, ""), special=False)
        return tokens
