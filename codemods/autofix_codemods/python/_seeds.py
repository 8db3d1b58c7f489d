"""Finds the seeds that come from NumPy, directly or as the index that a sampler gives a dataset."""

from __future__ import annotations

import ast

from autofix.codemod import (
    Answer,
    Facts,
    Site,
    function_around,
    known,
    last_name,
    literal,
    subscript_by,
)

COUNTING = ("randint", "integers", "arange", "permutation", "generate_state", "int64", "int32")
WHOLE = ast.Add | ast.Sub | ast.Mult | ast.Mod | ast.FloorDiv


def may_be_numpys(seed: ast.expr, facts: Facts) -> bool:
    return any(
        (facts.about(part).library_name(part.node) or "").startswith("numpy.")
        for source in facts.instances.sources(facts.site(seed))
        for part in facts.about(source).backward_slice(source.node)
    )


def is_natural(seed: ast.expr, facts: Facts) -> bool:
    """Whether it comes straight from a NumPy function that counts up from a literal."""
    sources = facts.instances.sources(facts.site(seed))
    parts = [part.node for each in sources for part in facts.about(each).backward_slice(each.node)]
    calls = [part for part in parts if isinstance(part, ast.Call)]
    counting = [each for each in calls if last_name(each.func) in COUNTING]
    return (
        bool(counting)
        and all(each in counting or last_name(each.func) == "RandomState" for each in calls)
        and all(isinstance(literal(bound), int) for each in counting for bound in each.args[:1])
        and not any(isinstance(part, ast.Tuple | ast.BinOp | ast.UnaryOp) for part in parts)
    )


def numpy_sampler(seed: ast.expr, facts: Facts) -> Site | None:
    """Where a sampler gives out the NumPy integers from which this seed may be computed."""
    function, cls = function_around(facts.site(seed)), facts.classes.around(facts.site(seed))
    if not (function and function.name == "__getitem__"):
        return None
    is_sampled = any(_is_index(each, function, facts) for each in _terms(seed, facts))
    if not (is_sampled and cls and _extends(cls, "Dataset", facts)):
        return None
    for method in facts.references.definitions("__iter__", facts.file):
        if (owner := facts.classes.around(method)) and _extends(owner, "Sampler", facts):
            for node in ast.walk(method.node):
                if (array := _iterated(method.at(node))) and _is_array(method.at(array), facts):
                    return method.at(node)
    return None


def is_whole(seed: ast.expr, facts: Facts) -> Answer:
    """Whether the seed is an integer. A bare index may also be a dataset's key, such as a name."""
    if isinstance(name := facts.origin(seed), ast.Name):
        reads = facts.occurrences(name.id, function_around(facts.site(seed)))
        same = (each for each in reads if facts.definitions(each) == facts.definitions(name))
        return known(any(_gives_a_position(each, facts) for each in same))
    others = (each for each in _terms(seed, facts) if not facts.is_parameter(each))
    return known(all(facts.value(each).is_integral.is_yes for each in others))


def _terms(seed: ast.expr, facts: Facts) -> list[ast.expr]:
    """The operands of the integer arithmetic that gives the seed."""
    seed = seed if facts.is_parameter(seed) else facts.origin(seed)
    if isinstance(seed, ast.BinOp) and isinstance(seed.op, WHOLE):
        return [*_terms(seed.left, facts), *_terms(seed.right, facts)]
    return [seed]


def _is_index(term: ast.expr, function: ast.AST, facts: Facts) -> bool:
    """Whether it is the index parameter, which the function at most unpacks or shifts."""
    names = [each.arg for each in vars(function)["args"].args[1:2]]
    if not (isinstance(term, ast.Name) and term.id in names):
        return False
    named = (each for each in facts.occurrences(term.id, function) if isinstance(each, ast.Name))
    for store in (each for each in named if isinstance(each.ctx, ast.Store)):
        match facts.module.statement(store):
            case ast.AugAssign(op=op) | ast.Assign(value=ast.BinOp(op=op)) if isinstance(op, WHOLE):
                pass
            case statement if last_name(getattr(statement, "value", statement)) != term.id:
                return False
    return True


def _gives_a_position(number: ast.AST, facts: Facts) -> bool:
    """Whether it is part of arithmetic that only numbers allow, whose result is a subscript."""
    match outer := facts.parent(number):
        case ast.BinOp(op=ast.Sub() | ast.Mod() | ast.FloorDiv()):
            return subscript_by(facts.site(outer)) is not None
    return False


def _extends(cls: Site, kind: str, facts: Facts) -> bool:
    bases = facts.classes.library_bases(cls)
    return any(each.startswith("torch.utils.data.") and each.endswith(kind) for each in bases)


def _iterated(site: Site) -> ast.expr | None:
    """The sequence whose items this part of `__iter__` gives out as they are."""
    match site.node:
        case ast.For(ast.Name(item), items, [ast.Expr(ast.Yield(ast.Name(given)))]):
            return items if item == given else None
        case ast.YieldFrom(items) | ast.Return(ast.Call(ast.Name("iter"), [items])):
            return items
    return None


def _is_array(items: Site, facts: Facts) -> bool:
    return facts.about(items).value(items).present.is_a("array").is_yes
