"""Finds where a class of the project may run code that its arguments or attributes choose."""

from __future__ import annotations

import ast
from fnmatch import fnmatchcase

from autofix.semantic.module import Site
from autofix.semantic.names import Library, Names
from autofix.semantic.syntax import literal

_RUNNERS = (
    "builtins.eval builtins.exec builtins.execfile builtins.__import__ builtins.globals "
    "os.system os.popen* os.exec* os.*spawn* subprocess.* commands.* pty.spawn ctypes.*DLL "
    "runpy.* imp.load_* importlib.import_module importlib.*Loader importlib.*.spec_from_* "
    "pydoc.locate hydra.utils.* torch.hub.load torch.jit.load torch.package.* "
    "*pickle.load* *Pickle.load* *.Unpickler dill.load* *joblib.load marshal.load* shelve.open "
    "pandas.read_pickle yaml.load yaml.load_all yaml.unsafe_load*"
).split()
_HARMLESS = {"weights_only": True, "allow_pickle": False}
"""With any other value, these keywords let a library unpickle."""


def code_run_by(cls: Site, names: Names) -> Site | None:
    """One such place in the class, or in the project's functions and classes that it names."""
    reached = [cls]
    for owner in reached:
        for node in ast.walk(owner.node):
            is_read = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
            found = names.resolve(owner.module, node) if is_read else None
            if _unpickles(node) or (isinstance(found, Library) and _runs(found, owner.at(node))):
                return owner.at(node)
            is_code = isinstance(found, Site) and isinstance(
                found.node, ast.FunctionDef | ast.ClassDef | ast.Lambda
            )
            if is_code and isinstance(found, Site) and found not in reached:
                reached.append(found)
    return None


def _unpickles(node: ast.AST) -> bool:
    match node:
        case ast.keyword(str(name), value) if name in _HARMLESS:
            return literal(value) is not _HARMLESS[name]
    return False


def _runs(function: Library, use: Site) -> bool:
    """A call with one literal argument does the same for every file."""
    match use.module.parent(use.node):
        case ast.Call(callee, [ast.Constant()], []) if callee is use.node:
            return False
    return any(fnmatchcase(function.name, each) for each in _RUNNERS)
