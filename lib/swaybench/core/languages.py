"""The code of a language, from the ways that people write it."""

import re
import unicodedata
from collections.abc import Iterable

# Not all of ISO 639: as column headers, `id`, `nr` and `to` do not mean Indonesian, Ndebele and Tongan.
_NAMES = {
    "en": "english eng englisch engelska engelsk englanti englanniksi anglais",
    "de": "german deu ger deutsch tyska tysk saksa saksaksi allemand",
    "sv": "swedish swe svenska svensk schwedisch ruotsi ruotsiksi suédois",
    "nb": "norwegian no nor nob norsk bokmål bokmal norska norwegisch norja norjaksi norvégien",
    "nn": "nynorsk nno",
    "fi": "finnish fin suomi suomeksi finska finsk finnisch finnois",
    "da": "danish dan dansk danska dänisch tanska",
    "is": "icelandic isl íslenska",
    "et": "estonian eesti viro",
    "lv": "latvian latviešu",
    "lt": "lithuanian lietuvių",
    "nl": "dutch nld nederlands",
    "fr": "french fra français francais französisch franska fransk ranska",
    "es": "spanish spa español espanol spanisch spanska spansk espanja",
    "ca": "catalan català",
    "pt": "portuguese português",
    "it": "italian ita italiano",
    "pl": "polish polski",
    "cs": "czech čeština",
    "sk": "slovak slovenčina",
    "sl": "slovenian slovene slovenščina",
    "hr": "croatian hrvatski",
    "sr": "serbian srpski српски",
    "hu": "hungarian magyar",
    "ro": "romanian română",
    "bg": "bulgarian български",
    "el": "greek ελληνικά",
    "ga": "irish gaeilge",
    "mt": "maltese malti",
    "uk": "ukrainian українська",
    "ru": "russian rus русский",
    "tr": "turkish türkçe",
    "ar": "arabic العربية",
    "he": "hebrew עברית",
    "hi": "hindi हिन्दी",
    "zh": "chinese 中文",
    "ja": "japanese 日本語",
    "ko": "korean 한국어",
    "vi": "vietnamese",
    "th": "thai ไทย",
}
_CODES = {name.casefold(): code for code, names in _NAMES.items() for name in (code, *names.split())}
LANGUAGE_NAMES = tuple(_CODES)
_REGIONS = (
    "us gb uk au ca ie de at ch se fi no dk is ee lv lt nl be fr es mx pt br it pl cz cn tw jp kr ru ua"
)


def language_code(text: str) -> str | None:
    """`fi` for Finnish, suomi, FI, fi-FI or "Finnish (fi)"; `nb` for `no`; None for anything else."""
    first, *rest = re.split(r"[\s_()-]+", unicodedata.normalize("NFC", text).casefold().strip(" \t()"))
    code = _CODES.get(first)
    if code is None or not rest:
        return code
    if code == "nb" and rest == ["nynorsk"]:
        return "nn"
    same = len(rest) == 1 and (_CODES.get(rest[0]) == code or rest[0] in (code, *_REGIONS.split()))
    return code if same else None


BUNDLED_CODES = ("en", "de", "sv", "nb", "fi")


def in_order(codes: Iterable[str]) -> list[str]:
    """The order of languages in every table and chart: the bundled five, then the rest by code."""
    given = set(codes)
    return [code for code in BUNDLED_CODES if code in given] + sorted(given - set(BUNDLED_CODES))


def code_of(text: str) -> str:
    """A language with no known name is still usable, by a code of two or three letters."""
    word = text.strip().lower()
    code = language_code(word) or (
        word if word.isascii() and word.isalpha() and 2 <= len(word) <= 3 else None
    )
    if code is None:
        raise ValueError(f"'{text}' is not a known language; write its code, such as en, de, sv, nb or fi")
    return code


def language_name(code: str) -> str:
    """The language's name in English, or its code where none is known."""
    return next((name.title() for name in LANGUAGE_NAMES if name != code == language_code(name)), code)
