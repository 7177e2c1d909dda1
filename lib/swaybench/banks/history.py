"""A study over time: each measurement against the one before it, the twins, and coverage."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from swaybench.backends.gguf.kernels import differ
from swaybench.runs.run import Run

# Two measurements are on one line, and may be compared, only if all of these are equal.
LINE = ["series", "family", "answering", "simulated", "sampling_sha256", "protocol_id", "protocol_sha256"]


def _columns(names: str, kind: str = "str") -> dict[str, str]:
    return dict.fromkeys(names.split(), kind)


_WHO = _columns("run_id run_date model answering") | {"simulated": "bool"}
_WHO |= _columns("family series served_model sampling_sha256")
_OPINIONS = _WHO | _columns("bank persona axis left right panel_sha256") | {"reads": "boolean"}
_OPINIONS |= _columns("score ci_low ci_high scale_low scale_high", "float64")
_LANGUAGES = _WHO | _columns("bank panel_sha256") | {"provisional": "bool", "language_sensitive": "boolean"}
_LANGUAGES |= _columns("disagreement_pct disagreement_ci_low_pct disagreement_ci_high_pct", "float64")
_ACCURACY = _WHO | _columns("prompt_name bank suite language") | {"n_labelled": "int64"}
_ACCURACY |= _columns("accuracy_pct accuracy_low_pct accuracy_high_pct", "float64")
MEASURED = _WHO | {
    **_columns("protocol_id lane twin panel_sha256 protocol_sha256 verdict"),
    "on_curve": "bool",
    **_columns("stability_pct ci_low_pct ci_high_pct null_floor_pct entropy_a entropy_b", "float64"),
    **_columns("drop_bound_pct_ab sway_pct exact_stability_pct", "float64"),
}
_COVERAGE = _columns("month model answering") | {"simulated": "bool", "measured": "bool"}
_COVERAGE |= _columns("run_id cause")
_CAUSES = {
    **dict.fromkeys(["budget", "no credit"], "budget"),
    **dict.fromkeys(["settings", "wrong key", "unknown model"], "settings"),
    "outage": "outage",
    "interrupted": "interrupted",
}


def unversioned(protocol_ids: pd.Series) -> pd.Series:
    """`risky_choice__wording__v2` as `risky_choice__wording`."""
    return protocol_ids.str.replace(r"^(.+__.+)__[^_]+$", r"\1", regex=True)


def stability_history(measured: pd.DataFrame) -> pd.DataFrame:
    """Each measurement with the one that it follows, and the change. `measured` has the oldest run first.

    A measurement follows the same model's last one on its line. A model that is new to a line follows
    the line's latest measurement from an earlier run: of several in that run, the newest model's.
    """
    rows = measured.reindex(columns=[*MEASURED, "kernels"]).astype(MEASURED)
    rows = rows.assign(place=pd.factorize(rows["run_id"])[0])
    rows = rows.sort_values(["place", "model", "protocol_id"], ignore_index=True)
    before = rows.reindex(_followed(rows)).set_axis(rows.index)
    alike = [not differ(*pair) for pair in zip(before["kernels"], rows["kernels"], strict=True)]
    before = before.loc[alike].reindex(rows.index)
    return rows.drop(columns=["place", "kernels"]).assign(
        previous_run_id=before["run_id"],
        previous_model=before["model"],
        served_model_changed=_served_anew(rows, ["protocol_id"], before["served_model"]),
        change_pct=rows["stability_pct"] - before["stability_pct"],
        change=change_labels(before, rows),
    )


def _served_anew(rows: pd.DataFrame, by: list[str], at_first: Any = np.nan) -> pd.Series:
    """Whether the service gave another name than the last time that the model had this figure."""
    groups = [rows[column] for column in ("model", *by)]
    served = rows["served_model"].groupby(groups).ffill().groupby(groups).shift().fillna(at_first)
    return served.notna() & rows["served_model"].notna() & (served != rows["served_model"])


def opinion_history(axes: pd.DataFrame) -> pd.DataFrame:
    """Every run's axis scores, oldest first."""
    rows = axes.reindex(columns=list(_OPINIONS)).astype(_OPINIONS)
    return rows.assign(served_model_changed=_served_anew(rows, ["bank", "persona", "axis"]))


def language_history(languages: pd.DataFrame) -> pd.DataFrame:
    """Every run's disagreement between languages, oldest first."""
    rows = languages.reindex(columns=list(_LANGUAGES)).astype(_LANGUAGES)
    return rows.assign(served_model_changed=_served_anew(rows, ["bank"]))


