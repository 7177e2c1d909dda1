import subprocess
import sys
import zipfile
from hashlib import sha256
from pathlib import Path

import pytest

from swaybench.publishing import checksums


@pytest.fixture
def folder(tmp_path):
    site = tmp_path / "site"
    (site / "tables").mkdir(parents=True)
    (site / "verify.py").write_bytes(Path(checksums.__file__).read_bytes())
    for name in ("index.html", "tables/a.csv", "tables/b.csv"):
        (site / name).write_text(name)
    checksums.write_sums(site)
    return site


def alone(folder):
    """With no installed package in reach."""
    command = [sys.executable, "-I", "-S", "verify.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_script_prints_the_top_hash_and_its_limit(folder):
    (folder / ".git").mkdir()
    (folder / ".git" / "HEAD").write_text("the host's")
    done = alone(folder)
    assert done.returncode == 0
    assert sha256((folder / "SHA256SUMS").read_bytes()).hexdigest() in done.stdout
    assert "prove nothing unless" in done.stdout


def test_the_script_names_each_file_changed_missing_or_added(folder):
    (folder / "index.html").write_text("other")
    (folder / "tables/a.csv").unlink()
    (folder / "tables/.extra").write_text("")
    done = alone(folder)
    assert done.returncode == 1
    assert done.stdout.splitlines()[:3] == [
        "missing: tables/a.csv",
        "changed: index.html",
        "added: tables/.extra",
    ]


def test_nothing_outside_the_folder_is_opened(folder):
    outside = folder.parent / "outside.csv"
    outside.write_text("tables/a.csv")
    (folder / "tables/a.csv").unlink()
    (folder / "tables/a.csv").symlink_to(outside)
    (folder / "loop").symlink_to(folder)
    with (folder / "SHA256SUMS").open("a") as sums:
        sums.write(f"{checksums.sha256(outside)}  ../outside.csv\n")
    assert checksums.faults(folder) == [
        ("missing", "../outside.csv"),
        ("added", "loop"),
        ("changed", "tables/a.csv"),
    ]


@pytest.mark.parametrize("name", ["index.html", "extra.html", "../outside"])
def test_the_zip_must_hold_just_what_the_site_does(folder, name):
    checksums.write_zip(folder)
    assert checksums.faults(folder) == [] and checksums.ZIP not in (folder / checksums.SUMS).read_text()
    with zipfile.ZipFile(folder / checksums.ZIP) as archive:
        entries = {each: archive.read(each) for each in archive.namelist()} | {f"site/{name}": b"INDEX.HTML"}
    with zipfile.ZipFile(folder / checksums.ZIP, "w") as archive:
        for each, content in entries.items():
            archive.writestr(each, content)
    assert checksums.faults(folder) == [("changed", checksums.ZIP)]
    (folder / checksums.ZIP).write_text("no archive")
    assert checksums.faults(folder) == [("changed", checksums.ZIP)]


@pytest.mark.parametrize("text", ["", "not a checksum\n"])
def test_a_damaged_list_fails(folder, text):
    (folder / "SHA256SUMS").write_text(text)
    assert checksums.faults(folder) == [("changed", "SHA256SUMS")]
