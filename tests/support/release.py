"""What release 0.1 (commit 518e87d) wrote: its studies, their runs and a site."""

import shutil

from support.studies import ROOT

STUDIES = ROOT / "tests/fixtures/format_1/studies"


def released(folder, *parts):
    """A workspace with the release's studies, and any of its `runs` and `site`."""
    shutil.copytree(STUDIES, folder, ignore=shutil.ignore_patterns("*.tar.xz"), dirs_exist_ok=True)
    for part in parts:
        shutil.unpack_archive(STUDIES / f"{part}.tar.xz", folder, filter="data")
    return folder
