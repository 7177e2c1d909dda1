"""The words around a sheet's questions in each language: the role, the instructions and the scale."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from swaybench.core.errors import suggest
from swaybench.core.files import read_text
from swaybench.core.languages import language_name
from swaybench.core.prompt import POSITIONS
from swaybench.inputs.sheets.account import Account, some
from swaybench.inputs.sheets.options import Options, scale_options, scale_shown
from swaybench.inputs.sheets.rows import Question
from swaybench.suites.languages.keys import bank_codes
from swaybench.suites.languages.prompts import Frame, Language, load_language
from swaybench.suites.questions.keys import QuestionsSection

FIVE_POINTS = tuple(f"rating_{n}" for n in range(1, 6))
MAX_SYSTEM_MB = 1


class Setting(NamedTuple):
    """How the questions of one language are put."""

    language: Language
    of_checks: Language  # without the study's own stem and instruction, which are for its statements
    scale: Options  # the declared one, if any


def _each(given: Any, codes: Sequence[str], key: str, account: Account) -> dict[str, Any]:
    """A key's value in each language that has one."""
    if not isinstance(given, dict):
        return {} if given is None else dict.fromkeys(codes, given)
    if unused := [code for code in given if code not in codes]:
        if len(unused) == len(given):
            raise account.refusal(
                f"`{key}` is given for {some(unused)}, and the questions are in {', '.join(codes)}; "
                "give one, or one for each of these languages"
            )
        account.note("ignored", f"`{key}` for {some(unused)}, since no question is asked in it", key)
    return {code: given[code] for code in codes if code in given}


def _systems(section: QuestionsSection, codes: Sequence[str], account: Account) -> dict[str, str]:
    files = _each(section.system_file, codes, "system_file", account)
    read = {
        code: read_text(path, MAX_SYSTEM_MB).replace("\r\n", "\n").strip() for code, path in files.items()
    }
    for code in [code for code in read if not read[code]]:
        raise account.refusal(f"`system_file`: {files[code]} is empty")
    systems = read or _each(section.system, codes, "system", account)
    if any(code not in systems and "role" not in section.frames.get(code, {}) for code in codes):
        account.note("assumed", "the system prompt casts the model as a company's adviser", "system")
    return systems


def _scales(section: QuestionsSection, codes: Sequence[str], account: Account) -> dict[str, Options]:
    scales = {
        code: scale_options(each) for code, each in _each(section.scale, codes, "scale", account).items()
    }
    if scales and (len(scales) < len(codes) or len(set(map(len, scales.values()))) > 1):
        raise account.refusal(f"`scale` needs the same number of labels in each of {', '.join(codes)}")
    for scale in dict.fromkeys(scales.values()):
        account.note("used", f"the scale {some(scale_shown(scale), len(scale), quote='')}", "scale")
    if len(scales) > 1 and not isinstance(section.scale, dict):
        account.note("assumed", "the scale keeps its words in every language; give one for each", "scale")
    return scales


def _needed(questions: Sequence[Question], scaled: bool, first: bool) -> list[str]:
    """The frame's texts that these questions use."""
    keys = ["role", "answer"]
    if any(not each.options for each in questions):
        keys += ["rate", "statement"] if scaled else ["instruction", "statement", *POSITIONS]
    if any(each.options for each in questions):
        keys += ["choose"]
    rated = first and not scaled and any(each.axis for each in questions)
    return [*keys, "rate", *FIVE_POINTS] if rated else keys


def settings_of(section: QuestionsSection, questions: Sequence[Question], account: Account) -> list[Setting]:
    """Each language's frame: the bundled one under the study's changes, or else the study's own."""
    codes = list(questions[0].wordings)
    systems, scales = _systems(section, codes, account), _scales(section, codes, account)
    settings, problems = [], []
    for code in codes:
        given = {key.lower(): text for key, text in section.frames.get(code, {}).items()}
        given |= {"role": systems[code]} if code in systems else {}
        problems += [
            f"`frames.{code}`: unknown key '{key}'; {suggest(key, list(Frame.model_fields))}"
            for key in given
            if key not in Frame.model_fields
        ]
        if code in bank_codes(None):
            language = load_language(code)
        else:
            language = load_language("en").model_copy(update={"code": code, "checks": {}})
            missing = [key for key in _needed(questions, bool(scales), code == codes[0]) if key not in given]
            texts = "; ".join(f'{key}: "{getattr(language.frame, key)}"' for key in missing)
            cure = f"translate these under `frames: {{{code}: ...}}` in the study: {texts}"
            if missing and scales:
                account.note("warning", f"{language_name(code)} gets English instructions; {cure}", "frames")
            elif missing:
                problems.append(
                    f"swaybench has no instructions in '{code}'. Leave it out with `languages:`, or {cure}"
                )
        if "statement" in given and not scales and language.checks and section.checks:
            stem = f"'{given['statement']}' also opens the checks; with `scale` it opens your statements only"
            account.note("warning", stem, "scale")
        general = {key: text for key, text in given.items() if not scales or key not in ("statement", "rate")}
        own, of_checks = (
            language.model_copy(update={"frame": language.frame.model_copy(update=each)})
            for each in (given, general)
        )
        if own.frame.repeats_a_position:
            problems.append(f"`frames.{code}`: support, oppose and neither need different words")
        settings.append(Setting(own, of_checks, scales.get(code, ())))
    if problems:
        raise account.refusal(*problems)
    return settings
