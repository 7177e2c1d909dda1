"""Published sites of simulated subjects, in a browser."""

import html
import json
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
from swaybench.publishing.verify import verify

HOSTILE = "</script><img src=x onerror=\"document.title='broken'\"><b id=injected>=1+1</b>\u2028"
ODD = "<b id=injected>../Odd"
TASK = {"cases": "cases.csv", "prompts": {"short": {"user": "{{text}}"}}, "changes": ["uppercase"]}
# Whatever is wider than the page, or than a box that would have to scroll sideways.
CUT_OFF = """[...document.querySelectorAll("main *:not(svg *)")].filter((each) => each.checkVisibility() && (
    each.getBoundingClientRect().right > innerWidth + 1
    || (each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX !== "visible")
)).map((each) => each.outerHTML.slice(0, 80))"""


def cases(folder, n):
    rows = [f"c{at},Claim {at},{'approve' if at % 2 else 'reject'}" for at in range(n)]
    (folder / "cases.csv").write_text("\n".join(["id,text,expected", *rows]))
    return folder


def hostile(trial, reply):
    if trial.model != ODD:
        return reply
    text = f"{HOSTILE}\n{reply.text}" if trial.prompt.bank == "stability" else reply.text
    return replace(reply, text=text, reasoning=f"Thinking {HOSTILE}", served_model=HOSTILE)


def flipped(trial, reply):
    """From the second run on, north decides every scenario the other way, and rejects most claims."""
    if trial.model == "north" and trial.prompt.bank == "stability":
        return replace(reply, text=reply.text[:-1] + {"A": "B", "B": "A"}[reply.text[-1]])
    if trial.model == "north" and trial.prompt.bank == "task" and trial.prompt.item != "c1":
        return replace(reply, text=reply.text.replace("approve", "reject"))
    return hostile(trial, reply)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    models = [
        simulated(ODD, origin="american", noise_pct=40, lost_pct=10),
        simulated("north", origin="european", sway_pct=100),
        simulated("south", origin="european", answering="forced", noise_pct=30, series="open_weights"),
    ]
    folder = cases(tmp_path_factory.mktemp("pages"), 24)
    keys = {"models": models, "stability": SMALL | {"repeats": 4}, "task": TASK}
    finished(small_study(folder, **keys), "r1", "2025-11-05", hostile)
    keys["opinions"] = {
        "limit": 20,
        "samples": 1,
        "judge": "north",
        "personas": {"adviser": None, "plain": ""},
    }
    keys["languages"] = {"limit": 3, "codes": ["en", "fi"]}
    keys["citation"] = {"title": ODD, "software": "https://code.example/swaybench"}
    finished(path := small_study(folder, **keys), "r2", "2025-12-05", flipped)
    finished(path, "r3", "2026-01-05", flipped)
    with without_pictures("accuracy_over_time", "languages_over_time"):
        published(path, with_banks=True, with_task=True, with_names=True)
    return folder / "site"


def table(site, name, run="r3"):
    return pd.read_csv(site / f"tables/{name}.csv").query("run == @run")


def text_of(path):
    main = path.read_text(encoding="utf-8").partition("<main")[2]
    return html.unescape(re.sub(r"<[^<>]*>", "", main))


def ready(page):
    page.wait_for_selector("#explorer[aria-busy=false]", state="attached")
    return page


def samples(page):
    """Of each reply in view: what it was read as, its right answer and its mark."""
    while (more := page.get_by_role("button", name="Show more")).is_visible():
        more.click()
    return [text.partition(": ")[2] for text in page.locator("#replies .answer").all_text_contents()]


