"""Shows by def-use alone that autograd cannot refuse a write, so that it needs no run."""

from __future__ import annotations

import ast
from itertools import takewhile

from autofix.inference.callers import name_of, unit_of
from autofix.inference.flows import Flows
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import OPERATIONS, RESULT
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import reaching
from autofix.semantic.module import Site
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import last_name, literal, method
from autofix.source.file import position

CONTAINERS = (ast.List, ast.Tuple, ast.ListComp, ast.Dict, ast.DictComp)
_MAKE_CONTAINERS = ("Counter", "OrderedDict", "defaultdict", "dict", "list", "sorted", "tolist")
_GIVE_NO_TENSOR = frozenset(
    "astype device dim dtype format item join len ndim numel numpy shape size".split()
)
_KNOW_NO_TENSORS = (
    *("cv2.", "math.", "numpy.", "scipy.", "time."),
    *(f"builtins.{name}" for name in ("float", "int", "range", "str")),
)
_FACTORIES = ("arange", "empty", "eye", "full", "ones", "rand", "randn", "zeros")
_COPIES = frozenset(
    name
    for name, row in OPERATIONS.items()
    if row.result == "copy" and RESULT not in dict(row.saves) and "inplace" not in row.parameters
)
_MAY_KEEP_MEMORY = frozenset({"contiguous", "cpu", "cuda", "to", "type", "type_as", *dtypes.CASTS})
_MOST_MENTIONS = 48


def is_harmless(write: Site, flows: Flows) -> bool:
    """Whether an assignment or a method's call writes to no tensor, or to a new and unread one."""
    match write.node:
        case ast.AugAssign(target, _, value):
            is_step = isinstance(value, ast.Constant) and type(value.value) is int
            if is_step and _is_counter(write.at(target), flows):
                return True
            written: list[ast.expr] = [target]
        case ast.Assign(wholes):
            parts = (t for w in wholes for t in (w.elts if isinstance(w, ast.Tuple) else [w]))
            written = [part.value for part in parts if isinstance(part, ast.Subscript)]
        case ast.Call(ast.Attribute(owner, name), given) if name.endswith("_"):
            is_function = given and flows.names.library_name(write.module, owner)
            written = given[:1] if is_function else [owner]
        case _:
            return False
    return all(_cannot_be_refused(write.at(each), write, flows) for each in written)


def _cannot_be_refused(written: Site, write: Site, flows: Flows) -> bool:
    return (
        root_of(written.node) is None
        or _is_container(written, flows)
        or _is_new_and_unread(written, write, flows)
        or _is_plain(written, flows)
    )


def root_of(node: ast.AST) -> str | None:
    """The variable that a written expression starts from, or an empty string.

    It is None for a write through `.data`, which has its own version and is never refused.
    """
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        if last_name(node) in ("data", "__dict__", "environ"):
            return None
        node = node.func if isinstance(node, ast.Call) else node.value
    return last_name(node)


def _is_counter(target: Site, flows: Flows) -> bool:
    """Whether the variable is given an integer somewhere, perhaps by a caller."""
    steps = (step for step, _ in flows.slice(target, lambda site: ()))
    return any(
        type(literal(step.node)) is int and type(step.module.parent(step.node)) is not ast.AugAssign
        for step in takewhile(lambda step: not _is_model_input(step), steps)
    )


def _is_model_input(step: Site) -> bool:
    """Only the interpreter can tell which calls of an object run its method."""
    is_parameter = isinstance(step.node, ast.arg)
    return is_parameter and name_of(unit_of(step).node) in ("forward", "__call__")


def _is_container(place: Site, flows: Flows) -> bool:
    if is_of_self(place.node):
        made = [each.node for each in flows.stored(place)]
    else:
        found = flows.defuse.definitions(place) if isinstance(place.node, ast.Name) else None
        made = [each.node for each in found] if found is not None and found.is_complete else []
    return bool(made) and all(map(_makes_container, made))


def _makes_container(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left):
            return _makes_container(left)
        case ast.Call(callee):
            return last_name(callee) in _MAKE_CONTAINERS
    return isinstance(node, CONTAINERS) or (isinstance(node, ast.Constant) and node.value is None)


