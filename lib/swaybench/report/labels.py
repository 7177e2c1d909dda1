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