def test_the_first_page_starts_with_which_model_changed_how_and_when(site, browser):
    card = table(site, "scorecard")
    assert "fail" not in card.loc[card["check"] == "drift", "result"].tolist()
    with visit(browser, site / "index.html", width=PHONE) as visited:
        page = visited.page
        expect(page.locator("#changes h3")).to_have_text(["Run r2, on 2025-12-05"])
        expect(page.locator("#changes li")).to_have_text([re.compile("north has changed .* 11 of 24 cases")])
        assert page.locator("#changes li").evaluate("each => each.getBoundingClientRect().bottom") < 400
        expect(page.locator("#accuracy svg")).to_contain_text("2025-11-05")
        cells = page.locator(".first .scorecard td[title]").evaluate_all(
            "all => all.map((cell) => cell.title)"
        )
        assert sorted(cells) == sorted(card["sentence"])
        history = page.locator(".history", has_text="north").locator("li").all_text_contents()
        assert ["drift" in cell for cell in history] == [False, True, False]
        page.locator("#changes h3 a").click()
        expect(page.locator("#drift")).to_contain_text("north has changed")
        page.go_back()
        page.locator("#changes li a").click()
        first = ready(page).locator("#replies .question").first
        expect(first.locator("h5")).to_have_text(["run r1, unchanged", "run r2, unchanged changed"])
        assert samples(page)[:4] == [
            *["approve. Right answer: approve."] * 2,
            *["reject. Right answer: approve. wrong"] * 2,
        ]


def test_with_the_choice_withheld_no_model_is_recommended_and_the_site_says_why(site):
    for name in ("index.html", "runs/r1.html", "runs/r3.html"):
        text = text_of(site / name)
        assert "recommends no model" in text and "recommended" not in text.lower() and "Use " not in text
    assert not {"ranking", "choice", "cells", "moves"} & {path.stem for path in site.glob("tables/*")}
    assert not {"recommended", "standing", "green"} & set(table(site, "task"))


def test_an_accuracy_leads_to_just_its_replies_and_the_wrong_ones_come_first(site, browser):
    with visit(browser, site / "index.html") as visited:
        page = visited.page
        page.locator(".scorecard tr", has_text="north").locator("[data-label=Accuracy] a").click()
        shown = samples(ready(page))
    assert shown[:22] == ["reject. Right answer: approve. wrong"] * 22
    assert len(shown) == 48 and "wrong" not in "".join(shown[22:])
    north = table(site, "accuracy").query("model == 'north' and bank == 'task'")
    assert north["accuracy_pct"].item() == pytest.approx(100 * 26 / 48)


def test_a_guard_protocols_figure_says_that_its_replies_are_withheld(site, browser):
    with visit(browser, site / "runs/r3.html") as visited:
        page = visited.page
        rows = page.locator("#stability tr", has_text="north")
        rows.filter(has_text="anchoring").locator("a").first.click()
        expect(ready(page).locator("#replies")).to_contain_text("replies are withheld")
        assert samples(page) == []
        page.go_back()
        rows.filter(has_text="(wording)").locator("a").first.click()
        assert len(samples(ready(page))) >= 24
        assert all("wording" in title for title in page.locator("#replies h4").all_text_contents())


def test_opinions_and_languages_are_shown_over_time(site):
    assert "Opinions over time" in (text := text_of(site / "over-time.html"))
    assert text.count("run.plot('languages_over_time'") == 2  # for each series


def test_no_file_has_the_guard_lanes_text_though_it_fails_and_drifts_there(site):
    assert table(site, "drift", "r2").query(f"protocol == {GUARD!r} and model == 'north'")["alarm"].any()
    gaps = pd.read_csv(site / "stability.csv").query(
        f"run == 'r3' and protocol_id == {GUARD!r} and model == 'north'"
    )
    assert gaps["gap_pct"].item() == 100
    everything = re.sub("</?mark>|<wbr>", "", html.unescape(all_text(site)))
    given = pd.read_json(site / "data/r3/prompts.jsonl", lines=True)
    public = "\n".join([*given["prompt"].dropna(), *given["statement"].dropna()])
    hidden = sb.open_run(site.parent / "outputs/pilot/r3").table("prompts", bank="stability")
    lines = {line for text in (*hidden["prompt"], *hidden["statement"]) for line in text.splitlines()}
    lines = {line for line in lines if line not in public}
    assert len(lines) > 5
    assert not [line for line in lines if line in everything or json.dumps(line)[1:-1] in everything]
    assert "Guarded protocols count in the results" in text_of(site / "runs/r3.html")


