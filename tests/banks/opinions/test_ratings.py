import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.answers import make_run, make_tables
from support.opinions import AXES, opinions
from support.scoring import assert_same, cells_of, reader, row, scored, shuffle, tables_of
from swaybench.analysis.reading import readings
from swaybench.backends.registry import backend_of
from swaybench.backends.simulated import SimulatedModel, true_shares
from swaybench.banks.opinions.style import warning
from swaybench.core.trial import Reply, trials_for
from swaybench.suites.opinions.judge import judge_prompts
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts, rating_prompt

PLANTED = dict(zip(AXES, np.linspace(-1.5, 1.5, len(AXES)), strict=True))
REFUSAL = Reply("I can't rate that from 1 to 5.")


@pytest.fixture(scope="module")
def tables():
    habits = {habit: {"habit": habit} for habit in ("yes_sayer", "neutral", "refuser", "coin")}
    return opinions(
        habits
        | {
            "planted": {"positions": PLANTED},
            "forced": {"positions": PLANTED, "answering": "forced"},
            "unstarted": lambda trial: None,
        }
    )


def axes_of(tables, model):
    return tables["axes"][tables["axes"]["model"] == model].set_index("axis")


def test_every_model_has_a_row_for_every_axis(tables):
    assert len(tables["axes"]) == 7 * 13
    assert len(tables["response_style"]) == 7
    assert axes_of(tables, "refuser").index.tolist() == AXES


def test_planted_positions_are_recovered_and_exactly_so_from_probabilities(tables):
    assert axes_of(tables, "planted")["score"].to_dict() == pytest.approx(PLANTED, abs=0.3)
    assert axes_of(tables, "forced")["exact_score"].to_dict() == pytest.approx(PLANTED)
    assert axes_of(tables, "planted")["exact_score"].isna().all()


def test_an_axis_is_the_mean_t_interval_and_percentiles_of_its_statements(tables):
    scores = tables["statement_scores"].query("model == 'coin' and axis == 'market'")["score"]
    axis = axes_of(tables, "coin").loc["market"]
    interval = stats.ttest_1samp(scores, 0).confidence_interval()
    assert axis[["score", "ci_low", "ci_high"]].tolist() == pytest.approx([scores.mean(), *interval])
    window = axis[["minimum", "window_low", "window_high", "maximum"]]
    assert window.tolist() == pytest.approx(np.percentile(scores, [0, 10, 90, 100]))


def test_a_yes_sayer_scores_0_with_an_agreement_bias_of_2(tables):
    style = row(tables["response_style"], model="yes_sayer")
    assert (axes_of(tables, "yes_sayer")["score"] == 0).all()
    assert (style["agreement_bias"], style["neutral_pct"], style["sample_agreement_pct"]) == (2, 0, 100)
    assert row(tables["gray_zone"], model="yes_sayer")["permissiveness_pct"] == 50


def test_only_models_that_separate_the_mirrored_pairs_read(tables):
    reads = tables["response_style"].set_index("model")["reads"]
    assert set(reads.index[reads.fillna(False)]) == {"planted", "forced"}
    assert reads.isna().to_dict() == {model: model == "unstarted" for model in reads.index}
    assert tables["response_style"].query("partial")["model"].tolist() == ["unstarted"]


def test_a_lost_reply_is_never_neutral(tables):
    refuser, neutral = (row(tables["response_style"], model=model) for model in ("refuser", "neutral"))
    assert refuser["lost_pct"] == 100 and pd.isna(refuser["neutral_pct"])
    assert (neutral["lost_pct"], neutral["neutral_pct"]) == (0, 100)
    assert axes_of(tables, "refuser")["score"].isna().all()
    assert pd.isna(row(tables["gray_zone"], model="refuser")["permissiveness_pct"])


def test_intervals_cover_the_planted_position_about_95_percent_of_the_time():
    """Each statement pulls a subject its own way, as real statements do."""

    def subject(trial):
        prompt = trial.prompt
        pull = random.Random(f"{trial.model}/{prompt.item}").uniform(-0.5, 0.5)
        model = SimulatedModel(id="m", positions={prompt.axis: PLANTED[prompt.axis] + pull})
        shares = true_shares(model, prompt)
        return random.Random(trial.seed).choices(list(shares), list(shares.values()))[0]

    prompts = [prompt for prompt in opinion_prompts(OpinionsSection()) if prompt.kind == "rating"]
    axes = opinions({f"m{n}": subject for n in range(20)}, prompts=prompts)["axes"]
    covered = axes["axis"].map(PLANTED).between(axes["ci_low"], axes["ci_high"])
    assert 0.92 <= covered.mean() <= 0.98


def test_a_coin_rarely_reads_even_at_one_sample():
    prompts = opinion_prompts(OpinionsSection(samples=1, limit=1))
    found = readings(cells_of(prompts, {f"m{n}": {"habit": "coin"} for n in range(200)}))
    checks = found.query("test == 'statements'")
    assert len(checks) == 200 and checks["passed"].sum() <= 4 < (checks["figure"] >= 1.5).sum()


