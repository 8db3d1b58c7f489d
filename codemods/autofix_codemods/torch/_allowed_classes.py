"""Writes the `safe_globals` block that lets `torch.load` make the classes of a checkpoint."""

from __future__ import annotations

import ast
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from autofix.codemod import (
    Answer,
    Code,
    Definition,
    Facts,
    Fix,
    Library,
    Operand,
    Site,
    Symbol,
    code,
    definition_in,
    function_around,
    insert_before,
    last_name,
    proven,
    put_under,
    replace,
)
from autofix.codemod.checkpoints import NUMPY, import_name, is_importable, module_in_scope

REASON = "only the classes that the project saves are allowed, and `weights_only` stays on"
SIMPLE = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return
PATH = Library("pathlib.Path")
MOST_IN_LINE, LONGEST_LINE = 3, 88


def allowing(classes: Collection[Site | Library], load: ast.Call, facts: Facts) -> Fix | None:
    """None where a class cannot be named here, or where the load cannot go into a block."""
    statement = facts.module.statement(load)
    around = [up for up in facts.ancestors(load) if isinstance(up, ast.Lambda | ast.GeneratorExp)]
    if around or not isinstance(statement, SIMPLE):
        return None
    if known := _list_around(statement, facts):
        statement = facts.module.statement(known)
    own = [cls for cls in classes if isinstance(cls, Site)]
    others = [cls.name for cls in classes if isinstance(cls, Library) and cls not in (NUMPY, PATH)]
    is_long = len(own) + len(others) > MOST_IN_LINE
    named = [cls for cls in own if _is_in_scope(cls, load, facts)]
    # The same function serves every file only if it lists all that can be imported.
    named = [cls for cls in named if not (is_long and import_name(cls, facts))]
    imported = {cls: import_name(cls, facts) or "" for cls in own if cls not in named}
    if not all(imported.values()):
        return None
    items: list[Operand] = [*map(name_of, named)]
    for cls in [] if is_long else list(imported):
        if module := module_in_scope(cls, load, facts):
            items.append(f"{module}.{name_of(cls)}")
            del imported[cls]
    lists, edits = [], []
    uses = (each for cls in imported for each in facts.occurrences(name_of(cls)))
    if is_long or not all(isinstance(each, ast.Attribute) for each in uses):
        if imported or others:
            lists.append(
                _listing(name_of(next(iter(classes))).rpartition(".")[2], imported, others)
            )
    else:
        items += [*map(name_of, imported), *map(Symbol, others)]
        edits += [
            insert_before(statement, Code(f"from {module} import {', '.join(names)}"))
            for module, names in _by_module(imported).items()
        ]
    if PATH in classes:
        items.append(code("builtins.type($path())", path=Symbol(PATH.name)))
    if NUMPY in classes:
        file = Path(__file__).with_name("restored") / "checkpoints.py"
        lists.append(definition_in(file, "_numpy_types"))
    requires: dict[str, Answer] = {
        f"`{module}` can be imported here": proven(is_importable(cls, module, facts))
        for cls, module in imported.items()
    }
    if known:
        edits.append(replace(known, _extended(known, items, lists)))
    else:
        manager = code("torch.serialization.safe_globals($classes)", classes=_joined(items, lists))
        edits.append(put_under([statement], manager))
    return Fix(REASON, edits, requires, either_way=True, needs="torch 2.6")


def name_of(cls: Site | Library) -> str:
    return cls.name if isinstance(cls, Library) else str(vars(cls.node)["name"])


def _is_in_scope(cls: Site, load: ast.Call, facts: Facts) -> bool:
    """Whether the class's name stands for it at the load."""
    named = (n for n in facts.occurrences(name_of(cls)) if isinstance(n, ast.alias | ast.ClassDef))
    statements = (n if isinstance(n, ast.ClassDef) else facts.module.statement(n) for n in named)
    return facts.names.name(facts.module, name_of(cls), load) == cls and any(
        facts.parent(each) is facts.module.tree
        and (each.lineno < load.lineno or function_around(facts.site(load)))
        for each in statements
    )


def _by_module(imported: dict[Site, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for cls, module in imported.items():
        names.setdefault(module, []).append(name_of(cls))
    return names


def _listing(subject: str, imported: dict[Site, str], others: list[str]) -> Definition:
    """The function imports the project's classes only when it is called, as `pickle` did."""
    letters = (f"_{b}" if a.islower() and b.isupper() else b for a, b in pairwise(f" {subject}"))
    name = f"_{''.join(letters).lower().lstrip('_')}_classes"
    lines = [f"def {name}():", f'    """The classes that a saved {subject} is made of."""']
    for module, names in _by_module(imported).items():
        if len(line := f"    from {module} import {', '.join(names)}") <= LONGEST_LINE:
            lines.append(line)
        else:
            lines += [f"    from {module} import (", *(f"        {n}," for n in names), "    )"]
    lines += [""] * bool(imported)
    items = [*map(name_of, imported), *sorted(others)]
    if len(line := f"    return [{', '.join(items)}]") <= LONGEST_LINE:
        lines.append(line)
    else:
        lines += ["    return [", *(f"        {each}," for each in items), "    ]"]
    return Definition(name, "\n".join(lines), sorted({each.partition(".")[0] for each in others}))


def _list_around(statement: ast.stmt, facts: Facts) -> ast.expr | None:
    """The classes that are allowed already, by the block that holds a statement."""
    match facts.parent(statement):
        case ast.With([ast.withitem(ast.Call(callee, [classes]))]):
            return classes if last_name(callee) == "safe_globals" else None
    return None


def _extended(known: ast.expr, items: list[Operand], lists: list[Definition]) -> Code:
    if isinstance(known, ast.List):
        return _joined([*known.elts, *items], lists)
    return Code("[*$known, *$new]", known=known, new=_joined(items, lists))


def _joined(items: list[Operand], lists: list[Definition]) -> Code:
    """The code for one list, of the items and of what the functions return."""
    operands = {f"part{number}": each for number, each in enumerate([*items, *lists])}
    holes = [f"${name}" for name in operands]
    parts = [f"[{', '.join(holes[: len(items)])}]"] * bool(items)
    return Code(" + ".join([*parts, *(f"{hole}()" for hole in holes[len(items) :])]), **operands)
