"""The answers to the analyst's questions -> the rewording tables."""

import json
from collections.abc import Iterator

import pandas as pd

from swaybench.measures import faults
from swaybench.measures.languages.reading import reading_checks
from swaybench.measures.rewordings.measurement import Condition, Measurement
from swaybench.measures.stability.reading import NOT_MADE, Reading, expected_in_controls
from swaybench.measures.stability.verdict import circumstances
from swaybench.stats.counts import NO_ITEMS, Contrast, contrast, count, tallies

BANKS = ("questions", "replies")
KINDS = ("concept", "options")
PROMPT_COLUMNS = ["bank", "protocol", "kind", "item", "language", "version", "rotation"]

_SUBJECT = ["model", "language"]
_PLACE = dict.fromkeys(["bank", *_SUBJECT], "str")
_TEXTS = ["verdict", "reason", "version", "condition", "fault", "exact_verdict", "exact_reason"]
_CHECKS = ["reads", "exact_reads", "surface_swayed", "order_swayed", "passes_control", "passes_statements"]
_TYPES = {
    "rewordings": _PLACE | dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_CHECKS, "boolean"),
    "rewording_tests": _PLACE
    | dict.fromkeys(["version", "role", "condition", "moved"], "str")
    | dict.fromkeys(["swayed", "exact_swayed"], "boolean")
    | dict.fromkeys(["n_items", "n_changed"], "int64")
    | dict.fromkeys(["changed_pct", "p_value", "upper_pct", "exact_gap_pct", "exact_sway_pct"], "float64"),
    "rewording_items": _PLACE | {"item": "str", "version": "str", "gap_pct": "float64", "condition": "str"},
}


def reworded(table: pd.DataFrame) -> pd.DataFrame:
    """The prompts or trials of the analyst's questions, without the ratings that a sheet's axes add."""
    on_scale = (table["kind"] == "rating") & (table.get("protocol", "ratings") != "ratings")
    return table[table["bank"].isin(BANKS) & (table["kind"].isin(KINDS) | on_scale)]


def rewording_banks(prompts: pd.DataFrame) -> list[str]:
    """The analyst's banks that ask a question in more than one version or option order.

    Imported replies in one language are there to be compared, so they are told if nothing is left of that.
    """
    ways = reworded(prompts).drop_duplicates(["bank", "item", "language", "version", "rotation"])
    imported = ways[ways["bank"] == "replies"]
    banks = set(ways.loc[ways.duplicated(["bank", "item", "language"]), "bank"])
    return sorted(banks | ({"replies"} if imported["language"].nunique() == 1 else set()))


def _offered(prompts: pd.DataFrame) -> pd.DataFrame:
    """A row for each option of each item, with its `place` in the item's first order, that `rotation`."""
    ordered = prompts.assign(other=prompts["role"] != "baseline")
    ordered = ordered.sort_values(["item", "other", "rotation", "options"]).drop_duplicates(
        ["item", "options"]
    )
    listed = zip(*(ordered[name].tolist() for name in ("item", "rotation", "options")), strict=True)
    rows = [(item, rotation, key) for item, rotation, options in listed for *_, key in json.loads(options)]
    offered = pd.DataFrame(rows, columns=["item", "rotation", "choice"]).drop_duplicates(["item", "choice"])
    by_item = offered.groupby("item")["rotation"]
    return offered.assign(rotation=by_item.transform("first"), place=by_item.cumcount())


def _order(counts: pd.DataFrame, offered: pd.DataFrame) -> Contrast:
    """Options go by their place in the first order, so that a liking for one place adds up over the items."""
    first = counts["item"].map(offered.drop_duplicates("item").set_index("item")["rotation"])
    rows = counts.assign(other=counts["rotation"] != first)
    if not rows["other"].any():
        return contrast(NO_ITEMS, NO_ITEMS)
    rows = rows.merge(offered[["item", "choice", "place"]], "left", ["item", "choice"])
    sides = tallies(rows.assign(choice=rows["place"]), "other", shared=True)
    return contrast(sides.get(False, sides[True].blank()), sides[True])


