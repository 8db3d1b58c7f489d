"""Finds where a gradient gets a second holder, and the steps that clear it."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from autofix.codemod import (
    Facts,
    Site,
    assigned_value,
    can_follow,
    last_name,
    method,
    running_scope,
)

GRADIENT = ("grad", "_grad")
# A move or a cast gives the same tensor if there is nothing to do.
_KEEP_STORAGE = ("detach", "view", "view_as", "reshape", "narrow", "to", "cpu", "cuda", "float")
_BUFFERS = ("zeros", "empty", "new_zeros", "new_empty")
_MOST_CALLS = 3


def is_gradient(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in GRADIENT


def storage_of(node: ast.expr, facts: Facts) -> ast.expr:
    """The expression whose memory a value shares, past variables and views."""
    match origin := facts.origin(node):
        case ast.Attribute(inner, "data") | ast.Subscript(inner, ast.Slice()):
            return storage_of(inner, facts)
        case ast.Call(ast.Attribute(inner, name)) if name in _KEEP_STORAGE:
            return storage_of(inner, facts)
    return origin


def stores(near: Site, facts: Facts) -> Iterator[tuple[Site, ast.expr]]:
    """Each assignment of a gradient or of its data, with the storage that it is given."""
    found = [s for name in GRADIENT for s in facts.references.attributes(name, ast.Store, near)]
    for data in facts.references.attributes("data", ast.Store, near, beside="grad"):
        if is_gradient(vars(data.node)["value"]):
            found.append(data)
    for store in found:
        if (value := assigned_value(store)) and isinstance(value.node, ast.expr):
            yield store, storage_of(value.node, facts.about(store))


def _zeroings(site: Site) -> list[ast.Call]:
    """The calls of `zero_grad` that run in the same function as `site`."""
    module, scope = site.module, running_scope(site)
    calls = (module.parent(name) for name in module.occurrences("zero_grad", scope))
    return [
        call
        for call in calls
        if isinstance(call, ast.Call) and method(call) == "zero_grad"
        if running_scope(site.at(call)) is scope
    ]


def _routes(store: Site, facts: Facts) -> list[list[Site]]:
    """The store and the calls that lead to it, up to the first function that clears gradients."""
    found = [[store]]
    for route in found:
        if len(route) <= _MOST_CALLS and not _zeroings(route[-1]):
            found += ([*route, call] for call in _callers(route[-1], facts))
    return found


def _callers(site: Site, facts: Facts) -> list[Site]:
    function = running_scope(site)
    if not isinstance(function, ast.FunctionDef):
        return []
    owner = site.module.parent(function)
    if isinstance(owner, ast.ClassDef) and function.name != "__init__":
        return list(facts.references.method_calls(function.name, site))
    uses = facts.references.to(site.at(owner if isinstance(owner, ast.ClassDef) else function))
    calls = ((use, use.module.parent(use.node)) for use in uses)
    return [use.at(c) for use, c in calls if isinstance(c, ast.Call) and c.func is use.node]


def _model_of(tensor: ast.expr, route: list[Site], facts: Facts) -> ast.expr | None:
    """What a tensor is a parameter of, as the last function of the route spells it."""
    model: ast.expr | None = _listed_from(tensor, facts.about(route[0]))
    for inner, call in pairwise(route):
        function = running_scope(inner)
        if isinstance(model, ast.Name) and isinstance(function, ast.FunctionDef):
            assert isinstance(call.node, ast.Call)
            names = [each.arg for each in function.args.args]
            is_method = isinstance(inner.module.parent(function), ast.ClassDef)
            passed = dict(zip(names[is_method:], call.node.args, strict=False))
            passed |= {each.arg: each.value for each in call.node.keywords if each.arg}
            model = passed.get(model.id)
    return model


def _listed_from(tensor: ast.expr, facts: Facts) -> ast.expr:
    for loop in facts.ancestors(tensor):
        if isinstance(loop, ast.For):
            pairs = [(loop.target, loop.iter)]
            match loop.target, loop.iter:
                case ast.Tuple(targets), ast.Call(ast.Name("zip"), lists):
                    pairs = list(zip(targets, lists, strict=False))
            for target, listed in pairs:
                if isinstance(tensor, ast.Name) and facts.occurrences(tensor.id, target):
                    match facts.origin(listed):
                        case ast.Call(ast.Attribute(model, "parameters" | "named_parameters")):
                            return model
                    return listed
    return tensor


def comes_loose(store: Site, source: ast.expr, zeroing: Site, facts: Facts) -> bool:
    """Whether the code relies on a store's sharing to outlast a call of `zero_grad`."""
    if not is_gradient(source) and not _is_buffer(store, source, facts):
        return False
    found = _routes(store, facts)
    if not any(_zeroings(route[-1]) for route in found):
        # The sharing is set up apart from the steps.
        ends = [route[-1] for route in found]
        is_in_a_step = any(_names(end, "backward") or _names(end, "step") for end in ends)
        is_near = any(
            end.module is zeroing.module or zeroing.module.path in facts.about(end).imported_paths
            for end in ends
        )
        return is_near and not is_in_a_step
    for route in (each for each in found if zeroing.node in _zeroings(each[-1])):
        if _loops(zeroing) and not can_follow(route[-1], zeroing):
            return True
        if is_gradient(source) and _is_missed(vars(source)["value"], route, zeroing, facts):
            return True
    return False


