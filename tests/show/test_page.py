"""The report in a real browser: its first screen, its links, on a phone and on paper."""

import shutil

import pandas as pd
import pytest

import swaybench as sb
from support.browser import A4, PHONE, overflows, visit
from support.studies import WORDING, simulated
from swaybench.show import page as pages

HOSTILE = "<img src=x onerror=alert(1)></script><!--evidence 1-->"


def task(n_cases):
    texts = [f"Claim {n} {HOSTILE}" for n in range(n_cases)]
    cases = pd.DataFrame({"text": texts, "expected": ["yes", "no"] * (n_cases // 2)})
    return {"cases": cases, "prompts": {"p": {"user": "{{text}}"}}, "changes": ["polite"]}


def bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


@pytest.fixture(scope="module")
def june(tmp_path_factory):
    out = tmp_path_factory.mktemp("june")
    for month, wrong_pct in (("may", 0), ("june", 40)):
        models = [
            simulated("refuser", habit="refuser"),
            simulated("swayed", sway_pct=60),
            simulated("drifts", wrong_pct=wrong_pct),
            simulated("sound"),
        ]
        study = {"name": "s", "models": models, "task": task(60), "stability": {"protocols": [WORDING]}}
        run = sb.run(study, run_id=month, out=out, report=month == "june")
    return run.path("report") / "index.html"


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """30 models with long names, and a limit that their evidence passes."""
    name = "an-organisation-with-a-long-name-Model-{}-Instruct-2026-12-q4_k_m"
    models = [{"id": name.format(n), "backend": "simulated", "sway_pct": 80 * (n < 2)} for n in range(30)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "INLINE_LIMIT", 10_000)
        return sb.run(
            {"name": "crowd", "models": models, "task": task(20)}, out=tmp_path_factory.mktemp("crowd")
        )


def test_the_first_screen_has_the_change_the_advice_and_the_scorecard(june, browser):
    assert [path.name for path in june.parent.iterdir()] == ["index.html"]
    with visit(browser, june) as seen:
        changed, advice, card = map(seen.page.locator, (".changed", ".advice", ".scorecard"))
        assert "drifts" in changed.inner_text()
        assert advice.inner_text().startswith("Use sound")
        assert bottom(changed) < bottom(advice) < bottom(card) <= 800
        assert card.locator("tbody th").first.inner_text().startswith("sound")
        assert seen.page.locator("section").first.get_attribute("id") == "task"
        assert len(seen.requests) == 1 + sum(url.startswith("data:") for url in seen.requests)


def test_one_click_on_a_cell_shows_its_evidence_and_every_link_leads_somewhere(june, browser):
    with visit(browser, june) as seen:
        page = seen.page
        page.locator("tr", has_text="swayed").locator("td.fail").first.click()
        mark = page.locator(":target .question mark").first
        mark.wait_for()
        assert 0 < bottom(mark) < 800
        ends = "[...document.querySelectorAll('a[href^=\"#\"]')].map(a => !!document.querySelector(a.hash))"
        assert all(page.evaluate(ends))
        assert page.locator("th a[href='#term-accuracy']").count() > 1


@pytest.fixture(params=["june", "crowd"])
def report(request):
    found = request.getfixturevalue(request.param)
    return found if request.param == "june" else found.path("report") / "index.html"


def test_on_a_phone_results_are_in_view_names_stay_and_pictures_are_legible(report, browser):
    with visit(browser, report, PHONE) as seen:
        page = seen.page
        page.evaluate(
            "document.querySelectorAll('section:not(#evidence) details').forEach(d => d.open = true)"
        )
        assert not overflows(page)
        rights = page.locator(".scorecard td").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().right)"
        )
        assert max(rights) <= PHONE
        scales = page.locator("figure img").evaluate_all(
            "all => all.map(e => e.clientWidth / e.naturalWidth)"
        )
        assert min(scales) > 0.84
        page.evaluate("document.querySelectorAll('.scroll').forEach(each => each.scrollLeft = 9999)")
        names = page.locator(".scroll td:first-child").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect())"
        )
        assert min(box["left"] for box in names) >= 0
        assert max(box["right"] for box in names) < 0.6 * PHONE


def test_on_a4_nothing_is_cut_or_shut_and_cells_keep_their_colour(report, browser):
    with visit(browser, report, A4) as seen:
        page = seen.page
        page.emulate_media(media="print")
        assert not overflows(page)
        assert page.locator("details .question").last.is_visible()
        cut = "all => all.filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.outerHTML)"
        assert not page.locator("td, th, img, pre").evaluate_all(cut)
        assert page.locator("td.fail").first.evaluate("e => getComputedStyle(e).printColorAdjust") == "exact"


def test_large_evidence_lies_beside_the_page_and_loads_when_asked_for(crowd, browser, tmp_path):
    flips = crowd.task_cases.query("flipped")
    model = flips["model"].mode().iloc[0]
    with visit(browser, crowd.path("report") / "index.html") as seen:
        page = seen.page
        page.locator(".scorecard tr", has_text=model).locator("td.fail").click()
        assert page.locator(":target .question").count() == 3
        assert not [url for url in seen.requests if url.endswith(".js")]
        page.locator(":target details summary").click()
        page.locator(":target details .question").first.wait_for()
        assert page.locator(":target .question").count() == (flips["model"] == model).sum()
        assert HOSTILE in page.locator(":target details pre").first.inner_text()

    alone = browser.new_page()
    alone.goto((tmp_path / shutil.copy(crowd.path("report") / "index.html", tmp_path)).as_uri())
    alone.locator(".scorecard td.fail").first.click()
    alone.locator(":target details summary").click()
    alone.get_by_text("Keep that folder beside this page").wait_for()
    alone.close()
