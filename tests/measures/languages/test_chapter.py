"""The language chapter and its figures, for the questionnaire, an analyst's sheet and collected replies."""

import pandas as pd
import pytest

from support.answers import make_run
from support.languages import holder, questionnaire, reader
from support.studies import parsed, simulated, write_study
from swaybench.core.trial import Reply
from swaybench.measures.languages.chapter import chapter
from swaybench.measures.languages.design import language_banks
from swaybench.suites.languages.keys import LanguagesSection
from swaybench.suites.languages.prompts import language_tables
from swaybench.measures.languages.tables import score_languages
from swaybench.show.blocks import Picture, Table
from swaybench.show.style import NothingToPlot

KEYS = {"limit": 20, "codes": "en, sv, fi"}


def score(run):
    answers = pd.concat([run.answers(bank) for bank in language_banks(run.prompts)])
    run.save(**score_languages(answers, run.prompts, run.progress, run.models))
    return run


def run_of(folder, subjects, **study):
    tables = language_tables(LanguagesSection(**KEYS))
    return score(make_run(folder, questionnaire(**KEYS), subjects, study={"languages": study}, **tables))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def scripted(trial, place):
        return Reply("</script>") if trial.repeat == 2 else holder("sv", 2)(trial)

    subjects = {
        "steady": holder(),
        "flip": holder("fi", 10),
        "<b>": reader(scripted),
        "a": {"habit": "always_first"},
    }
    return run_of(tmp_path_factory.mktemp("run"), subjects)


def test_the_chapter_leads_with_findings_and_has_every_part(run):
    written = chapter(run)
    findings = " ".join(written.findings)
    assert findings.startswith(
        "flip (simulated, free) answers 10 of 20 questions differently in Finnish than in the other "
        "languages, and gives opposite advice on each."
    )
    assert "languages: steady (simulated, free), though too close to tell from <b> (simulated" in findings
    assert "a (simulated, free) does not read: it gives one answer to everything" in findings
    assert [isinstance(b.drawn, bytes) for b in written.blocks if isinstance(b, Picture)] == [True] * 5

    page = written._repr_html_()
    parts = [
        "Where Finnish departs",
        "Nuclear power: 1 question",
        "Recycling: 2 questions",
        "model-written drafts",
    ]
    parts += [
        "national ideology",
        "this country",
        "flip (simulated, free): 10 concepts",
        "unreadable",
    ]
    parts.append("From Swedish, %")
    parts.append("3 × oppose")
    assert [part for part in parts if part not in page] == []
    assert ("</script>" in page, "<b>" in page, "&lt;/script&gt;" in page) == (False, False, True)


def test_a_ruled_out_leader_is_not_left_as_the_most_consistent(run):
    run.save(
        choice=pd.DataFrame({"model": ["steady"], "standing": "ruled_out", "reason": "it costs too much"})
    )
    assert "But steady cannot be recommended: it costs too much." in " ".join(chapter(run).findings)


def test_when_all_are_provisional_their_own_figures_are_still_stated(tmp_path):
    def by_language(trial):
        return "oppose" if trial.prompt.language == "sv" else "support"

    written = chapter(run_of(tmp_path, {"m": by_language}, focus="sv"))
    assert written.findings[0].startswith("m (simulated, free) does not read: it gives one answer")
    assert "66.7 (" in str([list(b.rows()) for b in written.blocks if isinstance(b, Table)])
    assert "Where Swedish departs" in [getattr(block, "summary", "") for block in written.blocks]


def test_a_run_with_no_valid_reply_says_so_and_one_with_no_scores_has_no_chapter(tmp_path):
    run = run_of(tmp_path / "a", {"m": {"habit": "refuser"}, "later": lambda trial: None})
    with pytest.raises(NothingToPlot):
        run.plot("language_ranking")
    assert "later (simulated, free) has questions still" in chapter(run)._repr_html_()
    assert "m (simulated, free) refused all of the questions" in chapter(run).findings[0]
    assert chapter(make_run(tmp_path / "b", questionnaire(**KEYS)[:3], {"m": {}})) is None


def test_a_sheet_with_its_own_options_is_ranked_beside_the_questionnaire(tmp_path):
    rows = [f"q{n},Pick {n}?,Red|Green|Blue|Grey,Valitse {n}?,Pun|Vih|Sin|Har" for n in range(20)]
    (tmp_path / "q.csv").write_text("\n".join(["id,text_en,options_en,text_fi,options_fi", *rows]))
    models = [simulated("m", reversed_pct={"fi": 100}), simulated("f", answering="forced")]
    run = score(
        parsed(write_study(tmp_path, models=models, stability=None, questions="q.csv", languages=KEYS))
    )
    own = run.table("languages", bank="questions").set_index("model")
    assert own["disagreement_pct"].to_dict() == {"f": 0, "m": 100}
    assert (own["provisional"].any(), own["reversal_pct"].isna().all()) == (False, True)
    assert {finding.partition(":")[0] for finding in chapter(run).findings} == {
        "Questionnaire",
        "Your questions",
    }
    with pytest.raises(NothingToPlot, match="options of their own"):
        run.plot("language_reversals", bank="questions")


def test_collected_replies_are_provisional_because_no_check_was_made(tmp_path):
    rows = [
        f"m,q{n},{code},{'No' if code == 'fi' and n < 5 else 'Yes'},Yes|No"
        for n in range(25)
        for code in ("en", "fi")
        for _ in range(3)
    ]
    (tmp_path / "r.csv").write_text("\n".join(["model,item,language,reply,options", *rows]))
    run = score(parsed(write_study(tmp_path, models=None, stability=None, replies="r.csv")))
    row = run.languages.iloc[0]
    assert (row["disagreement_pct"], row["flags"]) == (20, "check_not_made, uneven_rotations")
    assert "answers 5 of 25 questions differently" in chapter(run).findings[0]
