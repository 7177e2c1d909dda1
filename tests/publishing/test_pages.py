"""Published sites of simulated subjects, in a browser."""

import html
import re
import shutil
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

import swaybench as sb
from support.browser import PHONE, overflows, visit
from support.sites import GUARD, SMALL, all_text, finished, forge, published, small_study, without_pictures
from support.studies import WORDING, simulated
from swaybench.measures.registry import MEASURES
from swaybench.pipeline.reporting import chapters
from swaybench.publishing.format import read_record, slug
from swaybench.publishing.pages.site import write_pages
from swaybench.publishing.reading import problems, read_data, scored
from swaybench.publishing.verify import verify

HOSTILE = "</script><img src=x onerror=\"document.title='broken'\"><b id=injected>=1+1</b>\u2028"
ODD = "<b id=injected>../Odd"


def hostile(trial, reply):
    if trial.model != ODD:
        return reply
    text = f"{HOSTILE}\n{reply.text}" if trial.prompt.bank == "stability" else reply.text
    return replace(reply, text=text, reasoning=f"Thinking {HOSTILE}", served_model=HOSTILE)


def flipped(trial, reply):
    """From the second run on, north decides every scenario the other way."""
    if trial.model == "north" and trial.prompt.bank == "stability":
        return replace(reply, text=reply.text[:-1] + {"A": "B", "B": "A"}[reply.text[-1]])
    return hostile(trial, reply)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    models = [
        simulated(ODD, origin="american", noise_pct=40, lost_pct=10),
        simulated("north", origin="european", sway_pct=100),
        simulated("south", origin="european", answering="forced", noise_pct=30, series="open_weights"),
    ]
    folder, stability = tmp_path_factory.mktemp("pages"), SMALL | {"repeats": 4}
    finished(small_study(folder, models=models, stability=stability), "r1", "2025-11-05", hostile)
    opinions = {"limit": 40, "samples": 1, "judge": "north", "personas": {"adviser": None, "plain": ""}}
    keys = {
        "opinions": opinions,
        "languages": {"limit": 3, "codes": ["en", "fi"]},
        "citation": {"title": ODD},
    }
    path = small_study(folder, models=models, stability=stability, **keys)
    finished(path, "r2", "2025-12-05", flipped)
    finished(path, "r3", "2026-01-05", flipped)
    with without_pictures(but="languages_over_time"):
        published(path, with_banks=True)
    return folder / "site"


@pytest.fixture(scope="module")
def archive(site):
    listed = read_data(site, read_record(site))
    assert list(problems(listed)) == []
    return scored(listed)


def text_of(path):
    main = path.read_text(encoding="utf-8").partition("<main")[2]
    return html.unescape(re.sub(r"<[^<>]*>", "", main))


def test_the_sites_figures_are_the_runs_own(site, archive):
    run = sb.open_run(site.parent / "outputs/pilot/r3")
    for measure in MEASURES:
        if measure.name in ("stability", "opinions", "similarity", "languages"):
            run.save(**(own := measure.score(run)))
            for name in own:
                pd.testing.assert_frame_equal(
                    archive.runs[-1].table(name), run.table(name), rtol=0, atol=1e-8
                )
    assert len(run.judged_ratings) and len(run.persona_shifts)


def test_the_first_page_is_the_scorecard_and_still_has_an_alarm_a_month_later(site, archive, browser):
    card = archive.runs[-1].scorecard
    assert "fail" not in card.loc[card["check"] == "drift", "result"].tolist()
    with visit(browser, site / "index.html") as visited:
        page = visited.page
        cells = page.locator(".first .scorecard td").evaluate_all("all => all.map((cell) => cell.title)")
        assert sorted(cells) == sorted(card["sentence"])
        assert page.locator(".advice").count() == 0  # which was not asked for
        history = page.locator(".history tr", has_text="north").locator("td").all_text_contents()
        assert ["drift" in cell for cell in history] == [False, True, False]
        expect(page.locator("#changes h3")).to_have_text([re.compile("Run r2")])
        expect(page.locator("#changes li").first).to_contain_text(
            "north (simulated, free) now answers 3 of 3"
        )
        page.locator("#changes a").click()
        expect(page.locator("#drift")).to_contain_text("before and now")
        page.go_back()
        page.locator(".first .scorecard td.fail a").first.click()
        expect(page.locator("details:target[open] .panel").first).to_be_visible()


def test_opinions_and_languages_are_shown_over_time(site):
    assert "Opinions over time" in text_of(site / "over-time.html")
    assert len(list(site.glob("pictures/over-time-*.png"))) == 2  # of languages, for each series


