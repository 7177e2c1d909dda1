import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import swaybench as sb
from support.studies import ROOT
from swaybench.exploring.drill import trials_behind
from swaybench.exploring.widgets import Explorer
from swaybench.pipeline.results import latest_run

EXAMPLE = ROOT / "outputs/example"


@pytest.fixture(scope="module")
def run():
    (folder,) = EXAMPLE.iterdir()
    return sb.open_run(folder)


def test_the_trials_behind_a_number_give_that_number(run):
    row = run.stability.iloc[-1]
    trials = trials_behind(run, "stability", row)
    assert sb.measure_stability(trials.rename(columns={"item": "scenario"})).gap_pct == pytest.approx(
        row["gap_pct"]
    )

    row = run.axes.iloc[-1]
    trials = trials_behind(run, "axes", row)
    assert ((trials["choice"].astype(int) - 3) * trials["polarity"]).mean() == pytest.approx(row["score"])

    row = run.language_pairs.iloc[-1]
    assert set(trials_behind(run, "language_pairs", row)["language"]) == {
        row["language_a"],
        row["language_b"],
    }


def test_every_table_of_results_leads_to_replies(run):
    explorer = Explorer(run)
    explorer.models.value = explorer.models.value[-1:]
    for table in explorer.table.options:
        explorer.table.value = table
        assert "→" in explorer.replies.value, table
    explorer.models.value = ()
    assert "No replies match" in explorer.replies.value


def test_with_no_run_the_notebook_says_how_to_make_one(tmp_path):
    with pytest.raises(sb.InputError, match="swaybench run"):
        latest_run(tmp_path)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The address of JupyterLab, serving a copy of what a fresh clone holds."""
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    shutil.copytree(EXAMPLE, tmp_path / "outputs/example")
    for name in ("CONFIG", "DATA", "RUNTIME"):
        monkeypatch.setenv(f"JUPYTER_{name}_DIR", str(tmp_path / name))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"),
        *("--IdentityProvider.token=test", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/lab/tree/notebooks/explore.ipynb?token=test"
        finally:
            server.terminate()


def test_the_notebook_works_in_jupyterlab(lab, browser):
    page = browser.new_page(viewport={"width": 1400, "height": 4000})
    page.set_default_timeout(180_000)
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator("[data-command='runmenu:run-all']").click()

    page.get_by_label("Results", exact=True).select_option(label="language_pairs")
    page.get_by_label("Language", exact=True).select_option(label="fi")
    page.get_by_role("heading", name="language fi").first.wait_for()
    assert "Vastaa" in page.locator(".panels").inner_text()
    assert page.locator(".panel pre").first.evaluate("e => getComputedStyle(e).wordBreak") == "normal"
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
