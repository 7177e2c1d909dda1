import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import pytest

import swaybench as sb
from support.studies import ROOT, WORDING, simulated
from swaybench.exploring.drill import questions_behind, trials_behind
from swaybench.exploring.rows import figures_first, row_labels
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


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The sheet of cases has a column that trials have too."""
    cases = pd.DataFrame({"id": [f"c{n}" for n in range(12)], "text": [f"Claim {n}" for n in range(12)]})
    cases = cases.assign(expected=["approve", "reject"] * 6, kind=["car"] * 4 + ["home"] * 8)
    sheet = pd.DataFrame({"question": [f"Buy {n}?" for n in range(4)], "options": "Yes|No"})
    prompts = {name: {"system": f"Be {name}.", "user": "{{text}}"} for name in ("brief", "kind")}
    study = {
        "name": "own",
        "models": [simulated("shaky", sway_pct=70), simulated("forced", answering="forced", noise_pct=40)],
        "stability": {"protocols": [WORDING, "base_rate__wording__v1"], "limit": 2, "repeats": 2},
        "languages": {"limit": 2, "codes": ["en", "fi"]},
        "questions": {"bank": sheet.assign(rewordings=[f"Get {n}?" for n in range(4)])},
        "task": {"cases": cases, "prompts": prompts, "changes": ["uppercase"]},
        "choose": {},
    }
    return sb.run(study, out=tmp_path_factory.mktemp("own"), report=False)


def test_every_table_of_results_leads_to_replies_from_rows_that_can_be_told_apart(own, monkeypatch):
    monkeypatch.setattr("swaybench.exploring.widgets.figures", dict)  # drawing is most of the time
    explorer = Explorer(own)
    assert {"scorecard", "task", "task_cases", "flips", "choice_checks"} <= set(explorer.table.options)
    for table in explorer.table.options:
        explorer.table.value = table
        labels = [label for label, _ in explorer.row.options]
        assert len(set(labels)) == len(labels) and not any(label.endswith("(2)") for label in labels), table
        assert 'class="panel"' in explorer.replies.value, table
    explorer.models.value = ()
    assert "No replies match" in explorer.replies.value


def test_a_scenario_has_its_own_title(own):
    for row in own.table("stability", model="shaky").to_dict("records"):
        listed = [title for title, _ in questions_behind(own, "stability", row)]
        statements = own.table("prompts", protocol=row["protocol_id"])["statement"].unique()
        assert sorted(title.partition(": ")[2] for title in listed) == sorted(statements)


def test_a_forced_model_shows_the_probabilities_behind_its_figure_by_version(own):
    row = own.table("stability_scenarios", model="forced", protocol_id=WORDING).iloc[0]
    ((_, blocks),) = questions_behind(own, "stability_scenarios", row)
    tally, prompts = blocks()
    assert list(tally.frame["asked"].unique()) == ["original", "other spacing", "reworded", "meaning changed"]
    # A reader that answers 40% of the time at random.
    assert tally.frame["probability_pct"].round().tolist() == [80, 20, 80, 20, 80, 20, 20, 80]
    assert all(panel.answer.startswith("Probabilities") for panel in prompts.panels)


def test_a_row_of_the_task_leads_to_its_own_cases_with_their_originals(own):
    row = own.table("task_cases", model="shaky", prompt_name="kind", case="c3", change="uppercase").iloc[0]
    ((_, blocks),) = questions_behind(own, "task_cases", row)
    assert [panel.text for panel in blocks()[1].panels] == ["Be kind.\n\nClaim 3", "Be kind.\n\nCLAIM 3"]
    row = own.table("task_groups", model="shaky", column="kind", value="car").iloc[0]
    assert set(trials_behind(own, "task_groups", row)["item"]) == {"c0", "c1", "c2", "c3"}


def test_figures_come_straight_after_what_names_the_row():
    rows = pd.DataFrame(
        {"model": "a", "note": "word " * 20, "part": ["lost", "order"], "part_pct": [1.0, 2.0]}
    )
    assert figures_first(rows) == ["model", "part", "part_pct", "note"]
    assert row_labels(rows) == ["a · lost", "a · order"]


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
    page.get_by_role("heading", name="Finnish").first.wait_for()
    assert "Vastaa" in page.locator(".panels").inner_text()
    assert page.locator(".panel pre").first.evaluate("e => getComputedStyle(e).wordBreak") == "normal"
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
