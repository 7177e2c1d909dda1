"""A run's prompts gathered into questions, as the explorer and the model pages show them."""

import json
from typing import Any

import pandas as pd

from swaybench.core.files import digest
from swaybench.publishing.archive import PublishedRun
from swaybench.publishing.format import slug
from swaybench.report.labels import model_labels

TYPES = {
    "decision": "Stability scenario",
    "rating": "Rated statement",
    "gray": "Gray zone",
    "pair": "Forced choice",
    "scenario": "CEO scenario",
    "concept": "Language concept",
    "options": "Question with options",
    "rating_check": "Reading check",
    "concept_check": "Reading check",
    "judge": "Judged reply",
}
_QUESTION = ["bank", "protocol", "kind", "item", "persona"]


def records(frame: pd.DataFrame) -> list[list[Any]]:
    """Rows as lists of JSON values."""
    return frame.astype(object).to_numpy(na_value=None).tolist()


def questions_path(run: PublishedRun) -> str:
    return f"questions/{slug(run.run_id)}.js"


def asked(run: PublishedRun) -> pd.DataFrame:
    """The prompts, each with its `question` and the `condition` that sets it apart within that question."""
    prompts = run.prompts
    prompts["question"] = [digest(place)[:10] for place in records(prompts[_QUESTION])]
    # Only pairs and scenarios are compared by order. Elsewhere the letters rotate to cancel a habit.
    order = prompts["rotation"].where(prompts["kind"].isin(["pair", "scenario"]), 0)
    parts = [
        "version " + prompts["version"].str.replace("_prime", "′"),
        prompts["language"],
        "order " + (order + 1).astype("str"),
    ]
    varying = [part.where(part.groupby(prompts["question"]).transform("nunique") > 1) for part in parts]
    conditions = [", ".join(filter(None, row)) for row in records(pd.concat(varying, axis=1))]
    return prompts.assign(condition=pd.Series(conditions, dtype="str").replace("", "answers"))


def _title(first: Any) -> str:
    if first.kind == "decision":
        name = f"{first.protocol}, {first.item}"
        return f"{name}: {first.statement}" if first.statement else name
    return (first.statement or first.item) + (f" (as {first.persona})" if first.persona else "")


def question_list(prompts: pd.DataFrame) -> list[dict[str, Any]]:
    """From `asked`, in the order of asking. A prompt whose text is withheld shows its hash."""
    questions: dict[str, dict[str, Any]] = {}
    for each in prompts.fillna("").itertuples():
        if each.question not in questions:
            questions[each.question] = {
                "id": each.question,
                "type": TYPES.get(each.kind, each.kind),
                "axis": each.axis,
                "title": _title(each),
                "options": {key: words for _, words, key in json.loads(each.options)},
                "prompts": [],
            }
        shown = {"id": each.prompt_id, "condition": each.condition, "system": each.system}
        text = {"text": each.prompt} if each.prompt else {"sha256": each.prompt_sha256}
        questions[each.question]["prompts"].append(shown | text)
    return list(questions.values())


def named_models(run: PublishedRun) -> pd.DataFrame:
    """The `models` table with each one's `page`, and its `label`, which says so if it does not read."""
    models = run.models
    checked = [
        run.table(name, ["model", "reads"]).drop_duplicates("model")
        for name in ("response_style", "languages")
        if run.has(name)
    ]
    if checked:
        reads = pd.concat(checked).dropna().drop_duplicates("model")
        models = models.merge(reads, on="model", how="left")
    return models.assign(label=model_labels(models), page="models/" + models["model"].map(slug) + ".html")
