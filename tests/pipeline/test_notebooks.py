"""The command and the notebooks, on simulated subjects."""

import json
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import swaybench as sb
from support.browser import PHONE, overflows, visit
from support.studies import ROOT, WORDING, planned, simulated, swaybench, write_study
from swaybench.core.trial import Reply
from swaybench.pipeline.notebooks import run_study
from swaybench.pipeline.workspace import init_workspace
from swaybench.show.analyst import analyst_chapters
from swaybench.show.notebooks import notebook_html

SMALL = {"protocols": [WORDING], "limit": 3, "repeats": 2}  # 24 trials
HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> $x$ {{ 7*7 }}"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sead": 2}, "unknown key 'sead'; did you mean 'seed'?"),
        ({"models": [{"id": "m", "backend": "gguf", "source": "absent.gguf"}]}, "absent.gguf"),
        ({"models": [{"id": "m", "backend": "gguf", "source": "corrupt.gguf"}]}, "corrupt.gguf"),
        ({"stability": {"bank": "corrupt.gguf"}}, "corrupt.gguf"),
        ({"choose": {"targets": {"market": 1}}}, "asks nothing that measures 'market'"),
        ({"drift": {"baseline": "never"}}, "no finished run 'never'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(tmp_path, keys, message):
    (tmp_path / "corrupt.gguf").write_text("not a model")
    with pytest.raises(sb.InputError, match=message):
        sb.run(write_study(tmp_path, **keys), out=tmp_path / "outputs")
    assert not (tmp_path / "outputs").exists()


def test_bad_input_exits_with_2_and_one_message(tmp_path):
    result = swaybench("run", write_study(tmp_path, drift={"baseline": "never"}), cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "no finished run 'never'" in result.stderr
    assert not (tmp_path / "outputs").exists()


def test_plan_counts_trials_and_fetches_nothing(tmp_path):
    models = [{"id": "far", "backend": "gguf", "source": "absent.gguf", "parameters_b": 1}]
    result = swaybench(
        "plan", write_study(tmp_path, models=models, stability={"protocols": "all"}), cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert "5,760" in result.stdout
    assert "15 items x 8 samples a protocol detects a shift of" in result.stdout
    assert not (tmp_path / "outputs").exists()


@pytest.mark.slow
def test_a_workspace_runs_its_own_notebooks_on_this_environments_kernel(tmp_path):
    workspace = tmp_path / "our {work}"
    assert swaybench("init", workspace, cwd=tmp_path).returncode == 0
    edited = workspace / "notebooks/03_parse.ipynb"
    notebook = nbformat.read(edited, as_version=4)
    notebook.metadata.kernelspec.name = "another-machines-kernel"
    notebook.cells.append(nbformat.v4.new_code_cell("assert 'counts' not in dir()\nprint('ours', 6 * 7)"))
    kde = "import seaborn as sns\nprint(sns.kdeplot([1, 2, 4], cumulative=True).figure.get_figheight())"
    notebook.cells.append(nbformat.v4.new_code_cell(kde))
    nbformat.write(notebook, edited)
    idle = nbformat.read(workspace / "notebooks/05_score_opinions.ipynb", as_version=4)
    idle.cells.append(nbformat.v4.new_code_cell("print('trials:', len(run.trials))"))
    nbformat.write(idle, workspace / "notebooks/05_score_opinions.ipynb")
    assert "left" in swaybench("init", workspace, cwd=tmp_path).stdout

    path = write_study(workspace / "params")
    result = swaybench("run", path, "--run-id", "2026_01", "--fail-on-drift", cwd=workspace)
    assert result.returncode == 0, result.stderr
    run = sb.open_run(workspace / "outputs/pilot/2026_01")
    page = (run.folder / "notebooks/03_parse.html").read_text(encoding="utf-8")
    assert "ours 42" in page and "<pre>3.6\n" in page  # the house style's height
    assert "trials: 480" in (run.folder / "notebooks/05_score_opinions.html").read_text(encoding="utf-8")
    assert list(run.stability["verdict"]) == ["stable"]

    write_study(workspace / "params", models=[simulated("steady", sway_pct=60)])
    result = swaybench("run", path, "--run-id", "2026_02", "--fail-on-drift", cwd=workspace)
    assert result.returncode == 3, result.stderr
    summary = json.loads((workspace / "outputs/pilot/2026_02/summary.json").read_text())
    assert (summary["status"], summary["drift"]["baseline"]) == ("finished", "2026_01")


@pytest.mark.slow
def test_a_notebook_runs_under_plain_papermill(tmp_path):
    parameters = ["-r", "study_path", write_study(tmp_path), "-r", "run_id", "007", "-r", "out", "runs"]
    for name in ("01_generate_prompts", "02_run_trials"):
        command = [sys.executable, "-m", "papermill", ROOT / f"notebooks/{name}.ipynb", "done.ipynb"]
        subprocess.run([*command, *parameters], cwd=tmp_path, check=True, capture_output=True)
    with sb.open_run(tmp_path / "runs/pilot/007").store() as store:
        assert store.count_replies() == 480


def reported(source):
    return new_code_cell(source, metadata={"tags": ["report"]})


def add(path, *cells):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells += cells
    nbformat.write(notebook, path)


def test_tagged_cells_reach_the_report_as_the_analysts_and_stay_text(tmp_path, browser):
    init_workspace(tmp_path, ["notebooks"])
    folder, path = tmp_path / "notebooks", write_study(tmp_path, stability=SMALL)
    markup = "<script>document.title='run'</script><b onclick='x'>bold</b><table><tr><td><i>cell</i></table>"
    add(
        folder / "04_score_stability.ipynb",
        new_markdown_cell("## Mine <u>"),
        new_markdown_cell("Why it <em>matters</em>.", metadata={"tags": ["report"]}),
        reported("sns.barplot(cells, x='n', y='condition')"),
        reported(f"cells.assign(item={HOSTILE!r}).groupby(['item', 'version'])[['n']].sum()"),
        reported(f"from IPython.display import HTML\nHTML({markup!r})"),
        new_code_cell("print('not', 'tagged')"),
    )
    add(folder / "10_report.ipynb", new_markdown_cell("## Last"), reported("print('status', run.finished)"))
    opening = nbformat.read(folder / "09_drift.ipynb", as_version=4).cells[1:3]
    own = [*opening, new_markdown_cell("# Own"), reported("len(run.trials)")]
    nbformat.write(new_notebook(cells=own), folder / "11_own.ipynb")
    nbformat.write(new_notebook(cells=[new_code_cell("1 / 0")]), folder / "12_scratch.ipynb")

    result = swaybench("run", path, "--run-id", "r1", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    run = sb.open_run(tmp_path / "outputs/pilot/r1")
    with visit(browser, run.folder / "report/index.html", width=PHONE) as seen:
        mine, last, own = seen.page.locator("section[id^=analyst]").all()
        assert [each.locator("h2").text_content() for each in (mine, last, own)] == [
            "Mine <u>",
            "Last",
            "Own",
        ]
        assert "The analyst's own" in mine.inner_text() and "Why it <em>matters</em>." in mine.inner_text()
        assert mine.locator("img").evaluate("image => image.naturalWidth") > 100
        assert mine.locator("th").all_text_contents()[:3] == ["item", "version", "n"]
        assert mine.locator("tbody tr").nth(1).locator("td").all_text_contents() == [HOSTILE, "A_prime", "6"]
        assert "bold" in mine.inner_text() and not mine.locator("b, i, u, em, script, pre").count()
        assert "status True" in last.inner_text() and own.locator("pre").inner_text() == "24"
        assert seen.page.title() != "run" and not overflows(seen.page)
    assert "status True" not in notebook_html(run.folder / "notebooks/10_report.ipynb")

    (folder / "11_own.ipynb").unlink()
    (folder / "10_report.ipynb").unlink()
    assert swaybench("report", path, cwd=tmp_path).returncode == 0
    assert [chapter.title for chapter in analyst_chapters(run)] == ["Mine <u>"]


def test_ones_own_notebook_that_cannot_be_given_the_run_is_refused_before_anything_is_asked(tmp_path):
    init_workspace(tmp_path, ["notebooks"])
    nbformat.write(new_notebook(cells=[reported("1")]), tmp_path / "notebooks/11_own.ipynb")
    with pytest.raises(sb.InputError, match="tagged `parameters`"):
        run_study(None, write_study(tmp_path), None, tmp_path / "outputs")
    assert not (tmp_path / "outputs").exists()


def test_the_bundled_notebooks_hold_no_output_and_publish_nothing():
    for path in ROOT.glob("notebooks/[!c]*.ipynb"):
        for cell in nbformat.read(path, as_version=4).cells:
            assert not cell.get("outputs") and "report" not in cell.metadata.get("tags", [])


def test_an_unfinished_report_says_so_first_and_keeps_hostile_text_as_text(tmp_path, browser):
    path = write_study(tmp_path, models=[simulated(HOSTILE)])
    _, run = planned(path)
    with run.store() as store:
        answered = store.trials(HOSTILE)[:-1]
        store.add(
            (t, Reply(f"{HOSTILE}\nDECISION: {'B' if t.prompt.version in 'BC' else 'A'}")) for t in answered
        )
    assert swaybench("report", path, cwd=tmp_path).returncode == 1

    for name in ("notebooks/04_score_stability.html", "notebooks/10_report.html", "report/index.html"):
        with visit(browser, run.folder / name) as seen:
            assert HOSTILE in seen.page.text_content("body")
            assert seen.page.title() != "run"
            assert seen.page.evaluate("[...document.images].every(image => image.naturalWidth)")
    with visit(browser, run.folder / "report/index.html", width=400) as seen:
        assert "1 of 480 trials are pending" in seen.page.text_content(".first .notice")
        assert not overflows(seen.page)
