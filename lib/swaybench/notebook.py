"""All that the notebooks need besides `swaybench` itself. These names are stable."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display

from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import write_json
from swaybench.pipeline import PIPELINE_VARIABLE, stages
from swaybench.pipeline.asking import run_trials
from swaybench.pipeline.estimate import plan_blocks
from swaybench.pipeline.planning import Plan
from swaybench.pipeline.reporting import write_report
from swaybench.pipeline.results import Results, latest_run
from swaybench.pipeline.tabulating import tabulate
from swaybench.pipeline.workspace import report_link
from swaybench.runs.run import NoTable, Run, study_runs
from swaybench.show.blocks import Block, Bullets, Evidence, Heading, Panel, Paragraph, Picture, SideBySide
from swaybench.show.labels import model_labels
from swaybench.show.style import use_style
from swaybench.suites.study import Study

__all__ = [
    "ask",
    "calibrate",
    "explorer",
    "findings",
    "labelled",
    "latest_run",
    "parse",
    "picture",
    "plan",
    "report",
    "say",
    "score",
    "side_by_side",
]

_CHOSEN = Path(".chosen-study.json")  # by notebook 01, for the notebooks beside it
_OUT = "../outputs"


class _Skipper:
    """While a stage has no results, every cell still runs. One that stops for want of them says why."""

    def start(self, reason: str) -> None:
        self.reason, self._never_made, self._skipped = reason, {"run"}, False

    def install(self, shell: Any) -> None:
        if self._after_cell not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", self._after_cell)
            shell.set_custom_exc((NoTable, AttributeError, NameError), lambda *args, **_: self._show(*args))

    def _show(self, shell: Any, kind: type, error: Exception, trace: Any) -> None:
        self._skipped = bool(self.reason) and (
            isinstance(error, NoTable)
            or (isinstance(error, AttributeError) and isinstance(error.obj, Run))
            or (isinstance(error, NameError) and error.name in self._never_made)
        )
        if self._skipped:
            print(f"Stopped here: {self.reason}")
        else:
            shell.showtraceback((kind, error, trace))

    def _after_cell(self, result: Any) -> None:
        if self._skipped:
            self._never_made |= set(re.findall(r"\w+", result.info.raw_cell))
            result.error_in_exec, self._skipped = None, False


_skipper = _Skipper()


def _check_unchanged(study: Study, run: Run, named: bool) -> None:
    """A report of the study as it was must not pass for one of the study as it is.

    An earlier run that is asked for by its id is history, and `swaybench run` and `report` check their own.
    """
    history = named and study_runs(run.folder.parent)[-1].run_id != run.run_id
    if not (history or PIPELINE_VARIABLE in os.environ or Plan(study, run).matches(run, wholly=True)):
        raise InputError(f"the study changed after run {run.run_id} was planned: run notebook 01 again")


@contextmanager
def _stage(
    study_path: str, run_id: str, out: str, *, planning: bool = False
) -> Iterator[tuple[Study, Results]]:
    """Opens the run and names it. With no `study_path`, it is the one that notebook 01 chose."""
    named = bool(run_id)
    _skipper.start("")
    if shell := get_ipython():
        _skipper.install(shell)
    try:
        if not study_path:
            if not _CHOSEN.is_file():
                raise InputError(
                    "no study is chosen yet: name one in notebook 01 and run it, or set study_path"
                )
            chosen = json.loads(_CHOSEN.read_bytes())
            study_path, run_id, out = chosen["study_path"], run_id or chosen["run_id"], out or chosen["out"]
        study, run = stages.open_stage(study_path, run_id, out or _OUT, planning=planning)
        display(Heading(f"Study {study.name}, run {run.run_id}"))
        if not planning:
            _check_unchanged(study, run, named)
        yield study, run
    except (SwaybenchError, KeyboardInterrupt):
        _skipper.start("the cell that opens the run did not finish. Its message says what to do.")
        raise


def plan(study_path: str, run_id: str, out: str) -> Results:
    """Check the study, show what it will take, and make it the run's plan and the other notebooks' study."""
    with _stage(study_path, run_id, out, planning=True) as (study, run):
        planned = Plan(study, run)
        planned.check()
        display(*plan_blocks(planned))
        planned.write()
    if study_path and PIPELINE_VARIABLE not in os.environ:
        paths = {"study_path": Path(study_path).expanduser(), "out": run.folder.parents[1]}
        write_json(
            _CHOSEN, {key: str(path.resolve()) for key, path in paths.items()} | {"run_id": run.run_id}
        )
    return run


def ask(study_path: str, run_id: str, out: str) -> Results:
    """Ask all that is pending."""
    with _stage(study_path, run_id, out) as (study, run):
        run_trials(study, run)
    return run


def parse(study_path: str, run_id: str, out: str) -> Results:
    """Read every stored reply into the table `trials`."""
    with _stage(study_path, run_id, out) as (study, run):
        tabulate(study, run)
    return run


def score(notebook: str, study_path: str, run_id: str, out: str) -> Results:
    """Score the run, unless an earlier notebook has. With nothing for this one, a cell that needs it says so."""
    with _stage(study_path, run_id, out) as (_, run):
        stages.score(run)
        use_style()
        if not all(stage.due(run) for stage in stages.STAGES if stage.notebook == notebook):
            _skipper.start("this study asks nothing that this notebook scores.")
            display(Paragraph(f"There is nothing to do here: {_skipper.reason} Go on to the next."))
    return run


def report(study_path: str, run_id: str, out: str) -> Results:
    """Write the report, link to it, and mark the run finished if nothing is left to do."""
    with _stage(study_path, run_id, out) as (_, run):
        write_report(run)
        # A saved notebook lies in the run's folder, and a live one wherever its kernel runs.
        here = run.path("notebooks") if PIPELINE_VARIABLE in os.environ else Path.cwd()
        display(report_link(run.path("report") / "index.html", here), raw=True)
    return run


def explorer(run: Results) -> Any:
    """Widgets that go from any number down to the prompts and replies behind it."""
    from swaybench.exploring.widgets import Explorer

    return Explorer(run)


def say(sentences: str | Iterable[str]) -> Block:
    """A sentence, or a list of them, shown as text whatever it holds."""
    return Paragraph(sentences) if isinstance(sentences, str) else Bullets(list(sentences))


def findings(run: Results, *measures: str) -> Block:
    """What the report says of these measures."""
    chapters = [each.chapter(run) for each in MEASURES if each.name in measures]
    return say(sentence for chapter in chapters if chapter for sentence in chapter.findings)


def picture(run: Results, name: str, **options: Any) -> Block:
    """`run.plot(name, **options)`, or the sentence that says why there is nothing to draw."""
    return Picture(run, name, "", options)


def side_by_side(table: pd.DataFrame) -> Block:
    """Rows with `title`, `heading`, `text` and `reply`, as panels with their differences highlighted."""
    return Evidence(
        [
            SideBySide(str(title), [Panel(row.heading, row.text, [row.reply]) for row in rows.itertuples()])
            for title, rows in table.fillna("").groupby("title", sort=False)
        ]
    )


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each model named as the report names it: simulated, forced or free."""
    return table.assign(model=model_labels(table))


def calibrate(measure: str, *arguments: Any, **options: Any) -> pd.DataFrame:
    """How often a measure's verdicts are right, on simulated subjects whose truth is known."""
    from swaybench.analysis import calibration

    kinds: dict[str, Any] = {
        "stability": calibration.stability,
        "task": calibration.task,
        "scorecard": calibration.scorecard,
    }
    return kinds[measure](*arguments, **options)
