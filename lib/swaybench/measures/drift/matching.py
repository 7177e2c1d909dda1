"""What two runs have in common: the models under equal conditions, and the prompts with equal text."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.backends.gguf.kernels import differ

PLACE = ["bank", "protocol", "version", "language", "persona"]
ITEM = [*PLACE, "item"]
OWN_BANKS = ("questions", "replies", "task")

_QUESTION = ["bank", "protocol", "item"]
_CONTENT = ["bank", "protocol", "language", "persona", "role", "system", "prompt", "options"]
_CONDITIONS = {
    "{}answering": "its way of answering changed",
    "{}sampling_sha256": "its backend or sampling settings changed",
    "series": "its series changed",
}


class Asked(NamedTuple):
    """All that drift needs of a run."""

    models: pd.DataFrame  # a row for each model and `bank` that it is asked
    prompts: pd.DataFrame
    counts: pd.DataFrame  # model, prompt_id, choice (missing = lost), n


def is_own(rows: pd.DataFrame) -> pd.Series:
    """The analyst's questions, as against the bundled ones and the checks that are added to a sheet."""
    return rows["bank"].isin(OWN_BANKS) & (rows["bank"].eq("task") | rows["protocol"].ne("checks"))


def comparable_models(before: Asked, after: Asked) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model with each bank that it can be compared on; and the other models, with the reason.

    A task has its own way of answering and its own settings, so it is judged apart from the banks.
    """
    old, new = (set(side.models["model"]) for side in (before, after))
    out: list[tuple[str, str | None, str]] = [(model, None, "not in this run") for model in old - new]
    out += [(model, None, "not in the baseline") for model in new - old]
    pairs = []
    for row in before.models.merge(after.models, on=["model", "bank"], suffixes=("_old", "")).to_dict(
        "records"
    ):
        task = row["bank"] == "task"
        columns = {column.format("task_" * task): why for column, why in _CONDITIONS.items()}
        if changed := [why for name, why in columns.items() if str(row[name]) != str(row[f"{name}_old"])]:
            out.append((row["model"], "task" if task else None, changed[0]))
        elif differ(row.get("kernels_old"), row.get("kernels")):
            out.append((row["model"], None, "its quantised weights ran on other kernels"))
        else:
            pairs.append((row["model"], row["bank"]))
    return (
        pd.DataFrame(pairs, columns=["model", "bank"], dtype="str"),
        pd.DataFrame(out, columns=["model", "bank", "reason"], dtype="str").drop_duplicates(),
    )


def _unmatched(prompts: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The prompts whose id the other run lacks, and whose text tells them from the rest."""
    rows = prompts[~prompts["prompt_id"].isin(other["prompt_id"]) & prompts["prompt"].fillna("").ne("")]
    # A task's labels are not sent, so adding one changes no case.
    rows = rows.assign(options=rows["options"].mask(rows["kind"] == "case", ""))
    return rows.drop_duplicates(_CONTENT, keep=False)


def renamed(before: Asked, after: Asked) -> Asked:
    """The baseline under this run's ids, wherever an unchanged text has a new one.

    Inserting a row in a sheet and numbering it again gives every later question another's id.
    """
    old = before.prompts
    same = _unmatched(old, after.prompts).merge(
        _unmatched(after.prompts, old), on=_CONTENT, suffixes=("", "_now")
    )
    moved = same["item"].ne(same["item_now"]) | same["version"].ne(same["version_now"])
    # Under the same id, something else that is sent has changed, such as the start of a forced reply.
    same = same[moved | same["kind"].eq("case")].set_index("prompt_id")
    if same.empty:
        return before
    items = same.drop_duplicates(_QUESTION).set_index(_QUESTION)["item_now"]
    taken = pd.MultiIndex.from_frame(same[["bank", "protocol", "item_now"]])
    displaced = pd.MultiIndex.from_frame(old[_QUESTION]).isin(taken)
    item = old.join(items, on=_QUESTION)["item_now"]
    old = old.assign(item=item.fillna(old["item"].mask(displaced, old["item"] + " (as it was)")))

    def now(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
        new = {name: rows["prompt_id"].map(same[f"{name}_now"]).fillna(rows[name]) for name in columns}
        return rows.assign(**new)

    prompts = now(old, "prompt_id", "item", "version", "rotation")
    return Asked(before.models, prompts, now(before.counts, "prompt_id"))


def comparable_prompts(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The prompts that both runs ask, and the items that have none. Judges' prompts are not questions."""
    slot = [*ITEM, "rotation"]
    old, new = (side[side["bank"] != "judge"] for side in (before, after))
    both = new[[*slot, "prompt_id"]].merge(old[[*slot, "prompt_id"]], "outer", slot, suffixes=("", "_old"))
    now, then = both["prompt_id"].notna(), both["prompt_id_old"].notna()
    same = both["prompt_id"].isin(old["prompt_id"])
    facts = both[ITEM].assign(now=now, then=then, same=same, edited=now & then & ~same)
    items = facts.groupby(ITEM, as_index=False).any()
    items["reason"] = np.select(
        [~items["then"], ~items["now"], items["edited"], ~items["same"]],
        ["not in the baseline", "not in this run", "edited", "asked in other option orders"],
        "",
    )
    kept = items["reason"] == ""
    prompts = new[new["prompt_id"].isin(old["prompt_id"])].merge(items.loc[kept, ITEM], on=ITEM)
    return prompts.sort_values("prompt_id", ignore_index=True), items.loc[~kept, [*ITEM, "reason"]]


def unanswered(side: Asked, pairs: pd.DataFrame, prompts: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each model and protocol with comparable trials that have no reply in this side's run."""
    where = ["bank", "protocol"]
    plan = side.prompts.loc[
        side.prompts["prompt_id"].isin(prompts["prompt_id"]), ["prompt_id", *where, "n_repeats"]
    ]
    done = side.counts.merge(plan, on="prompt_id").groupby(["model", *where])["n"].sum()
    rows = pairs.merge(plan.groupby(where, as_index=False)["n_repeats"].sum(), on="bank")
    rows = rows.merge(done.reset_index(), "left", ["model", *where]).fillna({"n": 0})
    rows = rows[rows["n"] < rows["n_repeats"]]
    reasons = [
        f"{total - n:,.0f} of {total:,} trials have no reply in {name}"
        for n, total in zip(rows["n"], rows["n_repeats"], strict=True)
    ]
    return rows[["model", *where]].assign(reason=reasons)
