"""Finds the checks that stop a program at its start, because a library has the target's release."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.rewrite.statements import remove_statement
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import UNKNOWN, YES, Answer, proven
from autofix.semantic.module import Site
from autofix.semantic.syntax import last_name, literal

_ERRORS = ("ImportError", "AssertionError", "RuntimeError", "Exception")


def refusing_checks(facts: Facts) -> list[tuple[list[str], Finding]]:
    """Each check's libraries, and a finding whose fix removes it once they have no other error."""
    if refusing_checks not in facts.memo:
        facts.memo[refusing_checks] = list(_findings(facts))
    return list(facts.memo[refusing_checks])


def _findings(facts: Facts) -> Iterator[tuple[list[str], Finding]]:
    body = facts.module.tree.body
    owners = {**dict.fromkeys(_at_start(body, facts)), **dict(_in_constructors(body))}
    for statement, cls in owners.items():
        match statement:
            case ast.Assert(test):
                refusing = False
            case ast.If(test, [*_, last], []) if _stops(last):
                refusing = True
            case _:
                continue
        deciding = facts.guards.deciding_packages(facts.module, test, refusing)
        if (libraries := sorted(deciding - {"python"})) and not _is_about_the_build(test, facts):
            names = " and ".join(facts.target.packages[name].title for name in libraries)
            edits = [remove_statement(statement)]
            requires = {
                "the check's other conditions have no side effect": _only_tests(test, facts)
            }
            fix = Fix(
                "the version check has no effect on the results",
                edits,
                requires,
                waits_for=tuple(libraries),
            )
            when = {
                "no file that imports this one relies on the check failing": _is_unexpected(facts)
            }
            if cls:
                when = {"the project makes this class": _is_made(facts.site(cls), facts)}
                fix = fix.given("the class can work on this release", _is_exact(test))
            message = f"this version check refuses the targeted release of {names}"
            yield libraries, Finding(test, message, fix=fix, when=when)


def _at_start(body: Sequence[ast.stmt], facts: Facts, depth: int = 0) -> Iterator[ast.stmt]:
    """The statements that a script always runs. Elsewhere a check may guard only one feature."""
    for statement in body:
        yield statement
        match statement:
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
                yield from _at_start(statement.body, facts, depth)
            case ast.Expr(ast.Call(ast.Name() as callee)) if not depth:
                found = facts.resolve(callee)
                is_here = isinstance(found, Site) and found.module is facts.module
                if is_here and isinstance(found, Site) and isinstance(found.node, ast.FunctionDef):
                    yield from _at_start(_before_a_return(found.node.body), facts, depth + 1)


def _in_constructors(body: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, ast.ClassDef]]:
    """The statements that always run when one of a module's classes is made."""
    for cls in (each for each in body if isinstance(each, ast.ClassDef)):
        for member in cls.body:
            if isinstance(member, ast.FunctionDef) and member.name == "__init__":
                has_check = any(isinstance(each, ast.Assert | ast.If) for each in member.body)
                always = _before_a_return(member.body) if has_check else []
                yield from ((statement, cls) for statement in always)


def _is_made(cls: Site, facts: Facts) -> Answer:
    """A class for old releases only is made behind a version check, or with a fallback."""
    uses = facts.references.to(cls).where(
        lambda use: not facts.guards.is_dead(use.module, use.node)
    )

    def makes(use: Site) -> Answer:
        is_called = getattr(use.module.parent(use.node), "func", None) is use.node
        return proven(is_called and facts.is_guarded(use, errors=_ERRORS).is_no)

    return uses.any(makes)


def _is_exact(test: ast.expr) -> Answer:
    """A check for one release names what its author had. A bound may name what the class needs."""
    match test:
        case ast.Compare(ast.Attribute(), [ast.Eq() | ast.NotEq()], [ast.Constant(str())]):
            return YES
    return UNKNOWN


def _before_a_return(body: list[ast.stmt]) -> list[ast.stmt]:
    for index, statement in enumerate(body):
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return body[:index]
    return body


def _stops(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return last_name(function).endswith("exit")
    return isinstance(statement, ast.Raise)


def _only_tests(test: ast.expr, facts: Facts) -> Answer:
    """An assignment, or a call of the project's own beside the comparison, may still be needed."""
    parts = test.values if isinstance(test, ast.BoolOp) else []
    others = (each for each in parts if facts.guards.outcome(facts.module, each) is None)
    calls = (node for each in others for node in ast.walk(each) if isinstance(node, ast.Call))
    calls_own = any(isinstance(facts.resolve(call.func), Site) for call in calls)
    return proven(not (calls_own or any(isinstance(n, ast.NamedExpr) for n in ast.walk(test))))


def _is_about_the_build(test: ast.expr, facts: Facts) -> bool:
    """A target has no suffix such as `+cu118`, so a check that looks for one may well pass."""
    target = facts.target
    starts = {"{}.{}.".format(*each) for name in target.packages for each in target.releases(name)}
    for part in facts.backward_slice(test):
        if isinstance(text := literal(part.node), str):
            is_suffix = text.lstrip("+.").startswith(("cu", "cpu", "rocm", "xpu", "dev", "git"))
            if is_suffix or ("+" in text and text.startswith(tuple(starts))):
                return True
    return False


def _is_unexpected(facts: Facts) -> Answer:
    """A module that is for old releases only may count on its importer to catch the error."""
    stem = facts.module.import_path.stem
    for importer in facts.references.importers(facts.module):
        for statement in importer.module.imports:
            if stem in ast.unparse(statement).replace(".", " ").replace(",", " ").split():
                is_caught = facts.is_guarded(importer.at(statement), errors=_ERRORS)
                if not is_caught.is_no or facts.guards.is_dead(importer.module, statement):
                    return UNKNOWN
    return YES