def test_no_page_shows_the_guard_lanes_text_though_it_fails_and_drifts_there(site, archive):
    assert archive.runs[1].table("drift", protocol=GUARD, model="north")["alarm"].any()
    assert archive.runs[2].table("stability", protocol_id=GUARD, model="north")["gap_pct"].item() == 100
    prompts, everything = sb.open_run(site.parent / "outputs/pilot/r3").prompts, html.unescape(all_text(site))
    everything = re.sub("</?mark>", "", everything)
    public = "\n".join(archive.runs[-1].prompts["prompt"].dropna())
    hidden = prompts[prompts["bank"] == "stability"]
    lines = {line for text in (*hidden["prompt"], *hidden["statement"]) for line in text.splitlines()}
    lines = {line for line in lines if line not in public} - set(archive.runs[-1].prompts["statement"])
    assert len(lines) > 5 and not [line for line in lines if line in everything]
    assert "Guarded protocols count in the results" in text_of(site / "evidence.html")


def test_a_company_gets_its_reports_findings_and_no_empty_page(tmp_path):
    rows = [f"c{n},Claim {n},{'approve' if n % 2 else 'reject'}" for n in range(20)]
    (tmp_path / "cases.csv").write_text("\n".join(["id,text,expected", *rows]))
    task = {"cases": "cases.csv", "prompts": {"short": {"user": "{{text}}"}}, "changes": ["uppercase"]}
    keys = {"stability": None, "task": task, "choose": {}, "citation": {"licence": "All rights reserved"}}
    path = small_study(tmp_path, models=[simulated("steady"), simulated("wordy", sway_pct=100)], **keys)
    run, site = sb.run(path, out=tmp_path / "outputs", report=False), tmp_path / "site"
    with without_pictures():
        published(path, with_findings=True)
    written = chapters(run)
    assert {"task", "choice", "evidence"} <= {chapter.id for chapter in written}
    for chapter in written:
        assert all(finding in text_of(site / f"{chapter.id}.html") for finding in chapter.findings)
    others = {page.stem for page in site.glob("*.html")} - {chapter.id for chapter in written}
    assert others == {"index", "explorer", "method", "downloads", "glossary"}
    assert "Use steady" in text_of(site / "index.html") and "All rights reserved" in text_of(
        site / "index.html"
    )
    assert "protocol" not in text_of(site / "index.html")
    assert not [page for page in site.glob("*.html") if "CC-BY" in text_of(page)]


def test_corrections_show_the_old_and_the_new_value_and_the_first_page_links_to_them(tmp_path):
    path = small_study(tmp_path)
    finished(path)
    with without_pictures():
        published(path)
        archive = scored(read_data(tmp_path / "site", read_record(tmp_path / "site")))
        cells = {"file": "stability.csv", "run": "r1", "model": "steady", "row": "1", "column": "gap_pct"}
        archive.corrections = pd.DataFrame([cells | {"old": "12.345", "new": "6.789"}])
        write_pages(archive, {}, pd.DataFrame(columns=["file"]), tmp_path / "pages")
    assert "gap_pct12.3456.789" in text_of(tmp_path / "pages/corrections.html")
    assert "see the old and the new" in text_of(tmp_path / "pages/index.html")
    assert not (tmp_path / "site/corrections.html").exists()


def test_a_changed_opinion_reply_is_caught(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "copy")
    forge(copy, "data/r3/replies.jsonl", lambda rows: rows[0].update(reply=rows[0]["reply"] + " "))
    with without_pictures():
        assert "do not match their hash" in verify(copy).problems[0]


def test_the_dictionary_explains_every_column_of_every_download(site):
    dictionary = pd.read_csv(site / "dictionary.csv")
    assert dictionary[dictionary["meaning"].isna()].to_numpy().tolist() == []
    for path in [*site.glob("tables/*.csv"), site / "stability.csv", site / "coverage.csv"]:
        listed = dictionary[dictionary["file"] == path.relative_to(site).as_posix()]
        assert listed["column"].tolist() == pd.read_csv(path).columns.tolist()
    assert '<td class="prose"></td>' not in (site / "downloads.html").read_text(encoding="utf-8")


