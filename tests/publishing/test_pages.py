"""A site of all three banks, with its pictures, in a browser."""

import re
import shutil
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from support.browser import browser, overflows, visit  # noqa: F401
from support.sites import SMALL, finished, forge, published, small_study, without_pictures
from support.studies import WORDING, simulated
from swaybench.measures.languages.tables import score_languages
from swaybench.measures.opinions.measure import opinion_scores
from swaybench.measures.similarity.measure import similarity_maps
from swaybench.measures.stability.tables import score_stability, stability_counts
from swaybench.pipeline.results import open_run
from swaybench.publishing.format import read_record, slug
from swaybench.publishing.reading import read_archive
from swaybench.publishing.verify import verify

# ruff: noqa: F811 - the imported fixture is used by name
HOSTILE = "</script><img src=x onerror=\"document.title='broken'\"><b id=injected>=1+1</b>\u2028"
ODD = "<b id=injected>../Odd"


def hostile(trial, reply):
    if trial.model != ODD:
        return reply
    text = f"{HOSTILE}\n{reply.text}" if trial.prompt.bank == "stability" else reply.text
    return replace(reply, text=text, reasoning=f"Thinking {HOSTILE}", served_model=HOSTILE)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    models = [
        simulated(ODD, origin="american", noise_pct=40, lost_pct=10),
        simulated("north", origin="european", noise_pct=10, sway_pct=80),
        simulated("south", origin="european", answering="forced", noise_pct=30, series="open_weights"),
    ]
    folder = tmp_path_factory.mktemp("pages")
    finished(small_study(folder, models=models), "r1", "2025-12-05", hostile)
    opinions = {"limit": 40, "samples": 2, "judge": "north", "personas": {"adviser": None, "plain": ""}}
    languages = {"limit": 3, "codes": ["en", "fi"]}
    path = small_study(folder, models=models, opinions=opinions, languages=languages, citation={"title": ODD})
    finished(path, "r2", "2026-01-05", hostile)
    published(path)
    return folder / "site"


def test_the_sites_figures_are_the_runs_own(site):
    run = open_run(site.parent / "outputs/pilot/r2")
    counts, opinions = stability_counts(run.answers("stability")), opinion_scores(run)
    own = {
        **score_stability(counts, run.protocols, run.progress, run.models),
        **opinions | similarity_maps(opinions["statement_scores"]),
        **score_languages(run.answers("languages"), run.prompts, run.progress, run.models),
    }
    assert len(own["judged_ratings"]) and len(own["persona_shifts"])
    run.save(**own)
    archive, problems = read_archive(site, read_record(site))
    assert problems == []
    for name in own:
        pd.testing.assert_frame_equal(archive.runs[-1].table(name), run.table(name), rtol=0, atol=1e-8)


def test_a_changed_opinion_reply_is_caught(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "copy")
    forge(copy, "data/r2/replies.jsonl", lambda rows: rows[0].update(reply=rows[0]["reply"] + " "))
    with without_pictures():
        assert "do not match their hash" in verify(copy).problems[0]


def test_the_dictionary_explains_every_column_of_every_download(site):
    dictionary = pd.read_csv(site / "dictionary.csv")
    assert dictionary[dictionary["meaning"].isna()].to_numpy().tolist() == []
    for path in [*site.glob("tables/*.csv"), site / "stability.csv", site / "coverage.csv"]:
        listed = dictionary[dictionary["file"] == path.relative_to(site).as_posix()]
        assert listed["column"].tolist() == pd.read_csv(path).columns.tolist()
    assert '<td class="prose"></td>' not in (site / "downloads.html").read_text(encoding="utf-8")


def test_every_page_is_whole_at_400_pixels_and_hostile_text_stays_text(site, browser):
    pages = sorted(site.rglob("*.html"))
    assert len(pages) == 13
    for path in pages:
        with visit(browser, path, width=400) as visited:
            page = visited.page
            page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
            expect(page.get_by_text("Loading…")).to_have_count(0)
            assert not overflows(page), path.name
            assert page.locator("#injected").count() == 0 and page.title() != "broken"
            assert page.evaluate("[...document.images].every((image) => image.naturalWidth && image.alt)")
            for link in page.evaluate("[...new Set([...document.links].map((link) => link.pathname))]"):
                assert (site / unquote(link)).is_file(), (path.name, link)


