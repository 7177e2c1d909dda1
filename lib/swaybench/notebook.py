"""All that the notebooks need besides `swaybench` itself. These names are stable.

The verbs `usual`, `accuracy`, `recall`, `confusion`, `readings` and `compare` each take rows of `run.cells`.
"""

import json
import os
import shutil
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display

from swaybench.analysis import verdicts
from swaybench.analysis.accuracy import accuracy, confusion, recall
from swaybench.analysis.automation import confidence_of
from swaybench.analysis.cells import usual
from swaybench.analysis.compare import MARGIN_PCT
from swaybench.analysis.reading import readings
from swaybench.analysis.tables import automation, conclude
from swaybench.banks.tables import SCORING
from swaybench.core.errors import InputError, SwaybenchError, suggest
from swaybench.core.files import write_json
from swaybench.inputs.yamlfile import checked
from swaybench.pipeline import PIPELINE_VARIABLE, sampling, stages
from swaybench.pipeline.asking import run_trials
from swaybench.pipeline.estimate import plan_blocks
from swaybench.pipeline.planning import Plan
from swaybench.pipeline.reporting import write_report
from swaybench.pipeline.results import Results, latest_run
from swaybench.pipeline.tabulating import tabulate
from swaybench.pipeline.watcher import Watcher
from swaybench.pipeline.workspace import numbered, report_link
from swaybench.runs.folder import MANIFEST
from swaybench.runs.run import Run, study_runs, with_conditions
from swaybench.show import say_task
from swaybench.show.analyst import FIGURE, keep_saved, stamps
from swaybench.show.blocks import (
    Block,
    Bullets,
    Evidence,
    Heading,
    Notice,
    Panel,
    Paragraph,
    Picture,
    SideBySide,
)
from swaybench.show.chapters import chapters
from swaybench.show.findings import findings_of
from swaybench.show.labels import model_labels, subject_labels
from swaybench.suites.design import design, settings_of
from swaybench.suites.study import Study
from swaybench.suites.task.keys import AutomateKeys

__all__ = [
    "accuracy",
    "ask",
    "automate",
    "by_subject",
    "calibrate",
    "compare",
    "confusion",
    "draw_cases",
    "explorer",
    "findings",
    "labelled",
    "latest_run",
    "marker",
    "parse",
    "picture",
    "plan",
    "readings",
    "recall",
    "recommendation",
    "report",
    "say",
    "score",
    "side_by_side",
    "use_style",
    "usual",
]

_CHOSEN = Path(".chosen-study.json")  # by notebook 01, for the notebooks beside it
_FINDINGS = (
    "task",
    "groups",
    "automation",
    "stability",
    "rewordings",
    "questions",
    "opinions",
    "languages",
    "choice",
    "drift",
)
_OUT = "../outputs"
_watcher = Watcher()


def _check_unchanged(study: Study, run: Run, named: bool) -> None:
    """A report of the study as it was must not pass for one of the study as it is.

    An earlier run that is asked for by its id is history, and `swaybench run` and `report` check their own.
    """
    history = named and study_runs(run.folder.parent)[-1].run_id != run.run_id
    if not (history or PIPELINE_VARIABLE in os.environ or Plan(study, run).matches(run, wholly=True)):
        raise InputError(f"the study changed after run {run.run_id} was planned: run notebook 01 again")


def use_style() -> None:
    """The house style for pictures and tables. Opening a run sets it too."""
    from swaybench.show import charts  # here, so that planning and asking do not wait for seaborn

    charts.use_style()
    pd.set_option("display.max_colwidth", None)


@contextmanager
def _stage(study_path: str, run_id: str, out: str, leaves: str) -> Iterator[tuple[Study, Results]]:
    """Opens the run and names it. With no `study_path`, it is the one that notebook 01 chose.

    `leaves` is how far the run has come afterwards, as a key of `stamps`.
    """
    named, planning = bool(run_id), leaves == "planned"
    _watcher.start("")
    pd.set_option("display.max_colwidth", None)
    if leaves == "scored" or PIPELINE_VARIABLE not in os.environ:
        use_style()
    if shell := get_ipython():
        _watcher.install(shell)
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
        _watcher.stamp = stamps(run)[leaves]
    except (SwaybenchError, KeyboardInterrupt):
        _watcher.start("the cell that opens the run did not finish. Its message says what to do.")
        raise


