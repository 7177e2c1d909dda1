"""Each package imports only from those before it, and no module imports itself through others."""

import ast
from graphlib import TopologicalSorter

from support.studies import ROOT
from swaybench.measures.registry import MEASURES

LIB = ROOT / "lib"
ORDER = [
    *("core", "stats", "parsing", "inputs", "backends", "runs", "report"),
    *("measures.base", "measures.faults"),
    *(f"measures.{measure.name}" for measure in MEASURES),
    *("measures", "pipeline", "publishing", "exploring", "api", "notebook", "cli", "__main__"),
]
EXEMPT = {"swaybench"}  # the public names
MODULES = {
    ".".join(path.relative_to(LIB).with_suffix("").parts).removesuffix(".__init__"): path
    for path in LIB.rglob("*.py")
}


def imports(module):
    """Those inside functions and those for type checking count too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    return {name for name in found if name.split(".")[0] == "swaybench"} - EXEMPT


GRAPH = {module: imports(module) for module in MODULES.keys() - EXEMPT}


def place(module):
    return next(at for at, name in enumerate(ORDER) if f"{module}.".startswith(f"swaybench.{name}."))


def test_nothing_imports_from_further_down():
    wrong = [
        f"{module} -> {other}"
        for module, others in GRAPH.items()
        for other in others
        if other not in MODULES or place(other) > place(module)
    ]
    assert not wrong


def test_there_is_no_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == GRAPH.keys()


def test_every_measure_has_its_folder_and_notebook():
    folders = {path.parent.name for path in LIB.glob("swaybench/measures/*/measure.py")}
    assert folders == {measure.name for measure in MEASURES}
    assert all((ROOT / f"notebooks/{measure.notebook}.ipynb").is_file() for measure in MEASURES)
