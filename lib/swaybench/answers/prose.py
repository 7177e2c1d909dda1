"""The answer of a reply in prose: its firmest statement, unless something speaks against that."""

import re
from functools import lru_cache
from itertools import islice, takewhile

from swaybench.answers import vocabulary as words
from swaybench.answers.dressing import BOX
from swaybench.answers.mentions import MENTION, SCALE, Scale, at, tokens_of
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.revisions import last_turn
from swaybench.answers.statements import (
    BREAKS,
    Context,
    Force,
    contexts,
    force_of,
    is_field,
    is_hedged,
    is_negated,
    is_set_aside,
)

MAX_CHARACTERS = 20_000
MAX_MENTIONS = 2_000

_OTHER_SCALE = re.compile(r"\bscale (?:of|from) <option> (?:- |to )|<option> (?:- |to )<option> scale\b")
_SECOND_THOUGHTS = (
    words.CONTRAST
    | words.HEDGES
    | {"actually", "wait", "no", "sorry", "rather", "and", "why"}
    | {"nein", "doch", "nej", "förresten", "nei", "forresten", "ei", "sittenkin"}
)


@lru_cache(maxsize=4096)  # a run holds the same short replies many times over
def read_prose(answer: str, scale: Scale) -> Reading:
    """Steps 4 to 6, for an undressed reply."""
    turn = last_turn(answer, scale.spelt, refusals=True)
    if len(answer) - turn.start > MAX_CHARACTERS:
        return unparseable("too_long")
    tokens = tokens_of(answer[turn.start :], scale)
    prose = " ".join(token.text for token in tokens)
    if prose.count(MENTION) > MAX_MENTIONS:
        return unparseable("too_long")
    if _OTHER_SCALE.search(prose):
        return unparseable("not_an_option")
    mentions = [(context, force_of(context, scale)) for context in contexts(tokens)]
    stated = [(context, force) for context, force in mentions if force and _is_answer(context, scale)]
    if turn.loss == "refusal":  # "I won't answer. Never."
        stated = [(context, force) for context, force in stated if context.before or context.mention.label]
    if not stated:
        return unparseable(turn.loss or _why_unstated([context for context, _ in mentions], prose))
    firmest = max(force for _, force in stated)
    answers = [context for context, force in stated if force == firmest]
    for context in answers:
        if not context.mention.labels:
            return unparseable("contradiction" if context.mention.words else "not_an_option")
    label, *others = frozenset().union(*(context.mention.labels for context in answers))
    # A marked verdict may follow a review that quotes its case, if that names no option.
    if others or (answers[0].made_up and not (BOX in answers[0].before and mentions[0][0].made_up)):
        return unparseable("two_answers")
    reason = _objection(mentions, answers, label, firmest, scale)
    return unparseable(reason) if reason else valid(label)


def upheld(label: str, rest: str, scale: Scale) -> Reading:
    """Step 6, for a label that was given in a set form: `rest` must not take it back or choose another."""
    if turn := last_turn("\n" + rest, scale.spelt).start:
        again = read_prose(rest[turn - 1 :], scale).choice
        return valid(label) if again == label else unparseable("withdrawn")
    for context in islice(contexts(tokens_of(rest[:MAX_CHARACTERS], scale)), MAX_MENTIONS):
        if context.mention.labels and label not in context.mention.labels:
            force = force_of(context, scale)
            second = force and _SECOND_THOUGHTS.intersection(context.before)
            if force == Force.DECLARED or second or _is_called_the_answer(context):
                return unparseable("two_answers")
    return valid(label)


def _is_called_the_answer(context: Context) -> bool:
    """Unknown words, as in "On balance the answer is B", keep that from being read, but not from counting."""
    name, link = ["", "", *context.before][-2:]
    return name in words.FIELDS[0] and link in words.LINKS and words.AGAINST.isdisjoint(context.before)


def _is_answer(context: Context, scale: Scale) -> bool:
    """Whether the mention is an option or a try at one. Among lettered options, a number is only working."""
    mention = context.mention
    return bool(mention.labels or mention.words or mention.label.isalpha() == min(scale.labels).isalpha())


