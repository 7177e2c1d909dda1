"""Commands that work on question banks."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
review = typer.Typer(help="Have a bilingual colleague review the translations.", no_args_is_help=True)
app.add_typer(review, name="review")

Sheet = Annotated[Path, typer.Argument(help="An .xlsx or .csv file.")]


@review.command("export")
def review_export(
    sheet: Sheet,
    bank: Annotated[Path | None, typer.Option(metavar="DIR", help="By default the bundled bank.")] = None,
) -> None:
    """Write the language bank as a sheet, with the languages side by side."""
    from swaybench.suites.languages.review import export_review

    export_review(sheet, bank)
    print(f"Wrote {sheet}. When it comes back: swaybench review import SHEET --to DIR")


@review.command("import")
def review_import(
    sheet: Sheet, to: Annotated[Path, typer.Option(metavar="DIR", help="The folder of your language bank.")]
) -> None:
    """Read corrections and review status back into a bank."""
    from swaybench.suites.languages.review import import_review

    print(import_review(sheet, to))