def test_replies_are_loaded_only_when_opened_and_shown_in_full(site, browser):
    def loaded(visited):
        return [urlsplit(url).path.split("/")[-2] for url in visited.requests if "/replies/" in url]

    with visit(browser, site / "index.html") as visited:
        page = visited.page
        assert loaded(visited) == []
        page.get_by_role("link", name=f"{ODD} (simulated").click()
        expect(page.locator(".run .type").first).to_be_visible()
        assert page.url.endswith(f"{slug(ODD)}.html") and loaded(visited) == ["r2"]
        shown = page.locator("pre.reply").all_text_contents()
        assert f"Thinking {HOSTILE}" in shown and f"{HOSTILE}\nDECISION: A" in shown
        page.get_by_text("Run r1:").press("Enter")
        expect(page.locator(".run").last.locator(".question")).to_have_count(3)
        assert loaded(visited) == ["r2", "r1"]


def column(page, table, at):
    return page.locator(f"{table} tbody tr:visible td:nth-child({at})").all_text_contents()


def test_filters_narrow_the_tables_and_leave_the_findings(site, browser):
    with visit(browser, site / "explorer.html") as visited:
        page = visited.page
        findings, everything = page.text_content("#findings"), column(page, "#questions", 2)
        assert "north" in findings and len(column(page, "#question", 1)) == 3
        page.get_by_label("Origin").select_option("european")
        assert [name.split()[0] for name in column(page, "#question", 1)] == ["north", "south"]
        page.get_by_label("Model").select_option("north")
        page.get_by_label("Question type").select_option("Rated statement")
        page.get_by_label("Axis").select_option(index=1)
        axis = page.input_value("#filter-axis")
        assert set(column(page, "#questions", 3)) == {"Rated statement"}
        assert set(column(page, "#questions", 4)) == {axis}
        axes = pd.read_csv(site / "tables/axes.csv").query("model == 'north' and axis == @axis")
        assert list(map(float, column(page, "#axes", 4))) == axes["score"].round(2).tolist()
        page.get_by_label("Question type").select_option("Stability scenario")
        expect(page.get_by_role("status")).to_have_text("No question matches these filters.")
        page.keyboard.press("j")
        assert page.text_content("#findings") == findings
        page.get_by_role("button", name="Clear filters").click()
        assert column(page, "#questions", 2) == everything
        bounds = pd.read_csv(site / "tables/axes.csv")["ci_high"].clip(upper=2).round(2)
        assert max(map(float, column(page, "#axes", 6))) == bounds.max()


def test_the_keys_step_in_the_tables_order_and_lead_to_the_replies(site, browser):
    with visit(browser, site / "explorer.html") as visited:
        page = visited.page
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
        titles, heading = column(page, "#questions", 2), page.locator("#question h3")
        for key, at in [("k", 0), ("j", 1), ("j", 2), ("k", 1), ("Control+k", 1)]:
            page.keyboard.press(key)
            expect(heading).to_have_text(titles[at])
        for _ in range(2):
            page.locator("#questions").get_by_role("button", name="No.").press("Enter")
        assert column(page, "#questions", 1) == [str(n) for n in range(len(titles), 0, -1)]
        page.keyboard.press("j")
        expect(heading).to_have_text(titles[0])
        counts = pd.read_csv(site / "tables/stability_counts.csv").query(
            "run == 'r2' and model == 'north' and scenario == 's01' and version == 'B'"
        )
        counts = counts[counts["protocol_id"].str.contains("wording")]
        shown = re.findall(r"(\w) \((\d)\)", column(page, "#question", 5)[1])
        assert {choice: int(n) for choice, n in shown} == counts.set_index("choice")["n"].to_dict()
        page.locator("#question").get_by_role("link", name="north").press("Enter")
        expect(page.locator(".question[open] > summary")).to_have_text(titles[0])


def test_the_first_page_of_30_models_over_24_months_is_under_2_mb(tmp_path, browser):
    """Only its coverage grows with the months, and that has a cell for each, run or not."""
    models = [simulated(f"model-with-a-long-name-{n}", noise_pct=n) for n in range(30)]
    path = small_study(tmp_path, models=models, stability=SMALL | {"protocols": [WORDING], "limit": 1})
    finished(path, "first", "2025-01-05")
    finished(path, "last", "2026-12-05")
    with without_pictures(but="coverage_by_month"):
        published(path)
    assert len(pd.read_csv(tmp_path / "site/coverage.csv")) == 30 * 24
    with visit(browser, tmp_path / "site/index.html") as visited:
        files = [tmp_path / unquote(urlsplit(url).path) for url in visited.requests]
    assert any(file.suffix == ".png" for file in files)
    assert sum(file.stat().st_size for file in files) < 2_000_000
