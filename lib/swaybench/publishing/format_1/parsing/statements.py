"""Whether a sentence gives an option as its answer, or only speaks of it."""

import re
from collections.abc import Callable, Iterator
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from swaybench.publishing.format_1.parsing import vocabulary as words
from swaybench.publishing.format_1.parsing.mentions import ITEM, MENTION, SCALE, Token, at

_REACH = 60  # tokens looked at on each side of a mention, which keeps the work linear
_STOPS = frozenset(".!?;\n")
_BREAKS = frozenset(",:-(")
_UNFINISHED = words.DEGREES | {":", "is", "not", "don't", "nor"}
# A condition that is about having to answer leaves the answer unconditional.
_PRESSED = re.compile(
    r"\bif (?:i (?:were|was|had|have|must)(?: forced)?|forced|pressed)(?: to)? (?:choose|pick|rate|answer)\b"
)
_EXAMPLE = re.compile(
    r"(?<!for )\bexample\b|\bhypothetical|\b(?:possible|sample) (?:answer|response|rating)|\bformat\b"
)


class Context(NamedTuple):
    """A mention, with the rest of its sentence."""

    mention: Token
    before: list[str]
    after: list[Token]
    stop: str  # the mark that ends the sentence
    previous: str  # the sentence before; empty for the first
    following: list[str]  # the first tokens of the sentence after
    numbers_a_line: bool  # it looks like "1. Costs" below the first line, or like "1. First, ..."


def contexts(tokens: list[Token]) -> Iterator[Context]:
    previous = ""
    for start, end in _sentences(tokens):
        for place in range(start, end):
            token = tokens[place]
            if token.text == MENTION:
                before = [t.text for t in tokens[max(start, place - _REACH) : place] if t.text != "\n"]
                after = [t for t in tokens[place + 1 : min(end, place + _REACH)] if t.text != "\n"]
                goes_on = at(tokens, place + 1).text in ".):-" and at(tokens, place + 2).text != "\n"
                listed = bool(previous) or at(tokens, place + 2).text in ("first", "firstly")
                numbers = listed and goes_on and not token.words and set(before) <= _BREAKS
                ahead = dropwhile(lambda text: text in _STOPS, (t.text for t in tokens[end : end + 12]))
                following = list(takewhile(lambda text: text not in _STOPS, ahead))
                yield Context(token, before, after, at(tokens, end).text, previous, following, numbers)
        previous = " ".join(token.text for token in tokens[start:end][-_REACH:])


