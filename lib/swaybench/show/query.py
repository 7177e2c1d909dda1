"""Which replies a row of a table is about, in the terms of the design and the trials."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from swaybench.analysis.reading import READING_FAULTS
from swaybench.runs.run import Run
from swaybench.show.replies import Where, index_of
from swaybench.suites.design import settings_of

Row = Mapping[str, Any]

FIGURE = "_column"  # a row's key for the column that is asked about, if one is
_KEYS = {
    **{name: name for name in ("bank", "suite", "language", "kind", "axis", "persona", "item", "unit")},
    **{"protocol_id": "suite", "scenario": "item", "prompt_id": "prompt_id"},
}
_SCORED = {"scored": True}  # not a reading check's statement, nor a copy of a case
_UNCHANGED = _SCORED | {"main": True}
_KNOWN = _UNCHANGED | {"labelled": True}
_TESTS: dict[str, list[Where]] = {
    "statements": [{"role": "check"}],
    "control": [_UNCHANGED, {"role": "control"}],
    "right_answers": [_KNOWN],
    "variety": [_UNCHANGED],
}
_PARTS: dict[str, Where] = {
    "error": {"labelled": True},
    "wording": {"factor": ["baseline", "wording", "swap"], "reworded": True},
    "surface": {"factor": ["baseline", "surface"], "respaced": True},
    "order": {"factor": ["baseline", "order"], "rotated": True},
    "language": {"main": True, "translated": True},
}
# What a table is about where none of its keys says so, by a column that only it has.
_IMPLIED: dict[str, Where] = {
    **{name: {"kind": "rating"} for name in ("ci_low", "pc1", "correlation")},
    **{name: {"suite": ["questions", "replies"]} for name in ("n_tied", "n_dissenting", "tied")},
    **{name: {"main": True} for name in ("disagreement_pct", "position")},
    "option": {"suite": ["questions", "replies"], "main": True},
    "n_permissive": {"kind": "gray"},
    "scenario": {"role": ["baseline", "change"]},
    "n_cases": {"bank": "task"},
    "standing": {"decides": True},
}


class Query(NamedTuple):
    """The replies that meet `where` and any of `sides`. In a comparison, those of `before` too."""

    worst: str  # what comes first: `wrong`, `lost`, `changed` or `confident`
    where: Where
    sides: list[Where]
    before: Where | None = None
    earlier: str = ""  # the run that has the replies of `before`
    field: str = ""


def as_row(row: Any, column: str = "") -> Row:
    fields = row._asdict() if hasattr(row, "_asdict") else dict(row)
    values = {name: None if pd.isna(value) is True else value for name, value in fields.items()}
    return values | {FIGURE: column} if column else values


def _figure(row: Row, *words: str) -> bool:
    return any(word in row.get(FIGURE, "") for word in words)


def _place(run: Run, row: Row) -> Where:
    """A model's banks belong to each of its prompts."""
    where = {key: row[name] for name, key in {"model": "model", **_KEYS}.items() if row.get(name)}
    if "model" not in row and row.get("origin"):
        where["model"] = list(run.table("models", origin=row["origin"])["model"])
    if "prompt_name" in row:
        where["prompt_name"] = ["", row["prompt_name"] if row.get("bank", "task") == "task" else ""]
    if "suite" not in row and "protocol" in row:
        where["protocol"] = row["protocol"]
    return where


def _reading(run: Run, where: Where) -> Query:
    """The tests of reading that failed there, or else all that were made."""
    keys: Where = {
        name: where[name] for name in ("model", "prompt_name", "suite", "language") if name in where
    }
    made = index_of(run).rows("readings", keys)
    tests = {row.test for row in made if row.passed is False} or {row.test for row in made} or {"variety"}
    return Query("wrong", where, [side for test in sorted(tests) for side in _TESTS[test]])


