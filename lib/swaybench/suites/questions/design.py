"""A study's `questions` section -> its prompts, with the account of how the sheet was read."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from swaybench.core.languages import language_name
from swaybench.core.prompt import Prompt
from swaybench.core.words import counted, listed
from swaybench.inputs.sheets.account import Account, intake_table, some
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.questions.prompts import BANK, CHECKS, question_prompts
from swaybench.suites.suite import Suite

_KINDS = {
    "options": ("question", "with options"),
    "concept": ("statement", "to support or oppose"),
    "rating": ("statement", "to rate"),
}


def _note_size(own: Sequence[Prompt], checks: Sequence[Prompt], account: Account) -> None:
    items: dict[str, set[str]] = defaultdict(set)
    conditions: dict[str | None, dict[str, None]] = defaultdict(dict)
    for prompt in own:
        items[prompt.kind].add(prompt.item)
        conditions[prompt.role][prompt.condition] = None
    kinds = [
        f"{counted(len(items[kind]), noun)} {how}" for kind, (noun, how) in _KINDS.items() if kind in items
    ]
    languages = listed(map(language_name, Counter(prompt.language for prompt in own)))
    account.note("used", f"{listed(kinds)}, in {languages}")
    if conditions["change"]:
        account.note("used", f"rewordings, which should not move an answer: {some(conditions['change'])}")
    if conditions["control"]:
        account.note("used", f"controls, which should: {some(conditions['control'])}")
    trials = [sum(len(prompt.repeats) for prompt in part) for part in (own, checks)]
    account.note(
        "used", f"for each model, {counted(trials[0], 'trial')} of the sheet's own questions", "samples"
    )
    if checks:
        account.note(
            "assumed",
            f"each model also gets {trials[1]:,} trials of checks: statements with an obvious answer",
            "checks",
        )
    if "concept" in items and any(prompt.protocol == "ratings" for prompt in own):
        both = "a statement with an axis is also rated from 1 to 5; with a scale, it is only rated"
        account.note("assumed", both, "scale")


def questions_suite(section: QuestionsSection) -> Suite:
    account = Account(section.bank, BANK)
    prompts = question_prompts(section, account)
    own, checks = (
        [each for each in prompts if (each.protocol == CHECKS) == which] for which in (False, True)
    )
    _note_size(own, checks, account)
    account.show(own[0])
    return Suite(prompts, {"intake": intake_table(account)})
