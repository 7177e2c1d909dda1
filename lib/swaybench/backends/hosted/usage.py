"""The tokens and dollars that a call is counted at: before it is sent, and once a server has had its say."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from swaybench.backends.base import BYTES_PER_TOKEN, SHORT_REPLY_TOKENS, expected_input_tokens, prompt_bytes
from swaybench.backends.hosted.model import HostedModel
from swaybench.core.prompt import Prompt

# Allowed for what a server adds to a prompt.
TEMPLATE_TOKENS = 100
TURN_TOKENS = 10  # for each message past a system and a user message
SCHEMA_TOKENS = 300  # for the instruction that comes with a schema
TOOLS_TOKENS = 800  # for the one that comes with tools

BATCH_SHARE = 0.5  # of the price, which a request in a batch costs
LONGEST_TOKEN = 8  # characters, as the mean over a text
DENSE_BYTES_PER_TOKEN = 3


class Tokens(NamedTuple):
    input: int
    output: int


NO_TOKENS = Tokens(0, 0)


class Claim(NamedTuple):
    """What a server says that a call used. Any part may be missing, or false."""

    input: int | None = None
    output: int | None = None
    total: int | None = None


class Bill(NamedTuple):
    tokens: Tokens
    assumed: bool  # in part at least, for want of a claim that can be true


FREE = Bill(NO_TOKENS, assumed=False)


def cost_usd(model: HostedModel, tokens: Tokens, batched: bool = False) -> float | None:
    if (price := model.price_per_mtok) is None:
        return None
    usd = (tokens.input * price.input + tokens.output * price.output) / 1e6
    return usd * BATCH_SHARE if batched else usd


def worst_tokens(model: HostedModel, prompt: Prompt, cap: int) -> Tokens:
    """The most that one call can use: a token for every byte that is sent, and the whole cap."""
    added = TEMPLATE_TOKENS + TURN_TOKENS * max(len(prompt.conversation) - 2, 0)
    added += TOOLS_TOKENS * bool(prompt.tools)
    if schema := model.schema_for(prompt):
        added += SCHEMA_TOKENS + len(schema.encode())
    return Tokens(prompt_bytes(prompt) + added, cap)


def expected_tokens(model: HostedModel, prompt: Prompt, reply_tokens: int | None = None) -> Tokens:
    """A rough guess at one call. Until replies are known, it has a short one and no reasoning."""
    schema = math.ceil(len(model.schema_for(prompt)) / BYTES_PER_TOKEN)
    return Tokens(
        expected_input_tokens(prompt) + schema, reply_tokens or min(model.first_cap, SHORT_REPLY_TOKENS)
    )


def fewest_tokens(texts: Iterable[str]) -> int:
    """The least that a tokenizer makes of these: a token a word, and more where words are long."""
    words = [word for text in texts for word in text.split()]
    return max(len(words), sum(map(len, words)) // LONGEST_TOKEN)


def bill(worst: Tokens, prompt: Prompt, claim: Claim, written: str, fewest_output: int) -> Bill:
    """What to count for a call on which the model may have run, and wrote `written`.

    Each side of the claim stands if the text could have so few tokens. Otherwise it counts at its worst
    case, or at the size of what was written if that is more. What a total holds beyond the input is output.
    """
    fewest_input = max(fewest_tokens(message["content"] for message in prompt.messages), 1)
    used, made = claim.input or 0, claim.output
    assumed_input = used < fewest_input
    if claim.total is not None and (made is not None or not assumed_input):
        made = max(made or 0, claim.total - max(used, fewest_input))
    assumed_output = made is None or made < max(fewest_tokens([written]), fewest_output)
    if assumed_output:
        by_size = math.ceil(len(written.encode(errors="replace")) / DENSE_BYTES_PER_TOKEN)
        made = max(worst.output, by_size, (claim.total or 0) - max(used, fewest_input))
    used = worst.input if assumed_input else used
    return Bill(Tokens(used, made or 0), assumed_input or assumed_output)
