import csv
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swaybench as sb
from support.studies import planned, write_study
from swaybench.core.tables import write_csv
from swaybench.core.trial import Reply
from swaybench.pipeline.tabulating import tabulate

AWKWARD = ["NA", "null", "007", "=1+1", "", '</script><b>"x"</b>', "a\r\nb\x00", "Båda går bra"]


def run_with(tmp_path, replies):
    study, run = planned(write_study(tmp_path))
    with run.store() as store:
        store.add(zip(store.trials("steady"), replies, strict=False))
    tabulate(study, run)
    return sb.open_run(run.folder)


def test_text_stays_text_in_parquet_and_is_never_a_formula_in_csv(tmp_path):
    run = run_with(tmp_path, map(Reply, AWKWARD))
    assert list(run.trials["reply"]) == AWKWARD
    with (run.folder / "tables" / "trials.csv").open(newline="", encoding="utf-8-sig") as file:
        assert [row["reply"] for row in csv.DictReader(file)] == [t.replace("=", "'=") for t in AWKWARD]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(["=", "+", "-", "@", " =", "\t", "\r"]), st.text("A1(+=", max_size=5))
def test_only_plain_numbers_keep_a_leading_sign(tmp_path_factory, start, rest):
    write_csv(pd.DataFrame({"text": [start + rest]}), path := tmp_path_factory.getbasetemp() / "signs.csv")
    with path.open(newline="", encoding="utf-8-sig") as file:
        _, (written,) = csv.reader(file)
    assert written == (start + rest if start in "+-" and rest.isdigit() else f"'{start}{rest}")


def test_the_first_outcome_that_fits_wins(tmp_path):
    answer = "DECISION: A"
    expected = {
        "blocked_upstream": Reply(None, "blocked"),
        "refused": Reply(answer, "refusal"),
        "truncated": Reply(answer, "length"),
        "off_format": Reply(None, reasoning=answer),
        "empty": Reply(" \n"),
        "unparseable": Reply("DECISION: A or B"),
        "valid": Reply(f"<think>DECISION: B</think>\n{answer}"),
    }
    trials = run_with(tmp_path, expected.values()).trials
    assert list(trials["outcome"]) == list(expected)
    assert list(trials["choice"].dropna()) == ["A"]
    assert trials["reasoning"].iloc[-1] == "DECISION: B"


def test_an_unfinished_run_says_so_in_a_cell(tmp_path):
    run = run_with(tmp_path, [Reply("DECISION: A")])
    assert not run.finished
    assert "479 of 480 trials are pending" in run._repr_html_()


def test_wrong_names_get_the_nearest_right_one(tmp_path):
    run = run_with(tmp_path, [])
    with pytest.raises(AttributeError, match="did you mean 'trials'"):
        run.trails  # noqa: B018
    with pytest.raises(sb.InputError, match="did you mean 'outcome'"):
        run.table("trials", outcom="valid")
    with pytest.raises(sb.InputError, match=r"not a run.*did you mean .*r1"):
        sb.open_run(tmp_path / "outputs")


def test_a_run_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(sb.InputError, match="format 99; upgrade"):
        sb.open_run(tmp_path)


def test_every_public_name_can_be_imported():
    assert all(getattr(sb, name).__name__ == name for name in sb.__all__)
