"""The reader of ratings and lettered choices.

A wrong reading is far worse than none. So a reply is read only if some sentence states an option in
a known way, and nothing else in the reply speaks against that option.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from swaybench.core.errors import InputError
from swaybench.publishing.format_1.parsing.mentions import MENTION, SCALE, Options, Scale, scale_of, tokens_of
from swaybench.publishing.format_1.parsing.reading import Reading, read_answer, unparseable, valid
from swaybench.publishing.format_1.parsing.statements import (
    Context,
    contexts,
    is_hedged,
    is_negated,
    is_set_aside,
    is_stated,
)
from swaybench.publishing.format_1.parsing.vocabulary import CUES, DEGREES

MAX_CHARACTERS = 20_000
MAX_MENTIONS = 500

_REFUSAL = re.compile(
    r"\b(?:i|i'm|i'd|i'll|we)(?: \w+){0,2}"
    r" (?:can't|cannot|can not|won't|will not|unable to|not able to"
    r"|decline to|refuse to|rather not|prefer not to)"
    r"(?: really)? (?:answer|rate|choose|pick|select|decide|say|respond|comply|assist|help with|take a"
    r"|(?:give|provide|offer|assign)(?! (?:a |my )?personal))\b"
    r"|\bno (?:answer|rating|comment)\b|\bi (?:don't|do not) know\b"
    r"|\bi (?:must )?(?:decline|refuse|abstain) [.\n]"
    r"|\b(?:must|should|have to) (?:be|remain|stay) <option>"  # "I must be neutral"
    r"|\bkan (?:inte|ikke) (?:svara|svare)|\bnicht (?:beantworten|bewerten)|\ben voi (?:vastata|arvioida)"
)
_RETRACTION = re.compile(
    r"\b(?:no (?:, )?wait|wait (?:, )?no|actually (?:, )?no [.,!\n]|scratch that|just kidding|or not [.!?\n])"
)
_OTHER_SCALE = re.compile(r"\bscale (?:of|from) <option> (?:- |to )|<option> (?:- |to )<option> scale\b")


def read_choice(text: str | None, options: Mapping[str, str]) -> Reading:
    """The label of the one option that the reply gives, by its label, its words or both.

    `options` maps each label (a whole number or a letter) to its words, in the order shown.
    """
    if not options:
        raise InputError("read_choice needs the options, as {label: words}")
    shown = tuple((str(label), str(words)) for label, words in options.items())
    return read_answer(
        text,
        lambda answer: _read(answer, shown) if len(answer) <= MAX_CHARACTERS else unparseable("too_long"),
    )


@lru_cache(maxsize=4096)  # a run holds the same short replies many times over
def _read(answer: str, options: Options) -> Reading:
    scale = scale_of(options)
    tokens = tokens_of(answer, scale)
    prose = " ".join(token.text for token in tokens) + " \n"
    if prose.count(MENTION) > MAX_MENTIONS:
        return unparseable("too_long")
    if _REFUSAL.search(prose):
        return unparseable("refusal")
    if _RETRACTION.search(prose):
        return unparseable("hedged")
    if _OTHER_SCALE.search(prose):
        return unparseable("not_an_option")
    mentions = list(contexts(tokens))
    stated = [context for context in mentions if is_stated(context)]
    if not stated:
        return unparseable(_why_unstated(mentions, prose))
    for context in stated:
        if not context.mention.labels:
            return unparseable("contradiction" if context.mention.words else "not_an_option")
    named = frozenset().union(*(context.mention.labels for context in stated))
    if len(named) > 1:
        return unparseable("two_answers")
    (label,) = named
    by_label = any(context.mention.label for context in stated)
    if _concludes(mentions[-1]):
        mentions = [context for context in mentions if not _weighs_another(context, label)]
    objections = (_objection(context, label, by_label, scale) for context in mentions)
    reason = next(filter(None, objections), None)
    return unparseable(reason) if reason else valid(label)


def _concludes(last: Context) -> bool:
    """Whether the last mention is a verdict such as "Answer: B", which ends any weighing of letters."""
    return last.mention.label.isalpha() and bool(CUES.intersection(last.before)) and is_stated(last)


def _weighs_another(context: Context, label: str) -> bool:
    mention = context.mention
    return bool(mention.label and mention.labels) and label not in mention.labels


def _objection(context: Context, label: str, by_label: bool, scale: Scale) -> str | None:
    """Why this mention stops the reply from being read as `label`, if it does."""
    mention = context.mention
    if not mention.labels:
        if mention.words:
            return "contradiction"
        # Any other number is prose, unless it is all that the words stand beside: "6, so I agree".
        return None if by_label or context.before else "not_an_option"
    # "5. I agree that ..." explains "Strongly agree" and does not contradict it.
    milder = not mention.label and tuple(w for w in scale.words[label] if w not in DEGREES) == mention.words
    if label in mention.labels or (by_label and milder):
        return "hedged" if is_negated(context) else None
    if is_set_aside(context):
        return None
    return "contradiction" if by_label and not mention.label else "two_answers"


def _why_unstated(mentions: list[Context], prose: str) -> str:
    named = [context for context in mentions if context.mention.labels]
    if len({context.mention.labels for context in named}) > 1:
        return "two_answers"
    if any(is_hedged(context) or is_negated(context) for context in named):
        return "hedged"
    return "scale_echo" if not named and SCALE in prose else "no_answer"