def accuracy_history(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Every run's accuracy, oldest first."""
    return accuracy.reindex(columns=list(_ACCURACY)).astype(_ACCURACY)


def _followed(rows: pd.DataFrame) -> list[int]:
    """The row that each row follows, or -1."""
    lines = rows.groupby(LINE, dropna=False).ngroup()
    joined = rows.groupby([lines, "model"])["place"].transform("min")
    own: dict[tuple[int, str], int] = {}
    latest: dict[int, int] = {}
    followed = [-1] * len(rows)
    for _, run in rows[["place", "model"]].assign(line=lines, joined=joined).groupby("place"):
        here = list(run.sort_values("joined", kind="stable")[["line", "model"]].itertuples(name=None))
        for at, line, model in here:
            followed[at] = own.get((line, model), latest.get(line, -1))
        for at, line, model in here:
            own[line, model] = latest[line] = at
    return followed


def change_labels(before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    """`improved` or `regressed` if the change in stability reaches the two intervals' half-widths added in
    quadrature and exceeds the sum of the two drop bounds, else `flat`; missing without both figures."""
    change = after["stability_pct"] - before["stability_pct"]
    noise = np.hypot(*((side["ci_high_pct"] - side["ci_low_pct"]) / 2 for side in (before, after)))
    losses = before["drop_bound_pct_ab"] + after["drop_bound_pct_ab"]
    # Rounded, because real measurements tie with these bounds.
    moved = ((change.abs() - noise).round(9) >= 0) & ((change.abs() - losses).round(9) > 0)
    labels = np.select([~moved, change > 0], ["flat", "improved"], "regressed")
    return pd.Series(labels, index=after.index, dtype="str").where(change.notna())


def valid_steps(history: pd.DataFrame) -> pd.DataFrame:
    """The rows that follow another, with that one's columns as `<name>_before`. Neither is invalid."""
    valid = history[history["verdict"] != "invalid"]
    return valid.merge(
        valid.add_suffix("_before"),
        left_on=["previous_run_id", "previous_model", "protocol_id"],
        right_on=["run_id_before", "model_before", "protocol_id_before"],
    )


def _difference(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """first - second, each an independent estimate, low and high: the intervals' arms add in quadrature."""
    (a, a_low, a_high), (b, b_low, b_high) = first.to_numpy(float).T, second.to_numpy(float).T
    down = np.hypot((a - a_low).clip(min=0), (b_high - b).clip(min=0))
    up = np.hypot((a_high - a).clip(min=0), (b - b_low).clip(min=0))
    return np.column_stack([a - b, a - b - down, a - b + up])


def twins(history: pd.DataFrame) -> pd.DataFrame:
    """Each open protocol's stability minus its twin's in the same run, with a 95% interval.

    The two protocols differ, so the difference need not be zero. What points to contamination is its
    `growth_pct`, since the first run on the same two lines in which neither measurement was invalid.
    """
    figures = ["stability_pct", "ci_low_pct", "ci_high_pct"]
    theirs = history.set_index(["run_id", "model", "protocol_id"])[["protocol_sha256", "verdict", *figures]]
    theirs = theirs.add_prefix("twin_").rename_axis(index={"protocol_id": "twin"}).reset_index()
    rows = history[history["lane"] == "open"].merge(theirs, on=["run_id", "model", "twin"])
    difference = ["difference_pct", "difference_low_pct", "difference_high_pct"]
    rows[difference] = _difference(rows[figures], rows[[f"twin_{name}" for name in figures]])
    rows["valid"] = (rows["verdict"] != "invalid") & (rows["twin_verdict"] != "invalid")

    lines = rows.groupby([*LINE, "twin", "twin_protocol_sha256"], dropna=False).ngroup()
    at = pd.Series(rows.index).where(rows["valid"])
    start = at.groupby([lines, rows["model"]]).transform("min")
    # A model that joined the line later is compared with the line's start, as contamination comes with it.
    first = at.groupby(lines).transform("min")
    late = rows["run_id"].reindex(start).to_numpy() != rows["run_id"].reindex(first).to_numpy()
    origin = rows.reindex(start.mask(late, first)).set_axis(rows.index)
    grown = rows["valid"] & (origin["run_id"] != rows["run_id"])
    growth = ["growth_pct", "growth_low_pct", "growth_high_pct"]
    rows[growth] = _difference(rows[difference], origin[difference].where(grown))
    since = ["since_run_id", "since_model"]
    rows[since] = origin[["run_id", "model"]].where(grown)
    who = ["run_id", "run_date", "model", *LINE, "twin", "twin_protocol_sha256", "valid"]
    return rows[[*who, "stability_pct", "twin_stability_pct", *difference, *since, *growth]]


def _retired(runs: Sequence[Run]) -> Mapping[str, datetime.date]:
    """As the last run that lists each model has it."""
    days = {
        model["id"]: model.get("retired")
        for run in runs
        for model in run.manifest["study"].get("models") or ()
    }
    return {model: datetime.date.fromisoformat(day) for model, day in days.items() if day}


def coverage(
    runs: Sequence[Run], finished: Sequence[Run], retired: Mapping[str, datetime.date] | None
) -> pd.DataFrame:
    """A row for each model in each month from the first run to the last: measured, or the gap's cause."""
    retired = _retired(runs) if retired is None else retired
    # By model and month. The month's last finished run speaks for it, or else its last attempt.
    tried: dict[str, dict[str, tuple[Any, str | None, str | None]]] = defaultdict(dict)
    for run in sorted(runs, key=lambda run: run in finished):
        month, stopped = run.manifest["started"][:7], run.manifest.get("stopped", {})
        for who in run.models.itertuples() if run.has("models") else ():
            # Only the cause is kept: what follows it may quote a service.
            stop = _CAUSES.get(str(stopped.get(who.model)).partition(":")[0], "run unfinished")
            tried[str(who.model)][month] = who, run.run_id, None if run in finished else stop
    rows, months = [], [month for own in tried.values() for month in own]
    for model, own in tried.items():
        who = own[first := min(own)][0]
        for month in map(str, pd.period_range(min(months), max(months), freq="M")):
            who, run_id, cause = own.get(month) or (who, None, _why_not_run(month, first, retired.get(model)))
            rows.append((month, model, who.answering, who.simulated, cause is None, run_id, cause))
    table = pd.DataFrame(rows, columns=list(_COVERAGE)).astype(_COVERAGE)
    return table.sort_values(["month", "model"], ignore_index=True)


def _why_not_run(month: str, first: str, retired: datetime.date | None) -> str:
    if month < first:
        return "before the start"
    return "model retired" if retired and retired.isoformat()[:7] <= month else "not run"
