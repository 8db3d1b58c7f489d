"""Takes a definition, with the others that it needs, from a file in a `restored` folder."""

from __future__ import annotations

import ast
from functools import cache
from pathlib import Path

from autofix.rewrite.code import Definition, defined_by
from autofix.semantic.module import first_line


def restored_definition(beside: str | Path, name: str) -> Definition:
    """`name` reads as "file.definition", in the folder `restored` that is beside a file."""
    file, _, member = name.rpartition(".")
    return definition_in(Path(beside).with_name("restored") / f"{file}.py", member)


@cache
def definition_in(file: Path, name: str) -> Definition:
    """The file may hold only plain `import` statements, functions, classes and assignments."""
    body, lines = _parsed(file)
    by_name = {own: each for each in body if (own := defined_by(each))}
    needed = [by_name[name]]
    for statement in needed:
        used = (by_name.get(node.id) for node in ast.walk(statement) if isinstance(node, ast.Name))
        needed += dict.fromkeys(each for each in used if each and each not in needed)
    needed.sort(key=first_line)
    parts = ("\n".join(lines[first_line(each) - 1 : each.end_lineno]) for each in needed)
    source = "\n\n\n".join(parts)
    named = {ast.unparse(node) for each in needed for node in ast.walk(each) if _is_dotted(node)}
    modules = [alias.name for each in body if isinstance(each, ast.Import) for alias in each.names]
    return Definition(name, source, [module for module in modules if module in named])


@cache
def _parsed(file: Path) -> tuple[list[ast.stmt], list[str]]:
    text = file.read_text("utf-8")
    body = ast.parse(text).body
    for each in body:
        is_aliased = isinstance(each, ast.Import) and any(alias.asname for alias in each.names)
        if is_aliased or isinstance(each, ast.ImportFrom):
            raise ValueError(f"line {each.lineno} of {file.name} is not a plain import")
    return body, text.splitlines()


def _is_dotted(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute)
