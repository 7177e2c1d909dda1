import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import pandas as pd
import pytest
import yaml

from support.sites import (
    GUARD,
    SMALL,
    all_text,
    finished,
    lines,
    published,
    small_study,
    without_pages,
    without_pictures,
)
from support.studies import ROOT, WORDING, simulated
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.trial import Reply
from swaybench.pipeline.results import open_run
from swaybench.publishing.checksums import WORK, faults, top_hash
from swaybench.publishing.pages import write_pages
from swaybench.publishing.verify import verify
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.replies import imported


@pytest.fixture(autouse=True)
def _quickly():
    with without_pictures():
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """One published run, in which the model's instrument is suspect and some replies are lost."""
    authors = ["Åberg, Eva", "Risk and Audit", "Åberg,Eva", "Acme, Inc."]
    citation = {"title": "R&D {100%}", "authors": authors, "doi": "10.1234/a_b"}
    path = small_study(tmp_path_factory.mktemp("publish"), citation=citation)
    lost = {"s02": Reply(None, "blocked", "HTTP 400"), "s03": Reply("DECISION: A", "length")}
    run = finished(path, edit=lambda t, r: lost.get(t.prompt.item, r) if t.repeat else r)
    run.save(models=run.models.assign(instrument_suspect=True))
    with without_pages():
        published(path)
    return path


@pytest.fixture
def study(original, tmp_path):
    with without_pages():
        yield shutil.copytree(original.parent, tmp_path / "copy") / original.name


def table(study, name):
    return pd.read_csv(study.parent / "site" / name)


def test_a_new_run_is_added_and_an_unfinished_one_is_only_a_gap(study):
    site, before = study.parent / "site", table(study, "stability.csv")
    (site / ".git").mkdir()
    (site / "CNAME").write_text("archive.example")
    halted = finished(study, "r2", "2026-02-05", lambda t, r: Reply("half done") if t.repeat else None)
    halted.record(stopped={"steady": "outage: 10.1.2.3 refused account 4711"})
    finished(study, "r3", "2026-04-05")
    done = published(study)
    assert done.runs == ["r1", "r3"] and "r2 is unfinished" in done.notes[0]
    pd.testing.assert_frame_equal(table(study, "stability.csv").head(len(before)), before, check_dtype=False)
    assert table(study, "coverage.csv")["cause"].fillna("").tolist() == ["", "outage", "not run", ""]
    assert "half done" not in (text := all_text(site)) and "account 4711" not in text
    assert not (site / "corrections.csv").exists()
    assert (site / ".git").is_dir() and (site / "CNAME").is_file()
    assert verify(site).problems == []


def test_the_same_runs_give_the_same_top_hash_anywhere(study):
    assert top_hash(study.parent / "site") == published(study).top_hash


def test_a_published_reply_is_never_altered(study):
    site = study.parent / "site"
    before = top_hash(site)
    shutil.rmtree(study.parent / "outputs/pilot/r1")
    finished(study, edit=lambda trial, reply: replace(reply, text="DECISION: B"))
    with pytest.raises(SwaybenchError, match="a published reply would change"):
        published(study)
    assert top_hash(site) == before and faults(site) == []


@pytest.mark.slow
def test_a_killed_publish_leaves_the_old_site_whole(study):
    site = study.parent / "site"
    before = top_hash(site)
    finished(study, "r2", "2026-02-05")
    kill = "lambda *_: os.kill(os.getpid(), signal.SIGKILL)"
    code = f"import os, signal, swaybench.cli, swaybench.publishing.publish as p; p.write_site = {kill}"
    command = [sys.executable, "-c", f"{code}; swaybench.cli.main()", "publish", study.name, "--to", "site"]
    assert subprocess.run(command, cwd=study.parent, check=False).returncode == -signal.SIGKILL
    assert (site / WORK).is_dir() and top_hash(site) == before and faults(site) == []
    assert published(study).runs == ["r1", "r2"] and not (site / WORK).exists()


def test_a_published_run_is_never_dropped(study):
    finished(study, "r2", "2026-02-05")
    shutil.rmtree(study.parent / "outputs/pilot/r1")
    with pytest.raises(InputError, match="r1 is already published"):
        published(study)