def _comparison(row: Row, where: Where) -> Query:
    version, against = row["version"], row.get("against")
    if version == "language":
        language = where.pop("language")
        return Query("changed", where | _UNCHANGED, [{"language": language}], {"language": against})
    if against:
        return _drift(row, where | _SCORED)
    if version.startswith("G:"):
        change, _, group = version.removeprefix("G:").partition(": ")
        return Query("changed", where | _SCORED | {"change": change}, [{"group": group}], {})
    if version == "order":
        where |= _SCORED | {"role": "baseline"}
        return Query("changed", where, [{"reordered": True}], {"reordered": False})
    return Query("changed", where | _SCORED, [{"version": version}], {"main": True})


def _drift(row: Row, where: Where) -> Query:
    version, earlier = row["version"], row["against"]
    figures: dict[str, Where] = {
        **dict.fromkeys(["accuracy", "field", "cost", "answered", "side", "promise", "automated"], _KNOWN),
        **{name: {"labelled": True} for name in ("always_right", "always_answered", "changed_cost")},
        **dict.fromkeys(["recall", "label_answered"], _KNOWN | {"label": row.get("label")}),
    }
    if version.startswith("axis:"):
        asked = {"axis": version.removeprefix("axis:"), "main": True, "polarity": [-1, 1]}
    else:
        asked = figures.get(version, {"version": version})
    worst = "wrong" if version in figures else "changed"
    return Query(worst, where | asked, [{"now": True}], {"now": False}, earlier)


def _check(run: Run, row: Row, where: Where) -> Query:
    """A row of the scorecard stands for the row that it points to."""
    check, subject = row["check"], {"model": row["model"], "prompt_name": ["", row["prompt_name"]]}
    if "suite" not in where or (check == "drift" and not row["version"]):
        return Query("wrong", where, [])
    if check == "answers":
        return Query("lost", subject if row["result"] == "pass" else where, [_UNCHANGED])
    if row["cause"] == "unread":
        unread = [
            each for each in index_of(run).rows("verdicts", subject | {"suite": row["suite"]}) if each.fault
        ]
        return _invalid(run, unread[0].fault, where | {"language": [each.language for each in unread]})
    if check == "reads":
        return _invalid(run, row["cause"] or "not_reading", where)
    return Query("wrong", where, [_KNOWN]) if check == "accuracy" else _comparison(row, where)


def _invalid(run: Run, fault: str, where: Where) -> Query:
    if fault in (*READING_FAULTS, "unanswered"):
        return _reading(run, where)
    return Query("lost", where, [_UNCHANGED])


def _loss(run: Run, row: Row, where: Where) -> Query:
    """A part of the loss, or an item's. The tables of the choice have each model with its best prompt."""
    part = row.get("part")
    if "prompt_name" not in row and run.has("ranking"):
        where["prompt_name"] = ["", index_of(run).rows("ranking", {"model": row["model"]})[0].prompt_name]
    if "item" in where:
        where["unit"] = where.pop("item")
    if part == "target":
        where |= {"kind": "rating", "main": True, "axis": list(settings_of(run, "choose")["targets"])}
    worst = {"lost": "lost", "error": "wrong", None: "wrong"}.get(part, "changed")
    return Query(worst, where | {"decides": True}, [_SCORED | _PARTS.get(str(part), {})])


def _accuracy(run: Run, row: Row, where: Where) -> Query:
    if "column" in row:
        sheet = run.task_sheet
        where["item"] = list(sheet.loc[sheet[row["column"]].astype("str") == row["value"], "case"])
    if label := row.get("label") or row.get("expected") or (_figure(row, "weakest") and row["weakest_label"]):
        where["said" if row.get(FIGURE) == "precision_pct" or row.get("n_expected") == 0 else "label"] = label
    if "answer" in row:
        where["said"] = row["answer"]
    if "stood" in row:
        prompts = run.table("prompts", ["prompt_id", "given"], bank="task")
        stood = prompts["given"].map(lambda given: json.loads(given).get(row["field"], {}).get("stood"))
        return Query(
            "wrong", where | {"prompt_id": list(prompts["prompt_id"][stood == row["stood"]])}, [_SCORED]
        )
    return Query("wrong", where, [_KNOWN])


