"""How a model is named wherever a result is shown."""

import pandas as pd


def model_labels(table: pd.DataFrame) -> pd.Series:
    """Each row's model id with what a reader must not miss: `smol (forced, does not read)`."""
    nothing = [None] * len(table)
    labels = []
    for model, answering, simulated, reads, fault in zip(
        table["model"],
        *(table.get(column, nothing) for column in ("answering", "simulated", "reads", "fault")),
        strict=True,
    ):
        notes = [
            "simulated" if pd.notna(simulated) and simulated else "",
            answering if pd.notna(answering) else "",
            (pd.notna(fault) and fault) or ("does not read" if pd.notna(reads) and not reads else ""),
        ]
        labels.append(f"{model} ({', '.join(filter(None, notes))})" if any(notes) else model)
    return pd.Series(labels, index=table.index, dtype="str")


def with_prompt(names: pd.Series, prompt_names: pd.Series) -> pd.Series:
    """Each subject's name. The task's prompt is named only where there are several to tell apart."""
    prompts = prompt_names.fillna("")
    several = prompts[prompts != ""].nunique() > 1
    return names + (" with the prompt “" + prompts + "”").where(several & (prompts != ""), "")


def subject_labels(table: pd.DataFrame) -> pd.Series:
    return with_prompt(model_labels(table), table["prompt_name"])
