"""Commands for those who keep and publish an archive."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from swaybench.cli.common import OUT, Out, StudyFile
from swaybench.publishing.checksums import CAVEAT, printable

app = typer.Typer()
guard = typer.Typer(help="Make private guard panels, and open them in time.", no_args_is_help=True)
app.add_typer(guard, name="guard")

_NOT_VERIFIED = 1
_PROBLEMS_SHOWN = 30
Columns = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Also this column of the cases, which was not sent.")
]


@app.command()
def publish(
    study: StudyFile,
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder, or the study's site.")],
    out: Out = OUT,
    with_banks: Annotated[
        bool, typer.Option("--with-banks", help="Also publish your own banks and their system prompts.")
    ] = False,
    with_questions: Annotated[
        bool, typer.Option("--with-questions", help="Also publish your own sheet, and the replies to it.")
    ] = False,
    with_task: Annotated[
        bool, typer.Option("--with-task", help="Also publish your task's prompts, cases and replies.")
    ] = False,
    with_findings: Annotated[
        bool, typer.Option("--with-findings", help="Those three, with the costs and the choice of model.")
    ] = False,
    with_names: Annotated[
        bool, typer.Option("--with-names", help="Also name fine-tunes, deployments, files and functions.")
    ] = False,
    with_cells: Annotated[
        bool,
        typer.Option("--with-cells", help="Also publish your notebooks' cells that are tagged `report`."),
    ] = False,
    with_column: Columns = None,
) -> None:
    """Write every finished run of a study as a static site. Unasked, only the bundled banks go out."""
    from swaybench.publishing import publish as publishing
    from swaybench.publishing.disclosure import Disclosure

    options = (with_banks, with_questions, with_task, with_findings, with_names, with_cells)
    done = publishing.publish(study, to, out, Disclosure(*options, with_column or ()))
    for note in done.notes:
        print(printable(note))
    if not done.runs:
        return
    runs = f"run {done.runs[0]}" if len(done.runs) == 1 else f"{len(done.runs)} runs, up to {done.runs[-1]}"
    print(f"Published {runs}: {to / 'index.html'}")
    _list("It holds:", done.leaves)
    print(f"Licence: {done.licence} (set by `citation.licence`)\nTop hash: {done.top_hash}\n{CAVEAT}")


@app.command()
def baseline(
    study: StudyFile,
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder, or a baseline to replace.")],
    run_id: Annotated[
        str | None, typer.Option(help="The run to keep. By default the last of the study as it stands.")
    ] = None,
    out: Out = OUT,
    with_column: Columns = None,
) -> None:
    """Write what the gate needs of a task's run, and no more, to commit."""
    from swaybench.publishing.baseline import write_baseline

    kept, leaves = write_baseline(study, to.expanduser(), out.expanduser(), run_id, with_column or ())
    _list(f"Wrote run {kept} as the baseline {to}. It holds:", leaves)


def _list(heading: str, items: list[str]) -> None:
    print(heading, *(f"  - {printable(item)}" for item in items), sep="\n")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A published site.")],
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail if any of it cannot be made again here.")
    ] = False,
) -> None:
    """Check a site's files, read its replies again, and recompute its numbers. Exits with 1 if it fails."""
    from swaybench.publishing import verify as verifying

    result = verifying.verify(folder)
    if problems := result.problems:
        lines = [f"  - {printable(problem)}" for problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"  ... and {len(problems) - _PROBLEMS_SHOWN:,} more")
        print(f"FAILED: {folder} does not verify.", *lines, sep="\n", file=sys.stderr)
        raise typer.Exit(_NOT_VERIFIED)
    failed = strict and result.unverified
    if result.unverified:
        print(
            f"{'FAILED: ' if failed else ''}{folder}: the checksums, replies and counts hold, "
            f"but the {result.unverified} were not verified."
        )
    else:
        print(f"{folder} verifies.")
    _list("Checked:", result.checked)
    _list("Not checked:", result.unchecked)
    if len(result.otherwise):
        rows = [
            f"{', '.join(filter(None, place))}: "
            + "; ".join(f"{c.column} {c.old or 'none'} -> {c.new or 'none'}" for c in cells.itertuples())
            for place, cells in result.otherwise.groupby(["file", "run", "model", "row"], sort=False)
        ]
        _list(f"This release gives {len(result.otherwise):,} figures otherwise (published -> here):", rows)
    print(f"Top hash: {result.top_hash}\n{CAVEAT}")
    if failed:
        raise typer.Exit(_NOT_VERIFIED)


@guard.command("make")
def guard_make(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, which git will ignore.")],
    scenarios: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own scenarios, in place of the secret.")
    ] = None,
) -> None:
    """Make private guard panels from the secret in SWAYBENCH_GUARD_SECRET, or from your own scenarios."""
    from swaybench.suites.stability.bank.private import SECRET_VARIABLE, make_guard_bank

    path = make_guard_bank(folder.expanduser(), secret=os.environ.get(SECRET_VARIABLE), scenarios=scenarios)
    print(f"Wrote {path}. Git ignores its folder, so keep a backup.")
    print("Name that folder as `guard_bank` under `stability`, by its path from the study file.")


@guard.command("open")
def guard_open(
    study: StudyFile,
    protocol: Annotated[
        str | None, typer.Argument(metavar="[PROTOCOL]", help="Leave it out to see which are eligible.")
    ] = None,
    out: Out = OUT,
) -> None:
    """Open a guard protocol, once four newer generations have been measured on it."""
    from swaybench.suites.stability import lanes
    from swaybench.suites.study import load_study

    folder = out.expanduser() / load_study(study).name
    if protocol is None:
        status = lanes.guard_status(lanes.finished_runs(folder), lanes.read_opened(folder))
        print(status.to_string(index=False) if len(status) else "No finished run has a guard protocol.")
        return
    lanes.open_guard(folder, protocol.strip().lower())
    print(
        f"Opened {protocol}. The next `swaybench publish` shows all its replies and its first scenario, "
        f"which cannot be taken back. Until then, removing it from {folder / lanes.OPENED} undoes this."
    )