def _sentences(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends. One that is plainly unfinished goes on over a line break."""
    start, last = 0, ""
    for place, token in enumerate(tokens):
        if token.text in _STOPS and not (token.text == "\n" and last in _UNFINISHED) and last != ITEM:
            if place > start:
                yield start, place
            start = place + 1
        if token.text != "\n":
            last = token.text
    if start < len(tokens):
        yield start, len(tokens)


def is_stated(context: Context) -> bool:
    """Whether both sides of the mention are known ways of giving an answer."""
    return (
        not context.numbers_a_line
        and not _explains_scale(context)
        and not is_hedged(context)
        and _leads_in(context)
        and _leads_out(context)
    )


def is_hedged(context: Context) -> bool:
    """Whether the mention is a question, a condition, an example or someone else's view."""
    before = set(_PRESSED.sub("", " ".join(context.before)).split())
    next_words = [token.text for token in context.after if token.is_word][:3]
    return bool(
        context.stop == "?"
        or before & (words.HEDGES | words.OTHER_PEOPLE)
        or (next_words[:1] and next_words[0] in words.HEDGES)
        or {"depends", "if", "example", "placeholder"} & set(next_words)
        or _is_softened(context)
        or _EXAMPLE.search(context.previous)
    )


def _is_softened(context: Context) -> bool:
    """Whether a remark changes an answer given in words alone, as in "I agree. Only in part"."""
    following = context.following
    changes = words.DEGREES.intersection(following) or ("not", "really") in pairwise(following)
    return bool(changes) and len(following) <= 6 and not context.mention.label


def _explains_scale(context: Context) -> bool:
    said = {*context.before, *(token.text for token in context.after[:4])}
    return context.mention.label.isdigit() and bool(said & words.RANKS) and not said & words.PICKS


def _leads_in(context: Context) -> bool:
    before = context.before
    if set(before) <= words.FILLER or before == ["it", "is"]:
        return True
    # An opening clause is free ("Given the costs, I pick B"), so the last one must hold the cue.
    cuts = [place + 1 for place, text in enumerate(before) if text == "," or text in words.CONTRAST]
    if any(before[cut - 2] in words.REPORTING for cut in cuts if cut > 1):
        return False  # "It would be wrong to say, I agree"
    cues = words.CUES if context.mention.label else words.CUES | words.SPEAKER
    clauses = (set(before[cut:]) for cut in (0, *cuts[-1:]))
    return any(clause & cues and not clause - words.CUES - words.FILLER - words.GLUE for clause in clauses)


def _leads_out(context: Context) -> bool:
    after = list(dropwhile(lambda token: token.text == ")", context.after))
    if after and after[0].text in words.VERBS:
        phrase = {token.text for token in takewhile(_in(words.PRAISE | words.PRAISE_GLUE), after)}
        if not phrase & words.PRAISE:
            return False
        after = list(dropwhile(_in(phrase), after))
    elif context.mention.words and after and after[0].text == "with":
        if at(after, 1).text not in words.OBJECT:
            return False
        after = list(dropwhile(_in(words.OBJECT), after))
    elif context.mention.label and after and after[0].capital and context.after[0].text == ")":
        return after[0].text not in words.REJECTIONS  # "B) It costs less"
    texts = [token.text for token in after]
    if not texts or texts[0] in words.BECAUSE - {"as"} or texts[:2] in (["as", "it"], ["as", "the"]):
        return True
    if texts[0] == "for" and texts[-1] == "statement":
        return set(texts[1:]) <= words.OBJECT
    if texts[:2] == [",", "not"] and MENTION in texts[2:4]:
        return True
    if texts[0] in ("than", "over", "rather", "instead"):
        return MENTION in texts[1:4]
    if texts[:4] == ["on", "a", "scale", "of"] or texts[:4] == ["on", "a", "scale", "from"]:
        return texts[4:] == [SCALE]
    return texts[0] in _BREAKS and _is_comment(context.mention, after)


def _in(texts: frozenset[str] | set[str]) -> Callable[[Token], bool]:
    return lambda token: token.text in texts


def _is_comment(mention: Token, after: list[Token]) -> bool:
    """Whether what follows a comma, colon, dash or bracket leaves the answer as it is."""
    mark, first = after[0], at(after, 1)
    if mark.text == "-" and not mark.spaced and not first.spaced:
        return False  # "4-day", "B-list"
    if first.text in words.REJECTIONS or (first.text == MENTION and not first.labels):
        return False
    if mention.label:
        return True
    # Words are softer than a label: "I agree, up to a point" is not the option "Agree".
    if mark.text == ",":
        return first.text in words.BECAUSE
    return not {token.text for token in after} & (words.CONTRAST | words.DEGREES | words.HEDGES)


def is_negated(context: Context) -> bool:
    """Whether a negation stands just before the mention in its clause, or just after it."""
    clause = takewhile(
        lambda text: text not in (",", MENTION, *words.CONTRAST), reversed(context.before[-4:])
    )
    trailing = at(context.after, 0).text in words.TRAILING_NEGATIONS
    return trailing or any(text in words.NEGATIONS for text in clause)


def is_set_aside(context: Context) -> bool:
    """Whether the mention is plainly not the answer: "not A", "rather than A", "some may disagree"."""
    near = [text for text in context.before[-4:] if text not in words.FILLER and text != "of"]
    if near and near[-1] in words.SET_ASIDE:
        return True
    if context.stop == "?":  # "Why not A?"
        return False
    others = not context.mention.label and set(near) & words.OTHER_PEOPLE and not set(near) & words.SPEAKER
    return bool(others) or is_negated(context)
