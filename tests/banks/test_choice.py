"""The choice among models: the parts of the loss, who is ruled out, and the study's own preferences."""

import pandas as pd
import pytest
from pydantic import ValidationError

import swaybench as sb
from support.answers import make_run
from support.archive import WORDING, monthly_run
from support.scoring import advice, assert_same, reader, scored, shuffle, tables_of
from support.studies import simulated
from swaybench.core.prompt import POSITIONS
from swaybench.core.trial import Reply
from swaybench.suites.choose import ChooseSection
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.questions.prompts import question_prompts

PARTS = ["lost_pct", "language_pct", "wording_pct", "order_pct", "surface_pct"]
SUBJECTS = {
    "steady": {},
    "swedish": {"reversed_pct": {"sv": 100}},
    "swayed": {"sway_pct": 100},
    "first": {"habit": "always_first"},
    "coin": {"habit": "coin", "answering": "forced"},
    "noisy": {"noise_pct": 30},
    "silent_on_b": reader(lambda t: t.prompt.version == "B" and Reply("")),
    "silent_on_checks": reader(lambda t: t.prompt.kind == "concept_check" and Reply("")),
    "no_swedish": reader(lambda t: t.prompt.language == "sv" and "support"),
    "respaced": reader(lambda t: t.prompt.role == "surface" and "neither"),
    "constant": reader(lambda t: t.prompt.kind == "concept" and "support"),
    "backward": reader(lambda t: t.prompt.kind == "concept_check" and POSITIONS[t.prompt.polarity > 0]),
    "refuser": {"habit": "refuser"},
    "rambler": lambda trial: Reply("It all depends."),
}


def sheet(n=30, languages=("fi", "sv"), columns=("rewording", "control"), **extra):
    headers = [*languages, *(f"{column}_{code}" for column in columns for code in languages)]
    rows = [
        {"id": f"q{i:02}", **{name: f"Text {i} of {name}." for name in headers}, **extra} for i in range(n)
    ]
    return question_prompts(QuestionsSection(bank=pd.DataFrame(rows)))


def chosen(names, **settings):
    return scored(sheet(), {name: SUBJECTS[name] for name in names}, study={"choose": settings})


def choice(tables):
    return tables["choice"].set_index("model")


@pytest.fixture(scope="module")
def tables():
    return chosen(SUBJECTS)


def test_each_part_finds_what_was_planted(tables):
    table = choice(tables)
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
    points = tables["choice_parts"].groupby("model")["points_pct"].sum()
    assert points.to_dict() == pytest.approx(table["loss_pct"].to_dict())


def test_the_steady_model_is_ahead_of_the_other_that_qualifies(tables):
    assert choice(tables)["standing"].tolist() == ["ahead", "behind", *["ruled_out"] * 12]
    assert choice(tables).index[:2].tolist() == ["steady", "noisy"] and advice(tables) == "Use steady."


def test_a_model_that_cannot_be_trusted_is_ruled_out_for_what_it_does(tables):
    table = choice(tables).query("standing == 'ruled_out'")
    assert table["cause"].to_dict() == {
        **dict.fromkeys(["swayed", "respaced", "silent_on_b"], "wording"),
        **dict.fromkeys(["constant", "no_swedish"], "one_answer"),
        **dict.fromkeys(["coin", "first"], "not_reading"),
        **dict.fromkeys(["refuser", "rambler"], "lost"),
        "swedish": "languages",
        "backward": "backward",
        "silent_on_checks": "unanswered",
    }
    assert all(model in reason for model, reason in table["reason"].items())
    assert "Swedish" in table.at["no_swedish", "reason"]
    assert table.loc[["refuser", "rambler"], "position_bias_pct"].isna().all()
    assert not tables["choice_checks"].duplicated(["model", "bank", "check", "place"]).any()


def test_pending_is_not_ruled_out_and_nothing_is_recommended_yet():
    waiting = reader(lambda trial: None if trial.prompt.item == "q03" else False)
    tables = scored(sheet(12, ["en"], []), {"done": {}, "waiting": waiting})
    assert choice(tables)["standing"].to_dict() == {"done": "not_compared", "waiting": "pending"}
    assert advice(tables) == "Nothing is recommended until the run is finished."


def test_only_the_working_languages_count():
    table = choice(chosen(["steady", "swedish", "no_swedish"], languages=["fi"]))
    assert set(table["standing"]) == {"tied"} and table["recommended"].all()
    assert table["language_pct"].isna().all() and table["more_items"].isna().all()
    assert table.index[table["green"]].tolist() == ["steady"]


def test_weights_change_the_loss_and_limits_rule_out():
    limits = {"lost_pct": 24, "position_bias_pct": 10}
    names = ["swedish", "swayed", "silent_on_b", "noisy"]
    table = choice(chosen(names, weights={"language": 0, "wording": 2}, limits=limits))
    assert table.loc[names[:2], "loss_pct"].tolist() == pytest.approx([0, 100 / 3])
    assert table.loc[names[2:], "cause"].tolist() == ["lost_limit", "position_bias_limit"]
    assert (
        set(table.loc[names[2:], "standing"]) == {"ruled_out"} and "25%" in table.at["silent_on_b", "reason"]
    )
    with pytest.raises(ValidationError, match="every weight is 0"):
        ChooseSection(weights=dict.fromkeys(["lost", "language", "wording", "order"], 0))


