"""Finds the uses of a library class's methods and attributes, and words an attribute's finding."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.libraries.calls import LibraryCall
from autofix.libraries.changes import Change
from autofix.libraries.receivers import is_instance
from autofix.libraries.templates import Template
from autofix.libraries.wording import finding_of
from autofix.rewrite.code import Code
from autofix.rewrite.edits import replace
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer
from autofix.semantic.syntax import is_super


def method_calls(change: Change, facts: Facts) -> Iterator[LibraryCall]:
    """The calls of the change's methods. The receiver counts as the first argument."""
    for node, name in _uses(change, facts):
        call = facts.parent(node)
        if isinstance(call, ast.Call) and call.func is node:
            given = (node.value, *call.args), tuple(call.keywords)
            is_direct = not is_super(node.value)
            yield LibraryCall(facts.site(call), name, *given, is_direct=is_direct, is_method=True)


def is_librarys(node: ast.Attribute, change: Change, facts: Facts) -> Answer:
    """Whether a member is the library's. It is no where nothing suggests that."""
    if decide := change.loaded("receiver"):
        decided: Answer = decide(node, facts)
        return decided
    site = facts.site(node)
    is_own = facts.references.defines(node.attr, site)
    answer = is_instance(site.at(node.value), lambda cls: _has(change, cls, node.attr), facts)
    if answer is not None and (answer.is_no or _is_overridden(node, is_own, facts)):
        return NO
    if change["unique"] and is_own.is_no:
        return YES
    if answer is None:
        return UNKNOWN if change["unique"] and is_own.is_unknown else NO
    return answer


def attribute_findings(change: Change, facts: Facts) -> Iterator[Finding]:
    for node, name in _uses(change, facts):
        if (is_theirs := is_librarys(node, change, facts)).is_no:
            continue
        edits = []
        if change["to"]:
            edits = [replace(node, Code(f"$owner.{change['to']}", owner=node.value))]
        elif change["value"]:
            edits = [replace(node, Template(change["value"]).code(self=node.value))]
        cls = name.split(".")[-2].strip("*")
        is_guarded = facts.is_guarded(node, errors=["AttributeError"], names=[node.attr])
        when = {
            f"the object is a `{cls}`": is_theirs,
            "the code has no fallback for this failure": ~is_guarded,
        }
        message = f"`{cls}` no longer has `{node.attr}`"
        found = finding_of(
            change, node, message, "the new expression gives the same value", edits, {}, when
        )
        hook = change.loaded("hook")
        yield from filter(None, [hook(found, node, facts) if hook else found])


def _uses(change: Change, facts: Facts) -> Iterator[tuple[ast.Attribute, str]]:
    if change["common"] and not any(
        facts.references.imports(facts.module, package) for package in change.package.imports
    ):
        return
    by_word = {name.rpartition(".")[2]: name for name in reversed(change.members)}
    for word, name in by_word.items():
        for node in facts.occurrences(word):
            is_read = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
            if is_read and isinstance(node, ast.Attribute) and not facts.resolve(node):
                yield node, name


def _has(change: Change, cls: str, member: str) -> bool:
    return change.concerns(f"{cls}.{member}")


def _is_overridden(node: ast.Attribute, is_own: Answer, facts: Facts) -> bool:
    """Whether the project's subclass, or an assignment, supplies the member."""
    if is_own.is_no or is_super(node.value):
        return False
    instances, site = facts.instances, facts.site(node)
    family = (
        cls for each in instances.possible(site.at(node.value)) for cls in instances.family(each)
    )
    if any(
        facts.classes.declared(cls, node.attr) or any(instances.stores(cls, node.attr))
        for cls in family
    ):
        return True
    stores = facts.references.attributes(node.attr, ast.Store, site, of_self=False)
    return any(ast.unparse(store.node) == ast.unparse(node) for store in stores)
