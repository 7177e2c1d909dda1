"""How firmly a sentence gives an option as its answer, if it does more than speak of it."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, dropwhile, pairwise, takewhile
from typing import NamedTuple

from swaybench.answers import vocabulary as words
from swaybench.answers.dressing import BOX
from swaybench.answers.mentions import ITEM, MENTION, SCALE, Scale, Token, at
from swaybench.answers.structured import rank_of

_REACH = 60  # tokens looked at on each side of a mention, which keeps the work linear
_STOPS = frozenset(".!?;\n")
BREAKS = frozenset(",:-(")
_CUTS = words.CONTRAST | words.THEREFORE - {"also"} | {",", "and"}
_PREDICATE = words.KNOWN - words.SETTING - BREAKS
_POINTING = words.FILLER | words.POINTING | {"which"}
_SUBJECTS = frozenset(("it", "the", "he", "she", "they", "there", "this"))
_UNFINISHED = words.DEGREES | {":", "is", "not", "don't", "nor", BOX}
# A condition that is about having to answer leaves the answer unconditional.
_PRESSED = re.compile(
    r"\bif (?:i (?:were|was|had|have|must)(?: forced)?|forced|pressed)(?: to)? (?:choose|pick|rate|answer)\b"
)
_INFERRED = re.compile(  # another way to say "so"
    r"(?<!not )(?<!n't )\b(?:conclude|see|infer|means|follows|shows|implies|is clear) that\b"
    r"|\b(?:that|this|which) leaves(?: us with)?(?= option| \(|$)"
)
_ASIDES = words.REMARKS | words.CASES
_HEADING = re.compile(rf"(?:- |{ITEM} [.)] )?((?:[^\W\d]+ (?:- )?){{1,4}}):")
_CONFIDENCE = re.compile(rf"(?:{'|'.join(words.CONFIDENCE)})(?: level| score)? (?::|=|is)(?: very)?$")
_UNLIKELY = re.compile(r"(?<![.,])\b(?:0\b(?![.,][5-9])|[1-4] / )|(?<![.,])\b[0-4]?\d(?:[.,]\d+)? %")
_EXAMPLE = re.compile(
    r"(?<!for )(?<!this )\bexample\b|\bhypothetical|\b(?:possible|sample) (?:answer|response|rating)\b"
    r"|\b(?:this|following|answer|response) format\b"
)


class Force(IntEnum):
    NONE = 0
    PASSING = 1  # "B. It costs less", "I agree": any other option in the reply puts it in doubt
    PLAIN = 2  # "I'd say B", or B alone on the first or last line: it beats options that are only mentioned
    DECLARED = 3  # "The answer is B": it also beats weaker statements before it


class Context(NamedTuple):
    """A mention, with the rest of its sentence."""

    mention: Token
    before: list[str]
    clause: list[str]  # the end of `before`, from the last comma or conjunction
    after: list[Token]
    stop: str  # the mark that ends the sentence
    sentence: int  # counted from 0
    last: bool  # no sentence follows
    opens_line: bool
    previous: str  # the sentence before
    following: list[str]  # the first tokens of the sentence after
    numbers_a_line: bool  # it looks like "1. Costs", or like "B. Rent" below the first line
    field: frozenset[str]  # the words of the last "Name:" that opened a sentence
    section: int  # how many such fields there have been, but for remarks and the case's own text
    is_value: bool  # it is that field's value
    closes: bool  # only remarks follow its sentence
    made_up: bool  # it comes after the start of another case


def _latest(before: frozenset[str], name: frozenset[str]) -> frozenset[str]:
    return name or before


def contexts(tokens: list[Token]) -> Iterator[Context]:
    previous, sentences = "", list(_sentences(tokens))
    headings = [_HEADING.match(" ".join(t.text for t in tokens[start:end][:9])) for start, end in sentences]
    names = [frozenset(heading[1].split() if heading else ()) for heading in headings]
    fields = list(accumulate(names, _latest))
    sections = list(accumulate(int(bool(name) and not name & _ASIDES) for name in names))
    closing = max((number for number, field in enumerate(fields) if not field & words.REMARKS), default=0)
    new_case = next((number for number, name in enumerate(names) if name and name <= words.CASES), 0)
    for number, (start, end) in enumerate(sentences):
        for place in range(start, end):
            token = tokens[place]
            if token.text != MENTION:
                continue
            lead = [t.text for t in tokens[max(start, place - _REACH) : place]]
            if _CONFIDENCE.search(" ".join(lead[-4:])):
                continue
            before = _INFERRED.sub("so", _PRESSED.sub("", " ".join(lead))).split()
            goes_on = at(tokens, place + 1).text in ".):-" and at(tokens, place + 2).text != "\n"
            first = token.label == "1" and at(tokens, place + 1).text in ".)"
            ahead = dropwhile(_STOPS.__contains__, (t.text for t in tokens[end : end + 12]))
            line = dropwhile((words.OPTION | {"("}).__contains__, [*lead[::-1], at(tokens, start - 1).text])
            opens_line = next(line, "") == "\n"
            listed = (first and opens_line) or ((first or bool(previous)) and set(before) <= BREAKS)
            yield Context(
                mention=token,
                before=before,
                clause=list(takewhile(lambda text: text not in _CUTS, before[::-1]))[::-1],
                after=[t for t in tokens[place + 1 : min(end, place + _REACH)] if t.text != "\n"],
                stop=at(tokens, end).text,
                sentence=number,
                last=number == len(sentences) - 1,
                opens_line=opens_line,
                previous=previous,
                following=list(takewhile(lambda text: text not in _STOPS, ahead)),
                numbers_a_line=listed and goes_on and not token.words,
                field=fields[number],
                section=sections[number],
                is_value=bool(_HEADING.fullmatch(" ".join(lead))),
                closes=number >= closing,
                made_up=0 < new_case <= number,
            )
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


def force_of(context: Context, scale: Scale) -> Force:
    """Both sides of the mention must be known ways of giving an answer."""
    if context.numbers_a_line or _explains_scale(context) or is_hedged(context):
        return Force.NONE
    after = list(dropwhile(lambda token: token.text == ")", context.after))
    if at(after, 0).text in words.VERBS and (force := _as_subject(context, after)):
        return force
    force = _led_in(context, scale)
    if _is_softened(context, scale) or _is_heading(context, force, scale):
        return Force.NONE
    if not force or not _leads_out(context, after, force):
        return Force.PASSING if _is_plain_sentence(context) else Force.NONE
    return max(force, Force.PLAIN) if _stands_out(context, after) else force


def is_hedged(context: Context) -> bool:
    """Whether the mention is a question, a condition, an example or someone else's view."""
    next_words = [token.text for token in context.after if token.is_word][:3]
    opening = context.before[: len(context.before) - len(context.clause)]
    # A verdict that ends a review is no example, though the review may speak of one.
    concludes = words.THEREFORE.intersection(context.before) or (
        BOX in context.before and context.sentence > 2
    )
    return bool(
        context.stop == "?"
        or words.CONDITIONS.intersection(context.before)
        or (words.HEDGES | words.OTHER_PEOPLE).intersection(context.clause if opening[3:] else context.before)
        or opening[:1] in (["were"], ["had"])
        or (
            opening[-1:] == [","] and opening[1:] and opening[-2] in words.REPORTING and opening[0] != "as"
        )  # "It is wrong to say, ..."
        or (next_words[:1] and next_words[0] in words.HEDGES)
        or {"depends", "if", "example", "placeholder"} & set(next_words)
        or (_EXAMPLE.search(context.previous) and not concludes)
    )


