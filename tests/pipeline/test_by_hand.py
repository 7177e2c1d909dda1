"""The notebooks, run by hand in a real kernel."""

import shutil
import threading

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import swaybench as sb
from support.lab import Lab, cells
from support.service import STOPS, Service
from support.sitting import PATIENCE_S, wait_until
from support.studies import ROOT, WORDING, simulated, write_study
from support.task import claims
from swaybench.runs.run import Run

SMALL = {"protocols": [WORDING], "limit": 3, "repeats": 2}  # 24 trials
AT_ONCE = 4


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    yield lab
    lab.close()


@pytest.fixture
def lab(shared_lab, tmp_path):
    (tmp_path / "notebooks").mkdir()
    shared_lab.execute(f"import os; os.chdir({str(tmp_path / 'notebooks')!r})")
    return shared_lab


@pytest.fixture
def service():
    """It answers six calls, and holds the later ones until `released`."""

    def script(request):
        if request.number >= 6:
            held.released.wait(PATIENCE_S)
        return "DECISION: A"

    with Service(script) as held:
        held.released = threading.Event()
        yield held
        held.released.set()


def paid_study(folder, service, **keys):
    model = service.entry(concurrency=AT_ONCE, price_per_mtok={"input": 1, "output": 1})
    return write_study(folder, **{"models": [model], "stability": SMALL} | keys)


def stored(folder):
    with Run(folder / "outputs/pilot/r1").store() as store:
        return store.count_replies()


def start_asking(lab, folder, service):
    assert not lab.open("01", study_path=paid_study(folder, service), run_id="r1").errors
    parameters, asking, *_ = cells("02")
    lab.execute(parameters)
    lab.start(asking)
    wait_until(lambda: len(service.requests) == 6 + AT_ONCE)


def test_the_study_is_named_once_and_each_notebook_says_what_it_needs(lab, tmp_path):
    assert "name one in notebook 01" in lab.open("03").errors[0]
    path = write_study(tmp_path, models=[simulated("steady"), simulated("bravo", sway_pct=60)], choose={})
    assert "is a new run: all 960 trials" in lab.open("01", study_path=path, run_id="mine").text
    assert not lab.open("02").errors
    for early in ("07", "09", "10"):
        assert lab.open(early).errors == [
            "InputError: the replies of run mine are not read yet: run notebook 03 first"
        ]
    assert not lab.open("03").errors

    for number in ("04_score_stability", "04_score_task", "05", "06", "07", "08", "09", "10"):
        shown = lab.open(number)
        assert not shown.errors
        assert "Study pilot, run mine" in shown.text
        assert ("nothing to do" in shown.text) == (number in ("04_score_task", "05", "06", "07", "09"))
        assert ("no earlier run" in shown.text) == (number == "09")
        assert ("Use steady" in shown.text) == (number in ("08", "10"))
    assert 'href="../outputs/pilot/mine/report/index.html"' in shown.text
    run = sb.open_run(tmp_path / "outputs/pilot/mine")
    report = (run.folder / "report/index.html").read_bytes()

    assert not lab.open("03").errors
    assert run.finished and (run.folder / "report/index.html").read_bytes() == report
    later = lab.open("01", study_path=path).text
    assert "is a new run" in later and "give the run id mine" in later


def test_one_stop_waits_for_the_paid_calls_and_says_what_is_kept(lab, tmp_path, service):
    start_asking(lab, tmp_path, service)
    lab.manager.interrupt_kernel()
    assert not lab.watch(until="waiting for the calls in flight").errors
    service.released.set()
    assert lab.watch().errors == [
        "Stopped. 10 replies are kept and 14 trials are pending; run this again to resume."
    ]
    assert not lab.open("02").errors
    assert stored(tmp_path) == len(service.requests) == 24


def test_a_second_stop_loses_nothing_while_the_kernel_lives(lab, tmp_path, service):
    start_asking(lab, tmp_path, service)
    lab.manager.interrupt_kernel()
    lab.watch(until="waiting for the calls in flight")
    lab.manager.interrupt_kernel()
    (error,) = lab.watch().errors
    assert error.startswith("Stopped. The calls in flight will be stored") and "\n" not in error
    assert stored(tmp_path) == 6
    service.released.set()
    wait_until(lambda: stored(tmp_path) == 10)
    assert not lab.open("02").errors
    assert stored(tmp_path) == len(service.requests) == 24


