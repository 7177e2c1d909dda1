"""Runs that earlier releases stored."""

import shutil

import pandas as pd
import pytest

import swaybench as sb
from support.studies import ROOT, swaybench
from swaybench.core.store import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def kept(request, tmp_path):
    return shutil.copytree(ROOT / f"tests/fixtures/format_{request.param}", tmp_path / "kept")


def test_a_stored_run_opens_and_resumes_with_nothing_asked_again(kept):
    run = sb.open_run(kept / "runs/kept/first")
    before = {name: run.table(name) for name in ("trials", "stability")}
    assert run.finished
    assert len(before["trials"]) == 96
    assert "simulated-forced" in run._repr_html_()

    result = swaybench("run", "study.yaml", "--run-id", "first", "--out", "runs", cwd=kept)
    assert result.returncode == 0, result.stderr
    with run.store() as store:
        assert store.count_replies() == 96
    for name, table in before.items():
        pd.testing.assert_frame_equal(run.table(name, list(table)), table)
