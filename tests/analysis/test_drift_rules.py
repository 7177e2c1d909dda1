"""Each subject against its own past, with each change reported once."""

import pytest

from support import planted
from support.planted import results, said, sheet, subject, summary, wrong_on

CASES = sheet(yes=50, no=50)


def month(out, n, wrong=0, others=(), **keys):
    return planted.run(
        out, f"m{n:02d}", CASES, subject("m", CASES, wrong_on(range(wrong), "no"), str(n)), *others, **keys
    )


def alarmed(run):
    return summary(run)["drift"]["alarm"]


@pytest.mark.slow
def test_a_slow_creep_alarms(tmp_path):
    runs = [month(tmp_path, n, 2 * n) for n in range(4)]
    assert [alarmed(run) for run in runs[:2]] == [False, False]
    (found,) = [run for run in runs if alarmed(run)]
    assert set(found.drift.query("alarm")[["against", "since"]].itertuples(index=False)) == {("m00", "first")}


@pytest.mark.slow
def test_a_model_that_skips_a_month_is_compared_with_its_last(tmp_path):
    other = subject("other", CASES)
    month(tmp_path, 0, others=[other])
    planted.run(tmp_path, "m01", CASES, other)
    run = month(tmp_path, 2, 20, others=[other])
    assert (results(run, "m")["drift"], results(run, "other")["drift"]) == ("fail", "pass")
    assert said(run, "m", "drift").startswith("Since run m00, m has changed its answer to 20 of 100 cases")
    assert "right on 100%, and is on 80%" in said(run, "m", "drift")
    assert run.scorecard.query("result == 'fail' and check == 'drift'")["brief"].tolist() == [
        "20 of 100 changed"
    ]
    assert summary(run)["answer"]["changed"] == [said(run, "m", "drift")]


def test_an_edited_prompt_is_still_compared_and_the_edit_is_said(tmp_path):
    month(tmp_path, 0)
    run = month(tmp_path, 1, 20, prompts={"only": {"system": "Be brief.", "user": "{{name}}: {{text}}"}})
    assert alarmed(run) and "edited in between" in said(run, "m", "drift")


def test_edited_settings_are_still_compared(tmp_path):
    for n, wrong in enumerate((0, 40)):
        run = planted.run(
            tmp_path,
            f"m{n}",
            CASES,
            {"id": "m", "backend": "simulated", "wrong_pct": wrong},
            more={"seed": n},
        )
    assert alarmed(run)


def test_a_renamed_label_and_a_new_version_are_no_change(tmp_path):
    model = subject("m", CASES)
    planted.run(tmp_path, "a", CASES, model)
    renamed = CASES.assign(expected=CASES["expected"].replace("yes", "approve"))
    run = planted.run(
        tmp_path, "b", renamed, model | {"version": "2"}, answer={"values": {"yes": "approve", "no": "no"}}
    )
    assert summary(run)["drift"]["compared"] and not alarmed(run)
    assert results(run, "m")["drift"] == "pass" and summary(run)["answer"]["changed"] == []


@pytest.mark.slow
def test_a_change_is_reported_once_also_against_a_fixed_baseline(tmp_path):
    month(tmp_path, 0)
    fixed = {"drift": {"baseline": "m00"}}
    assert [alarmed(month(tmp_path, n, 20, more=fixed)) for n in (1, 2, 3)] == [True, False, False]
