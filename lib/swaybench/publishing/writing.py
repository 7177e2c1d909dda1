"""All of a site that follows from its data. Publishing and verifying both call it."""

import platform
import zlib
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from matplotlib import ft2font

from swaybench.core.files import write_text
from swaybench.publishing import citation
from swaybench.publishing.archive import Archive
from swaybench.publishing.dictionary import data_dictionary
from swaybench.publishing.downloads import download_tables, write_tables
from swaybench.publishing.pages.site import write_pages
from swaybench.publishing.promises import DICTIONARY


def made_with() -> str:
    return f"swaybench {version('swaybench')}"


def drawn_with() -> str:
    """All that is known to change a picture's bytes."""
    libraries = [f"{name} {version(name)}" for name in ("matplotlib", "pillow", "numpy")]
    built = [f"FreeType {ft2font.__freetype_version__}", f"zlib {zlib.ZLIB_RUNTIME_VERSION}"]
    return ", ".join([*libraries, *built, f"{platform.system()} {platform.machine()}"])


def write_site(archive: Archive, folder: Path) -> None:
    tables = download_tables(archive)
    dictionary = data_dictionary(archive, tables)
    write_tables(tables | {DICTIONARY: dictionary}, folder)
    write_text(folder / "CITATION.cff", citation.cff(archive))
    write_text(folder / "citation.bib", citation.bibtex(archive))
    write_text(folder / "LICENSE", citation.licence(archive))
    write_text(folder / "verify.py", files(__package__).joinpath("checksums.py").read_text(encoding="utf-8"))
    write_pages(archive, tables, dictionary, folder)
