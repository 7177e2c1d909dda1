"""Each package imports only from those before it, and no module imports itself through others."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

LIB = Path(__file__).parents[1] / "lib"
LAYERS = [
    *("core", "stats", "answers", "inputs", "backends", "runs", "suites", "analysis", "banks", "show"),
    *("pipeline", "publishing", "api", "notebook", "cli", "__main__"),
]
TOP = "swaybench"  # the public names, each imported on first use
TREES = {
    ".".join(path.relative_to(LIB).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in LIB.rglob("*.py")
}


def imports(module):
    """Those inside functions and those for type checking count too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in TREES else node.module for name in names}
    return {name for name in found if name.startswith(f"{TOP}.")}


GRAPH = {module: imports(module) for module in TREES.keys() - {TOP}}
EDGES = sorted((module, other) for module, others in GRAPH.items() for other in others)


def layer(module):
    return module.split(".")[1]


def test_the_layers_are_the_packages():
    assert set(map(layer, GRAPH)) == set(LAYERS)


def test_all_that_is_imported_is_there():
    assert not [(module, other) for module, other in EDGES if other not in TREES]


def test_nothing_imports_from_a_later_layer():
    assert not [(a, b) for a, b in EDGES if b in TREES and LAYERS.index(layer(b)) > LAYERS.index(layer(a))]


def test_scoring_imports_nothing_that_words_or_draws():
    assert not [(a, b) for a, b in EDGES if layer(a) in ("analysis", "banks") and layer(b) == "show"]


def test_there_is_no_cycle():
    TopologicalSorter(GRAPH).prepare()  # raises CycleError


def test_no_module_is_imported_by_a_string():
    """The one exception beside the public names is the user's own function, which a study names."""
    loaders = {"import_module", "__import__", "resolve_name", "run_module", "spec_from_file_location"}
    loading = {
        module
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if loaders & {getattr(node, "id", None), getattr(node, "attr", None)}
    }
    assert loading == {TOP, "swaybench.backends.code"}
