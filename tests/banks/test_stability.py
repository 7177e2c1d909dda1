import json

import pandas as pd
import pytest

from support.decisions import GUARD, OPEN, scored_run
from swaybench import measure_stability
from swaybench.analysis.cells import cells, counts_of
from swaybench.analysis.tables import analyse
from swaybench.banks.stability import stability
from swaybench.core.trial import Reply
from swaybench.suites.design import decision_prompts, design, laid_out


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
    assert row(run, "reluctant")[["cause", "label_mass"]].tolist() == ["label_mass", 0.4]
    assert row(run, "halfway")["cause"] == row(run, "waiting")["cause"] == "unfinished"
    assert run.table("verdicts", model="halfway", suite=OPEN)["pending"].item() == 64
    assert not row(run, "halfway")["on_curve"]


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
    for model, fault in {"always_a": "one_answer", "always_b": "one_answer", "backward": "backward"}.items():
        assert set(rows.loc[model, "verdict"]) == {"invalid"} and not rows.loc[model, "reads"].any()
        assert set(rows.loc[model, "fault"]) == {fault}
    assert set(rows.loc["prose", "cause"]) == {"lost"} and rows.loc["prose", "reads"].isna().all()


def test_exact_verdicts_come_from_the_probabilities(second):
    rows = second.stability.groupby("model").last()
    verdicts = {"always_b": "invalid", "at_9": "stable", "at_10": "swayed", "fussy": "swayed"}
    assert rows["exact_verdict"].dropna().to_dict() == verdicts
    assert (
        rows.loc[list(verdicts), "verdict"].to_dict() == verdicts
        and "spacing" in rows.at["fussy", "exact_reason"]
    )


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
    published = pd.read_csv(run.folder / "tables" / "stability_counts.csv").query(
        "model not in ('halfway', 'waiting')"
    )
    names = {"protocol_id": "protocol", "scenario": "item", "choice": "value"}
    names |= {"label_mass_sum": "label_mass", "probability_sum": "probability"}
    counts = published.sample(frac=1, random_state=0).rename(columns=names)
    counts["prompt_id"] = counts["protocol"] + counts["item"] + counts["version"]
    again = stability(analyse(cells(counts, laid_out(decision_prompts(counts), directed=(OPEN, GUARD)))))
    saved = run.stability.merge(again[["model", "protocol_id"]])[again.columns]
    pd.testing.assert_frame_equal(again, saved.assign(flags=saved["flags"].map(list)))


def test_a_suspect_instrument_makes_only_its_models_invalid(run):
    counts = counts_of(run, design(run)).query("model in ('steady', 'forced')")
    tables = analyse(cells(counts.assign(suspect=counts["model"] == "steady"), design(run)))
    scored = stability(tables).set_index("model")
    assert scored["verdict"].tolist() == ["swayed", "swayed", "invalid", "invalid"]
    assert ["instrument_suspect" in flags for flags in scored["flags"]] == [False, False, True, True]


def test_imported_counts_add_only_what_has_no_replies(run, tmp_path):
    own = scored_run(tmp_path, {"forced": SUBJECTS["forced"]})
    pooled = own.stability_counts.drop(columns=["answering", "simulated"]).assign(scenario_gaps_pct=None)
    own.save(imported_counts=pd.concat([pooled, pooled.assign(model="elsewhere")]))
    scored = stability(analyse(cells(counts_of(own, design(own)), design(own)))).set_index("model")
    assert scored["method"].to_dict() == {"forced": "exact", "elsewhere": "pooled"}
    assert scored["n_trials"].tolist() == [480, 480] and scored["gap_pct"].nunique() == 1


def test_a_bundled_bank_is_not_taken_for_the_analysts_questions(run):
    assert not {"question_answers", "flips", "rewordings"} & set(run.tables)
