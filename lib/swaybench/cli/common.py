"""The arguments and exit statuses that commands share."""

from pathlib import Path
from typing import Annotated

import typer

UNFINISHED = 1
BAD_INPUT = 2
DRIFT = 3
WAITING = 4

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's YAML file.")]
Out = Annotated[Path, typer.Option(help="The folder that holds the runs.")]
EarlierRun = Annotated[
    str | None, typer.Option(help="By default this week's unfinished run, else the latest.")
]
NextRun = Annotated[
    str | None,
    typer.Option(help="The same id resumes. By default this week's unfinished run, else a new one."),
]
OUT = Path("outputs")