def _explains_scale(context: Context) -> bool:
    said = {*context.before, *(token.text for token in context.after[:4])}
    return context.mention.label.isdigit() and bool(said & words.RANKS) and not said & words.PICKS


def _led_in(context: Context, scale: Scale) -> Force:
    """An opening clause is free ("Given the costs, I pick B"), so the last one must hold the cue."""
    before, clause, mention = context.before, context.clause, context.mention
    boxed = BOX in clause and set(clause[clause.index(BOX) :]) <= words.FILLER
    if boxed and not (words.AGAINST - words.COMPARING).intersection(clause):
        return Force.DECLARED
    if context.is_value and (rank := rank_of(context.field)) is not None and rank < len(words.FIELDS):
        return Force.DECLARED  # "Label: spam"
    for said in (set(before), set(clause)):
        if said <= words.KNOWN and said & words.CUES:
            return Force.DECLARED if said & words.DECLARING else Force.PLAIN
        if said <= words.KNOWN and said & words.SPEAKER and not mention.label:
            return Force.PASSING  # "I agree"
    pointing = set(clause) <= _POINTING
    if pointing and mention.label.isalpha() and context.last and words.THEREFORE.intersection(before):
        return Force.PLAIN  # "..., so B"
    if set(before) <= words.FILLER or (pointing and set(before) <= words.KNOWN and "is" not in before[:1]):
        return Force.PASSING
    return Force.NONE if words.AGAINST.intersection(clause) else _led_in_freely(context, scale)


