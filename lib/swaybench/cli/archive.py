"""Commands for those who keep and publish an archive."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from swaybench.cli.common import OUT, Out, StudyFile

app = typer.Typer()
guard = typer.Typer(help="Make private guard panels, and open them in time.", no_args_is_help=True)
app.add_typer(guard, name="guard")

_NOT_VERIFIED = 1
_PROBLEMS_SHOWN = 30


@app.command()
def publish(
    study: StudyFile,
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder, or the study's site.")],
    out: Out = OUT,
    with_questions: Annotated[
        bool, typer.Option("--with-questions", help="Also publish your own sheet, and the replies to it.")
    ] = False,
    with_task: Annotated[
        bool, typer.Option("--with-task", help="Also publish your task's prompts, cases and replies.")
    ] = False,
    with_findings: Annotated[
        bool,
        typer.Option(
            "--with-findings",
            help="Publish all that the report finds: your sheet and task, costs, and the choice of model.",
        ),
    ] = False,
) -> None:
    """Write every finished run of a study as a static site."""
    from swaybench.publishing import publish as publishing
    from swaybench.publishing.checksums import CAVEAT

    done = publishing.publish(
        study, to, out, with_questions=with_questions, with_task=with_task, with_findings=with_findings
    )
    for note in done.notes:
        print(note)
    runs = f"run {done.runs[0]}" if len(done.runs) == 1 else f"{len(done.runs)} runs, up to {done.runs[-1]}"
    print(f"Published {runs}: {to / 'index.html'}\nLicence: {done.licence} (set by `citation.licence`)")
    if done.corrections:
        print(
            f"Corrected since release 0.1: {done.corrections:,} figures, listed in {to / 'corrections.csv'}"
        )
    print(f"Top hash: {done.top_hash}\n{CAVEAT}")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A published site.")],
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail if the pages or pictures cannot be made again here.")
    ] = False,
) -> None:
    """Check a site's files, read its replies again, and recompute its numbers. Exits with 1 if it fails."""
    from swaybench.publishing import verify as verifying
    from swaybench.publishing.checksums import CAVEAT, printable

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
            f"{'FAILED: ' if failed else ''}{folder}: the data and tables verify, "
            f"but the {result.unverified} were not verified."
        )
    else:
        print(f"{folder} verifies.")
    for heading, items in (("Checked:", result.checked), ("Not checked:", result.unchecked)):
        print(heading, *(f"  - {printable(item)}" for item in items), sep="\n")
    if len(result.corrections):
        print(f"Corrected by today's reader or rules ({len(result.corrections):,} figures, old -> new):")
        for place, cells in result.corrections.groupby(["file", "run", "model", "row"], sort=False):
            changes = (f"{c.column} {c.old or 'none'} -> {c.new or 'none'}" for c in cells.itertuples())
            print(printable(f"  - {', '.join(filter(None, place))}: {'; '.join(changes)}"))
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
    from swaybench.suites.stability.bank.private import make_guard_bank
    from swaybench.publishing.leaks import SECRET_VARIABLE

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