def test_a_restart_in_02_asks_again_only_what_was_in_flight(lab, tmp_path, service):
    first = Lab(tmp_path / "notebooks")
    try:
        start_asking(first, tmp_path, service)
    finally:
        first.close()
    service.released.set()
    assert stored(tmp_path) == 6
    assert not lab.open("02").errors
    assert (stored(tmp_path), len(service.requests)) == (24, 24 + AT_ONCE)


@pytest.mark.parametrize(
    "edit",
    [{"languages": {"limit": 2}}, {"stability": SMALL | {"repeats": 3}}, {"models": [simulated("other")]}],
)
def test_no_call_is_made_on_a_stale_plan(lab, tmp_path, service, edit):
    lab.open("01", study_path=paid_study(tmp_path, service), run_id="r1")
    paid_study(tmp_path, service, **edit)
    (error,) = lab.open("02").errors
    assert "run notebook 01 again" in error
    assert not service.requests


def test_the_later_notebooks_refuse_a_study_that_changed(lab, tmp_path):
    def written(*names, expected="reject"):
        claims(6).assign(expected=["approve", expected] * 3).to_csv(tmp_path / "cases.csv", index=False)
        task = {
            "cases": "cases.csv",
            "prompts": {"plain": {"user": "{{text}}"}},
            "labels": ["approve", "reject"],
        }
        return write_study(tmp_path, models=list(map(simulated, names)), stability=None, task=task)

    assert not lab.open("01", study_path=written("a", "b")).errors
    assert not lab.open("02").errors and not lab.open("03").errors
    for edit in (lambda: written("a"), lambda: written("a", "b", expected="approve")):
        edit()
        for number in ("03", "04_score_task", "10"):
            (error,) = lab.open(number).errors
            assert "run notebook 01 again" in error


def test_ones_own_cell_runs_in_a_notebook_with_nothing_to_score(lab, tmp_path):
    sb.run(path := write_study(tmp_path, stability=SMALL), out=tmp_path / "outputs", report=False)
    assert not lab.open("05", study_path=path).errors
    assert lab.execute("print(len(run.trials))") == ("24\n", [])
    assert "NameError" in lab.execute("mistyped").errors[0]


def test_a_cell_that_is_saved_by_hand_is_in_the_report_until_the_results_change(lab, tmp_path):
    def save(*sources):
        """Run a cell and then add the tag, as a person does."""
        opening = cells("09", study_path=path)[:2]
        ran = [new_code_cell(source, outputs=lab.outputs(source)) for source in (*opening, *sources)]
        for cell in ran[2:]:
            cell.metadata.tags = ["report"]
        mine = new_notebook(cells=[*ran[:2], new_markdown_cell("## My count"), *ran[2:]])
        nbformat.write(mine, tmp_path / "notebooks/11_mine.ipynb")

    def report():
        said = lab.open("10", study_path=path).text
        return said, (tmp_path / "outputs/pilot/r1/report/index.html").read_text(encoding="utf-8")

    path = write_study(tmp_path, stability=SMALL)
    sb.run(path, run_id="r1", out=tmp_path / "outputs", report=False)
    save("print('Counted', len(run.trials))", "nb.picture(run, 'stability_verdicts', models=['steady'])")
    said, page = report()
    assert "11_mine" not in said and "My count" in page and "Counted 24" in page
    assert "<svg" in page.partition('id="analyst-1"')[2].partition("</section>")[0]

    write_study(tmp_path, stability=SMALL | {"repeats": 3})
    sb.run(path, run_id="r1", out=tmp_path / "outputs", report=False)
    said, page = report()
    assert "11_mine.ipynb were not saved from these results" in said and "Counted" not in page

    save("print('Counted', len(run.trials)); 1 / 0", "print('Now', len(run.trials))")
    _, page = report()
    assert "Now 36" in page and "Counted" not in page and "A cell is left out here" in page


def test_sb_run_links_to_its_report(lab, tmp_path):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks", dirs_exist_ok=True)
    path = write_study(tmp_path, stability=SMALL)
    shown = lab.execute(f"import swaybench as sb; run = sb.run({str(path)!r}, run_id='r1')")
    assert 'href="../outputs/pilot/r1/report/index.html"' in shown.text


def test_a_refused_setting_is_shown_with_the_whole_advice(lab, tmp_path):
    with Service(lambda request: STOPS["settings"][0]) as refusing:
        lab.open("01", study_path=paid_study(tmp_path, refusing), run_id="r1")
        assert "max_completion_tokens" in lab.open("02").text
