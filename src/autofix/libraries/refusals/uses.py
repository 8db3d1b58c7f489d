"""Every use that a file makes of any library, in the code that a target release may run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.libraries.calls import LibraryCall, is_partial, library_call
from autofix.rules.facts import Facts
from autofix.semantic.imports import attribute_name
from autofix.semantic.module import FunctionNode, Import, Site
from autofix.semantic.names import Library
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import STAR, scopes_around
from autofix.semantic.syntax import is_super, last_name


class ImportUse(NamedTuple):
    statement: Import
    alias: ast.alias
    module: str
    """The module that the statement imports."""
    name: str
    """The full name of what it takes, which is the module for `import a.b` and for a star."""


class AttributeUse(NamedTuple):
    node: ast.Attribute
    """The whole chain, as `np.random.rand`."""
    name: str

    def part(self, prefix: str) -> ast.Attribute | None:
        """The link of the chain that a prefix of the name ends in. None if an import gave it."""
        node: ast.expr = self.node
        for _ in range(self.name.count(".") - prefix.count(".")):
            node = node.value if isinstance(node, ast.Attribute) else node
        return node if isinstance(node, ast.Attribute) else None


class SubclassUse(NamedTuple):
    cls: Site
    bases: list[str]
    """The library classes that it extends, directly or through the project's classes."""


def imports(facts: Facts) -> Iterator[ImportUse]:
    for statement in facts.module.imports:
        for alias in statement.names:
            module = name = alias.name
            if isinstance(statement, ast.ImportFrom):
                module = "" if statement.level else statement.module or ""
                name = module if alias.name == STAR else f"{module}.{alias.name}"
            if is_library(module, facts) and is_live(alias, facts):
                yield ImportUse(statement, alias, module, name)


def attributes(facts: Facts) -> Iterator[AttributeUse]:
    """The longest chains that are read. Of `a.b.c = 1` that is `a.b`."""
    inner: set[ast.AST] = set()
    for node in nodes(facts):
        if not (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)):
            continue
        if node in inner:
            inner.add(node.value)
        elif name := attribute_name(facts.names, facts.module, node):
            inner.add(node.value)
            if is_library(name, facts) and is_live(node, facts):
                yield AttributeUse(node, name)


def calls(facts: Facts, *, thorough: bool = True) -> Iterator[LibraryCall]:
    """The calls that get to a library, also through aliases, subclasses and `partial`.

    Following a value is slow. Unless `thorough`, a variable must be assigned a function by name.
    """
    for node in nodes(facts):
        if isinstance(node, ast.Call) and (thorough or _is_worth_following(node, facts)):
            call = library_call(facts.site(node), lambda name: is_library(name, facts), facts)
            if call and is_live(node, facts):
                yield call


def subclasses(facts: Facts) -> Iterator[SubclassUse]:
    for cls in facts.classes.defined_in(facts.module):
        order = facts.classes.order(cls)
        bases = [e.name for e in order if isinstance(e, Library) and is_library(e.name, facts)]
        if bases and is_live(cls.node, facts):
            yield SubclassUse(cls, bases)


def is_library(name: str, facts: Facts) -> bool:
    """Whether a name's top-level module comes from outside the project. A builtin does not."""
    top = name.partition(".")[0]
    is_special = top in ("", "builtins", "__future__", "__main__")
    is_copy = facts.environment and top in facts.environment.own_modules
    return not (is_special or is_copy or facts.references.is_shadowed(facts.module, top))


def is_live(node: ast.AST, facts: Facts) -> bool:
    """Whether a target release evaluates the node, with no fallback for its failure."""
    return not (facts.guards.is_dead(facts.module, node) or _is_idle_annotation(node, facts))


def nodes(facts: Facts) -> list[ast.AST]:
    """All the nodes of the file, in preorder."""
    if nodes not in facts.memo:
        lines = range(1, facts.module.code.text.count("\n") + 2)
        facts.memo[nodes] = list(facts.module.nodes_on(lines))
    found: list[ast.AST] = facts.memo[nodes]
    return found


def _is_worth_following(call: ast.Call, facts: Facts) -> bool:
    callee = call.func
    if last_name(callee) == "__init__" or is_super(getattr(callee, "value", call)):
        return True
    if isinstance(found := facts.resolve(callee), Site) and isinstance(found.node, FunctionNode):
        return bool(found.node.args.kwarg)
    if found or not call.keywords or not (isinstance(callee, ast.Name) or is_of_self(callee)):
        return bool(found)
    cls = facts.classes.around(facts.site(call)) if is_of_self(callee) else None
    if cls and facts.classes.member(cls, last_name(callee)):
        return True
    held = facts.definitions(callee)
    return held.is_complete and all(
        is_partial(each, facts) or facts.names.resolve(each.module, each.node) for each in held
    )


def _is_idle_annotation(node: ast.AST, facts: Facts) -> bool:
    for outer in facts.ancestors(node):
        if node is getattr(outer, "annotation", None) or node is getattr(outer, "returns", None):
            scope = next(scopes_around(facts.module, outer))
            is_local = isinstance(outer, ast.AnnAssign) and isinstance(scope, FunctionNode)
            return is_local or _postpones_annotations(facts)
        if isinstance(outer, ast.stmt):
            break
        node = outer
    return False


def _postpones_annotations(facts: Facts) -> bool:
    futures = (s for s in facts.module.imports if getattr(s, "module", "") == "__future__")
    is_asked = any(alias.name == "annotations" for each in futures for alias in each.names)
    return is_asked or facts.target.always_has("python 3.14")
