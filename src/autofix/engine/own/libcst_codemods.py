"""Makes rules of LibCST's `Codemod` classes."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from autofix.engine.own.adapter import transform_rule
from autofix.errors import AutofixError
from autofix.rules.rule import Rule, Transformed
from autofix.source.file import Unreadable

if TYPE_CHECKING:
    from libcst.codemod import Codemod, CodemodContext


def class_rules(module: ModuleType) -> Iterator[Rule]:
    if "libcst.codemod" not in sys.modules:
        return
    for kind in _entry_classes(module):
        name, description = kind.__name__, getattr(kind, "DESCRIPTION", None)
        if description == "No description.":
            description = None
        doc = description or kind.__doc__ or module.__doc__ or f"Code that {name} rewrites."
        yield transform_rule(name, doc, partial(_transform, kind, _arguments(kind)))


def _entry_classes(module: ModuleType) -> list[type[Codemod]]:
    """Leaves out the classes that another one derives from, or runs as a step of its own."""
    from libcst.codemod import Codemod

    defined = {
        found: None
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Codemod)
        if found.__module__ == module.__name__ and not inspect.isabstract(found)
    }
    used = {kind: _names_used(kind, module) for kind in defined}
    return [
        kind
        for kind in defined
        if not any(
            issubclass(other, kind) or kind.__name__ in used[other]
            for other in defined
            if other is not kind
        )
    ]


def _names_used(kind: type, module: ModuleType) -> set[str]:
    """Returns the classes that a class names, also through the module's functions and lists."""
    names, seen = set[str](), set[int]()
    waiting: list[object] = [*vars(kind).values()]
    for each in waiting:
        each = getattr(each, "__func__", each)
        if id(each) in seen:
            continue
        seen.add(id(each))
        if inspect.isfunction(each) and each.__module__ == module.__name__:
            waiting.append(each.__code__)
        elif isinstance(each, CodeType):
            waiting += [*each.co_consts, *map(vars(module).get, each.co_names)]
        elif isinstance(each, list | tuple):
            waiting += each
        elif isinstance(each, type):
            names.add(each.__name__)
    return names


def _arguments(kind: type[Codemod]) -> dict[str, Any]:
    """Returns the defaults of the command's own options, which LibCST's runner passes to it."""
    import argparse

    parser = argparse.ArgumentParser(add_help=False)
    if add_args := getattr(kind, "add_args", None):
        add_args(parser)
    required = {action.dest for action in parser._actions if action.required}
    parser._actions = [action for action in parser._actions if not action.required]
    parser._mutually_exclusive_groups.clear()
    signature = inspect.signature(kind)
    parameters = signature.parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    given = {
        name: value
        for name, value in vars(parser.parse_args([])).items()
        if (takes_any or name in parameters) and name not in required
        # An option without a default must not override the one in the constructor.
        if value is not None or not _has_default(parameters.get(name))
    }
    try:
        signature.bind(None, **given)
    except TypeError as problem:
        raise AutofixError(
            f"{kind.__name__} needs arguments ({problem}); give them defaults, in a subclass if "
            "you like"
        ) from None
    return given


def _has_default(parameter: inspect.Parameter | None) -> bool:
    return parameter is not None and parameter.default is not parameter.empty


def _transform(
    kind: type[Codemod], arguments: Mapping[str, Any], text: str, path: Path
) -> Transformed:
    import libcst
    from libcst.codemod import SkipFile

    try:
        tree = libcst.parse_module(text)
    except libcst.ParserSyntaxError as problem:
        raise Unreadable(f"LibCST cannot parse line {problem.editor_line}") from problem
    context = _context(kind, path)
    try:
        result = kind(context, **arguments).transform_module(tree)
    except SkipFile:
        return Transformed(text, text)
    return Transformed(tree.code, result.code, tuple(map(str, context.warnings)))


def _context(kind: type[Codemod], path: Path) -> CodemodContext:
    from libcst.codemod import CodemodContext
    from libcst.helpers import calculate_module_and_package
    from libcst.metadata import FullRepoManager

    root = next((up for up in path.parents if not (up / "__init__.py").exists()), path.parent)
    names = calculate_module_and_package(root, path)
    manager = FullRepoManager(root, [str(path)], kind.get_inherited_dependencies())
    return CodemodContext(
        filename=str(path),
        full_module_name=names.name,
        full_package_name=names.package,
        metadata_manager=manager,
    )
