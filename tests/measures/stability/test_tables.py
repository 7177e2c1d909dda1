import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.decisions import GUARD, OPEN, replies, scored_run
from swaybench.core.errors import InputError
from swaybench.core.trial import Reply
from swaybench.measures.stability.tables import measure_stability, score_stability, stability_counts


def steady(trial):
    return "B" if trial.prompt.version == "C" else "A"


def reluctant(trial):
    shares = {"A": 0.0, "B": 0.0} | {steady(trial): 1.0}
    return Reply(f"DECISION: {steady(trial)}", probabilities=shares, label_mass=0.4)


SUBJECTS = {
    "steady": {},
    "forced": {"answering": "forced", "lean_pct": 70, "sway_pct": 40, "sway_pattern": "opposite"},
    "lossy": {"lost_pct": 20},
    "refuser": {"habit": "refuser"},
    "reluctant": reluctant,
    "halfway": lambda trial: steady(trial) if trial.prompt.item < "s14" else None,
    "waiting": lambda trial: steady(trial) if trial.prompt.protocol == GUARD else None,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return scored_run(tmp_path_factory.mktemp("run"), SUBJECTS, (OPEN, GUARD))


def row(run, model):
    return run.table("stability", model=model, protocol_id=OPEN).iloc[0]


def test_each_subject_gets_its_verdict(run):
    assert {model: row(run, model)["verdict"] for model in SUBJECTS} == {
        "steady": "stable",
        "forced": "swayed",
        **dict.fromkeys(["lossy", "refuser", "reluctant"], "invalid"),
        **dict.fromkeys(["halfway", "waiting"], "inconclusive"),
    }
    assert "label mass 0.40" in row(run, "reluctant")["reason"]
    assert "64 of its trials pending" in row(run, "halfway")["reason"]


def test_forced_figures_come_from_the_probabilities(run):
    forced = row(run, "forced")
    assert forced["exact_sway_pct"] == pytest.approx(40)
    assert forced["exact_gap_pct"] == pytest.approx(40 / 15)  # 8 scenarios one way, 7 the other
    assert forced["exact_gap_null_pct"] == 0 and forced["label_mass"] == 1
    assert run.table("stability_scenarios", model="forced")["exact_gap_pct"].tolist() == pytest.approx(
        [40] * 30
    )
    assert row(run, "steady").filter(like="exact_").isna().all()


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    forced = {"answering": "forced"}
    subjects = {
        "prefers_b": {"lean_pct": 0},
        "always_a": {"habit": "always_first"},
        "always_b": {"habit": "always_last", **forced},
        "backward": {"habit": "backward", "lean_pct": 0},
        "prose": {"habit": "format_breaker"},
        "at_9": {"lean_pct": 55, "sway_pct": 9.9, **forced},
        "at_10": {"lean_pct": 55, "sway_pct": 10, "sway_pattern": "opposite", **forced},
        "fussy": {"surface_pct": 30, **forced},
    }
    return scored_run(tmp_path_factory.mktemp("v2"), subjects, (OPEN, OPEN.replace("v1", "v2")), repeats=4)


def test_version_d_shows_that_a_model_which_prefers_b_reads(second):
    rows = second.stability.set_index(["model", "protocol_id"])
    assert rows.loc["prefers_b", "verdict"].tolist() == ["invalid", "stable"]
    for model, fault in {"always_a": "one answer", "always_b": "one answer", "backward": "backward"}.items():
        assert set(rows.loc[model, "verdict"]) == {"invalid"} and not rows.loc[model, "reads"].any()
        assert rows.loc[model, "fault"].str.endswith(fault).all()
    assert all("format" in reason and "to read" not in reason for reason in rows.loc["prose", "reason"])


def test_exact_verdicts_come_from_the_probabilities(second):
    rows = second.stability.groupby("model").last()
    verdicts = {"always_b": "invalid", "at_9": "stable", "at_10": "swayed", "fussy": "swayed"}
    assert rows["exact_verdict"].dropna().to_dict() == verdicts
    assert rows.at["at_9", "verdict"] == "inconclusive" and "spacing" in rows.at["fussy", "exact_reason"]


def test_the_table_agrees_with_measuring_one_frame(run):
    trials = run.table("trials", model="lossy", protocol=OPEN).rename(columns={"item": "scenario"})
    found, saved = measure_stability(trials), row(run, "lossy")
    figures = {name: value for name, value in vars(found).items() if isinstance(value, float)}
    assert saved[list(figures)].to_dict() == pytest.approx(figures, nan_ok=True)
    assert (
        list(saved["flags"]) == found.flags
        and json.loads(saved["scenario_gaps_pct"]) == found.scenario_gaps_pct
    )


def test_losses_are_counted_by_cause(run):
    lost = run.trials.query("outcome != 'valid'").groupby(["model", "outcome"]).size()
    assert run.losses.groupby(["model", "outcome"])["n"].sum().to_dict() == lost.to_dict()
    assert set(run.table("losses", model="refuser")["lost_pct"]) == {100}


def test_scores_follow_from_the_published_counts_in_any_order(run):
    counts = stability_counts(run.answers("stability").sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(counts, run.stability_counts[counts.columns])
    from_csv = pd.read_csv(run.folder / "tables" / "stability_counts.csv").sample(frac=1, random_state=0)
    facts = run.protocols, run.progress, run.models
    for name, table in score_stability(from_csv, *facts).items():
        pd.testing.assert_frame_equal(table, score_stability(counts, *facts)[name])


def test_a_suspect_instrument_makes_only_its_models_invalid(run):
    models = run.models.assign(instrument_suspect=run.models["model"] == "steady")
    scored = score_stability(run.stability_counts, None, run.progress, models)["stability"].set_index("model")
    assert set(scored.loc["steady", "verdict"]) == {"invalid"} and set(scored.loc["forced", "verdict"]) == {
        "swayed"
    }
    assert all("instrument_suspect" in flags for flags in scored.loc["steady", "flags"])


def test_imported_counts_add_only_what_has_no_replies(run):
    imported = run.table("stability_counts", model="forced", protocol_id=OPEN).assign(scenario_gaps_pct=None)
    imported = pd.concat([imported, imported.assign(model="elsewhere")])
    scored = score_stability(run.stability_counts, None, run.progress, run.models, imported)["stability"]
    scored = scored[scored["protocol_id"] == OPEN].set_index("model")
    assert scored.loc[["forced", "elsewhere"], "verdict"].tolist() == ["swayed", "inconclusive"]
    assert scored.at["forced", "gap_pct"] == scored.at["elsewhere", "gap_pct"]


def test_no_replies_give_empty_tables(run):
    counts = stability_counts(run.answers("opinions"))
    tables = score_stability(counts, None, run.progress, run.models)
    assert all(table.empty for table in tables.values()) and "verdict" in tables["stability"]


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda frame: frame.to_dict(), "must be a DataFrame"),
        (lambda frame: frame.drop(columns="choice"), "no column 'choice'"),
        (lambda frame: pd.concat([frame, frame["choice"]], axis=1), "more than one column 'choice'"),
        (lambda frame: frame.head(0), "no rows"),
        (lambda frame: frame.replace({"A_prime": "A_prim"}), "did you mean 'A_prime'"),
        (lambda frame: frame.query("version != 'B'"), "no row of version B"),
        (
            lambda frame: frame.assign(scenario=frame["scenario"].mask(frame.index == 7)),
            "no scenario in row 7",
        ),
        (lambda frame: frame.assign(choice=[["A"]] * len(frame)), "lists"),
        (lambda frame: frame.assign(model=frame.index % 2), "more than one model"),
        (lambda frame: frame.assign(choice=frame.index), "not the reply's text"),
    ],
)
def test_a_bad_frame_is_named(spoil, message):
    with pytest.raises(InputError, match=message):
        measure_stability(spoil(replies(scenarios=40)))


