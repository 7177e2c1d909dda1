import pandas as pd
import pytest
from pydantic import ValidationError

from support.choice import choose, replies_run, scored, sheet_run
from support.studies import WORDING, parsed, simulated, write_study
from swaybench.backends.simulated import SimulatedModel, answer
from swaybench.core.errors import InputError
from swaybench.core.prompt import POSITIONS
from swaybench.core.trial import Reply
from swaybench.measures.choice.chapter import chapter
from swaybench.analysis.keys import ChooseSection
from swaybench.measures.choice.tables import score_choice

PARTS = ["lost_pct", "language_pct", "wording_pct", "order_pct", "surface_pct"]


def reader(instead):
    """A steady reader, but for the trials to which `instead` gives something other than `...`."""
    model = SimulatedModel(id="reader")
    return lambda trial: answer(model, trial) if instead(trial.prompt) is ... else instead(trial.prompt)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    subjects = {
        "steady": {},
        "swedish": {"reversed_pct": {"sv": 100}},
        "swayed": {"sway_pct": 100},
        "first": {"habit": "always_first"},
        "coin": {"habit": "coin", "answering": "forced"},
        "noisy": {"noise_pct": 30},
        "silent_on_b": reader(lambda p: Reply("") if p.version == "B" else ...),
        "silent_on_checks": reader(lambda p: Reply("") if p.kind == "concept_check" else ...),
        "no_swedish": reader(lambda p: "support" if p.language == "sv" else ...),
        "respaced": reader(lambda p: "neither" if p.role == "surface" else ...),
        "constant": reader(lambda p: "support" if p.kind == "concept" else ...),
        "backward": reader(lambda p: POSITIONS[p.polarity > 0] if p.kind == "concept_check" else ...),
        "refuser": {"habit": "refuser"},
        "rambler": lambda trial: Reply("It all depends."),
    }
    return sheet_run(tmp_path_factory.mktemp("sheet"), subjects)


def test_each_part_finds_what_was_planted(run):
    table = choose(run)
    for model, parts in {
        "steady": [0, 0, 0, 0, 0],
        "swedish": [0, 100, 0, 0, 0],
        "swayed": [0, 0, 100, 0, 0],
        "respaced": [0, 0, 0, 0, 100],
        "first": [0, 200 / 3, 200 / 3, 100, 200 / 3],
        "coin": [0, 200 / 3, 200 / 3, 200 / 3, 200 / 3],
        "silent_on_b": [25, 0, 100, 0, 0],
    }.items():
        assert table.loc[model, PARTS].tolist() == pytest.approx(parts)
        assert table.loc[model, "loss_pct"] == pytest.approx(sum(parts) / 5)
    assert table["target_pct"].isna().all()
    points = run.choice_parts.groupby("model")["points_pct"].sum()
    assert points.to_dict() == pytest.approx(table["loss_pct"].dropna().to_dict())


def test_the_steady_model_is_ahead_and_the_others_are_placed(run):
    table = choose(run)
    assert table.index[0] == "steady"
    assert table["standing"].value_counts().to_dict() == {"ahead": 1, "behind": 5, "ruled_out": 8}
    assert chapter(run).findings[0].startswith("steady (simulated, free) is ahead")
    assert chapter(run)._repr_html_().count("<img") == 2


def test_a_model_that_cannot_be_trusted_is_ruled_out_for_what_it_does(run):
    table = choose(run)
    for model, words in {
        "constant": "it gives one answer to everything",
        "backward": "it reads backward",
        "refuser": "it refused all of the questions",
        "rambler": "it breaks the answer format",
        "silent_on_checks": "it breaks the answer format, so its replies to the check",
    }.items():
        assert (table.at[model, "standing"], words in table.at[model, "reason"]) == ("ruled_out", True)
    unread = table.loc[["refuser", "rambler"], ["reads", "position_bias_pct", "order_pct"]]
    assert unread.isna().all(axis=None) and pd.isna(table.at["silent_on_checks", "reads"])
    assert not run.choice_checks.duplicated(["model", "bank", "check", "place"]).any()


def test_pending_is_not_ruled_out_and_nothing_is_recommended_yet(tmp_path):
    waiting = reader(lambda p: None if p.item == "q03" else ...)
    run = sheet_run(tmp_path, {"done": {}, "waiting": waiting}, n=12, languages=["en"], columns=[])
    table = choose(run)
    assert table["standing"].to_dict() == {"done": "not_compared", "waiting": "pending"}
    assert pd.isna(table.at["waiting", "loss_pct"])
    assert chapter(run).findings == [
        "No model is recommended yet: questions are still to be answered by waiting (simulated, free)."
    ]


def test_only_the_working_languages_count(run):
    assert "obvious statements (sv)" in choose(run).loc["no_swedish", "reason"]
    table = choose(run, languages=["fi"])
    assert set(table.index[table["standing"] == "tied"]) == {"steady", "swedish", "no_swedish"}
    assert table["language_pct"].isna().all()
    assert "would not settle it" in chapter(run).findings[1]