def plan(study_path: str, run_id: str, out: str) -> Results:
    """Check the study, show what it will take, and make it the run's plan and the other notebooks' study."""
    with _stage(study_path, run_id, out, "planned") as (study, run):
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
    with _stage(study_path, run_id, out, "asked") as (study, run):
        run_trials(study, run)
    return run


def parse(study_path: str, run_id: str, out: str) -> Results:
    """Read every stored reply into the table `trials`."""
    with _stage(study_path, run_id, out, "read") as (study, run):
        tabulate(study, run)
    return run


def score(notebook: str, study_path: str, run_id: str, out: str) -> Results:
    """Score the run, unless an earlier notebook has. A cell with nothing to show says so."""
    with _stage(study_path, run_id, out, "scored") as (_, run):
        stages.score(run)
        for stage in stages.STAGES:
            if stage.notebook == notebook and not stage.due(run):
                _watcher.start(stage.otherwise)
                display(Paragraph(f"There is nothing to do here: {_watcher.reason} Go on to the next."))
    return run


def report(study_path: str, run_id: str, out: str) -> Results:
    """Write the report, link to it, and mark the run finished if nothing is left to do.

    By hand, it takes the cells that are tagged `report` from the numbered notebooks beside it, as saved.
    """
    with _stage(study_path, run_id, out, "scored") as (_, run):
        if PIPELINE_VARIABLE not in os.environ:
            display(*map(Notice, keep_saved(stages.score(run), numbered(Path.cwd()))))
        write_report(run)
        # A saved notebook lies in the run's folder, and a live one wherever its kernel runs.
        here = run.path("notebooks") if PIPELINE_VARIABLE in os.environ else Path.cwd()
        display(report_link(run.path("report") / "index.html", here), raw=True)
    return run


def explorer(run: Results) -> Any:
    """Widgets that go from any number down to the prompts and replies behind it."""
    from swaybench.show.explorer import Explorer

    use_style()
    if run.has("trials") and run.manifest.get("scoring") != SCORING:
        display(Notice("The replies are scored afresh here, so figures may differ from the stored ones."))
        run = _scored_copy(run)
    return Explorer(run)


def marker(study_path: str, run_id: str, out: str, n_each: int) -> Any:
    """Draw `n_each` replies of each subject into the sheet `answer.marks`, with widgets to mark them."""
    from swaybench.show.marking import Marker

    return Marker(*sampling.draw_replies(study_path, run_id, out or _OUT, n_each))


def draw_cases(study_path: str, n: int) -> Block:
    """Draw `n` cases with no right answer into a sheet, which the study names as `task.right_answers`."""
    return Paragraph(sampling.draw_cases(study_path, n))


def _scored_copy(run: Run) -> Results:
    """In a folder that lasts as long as the copy. Its study's earlier runs come along, for drift."""
    scratch = TemporaryDirectory()
    for each in run.series():
        shutil.copytree(
            each.path("tables"),
            Path(scratch.name, each.run_id, "tables"),
            ignore=shutil.ignore_patterns("*.csv"),
        )
        shutil.copy(each.path(MANIFEST), Path(scratch.name, each.run_id))
    copy = Results(Path(scratch.name, run.run_id))
    weakref.finalize(copy, scratch.cleanup)
    copy.clear_results(keep=[*run.manifest["plan_tables"], "trials", "progress", "calls"])
    stages.score(copy)
    return copy


def say(sentences: str | Iterable[str]) -> Block:
    """A sentence, or a list of them, shown as text whatever it holds."""
    return Paragraph(sentences) if isinstance(sentences, str) else Bullets(list(sentences))