def _is_plain(place: Site, flows: Flows) -> bool:
    """Whether it is computed from nothing but numbers, strings and NumPy's arrays."""

    def is_source(site: Site) -> bool:
        named = site.node.func if isinstance(site.node, ast.Call) else site.node
        return (
            isinstance(named, ast.Constant | ast.JoinedStr)
            or (not isinstance(site.node, ast.Name) and last_name(named) in _GIVE_NO_TENSOR)
            or (flows.names.library_name(site.module, named) or "").startswith(_KNOW_NO_TENSORS)
        )

    def operands(site: Site) -> list[ast.expr]:
        match site.node:
            case ast.BinOp(one, _, other) | ast.IfExp(_, one, other):
                return [one, other]
            case ast.UnaryOp(_, inner) | ast.Subscript(inner):
                return [inner]
            case ast.Call(ast.Attribute(inner)) if not is_source(site):
                return [] if last_name(inner) == "self" else [inner]
        return []

    steps = flows.slice(place, operands)
    return all(is_source(s) or (goes_on and not _is_model_input(s)) for s, goes_on in steps)


def _is_new_and_unread(written: Site, write: Site, flows: Flows) -> bool:
    """Whether nothing can have saved the tensor, or taken a view of it, since it was made."""
    module, scope = write.module, running_scope(write)
    match written.node:
        case ast.Subscript(whole):
            # An operator may also join lists, whose items are not new.
            given = flows.defuse.definitions(write.at(whole)) if type(whole) is ast.Name else ()
            is_joined = any(isinstance(each.node, ast.BinOp) for each in given)
            return not is_joined and _is_new_and_unread(write.at(whole), write, flows)
        case ast.Call(ast.Attribute(owner)) if _is_plain_write(written.node):
            return _is_new_and_unread(write.at(owner), write, flows)
        case ast.Name(name) as variable:
            bound = reaching(module, variable)
        case _:
            return _is_new(written, flows)
    made = [each for each in bound if type(module.parent(each.node)) is not ast.AugAssign]
    mentions = [write.at(each) for each in module.occurrences(name, scope)]
    if not made or len(mentions) > _MOST_MENTIONS:
        return False
    for binding in made:
        is_local = running_scope(write.at(binding.node)) is scope
        if not (is_local and binding.value and _is_new(write.at(binding.value), flows)):
            return False
    # A later read comes before the write in the next pass, unless each pass makes the tensor anew.
    loops = {up for up in module.ancestors(write.node) if isinstance(up, ast.For | ast.While)}
    loops -= set.intersection(*({*module.ancestors(each.node)} for each in made))
    end = position(module.statement(write.node))[2]
    return all(
        read.line > end
        and running_scope(read) is scope
        and loops.isdisjoint(module.ancestors(read.node))
        for read in mentions
        if isinstance(read.node, ast.Name) and _may_keep(read)
    )


def _is_new(made: Site, flows: Flows) -> bool:
    """Whether an expression gives memory of its own, which is no leaf and is not saved."""
    match made.node:
        case ast.Constant() | ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div()):
            return True
        case ast.Call(ast.Attribute(owner, name) as callee, _, keywords):
            library = flows.names.library_name(made.module, callee)
            is_torchs = library.startswith("torch.") if library else not is_of_self(callee)
            is_plain = all(each.arg not in ("requires_grad", "out", None) for each in keywords)
            if not (is_torchs and is_plain):
                return False
            if not library and (name in _MAY_KEEP_MEMORY or _is_plain_write(made.node)):
                return _is_new(made.at(owner), flows)
            return name in _COPIES or name.startswith("new_") or (bool(library) and _makes(name))
    return False


def _makes(function: str) -> bool:
    return function.removesuffix("_like") in _FACTORIES or function.endswith("Tensor")


def _is_plain_write(node: ast.AST | None) -> bool:
    """Whether it calls a method that writes, and that does not save what it wrote."""
    row = OPERATIONS.get((name := method(node))[:-1])
    is_saved = row is not None and row.saves_result_in_place
    return name.endswith("_") and name != "requires_grad_" and not is_saved


def _may_keep(read: Site) -> bool:
    """Whether a mention does more than to bind the variable, to write to it or to measure it."""
    node = read.node
    for outer in read.module.ancestors(node):
        match outer:
            case ast.Subscript(inner) | ast.Call(inner) if inner is node:
                node = outer
            case ast.Attribute(_, name) if name in _GIVE_NO_TENSOR - {"numpy"}:
                return False
            case ast.Attribute() if _is_plain_write(read.module.parent(outer)):
                node = outer
            case ast.AugAssign(target, operator):
                return target is not node or isinstance(operator, ast.Pow)
            case _:
                break
    is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
    return not is_stored and not isinstance(read.module.parent(node), ast.Expr)
