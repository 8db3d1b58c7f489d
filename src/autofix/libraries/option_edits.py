"""Edits to one entry of a dict that a call gets by `**`, wherever that entry is written."""

from __future__ import annotations

import ast

from autofix.rewrite.calls import change_call
from autofix.rewrite.edits import Edit, remove_item, replace
from autofix.rewrite.statements import remove_statement
from autofix.semantic.options import Option


def rename_option(option: Option, new: str) -> Edit:
    key, module = option.key.node, option.key.module
    if isinstance(key, ast.expr):
        quote = option.key.text[-1]
        return replace(key, quote + new + quote).inside(module)
    call = module.parent(key)
    assert isinstance(call, ast.Call)
    return change_call(call, rename={option.name: new}).inside(module)


def remove_option(option: Option) -> Edit:
    key, module = option.key.node, option.key.module
    match module.parent(key), key:
        case ast.Dict() as table, ast.expr() as written:
            return remove_item(table, written).inside(module)
        case ast.Call() as call, ast.keyword(_, value):
            return change_call(call, remove=[value]).inside(module)
    return remove_statement(module.statement(key)).inside(module)
