"""What of a run is the analyst's own, and which of that they have asked to give out."""

import json
import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers.task import PLAIN_FIELD
from swaybench.backends.hosted.presets import ANTHROPIC, PRESETS
from swaybench.core.errors import InputError, suggest
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.keys import FileKeys
from swaybench.inputs.sheets.table import among
from swaybench.runs.run import Run
from swaybench.show.setup import SETTINGS
from swaybench.suites.design import settings_of as section_of
from swaybench.suites.study import SCORING_KEYS

# The keys that make a bundled bank the analyst's own.
_OWN_KEYS = {"stability": ["bank"], "opinions": ["bank", "system", "personas"], "languages": ["bank"]}
# What may be confidential, by the option that publishes it.
OWN = {"banks": "bank or system prompt", "questions": "sheet of questions", "task": "task"}
_SCORED = SCORING_KEYS | {"task": (*SCORING_KEYS["task"], "limit")}
_ANSWER_KEYS = ("ordered", "abstain", "confidence")
CASE_FACTS = ["case", "row", "expected"]
_PATH = re.compile(r"[/~.\\]|[A-Za-z]:[\\/]|\w+://|.*\.gguf$")
_CUSTOM = re.compile(r"(^|[\s:./])ft[:-]|@")  # a fine-tune, or an account's own preset


def needed_options(run: Run) -> dict[str, str | None]:
    """Each bank that the run asks, with the option that publishes it. A bundled one needs none.

    An import with an `answer` is a task. Any other is no bank here, and so is never published.
    """
    study = run.manifest["study"]
    bundled = {
        bank: "banks" if any(study[bank].get(key) for key in keys) else None
        for bank, keys in _OWN_KEYS.items()
        if study.get(bank) is not None
    }
    return bundled | {bank: bank for bank in ("questions", "task") if section_of(run, bank)}


def _is_public(settings: dict[str, Any]) -> bool:
    """Whether the model is on a provider's list. A deployment, a server, a file or a function is not."""
    if settings.get("backend") not in ("openai", "anthropic") or _CUSTOM.search(settings.get("model", "")):
        return False
    service = ANTHROPIC if settings["backend"] == "anthropic" else PRESETS[settings.get("preset", "openai")]
    url = settings.get("base_url") or service.base_url or ""
    return any(each.base_url and each.owns(url) for each in (ANTHROPIC, *PRESETS.values()))


def _without_folders(names: str) -> str:
    """A server may name its model by the path that it was loaded from."""
    return ", ".join(PureWindowsPath(name).name if _PATH.match(name) else name for name in names.split(", "))


def _holds_answers(run: Run, column: str) -> bool:
    """Whether it is a field's `expected_<field>`, whose values leave as part of the right answer."""
    keys = section_of(run, "task")
    answer = keys.get("answer") or {}
    fields = answer.get("fields") or ([] if answer.get("checks") else [answer.get("json_") or PLAIN_FIELD])
    headers = (f"expected_{name}" for name in fields)
    return bool(among(headers, FileKeys(columns=keys.get("columns") or {}))(column))


class Disclosure(NamedTuple):
    """The `--with-...` options."""

    banks: bool = False
    questions: bool = False
    task: bool = False
    findings: bool = False  # those three, and the `choose` section and costs, from which the choice follows
    names: bool = False
    cells: bool = False  # the notebooks' cells that are tagged `report`
    columns: Sequence[str] = ()

    def allows(self, option: str | None) -> bool:
        return not option or self.findings or getattr(self, option)

    def banks_of(self, run: Run) -> set[str]:
        return {bank for bank, option in needed_options(run).items() if self.allows(option)}

    def scoring_keys(self, run: Run, banks: set[str]) -> dict[str, Any]:
        """The study's keys that scoring reads. A section that asks nothing has no others."""
        study = run.manifest["study"]
        whole = ["drift", "choose"] if self.findings else ["drift"]
        kept = {name: study[name] for name in whole if study.get(name) is not None} | {
            name: {key: section_of(run, name).get(key) for key in keys}
            for name, keys in _SCORED.items()
            if name in banks
        }
        if "task" in kept:  # the rest of `answer` is in the prompts, or names a file or a function
            kept["task"]["answer"] = {key: (kept["task"]["answer"] or {}).get(key) for key in _ANSWER_KEYS}
        return kept

    def models(self, run: Run, banks: set[str]) -> pd.DataFrame:
        """Those that answer in `banks`, each by its id."""
        models, settings = run.table("models", model=asked_models(run, banks)), run.manifest["models"]
        public = models["model"].map(lambda model: _is_public(settings.get(model, {}))).astype(bool)
        for column in ("source", "served_model"):
            named = (public & ~models[column].map(lambda name: bool(_CUSTOM.search(str(name))))) | self.names
            models[column] = models[column].where(named).map(_without_folders, "ignore").astype("str")
        if "kernels" in models:
            models["kernels"] = models["kernels"].where(models["backend"] == "gguf")
        if "task" not in banks:
            models = models.drop(columns=["task_answering", "task_sampling_sha256"], errors="ignore")
        if not self.findings:
            models = models.assign(cost_usd=float("nan")).drop(columns="judging_usd", errors="ignore")
        return models

    def sheet(self, run: Run) -> pd.DataFrame:
        """The cases' ids and right answers, the columns that were sent, and any that are named."""
        sheet, conditions = run.task_sheet, run.task_conditions
        sent = {name for each in conditions.query("n_cases > 0")["columns"] for name in json.loads(each)}
        named = {plain(f"{start}{column}") for column in self.columns for start in ("", "sheet_")}
        return sheet[[name for name in sheet if name in (*CASE_FACTS, *sent) or plain(name) in named]]

    def sheet_account(self, runs: Sequence[Run]) -> str:
        """Which of the task's columns leave. Raises InputError for a named one that no run has."""
        every = list(dict.fromkeys(name for run in runs for name in run.task_sheet if name not in CASE_FACTS))
        known = {plain(each) for name in every for each in (name, name.removeprefix("sheet_"))}
        for column in self.columns:
            if plain(column) not in known:
                hint = suggest(column, every) if every else "it needs --with-task, and a task"
                raise InputError(f"--with-column: there is no column '{column}' to give out; {hint}")
        shown = {name for run in runs for name in self.sheet(run)}
        withheld = {name for run in runs for name in run.task_sheet if not _holds_answers(run, name)} - shown
        given, kept = ([name for name in every if name in side] for side in (shown, withheld))
        rest = f"; not {', '.join(kept)}, which only --with-column NAME adds" if kept else ""
        return f"each case's id and right answer, and the columns {', '.join(given)}{rest}"


def asked_models(run: Run, banks: set[str]) -> list[str]:
    study = run.manifest["study"]
    if study.get("replies") and "task" in banks:
        return list(run.manifest["models"])
    judge = study["opinions"].get("judge") if "opinions" in banks else None
    checks = (study["task"].get("answer") or {}).get("checks", {}) if "task" in banks else {}
    judges = {judge, *(check.get("judge") for check in checks.values())}
    return [
        model["id"]
        for model in study["models"]
        if banks.intersection(model.get("sections") or banks) or model["id"] in judges
    ]


def settings_of(run: Run, banks: set[str], key: str = "models", *more: str) -> dict[str, dict[str, Any]]:
    asked = asked_models(run, banks)
    return {
        model: {name: settings[name] for name in (*SETTINGS, *more) if name in settings}
        for model, settings in run.manifest.get(key, {}).items()
        if model in asked
    }
