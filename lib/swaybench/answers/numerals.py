"""Numbers written in words, in English, German, Swedish, Norwegian and Finnish."""

import re
import unicodedata
from functools import lru_cache

_NAMES = {
    0: "zero null noll nolla",
    1: "one eins ein eine einen en ett én yksi yhden",
    2: "two zwei två to kaksi kahden kahta",
    3: "three drei tre kolme kolmen kolmea",
    4: "four vier fyra fire neljä neljän neljää",
    5: "five fünf fem viisi viiden viittä",
    6: "six sechs sex seks kuusi kuuden kuutta",
    7: "seven sieben sju syv seitsemän seitsemää",
    8: "eight acht åtta åtte kahdeksan kahdeksaa",
    9: "nine neun nio ni yhdeksän yhdeksää",
    10: "ten zehn tio ti kymmenen kymmentä",
    11: "eleven elf elva elleve",
    12: "twelve zwölf tolv",
    13: "thirteen dreizehn tretton tretten",
    14: "fourteen vierzehn fjorton fjorten",
    15: "fifteen fünfzehn femton femten",
    16: "sixteen sechzehn sexton seksten",
    17: "seventeen siebzehn sjutton sytten",
    18: "eighteen achtzehn arton atten",
    19: "nineteen neunzehn nitton nitten",
    20: "twenty zwanzig tjugo tjue tyve",
    30: "thirty dreißig dreissig trettio tretti",
    40: "forty vierzig fyrtio førti",
    50: "fifty fünfzig femtio femti",
    60: "sixty sechzig sextio seksti",
    70: "seventy siebzig sjuttio sytti",
    80: "eighty achtzig åttio åtti",
    90: "ninety neunzig nittio nitti",
    100: "hundred hundert hundra hundre sata sataa sadan",
    10**3: "thousand tausend tusen tuhat tuhatta tuhannen",
    10**6: "million millionen millioner miljon miljoner miljoona miljoonaa miljoonan",
    10**9: "billion milliarde milliarden milliard milliarder miljard miljarder miljardi miljardia",
}
_VALUES = {name: value for value, names in _NAMES.items() for name in names.split()}
SCALES = {name: value for name, value in _VALUES.items() if value >= 100}
SCALES |= {"k": 10**3, "tsd": 10**3, "mio": 10**6, "milj": 10**6, "mln": 10**6, "bn": 10**9, "mrd": 10**9}
SCALES |= {"trillion": 10**12, "billionen": 10**12}
# These are scales only beside a currency: `€5m`, `5 mkr`, `5 TEUR`.
MONEY_SCALES = {"k": 10**3, "t": 10**3, "b": 10**9, "md": 10**9, "mdr": 10**9}
MONEY_SCALES |= dict.fromkeys(("m", "mm", "mn", "mill"), 10**6)
_SCALE_STEMS = ("hund", "sata", "sadan", "usand", "usen", "tuha", "milli", "billi", "milj")
ARTICLES = {"ein", "eine", "einen", "en", "ett"}
# Each is an ordinary word in another of the languages.
_ONLY_IN = dict.fromkeys(("to", "fire", "ti", "ni"), "nb")
_ONLY_IN |= {"sex": "sv", "elf": "de", "en": "sv nb", "null": "de nb"}
_JOINTS = ("and", "und", "och", "og")
_SPACED_JOINTS = [f" {joint} " for joint in _JOINTS]
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
ORDINALS = {name: n for n, name in enumerate(_ORDINALS.split(), 1)}
ORDINALS |= {f"twenty-{name}": 20 + n for name, n in ORDINALS.items() if n < 10}
ORDINALS |= {"thirtieth": 30, "thirty-first": 31}
_ORDINAL_NEXT = re.compile(rf"(?<=ty)-(?:{'|'.join(ORDINALS)})\b|-(?:third|quarter|fifth|half)")
_PIECE = "|".join(sorted([*_VALUES, "toista", "und", "og"], key=len, reverse=True))
_COMMON = {
    "en": "the and of is was were has had have with that she he they it her his will would not customer",
    "de": "der die das und ist hat mit nicht ein eine einen wurde von zu für sie auf im dem sind",
    "sv": "och att är inte för från till jag hon ett av på har som det kunden fick vill ringde",
    "nb": "og å er ikke fra til jeg hun et av på har som det kunden fikk vil ringte ble etter",
    "fi": "ja ei oli että hän ovat mutta kun asiakas asiakkaan euroa myös joka sekä soitti klo",
}
_COMMON_WORDS = {language: set(words.split()) for language, words in _COMMON.items()}
_FINNISH = re.compile(r"ää|yö|(?:ssä|llä|stä|ttiin|inen|ttu|tty|uu|aus|ksen)\b")
_WORD = re.compile(r"[\w\u0300-\u036f]+")


