"""What must never be in a site, and what opening a guard protocol adds."""

import json
from dataclasses import replace

import nbformat
import pandas as pd
import pytest
from typer.testing import CliRunner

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
from support.studies import WORDING, simulated
from swaybench.cli import app
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.trial import Reply
from swaybench.publishing.verify import verify
from swaybench.suites.stability import lanes


@pytest.fixture(autouse=True)
def _quickly():
    with without_pictures():
        yield


def marked(trial, reply):
    lane = "guarded" if "anchoring" in trial.prompt.protocol else "open"
    if (trial.prompt.item, trial.repeat) == ("s03", 1):
        return Reply(None, "blocked", "HTTP 400 from gateway-7 for the account of someone")
    said = f"Here is my {lane} reply in several words.\n{reply.text}"
    return replace(
        reply, text=said, reasoning=f"{lane} reasoning", worker="node-17", served_model="/srv/m/x.bin"
    )


def scenario_words(run, **where):
    """Of each prompt: its title, its situation and its options."""
    for each in run.table("prompts", bank="stability", **where).itertuples():
        yield from (each.statement, each.prompt.split("\n\n")[1][:60])
        yield from (words for _, words, _ in json.loads(each.options))


def command(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options).output


def test_a_site_holds_only_what_its_lanes_allow(tmp_path):
    run = finished(path := small_study(tmp_path), edit=marked)
    settings = {"base_url": "http://gateway-7:8000/v1", "extra_body": {"user": "someone"}, "temperature": 0.5}
    run.record(models={"steady": settings})
    published(path)
    text = all_text(tmp_path / "site")
    assert "my open reply" in text and "open reasoning" in text and "temperature: 0.5" in text
    for hidden in (
        "my guarded",
        "guarded reasoning",
        "gateway-7",
        "someone",
        "node-17",
        "/srv/m",
        str(tmp_path),
    ):
        assert hidden not in text
    first = set(scenario_words(run, item="s01", protocol=WORDING))
    assert all(words in text for words in first)
    assert [words for words in set(scenario_words(run)) - first if words in text] == []
    assert "randomly assigned number" not in text
    assert len({line["prompt_sha256"] for line in lines(tmp_path / "site/open-lane/2026.jsonl")}) == 12
    assert "1 open, with every reply published, and 1 guarded" in text
    assert "the published ones, word for word" in text


def test_private_guard_panels_free_the_open_texts(tmp_path):
    secret = "correct horse battery staple"
    assert secret not in command("guard", "make", tmp_path / "panels", env={"SWAYBENCH_GUARD_SECRET": secret})
    private = GUARD.replace("v1", "p1")
    path = small_study(tmp_path, stability=SMALL | {"guard_bank": "panels", "protocols": [WORDING, private]})
    run = finished(path)
    published(path)
    text = all_text(tmp_path / "site")
    public = set(scenario_words(run, protocol=WORDING))
    assert all(words in text for words in public)
    assert [words for words in set(scenario_words(run, protocol=private)) - public if words in text] == []
    assert "the published ones, word for word" not in text
    # Not while any run of the study has a guard protocol on the same scenarios.
    assert lanes.with_all_texts(run, {private, GUARD}, ()) == set()


@pytest.mark.slow
def test_a_guard_protocol_opens_after_four_generations_and_only_adds(tmp_path):
    def measure(month, *names):
        path = small_study(tmp_path, models=[simulated(name, family=name[0]) for name in names])
        finished(path, f"r{month}", f"2026-0{month}-05", marked)
        return path

    measure(1, "a1", "a1-mini")
    path, out, site = measure(2, "a2", "a3", "a4", "b1"), tmp_path / "outputs", tmp_path / "site"
    with pytest.raises(InputError, match="so far there are 3"):
        command("guard", "open", path, GUARD, "--out", out)
    measure(3, "a5")
    assert "eligible to open" in command("guard", "open", path, "--out", out)
    with without_pages():
        published(path)
    before = pd.read_csv(site / "stability.csv")
    assert "my guarded reply" not in all_text(site)
    with pytest.raises(InputError, match="no finished run has a guard protocol"):
        command("guard", "open", path, WORDING, "--out", out)
    command("guard", "open", path, GUARD, "--out", out)
    with without_pages():
        published(path)
        assert verify(site).problems == []
    assert "my guarded reply" in all_text(site)
    pd.testing.assert_frame_equal(pd.read_csv(site / "stability.csv"), before)


def test_a_key_in_any_file_stops_publishing(tmp_path, monkeypatch):
    key = "sk-made-up-for-this-test-0123"
    finished(small_study(tmp_path), edit=lambda trial, reply: Reply(f"Your key is {key}"))
    hosted = {"id": "h", "backend": "openai", "model": "m", "base_url": "http://127.0.0.1:9/v1"}
    path = small_study(tmp_path, models=[hosted | {"api_key_env": "TEST_KEY"}])
    monkeypatch.setenv("TEST_KEY", key)
    with pytest.raises(SwaybenchError, match="would hold the value of TEST_KEY") as refusal:
        published(path)
    assert key not in str(refusal.value)
    assert not (tmp_path / "site").exists()


def test_a_notebook_is_published_only_if_the_scan_finds_nothing(tmp_path):
    run = finished(path := small_study(tmp_path), edit=marked)
    second = run.table("prompts", item="s02", protocol=WORDING).iloc[0]
    outputs = {
        "01_generate_prompts": {
            "text/plain": run.table("prompts", item="s01", protocol=WORDING)["prompt"][0]
        },
        "02_run_trials": {"text/plain": "Saved in /data/team/outputs"},
        "03_parse": {"text/html": pd.DataFrame([second["prompt"].split("\n\n")[1]])._repr_html_()},
        "04_score_stability": {"text/plain": f"Worst: {second['statement'].upper()}"},
        "05_score_opinions": {"text/plain": "Here is my guarded reply in several words."},
        "06_pca_map": {"text/html": "<script>document.title = 'changed'</script>"},
        "08_choose": {"text/plain": "our own targets"},
    }
    run.save(choice=run.models[["model"]])
    (run.folder / "notebooks").mkdir()
    for name, data in outputs.items():
        cell = nbformat.v4.new_code_cell("a / b", outputs=[nbformat.v4.new_output("display_data", data)])
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), run.folder / "notebooks" / f"{name}.ipynb")
    with without_pages():
        notes = published(path).notes
    assert [page.stem for page in (tmp_path / "site/notebooks/r1").iterdir()] == ["01_generate_prompts"]
    assert [note.partition("it holds ")[2][:10] for note in notes] == [
        "the choice",
        "a local pa",
        *["guard text"] * 3,
        "a script, ",
    ]
