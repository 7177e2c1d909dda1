"""What is shipped: the wheel, and the notebooks as they are kept."""

import ast
import os
import subprocess
import sys
import zipfile

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder

from support.studies import ROOT, swaybench, write_study
from swaybench.pipeline.stages import STAGES


def test_the_wheel_works_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "installed")}}
    where = subprocess.check_output(
        [sys.executable, "-c", "import swaybench; print(swaybench.__file__)"], **options
    )
    assert b"installed" in where

    assert swaybench("init", "work", **options).returncode == 0
    assert (tmp_path / "work/params/banks/languages/fi.yaml").is_file()
    result = swaybench("run", write_study(tmp_path), "--run-id", "first", **options)
    assert result.returncode == 0, result.stderr
    assert "steady" in (tmp_path / "outputs/pilot/first/report/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_holds_no_output_and_only_small_functions(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell.source))]
    assert not any(isinstance(node, ast.ClassDef) for node in nodes)
    assert all(node.end_lineno - node.lineno < 15 for node in nodes if isinstance(node, ast.FunctionDef))


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.notebook)
def test_a_stage_takes_three_strings(stage):
    cells = nbformat.read(ROOT / f"notebooks/{stage.notebook}.ipynb", as_version=4).cells
    (source,) = (cell.source for cell in cells if "parameters" in cell.metadata.get("tags", []))
    types = {line.targets[0].id: type(line.value.value) for line in ast.parse(source).body}
    assert types == {"study_path": str, "run_id": str, "out": str}