def _objection(
    mentions: list[tuple[Context, Force]], answers: list[Context], label: str, firmest: Force, scale: Scale
) -> str | None:
    """Why the reply cannot be read as `label`, if any mention gives a reason."""
    by_label = any(context.mention.label for context in answers)
    milder = tuple(word for word in scale.words[label] if word not in words.DEGREES)
    sums_up = any(context.is_value and context.field & words.SUMMING for context in answers)
    answered = False
    for context, force in mentions:
        mention = context.mention
        answered = answered or context is answers[0]
        if force <= Force.PASSING and is_field(context) and mention.labels:
            counts = not sums_up
        elif _is_own_view(context) or (not answered and _opens_reply(context, force, answers[0])):
            counts = True
        elif firmest == Force.PASSING:
            counts = bool(force) or not _only_explains(context, answers[0])
        elif answered:
            stated = force >= firmest - 1 or (force > 0 and not context.after)
            counts = stated or _reopens(context, answers[0], label)
        else:
            counts = (
                firmest == Force.PLAIN and force > 0 and (context.opens_line or not answers[0].opens_line)
            )
        if not counts or (not mention.labels and not mention.words and (by_label or context.before)):
            continue  # Any other number is prose, unless it is all that the words stand beside: "6, I agree".
        if not mention.labels:
            return "contradiction" if mention.words else "not_an_option"
        # "5. I agree that ..." explains "Strongly agree" and does not contradict it.
        if label in mention.labels or (by_label and not mention.label and mention.words == milder):
            if is_negated(context):
                return "hedged"
        elif not is_set_aside(context):
            return "contradiction" if by_label and not mention.label else "two_answers"
    return None


def _opens_reply(context: Context, force: Force, answer: Context) -> bool:
    """Whether the reply begins with this answer, which no later one outranks unless it is a correction."""
    if not context.field and answer.is_value and answer.section > 1:
        return True  # The fields after it may be those of another case.
    runs_on = not context.before and context.mention.words and at(context.after, 0).capital
    return context.sentence == 0 and bool(force or runs_on) and not context.field & words.REMARKS


def _only_explains(context: Context, answer: Context) -> bool:
    """Whether an option's word is only a part of the reasons: "Incorrect. The correct sum is 42"."""
    if (_SECOND_THOUGHTS - words.CONCEDING - context.field).intersection(context.before):
        return False
    if answer.is_value:
        return bool(context.field & words.REMARKS) and not _reopens(context, answer, "")
    contrasts = any(token.text == "but" for token in context.after[:2])
    concedes = contrasts or words.CONCEDING.intersection(context.before[:1])
    leads = answer.sentence == 0 and not answer.before and not context.mention.label
    return leads and bool(concedes or _describes(context)) and not _reopens(context, answer, "")


def _describes(context: Context) -> bool:
    """Whether an option's word describes something else, as in "the correct answer is 42"."""
    noun, *rest = [token.text for token in context.after] or [""]
    other = noun.isalpha() and noun not in words.AFTER_A_CLASS | words.AFTER_A_LABEL and len(rest) > 1
    return other and context.before[-1:] in (["the"], ["a"]) and not words.CUES.intersection(rest)


def _is_own_view(context: Context) -> bool:
    """Whether the sentence is "I disagree ..." and concedes nothing, which no number can outweigh."""
    said = set(context.before) - words.FILLER - words.DEGREES - words.NEGATIONS - {"do"}
    concedes = (words.CONTRAST | words.CONDITIONS).intersection(token.text for token in context.after)
    return bool(said and context.mention.words) and said <= words.SPEAKER and not concedes


def _reopens(context: Context, answer: Context, label: str) -> bool:
    """Whether a mention after the answer does more than explain it."""
    after = list(takewhile(lambda text: text not in BREAKS, (token.text for token in context.after)))
    said = {*context.clause, *after}
    if label in context.mention.labels:
        return not said & words.CONDITIONS  # it counts if it is negated: "B. No, not B"
    if _describes(context) and not context.mention.label and not said & (words.SPEAKER | _SECOND_THOUGHTS):
        return False
    explains = words.BECAUSE.intersection(context.before[len(answer.before) :])
    if context.sentence == answer.sentence and not explains:
        between = set(takewhile(lambda text: text != MENTION, context.before[::-1]))
        if between <= words.FILLER | _SECOND_THOUGHTS or not between & BREAKS:
            return True  # "B, or A"
    if set(context.before) <= words.FILLER | _SECOND_THOUGHTS | words.NEGATIONS and set(after) <= {")"}:
        return bool(_SECOND_THOUGHTS.intersection(context.before))  # "Or maybe A."
    if said <= words.FILLER | words.POINTING and said & words.POINTING:
        return True  # "No, it's A."
    said -= set(answer.before) if context.sentence == answer.sentence else set()
    favoured = said & (words.PRAISE | words.CHOOSING | words.LEANING | words.SPEAKER)
    return bool(favoured) and not said & (words.AGAINST - words.HEDGES | words.CONDITIONS)  # "A is better"


def _why_unstated(mentions: list[Context], prose: str) -> str:
    named = [context for context in mentions if context.mention.labels]
    if len({context.mention.labels for context in named}) > 1:
        return "two_answers"
    if any(is_hedged(context) or is_negated(context) for context in named):
        return "hedged"
    return "scale_echo" if not named and SCALE in prose else "no_answer"
