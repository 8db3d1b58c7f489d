"""Edits to one option, wherever it is written: in a dict, a configuration file or a command."""

from __future__ import annotations

import ast
import json

from autofix.rewrite.calls import change_call
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import Edit, edit, remove_item, replace
from autofix.rewrite.option_files import add_entry, remove_entry, rename_entry, set_entry
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.statements import remove_statement
from autofix.semantic.options import Option, WrittenKey


def rename_option(option: Option, new: str) -> Edit:
    key, module = option.key.node, option.key.module
    if isinstance(key, WrittenKey):
        return rename_entry(key, new).inside(module)
    if isinstance(key, ast.expr):
        return replace(key, repr(new)).inside(module)
    call = module.parent(key)
    assert isinstance(call, ast.Call)
    return change_call(call, rename={option.name: new}).inside(module)


def remove_option(option: Option) -> Edit:
    key, module = option.key.node, option.key.module
    if isinstance(key, WrittenKey):
        return remove_entry(key).inside(module)
    match module.parent(key), key:
        case ast.Dict() as table, ast.expr() as written:
            return remove_item(table, written).inside(module)
        case ast.Call() as call, ast.keyword(_, value):
            return change_call(call, remove=[value]).inside(module)
    return remove_statement(module.statement(key)).inside(module)


def set_option(option: Option, value: str | int, name: str = "") -> Edit:
    """Gives the option a word or a number, and with `name` also another name."""
    return _set(option, value, name or option.name).inside(option.key.module)


def add_option(beside: Option, name: str, value: str | int) -> Edit:
    key, module = beside.key.node, beside.key.module
    if isinstance(key, WrittenKey):
        return add_entry(key, name, value).inside(module)
    return _add(key, name, json.dumps(value)).inside(module)


@edit
def _set(editor: Editor, option: Option, value: str | int, name: str) -> None:
    key, old = option.key.node, option.value.node
    assert isinstance(old, ast.expr)
    edits = [rename_option(option, name)] * (name != option.name)
    if isinstance(key, WrittenKey):
        edits.append(set_entry(key, value))
    elif isinstance(key, ast.keyword) and isinstance(call := editor.module.parent(key), ast.Call):
        edits = [change_call(call, rename={option.name: name}, values={old: json.dumps(value)})]
    else:
        edits.append(replace(old, json.dumps(value)))
    for each in edits:
        each.build(editor)


@edit
def _add(editor: Editor, before: ast.AST, name: str, value: str) -> None:
    match editor.module.parent(before):
        case ast.Call() as call:
            change_call(call, add={name: value}).build(editor)
        case ast.Dict():
            source, start = editor.source, editor.source.span(before)[0]
            line = source.line_of(start)
            opens_line = not source.text[source.line_start(line) : start].strip()
            gap = source.newline + source.indent(line) if opens_line else " "
            editor.splice(start, start, f'"{name}": {value},{gap}')
        case _:
            raise CannotEdit("the option is not written in a dict")
