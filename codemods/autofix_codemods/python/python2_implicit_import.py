"""Inside a package, `import sibling` no longer finds the module next to the file.

Python 2 looked in the importing file's folder first. Now the import has to say so.

Example:
    - from resnet import ResNet
    + from .resnet import ResNet

Safety:
    Safe where the file is imported as part of its package, and no file in its folder looks like a
    script: a script's folder is searched, and it cannot use a relative import. A project that
    changes `sys.path` is left alone, and so is a folder whose files others import by their bare
    names, since it is on `PYTHONPATH`. So is an import that may mean a standard or an installed
    module: the file next to it has to define all that is taken from it.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from autofix.codemod import Facts, Finding, make_relative, rule, safe, unsafe
from autofix_codemods.python._python2 import may_be_python2, was_translated
from autofix_codemods.python._siblings import is_sibling, supplies


@rule("python2-implicit-import", group="python", on=ast.Module)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not may_be_python2(facts) or b"absolute_import" in facts.module.words:
        return
    for statement in tree.body:
        match statement:
            case ast.ImportFrom(str(dotted), _, 0):
                names, can_edit = [dotted], True
            case ast.Import(aliases):
                names = [alias.name for alias in aliases]
                can_edit = len(names) == 1 and "." not in names[0]
            case _:
                continue
        name = next((each for each in names if is_sibling(each.partition(".")[0], facts)), None)
        if (
            name is None
            or not supplies(name, statement, facts)
            or not _is_imported_as_member(facts)
            or _is_on_the_path(facts)
        ):
            continue
        message = f"`{name}` is next to this file, where an import no longer looks"
        edit, advice = make_relative(statement), "Import it with `from . import`."
        if not _has_script(facts):
            fix = safe("it is the module that Python 2 found", edit)
            yield Finding(
                statement, message, [], fix if can_edit else None, "error", advice * (not can_edit)
            )
        elif was_translated(facts):
            fix = unsafe("the file is only imported through its package", edit)
            yield Finding(
                statement,
                message,
                [],
                fix if can_edit else None,
                "warning",
                advice * (not can_edit),
            )


def _is_imported_as_member(facts: Facts) -> bool:
    path, mentioning = facts.module.path, facts.project.mentioning
    folder = path.parent.name
    imports = re.compile(rf"(?m)^[ \t]*(?:from|import) [^#\n]*\b{re.escape(folder)}\b".encode())
    is_imported = any(imports.search(facts.project.read(p)) for p in _outside(folder, facts))
    return is_imported and (path.stem == "__init__" or bool(set(mentioning(path.stem)) - {path}))


def _is_on_the_path(facts: Facts) -> bool:
    """A file elsewhere imports one of this folder's as a top-level module."""
    project, folder = facts.project, facts.module.path.parent
    for member in (path for path in project.files if path.parent == folder):
        name = member.stem
        if name in sys.stdlib_module_names or (name == folder.name and _exports(folder, facts)):
            continue
        word = re.escape(name)
        bare = re.compile(rf"(?m)^[ \t]*(?:from {word} import|import {word}\b(?!\.))".encode())
        importers = (other for other in _outside(name, facts) if bare.search(project.read(other)))
        if any(project.find(other, name) in (None, member, folder) for other in importers):
            return True
    return False


def _exports(package: Path, facts: Facts) -> bool:
    module = facts.project.module(package)
    return module is not None and bool(module.tree.body)


def _outside(word: str, facts: Facts) -> list[Path]:
    folder = facts.module.path.parent
    return [path for path in facts.project.mentioning(word) if folder not in path.parents]


def _has_script(facts: Facts) -> bool:
    """A file of the folder has a main guard, or no other file names it."""
    project, folder = facts.project, facts.module.path.parent

    def is_script(path: Path) -> bool:
        is_named = path.stem == "__init__" or set(project.mentioning(path.stem)) - {path}
        return path in project.mentioning("__main__") or not is_named

    return any(is_script(path) for path in project.files if path.parent == folder)
