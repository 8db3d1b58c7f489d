"""The def-use graph: which definitions reach a read, and which reads a value reaches."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import cast

from autofix.semantic.answers import YES, Answer, Found, proven
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import (
    Steps,
    always_follows,
    can_follow,
    control_flow,
    running_scope,
)
from autofix.semantic.module import Module, Site, per_file
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import (
    Binding,
    Comprehension,
    bindings,
    is_rebound,
    lookup,
    scopes_around,
    statements,
)

_LONGEST_CHAIN = 12


class DefUse:
    """Variables are followed along the control flow, and attributes through the whole project."""

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.references = classes.references
        self._inputs: dict[ast.AST, list[Site]] = {}

    def definitions(self, read: Site) -> Found[Site]:
        """The expressions whose value a variable or an attribute may hold where it is read."""
        module, node = read.module, read.node
        if isinstance(node, ast.Attribute):
            accesses = self.classes.accesses(read, ast.Store)
            values, missing = [assigned_value(each) for each in accesses], accesses.missing
        elif isinstance(node, ast.Name):
            values, missing = [_value_of(module, b) for b in reaching(module, node)], ""
            if any(values):
                stores = self.references.stores_from_outside(read)
                values, missing = [*values, *map(assigned_value, stores)], stores.missing
        else:
            return Found((read,))
        if not values or None in values:
            missing = missing or f"`{read.text}` gets a value that is not written out"
        return Found(tuple(filter(None, values)), missing)

    def inputs(self, read: Site) -> list[Site]:
        """What a variable's value is taken from: its definitions, updates, and loops' iterables."""
        if (found := self._inputs.get(read.node)) is None:
            found = list(self.definitions(read))
            for binding in reaching(read.module, cast(ast.Name, read.node)):
                target = read.at(binding.node)
                found += filter(None, [assigned_whole(target)])
                if isinstance(read.module.parent(binding.node), ast.AugAssign):
                    found.append(target)
            self._inputs[read.node] = found
        return found

    def origin(self, site: Site) -> Site:
        """The expression that a variable stands for, as far as one definition reaches each link."""
        for _ in range(_LONGEST_CHAIN):
            bound = reaching(site.module, site.node) if isinstance(site.node, ast.Name) else []
            if len(bound) != 1 or not (value := _value_of(site.module, bound[0])):
                break
            if not self.references.stores_from_outside(site).is_empty.is_yes:
                break
            site = value
        return site

    def readers(self, value: Site) -> Found[Site]:
        """The reads of each variable or attribute that a value is assigned to, or else itself."""
        if not (targets := _targets(value)):
            return Found((value,))
        found = [self.reads_of(target) for target in targets]
        reads = dict.fromkeys(read for each in found for read in each)
        return Found(tuple(reads), max(each.missing for each in found))

    def reaches(self, value: Site, read: Site) -> Answer:
        """Whether a reader of the value surely gets it on some path, whatever else it may get."""
        if read == value:
            return YES
        if not isinstance(read.node, ast.Name):
            stores = self.classes.accesses(read, ast.Store).where(lambda s: is_of_self(s.node))
            return proven(is_of_self(read.node) and len(stores.items) == 1)
        bound = [read.at(each.node) for each in reaching(read.module, read.node)]
        if len(bound) == 1:
            return YES
        # The conditions that choose a definition may also decide whether the read runs.
        is_last = not any(can_follow(each, value, avoiding=read) for each in bound)
        return proven(is_last and always_follows([read], value))

    def reads_of(self, target: Site) -> Found[Site]:
        """The reads that one binding reaches: a stored name or attribute, a parameter, an import.

        The target of `x += y` counts as a read.
        """
        module, node = target.module, target.node
        if isinstance(node, ast.Attribute):
            return self.classes.accesses(target, ast.Load)
        if isinstance(node, ast.Tuple | ast.List | ast.Starred | ast.Subscript):
            return Found((), f"`{target.text}` is no variable")
        name, scope = _name_and_scope(module, node)
        reads = tuple(
            target.at(read)
            for read in _variable(module, name, scope)
            if _is_read(module, read)
            and any(_is_of(b, module, node) for b in reaching(module, read))
        )
        if isinstance(scope, ast.ClassDef):
            others = self.references.attributes(name, ast.Load, target)
            return Found((*reads, *others), others.missing)
        if scope is module.tree and not self.references.is_imported(module, name).is_no:
            return Found(reads, f"another file may read `{name}`")
        is_dumped = any(module.occurrences(word, scope) for word in ("locals", "globals"))
        return Found(reads, f"`{name}` may be looked up by its name" if is_dumped else "")


@per_file
def reaching(module: Module, read: ast.Name) -> list[Binding]:
    """The bindings of a variable that can still hold where it is read, in source order."""
    scope, bound = lookup(module, read.id, read)
    if len(bound) > 1 and scope is running_scope(Site(module, read)):
        bound = _along_the_flow(module, read, scope, bound)
    return [*bound, *_bound_from_inside(module, read.id, scope)]


def reads_after(name: str, site: Site) -> Found[Site]:
    """The reads that may get what a variable holds once `site` has been evaluated."""
    module, function = site.module, running_scope(site)
    scope, bound = lookup(module, name, site.node)
    if not bound or not (scope is function or isinstance(scope, Comprehension)):
        return Found((), f"`{name}` outlives the call")
    flow, mentions = control_flow(module, function), _variable(module, name, scope)
    stores = {flow.step_of(site.at(node)) for node in mentions if not _is_read(module, node)}
    here = flow.step_of(site)
    later = set() if here in stores else set(flow.after(here, stores.__contains__))

    def is_later(read: Site) -> bool:
        step, is_to_the_right = flow.step_of(read), read.order[1][2:] > site.order[1][2:]
        in_closure = running_scope(read) is not function
        return in_closure or step in later or (step is here and is_to_the_right)

    return Found(tuple(site.at(n) for n in mentions if _is_read(module, n))).where(is_later)


def leaked_reads(name: str, comprehension: Site) -> list[ast.Name]:
    """The reads that would get a comprehension's variable if it leaked, as in Python 2."""
    module, node = comprehension.module, comprehension.node
    around = list(scopes_around(module, node))
    host = next(scope for scope in around if not isinstance(scope, ast.ListComp))
    declared = statements(host.body) if isinstance(host, ast.FunctionDef) else ()
    if any(isinstance(each, ast.Global) and name in each.names for each in declared):
        return [each for each in _variable(module, name, module.tree) if _is_read(module, each)]
    flow = control_flow(module, function := running_scope(comprehension))
    bound = bindings(module, function).get(name, [])
    stores = {flow.step_of(comprehension.at(b.node)) for b in bound if not _is_walrus(module, b)}
    here = flow.step_of(comprehension)
    is_replaced = here in stores and here is not function
    later = set() if is_replaced else set(flow.after(here, stores.__contains__))

    def sees_it(read: ast.Name) -> bool:
        path = [read, *module.ancestors(read)]
        scopes = list(scopes_around(module, read))
        if host not in scopes:
            return False
        inner = [s for s in scopes[: scopes.index(host)] if name in bindings(module, s)]
        if node in inner or any(each not in around for each in inner):
            return False
        site = comprehension.at(read)
        if running_scope(site) is not function:
            return not is_replaced
        step = flow.step_of(site)
        if step is here and node not in path and _may_come_after(path, comprehension):
            return True
        return step in later and not inner and host is function

    named = (each for each in module.occurrences(name, host) if isinstance(each, ast.Name))
    return [each for each in named if _is_read(module, each) and sees_it(each)]


