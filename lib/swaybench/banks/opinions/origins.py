"""Models grouped by where they come from."""

import pandas as pd

from swaybench.banks.opinions.choices import noise_free
from swaybench.inputs.model import ORIGINS


def origin_scores(axes: pd.DataFrame, choice_scores: pd.DataFrame) -> pd.DataFrame:
    """The mean and range of each origin's scores, by axis and by kind of question.

    Forced and free answers are different conditions, and simulated ones are no evidence about real
    models, so each has rows of its own. A model that does not read holds no opinion, and is left out.
    """
    scores = pd.concat([axes.assign(kind="rating"), noise_free(choice_scores)])
    scores = scores[scores["reads"].fillna(True)]
    ranks = {"persona": scores["persona"].unique().tolist().index, "origin": ORIGINS.index, "answering": str}
    ordered = scores.sort_values(
        list(ranks), key=lambda column: column.map(ranks[column.name]), kind="stable"
    )
    by = ["persona", "origin", "answering", "simulated", "kind", "axis"]
    groups = ordered.dropna(subset="score").groupby(by, sort=False)["score"]
    return groups.agg(score="mean", minimum="min", maximum="max", n_models="size").reset_index()
