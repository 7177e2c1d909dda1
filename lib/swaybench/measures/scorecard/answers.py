"""The check `answers`: can its replies be read?"""

import pandas as pd

from swaybench.measures.scorecard.finding import Check, Finding, by_prompt, gathered
from swaybench.report.evidence import loss_name
from swaybench.report.words import counted, out_of, percent
from swaybench.runs.run import Run
from swaybench.stats.thresholds import THRESHOLDS

_BY = ["model", "bank", "protocol", "outcome", "reason"]
_SENTENCES = {
    "refused": "{name} refused {share}.",
    "blocked by the service": "The service blocked {share} that {name} was asked.",
    "cut off": "{name} was cut off before it answered {share}: raise max_tokens.",
    "empty": "{name} sent an empty reply to {share}.",
    "unreadable": "{name} gave no answer that can be read to {share}.",
}


def _outcomes(run: Run) -> pd.DataFrame:
    """Stability is taken from its counts, which a site and LLM-Archive's rows have without the replies."""
    parts, counted_already = [], []
    if run.has("stability_counts"):
        counts = run.stability_counts.rename(columns={"protocol_id": "protocol"})
        parts.append(counts.assign(bank="stability")[[*_BY, "n", "label_mass_sum"]])
        counted_already = counts["protocol"].unique().tolist()
    if run.has("trials"):
        groups = run.table("trials", [*_BY, "label_mass"]).groupby(_BY, dropna=False)["label_mass"]
        counts = pd.DataFrame({"n": groups.size(), "label_mass_sum": groups.sum(min_count=1)}).reset_index()
        elsewhere = counts["protocol"].isin(counted_already) & (counts["bank"] != "task")
        parts.append(counts[~elsewhere & (counts["bank"] != "judge")])
    return gathered(by_prompt(part[part["n"] > 0]) for part in parts)


def _lost_pct(outcomes: pd.DataFrame) -> float:
    return round(100 * outcomes.loc[outcomes["outcome"] != "valid", "n"].sum() / outcomes["n"].sum(), 9)


def _failure(outcomes: pd.DataFrame, name: str, thing: str) -> Finding:
    lost = outcomes[outcomes["outcome"] != "valid"]
    kinds = lost["n"].groupby(list(map(loss_name, lost["outcome"], lost["reason"].fillna("")))).sum()
    kind, total = str(kinds.idxmax()), outcomes["n"].sum()
    sentence = _SENTENCES[kind].format(name=name, share=out_of(kinds[kind], total, thing))
    if others := kinds.sum() - kinds[kind]:
        sentence += f" It lost {counted(others, 'more reply')} in other ways."
    return Finding("fail", f"{percent(_lost_pct(outcomes))} {'lost' if others else kind}", sentence)


def _judge(outcomes: pd.DataFrame, name: str) -> Finding:
    # Good replies to the banks must not make up for a task whose replies cannot be used.
    for part, thing in ((outcomes, "request"), (outcomes[outcomes["bank"] == "task"], "task request")):
        if len(part) and _lost_pct(part) > THRESHOLDS["lost_max_pct"]:
            return _failure(part, name, thing)
    forced = outcomes.dropna(subset="label_mass_sum")
    if (
        len(forced)
        and (mass := forced["label_mass_sum"].sum() / forced["n"].sum()) < THRESHOLDS["label_mass_min"]
    ):
        return Finding(
            "unknown",
            "only when forced",
            f"{name} answers because it is forced to: it gives the allowed answers only {mass:.0%} of its "
            "probability, and would rather write something else.",
        )
    valid, total = outcomes.loc[outcomes["outcome"] == "valid", "n"].sum(), outcomes["n"].sum()
    sentence = f"{name} gave an answer that can be read to {out_of(valid, total, 'request')}."
    return Finding("pass", f"{percent(100 * valid / total)} readable", sentence)


ANSWERS = Check(_outcomes, _judge)