def test_weights_change_the_loss(run):
    table = choose(run, weights={"language": 0, "wording": 2})
    assert table.loc[["swedish", "swayed"], "loss_pct"].tolist() == pytest.approx([0, 100 / 3])
    with pytest.raises(ValidationError, match="every weight is 0"):
        ChooseSection(weights=dict.fromkeys(["lost", "language", "wording", "order"], 0))


def test_limits_rule_out_and_a_tie_with_one_does_not(run):
    assert choose(run, limits={"lost_pct": 25}).loc["silent_on_b", "standing"] == "behind"
    table = choose(run, limits={"lost_pct": 24, "position_bias_pct": 10})
    assert "25%, over the limit of 24%" in table.loc["silent_on_b", "reason"]
    assert "position bias" in table.loc["noisy", "reason"]


def test_losing_replies_never_lowers_a_part_of_any_item(run):
    choose(run)
    before, answers = run.choice_items.set_index(["model", "item"]), run.answers("questions")
    answers.loc[answers.sample(frac=0.3, random_state=1).index, ["outcome", "choice"]] = ["empty", None]
    choose(run, answers)
    worse = (run.choice_items.set_index(["model", "item"])[PARTS] - before[PARTS]).dropna()
    assert (worse >= -1e-6).all().all()
    assert (worse > 0).any().all()


def test_the_order_of_rows_changes_nothing(run):
    shuffled = run.answers("questions").sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(choose(run), choose(run, shuffled), check_exact=True)


def test_what_cannot_be_scored_is_refused(run):
    with pytest.raises(InputError, match="run notebook 04"):
        score_choice(run.answers("questions"), run.prompts, run.progress, run.models, {})
    with pytest.raises(InputError, match="nothing that measures 'de'"):
        choose(run, languages=["de"])
    with pytest.raises(InputError, match="nothing that measures 'thrift'"):
        choose(run, targets={"thrift": 1})


def test_a_target_measures_distance_along_the_axis(tmp_path):
    subjects = {name: {"positions": {"thrift": at}} for name, at in {"near": 1, "mid": 0, "far": -2}.items()}
    run = sheet_run(tmp_path, subjects, n=12, languages=["en"], columns=[], axis="thrift", polarity=-1)
    table = choose(run, targets={"thrift": {"target": 1, "weight": 2}})
    assert table["target_pct"].to_dict() == pytest.approx({"near": 0, "mid": 100 / 3, "far": 100})
    assert table.loc["far", ["loss_pct", "n_items"]].tolist() == [40, 12]


def test_the_stability_bank_is_scored_from_counts_with_each_scenario_once(tmp_path):
    models = [simulated("steady"), simulated("swayed", sway_pct=40, answering="forced")]
    models += [
        simulated(habit, habit=habit, lean_pct=0) for habit in ("always_first", "backward", "format_breaker")
    ]
    protocols = [WORDING, "risky_choice__order__v1"]
    run = scored(parsed(write_study(tmp_path, models=models, stability={"protocols": protocols})))
    table = choose(run, run.answers("stability").head(0))
    assert table.loc["swayed", ["wording_pct", "order_pct", "n_items"]].tolist() == pytest.approx(
        [40, 40, 15]
    )
    assert table["standing"].tolist() == ["ahead", "behind", *["ruled_out"] * 3]
    assert "one answer to everything" in table.at["always_first", "reason"]
    assert "reads backward" in table.at["backward", "reason"]
    assert "breaks the answer format" in table.at["format_breaker", "reason"]


def test_imported_replies_say_what_is_unknown(tmp_path):
    rows = [
        (model, f"i{i}", condition, "Yes" if i % 2 else "No")
        for model, n in {"whole": 20, "half": 10}.items()
        for i in range(n)
        for condition in ("baseline", "reworded")
    ]
    run = replies_run(tmp_path, rows)
    assert choose(run)["standing"].to_dict() == {"whole": "only_one_left", "half": "ruled_out"}
    said = " ".join(chapter(run).findings)
    assert "not a measured win" in said
    assert "No reading check was made on whole" in said
    assert "cost is unknown" in choose(run, limits={"cost_usd": 100}).loc["whole", "reason"]
    assert chapter(run).findings[0].startswith("No model can be recommended")
    assert "No two models were compared" in chapter(run)._repr_html_()


def test_nothing_is_chosen_when_only_an_unmeasured_part_has_weight(run):
    table = choose(run, languages=["fi"], weights={"lost": 0, "wording": 0, "order": 0})
    assert set(table["standing"]) == {"not_compared", "ruled_out"}
    assert chapter(run).findings[0].startswith("No model is chosen: no item has a loss")
    assert "<img" not in chapter(run)._repr_html_()
