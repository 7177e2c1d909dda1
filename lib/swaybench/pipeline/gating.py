"""Which runs the gate compares."""

from os import PathLike
from pathlib import Path

from swaybench.analysis.gate import judge
from swaybench.analysis.partners import Pairs
from swaybench.core.errors import InputError, suggest
from swaybench.pipeline.planning import Plan
from swaybench.runs.run import Run, study_runs
from swaybench.show.gate import UNTOLD, Gate
from swaybench.suites.study import Study
from swaybench.suites.task.keys import MAX_DROP

Given = Run | str | PathLike[str]


def _baseline(study_folder: Path, against: Given) -> Run:
    """The study's run of this id, or else the run in this folder."""
    if isinstance(against, Run):
        return against
    beside, elsewhere = Run(study_folder / against), Run(Path(against).expanduser())
    if not (beside.started or elsewhere.folder.is_dir()):
        known = [run.run_id for run in study_runs(study_folder)]
        hint = f"; {suggest(str(against), known)}" if known else ""
        raise InputError(f"--against: '{against}' is neither a folder nor a run in {study_folder}{hint}")
    return beside if beside.started else elsewhere


def _plan(run: Run) -> tuple[object, ...]:
    asked = run.has("prompts") and set(run.table("prompts", ["prompt_id"])["prompt_id"])
    return run.manifest.get("task_models"), run.manifest.get("functions"), asked


def check_settled(run: Run) -> None:
    """A finished run that is being asked again keeps its old results, which would pass for the new ones."""
    latest = Run(run.folder, working=True)
    if not latest.finished and _plan(latest) != _plan(run):
        raise InputError(
            f"run {run.run_id} is unfinished since its study changed; `swaybench run` resumes it"
        )


def _judged(run: Run, against: Given, max_drop: float, pair: Pairs) -> Gate:
    check_settled(run)
    return Gate(**vars(judge(run, _baseline(run.folder.parent, against), max_drop, pair)))


def gate(run: Given, against: Given, max_drop: float = MAX_DROP, *, pair: Pairs = ()) -> Gate:
    """Compare a finished run's task with a baseline's. Each is a run or a folder; `against` may be an id.

    A subject is worse if a figure fell by more than it may and by more than its noise explains, or if it has
    turned invalid. `pair={"old": "new"}` sets a new model or prompt against an old one. Raises InputError,
    where the command exits with 2, if it cannot tell.
    """
    result = _judged(run if isinstance(run, Run) else Run(Path(run).expanduser()), against, max_drop, pair)
    if result.status == UNTOLD:
        raise InputError(str(result))
    return result


def current_run(study: Study, runs: list[Run], baseline: Run | None = None, *, named: bool = False) -> Run:
    """The run that finished last and matches the study, and is not the baseline if another does.

    Unless a run is `named`, none stands in for a later one that has stopped short.
    """
    plan, last = Plan(study, runs[-1]), runs[-1]
    if not (named or last.finished) and plan.matches(last):
        raise InputError(f"run {last.run_id} is unfinished; `swaybench run` resumes it, or give --run-id")
    finished = sorted(
        (run for run in runs if run.finished), key=lambda run: str(run.finished_at), reverse=True
    )
    finished.sort(key=lambda run: bool(baseline and run.folder.samefile(baseline.folder)))
    if not (current := next(filter(plan.matches, finished), None)):
        waiting = "" if last.finished else f"run {last.run_id} is unfinished, and "
        raise InputError(
            f"{waiting}no finished run matches the study as it stands; `swaybench run` makes one"
        )
    return current


def gate_study(
    study: Study, out: Path, run_id: str | None, against: str, max_drop: float, pair: Pairs
) -> Gate:
    """With no run id, it judges the run that finished last, is not the baseline, and matches the study."""
    folder = out.expanduser() / study.name
    baseline, runs = _baseline(folder, against), study_runs(folder)
    if not runs:
        raise InputError(f"{folder} holds no run to judge; make one with `swaybench run`")
    named = Run(folder / run_id) if run_id else None
    if named and not named.finished:
        return _judged(named, baseline, max_drop, pair)
    current = current_run(study, runs, baseline, named=bool(named))
    return _judged(named or current, baseline, max_drop, pair)
