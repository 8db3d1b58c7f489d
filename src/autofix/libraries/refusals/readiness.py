"""Whether code that an environment refuses would really be left to fail there."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator

from autofix.environment.packages import is_standard
from autofix.rules.facts import Facts
from autofix.semantic.answers import NO, YES, Answer, Found, all_of, any_of, known, unknown
from autofix.semantic.fallbacks import caught_by
from autofix.semantic.imports import may_run_with
from autofix.semantic.module import FunctionNode, Import, Site
from autofix.semantic.scopes import statements
from autofix.semantic.syntax import last_name

IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
_ANY_ERROR = {"Exception", "BaseException"}
_FOR_ANOTHER_RELEASE = {*IMPORT_ERRORS, "AttributeError", "NameError", "TypeError"}
_MOST_STATEMENTS_TRIED = 4
_FARTHEST_CALLER = 2
_ASKS_ABOUT_ENVIRONMENT = re.compile(
    r"avail|version|install|support|platform|windows|hasattr|find_spec|signature|argspec"
    r"|skip_?(if|unless)|importorskip"
    r"|(?<![a-z])(has|have|requires?|ver|py\d*|greater|[gl][et]|v\d+|win32|is_?win)(?![a-z])",
    re.IGNORECASE,
)


def claims(node: ast.AST, name: str, errors: Collection[str], facts: Facts) -> dict[str, Answer]:
    """What must hold for the refusal of a library's name to be a fault, as a finding's `when`."""
    site = facts.site(node)
    return {
        "the code has no fallback for this failure": ~is_expected(site, name, errors, facts),
        "this code runs in that environment": is_reached(site, name, facts),
        "the project does not supply the name itself": ~_is_supplied(name, facts),
    }


def is_expected(site: Site, name: str, errors: Collection[str], facts: Facts) -> Answer:
    """Whether the code first asks for the name, or goes on after one of the errors."""
    parts = name.split(".")
    asked = {*parts[1:], *(".".join(parts[:end]) for end in range(1, len(parts) + 1))}
    return facts.is_guarded(site, names=asked) | any_of(_handlers(site, set(errors)))


def is_reached(site: Site, name: str, facts: Facts, depth: int = 0) -> Answer:
    """It is unknown under a condition that seems to ask about the environment, or for the name."""
    if facts.guards.reaching(site.module, site.node) is None:
        return NO
    return all_of(_obstacles(site, name, facts, depth))


def _obstacles(site: Site, name: str, facts: Facts, depth: int) -> Iterator[Answer]:
    module, node, guards = site.module, site.node, facts.guards
    scopes = [up for up in module.ancestors(node) if isinstance(up, FunctionNode | ast.ClassDef)]
    tests = [check for scope in scopes for check in _preconditions(scope, node)]
    for test, is_needed in guards.conditions(module, node):
        if not isinstance(test, ast.Try):
            tests += [test] * (guards.outcome(module, test) is None)
        elif not is_needed and _is_for_other_releases(test):
            yield known(guards.is_decided(module, test))
    for check in map(site.at, tests):
        if _asks(check, name, facts):
            yield unknown(f"it depends on `{check.text}`")
    for scope in scopes if depth < _FARTHEST_CALLER else ():
        # A class's own body runs wherever the class is defined.
        uses = _uses(site.at(scope), facts) if isinstance(scopes[0], FunctionNode) else []
        if uses and not any(is_reached(use, name, facts, depth + 1).is_yes for use in uses):
            yield unknown(f"`{scope.name}` may be for other environments")


def _handlers(site: Site, errors: set[str]) -> Iterator[Answer]:
    is_import = isinstance(site.module.statement(site.node), Import)
    inner = site.node
    for outer in site.module.ancestors(inner):
        if isinstance(outer, FunctionNode):
            return
        if isinstance(outer, ast.Try) and inner in outer.body:
            work = sum(not isinstance(each, Import) for each in statements(outer.body))
            for handler in filter(_goes_on, outer.handlers):
                is_named = bool(caught_by(handler) & errors)
                if is_named or (caught_by(handler) & _ANY_ERROR and work <= _MOST_STATEMENTS_TRIED):
                    is_sure = is_import or (is_named and work <= _MOST_STATEMENTS_TRIED)
                    yield YES if is_sure else unknown("a handler may be meant for other errors")
        elif isinstance(outer, ast.With | ast.Call):
            managers = [item.context_expr for item in getattr(outer, "items", ())] or [outer]
            yield known(any(_expects(each, errors | _ANY_ERROR) for each in managers))
        inner = outer


def _expects(call: ast.AST, errors: set[str]) -> bool:
    if not isinstance(call, ast.Call):
        return False
    is_expecting = any(word in last_name(call.func).lower() for word in ("raises", "suppress"))
    named = (last_name(part) for each in call.args[:2] for part in ast.walk(each))
    return is_expecting and not errors.isdisjoint(named)


def _goes_on(handler: ast.ExceptHandler) -> bool:
    match handler.body[-1]:
        case ast.Expr(ast.Call(callee)):
            return last_name(callee) not in ("exit", "quit")
    return not isinstance(handler.body[-1], ast.Raise)


def _is_for_other_releases(attempt: ast.Try) -> bool:
    caught = {error for handler in attempt.handlers for error in caught_by(handler)}
    return caught <= _FOR_ANOTHER_RELEASE or isinstance(attempt.body[0], Import)


def _asks(test: Site, name: str, facts: Facts) -> bool:
    """Whether the words of a condition, or of the flags in it, suggest such a question."""
    parts = list(ast.walk(test.node))
    owners = {part.value for part in parts if isinstance(part, ast.Attribute)}
    for flag in [p for p in parts if isinstance(p, ast.Name | ast.Attribute) and p not in owners]:
        found = facts.names.resolve(test.module, flag)
        origin = found if isinstance(found, Site) else facts.defuse.origin(test.at(flag))
        parts += ast.walk(origin.node) if isinstance(origin.node, ast.expr) else ()
    strings = {part.value for part in parts if isinstance(part, ast.Constant)}
    words = map(last_name, parts)
    return name.rpartition(".")[2] in strings or any(map(_ASKS_ABOUT_ENVIRONMENT.search, words))


def _preconditions(scope: FunctionNode | ast.ClassDef, node: ast.AST) -> Iterator[ast.expr]:
    """A definition's decorators, and the assertions and `require` calls before the node."""
    yield from (each.func if isinstance(each, ast.Call) else each for each in scope.decorator_list)
    for statement in statements(scope.body):
        if statement.lineno >= getattr(node, "lineno", 0):
            return
        match statement:
            case ast.Assert(test):
                yield test
            case ast.Expr(ast.Call(callee)) if not last_name(callee).startswith("requires_grad"):
                yield callee


