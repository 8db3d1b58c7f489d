"""Writes the `__init__` that `dataclass` gives one of a release's classes."""

from __future__ import annotations

import ast

from autofix.releases.definitions import Place, Reader
from autofix.releases.module_text import dotted_name


def dataclass_init(reader: Reader, cls: Place) -> ast.FunctionDef | None:
    """Returns None unless the class and all its ancestors are plain dataclasses."""
    fields: dict[str, str] = {}
    for owner in reversed(reader.ancestry(cls)):
        if owner.dotted == "builtins.object":
            continue
        if not (isinstance(node := owner.node, ast.ClassDef) and _is_plain(node)):
            return None
        for each in node.body:
            match each:
                case ast.AnnAssign(ast.Name(name), kind, value):
                    if "KW_ONLY" in ast.unparse(kind) or (default := _default(value)) is None:
                        return None
                    fields |= {} if "ClassVar" in ast.unparse(kind) else {name: default}
                case ast.FunctionDef("__init__" | "__new__"):
                    return None
    listed = "".join(f", {name}{default}" for name, default in fields.items())
    body = "; ".join(f"self.{name} = {name}" for name in fields) or "pass"
    try:
        made = ast.parse(f"def __init__(self{listed}): {body}").body[0]
    except SyntaxError:
        return None
    return made if isinstance(made, ast.FunctionDef) else None


def _is_plain(cls: ast.ClassDef) -> bool:
    match cls.decorator_list:
        case [ast.Call(callee, [], keywords)]:
            is_usual = all(each.arg not in ("init", "kw_only", None) for each in keywords)
        case [callee]:
            is_usual = True
        case _:
            return False
    return is_usual and dotted_name(callee) in ("dataclass", "dataclasses.dataclass")


def _default(value: ast.expr | None) -> str | None:
    """What follows a field's name in the signature. None if the field is not an ordinary one."""
    if not (isinstance(value, ast.Call) and dotted_name(value.func).endswith("field")):
        return f"={ast.unparse(value)}" if value else ""
    given = {each.arg: each.value for each in value.keywords}
    if not given.keys().isdisjoint(("init", "kw_only", None)):
        return None
    return "=..." if "default_factory" in given else _default(given.get("default"))
