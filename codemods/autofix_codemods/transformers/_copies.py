"""Which of the library's modules the relative imports of a copied file meant."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator

from autofix.codemod import Facts, ProjectModule

from . import _table as table

_COPYRIGHT = r"(?im)^#.*(copyright|©).*hugging ?face"
_SUBPACKAGES = ("generation", "utils", "pipelines", "data", "integrations")


def lost_imports(facts: Facts, hallmarks: Collection[str]) -> Iterator[tuple[ast.ImportFrom, str]]:
    module = facts.module
    lost = [
        node
        for node in module.nodes_on(module.lines_holding(["from ."]))
        if isinstance(node, ast.ImportFrom) and node.level and _leads_nowhere(node, facts)
    ]
    if not lost:
        return
    homes = sorted(_homes(lost, facts), key=lambda home: -sum(bool(_meant(s, home)) for s in lost))
    meant = {
        s: name for s in lost if (name := next(filter(None, (_meant(s, h) for h in homes)), None))
    }
    names = {alias.name for statement in meant for alias in statement.names}
    if not names.isdisjoint(hallmarks) or re.search(_COPYRIGHT, module.source.text):
        yield from meant.items()


def _leads_nowhere(statement: ast.ImportFrom, facts: Facts) -> bool:
    """A folder or file of the project may have the same name by chance, as `utils` often has."""
    origin = facts.names.origin(facts.module, statement)
    if not isinstance(origin, ProjectModule):
        return True
    found = facts.names.module_of(origin)
    if found is None and origin.path.suffix == ".py":
        return False
    if found and (b"import *" in found.source.data or b"__getattr__" in found.words):
        return False
    return not any(
        alias.name == "*"
        or facts.project.submodule(origin.path, alias.name)
        or (found and alias.name.encode() in found.words)
        for alias in statement.names
    )


def _homes(lost: list[ast.ImportFrom], facts: Facts) -> list[str]:
    """The packages that the file may have come from. Of two that fit as well, the first counts."""
    stems = [s.module for s in lost if s.module and s.level == 1] + [facts.module.path.stem]
    families = [found.rpartition(".")[0] for s in stems if (found := table.family_module(s))]
    others = [*_SUBPACKAGES, "models._", "models.deprecated._"]
    return [*dict.fromkeys(families), table.PACKAGE, *(f"{table.PACKAGE}.{o}" for o in others)]


def _meant(statement: ast.ImportFrom, home: str) -> str | None:
    parts = home.split(".")
    if statement.level > len(parts):
        return None
    name = ".".join(filter(None, [*parts[: len(parts) + 1 - statement.level], statement.module]))
    # `from . import x` in a model's folder is as likely to mean a file that was never copied.
    is_vague = not statement.module and statement.level == 1
    return name if table.entry(name) and not is_vague else None