def findings(run: Results, *names: str) -> Block:
    """What the report says in the chapters of these names, such as task, groups, languages or drift."""
    for name in names:
        if name not in _FINDINGS:
            raise InputError(f"there are no findings on '{name}'; {suggest(name, _FINDINGS)}")
    advice = list(findings_of(run).advice()) if "choice" in names else []
    found = chapters(run, *(name.replace("rewordings", "questions") for name in names))
    return say(dict.fromkeys([*advice, *(sentence for chapter in found for sentence in chapter.findings)]))


def recommendation(run: Results) -> Block:
    """Which subject to use, if any, with all that must be said beside it."""
    return say(" ".join(findings_of(run).advice()))


def picture(run: Results, name: str, **options: Any) -> Block:
    """`run.plot(name, **options)`, or a sentence if there is nothing to draw."""
    drawn = _NamedPicture(run, name, options)
    return drawn if drawn.svg else Paragraph("This run has nothing to draw here.")


class _NamedPicture(Picture):
    """Its output says which figure it is, so that the report draws it afresh and takes no markup."""

    macro = "Picture"

    def _repr_html_(self) -> Any:
        options = json.loads(pd.Series(self.options, dtype=object).to_json())
        return super()._repr_html_(), {FIGURE: {"name": self.name, "options": options}}


def side_by_side(table: pd.DataFrame) -> Block:
    """Rows with `title`, `heading`, `text` and `reply`, as panels with their differences highlighted."""
    shown = [
        SideBySide(str(title), [Panel(row.heading, row.text, [row.reply]) for row in rows.itertuples()])
        for title, rows in table.fillna("").groupby("title", sort=False)
    ]
    return Evidence(shown, len(shown), len(table))


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each model named as the report names it, which marks the simulated and the forced."""
    return table.assign(model=model_labels(table))


def by_subject(table: pd.DataFrame) -> pd.DataFrame:
    """The table with `subject_name`: the model as `labelled`, and its prompt where the task has several."""
    return table.assign(subject_name=subject_labels(table) if "prompt_name" in table else model_labels(table))


def compare(cells: pd.DataFrame, run: Results | None = None) -> pd.DataFrame:
    """A row for each subject and harmless change or pair of languages, with its effect and its verdict.

    With `run`, its study's margin decides what is `stable`, as in `run.comparisons`.
    """
    return verdicts.compare(cells, (settings_of(run, "task") if run else {}).get("margin_pct", MARGIN_PCT))


def automate(run: Results, accuracy_pct: float, fallback: str | None = None) -> SimpleNamespace:
    """The tables of `automate` for another target or fallback, as attributes. Nothing is asked or stored."""
    task = settings_of(run, "task")
    keys = checked({"accuracy_pct": accuracy_pct, "fallback": fallback}, AutomateKeys, "automate", Path())
    if not run.has("task") or task.get("limit") or not (confidence_of(run) or task["answer"].get("abstain")):
        raise InputError(f"{run.folder} needs a task with `answer.confidence`, and with no `limit`")
    if fallback and fallback not in (models := list(run.task["model"])):
        raise InputError(f"the task asks no model '{fallback}'; {suggest(fallback, models)}")
    found = findings_of(run)
    laid_out, tables = design(run), {name: run.table(name) for name in run.tables if name != "trials"}
    made = automation(run, laid_out, tables, keys.model_dump())
    ranking = conclude(run, laid_out, tables | made, pd.Series(dtype=float))["ranking"]
    rules = made["automation"].merge(ranking[["model", "prompt_name", "qualifies"]]).itertuples()
    sentences = [say_task.rule(row, found.name(row), bool(row.qualifies)) for row in rules]
    made["automation"]["sentence"] = sentences
    return SimpleNamespace(**{name: with_conditions(table, run.models) for name, table in made.items()})


def calibrate(measure: str, *arguments: Any, **options: Any) -> pd.DataFrame:
    """How often a measure's verdicts are right, on simulated subjects whose truth is known."""
    from swaybench.analysis import calibration, calibration_scores

    kinds: dict[str, Any] = {
        "stability": calibration.stability,
        "task": calibration.task,
        "scorecard": calibration.scorecard,
        "groups": calibration_scores.groups,
        "automation": calibration_scores.automation,
    }
    return kinds[measure](*arguments, **options)