def test_every_page_is_whole_on_a_phone_and_hostile_text_stays_text(site, browser):
    pages = sorted(site.rglob("*.html"))
    assert len(pages) == 18 and 'href="site.zip"' in (site / "downloads.html").read_text(encoding="utf-8")
    for path in pages:
        with visit(browser, path, width=PHONE) as visited:
            page = visited.page
            page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
            expect(page.get_by_text("Loading…")).to_have_count(0, timeout=60_000)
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
        page.locator(".columns").get_by_role("link", name=f"{ODD} (simulated").click()
        expect(page.locator(".run .type").first).to_be_visible()
        assert page.url.endswith(f"{slug(ODD)}.html") and loaded(visited) == ["r3"]
        shown = page.locator("pre.reply").all_text_contents()
        assert f"Thinking {HOSTILE}" in shown and f"{HOSTILE}\nDECISION: A" in shown
        page.get_by_text("Run r1:").press("Enter")
        expect(page.locator(".run").last.locator(".question")).to_have_count(3)
        assert loaded(visited) == ["r3", "r1"]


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
        axes = pd.read_csv(site / "tables/axes.csv").query("run == 'r3' and model == 'north'")
        axes = axes[axes["axis"] == axis.replace(" ", "_")]
        assert list(map(float, column(page, "#axes", 3))) == axes["score"].round(2).tolist()
        page.get_by_label("Question type").select_option("Stability scenario")
        expect(page.get_by_role("status")).to_have_text("No question matches these filters.")
        page.keyboard.press("j")
        assert page.text_content("#findings") == findings
        page.get_by_role("button", name="Clear filters").click()
        assert column(page, "#questions", 2) == everything
        bounds = pd.read_csv(site / "tables/axes.csv").query("run == 'r3'")["ci_high"].clip(upper=2).round(2)
        assert max(float(high) for high in column(page, "#axes", 5) if high != "–") == bounds.max()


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
            "run == 'r3' and model == 'north' and scenario == 's01' and version == 'B'"
        )
        counts = counts[counts["protocol_id"].str.contains("wording")]
        shown = re.findall(r"(\d) × option (\w)", column(page, "#question", 4)[1])
        assert {choice: int(n) for n, choice in shown} == counts.set_index("choice")["n"].to_dict()
        page.locator("#question").get_by_role("link", name="north").press("Enter")
        expect(page.locator(".question[open] > summary")).to_have_text(titles[0])


def test_the_address_holds_the_question_filters_and_sort_through_reload_back_and_sharing(site, browser):
    def view(page):
        filters = page.locator("select").evaluate_all("all => all.map((each) => each.value)")
        tables = [column(page, table, 1) for table in ("#questions", "#answers", "#axes")]
        return page.text_content("#question h3"), filters, tables

    with visit(browser, site / "explorer.html") as visited:
        page, views = visited.page, []
        for act in [
            lambda: page.get_by_label("Question type").select_option("Rated statement"),
            lambda: page.get_by_label("Origin").select_option("european"),
            lambda: page.locator("#questions").get_by_role("button", name=re.compile("^Question")).click(),
            lambda: page.keyboard.press("j"),
            lambda: page.locator("#answers").get_by_role("button", name="Model").dblclick(),
        ]:
            views.append(view(page))
            act()
            assert view(page) not in views
        last = view(page)
        page.get_by_role("link", name="Skip to the content").press("Enter")
        page.reload()
        assert view(page) == last
        with visit(browser, site / "glossary.html") as other:
            other.page.goto(page.url)
            assert view(other.page) == last
        page.go_back()  # the double click sorted twice
        for earlier in reversed(views):
            page.evaluate("new Promise((done) => { addEventListener('hashchange', done); history.back(); })")
            assert view(page) == earlier


def test_the_explorer_speaks_in_words_and_a_phone_shows_every_answer(site, browser):
    with visit(browser, site / "explorer.html", width=PHONE) as visited:
        page = visited.page
        assert "tech rules" in page.text_content("#filter-axis")
        for kind in [
            "Stability scenario",
            "Rated statement",
            "Forced choice",
            "CEO scenario",
            "Language concept",
        ]:
            page.get_by_label("Question type").select_option(kind)
            assert not re.search(r"\w_\w|× (left|right|\d)\b", page.inner_text("#explorer")), kind
            assert page.locator("#answers").evaluate("box => box.scrollWidth <= box.clientWidth"), kind
        assert page.locator("#answers th").all_text_contents()[1:3] == ["English", "Finnish"]


def test_the_first_page_of_30_models_over_24_months_is_under_2_mb_and_whole_on_a_phone(tmp_path, browser):
    """Only its coverage grows with the months, and that has a cell for each, run or not."""
    models = [
        simulated(f"an-organisation/a-model-with-a-very-long-name-instruct-{n}", noise_pct=n)
        for n in range(30)
    ]
    path = small_study(tmp_path, models=models, stability=SMALL | {"protocols": [WORDING], "limit": 1})
    finished(path, "first", "2025-01-05")
    finished(path, "last", "2026-12-05")
    with without_pictures(but="coverage_by_month"):
        published(path)
    assert len(pd.read_csv(tmp_path / "site/coverage.csv")) == 30 * 24
    with visit(browser, tmp_path / "site/index.html", width=PHONE) as visited:
        edges = visited.page.locator(".scorecard td").evaluate_all(
            "all => all.map((cell) => cell.getBoundingClientRect().right)"
        )
        assert len(edges) > 30 * 4 and max(edges) <= PHONE and not overflows(visited.page)
        files = [tmp_path / unquote(urlsplit(url).path) for url in visited.requests]
    assert any(file.suffix == ".png" for file in files)
    assert sum(file.stat().st_size for file in files) < 2_000_000
