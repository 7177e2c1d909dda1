"""Each forgery makes the checksums again, so only recomputing can catch it."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from support.sites import finished, forge, published, small_study, without_pages, without_pictures
from support.studies import simulated
from swaybench.cli import app
from swaybench.core.errors import InputError
from swaybench.publishing.checksums import top_hash
from swaybench.publishing.verify import verify

LANE = "open-lane/2026.jsonl"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    models = [simulated("steady", noise_pct=20), simulated("told", answering="forced", noise_pct=20)]
    path = small_study(tmp_path_factory.mktemp("verify"), models=models)
    finished(path)
    with without_pictures():
        published(path)
        yield path.parent / "site"


@pytest.fixture
def site(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved")


def problems(site):
    return "\n".join(verify(site).problems)


def setting(**values):
    return lambda rows: rows[0].update(values)


def recorded(**values):
    return lambda text: json.dumps(json.loads(text) | values)


def other_answer(rows):
    rows[0]["response_text"] = "DECISION: " + {"A": "B", "B": "A"}[rows[0]["token"]]


def other_answer_and_reading(rows):
    other_answer(rows)
    rows[0]["token"] = rows[0]["response_text"][-1]


def same_answer(rows):
    rows[0]["response_text"] = "I was never sure.\n" + rows[0]["response_text"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (other_answer, "but reads as"),
        (other_answer_and_reading, "replies of steady to risky_choice__wording__v1 do not match their hash"),
        (same_answer, "do not match their hash"),
        (setting(reasoning="added later"), "do not match their hash"),
        (lambda rows: rows[-1].update(probabilities='{"A": 0.5, "B": 0.5}'), "replies of told"),
        (lambda rows: rows.pop(), "do not match their hash"),
        (lambda rows: rows.append(rows[0]), "listed twice"),
        (lambda rows: rows.append(rows[0] | {"run": "r9"}), "no published run"),
        (setting(outcome="refused"), "is listed as 'refused"),
        (setting(version="C"), "has a wrong version"),
        (setting(simulated=False), "has a wrong simulated"),
        (setting(rep="first"), "is damaged"),
        (setting(note="extra"), "is damaged"),
    ],
)
def test_a_changed_reply_is_caught(site, change, message):
    forge(site, LANE, change)
    assert message in problems(site)


def moved_answer(rows):
    row = next(row for row in rows if row["n"] == 2 and row["version"] == "B" and row["model"] == "steady")
    row["choice"] = {"A": "B", "B": "A"}[row["choice"]]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("data/r1/guard_counts.jsonl", setting(n=10**15), "out of range"),
        ("data/r1/prompts.jsonl", setting(prompt="Another text"), "does not match its hash"),
        ("data/r1/prompts.jsonl", setting(options="[["), "cannot be scored"),
        ("data/site.json", lambda text: text.replace('"r1"', '"../../r1"'), "cannot name a folder"),
        ("data/site.json", lambda text: text[:50], "damaged"),
    ],
)
def test_unsound_data_is_caught(site, name, change, message):
    forge(site, name, change)
    assert message in problems(site)


def test_changed_guard_counts_are_caught(site):
    forge(site, "data/r1/guard_counts.jsonl", moved_answer)
    forge(site, "data/r1/guard_counts.jsonl", lambda rows: rows[-1].update(probability_sum=0.1))
    with without_pages():
        found = problems(site)
    assert "gap_pct for r1, steady, risky_choice__anchoring__v1" in found and "exact_gap_positive" in found


def test_each_changed_added_or_removed_table_and_page_is_named(site):
    (site / "tables/extra.csv").write_text("a\n1\n")
    (site / "method.html").unlink()
    assert verify(site).problems == ["missing: method.html", "added: tables/extra.csv"]
    changes = {
        "stability.csv": lambda text: text.replace('"commercial"', '"open_weights"', 1),
        "outcomes.csv": lambda text: text[: text.rindex("\n", 0, -1) + 1],
        "coverage.csv": lambda text: text.replace("2026-01", "2025-01"),
        "index.html": lambda text: text.replace("<h1>", "<h1>99% ", 1),
        "explorer/r1/replies/steady.js": lambda text: text.replace("DECISION: A", "DECISION: B", 1),
        "verify.py": lambda text: "raise SystemExit(0)\n",
    }
    for name, change in changes.items():
        forge(site, name, change)
    found = problems(site)
    assert {line.partition(":")[0] for line in found.splitlines()} == {
        *changes,
        "method.html",
        "tables/extra.csv",
    }
    assert all(each in found for each in ("series for r1", "the row for r1, told", "month for r1, steady"))


def test_other_libraries_excuse_a_picture_and_nothing_else(site):
    forge(site, "data/site.json", recorded(drawn_with="another"))
    forge(site, "index.html", lambda text: text.replace("<h1>", "<svg >other</svg><h1>", 1))
    forge(site, "method.html", lambda text: text.replace("<h1>", "<h1>99% ", 1))
    result = verify(site)
    assert (result.problems, result.unverified) == (
        ["method.html: it does not say what the data says"],
        "pictures",
    )


def test_another_release_has_its_figures_listed_but_its_replies_and_counts_must_hold(site):
    forge(site, "data/site.json", recorded(made_with="swaybench 0.0.1"))
    forge(site, "stability.csv", lambda text: text.replace('"guard"', '"open"', 1))
    forge(site, LANE, setting(outcome="refused"))  # as another reader might
    result = verify(site)
    assert result.problems == [] and not any("figure" in each for each in result.checked)
    assert result.otherwise[["column", "old", "new"]].to_numpy().tolist() == [["lane", "open", "guard"]]
    forge(site, LANE, same_answer)
    forge(site, "data/r1/guard_counts.jsonl", lambda rows: rows[0].update(n=rows[0]["n"] + 1))
    assert "do not match their hash" in (found := problems(site)) and "do not add up" in found


def test_the_first_line_says_when_pages_are_not_verified_and_strict_fails(site):
    forge(site, "index.html", lambda text: text.replace("<h1>", "<h1>99% ", 1))
    forge(site, "data/site.json", recorded(made_with="swaybench 0.0.1"))
    for flags, status in (([], 0), (["--strict"], 1)):
        done = CliRunner().invoke(app, ["verify", str(site), *flags])
        assert (
            done.exit_code == status
            and "the figures and pages were not verified" in done.output.splitlines()[0]
        )


def test_the_zip_is_one_folder_that_verifies_with_litter_and_says_what_it_cannot_show(original, tmp_path):
    shutil.unpack_archive(original / "site.zip", tmp_path)
    [folder] = tmp_path.iterdir()
    (folder / "tables/.DS_Store").write_text("")
    result = verify(folder)
    assert "48 open replies" in result.checked[1]
    assert "48 replies behind the guard lane" in result.unchecked[0]
    assert (result.problems, result.unverified, result.top_hash) == ([], "", top_hash(original))


def test_what_is_not_a_site_of_a_known_format_is_bad_input(site, tmp_path):
    with pytest.raises(InputError, match="not a swaybench site"):
        verify(tmp_path / "nowhere")
    forge(site, "data/site.json", recorded(format=4))
    with pytest.raises(InputError, match="upgrade swaybench"):
        verify(site)
