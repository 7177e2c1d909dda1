"""What a user's function is made of, so that an edit to it is seen, and the edited file is what answers."""

import ast
import dis
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date
from enum import Enum
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source, find_spec
from inspect import isroutine
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from pydantic import BaseModel

from swaybench.core.files import digest

_PLAIN = (str, bytes, Number, Enum, PurePath, date, re.Pattern, type(None), type(...))
_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))
_MAX_DEPTH = 40


def _is_own(value: Any) -> bool:
    """Whether a module, class or function is the user's, and not a library's."""
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    installed = file.startswith(_LIBRARIES) or "site-packages" in file
    return name == "__main__" or not (installed or name in sys.builtin_module_names)


class _Walk:
    """Lists what a callable in memory is made of: its code, its arguments, and the constants that it reads.

    Lists, dicts and names that it assigns to are taken for its state, such as a cache or a counter, unless
    they are given as a `partial`'s arguments.
    """

    def __init__(self, root: Any) -> None:
        self.facts: list[tuple[tuple[str, ...], str]] = []  # each with the names that lead to it
        self.assigned: set[str] = set()
        self._root, self._seen = root, dict[tuple[int, bool], Any]()

    def add(self, value: Any, path: tuple[str, ...] = (), given: bool = False) -> None:
        with suppress(Exception):  # a proxy may raise at any touch
            if isinstance(value, _PLAIN):
                self.facts.append((path, repr(value)))
            elif len(path) < _MAX_DEPTH and (
                isinstance(value, tuple) or (id(value), given) not in self._seen
            ):
                self._seen[id(value), given] = value
                named = value if isinstance(value, type) or isroutine(value) else type(value)
                self.facts.append((path, getattr(named, "__qualname__", "")))
                for name, part, part_given in self._parts(value, given):
                    self.add(part, (*path, name), part_given)

    def _parts(self, value: Any, given: bool) -> Iterator[tuple[str, Any, bool]]:
        if isinstance(value, partial):
            self._root = value.func if value is self._root else self._root
            yield from [("", value.func, False), ("", value.args, True), ("", value.keywords, True)]
        elif isinstance(value, MethodType):
            yield from [("", value.__func__, False), ("", value.__self__, False)]
        elif isinstance(value, staticmethod | classmethod | property):
            yield "", value.fget if isinstance(value, property) else value.__func__, False
        elif isinstance(value, FunctionType) and (_is_own(value) or value is self._root):
            yield from ((name, part, False) for name, part in self._read_by(value))
        elif isinstance(value, tuple) or (given and isinstance(value, list)):
            yield from (("", each, given) for each in value)
        elif isinstance(value, frozenset) or (given and isinstance(value, set)):
            yield from (("", each, given) for each in sorted(value, key=repr))
        elif given and isinstance(value, Mapping):
            yield from (("", each, given) for each in value.items())
        elif given and hasattr(type(value), "__array__"):
            import joblib  # which is slow to import

            yield "", joblib.hash(value), given
        elif isinstance(value, type):
            for each in filter(_is_own, value.__mro__):
                named = vars(each).items()
                yield from ((name, part, False) for name, part in named if callable(part) or name[0] != "_")
        elif not isinstance(value, ModuleType) and (given or _is_own(type(value))):
            whole = given and (is_dataclass(value) or isinstance(value, BaseModel))
            yield "", type(value), False
            yield from ((name, part, whole) for name, part in getattr(value, "__dict__", {}).items())
        if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
            yield "", wrapped, False

    def _read_by(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        codes, names = [function.__code__], list[str]()
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
            names += code.co_names
            constants = tuple(each for each in code.co_consts if not isinstance(each, CodeType))
            yield "", (code.co_code, code.co_names, constants)
            if code.co_name not in ("__init__", "__post_init__"):
                stores = [step for step in dis.get_instructions(code) if step.opname.startswith("STORE_")]
                self.assigned |= {
                    step.argval
                    for step in stores
                    if step.opname in ("STORE_GLOBAL", "STORE_ATTR") or step.argval in code.co_freevars
                }
        yield "", (function.__defaults__, *(function.__kwdefaults__ or {}).values())
        read = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the name has no value yet
                read[name] = cell.cell_contents
        for name, value in read.items():
            yield name, value
            if isinstance(value, ModuleType) and _is_own(value):
                yield from ((each, vars(value)[each]) for each in names if each in vars(value))


def callable_sha256(function: Any) -> str:
    walk = _Walk(function)
    walk.add(function)
    return digest([fact for path, fact in walk.facts if walk.assigned.isdisjoint(path)])


class Source(NamedTuple):
    path: Path
    sha256: str  # of its statements, so that a comment is no edit


_imported: dict[str, Source] = {}  # by module, as `import_afresh` found it
_searched: list[Path] = []  # the folders that were put first in `sys.path`


def _forget(names: Mapping[str, Source]) -> None:
    """Python trusts a compiled file whose source has the same size and second, so that goes too."""
    for name, source in list(names.items()):
        _imported.pop(name, None)
        sys.modules.pop(name, None)
        with suppress(OSError):
            Path(cache_from_source(str(source.path))).unlink()


def _search_first(folder: Path) -> None:
    """This study's folder and the working folder, in place of an earlier study's."""
    folders = [folder.resolve(), Path.cwd()]
    for place in _searched:
        with suppress(ValueError):
            sys.path.remove(str(place))
    if _searched != folders:
        _forget(_imported)
    _searched[:] = folders
    sys.path[:0] = map(str, folders)
    invalidate_caches()


def _file_of(name: str, roots: list[Path]) -> Path | None:
    stems = (root.joinpath(*name.split(".")) for root in roots)
    files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)


def _imports(tree: ast.AST, package: list[str]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            yield from (".".join(filter(None, [*start, node.module, alias.name])) for alias in node.names)


def sources(module: str, folder: Path) -> dict[str, Source]:
    """A module's file, and those that it imports from its own package or these folders. None is run."""
    _search_first(folder)
    top, home = module.partition(".")[0], []
    if not _file_of(top, _searched) and (spec := find_spec(top)):
        home = [Path(place).parent for place in spec.submodule_search_locations or [spec.origin or ""]]
    found, names = dict[str, Source](), [module]
    for name in names:
        parent, first = name.rpartition(".")[0], name.partition(".")[0]
        names += [parent] if parent else []
        roots = _searched + home * (first == top)
        if name in found or first == __name__.partition(".")[0] or not (path := _file_of(name, roots)):
            continue
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):  # importing it will say so
            tree = ast.Module([], [])
        found[name] = Source(path, digest(ast.unparse(tree)))
        names += _imports(tree, (name if path.stem == "__init__" else parent).split("."))
    return found


def import_afresh(module: str, folder: Path) -> ModuleType:
    """The module as its files stand, whatever this process imported under its name before."""
    files = sources(module, folder)
    if any(_imported.get(name, source) != source for name, source in files.items()):
        _forget(_imported)
    _forget({name: source for name, source in files.items() if name not in _imported})
    _imported.update(files)
    return import_module(module)
