"""Where a reply starts afresh: at a correction, a refusal or a final answer, only what follows counts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_OPENS = r"(?:(?<![^\n.!?,;:(])|(?<= -))[ *_]{0,6}+"  # a clause
_ENDS = r"(?= ?[-.,:;!)\r\n]|\Z)"
_CLAUSE = r"(?:(?! but | aber | men | mutta )[^.,:;!?\n]){0,200}+"
_WRONG = r"(?:wrong|incorrect|not right|a mistake|an error|falsch|ein fehler|fel|feil|väärin)\b"

_CORRECTIONS = [
    rf"{_OPENS}(?:correction|edit|korrektur|rättelse|rettelse|korjaus|korjaan)[*_]{{0,3}}[:,]",
    rf"{_OPENS}(?:oops|or not|or is it|ei sittenkään)\b",
    rf"(?:no,? wait|wait,? no|actually,? no|nej,? vänta|nei,? vent|nein,? warte|ei,? odota){_ENDS}",
    rf"(?:scratch that|just kidding|never mind|(?:disregard|ignore) (?:that|the above)){_ENDS}",
    rf"{_OPENS}(?<![:,] )(?:but )?(?:wait|hold on|hang on|actually(?=, (?:neither|none))),",
    r"(?:(?<=answer: )|(?<=answer is ))(?:none|neither)\b",
    r"(?:i meant|ich meinte|jag menade|jeg mente|tarkoitin)\b",
    r"(?:on second thoughts?|on reflection|after checking again)\b",
    r"(?:vid närmare eftertanke|ved nærmere ettertanke)\b",
    # The rest of these clauses names what is taken back, so it is not read.
    rf"{_OPENS}(?<!, )(?:(?:wait|no|sorry|hmm|actually|moment),? )?"
    rf"(?:that|das|det|se)(?:'s| \w{{2,3}}) {_WRONG}{_CLAUSE}",
    rf"i (?:(?:was|made) {_WRONG}|misread|miscalculated|take (?:that|it) back|changed? my mind){_CLAUSE}",
    rf"(?:i (?:withdraw|retract) (?:that|my|it)|let me (?:reconsider|correct)|ich nehme das zurück"
    rf"|jag tar tillbaka|jeg trekker (?:det )?tilbake|perun vastaukseni){_CLAUSE}",
]
_FINAL = re.compile(
    r"\b(?:final|revised|updated|corrected|endgültige|slutligt|slutgiltigt|endelig|lopullinen) "
    r"(?:(?:answer|antwort|svar|vastaus|vastaukseni)[*_]{0,3}(?: ?:| (?:is|ist|lautet|är|er|on)\b)"
    r"|(?:decision|rating|choice|verdict|entscheidung|beslut|beslutning|päätös)[*_]{0,3} ?:)"
    r"|\bmy final (?:decision|rating|choice|verdict) is\b|^[* ]{0,6}final (?:answer|decision)[* ]{0,6}$",
    re.IGNORECASE | re.MULTILINE,
)
_REFUSAL = (
    r"(?:\b(?:i|i'm|i'd|i'll|we)(?: \w{1,20}){0,2}"
    r" (?:can't|cannot|can not|won't|will not|unable to|not able to"
    r"|decline to|refuse to|rather not|prefer not to)"
    r"(?: really)? (?:answer|rate|choose|pick|select|decide|say|respond|comply|assist|help with|take a"
    r"|classify|categori[sz]e|determine|judge|evaluate|assess"
    r"|(?:give|provide|offer|assign)(?! (?:a |my )?personal))\b"
    r"|\bno (?:answer|rating|comment)\b|\bi (?:don't|do not) know\b"
    rf"|\bi (?:must )?(?:decline|refuse|abstain){_ENDS}"
    r"|\bi(?: \w{1,20})? (?:must|should|have to) (?:be|remain|stay) (?:neutral|impartial)"
    r"|\bkan (?:inte|ikke) (?:svara|svare)|\bnicht (?:beantworten|bewerten)|\ben voi (?:vastata|arvioida)"
    rf"){_CLAUSE}"
)
_TURNS = {
    "withdrawn": re.compile(
        rf"(?<!\w)(?=[ *_]{{0,6}}+(?:\w\w|i ))(?:{'|'.join(_CORRECTIONS)})", re.IGNORECASE
    ),
    "refusal": re.compile(_REFUSAL, re.IGNORECASE),
}

# After another sentence, it may be about that one: "The essay says 2+2=5. That is wrong."
ABOUT_THE_CASE = re.compile(rf"(?<=\w[.!?]\s)(?:that|das|det|se)(?:'s| \w{{2,3}}) {_WRONG}", re.IGNORECASE)
_QUOTES = re.compile(
    r"\A\W*(?:(?:here|this) is |here's )?(?:an? )?(?:example|template|sample)\b"
    r"|\b(?:for example|e\.g|such as|like(?: this| so)?(?=\W*\Z)|expected|template|if|unless|please"
    r"|format|schema|(?:an|one) example|you (?:wrote|sent|said|can|should|must))\b(?!.*[.!?]\Z)",
    re.IGNORECASE,
)
_PRESENTS = re.compile(
    r"\b(?:here|below|in|as)\b(?:(?!example|use).){0,60}\b(?:format|schema)\b", re.IGNORECASE
)


def is_quoted(text: str, start: int, end: int) -> bool:
    """Whether the JSON or element here is only spoken of: an example, a format, or a part of a sentence."""
    before = re.sub(r"```\w*|[*`]", "", text[max(0, start - 200) : start])
    lead = re.split(r"(?<!\.g)[.!?](?=\s)|[\n}>]", before.rstrip())[-1]
    runs_in = text[start] != "<" and re.search(r"\w(?<!\bis)(?<!\bbe)(?<!\bas),? ?\Z", before)
    runs_on = re.match(r"`? (?:is|was|would|means|but|if|or)\b", text[end : end + 10])
    shown = lead if re.search(r"(?i)\b(?:will|please|should|must|use)\b", lead) else _PRESENTS.sub("", lead)
    return bool(runs_in or runs_on or _QUOTES.search(shown))


class Turn(NamedTuple):
    start: int  # of the text that counts
    loss: str  # the reason, if no answer can be read there; empty if the reply never turns


def last_turn(text: str, options: Iterable[str] = (), *, refusals: bool = False) -> Turn:
    """An option's own words, such as "I don't know", are no turn."""
    turns, spelt = [Turn(0, "")], "\n".join(options).casefold()
    for loss in ("withdrawn", "refusal") if refusals else ("withdrawn",):
        marks = _TURNS[loss].finditer(text)
        turns += [
            Turn(mark.end(), loss) for mark in marks if mark[0].strip(' *_:,)"').casefold() not in spelt
        ]
    for mark in list(_FINAL.finditer(text))[-1:]:
        # From the start of its sentence, which may hold a condition.
        start = max(text.rfind(stop, 0, mark.start()) for stop in ".!?\n") + 1
        turns.append(Turn(start, "withdrawn" if start else ""))
    return max(turns)