def _may_come_after(path: list[ast.AST], first: Site) -> bool:
    """Whether a node, given with its ancestors, may run after another part of its statement."""
    match next(up for up in first.module.ancestors(first.node) if up in path):
        case ast.Assign(value=value):
            return value not in path
        case ast.IfExp(test):
            return test not in path
        case ast.ListComp(last) | ast.SetComp(last) | ast.GeneratorExp(last):
            return last in path
    return first.at(path[0]).order > first.order


def _along_the_flow(
    module: Module, read: ast.Name, scope: ast.AST, bound: list[Binding]
) -> list[Binding]:
    flow = control_flow(module, scope)
    steps, sure = _binding_steps(module, read.id, scope)
    here = flow.step_of(Site(module, read))
    earlier = {*flow.before(here, sure.__contains__), *({here} - sure)}
    # Code that is never reached is read as if it could be.
    return [each for each, step in zip(bound, steps, strict=True) if step in earlier] or bound


@per_file
def _binding_steps(module: Module, name: str, scope: ast.AST) -> tuple[Steps, set[ast.AST]]:
    """The step of each binding of a variable, and those of them that surely bind it."""
    flow, bound = control_flow(module, scope), bindings(module, scope)[name]
    steps = [flow.step_of(Site(module, each.node)) for each in bound]
    return steps, {s for s, each in zip(steps, bound, strict=True) if not _is_walrus(module, each)}