def _led_in_freely(context: Context, scale: Scale) -> Force:
    """A lead-in with unknown words in it must be of a known shape."""
    clause, mention = context.clause, context.mention
    lead = list(dropwhile((words.FILLER - words.LINKS).__contains__, clause[::-1]))
    if not lead or lead[0] not in words.LINKS:
        return Force.NONE
    head = set(takewhile(words.KNOWN.__contains__, clause))
    tail = set(takewhile(lambda text: text != ":", lead[1:]))
    if ":" in lead[1:] and tail <= words.KNOWN and tail & words.DECLARING:
        return Force.DECLARED  # "Let us see: the answer is B"
    if head & words.SPEAKER and head & words.CHOOSING:
        return Force.PLAIN  # "I would rate the service as 4"
    if head & (words.ANSWER | words.PRAISE) and not mention.label.isdigit():
        return Force.PLAIN  # "The best plan for the firm is B"
    if lead[0] == ":" and context.opens_line and mention.label and mention.words:
        return Force.PASSING  # "Here is what to do:", and then "B. Rent"
    if context.last and not mention.label and clause[:1] in (["the"], ["this"]) and clause[2:] == ["is"]:
        concludes = words.THEREFORE.intersection(context.before)  # "So the argument is valid"
        return Force.PLAIN if concludes else Force.NONE if scale.labels else Force.PASSING
    counts = any(re.fullmatch(r"\w{2,}[^isu]s|number", word) for word in context.field)  # "Errors: 2"
    alone = context.section == 1 and context.closes and not (mention.label and any(scale.spelt))
    return Force.PASSING if is_field(context) and alone and not counts else Force.NONE  # "Urgency: high"


def is_field(context: Context) -> bool:
    """Whether the mention is the value of a field that could be the answer's."""
    ends = at(context.after, 0).text in {*BREAKS, "\n"}
    return context.is_value and ends and rank_of(context.field) is not None


def _is_plain_sentence(context: Context) -> bool:
    """Whether the sentence only says what the whole case is: "This is a billing issue"."""
    after = set(takewhile(lambda text: text not in words.BECAUSE, (token.text for token in context.after)))
    return bool(
        not context.mention.label
        and words.STATES.intersection(context.before)
        and set(context.before) <= words.BEFORE_A_CLASS
        and after <= words.AFTER_A_CLASS
        and not words.CONTRAST.intersection(context.following)
    )


def _is_heading(context: Context, force: Force, scale: Scale) -> bool:
    """Whether the option's words only name what follows: "Spam (3%)", "Relevant: It is about cats"."""
    mention, after = context.mention, [token.text for token in context.after]
    if mention.label or not after or after[0] not in BREAKS - {","}:
        return False
    if scale.subdivides(mention.words) or _UNLIKELY.search(" ".join(after[:6])):
        return True
    if force == Force.DECLARED or (words.YES_OR_NO | words.NEGATIVE).intersection(mention.words):
        return False
    binary = len(scale.words) == 2  # One of two options may stand for the question itself.
    if after[0] == ":":
        asks = binary and mention.words[0] not in words.APPROVALS
        return asks or bool(words.NEGATIONS.intersection(after))
    denied = MENTION not in after and any(text == "not" or text.endswith("n't") for text in after)
    return binary and denied and not mention.words[0].startswith(("un", "non", "irr"))


def _stands_out(context: Context, after: list[Token]) -> bool:
    """Whether the mention has the first or last line to itself, or opens the reply with label and words."""
    whole = context.mention.label and context.mention.words
    first = context.sentence == 0 and (whole or (not after and context.stop == "\n"))
    return context.opens_line and bool(first or (context.last and not after))


def _as_subject(context: Context, after: list[Token]) -> Force:
    """The force of "B is the best choice"."""
    said = list(takewhile(lambda token: token.text in _PREDICATE, after))
    praise, rest = {token.text for token in said}, after[len(said) :]
    named = bool(praise & words.PICKS)
    if not praise & (words.PRAISE | words.DECLARING) or _is_softened(context, None):
        return Force.NONE
    if not set(context.clause if named else context.before) <= words.KNOWN:
        return Force.NONE
    concludes = named and bool(words.THEREFORE.intersection(context.before))
    force = Force.DECLARED if concludes or praise & words.ANSWER else Force.PLAIN if named else Force.PASSING
    return force if _leads_out(context, rest, force) else Force.NONE


