"""How a model, or a row, is named wherever a result is shown."""

import pandas as pd


def marked(names: pd.Series, table: pd.DataFrame) -> pd.Series:
    """Each name with what a reader must not miss of its row: `smol (simulated, forced)`."""
    facts = table.reindex(columns=["simulated", "answering"])
    simulated, forced = facts["simulated"].isin([True]), facts["answering"].isin(["forced"])
    notes = pd.Series("", table.index, dtype="str").mask(simulated, " (simulated)").mask(forced, " (forced)")
    return names.astype("str") + notes.mask(simulated & forced, " (simulated, forced)")


def model_labels(table: pd.DataFrame) -> pd.Series:
    return marked(table["model"], table)


def with_prompt(names: pd.Series, prompt_names: pd.Series) -> pd.Series:
    """Each subject's name. The task's prompt is named only where there are several to tell apart."""
    prompts = prompt_names.fillna("")
    several = prompts[prompts != ""].nunique() > 1
    return names + (" with the prompt “" + prompts + "”").where(several & (prompts != ""), "")


def subject_labels(table: pd.DataFrame) -> pd.Series:
    names = model_labels(table)
    return with_prompt(names, table["prompt_name"]) if "prompt_name" in table else names


def telling_apart(rows: pd.DataFrame, chosen: list[str], columns: list[str]) -> list[str]:
    """What names a row: those `chosen`, and from the left each of `columns` that tells more rows apart."""
    for name in columns:
        if name not in chosen and (alike := rows.duplicated(chosen).sum()):
            chosen = chosen + [name] * bool(rows.duplicated([*chosen, name]).sum() < alike)
    return chosen
