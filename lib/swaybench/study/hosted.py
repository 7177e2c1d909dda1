"""A study's keys for models behind an HTTP API."""

from typing import Literal

from swaybench.study.model import Model


class HostedModel(Model):
    pass


class OpenAIModel(HostedModel):
    backend: Literal["openai"]


class AnthropicModel(HostedModel):
    backend: Literal["anthropic"]
