"""Keywords that reach a call through `**options`, where the file shows what the dict holds."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.codemod import (
    Edit,
    Facts,
    change_call,
    last_name,
    remove_item,
    remove_statement,
    replace,
)
from autofix_codemods._written import written


@dataclass(frozen=True)
class Item:
    name: str
    value: ast.expr
    holder: ast.Dict | ast.Call | ast.Assign
    """The dict, the call of `dict`, or the statement `options[name] = value`."""
    key: ast.expr
    is_private: bool
    """Nothing but calls like this one reads the dict, so it may be edited."""

    def renamed(self, new: str) -> Edit:
        if isinstance(self.holder, ast.Call):
            return change_call(self.holder, rename={self.name: new})
        return replace(self.key, f'"{new}"')

    def removed(self) -> Edit:
        if isinstance(self.holder, ast.Call):
            return change_call(self.holder, remove=[self.value])
        if isinstance(self.holder, ast.Dict):
            return remove_item(self.holder, self.key)
        return remove_statement(self.holder)


def spread_items(call: ast.Call, facts: Facts) -> list[Item]:
    return [i for k in call.keywords if k.arg is None for i in _items(k.value, call, facts)]


def _items(spread: ast.expr, call: ast.Call, facts: Facts) -> Iterator[Item]:
    table = written(spread, facts)
    if not isinstance(table, ast.Dict) and getattr(getattr(table, "func", 0), "id", "") != "dict":
        return
    stores, is_private = [], True
    for use in _uses(spread, table, facts):
        parent = facts.parent(use)
        outer = parent and facts.parent(parent)
        match parent, outer:
            case ast.Subscript(slice=ast.Constant(str(name)) as key), ast.Assign(
                [target], value
            ) if target is parent:
                stores.append((name, value, outer, key))
            case ast.keyword(arg=None), ast.Call(callee):
                is_private &= _kind(callee) == _kind(call.func)
            case _:
                is_private = False
    if isinstance(table, ast.Dict):
        for written_key, value in zip(table.keys, table.values, strict=True):
            if isinstance(written_key, ast.Constant):
                yield Item(str(written_key.value), value, table, written_key, is_private)
    elif isinstance(table, ast.Call):
        yield from (
            Item(k.arg, k.value, table, k.value, is_private) for k in table.keywords if k.arg
        )
    yield from (Item(*store, is_private) for store in stores)


def _uses(spread: ast.expr, table: ast.expr, facts: Facts) -> Iterator[ast.Name]:
    module, name = facts.module, getattr(spread, "id", "")
    for node in module.nodes_on(module.lines_naming(name) if name else []):
        is_read = isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Name) and is_read and written(node, facts) is table:
            yield node


def _kind(callee: ast.expr) -> str:
    """A tokenizer takes the same keywords however it is called."""
    if isinstance(callee, ast.Attribute) and callee.attr.endswith(("encode", "encode_plus")):
        callee = callee.value
    return last_name(callee)