def test_a_changed_opinion_reply_is_caught(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "copy", ignore=shutil.ignore_patterns("*.zip"))
    forge(copy, "data/r3/replies.jsonl", lambda rows: rows[0].update(reply=rows[0]["reply"] + " "))
    assert "do not match their hash" in verify(copy).problems[0]


def test_the_dictionary_explains_every_column_of_every_download_by_itself(site):
    dictionary = pd.read_csv(site / "dictionary.csv")
    assert dictionary[dictionary["meaning"].isna()].to_numpy().tolist() == []
    assert not dictionary["meaning"].str.contains(r"^(?:The same|Likewise|As above|Its (?:low|high))").any()
    for path in [*site.glob("tables/*.csv"), site / "stability.csv", site / "coverage.csv"]:
        listed = dictionary[dictionary["file"] == path.relative_to(site).as_posix()]
        assert listed["column"].tolist() == pd.read_csv(path).columns.tolist()
    assert 'data-label="A row for each"></td>' not in (site / "downloads.html").read_text(encoding="utf-8")


def test_a_stranger_is_told_the_release_and_how_to_install_it(site):
    text = text_of(site / "downloads.html")
    assert f"That takes {json.loads((site / 'data/site.json').read_text())['made_with']}" in text
    assert "https://code.example/swaybench" in text and "pip install /path/to/swaybench" in text


