"""Commands for the analyst's own task."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from swaybench.cli.common import OUT, UNFINISHED, Out, StudyFile
from swaybench.core.errors import InputError

app = typer.Typer()
_FLAGS_SHOWN = 20


def _cleared(path: Path | None) -> Path | None:
    """Before anything can go wrong, so that an older result never stands for this one."""
    if path and path.is_file() and not path.is_symlink():
        path.unlink()
    return path


def _result_file(what: str) -> Any:
    return typer.Option(metavar="FILE", help=f"Also write {what}.", callback=_cleared, is_eager=True)


@app.command("try")
def attempt(
    study: StudyFile,
    history: Annotated[bool, typer.Option("--history", help="List the attempts, and ask nothing.")] = False,
    show: Annotated[
        int | None, typer.Option(metavar="N", help="Print the prompts of attempt N, and ask nothing.")
    ] = None,
    out: Out = OUT,
) -> None:
    """Try a task's prompt on each case once, and say what it mended and broke since the last attempt."""
    gc.set_threshold(1_000_000)  # more than all of its imports make
    if history or show is not None:
        from swaybench.runs.attempts import Attempts
        from swaybench.show.attempt import history_text, prompts_text
        from swaybench.suites.study import load_study

        made = Attempts(out.expanduser() / load_study(study).name)
        print(history_text(made) if show is None else prompts_text(made, show))
        return
    from swaybench.pipeline import asking, attempts

    try:
        print(done := attempts.attempt(study, out=out))
    except asking.Stopped as stop:
        print(stop, file=sys.stderr)
        raise
    if not done.finished:
        raise typer.Exit(UNFINISHED)


@app.command()
def gate(
    study: StudyFile,
    against: Annotated[str, typer.Option(metavar="RUN", help="The baseline: a run id, or a run's folder.")],
    run_id: Annotated[
        str | None, typer.Option(help="The run to judge. By default the last of the study as it stands.")
    ] = None,
    out: Out = OUT,
    max_drop: Annotated[float, typer.Option(help="A fall of at most this many points passes.")] = 2,
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Set a new model, prompt or MODEL/PROMPT against an old one."),
    ] = None,
    junit: Annotated[Path | None, _result_file("JUnit XML")] = None,
    markdown: Annotated[Path | None, _result_file("Markdown")] = None,
) -> None:
    """Compare a task's run with a baseline. Exits 0 if it passes, 3 if worse, 2 if it cannot tell."""
    from swaybench.core.files import write_text
    from swaybench.pipeline.gating import gate_study
    from swaybench.show.gate import UNTOLD, Gate
    from swaybench.suites.study import load_study

    try:
        result = gate_study(load_study(study), out, run_id, against, max_drop, pair or ())
    except InputError as error:
        result = Gate.untold(str(error))
    print(result)
    if result.status == UNTOLD:
        print(*result.doubts, sep="\n", file=sys.stderr)
    if junit:
        write_text(junit, result.junit())
    if markdown:
        write_text(markdown, result.markdown())
    raise typer.Exit(result.status)


@app.command()
def rewrite(
    study: StudyFile,
    by: Annotated[str, typer.Option(metavar="MODEL", help="The id of one of the study's models.")],
    to: Annotated[Path, typer.Option(metavar="FILE", help="The new sheet: .csv, .tsv or .xlsx.")],
    into: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Translate into this language.")
    ] = None,
    paraphrase: Annotated[bool, typer.Option("--paraphrase", help="Say the same in other words.")] = False,
    out: Out = OUT,
) -> None:
    """Have a model translate or paraphrase a task's varied column into a new sheet, to use as a change."""
    from swaybench.core.words import counted
    from swaybench.pipeline import rewriting
    from swaybench.suites.study import load_study

    if paraphrase == (into is not None):
        raise InputError("give either --into LANGUAGE or --paraphrase")
    done = rewriting.rewrite(load_study(study), by, into, to.expanduser(), out)
    print(f"Wrote {to}, with {counted(done.n_written, 'model-written text')} in the column {done.column}.")
    for row, flag in done.flags.head(_FLAGS_SHOWN).items():
        print(f"  row {row}: {flag}")
    if len(done.flags) > _FLAGS_SHOWN:
        print(f"  ... and {len(done.flags) - _FLAGS_SHOWN:,} more, in the column {done.column}_flag")
    print(
        "Look it over, and correct or empty any text whose meaning has changed. Then name the sheet in "
        f"`cases`, and add the change {{name: {done.name}, column: {done.column}}}."
    )