def _uses(definition: Site, facts: Facts) -> list[Site]:
    """Where the project names a function or a private method, or instantiates a class."""
    node, references = definition.node, facts.references
    assert isinstance(node, FunctionNode | ast.ClassDef)
    if isinstance(node, ast.ClassDef):
        is_last = facts.classes.subclasses(definition).is_empty.is_yes
        found = references.to(definition).where(is_called) if is_last else Found()
    elif not isinstance(definition.module.parent(node), ast.ClassDef):
        found = references.to(definition)
    elif node.name.startswith("_") and not node.name.endswith("__"):
        found = references.attributes(node.name, ast.Load, definition)
    else:
        return []
    return list(found) if found.is_complete else []


def is_called(use: Site) -> bool:
    call = use.module.parent(use.node)
    return isinstance(call, ast.Call) and call.func is use.node


def _is_supplied(name: str, facts: Facts) -> Answer:
    """Whether the project sets the name, or may have a module of its own under it."""
    patches = facts.references.patches(name, facts.file) if "." in name else ()
    near = [each for each in patches if may_run_with(facts.project, each.module, facts.module)]
    if any(each.module is facts.module for each in near):
        return YES
    top = name.partition(".")[0]
    doubts = [unknown(f"{each.module.path.name} sets it") for each in near]
    project = facts.project
    is_path_changed = bool(project.matching(project.mentioning("sys", "path"), r"sys\.path\b"))
    if is_path_changed and top != name and project.has_name(name):
        return YES
    is_in_reach = is_path_changed or _has_sibling(top, facts)
    if project.has_top_level(top) or (is_in_reach and _may_hide(top, facts)):
        doubts.append(unknown(f"the project has a module `{top}` too"))
    return ~all_of(~each for each in doubts)


def _has_sibling(top: str, facts: Facts) -> bool:
    """Whether the file would find a module of that name beside it, if it were run as a script."""
    found = facts.project.find(facts.module.path, top, level=1)
    if found is None or found == facts.module.path:
        return False
    return found.suffix == ".py" or bool(facts.project.submodule(found, "__init__"))


def _may_hide(top: str, facts: Facts) -> bool:
    """Whether a module inside a package has the name. Few would hide a catalogue's library so."""
    return not (is_standard(top) or facts.target.package_of(top)) and facts.project.has_name(top)