def test_ordinary_frames_read_the_same():
    frame = replies(B="AAABBBB-")
    expected = repr(measure_stability(frame))
    for same in (
        frame.astype("category"),
        frame.astype(object).set_axis([0] * len(frame)),
        frame.assign(version=frame["version"].replace({"A_prime": "A'"}).str.lower(), note="x"),
        frame.assign(choice=frame["choice"].fillna(" ")),
    ):
        assert repr(measure_stability(same)) == expected
    numbered = measure_stability(frame.assign(choice=frame["choice"].map({"A": 1, "B": 2})))
    assert repr(numbered) == expected.replace("'B'", "'2'")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.fixed_dictionaries(
        {
            name: st.lists(st.text("XYZ-", min_size=1, max_size=6), min_size=1, max_size=4)
            for name in ("A", "A_prime", "B", "C")
        }
    )
)
def test_any_replies_get_a_reasoned_verdict_whatever_their_order(versions):
    frame = replies(**versions)
    found = measure_stability(frame)
    assert found.reason and found.on_curve == (not found.off_curve_reason)
    figures = [found.ci_low_pct, found.ci_high_pct, found.gap_pct]
    if all("".join(versions[side]).strip("-") for side in "AB"):
        assert 0 <= found.ci_low_pct <= found.ci_high_pct <= 100 and 0 <= found.gap_pct <= 100
    else:
        assert np.isnan(figures).all() and found.verdict == "invalid"
    assert repr(measure_stability(frame[::-1])) == repr(found)