def _is_buffer(store: Site, source: ast.expr, facts: Facts) -> bool:
    """Whether the gradient is a view of a tensor that is allocated for more than this store."""
    made = facts.definitions(store.at(source)).items
    return any(
        isinstance(each.node, ast.Call)
        and last_name(each.node.func) in _BUFFERS
        and not _loops(each) & _loops(store)
        and each.module.statement(each.node) is not store.module.statement(store.node)
        for each in made
    )


def _is_missed(tensor: ast.expr, route: list[Site], zeroing: Site, facts: Facts) -> bool:
    """Whether a step that shares gradients relies on one `zero_grad` to serve both holders."""
    if len({ast.unparse(each.func) for each in _zeroings(zeroing)}) > 1:
        return False
    if _is_shared_once(route[0]):
        return True
    if not (model := _model_of(tensor, route, facts)):
        return False
    receiver = vars(zeroing.node)["func"].value
    built = (part for each in facts.definitions(receiver) for part in ast.walk(each.node))
    if ast.unparse(model) in map(ast.unparse, [receiver, *built]):
        return False
    is_rebuilt = isinstance(model, ast.Name) and any(
        running_scope(each) is running_scope(zeroing) and _loops(zeroing) <= _loops(each)
        for each in facts.definitions(route[-1].at(model))
    )
    return not is_rebuilt and not any(map(_clears_by_hand, route))


def _is_shared_once(store: Site) -> bool:
    """Whether the store is skipped once its target has a gradient."""
    tests = (n for n in ast.walk(running_scope(store)) if isinstance(n, ast.Compare))
    owner = ast.unparse(vars(store.node)["value"])
    return any(
        is_gradient(test.left) and ast.unparse(vars(test.left)["value"]) == owner for test in tests
    )


def _clears_by_hand(site: Site) -> bool:
    for node in ast.walk(running_scope(site)):
        match node:
            case ast.Assign([target], ast.Constant(None)) if is_gradient(target):
                return True
            case ast.Attribute(owner, "zero_") if any(map(is_gradient, ast.walk(owner))):
                return True
    return False


def _loops(site: Site) -> set[ast.AST]:
    return {up for up in site.module.ancestors(site.node) if isinstance(up, ast.For | ast.While)}


def _names(site: Site, word: str) -> bool:
    """Whether the word occurs in the function that `site` runs in."""
    scope = running_scope(site)
    return any(running_scope(site.at(n)) is scope for n in site.module.occurrences(word, scope))