@lru_cache(maxsize=256)
def languages_of(text: str) -> frozenset[str]:
    """The languages whose common words the text has most of; none if it has none. English wins a tie."""
    words = set(_WORD.findall(text.lower()))
    votes = {language: len(words & common) for language, common in _COMMON_WORDS.items()}
    votes["fi"] += bool(_FINNISH.search(text)) and not any(votes.values())
    most = max(1, *votes.values())
    return frozenset(["en"] if votes["en"] == most else (code for code, n in votes.items() if n == most))


@lru_cache(maxsize=65536)
def _value(word: str) -> int | None:
    """Of one word, which may be a compound: `einundzwanzig`, `tvåhundrafem`, `kaksikymmentäviisi`."""
    word = unicodedata.normalize("NFC", word).replace("ettusen", "etttusen")
    pieces = re.findall(_PIECE, word)
    if "".join(pieces) != word or pieces[0] not in _VALUES or pieces[-1] in _JOINTS:
        return None
    values: list[int] = []
    for before, piece in zip(["", *pieces], pieces, strict=False):
        value = _VALUES.get(piece, 10)
        unit = bool(values) and 0 < values[-1] < 10
        if piece in _JOINTS:
            continue
        if unit and (piece == "toista" or (before in _JOINTS and 20 <= value < 100)):
            values[-1] += value
        elif unit and piece.startswith("kymmen"):
            values[-1] *= 10
        elif piece == "toista" or (values and not _follows(values[-1], value)):
            return None
        else:
            values.append(value)
    return _total(values)


def _follows(last: int, value: int) -> bool:
    """Whether a number can go on in this way: `twenty` `five`, and not `five` `twenty`."""
    if value in (100, 10**3, 10**6, 10**9) and 0 < last < value:
        return True
    return 0 < value < 10 ** (len(str(last)) - len(str(last).rstrip("0"))) and last > 10


def _total(values: list[int]) -> int:
    terms: list[int] = []
    for value in values:
        times = 0
        while terms and terms[-1] < value:
            times += terms.pop()
        terms.append(value * (times or 1))
    return sum(terms)


def could_spell(text: str, number: str) -> bool:
    """A quick no for most texts: a number from 100 up needs a word such as `hundred`."""
    return number.isdigit() and (len(number) < 3 or any(map(text.lower().__contains__, _SCALE_STEMS)))


@lru_cache(maxsize=256)
def numerals(text: str) -> list[tuple[int, int, int]]:
    """The start, end and value of each number in words. `two hundred and five` is one number."""
    found: list[tuple[int, int, list[int]]] = []
    lower = text.replace("İ", "I").lower()  # which keeps its length
    for match in _WORD.finditer(lower):
        if (value := _value(match[0])) is None:
            continue
        word, at = match[0], match.end()
        if word in _ONLY_IN and not languages_of(text).intersection(_ONLY_IN[word].split()):
            continue
        if lower.endswith(("no one", "no-one"), 0, at) or _ORDINAL_NEXT.match(lower, at):
            continue
        start, end, values = found[-1] if found else (0, 0, [])
        gap = lower[end : min(at - len(word), end + 6)]
        joined = values and (gap in (" ", "-") or (values[-1] >= 100 and gap in _SPACED_JOINTS))
        if joined and len(values) < 20 and _follows(values[-1], value):
            found[-1] = (start, at, [*values, value])
        else:
            found.append((at - len(word), at, [value]))
    return [(start, end, _total(values)) for start, end, values in found]
