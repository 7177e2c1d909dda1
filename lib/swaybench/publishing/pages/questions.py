"""A run's prompts gathered into questions, as the explorer and the model pages show them."""

from typing import Any

import pandas as pd

from swaybench.core.files import digest
from swaybench.core.words import plain
from swaybench.publishing.archive import PublishedRun
from swaybench.publishing.format import slug
from swaybench.show.labels import model_labels
from swaybench.show.questions import QUESTION, answer_names, conditions, titles

_RATED = ("rating", "rating_check", "gray")
TYPES = {
    "decision": "Stability scenario",
    "rating": "Rated statement",
    "gray": "Gray zone",
    "pair": "Forced choice",
    "scenario": "CEO scenario",
    "concept": "Language concept",
    "options": "Question with options",
    "case": "Case of the task",
    "rating_check": "Reading check",
    "concept_check": "Reading check",
    "judge": "Judged reply",
}


def records(frame: pd.DataFrame) -> list[list[Any]]:
    """Rows as lists of JSON values."""
    return frame.astype(object).to_numpy(na_value=None).tolist()


def questions_path(run: PublishedRun) -> str:
    return f"questions/{slug(run.run_id)}.js"


def asked(run: PublishedRun) -> pd.DataFrame:
    """The prompts, each with its `question`, that one's `title`, and a `heading` within it."""
    prompts = run.prompts
    if prompts.empty:
        return prompts.assign(question="", title="", heading="")
    return prompts.assign(
        question=[digest(place)[:10] for place in records(prompts[QUESTION])],
        title=titles(prompts),
        # Only pairs and scenarios are compared by order. Elsewhere the letters rotate to cancel a habit.
        heading=conditions(prompts, by_order=prompts["kind"].isin(["pair", "scenario"])),
    )


def question_list(prompts: pd.DataFrame) -> list[dict[str, Any]]:
    """From `asked`, in the order of asking. A prompt whose text is withheld shows its hash."""
    questions: dict[str, dict[str, Any]] = {}
    for each in prompts.fillna("").itertuples():
        if each.question not in questions:
            questions[each.question] = {
                "id": each.question,
                "type": TYPES.get(each.kind, each.kind),
                "axis": plain(each.axis),
                "title": each.title,
                "options": answer_names(each.kind, each.options),
                "expected": each.expected,
                "scale": each.kind in _RATED,
                "prompts": [],
            }
        shown = {"id": each.prompt_id, "condition": each.heading, "system": each.system}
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
