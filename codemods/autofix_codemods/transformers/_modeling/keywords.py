"""The keywords that a call passes, also through a dict that is spread with `**`."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from autofix.codemod import Edit, Facts, Site, change_call, function_around, replace
from autofix_codemods.transformers._modeling import calls


class Passed(NamedTuple):
    key: Site
    """A keyword, or a string that is a key."""
    value: Site


def passed(call: Site, names: Collection[str], facts: Facts) -> dict[str, list[Passed]]:
    assert isinstance(call.node, ast.Call)
    entries = list(_entries(call))
    for table in calls.spread_tables(call, facts):
        is_table = isinstance(table.node, ast.Dict) or table.text.startswith("dict(")
        entries += _entries(table) if is_table else ()
    for keyword in call.node.keywords:
        if keyword.arg is None and isinstance(keyword.value, ast.Name):
            entries += _added_later(call.at(keyword.value))
    found: dict[str, list[Passed]] = {}
    for entry in entries:
        name = getattr(entry.key.node, "arg", None) or getattr(entry.key.node, "value", None)
        if isinstance(name, str) and name in names:
            found.setdefault(name, []).append(entry)
    return found


def _entries(site: Site) -> Iterator[Passed]:
    match site.node:
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            yield from (
                Passed(site.at(k), site.at(v)) for k, v in pairs if isinstance(k, ast.Constant)
            )
        case ast.Call(keywords=keywords):
            yield from (Passed(site.at(k), site.at(k.value)) for k in keywords if k.arg)


def _added_later(table: Site) -> Iterator[Passed]:
    module, name = table.module, ast.unparse(table.node)
    for node in module.nodes_on(module.lines_naming(name), function_around(table)):
        match node:
            case ast.Assign([ast.Subscript(ast.Name(id), ast.Constant() as key)], value) if (
                id == name
            ):
                yield Passed(table.at(key), table.at(value))
            case ast.Call(ast.Attribute(ast.Name(id), "update"), args) if id == name:
                for each in (node, *args):
                    yield from _entries(table.at(each))


def renamed(entries: list[Passed], old: str, new: str) -> list[Edit]:
    """Empty if the key is also looked up somewhere, as that may be in the same table."""
    edits = []
    for key, _ in entries:
        module, holder = key.module, key.module.parent(key.node)
        is_direct = isinstance(holder, ast.Call) and not ast.unparse(holder.func).endswith(
            ("dict", ".update")
        )
        known = {each.key.node for each in entries}
        others = (n for n in module.nodes_on(module.lines_naming(old)) if n not in known)
        strings = [n for n in others if isinstance(n, ast.Constant) and n.value == old]
        if not is_direct and any(not isinstance(module.parent(n), ast.Dict) for n in strings):
            return []
        if isinstance(key.node, ast.expr):
            edits.append(replace(key.node, key.text.replace(old, new)).inside(module))
        elif isinstance(holder, ast.Call):
            edits.append(change_call(holder, rename={old: new}).inside(module))
    return edits