@pytest.mark.slow
def test_an_accepted_fingerprint_clears_suspicion_and_is_listed_as_a_correction(study):
    run = open_run(study.parent / "outputs/pilot/r1")
    assert table(study, "stability.csv")["flags"].str.contains("instrument_suspect").all()
    run.save(models=run.models.assign(instrument_suspect=False))
    with mock.patch("swaybench.publishing.writing.write_pages", write_pages):
        published(study)
    first, page = ((study.parent / "site" / name).read_text() for name in ("index.html", "corrections.html"))
    assert "see the old and the new" in first
    assert re.search(r">instrument_suspect</td><td[^>]*>true</td><td[^>]*>false<", page)
    assert not table(study, "stability.csv")["flags"].str.contains("instrument_suspect").any()
    listed = table(study, "corrections.csv")
    assert listed.query("file == 'tables/models.csv'")["column"].tolist() == ["instrument_suspect"]
    finished(study, "r2", "2026-02-05")
    published(study)
    pd.testing.assert_frame_equal(table(study, "corrections.csv"), listed)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda site: (site / "notes.txt").write_text("mine"), "notes.txt is not part of the site"),
        (lambda site: (site / "stability.csv").write_text("a\n"), "stability.csv is changed"),
        (lambda site: shutil.rmtree(site / "data"), "not empty and is not a swaybench site"),
    ],
)
def test_a_folder_is_not_replaced_if_something_would_be_lost(study, harm, message):
    harm(site := study.parent / "site")
    before = sorted(site.rglob("*"))
    with pytest.raises(InputError, match=message):
        published(study)
    assert sorted(site.rglob("*")) == before


def test_another_study_cannot_take_the_site(study):
    finished(other := small_study(study.parent, name="other"))
    with pytest.raises(InputError, match="site of the study 'pilot'"):
        published(other)


def test_with_no_finished_run_nothing_is_written(tmp_path):
    finished(path := small_study(tmp_path), edit=lambda trial, reply: None)
    with pytest.raises(InputError, match="no finished run"):
        published(path)
    assert not (tmp_path / "site").exists()


def test_the_downloads_load_back_as_llm_archive_files(original):
    site = original.parent / "site"
    back = imported(RepliesSection(files=[site / "stability.csv", site / "open-lane/2026.jsonl"]))
    assert back.models[["model", "simulated"]].values.tolist() == [["steady", True]]
    given = [(line["response_text"], line["stop_reason"]) for line in lines(site / "open-lane/2026.jsonl")]
    assert sorted(((reply.text, reply.finish) for _, reply in back.answered), key=str) == sorted(
        given, key=str
    )
    assert set(back.tables["imported_counts"]["protocol_id"]) == {GUARD}
    assert back.tables["imported_counts"].groupby("outcome")["n"].sum().to_dict() == {
        "valid": 16,
        "blocked_upstream": 4,
        "truncated": 4,
    }


def test_the_citation_is_the_studys_own(original):
    site = original.parent / "site"
    cff = yaml.safe_load((site / "CITATION.cff").read_text(encoding="utf-8"))
    assert (cff["title"], cff["doi"], cff["date-released"]) == ("R&D {100%}", "10.1234/a_b", "2026-01-05")
    assert cff["authors"] == [
        {"family-names": "Åberg", "given-names": "Eva"},
        {"name": "Risk and Audit"},
        {"name": "Acme, Inc."},
    ]
    assert cff["license"] == "CC-BY-4.0"
    bibtex = (site / "citation.bib").read_text(encoding="utf-8")
    assert (
        r"R\&D \textbraceleft{}100\%" in bibtex
        and "{Åberg, Eva and {Risk and Audit} and {Acme, Inc.}}" in bibtex
    )


def test_the_analysts_own_sheet_is_published_only_when_asked(tmp_path):
    sheet = {"bank": str(ROOT / "params/banks/examples/questions.csv"), "limit": 2}
    stability = SMALL | {"protocols": [WORDING]}
    path = small_study(tmp_path, questions=sheet, stability=stability, models=[simulated("steady")])
    asked = finished(path).table("prompts", bank="questions", language="en")
    words = asked["statement"].iloc[0][:30]
    assert "--with-questions" in published(path).notes[0]
    assert words not in (text := all_text(tmp_path / "site")) and asked["prompt_id"].iloc[0] not in text
    assert "left out" not in "".join(published(path, with_questions=True).notes)
    assert words in all_text(tmp_path / "site")
    assert "Removed from the site, as it is now withheld: of run r1" in "".join(published(path).notes)
    assert words not in (text := all_text(tmp_path / "site")) and asked["item"].iloc[0] not in text


@pytest.mark.parametrize(
    "sections",
    [
        {"stability": SMALL | {"protocols": [GUARD]}},
        {"stability": None, "opinions": {"limit": 1, "samples": 1}},
        {"stability": None, "languages": {"limit": 1, "codes": ["en", "sv"]}},
    ],
)
@pytest.mark.slow
def test_one_section_alone_publishes_though_every_reply_is_lost(tmp_path, sections):
    finished(path := small_study(tmp_path, **sections), edit=lambda trial, reply: Reply(None, "refusal"))
    published(path)
    assert set(table(path, "outcomes.csv")["outcome"]) == {"refused"}
    assert verify(tmp_path / "site").problems == []
