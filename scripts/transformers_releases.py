"""Reads which names each module of a transformers release offers, without importing it.

The table needs a hundred releases and their private names too, so this reads only the top level
of each file, where `release_api` has griffe read all of it.
"""

from __future__ import annotations

import ast
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PACKAGE = "transformers"
_LEFT_OUT = re.compile(
    r"(^|[._])(tf|flax|keras)([._]|$)|\.(commands|cli|kernels|sagemaker|benchmark\w*|__main__)\b"
    r"|\.(convert_(?!slow)|modular_|dummy_|testing_utils|dependency_versions)"
)
_BODY = re.compile(r"^((?:class|def) \w+).*\n(?:(?:[ \t)\]].*)?\n)*", re.MULTILINE)


@dataclass
class Scope:
    names: dict[str, str] = field(default_factory=dict)
    """Each name with what it was imported from, or with its own full name."""
    stars: list[str] = field(default_factory=list)
    exported: list[str] | None = None


class Release:
    def __init__(self, wheel: Path) -> None:
        self.modules: dict[str, Scope] = {}
        with zipfile.ZipFile(wheel) as archive:
            for path in archive.namelist():
                module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                if path.endswith(".py") and not _LEFT_OUT.search(module):
                    text = archive.read(path).decode()
                    self.modules[module] = _scope(module, path.endswith("__init__.py"), text)
        self._offered: dict[str, dict[str, str]] = {}

    def offered(self, module: str) -> dict[str, str]:
        """The module's names, with those that it takes by star imports."""
        if module not in self._offered:
            scope = self.modules.get(module, Scope())
            found = self._offered[module] = {}
            for origin in scope.stars:
                found.update((name, f"{origin}.{name}") for name in self.starred(origin))
            found.update(scope.names)
        return self._offered[module]

    def starred(self, module: str) -> list[str]:
        listed = self.modules.get(module, Scope()).exported
        return listed or [name for name in self.offered(module) if not name.startswith("_")]

    def has(self, name: str) -> bool:
        module, _, last = name.rpartition(".")
        return name in self.modules or last in self.offered(module)

    def origin(self, name: str) -> str:
        """Where the name is defined, which may be outside the library."""
        seen = set()
        while name not in seen:
            seen.add(name)
            module, _, last = name.rpartition(".")
            name = self.offered(module).get(last, name)
        return name


def _scope(module: str, is_package: bool, text: str) -> Scope:
    scope = Scope()
    for statement in _statements(_parse(text).body, is_lazy="_import_structure" in text):
        if isinstance(statement, ast.ImportFrom):
            parts = module.split(".")
            above = parts[: len(parts) + is_package - statement.level] if statement.level else []
            origin = ".".join(filter(None, [*above, statement.module]))
            for alias in statement.names:
                if alias.name == "*":
                    scope.stars.append(origin)
                else:
                    scope.names.setdefault(alias.asname or alias.name, f"{origin}.{alias.name}")
        elif isinstance(statement, ast.Import):
            for alias in statement.names:
                top = alias.name.partition(".")[0]
                scope.names.setdefault(alias.asname or top, alias.name if alias.asname else top)
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            scope.names[statement.name] = f"{module}.{statement.name}"
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for name in (
                n.id for t in targets for n in getattr(t, "elts", [t]) if hasattr(n, "id")
            ):
                if name != "__all__":
                    scope.names.setdefault(name, f"{module}.{name}")
                elif isinstance(statement.value, ast.List):
                    scope.exported = ast.literal_eval(statement.value)
    return scope


def _parse(text: str) -> ast.Module:
    """Without the bodies of classes and functions, which is ten times as fast."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(_BODY.sub(_stub, text))
        except SyntaxError:
            return ast.parse(text)


def _stub(found: re.Match[str]) -> str:
    if found[0].count('"""') % 2:
        raise SyntaxError("a string in the body has lines that are not indented")
    return f"{found[1]}(): pass\n"


def _statements(body: list[ast.stmt], is_lazy: bool) -> Iterator[ast.stmt]:
    """A lazy package offers what it imports for type checkers, and another module does not."""
    for statement in body:
        if isinstance(statement, ast.If) and "TYPE_CHECKING" in ast.unparse(statement.test):
            yield from _statements(statement.body if is_lazy else statement.orelse, is_lazy)
        elif isinstance(statement, ast.If | ast.Try | ast.With):
            handlers = [s for handler in getattr(statement, "handlers", ()) for s in handler.body]
            inner = [*statement.body, *getattr(statement, "orelse", ()), *handlers]
            yield from _statements(inner, is_lazy)
        else:
            yield statement