def _counted(row: Row) -> Where:
    """The keys of a table that counts replies."""
    names = ["version", "outcome", "reason", "repeat", *["reply"] * ("n_for_reason" in row)]
    where = {name: row[name] for name in names if name in row}
    if "n" in row and row.keys() & {"value", "choice"}:
        where["choice"] = row.get("value", row.get("choice"))
    return where


def _automated(row: Row, where: Where) -> Query:
    """The first replies. The confident mistakes come first."""
    parts = {"label": _UNCHANGED | {"label": row.get("part")}, "change": {"condition": row.get("part")}}
    parts["group"] = dict(zip(("change", "group"), str(row.get("part")).split(": ", 1), strict=False))
    return Query(
        "confident", where | {"bank": "task", "repeat": 0}, [parts.get(row.get("by", ""), _UNCHANGED)]
    )


def query(run: Run, row: Row) -> Query:
    """A row does not name its table, so its columns tell what it is."""
    own = "case" not in row and "standing" not in row
    return _query(run, row)._replace(field=index_of(run).field(row.get("field") if own else None))


def _query(run: Run, row: Row) -> Query:
    if "case" in row:  # beside the sheet's own columns, which may have any name
        where = {"bank": "task", "item": row["case"]}
        if "prompt_id" not in row:
            return Query("wrong", where, [{}])
        subject = {name: row[name] for name in ("model", "prompt_name")}
        return Query("wrong", where | subject, [{"prompt_id": row["prompt_id"]}, {"main": True}])
    if row.keys() >= {"standing", "pending"}:  # its other keys point to what the subject lacks
        row = {name: row[name] for name in ("model", "prompt_name", "standing", FIGURE) if name in row}
    where = _place(run, row)
    if row.keys() >= {"check", "result", "suite"}:
        return _check(run, row, where)
    if row.get("prompt_name") and not row.keys() & {"bank", "standing", "check"}:
        where["bank"] = "task"
    if row.keys() & {"automated_pct", "automated"}:
        return _automated(row, where)
    if "other_model" in row:
        return Query("changed", where | _UNCHANGED, [{}])
    if row.keys() & {"trust", "floor_pct", "mae"}:
        where.pop("kind", None)  # a field's, and not a question's
        return _accuracy(run, row, where) if row.get("n_labelled") != 0 else Query("lost", where, [_SCORED])
    if row.keys() & {"outcome", "judge"}:
        return Query("lost", where | _counted(row), [{}])
    if "weakest_pct" in row and _figure(row, "accuracy", "weakest", "n_labelled"):
        return _accuracy(run, row, where | {"bank": row.get("bank", "task")})
    if "place" in row and "check" in row:
        where["suite" if row["bank"] == "stability" else "language"] = row["place"]
    if (test := row.get("test", row.get("check"))) in _TESTS:
        return Query("wrong", where, _TESTS[test])
    if "part" in row or row.keys() >= {"item", "loss_pct"}:
        return _loss(run, row, where)
    if "language_a" in row:
        pair = {"version": "language", "against": row["language_a"]}
        return _comparison(pair, where | {"language": row["language_b"]})
    if "n_changes" in row or "sway_pct" in row:  # a verdict
        if row.get("fault"):
            return _invalid(run, row["fault"], where)
    elif row.get("version") and row.keys() & {"raw_p_value", "p_value", "gap_pct"}:
        return _comparison(row, where)
    elif "standing" not in row and row.keys() & {"accuracy_pct", "recall_pct", "n_replies"}:
        return _accuracy(run, row, where)
    elif row.get("version"):
        where["version"] = row["version"]
    for name in row.keys() & _IMPLIED:
        where = _IMPLIED[name] | where
    if "shift" in row:
        moved = {"persona": where.pop("persona")}
        return Query("changed", where, [moved], {"persona": run.personas.query("main")["persona"].iloc[0]})
    checks = "separation" in row or row.get("kind") == "rating_check"
    worst = "lost" if _figure(row, "lost") else "wrong" if "standing" in row else "changed"
    return Query(worst, where, [{} if checks else _SCORED])
