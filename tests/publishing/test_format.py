import re
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from swaybench.publishing.compare import changes
from swaybench.publishing.format import TABLES, append_lines, read_lines, reply_hashes, slug
from swaybench.publishing.replacing import WORK, replacing_site, settle

quick = settings(derandomize=True, max_examples=40, deadline=None)


def replies(text, mass=0.5):
    row = dict.fromkeys(TABLES["replies"].names) | {"trial_id": "t", "model": "m", "repeat": 0}
    return pd.DataFrame([row | {"reply": text, "label_mass": mass}])


@quick
@given(st.none() | st.text(), st.floats(0, 1))
@example("NA", 0.1)
@example("2026-01-01", 1e-300)
@example("", 1.0)
@example("=1+1\u2028\x85\r\n\x00", 0.30000000000000004)
def test_a_reply_comes_back_exactly(text, mass):
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "r.jsonl")
        append_lines(path, replies(text, mass).assign(detail="not on the allow-list"), TABLES["replies"])
        [line] = path.read_text(encoding="utf-8").splitlines()
        read = read_lines(Path(name), "r.jsonl", TABLES["replies"])
    assert "allow-list" not in line
    assert read["label_mass"][0] == mass
    assert pd.isna(read["reply"][0]) if text is None else read["reply"][0] == text


def test_the_hash_of_replies_is_frozen():
    [found] = reply_hashes(replies("Ja, å").assign(bank="b", protocol="p"))["replies_sha256"]
    assert found == "35ae1885655a66273a5284a7f3bac6755970897830605fdfeeac9752cbec534e"


@quick
@given(st.text(min_size=1))
@example("../..")
@example("nul")
def test_a_slug_is_a_safe_name_of_its_own(name):
    assert re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,75}", slug(name)) and slug(name) != "nul"
    assert len({slug(each) for each in (f"a{name}", f"A{name}", f"a{name}/")}) == 3


def test_figures_may_differ_in_their_last_bits_only(tmp_path):
    (tmp_path / "t.csv").write_text("run,anything,gap_pct\nr,a,12.5\nr,b,\n")

    def found(*cells):
        fresh = pd.DataFrame({"run": "r", "anything": ["b", "a"], "gap_pct": cells})
        return changes(tmp_path, {"t.csv": fresh})[["row", "column", "old", "new"]].to_numpy().tolist()

    assert found(None, 12.500000001) == []
    assert found(None, 12.500001) == [["a", "gap_pct", "12.5", "12.500001"]]
    assert found(0, 12.5) == [["b", "gap_pct", "", "0"]]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("moves", range(6))
def test_an_exchange_cut_short_leaves_one_whole_site(tmp_path, monkeypatch, moves):
    for name in ("a", "b", "CNAME"):
        (tmp_path / name).write_text("old")
    rename, done = Path.rename, []

    def until_the_power_fails(path, target):
        if len(done) == moves:
            raise KeyboardInterrupt
        done.append(rename(path, target))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", until_the_power_fails)
        with pytest.raises(KeyboardInterrupt), replacing_site(tmp_path) as new:
            for name in ("b", "c"):
                (new / name).write_text("new")
    settle(tmp_path)
    whole = {"a": "old", "b": "old"} if moves < 3 else {"b": "new", "c": "new"}
    assert contents(tmp_path) == whole | {"CNAME": "old"}
    assert not (tmp_path / WORK).exists()
