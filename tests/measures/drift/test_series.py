import json
import re

import pandas as pd
import pytest

from support.answers import make_run
from support.archive import NOISY, TWIN, WORDING, history_of, measurement, monthly_run
from swaybench.core.errors import InputError
from swaybench.measures.drift import chapter as drift
from swaybench.measures.drift import over_time as history
from swaybench.measures.drift.series import baseline_of, compare_runs, history_until
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts
from swaybench.runs.series import study_runs

HOSTILE = "<script>x</script>"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A first run, an unchanged one, an unfinished one, and after a month's gap a drifting one."""
    folder, steady = tmp_path_factory.mktemp("study"), {"a": NOISY, "b": NOISY}
    months = {
        "2026-01": steady,
        "2026-02": steady,
        "2026-03": steady | {"b": lambda trial: None},
        "2026-05": {"a": NOISY | {"sway_pct": 60}, HOSTILE: NOISY},
    }
    study = {"models": [{"id": "b", "retired": "2026-05-01"}]}
    for month, subjects in months.items():
        stopped = {"b": "outage: secret address"} if month == "2026-03" else {}
        monthly_run(folder, month, subjects, protocols=(WORDING, TWIN), stopped=stopped, study=study)
    return study_runs(folder)


def test_the_baseline_is_the_named_earlier_run_or_the_previous_finished_one(runs):
    assert baseline_of(runs[0]) is None
    assert baseline_of(runs[3]).run_id == "2026-02"
    assert baseline_of(runs[3], "2026-01").run_id == "2026-01"
    assert baseline_of(runs[1], "2026-05").run_id == "2026-01"
    with pytest.raises(InputError, match="no finished run '2026-03'"):
        baseline_of(runs[3], "2026-03")


def test_the_summary_locates_the_alarms_and_names_who_was_not_compared(runs):
    assert [run.manifest["drift"]["alarm"] for run in runs] == [False, False, False, True]
    summary = runs[3].manifest["drift"]
    found = {(each["model"], each["protocol"], each["version"]) for each in summary["alarms"]}
    assert found == {("a", WORDING, "B"), ("a", TWIN, "B")}
    assert (summary["comparisons"], summary["models_not_compared"]) == (8, [HOSTILE, "b"])


def test_findings_never_call_what_was_not_tested_no_drift(runs):
    assert drift.chapter(runs[0]) is None
    assert [run.manifest["drift"]["compared"] for run in runs] == [None, True, True, True]
    unchanged, partial, drifting = (drift.chapter(run).findings for run in runs[1:])
    assert unchanged == ["No drift was detected since run 2026-01, in the answers of 2 models."]
    assert partial[0].startswith("Partial result")
    assert partial[1] == "Not compared: b (no replies to the same questions)."
    assert drifting[0].startswith("Drift alarm")
    assert re.match(
        r"a \(simulated, free\) now answers \d+ of 15 risky choice questions .*took the gamble", drifting[1]
    )


def test_with_nothing_in_common_drift_is_not_tested(tmp_path):
    monthly_run(tmp_path, "2026-01", {"a": NOISY})
    found = drift.chapter(monthly_run(tmp_path, "2026-02", {"a": NOISY}, protocols=(TWIN,))).findings
    assert found[0] == "Drift since run 2026-01 is not tested: nothing could be compared."
    assert "15 not in the baseline, 15 not in this run" in found[2]


def test_an_unfinished_run_counts_for_coverage_alone(runs):
    assert runs[2].stability_history["run_id"].unique().tolist() == ["2026-01", "2026-02"]
    last = runs[3]
    assert last.stability_history["run_id"].unique().tolist() == ["2026-01", "2026-02", "2026-05"]
    causes = last.coverage.query("model == 'b'")["cause"].fillna("measured").tolist()
    assert causes == ["measured", "measured", "outage", "not run", "model retired"]
    assert last.guard_status["protocol_id"].tolist() == [TWIN]


def test_the_history_of_an_earlier_run_ignores_later_ones(runs):
    assert history_until(runs[0])["coverage"]["month"].unique().tolist() == ["2026-01"]


def test_the_chapter_shows_the_history_and_keeps_text_as_text(runs, monkeypatch):
    monkeypatch.setattr("swaybench.show.style.png", lambda figure: bytes(range(24)))
    page = drift.chapter(runs[3])._repr_html_()
    assert page.count("data:image/png") == 4
    assert HOSTILE not in page
    assert "&lt;script&gt;" in page
    assert "secret address" not in page
    [move] = history.chapter(runs[3]).findings
    assert "a (simulated, free)" in move
    assert "(run 2026-02) to" in move


def test_invalid_measurements_are_not_said_to_have_held_still():
    [sentence] = history.biggest_moves(history_of(*(measurement(at, verdict="invalid") for at in (1, 2))))
    assert "no two successive measurements are both valid" in sentence


def test_guard_counts_alone_give_the_same_result(tmp_path):
    months = {"2026-01": NOISY, "2026-02": NOISY | {"sway_pct": 30, "lost_pct": 5}}
    runs = [monthly_run(tmp_path, at, {"a": a}, protocols=(WORDING, TWIN)) for at, a in months.items()]
    for run in runs:
        run.save(**{name: run.table(name, protocol=WORDING) for name in ("prompts", "trials")})
    again = compare_runs(*runs)["drift"]
    pd.testing.assert_frame_equal(again, runs[1].drift[again.columns], check_exact=True)


def test_a_study_with_no_stability_bank_has_coverage_alone(tmp_path):
    run = make_run(tmp_path / "r1", opinion_prompts(OpinionsSection(limit=10)), {"a": {}})
    run.save(**history_until(run))
    assert run.stability_history.empty
    assert "1 of the 1 monthly" in history.chapter(run)._repr_html_()


def test_the_fingerprints_state_is_told(tmp_path):
    def told(month, share, library="1", accepted=False):
        taken = [{"model": "c", "sha256": "f", "probabilities": [[share, 1 - share]], "library": library}]
        manifest = {"format_version": 1, "started": month, "fingerprints": taken}
        (tmp_path / month).mkdir()
        manifest |= {"fingerprints_accepted": taken} if accepted else {}
        (tmp_path / month / "manifest.json").write_text(json.dumps(manifest))
        [block] = drift.fingerprint_state(study_runs(tmp_path)[-1])
        return block.text

    assert "the study's first" in told("2026-01", 0.5)
    assert "holds" in told("2026-02", 0.505)
    moved = told("2026-03", 0.7, "2")
    assert all(
        words in moved for words in ("has moved", "run 2026-01's is 0.2", "Changed since then: library")
    )
    assert "accepted" in told("2026-04", 0.7, "2", accepted=True)