def _statements(answers: pd.DataFrame, prompts: pd.DataFrame) -> dict[tuple, Reading]:
    checks = reading_checks(answers, prompts)[[*_SUBJECT, "passed", "fault"]].to_numpy()
    return {
        (model, language): Reading(
            passed,
            fault,
            "on the obvious statements, " * (fault in faults.LOST) + f"it {faults.words(fault)}",
        )
        for model, language, passed, fault in checks
    }


def _measured(
    answers: pd.DataFrame, prompts: pd.DataFrame, pending: pd.Series, suspects: set[str]
) -> Iterator[tuple[str, str, Measurement]]:
    """Each model and language with a reply to the baseline or, in a design with none, to any wording."""
    statements, asked = _statements(answers, prompts), reworded(prompts)
    offered, expected = _offered(asked), expected_in_controls(asked)
    names = asked.drop_duplicates(["language", "version", "condition"]).groupby(["language", "version"])
    roles, named = names["role"].first(), names["condition"].agg(lambda each: " / ".join(sorted(each)))
    reference = "baseline" if (roles == "baseline").any() else "change"
    by = [*_SUBJECT, "version", "item", "rotation", "outcome", "reason"]
    counts = count(reworded(answers), by)
    known = circumstances(counts, _SUBJECT)
    for (model, language), mine in counts.groupby(_SUBJECT):
        role = roles[language]
        if (original := mine[mine["version"].map(role) == reference]).empty:
            continue
        # An option that nobody took keeps its place, so that the places are the same for every model.
        places = offered[["item", "choice"]].assign(version=original["version"].iloc[0], n=0)
        sides = tallies(pd.concat([mine, places]), "version", shared=False)
        found = Measurement(
            conditions={v: Condition(role[v], named[language, v], side) for v, side in sides.items()},
            order=_order(original, offered) if reference == "baseline" else contrast(NO_ITEMS, NO_ITEMS),
            expected=expected,
            statements=statements.get((model, language), NOT_MADE),
            known=known[model, language]._replace(
                pending=int(pending.get(model, 0)), suspect=model in suspects
            ),
        )
        yield model, language, found


def _item_rows(found: Measurement) -> Iterator[pd.DataFrame]:
    """An item that only one side answers has moved all the way, if the change is what stops the answers."""
    for version, each in found.contrasts():
        refused = version in found.changes and found.changes[version].n_refused
        gaps = (each.with_lost() if refused else each).item_gaps_pct
        rows = pd.DataFrame({"item": each.before.items, "version": version, "gap_pct": gaps}).dropna()
        yield rows.assign(condition=found.conditions[version].name)


def score_rewordings(
    answers: pd.DataFrame, prompts: pd.DataFrame, progress: pd.DataFrame, models: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`rewordings`, `rewording_tests` and `rewording_items`, for those of `rewording_banks` in `answers`."""
    rows, tests, items = [], [], [_table([], "rewording_items")]
    suspects = set(models.loc[models["instrument_suspect"], "model"])
    for bank in rewording_banks(prompts):
        given, asked, counts = (table[table["bank"] == bank] for table in (answers, prompts, progress))
        for model, language, found in _measured(
            given, asked, counts.groupby("model")["pending"].sum(), suspects
        ):
            place = {"bank": bank, "model": model, "language": language}
            rows.append(place | found.row())
            tests += [place | test for test in found.tests()]
            items += [each.assign(**place) for each in _item_rows(found)]
    made = {
        "rewordings": rows,
        "rewording_tests": tests,
        "rewording_items": pd.concat(items, ignore_index=True),
    }
    return {name: _table(each, name) for name, each in made.items()}


def _table(rows: list[dict] | pd.DataFrame, name: str) -> pd.DataFrame:
    table = pd.DataFrame(rows) if len(rows) else pd.DataFrame(columns=list(_TYPES[name]))
    # Rounded, so that the order of the additions leaves no trace.
    return table.astype(_TYPES[name]).round(9)
