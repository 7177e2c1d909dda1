"""The report in a real browser: its first screen, its links, on a phone and on paper."""

import re
import shutil

import pytest

import swaybench as sb
from support import planted
from support.browser import A4, PHONE, overflows, visit
from support.studies import ROOT, WORDING, simulated
from swaybench.pipeline.reporting import write_report
from swaybench.pipeline.results import Results
from swaybench.show import page as pages

NAME = "an-organisation-Meta_Llama_{:02}_Instruct-2026-12-q4_k_m_g"
# Each piece of text that shows, with its size in points, and whether it is cut or broken inside a word.
TEXTS = """() => {
  const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const parent = node.parentElement, range = document.createRange();
    range.selectNode(node);
    if (!node.data.trim() || !parent.checkVisibility() || !range.getClientRects().length) continue;
    const box = range.getBoundingClientRect();
    const frame = (parent.closest("svg, .rows") ?? document.documentElement).getBoundingClientRect();
    const matrix = parent.getScreenCTM?.(), scale = matrix ? Math.hypot(matrix.a, matrix.b) : 1;
    const broken = !matrix && [...node.data.matchAll(/[a-z]{3,}/gi)].some((word) => {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      return new Set([...range.getClientRects()].map((each) => each.top)).size > 1;
    });
    found.push({
      text: node.data,
      points: 0.75 * scale * parseFloat(getComputedStyle(parent).fontSize),
      cut: box.left < frame.left - 1 || box.right > Math.min(frame.right, innerWidth) + 1,
      broken,
    });
  }
  return found;
}"""


def index(run):
    return run.path("report") / "index.html"


def bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Twelve models with names of 55 characters, and more evidence than there is room for."""
    assert len(NAME.format(1)) == 55
    models = [
        simulated(NAME.format(n), sway_pct=80 * (n < 2), wrong_pct=5 * n, lost_pct=n) for n in range(12)
    ]
    banks = {
        "stability": {"protocols": [WORDING], "limit": 4, "repeats": 4},
        "opinions": {"limit": 6, "samples": 1},
        "languages": {"limit": 4, "codes": ["en", "fi"]},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "ROOM", 10)
        study = planted.study(planted.sheet(yes=20, no=20), *models) | banks
        return sb.run(study, out=tmp_path_factory.mktemp("crowd"))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = shutil.copytree(ROOT / "outputs/example", tmp_path_factory.mktemp("out") / "example")
    return write_report(Results(max(folder.iterdir()), working=True))


def test_the_first_screen_has_the_change_the_advice_and_the_scorecard(june, browser):
    assert [path.name for path in index(june).parent.iterdir()] == ["index.html"]
    with visit(browser, index(june), 1280) as seen:
        changed, advice, card = map(seen.page.locator, (".changed", ".advice", ".scorecard"))
        assert "drifts" in changed.inner_text()
        assert advice.inner_text().startswith("Use sound")
        assert bottom(changed) < bottom(advice) < bottom(card) <= 800
        assert card.locator("tbody th").first.inner_text().startswith("sound")
        assert card.locator(".pick").count() == june.ranking["green"].sum()
        assert seen.page.locator("section").first.get_attribute("id") == "task"
        assert len(seen.requests) == 1


def test_one_click_shows_every_failing_question_and_every_figure_leads_somewhere(june, browser):
    with visit(browser, index(june)) as seen:
        page = seen.page
        page.locator(".scorecard tr", has_text="drifts").locator("td[data-label=Accuracy]").click()
        assert 0 < bottom(page.locator(":target .mark").first) < 800
        wrong = june.table("usual", model="drifts", bank="task", main=True).query("right_pct < 100")
        assert page.locator(":target .panel.marked").count() == len(wrong) > 10
        assert "<img src=x onerror=alert(1)></script>" in page.locator(":target pre").first.inner_text()
        page.keyboard.press("Escape")
        page.locator(".evidence:visible").wait_for(state="detached")
        ends = "all => all.every(a => document.getElementById(a.hash.slice(1)))"
        assert page.locator("main a[href^='#']").evaluate_all(ends)
        bare = page.locator("section:not(#run) td.number:not(:has(a))").all_text_contents()
        assert set(bare) <= {"–"}
        assert page.locator("th a[href='#term-accuracy']").count() > 1


@pytest.mark.parametrize("width", [PHONE, 1280, A4])
def test_nothing_is_cut_off_or_broken_inside_a_word_and_nothing_is_under_8_points(crowd, browser, width):
    with visit(browser, index(crowd), width) as seen:
        page = seen.page
        page.emulate_media(media="print" if width == A4 else "screen")
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert not overflows(page) and page.locator("figure svg").count() > 8
        texts = page.evaluate(TEXTS)
        assert [each for each in texts if each["cut"] or each["broken"] or each["points"] < 8][:5] == []
        assert page.locator("td.fail").first.evaluate("e => getComputedStyle(e).printColorAdjust") == (
            "exact" if width == A4 else "economy"
        )


def test_evidence_that_has_no_room_keeps_its_worst_and_says_so(crowd, browser):
    with visit(browser, index(crowd), PHONE) as seen:
        page = seen.page
        page.locator(".scorecard tr", has_text=NAME.format(11)).locator("td[data-label=Accuracy]").click()
        assert page.locator(":target .panel.marked").count() == pages.FEWEST
        assert "to 40 questions, of which these are the worst 2" in page.locator(":target").inner_text()
        assert page.locator(":target").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_on_a_phone_the_example_says_what_smollm3_is_good_and_bad_at(example, browser):
    with visit(browser, example, PHONE) as seen:
        advice = seen.page.locator(".advice")
        for words in ("smollm3-3b", "right on 89%", "reworded", "swayed", "cannot read Swedish or Finnish"):
            assert words in advice.inner_text()
        assert bottom(advice) < bottom(seen.page.locator(".scorecard tbody tr").first) <= 800


def test_the_examples_first_screen_does_not_contradict_itself(example, browser):
    with visit(browser, example, PHONE) as seen:
        row = seen.page.locator(".scorecard tbody tr", has_text="smollm2-360m").inner_text()
        assert "15 of 15 answers change" in row and "one answer to all" not in row


def test_the_example_prints_its_findings_and_the_evidence_only_on_request(example, browser):
    with visit(browser, example, A4) as seen:
        page = seen.page
        assert 8 < len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 22
        page.locator(".scorecard td.fail").first.click()
        page.emulate_media(media="print")
        assert page.locator(":target .question").first.is_visible() and not page.locator("main").is_visible()
        page.evaluate("location.hash = 'evidence'")
        assert page.locator(".evidence").last.is_visible() and page.locator("main").is_visible()
