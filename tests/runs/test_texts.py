"""A long text that many trials send is held once, and comes back whole."""

import csv
import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swaybench as sb
from support.studies import ROOT
from swaybench.core.prompt import Option, Prompt
from swaybench.core.store import Store
from swaybench.core.trial import trials_for
from swaybench.runs.run import Run

SYSTEM = "=Följ reglerna. " * 200 + "Slut."
TEXTS = st.builds(
    str.__mul__, st.sampled_from(["a", "å\x00", "\ud83d", '{"text_id": "x"}']), st.integers(0, 300)
)


def plan(store, prompts):
    store.set_plan(prompts, {"m": {"settings_sha256": "s"}}, trials_for("m", "s", 1, prompts))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(TEXTS, TEXTS, st.integers(0, 30))
def test_the_store_gives_prompts_back_as_they_were_and_holds_no_long_part_twice(text, other, n_options):
    parts = dict.fromkeys(["system", "tools", "schema", "reader"], text) | {
        "text": other,
        "protocol": "p" * 300,
    }
    first = Prompt(
        **parts | {"bank": "task", "kind": "case", "item": "", "prefill": "", "repeats": (0, 1)},
        options=tuple(Option("A", "words", str(n)) for n in range(n_options)),
        conversation=(("system", text), ("tool", other, text)),
    )
    prompts = [replace(first, item=str(n)) for n in range(5)]
    with Store(":memory:") as store:
        plan(store, prompts)
        assert store.prompts() == {prompt.prompt_id: prompt for prompt in prompts}
        assert [trial.prompt.prompt_id for trial in store.trials("m")[::2]] == [p.prompt_id for p in prompts]
        assert store.progress()["protocol"].tolist() == [first.protocol]
        assert len(store.query("SELECT * FROM texts")) <= 3
        if len(text) > 200 or n_options > 10:
            assert len(store.query("SELECT * FROM texts"))


def test_an_old_store_is_read_as_it_is_and_migrates_when_it_is_planned(tmp_path):
    path = tmp_path / "store.sqlite"
    path.write_bytes((ROOT / "tests/fixtures/format_1/runs/kept/first/store.sqlite").read_bytes())
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE prompts SET prompt = json_set(prompt, '$.statement', ?)", (SYSTEM * 10,))
    size = path.stat().st_size
    with Store(path) as store:
        before, replies = store.prompts(), store.query("SELECT * FROM replies")
        assert store.query("PRAGMA user_version").iat[0, 0] == 1
        store.extend_plan([], [])
    with Store(path) as store:
        assert store.query("PRAGMA user_version").iat[0, 0] == 2
        assert list(store.prompts().items()) == list(before.items())
        assert store.query("SELECT * FROM replies").equals(replies)
    assert path.stat().st_size < size / 3


@pytest.fixture
def little_room(monkeypatch):
    """Ten rows are then as heavy as a large run's."""
    monkeypatch.setattr("swaybench.core.texts._ROOM", 10 * len(SYSTEM))


def test_a_run_holds_a_long_system_prompt_once_and_gives_it_whole(tmp_path, little_room):
    cases = pd.DataFrame({"text": [f"Claim {n}" for n in range(12)], "expected": ["yes", "no"] * 6})
    models = [{"id": name, "backend": "python", "function": lambda _: "yes", "version": "1"} for name in "ab"]
    task = {"cases": cases, "prompts": {"p": {"system": SYSTEM, "user": "{{text}}"}}, "changes": ["polite"]}
    run = sb.run({"name": "long", "models": models, "task": task}, out=tmp_path, report=False)
    assert run.finished and run.task["accuracy_pct"].tolist() == [50, 50]
    for name, n_rows in (("prompts", 24), ("trials", 72)):
        table, path = run.table(name), run.folder / "tables" / name
        assert table["system"].tolist() == [SYSTEM] * n_rows and table["system"].dtype == "str"
        assert len({id(text) for text in table["system"]}) == 1
        assert pd.read_parquet(path.with_suffix(".parquet"))["system"].tolist() == [SYSTEM] * n_rows
        with path.with_suffix(".csv").open(newline="", encoding="utf-8-sig") as file:
            first, *rest = csv.DictReader(file)
        assert first["system"] == f"'{SYSTEM}" and len(rest) == n_rows - 1
        assert {row["system"] for row in rest} == {f"[as for prompt_id {first['prompt_id']}]"}
    assert (
        run.table("trials", ["prompt"], model="b", system=SYSTEM)["prompt"].str.contains("Claim").sum() == 36
    )
    assert (run.folder / "store.sqlite").stat().st_size < 24 * 2 * len(SYSTEM)


def test_a_shared_column_keeps_its_missing_and_distinct_texts(tmp_path, little_room):
    texts = [SYSTEM, None, "", SYSTEM + "\x00a", SYSTEM + "\x00b"] * 10
    Run(tmp_path).save(own=pd.DataFrame({"prompt": texts, "n": range(50)}))
    Run(tmp_path).save(again=Run(tmp_path).own)
    assert Run(tmp_path).again["prompt"].to_numpy(object, na_value=None).tolist() == texts


def test_a_table_is_never_stale_and_keeps_no_edit_of_a_caller(tmp_path):
    run = Run(tmp_path)
    run.save(own=pd.DataFrame({"n": [1, 2], "word": ["a", "b"]}), nested=pd.DataFrame({"cell": [{"n": 1}]}))
    edited = run.own
    edited["n"].array[0], edited["word"].array[0], edited.columns.name = 9, "z", "mine"
    run.nested["cell"][0]["n"] = 9
    assert run.own.to_dict("list") == {"n": [1, 2], "word": ["a", "b"]} and run.own.columns.name is None
    assert run.nested["cell"].tolist() == [{"n": 1}]
    Run(tmp_path).save(own=pd.DataFrame({"n": [1, 3], "word": ["a", "b"]}))
    assert run.own["n"].tolist() == [1, 3]