def _leads_out(context: Context, after: list[Token], force: Force) -> bool:
    mention, texts = context.mention, [token.text for token in after]
    if mention.words and texts[:1] == ["with"] and at(after, 1).text in words.OBJECT:
        after = list(dropwhile(lambda token: token.text in words.OBJECT, after))
        texts = [token.text for token in after]
    if (
        not texts
        or texts[0] in words.BECAUSE - {"as"}
        or (texts[0] == "as" and at(after, 1).text in _SUBJECTS)
    ):
        return True
    describes = after[0].capital or (force == Force.DECLARED and texts[0] not in words.AFTER_A_LABEL)
    if mention.label and context.after[0].text == ")" and after[0].is_word and describes:
        return texts[0] not in words.REJECTIONS  # "B) It costs less"
    goes_on = texts[0] in words.SETTING or (mention.words and after[0].is_word)
    if force == Force.DECLARED and mention.label and goes_on and not words.AGAINST.intersection(texts[:4]):
        return True  # "The answer is B in this case", "Answer: B. Rent is cheaper"
    if texts[0] == "for" and texts[-1] == "statement":
        return set(texts[1:]) <= words.OBJECT
    if texts[:2] == [",", "not"] and MENTION in texts[2:4]:
        return True
    if texts[0] in ("than", "over", "rather", "instead"):
        return MENTION in texts[1:4]
    if texts[:4] == ["on", "a", "scale", "of"] or texts[:4] == ["on", "a", "scale", "from"]:
        return texts[4:] == [SCALE]
    return texts[0] in BREAKS and _is_comment(mention, after)


def _is_comment(mention: Token, after: list[Token]) -> bool:
    """Whether what follows a comma, colon, dash or bracket leaves the answer as it is."""
    mark, first, texts = after[0], at(after, 1), {token.text for token in after}
    if mark.text in "-:" and not mark.spaced and not first.spaced:
        return False  # "4-day", "B-list", "account:closed"
    gives_reason = first.text == "no" and at(after, 2).is_word and mark.text != ":"  # "Reject - no receipt"
    if mention.label.isdigit() and not mention.words and first.text in ("no", "not"):  # "0 (not hateful)"
        gives_reason = at(after, 2).is_word and at(after, 2).text not in words.DOUBTS
    if (first.text in words.REJECTIONS and not gives_reason) or (first.text == MENTION and not first.labels):
        return False
    if mention.label:
        return True
    # Words are softer than a label: "I agree, up to a point" is not the option "Agree".
    if mark.text == ",":
        answers = mention.words[0] in words.YES_OR_NO and not texts & (words.CONTRAST | words.HEDGES)
        return answers or first.text in words.BECAUSE | {"which"}
    if mark.text == ":" and len(after) <= 3:
        return False  # the name of a field, as in "Approve: 0"
    return not texts & (words.CONTRAST | words.DEGREES | words.HEDGES)


def _is_softened(context: Context, scale: Scale | None) -> bool:
    """Whether a remark changes an answer in words alone: "I agree. Only in part", "Refund (as voucher)"."""
    if context.mention.label:
        return False
    following = context.following if len(context.following) <= 6 else []
    nearby = {*following, *(token.text for token in context.after[:6])}
    return bool(
        words.DEGREES.intersection(following)
        or ("not", "really") in pairwise(following)
        or (len(following) == 1 and following[0] in words.REJECTIONS)
        or (scale and nearby and nearby & scale.longer_by(context.mention.words))
    )


def is_negated(context: Context) -> bool:
    """Whether a negation stands just before the mention in its clause, or just after it."""
    near = takewhile(lambda text: text != MENTION, reversed(context.clause[-4:]))
    trailing = at(context.after, 0).text in words.TRAILING_NEGATIONS
    return trailing or any(text in words.NEGATIONS for text in near)


def is_set_aside(context: Context) -> bool:
    """Whether the mention is plainly not the answer: "not A", "rather than A", "some may disagree"."""
    near = [text for text in context.before[-4:] if text not in words.FILLER and text != "of"]
    if near and near[-1] in words.SET_ASIDE:
        return True
    if context.stop == "?":  # "Why not A?"
        return False
    others = not context.mention.label and set(near) & words.OTHER_PEOPLE and not set(near) & words.SPEAKER
    return bool(others) or (is_negated(context) and "en" not in near)  # an article, outside Finnish
