"""Edits to one option of a JSON or YAML file or a shell command. All other text stays."""

from __future__ import annotations

from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import edit
from autofix.rewrite.splice import CannotEdit
from autofix.semantic.options import WrittenKey
from autofix.source.option_files import spelled

_AFTER_A_NAME = {"json": '": ', "yaml": ": ", "shell": " "}


@edit
def rename_entry(editor: Editor, key: WrittenKey, name: str) -> None:
    editor.splice(*key.entry.key, name)


@edit
def set_entry(editor: Editor, key: WrittenKey, value: object) -> None:
    start, end = key.entry.written
    editor.splice(start, end, " " * (start == end) + spelled(value, key.syntax))


@edit
def remove_entry(editor: Editor, key: WrittenKey) -> None:
    if not key.entry.removal:
        raise CannotEdit("the entry does not stand alone on its line")
    editor.splice(*key.entry.removal, "")


@edit
def add_entry(editor: Editor, after: WrittenKey, name: str, value: object) -> None:
    text, end = editor.source.text, after.entry.written[1]
    if after.syntax == "yaml":  # A comment stays with its entry.
        end += len(text[end:].partition("\n")[0].rstrip("\r"))
    new = name + _AFTER_A_NAME[after.syntax] + spelled(value, after.syntax)
    editor.splice(end, end, after.entry.lead + new)
