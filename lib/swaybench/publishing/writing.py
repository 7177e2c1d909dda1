"""All of a site that follows from its data. Publishing and verifying both call it."""

import platform
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from matplotlib import ft2font

from swaybench.core.files import write_text
from swaybench.core.tables import write_csv
from swaybench.publishing import citation
from swaybench.publishing.archive import Archive
from swaybench.publishing.downloads import CORRECTIONS, DICTIONARY, data_dictionary
from swaybench.publishing.pages import write_pages
from swaybench.suites.suite import Tables


def drawn_with() -> str:
    """All that is known to change a picture's bytes."""
    libraries = [f"{name} {version(name)}" for name in ("matplotlib", "seaborn", "numpy")]
    built = [f"FreeType {ft2font.__freetype_version__}", f"{platform.system()} {platform.machine()}"]
    return ", ".join([*libraries, *built])


def write_site(archive: Archive, results: Tables, folder: Path) -> None:
    """`results` are the archive's `download_tables`."""
    tables = results | ({CORRECTIONS: archive.corrections} if len(archive.corrections) else {})
    dictionary = data_dictionary(archive, tables)
    for name, table in (tables | {DICTIONARY: dictionary}).items():
        write_csv(table, folder / name)
    write_text(folder / "CITATION.cff", citation.cff(archive))
    write_text(folder / "citation.bib", citation.bibtex(archive))
    write_text(folder / "LICENSE", citation.licence(archive))
    write_text(folder / "verify.py", files(__package__).joinpath("checksums.py").read_text(encoding="utf-8"))
    write_pages(archive, tables, dictionary, folder)