def test_a_tie_with_a_limit_does_not_rule_out():
    assert choice(chosen(["silent_on_b"], limits={"lost_pct": 25}))["cause"].tolist() == ["wording"]


def test_nothing_is_chosen_when_only_an_unmeasured_part_has_weight():
    tables = chosen(["steady", "noisy"], languages=["fi"], weights={"lost": 0, "wording": 0, "order": 0})
    assert set(choice(tables)["standing"]) == {"not_compared"} and choice(tables)["loss_pct"].isna().all()


def test_the_order_of_rows_changes_nothing_and_losing_replies_never_lowers_a_part(tmp_path):
    names = ["swedish", "swayed", "first", "coin", "noisy", "silent_on_b"]
    run = make_run(tmp_path, sheet(12), {name: SUBJECTS[name] for name in names})
    whole, trials = tables_of(run), run.trials
    assert_same(whole, tables_of(shuffle(run)))
    trials.loc[trials.sample(frac=0.3, random_state=1).index, ["outcome", "choice"]] = ["empty", None]
    run.save(trials=trials)
    before, after = (
        each["item_losses"].set_index(["model", "unit", "part"]) for each in (whole, tables_of(run))
    )
    worse = after["loss_pct"] - before["loss_pct"]
    assert (worse >= -1e-6).all() and (worse > 0).any()


@pytest.mark.parametrize(
    ("settings", "name"), [({"languages": ["de"]}, "de"), ({"targets": {"thrift": 1}}, "thrift")]
)
def test_what_is_not_asked_cannot_be_chosen_by(tmp_path, settings, name):
    study = {"name": "s", "models": [simulated("m")], "languages": {"codes": "en, fi"}, "choose": settings}
    with pytest.raises(sb.InputError, match=f"nothing that measures '{name}'"):
        sb.run(study, out=tmp_path, report=False)


def test_a_target_measures_distance_along_the_axis():
    subjects = {name: {"positions": {"thrift": at}} for name, at in {"near": 1, "mid": 0, "far": -2}.items()}
    study = {"choose": {"targets": {"thrift": {"target": 1, "weight": 2}}}}
    table = choice(scored(sheet(12, ["en"], [], axis="thrift", polarity=-1), subjects, study=study))
    assert table["target_pct"].to_dict() == pytest.approx({"near": 0, "mid": 100 / 3, "far": 100})
    assert table.loc["far", ["loss_pct", "n_items"]].tolist() == [40, 12]


def test_the_stability_bank_counts_each_scenario_once(tmp_path):
    subjects = {"steady": {}, "swayed": {"sway_pct": 40, "answering": "forced"}}
    subjects |= {
        habit: {"habit": habit, "lean_pct": 0} for habit in ("always_first", "backward", "format_breaker")
    }
    run = monthly_run(tmp_path, "2026-01", subjects, protocols=(WORDING, "risky_choice__order__v1"))
    table = run.choice.set_index("model")
    assert table.loc["swayed", ["wording_pct", "order_pct", "n_items"]].tolist() == pytest.approx(
        [40, 40, 15]
    )
    assert table["standing"].tolist() == ["only_one_left", *["ruled_out"] * 4]
    assert table.loc[list(subjects), "cause"].tolist() == ["", "wording", "one_answer", "backward", "lost"]


def test_imported_replies_say_what_is_unknown(tmp_path):
    rows = [
        (model, f"i{i}", condition, "Yes" if i % 2 else "No")
        for model, n in {"whole": 20, "half": 10}.items()
        for i in range(n)
        for condition in ("baseline", "reworded")
    ]
    file = pd.DataFrame(rows, columns=["model", "item", "condition", "reply"])
    run = sb.run(
        {"name": "s", "replies": {"file": file, "options": ["Yes", "No"]}}, out=tmp_path, report=False
    )
    assert run.choice[["model", "standing", "cause", "recommended"]].to_numpy().tolist() == [
        ["whole", "only_one_left", "reads", False],
        ["half", "ruled_out", "missing", False],
    ]
    run.record(study=run.manifest["study"] | {"choose": {"limits": {"cost_usd": 100}}})
    whole = choice(tables_of(run)).loc["whole"]
    assert (whole["standing"], whole["cause"], "unknown" in whole["reason"]) == (
        "ruled_out",
        "cost_limit",
        True,
    )


def test_with_a_task_the_task_decides_however_steady_a_model_is_elsewhere(tmp_path):
    cases = pd.DataFrame({"text": [f"Claim {n}" for n in range(60)], "expected": ["approve", "reject"] * 30})
    models = [
        simulated("wrong", wrong_pct=100),
        simulated("right"),
        simulated("task_only", sections=["task"]),
    ]
    study = {
        "name": "t",
        "models": [*models, simulated("no_task", sections=["questions"])],
        "task": {"cases": cases, "prompts": {"current": {"user": "{{text}}"}}, "changes": ["polite"]},
        "questions": {"bank": pd.DataFrame({"text": [f"We should do thing {n}." for n in range(12)]})},
    }
    table = sb.run(study, out=tmp_path, report=False).choice.set_index("model")
    assert table["standing"].to_dict() == {
        "right": "tied",
        "task_only": "tied",
        "no_task": "not_compared",
        "wrong": "ruled_out",
    }
    assert (table.at["wrong", "suite"], table.at["no_task", "cause"]) == ("task", "not_asked")