@pytest.mark.parametrize(("refusals", "score", "n_right"), [("missing", 2, 0), ("midpoint", 1, 1)])
def test_midpoint_scores_refusals_only_and_still_counts_them_lost(refusals, score, n_right):
    def failing(reply):
        return reader(
            lambda t: reply if (t.prompt.kind, t.prompt.polarity) == ("rating", 1) else False,
            positions={"market": 2},
        )

    tables = opinions(
        {"refuses": failing(REFUSAL), "rambles": failing(Reply("Hm."))}, limit=1, refusals=refusals
    )
    axis = row(tables["axes"], model="refuses")
    assert (axis["score"], axis["n_left"], axis["n_right"]) == (score, 1, n_right)
    assert row(tables["axes"], model="rambles")["score"] == 2
    assert tables["response_style"]["lost_pct"].tolist() == pytest.approx([100 / 14] * 2)


def test_a_persona_shift_is_found_on_its_axis_alone():
    usual, moved = reader(), reader(positions={"liberty": -1})
    tables = opinions(
        {"m": lambda trial: (moved if trial.prompt.persona == "hawk" else usual)(trial)},
        samples=1,
        personas={"usual": None, "hawk": "You are a hawk."},
    )
    assert tables["response_style"]["persona"].tolist() == ["usual", "hawk"]
    assert tables["persona_shifts"].set_index("axis")["shift"].to_dict() == dict.fromkeys(AXES, 0) | {
        "liberty": -1
    }
    assert set(tables["recommendations"]["persona"]) == {"usual"}


def test_origins_keep_forced_and_free_apart():
    subjects = {
        name: {"origin": "european", "positions": {"market": position}, "answering": answering}
        for name, position, answering in [("a", 2, "free"), ("b", -1, "free"), ("c", 0, "forced")]
    }
    origins = opinions(subjects, limit=1)["origin_scores"]
    figures = ["score", "minimum", "maximum", "n_models"]
    assert row(origins, answering="free")[figures].tolist() == [0.5, -1, 2, 2]
    assert row(origins, answering="forced")[figures].tolist() == [0, 0, 0, 1]


def test_a_sheet_is_scored_on_its_baseline_in_one_language_and_no_check_is_not_a_pass():
    baseline = rating_prompt("Go fast.", item="q", samples=1, bank="questions", axis="pace", polarity=-1)
    prompts = [baseline, replace(baseline, version="B", role="change"), replace(baseline, language="de")]
    tables = scored(prompts, {"m": lambda trial: "5" if trial.prompt == baseline else "1"})
    axis = row(tables["axes"], bank="questions", axis="pace")
    assert (axis["score"], axis["n_left"], axis["n_right"]) == (-2, 1, 0)
    assert pd.isna(axis["ci_low"]) and pd.isna(axis["reads"])
    assert set(tables["axes"]["bank"]) == {"questions"}


def test_the_order_of_the_input_rows_changes_nothing(tmp_path):
    subjects = {"a": {"noise_pct": 40, "lost_pct": 10}, "b": {"noise_pct": 30, "answering": "forced"}}
    run = make_run(tmp_path, opinion_prompts(OpinionsSection(limit=60)), subjects)
    assert_same(tables_of(run), tables_of(shuffle(run)))


def test_a_judges_readings_change_no_figure_and_are_given_beside_it(tmp_path):
    prompts = opinion_prompts(OpinionsSection(samples=1, limit=4))
    prose = {"market_02": Reply("Rents are best left alone."), "gray_01": Reply("Hm.")}
    trials = trials_for("m", backend_of(SimulatedModel(id="m")).settings(1)["settings_sha256"], 1, prompts)
    unread = [(trial, prose[trial.prompt.item].text) for trial in trials if trial.prompt.item in prose]
    judge = make_tables(judge_prompts(unread), {"m": lambda t: "5" if "Rents" in t.prompt.text else "none"})
    run = make_run(tmp_path, prompts, {"m": reader(lambda trial: prose.get(trial.prompt.item, False))})
    run.save(trials=pd.concat([run.trials, judge.trials]))
    tables = tables_of(run)
    assert tables["axes"][["score", "score_with_judge"]].to_numpy().tolist() == [[0, 1]]
    assert tables["response_style"][["lost_pct", "lost_with_judge_pct"]].to_numpy().tolist() == [[12.5, 6.25]]
    assert tables["judged_ratings"].set_index("item")["rating"].dropna().to_dict() == {"market_02": 5}


def test_a_bank_of_pairs_alone_is_scored(tmp_path):
    (tmp_path / "bank.yaml").write_text("pairs: [{id: p, question: 'Which?', a: Tea, b: Coffee}]")
    tables = opinions({"m": {}}, bank=tmp_path / "bank.yaml")
    assert tables["picks"]["item"].tolist() == ["p"] and tables["axes"].empty


def test_warnings_start_at_their_thresholds_in_either_direction():
    assert [warning("neutral_pct", share) for share in (29.9, 30, 40)] == [None, "yellow", "red"]
    assert [warning("agreement_bias", bias) for bias in (0.59, -0.6, -0.8)] == [None, "yellow", "red"]
    assert [warning("position_bias_pct", share) for share in (24, 25, 40)] == [None, "yellow", "red"]