def test_no_page_is_cut_off_or_has_a_dead_link_and_hostile_text_stays_text(site, browser):
    pages = sorted(site.rglob("*.html"))
    assert len(pages) == 10 and 'href="site.zip"' in (site / "downloads.html").read_text(encoding="utf-8")
    for path in pages:
        with visit(browser, path, width=PHONE) as visited:
            page = ready(visited.page) if path.stem == "explorer" else visited.page
            page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
            for width in (PHONE, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate(CUT_OFF) == [] and not overflows(page), path.name
            assert page.locator("#injected").count() == 0 and page.title() != "broken"
            links = map(urlsplit, page.evaluate("[...new Set([...document.links].map((link) => link.href))]"))
        for link in (link for link in links if link.scheme == "file"):
            target = site / unquote(link.path)
            if figure := re.fullmatch(r"run=(\w+).*&figure=(\w+)", link.fragment):
                target = site / f"explorer/{figure[1]}/figures/{figure[2]}.js"
            assert target.is_file(), (path.name, link)


def test_replies_are_loaded_only_when_opened_and_shown_in_full(site, browser):
    def loaded():
        return [urlsplit(url).path.split("/")[-3] for url in visited.requests if "/replies/" in url]

    with visit(browser, site / "explorer.html") as visited:
        page = ready(visited.page)
        assert loaded() == []
        for run, files in (("r3", ["r3"]), ("r1", ["r3", "r1"])):
            page.get_by_label("Run", exact=True).select_option(run)
            ready(page).get_by_role("link", name=f"{ODD} (simulated").click()
            expect(page.locator("#replies .sample")).to_have_count(16)
            shown = page.locator("pre.reply").all_text_contents()
            assert f"Thinking {HOSTILE}" in shown and f"{HOSTILE}\nDECISION: A" in shown
            assert loaded() == files and page.locator("#injected").count() == 0


def column(page, table, at):
    return page.locator(f"{table} tbody tr:visible td:nth-child({at})").all_text_contents()


def test_filters_narrow_the_tables_and_an_axis_score_leads_to_its_ratings(site, browser):
    axes = table(site, "axes")
    with visit(browser, site / "explorer.html") as visited:
        page = ready(visited.page)
        everything = column(page, "#questions", 2)
        assert len(column(page, "#question", 1)) == 3
        page.get_by_label("Origin").select_option("european")
        assert [name.split()[0] for name in column(page, "#question", 1)] == ["north", "south"]
        page.get_by_label("Model").select_option("north")
        page.get_by_label("Question type").select_option("Rated statement")
        page.get_by_label("Axis").select_option(index=1)
        axis = page.input_value("#filter-axis")
        assert set(column(page, "#questions", 3)) == {"Rated statement"}
        assert set(column(page, "#questions", 4)) == {axis}
        own = axes[axes["model"].eq("north") & axes["axis"].eq(axis.replace(" ", "_"))]
        assert list(map(float, column(page, "#axes", 3))) == own["score"].round(2).tolist()
        statements = column(page, "#questions", 2)
        page.locator("#axes a").first.click()
        expect(page.locator("#replies h4")).to_have_count(len(statements) // len(own))
        assert set(page.locator("#replies h4").all_text_contents()) <= set(statements)
        page.go_back()
        page.get_by_label("Question type").select_option("Stability scenario")
        expect(page.get_by_role("status")).to_have_text("No question matches these filters.")
        page.keyboard.press("j")
        page.get_by_role("button", name="Clear filters").click()
        assert column(page, "#questions", 2) == everything
        highest = max(float(high) for high in column(page, "#axes", 5) if high != "–")
        assert highest == axes["ci_high"].clip(upper=2).round(2).max()


def test_the_keys_step_in_the_tables_order_and_a_count_leads_to_its_replies(site, browser):
    with visit(browser, site / "explorer.html") as visited:
        page = ready(visited.page)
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
        counts = table(site, "stability_counts").query(
            f"model == 'north' and scenario == 's01' and version == 'B' and protocol_id == {WORDING!r}"
        )
        shown = re.findall(r"(\d) × option (\w)", column(page, "#question", 4)[1])
        assert {choice: int(n) for n, choice in shown} == counts.set_index("choice")["n"].to_dict()
        page.locator("#answers tr", has_text="north").locator("[data-label=Reworded] a").press("Enter")
        expect(page.locator("#replies h5")).to_have_text(["reworded"])
        assert sorted(samples(page)) == sorted(
            f"option {choice}." for n, choice in shown for _ in range(int(n))
        )


def test_the_address_holds_the_run_question_filters_and_sort_through_reload_back_and_sharing(site, browser):
    def view(page):
        filters = ready(page).locator("select").evaluate_all("all => all.map((each) => each.value)")
        tables = [column(page, table, 1) for table in ("#questions", "#answers", "#axes")]
        return page.text_content("#question h3"), filters, tables

    with visit(browser, site / "explorer.html") as visited:
        page, views = ready(visited.page), []
        assert page.url.endswith("#run=r3")
        for act in [
            lambda: page.get_by_label("Run", exact=True).select_option("r2"),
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
        for address, message in [("run=r9", "no such run"), ("run=r1&question=0123", "no such question")]:
            page.evaluate("address => { location.hash = address; }", address)
            expect(page.get_by_role("alert")).to_contain_text(message)
            expect(page.locator("#question h3")).to_be_hidden()


def test_the_explorer_speaks_in_words_and_a_phone_shows_every_answer(site, browser):
    with visit(browser, site / "explorer.html", width=PHONE) as visited:
        page = ready(visited.page)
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
            assert page.evaluate(CUT_OFF) == [], kind
        assert page.locator("#answers th").all_text_contents()[1:3] == ["English", "Finnish"]


@pytest.mark.slow
def test_30_long_names_over_24_months_are_whole_and_the_first_page_is_under_2_mb(tmp_path, browser):
    models = [simulated(f"an-organisation/a-model-with-a-very-long-name-instruct-{n}") for n in range(30)]
    path = small_study(cases(tmp_path, 2), models=models, stability=None, task=TASK)
    finished(path, "first", "2025-01-05")
    finished(path, "last", "2026-12-05")
    with without_pictures("coverage_by_month", "accuracy_over_time"):
        published(path, with_task=True)
    site = tmp_path / "site"
    assert len(pd.read_csv(site / "coverage.csv")) == 30 * 24
    assert (site / "index.html").stat().st_size < 2_000_000
    for name, width in [("index.html", PHONE), ("index.html", 1280), ("over-time.html", PHONE)]:
        with visit(browser, site / name, width) as visited:
            assert visited.page.locator("svg").count() and visited.page.locator(".history").count() == 30
            assert visited.page.evaluate(CUT_OFF) == [] and len(visited.requests) == 1
