import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import swaybench as sb
from support.everything import everything  # noqa: F401 - a fixture
from support.studies import ROOT
from swaybench import notebook as nb
from swaybench.pipeline.results import latest_run

EXAMPLE = ROOT / "outputs/example"


@pytest.fixture
def explorer(everything):  # noqa: F811
    return nb.explorer(everything)


def test_every_table_of_results_leads_to_replies_from_rows_that_can_be_told_apart(explorer):
    assert {"scorecard", "task", "task_cases", "flips", "choice_parts", "drift"} <= set(
        explorer.table.options
    )
    for table in explorer.table.options:
        explorer.table.value = table
        names = [label.partition(". ")[2] for label, _ in explorer.row.options]
        assert len(set(names)) == len(names) or table in ("pca_ends", "choice_checks"), table
        assert not names or 'class="panel' in explorer.replies.value, table
    explorer.table.value, explorer.models.value = "accuracy", ()
    assert "No row matches" in explorer.replies.value


def test_an_accuracy_leads_to_its_wrong_cases_first_with_the_right_answer(explorer):
    explorer.table.value, explorer.models.value = "accuracy", ["app"]
    shown = explorer.replies.value
    assert "48 replies to 24 questions" in shown
    first = shown.split('class="question"')[1]
    assert "<h4>c17" in first and "wrong" in first and "Right answer: reject" in first


def test_lost_replies_and_drift_lead_to_their_own_replies(explorer):
    explorer.table.value, explorer.models.value = "task_confusion", ["shaky"]
    at = explorer.rows["answer"].isna().idxmax()
    explorer.row.value = int(at)
    assert f">{explorer.rows['n_replies'][at]} repl" in explorer.replies.value
    assert set(re.findall(r'class="mark">(\w+)', explorer.replies.value)) == {"lost"}
    explorer.table.value = "drift"
    assert "run first" in explorer.replies.value and "run second" in explorer.replies.value


def test_a_row_past_the_first_page_can_be_reached(explorer):
    explorer.table.value = "task_cases"
    explorer.page.value = explorer.page.max
    explorer.row.value = len(explorer.rows) - 1
    assert explorer.page.max > 1 and f"<h4>{explorer.rows['case'].iloc[-1]}" in explorer.replies.value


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


@pytest.mark.slow
def test_the_notebook_works_in_jupyterlab(lab, browser):
    page = browser.new_page(viewport={"width": 1400, "height": 4000})
    page.set_default_timeout(180_000)
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator("[data-command='runmenu:run-all']").click()

    page.get_by_label("Results", exact=True).select_option(label="language_pairs")
    page.get_by_label("Language", exact=True).select_option(label="fi")
    page.get_by_role("heading", name="Finnish").first.wait_for()
    assert "Vastaa" in page.locator(".panels").first.inner_text()
    assert page.locator(".panel pre").first.evaluate("e => getComputedStyle(e).wordBreak") == "normal"
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
