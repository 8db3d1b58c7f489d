"""`try` statements and probes that choose between an old and a new spelling."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.semantic.installation import Installation
from autofix.semantic.module import Import, Module
from autofix.semantic.names import Library, Names
from autofix.semantic.scopes import STAR, bound_by, lookup, statements
from autofix.semantic.target import Target

_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_MISSING_NAME = _IMPORT_ERRORS | {"AttributeError", "NameError"}
_FOR_COMPLAINING = frozenset({"sys", "warnings", "warn", "logging", "traceback"})
_ANY_ERROR = frozenset({"Exception", "BaseException"})
# A longer body is the program itself, with its errors logged or swallowed.
_MOST_STATEMENTS_TRIED = 4


def succeeds(names: Names, module: Module, attempt: ast.Try, on: Installation) -> bool | None:
    """Whether the body gets through without an error that a handler is there for."""
    work = [s for s in attempt.body if not isinstance(s, Import)]
    if len(work) > _MOST_STATEMENTS_TRIED or not all(map(_is_simple, work)):
        return None
    used = [name for statement in attempt.body for name in names_read(names, module, statement)]
    present = [on.has(name) if name else None for name in used]
    if False in present:
        return False
    if not used or None in present:
        return None
    calls = [node for s in work for node in ast.walk(s) if isinstance(node, ast.Call)]
    if all(_only_names(names, module, statement) for statement in work):
        return True
    if not on.trusting:
        return None
    caught = {error for handler in attempt.handlers for error in caught_by(handler)}
    if caught <= _IMPORT_ERRORS and len(work) < len(attempt.body):
        return True
    fallback = [name for h in attempt.handlers for name in names_read(names, module, h) if name]
    if any(name and _is_successor(name, on.target) for name in used):
        only_old = not any(_is_successor(name, on.target) for name in fallback)
        return True if caught <= _MISSING_NAME | {"TypeError"} or only_old else None
    if caught <= {"TypeError", "AttributeError"} and len(calls) == 1:
        callee = names.library_name(module, calls[0].func)
        return (bool(callee) and (callee in fallback or caught == {"AttributeError"})) or None
    return None


def has_fallback(
    names: Names, module: Module, attempt: ast.Try, node: ast.AST, target: Target
) -> bool:
    """Whether a handler does the job of `node`, which is in the body, when that fails."""
    statement = module.statement(node)
    if isinstance(statement, Import):
        handler = _handler(attempt, _IMPORT_ERRORS)
        return handler is not None and _replaces_import(module, attempt, handler, statement, node)
    work = [s for s in statements(attempt.body) if not isinstance(s, Import)]
    if len(work) > _MOST_STATEMENTS_TRIED:
        return False
    errors = _errors_of(names, module, node, target)
    handler = _handler(attempt, errors) if errors else None
    if handler is None:
        return False
    is_specific = bool(caught_by(handler) & errors - {"RuntimeError", "ValueError"})
    if is_specific and isinstance(work[-1], ast.Expr | ast.Return):
        return True
    if is_specific or all(_only_names(names, module, statement) for statement in work):
        return _same_job(attempt.body, handler.body) or isinstance(work[-1], ast.Expr)
    # `except: value = 0` handles bad data. Only another spelling makes a broad handler a fallback.
    tried = set(names_read(names, module, statement))
    return _same_job(attempt.body, handler.body) and any(
        name and (_is_successor(name, target) or (name in tried and isinstance(node, ast.Call)))
        for name in names_read(names, module, handler)
    )


def stands_in(names: Names, module: Module, probe: ast.AST, node: ast.AST, target: Target) -> bool:
    """Whether `node` reads a removed name of the module in which `probe` looks for another."""
    match probe:
        case ast.Call(ast.Name("hasattr" | "getattr"), [owner, ast.Constant(str(word)), *_]):
            home = names.library_name(module, owner)
            return bool(home) and any(
                name and name.rpartition(".")[0] == home and target.removed_in(name)
                for name in names_read(names, module, node)
                if name != f"{home}.{word}"
            )
    return False


def _errors_of(names: Names, module: Module, node: ast.AST, target: Target) -> frozenset[str]:
    if isinstance(node, ast.Name):
        return frozenset({"NameError"})
    if isinstance(node, ast.Attribute):
        return frozenset({"AttributeError"})
    if not isinstance(node, ast.Call):
        return frozenset()
    if target.removed_in(names.library_name(module, node.func) or ""):
        return frozenset({"AttributeError"})
    return frozenset({"AttributeError", "TypeError", "RuntimeError", "ValueError"})


def _handler(attempt: ast.Try, errors: frozenset[str]) -> ast.ExceptHandler | None:
    """The clause that catches one of the errors and carries on."""
    for handler in attempt.handlers:
        if caught_by(handler) & (errors | _ANY_ERROR):
            last = handler.body[-1]
            exits = isinstance(last, ast.Expr) and "exit(" in ast.unparse(last)
            return None if exits or isinstance(last, ast.Raise) else handler
    return None


def _replaces_import(
    module: Module, attempt: ast.Try, handler: ast.ExceptHandler, statement: Import, node: ast.AST
) -> bool:
    offered = bound_by(handler.body)
    if STAR in offered or isinstance(handler.body[-1], ast.Return):
        return True
    if any(
        b[0].alias or isinstance(b[0].node, ast.FunctionDef)
        for name, b in offered.items()
        if name not in _FOR_COMPLAINING
    ):
        return True
    tried = set(statements(attempt.body))
    for alias in [node] if isinstance(node, ast.alias) else statement.names:
        name = alias.asname or alias.name.partition(".")[0]
        if name not in offered and all(b.node in tried for b in lookup(module, name, attempt)[1]):
            # A flag that both sides set lets the rest of the file do without the name.
            return bool(offered.keys() & bound_by([*attempt.body, *attempt.orelse]).keys())
    return True


def _same_job(body: list[ast.stmt], handler: list[ast.stmt]) -> bool:
    return bool(_results(body) & _results(handler))


def _results(body: list[ast.stmt]) -> set[str]:
    found = set(bound_by(body))
    for statement in statements(body):
        if isinstance(statement, ast.Assign):
            found |= {ast.unparse(target) for target in statement.targets}
        elif isinstance(statement, ast.Return | ast.Expr):
            found.add(f"<{type(statement).__name__}>")
    return found


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    if handler.type is None:
        return {"BaseException"}
    types = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in types}


def _is_simple(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return len(statement.body) == 1 and not statement.orelse and _is_simple(statement.body[0])
    return isinstance(statement, ast.Assign | ast.Expr | ast.Return | ast.Pass | ast.FunctionDef)


def _only_names(names: Names, module: Module, statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    return (
        (value is None and not isinstance(statement, ast.If))
        or isinstance(value, ast.Constant | ast.Name | ast.Lambda)
        or bool(value and names.library_name(module, value))
    )


def _is_successor(name: str, target: Target) -> bool:
    parts = name.split(".")
    releases = (target.added_in(".".join(parts[:end])) for end in range(2, len(parts) + 1))
    return any(release not in (None, "torch 1.0", "torch 1.1", "torch 1.2") for release in releases)


def names_read(names: Names, module: Module, node: ast.AST) -> Iterator[str | None]:
    """The library names that code reads. None stands for an import of something else."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            is_library = isinstance(names.imported(module, node, alias), Library)
            yield alias.name if is_library else None
    elif isinstance(node, ast.ImportFrom):
        origin = names.origin(module, node)
        for alias in node.names:
            yield f"{origin.name}.{alias.name}" if isinstance(origin, Library) else None
    elif isinstance(node, ast.Attribute | ast.Name) and (name := names.library_name(module, node)):
        is_builtin = name.startswith("builtins.") and names.is_builtin(name)
        if isinstance(node.ctx, ast.Load) and not is_builtin:
            yield name
    elif not isinstance(node, ast.FunctionDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from names_read(names, module, child)
