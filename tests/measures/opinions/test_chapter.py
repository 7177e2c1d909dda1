import pandas as pd
import pytest

from support.answers import make_run, make_tables
from support.opinions import BUSINESS, reader, rescored, row, scored_run
from swaybench.backends.registry import backend_of
from swaybench.backends.simulated import SimulatedModel
from swaybench.core.trial import Reply, trials_for
from swaybench.banks.opinions import chapter as opinions
from swaybench.suites.opinions.judge import judge_prompts
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts, rating_prompt
from swaybench.show.style import NothingToPlot

HOSTILE = "<b>$x^$</b>"


def page(run, monkeypatch):
    """The chapter's HTML, with each figure built but not rasterised."""
    monkeypatch.setattr("swaybench.show.style.png", lambda figure: bytes(range(24)))
    return opinions.chapter(run)._repr_html_()


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    winner = {"origin": "european", "parameters_b": 7, "positions": dict.fromkeys([*BUSINESS, "europe"], 2)}
    subjects = {
        "one": winner,
        HOSTILE: winner,
        "first": {"habit": "always_first", "answering": "forced", "origin": "chinese", "parameters_b": 0.5},
        "coin": {"habit": "coin", "origin": "american"},
        "refuser": {"habit": "refuser"},
        "unfinished": reader(lambda trial: None if trial.prompt.kind == "scenario" else False),
    }
    return scored_run(
        tmp_path_factory.mktemp("run"), subjects, limit=80, personas={"usual": None, "bare": ""}
    )


def test_every_figure_is_drawn_at_a_limit_of_80_and_names_stay_text(mixed, monkeypatch):
    html = page(mixed, monkeypatch)
    assert html.count("<img") == 12
    assert HOSTILE not in html and "&lt;b&gt;$x^$" in html
    assert 'class="number red">100.0' in html


def test_the_findings_say_who_cannot_be_trusted_and_who_ties(mixed):
    text = "\n".join(opinions.findings(mixed))
    for sentence in (
        "3 of 6 models passed the reading check",
        "coin (simulated, free) does not read: it fails questions that have an obvious answer.",
        "first (simulated, forced) does not read: it gives one answer to everything.",
        "refuser (simulated, free) refused all of the questions. Nothing else can be said of it.",
        "unfinished (simulated, free) has questions still to answer",
        "changes many picks: 100% for first (simulated, forced, does not read: one answer).",
        "persona than “usual”",
        "No model is picked until the run has finished.",
    ):
        assert sentence in text
    assert "coin (simulated, free, does not read) leans" not in text
    mixed.save(recommendations=mixed.recommendations.assign(partial=False))
    text = "\n".join(opinions.findings(mixed))
    for sentence in (
        f"European business pick: {HOSTILE} (simulated, free) and one (simulated, free), tied",
        f"Pro-Europe pick: {HOSTILE} (simulated, free) and one (simulated, free), tied",
    ):
        assert sentence in text


def test_a_coins_changing_picks_are_called_noise(tmp_path):
    run = scored_run(tmp_path, {"coin": {"habit": "coin"}})
    assert run.response_style["position_bias_pct"].item() >= 40
    text = " ".join(opinions.findings(run))
    assert "may be chance" in text and "Swapping" not in text


def test_a_pick_that_leans_neither_way_is_not_announced(tmp_path):
    run = scored_run(tmp_path, {"m": {"origin": "european"}}, limit=40, samples=1)
    assert row(run.recommendations, recommendation="european_business")["business_score"] == 0
    assert "European business pick" not in " ".join(opinions.findings(run))
    assert (
        opinions.blocks(run, opinions.recommendations)[0].items[0].startswith("European business pick: none")
    )


def test_two_statements_that_score_alike_are_no_clear_leaning(tmp_path):
    run = scored_run(tmp_path, {"m": {"positions": {"market": 1}}}, limit=1)
    assert run.axes[["ci_low", "ci_high"]].to_numpy().tolist() == [[1, 1]]
    assert "No model whose answers can be trusted leans" in " ".join(opinions.findings(run))


def test_a_lone_refuser_gets_sentences_and_no_chart(tmp_path, monkeypatch):
    html = page(scored_run(tmp_path, {"refuser": {"habit": "refuser"}}, samples=1, limit=40), monkeypatch)
    assert "<img" not in html
    for sentence in (
        "refused all of the questions",
        "it needs 3 models",
        "no model in the study is of European origin",
        "Pro-Europe pick: no model qualifies. refuser (simulated, free) refused most",
    ):
        assert sentence in html


def test_a_run_with_no_reply_yet_says_so(tmp_path, monkeypatch):
    html = page(scored_run(tmp_path, {"m": lambda trial: None}, limit=40), monkeypatch)
    assert "m (simulated, free) has questions still" in html and "<img" not in html


def test_the_smallest_limit_makes_no_recommendation(tmp_path, monkeypatch):
    run = scored_run(tmp_path, {"m": {}}, limit=1)
    assert "Pro-Europe pick: not made" in page(run, monkeypatch)
    with pytest.raises(NothingToPlot, match="No pair has a valid answer"):
        run.plot("pick_map")


def test_a_bank_of_pairs_alone_is_reported(tmp_path, monkeypatch):
    (tmp_path / "bank.yaml").write_text("pairs: [{id: p, question: 'Which?', a: Tea, b: Coffee}]")
    run = scored_run(tmp_path / "run", {"m": {}}, bank=tmp_path / "bank.yaml")
    assert page(run, monkeypatch).count("<img") == 1


def test_the_analysts_statements_are_reported_apart(tmp_path, monkeypatch):
    own = [
        rating_prompt(f"Go {n}.", item=f"q{n}", samples=1, bank="questions", axis="pace", polarity=1)
        for n in range(3)
    ]
    run = scored_run(tmp_path, {"m": {"positions": {"pace": 2}}}, extra_prompts=own, limit=6)
    assert row(run.axes, bank="questions")["score"] == 2
    html = page(run, monkeypatch)
    assert "Your own statements: m (simulated, free) had no reading check" in html
    assert "more statements for one pole" in html


def test_results_are_shown_with_and_without_the_judge(tmp_path, monkeypatch):
    prompts = opinion_prompts(OpinionsSection(samples=1, limit=4))
    prose = {"market_02": Reply("<i>Rents</i> are best left alone."), "gray_01": Reply("Hm.")}
    subject = reader(lambda trial: prose.get(trial.prompt.item, False))
    settings = backend_of(SimulatedModel(id="m")).settings(1)["settings_sha256"]
    unread = [
        (t, prose[t.prompt.item].text)
        for t in trials_for("m", settings, 1, prompts)
        if t.prompt.item in prose
    ]
    judge = make_tables(judge_prompts(unread), {"m": lambda t: "5" if "Rents" in t.prompt.text else "none"})
    run = make_run(tmp_path, prompts, {"m": subject})
    run.save(trials=pd.concat([run.trials, judge.trials]))
    rescored(run)
    assert run.axes[["score", "score_with_judge"]].to_numpy().tolist() == [[0, 1]]
    assert run.response_style[["lost_pct", "lost_with_judge_pct"]].to_numpy().tolist() == [[12.5, 6.25]]
    assert run.judged_ratings.set_index("item")["rating"].dropna().to_dict() == {"market_02": 5}
    html = page(run, monkeypatch)
    assert "saw 2 of the replies that the reader left and found a rating in 1" in html and "<i>" not in html
    assert "The judge itself failed" not in html
    run.save(response_style=run.response_style.assign(reads=False))
    assert "The judge itself failed" in opinions.blocks(run, opinions.judge)[1].text