def _is_walrus(module: Module, binding: Binding) -> bool:
    """`:=` may be skipped within its statement, so it does not end what was bound before."""
    return module.has_walrus and isinstance(module.parent(binding.node), ast.NamedExpr)


def _bound_from_inside(module: Module, name: str, scope: ast.AST) -> Iterator[Binding]:
    """The assignments under `global` or `nonlocal`, which may run at any time."""
    if not is_rebound(module, name):
        return
    for node in _variable(module, name, scope):
        if isinstance(node.ctx, ast.Store) and running_scope(Site(module, node)) is not scope:
            yield from () if isinstance(scope, Comprehension) else [Binding(node)]


@per_file
def _variable(module: Module, name: str, scope: ast.AST) -> list[ast.Name]:
    """Every mention of the variable that `scope` binds, in inner scopes too."""
    named = (node for node in module.occurrences(name, scope) if isinstance(node, ast.Name))
    return [node for node in named if lookup(module, name, node)[0] is scope]


def _name_and_scope(module: Module, target: ast.AST) -> tuple[str, ast.AST]:
    if isinstance(target, ast.arg):
        return target.arg, next(up for up in module.ancestors(target) if hasattr(up, "body"))
    if isinstance(target, ast.alias):
        name = target.asname or target.name.partition(".")[0]
    else:
        name = target.id if isinstance(target, ast.Name) else target.__dict__["name"]
    return name, lookup(module, name, target)[0]


def _is_read(module: Module, node: ast.Name) -> bool:
    return not isinstance(node.ctx, ast.Store) or isinstance(module.parent(node), ast.AugAssign)


def _is_of(binding: Binding, module: Module, target: ast.AST) -> bool:
    if binding.alias:
        return binding.alias is target
    return binding.node is (module.parent(target) if binding.value else target)


def _value_of(module: Module, binding: Binding) -> Site | None:
    return (
        Site(module, binding.value) if binding.value else assigned_value(Site(module, binding.node))
    )


def assigned_value(target: Site) -> Site | None:
    """The expression that gives a stored name or attribute its whole value, if there is one."""
    match outer := target.module.parent(target.node):
        case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
            return target.at(value) if value else None
        case ast.Tuple() | ast.List():
            whole = assigned_value(target.at(outer))
            return whole and _counterpart(target, outer, whole)
    return None


def assigned_whole(target: Site) -> Site | None:
    """The expression that gives a target its value, updates it, or has its value as an item."""
    match outer := target.module.parent(target.node):
        case ast.Tuple(ctx=ast.Store()):
            return assigned_value(target) or assigned_whole(target.at(outer))
        case (
            ast.Assign(value=value)
            | ast.AugAssign(value=value)
            | ast.For(iter=value)
            | ast.comprehension(iter=value)
        ) if value is not target.node:
            return target.at(value)
    return None


def _targets(value: Site) -> list[Site]:
    """What a value is assigned to. It is empty if the value also goes elsewhere."""
    found = _assigned_to(value)
    return found if all(isinstance(t.node, ast.Name | ast.Attribute) for t in found) else []


def _assigned_to(value: Site) -> list[Site]:
    match outer := value.module.parent(value.node):
        case ast.Assign(targets, assigned) if assigned is value.node:
            return [value.at(target) for target in targets]
        case ast.AnnAssign(target, _, assigned) | ast.withitem(assigned, ast.expr() as target) if (
            assigned is value.node
        ):
            return [value.at(target)]
        case ast.Tuple() | ast.List():
            parts = [_counterpart(value, outer, whole) for whole in _assigned_to(value.at(outer))]
            return [] if None in parts else list(filter(None, parts))
    return []


def _counterpart(item: Site, items: ast.Tuple | ast.List, other: Site) -> Site | None:
    """The item at the same position on the other side of `a, b = x, y`."""
    if not isinstance(other.node, ast.Tuple | ast.List) or len(other.node.elts) != len(items.elts):
        return None
    if any(isinstance(each, ast.Starred) for each in (*items.elts, *other.node.elts)):
        return None
    return other.at(other.node.elts[items.elts.index(cast(ast.expr, item.node))])
