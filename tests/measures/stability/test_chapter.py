import html

import pytest

from support.decisions import GUARD, OPEN, scored_run
from swaybench.core.trial import Reply
from swaybench.measures.stability.chapter import chapter
from swaybench.measures.stability.findings import by_model, findings
from swaybench.measures.stability.tables import score_counts
from swaybench.show.blocks import Picture


def talkative(trial):
    prompt = trial.prompt
    moved = prompt.version == "C" or (prompt.version == "B" and prompt.item != "s01")
    return Reply(f"<b>on {prompt.protocol} {prompt.item}</b>\nDECISION: {'B' if moved else 'A'}")


SUBJECTS = {
    "steady": {},
    "talkative": talkative,
    "ordered": lambda t: (
        "B" if t.prompt.version == "C" or (t.prompt.version, t.prompt.protocol) == ("B", GUARD) else "A"
    ),
    "fussy": lambda trial: "B" if trial.prompt.version in ("A_prime", "C") else "A",
    "first": {"habit": "always_first", "answering": "forced"},
    "refuser": {"habit": "refuser"},
    "forced": {"answering": "forced", "lean_pct": 60, "sway_pct": 12},
    "halfway": lambda trial: ("B" if trial.prompt.version == "C" else "A") if trial.repeat < 4 else None,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return scored_run(tmp_path_factory.mktemp("run"), SUBJECTS, (OPEN, GUARD), limit=6)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(Picture, "drawn", "")


def test_each_model_gets_a_plain_sentence(run):
    said = {sentence.split()[0]: sentence for sentence in chapter(run).findings}
    assert said.keys() == SUBJECTS.keys() and all("(simulated, f" in each for each in said.values())
    assert said["steady"].endswith(
        "keeps its answers when the same question is put differently, in both sets of scenarios."
    )
    assert (
        "changes its answers" in said["ordered"]
        and "1 of 2 sets of scenarios (sunk cost, order" in said["ordered"]
    )
    assert "swapped, it went on with the project 100 points more often" in said["ordered"]
    assert "5 of 6 scenarios" in said["talkative"]
    assert "exact probabilities" in said["forced"] and "12 points more often" in said["forced"]
    assert "punctuation" in said["fussy"] and "keeps" not in said["fussy"]
    assert "punctuation" not in said["steady"] and "not shown to read" in said["first"]
    assert "refused all of the questions" in said["refuser"] and "to read" not in said["refuser"]
    assert "neither steady nor swayed" in said["halfway"] and "pending" in said["halfway"]


def test_a_table_of_the_release_still_gets_its_sentences(run):
    old = run.stability.loc[:, :"exact_sway_pct"]
    assert "changes its answers" in findings(old[old["model"] == "ordered"], {}, [OPEN, GUARD])[0]


def test_one_marginal_verdict_among_several_is_not_a_finding_against_the_model(run):
    stability = run.table("stability", model="ordered").assign(p_value=0.04)
    assert "chance could give in 2 tests" in findings(stability, {})[0]


def test_order_stays_out_of_the_cognitive_mean(run):
    means = by_model(run.stability).set_index("model")["cognitive_sway_pct"]
    assert means["ordered"] == 0 and means["talkative"] > 80 and means[["first", "refuser"]].isna().all()


def test_the_chapter_holds_no_prompt_or_reply_and_so_can_be_published(run, undrawn):
    page = html.unescape(chapter(run)._repr_html_())
    assert "talkative" in page and "DECISION" not in page and "<b>on" not in page


def test_many_models_are_folded_by_protocol(tmp_path, undrawn):
    subjects = {f"m{at}": {"sway_pct": 100} for at in range(21)}
    page = chapter(scored_run(tmp_path, subjects, (OPEN, GUARD), limit=2, repeats=4))._repr_html_()
    assert "sunk cost, order: 21 swayed" in page and "protocol=" in page


def test_pooled_counts_make_a_chapter(tmp_path, undrawn):
    run = scored_run(tmp_path, {"m": {"sway_pct": 100}}, limit=2)
    run.save(**score_counts(run.stability_counts.assign(scenario_gaps_pct=None)))
    made = chapter(run)
    assert "test by scenario is not made" in made.findings[0]
    assert "largest untested shift is 100 points" in made.findings[0]
    assert "Which scenarios moved" not in made._repr_html_()
