"""The edits that turn an autograd function with instances into a static one."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.codemod import (
    Call,
    Code,
    Edit,
    Facts,
    Operand,
    Symbol,
    bind,
    change_call,
    change_function,
    extend_tuple,
    insert_before,
    is_super,
    remove_statement,
    replace,
)
from autofix_codemods.torch._calls import can_reorder, reads, scope_of
from autofix_codemods.torch._classes import own_method
from autofix_codemods.torch._legacy_uses import Obstacle, Use


def edits(function: ast.ClassDef, uses: Sequence[Use], facts: Facts) -> list[Edit]:
    """Raises Obstacle."""
    forward, constructor = own_method(function, "forward"), own_method(function, "__init__")
    if forward is None:
        raise Obstacle(function.bases[0], "it has no `forward` of its own")
    settings = _parameters(constructor) if constructor else []
    for use in uses:
        if use.kind == "other" or (use.kind == "applied" and constructor):
            raise Obstacle(use.site, "this use does more than call an instance")
    is_stored = any(use.kind == "stored" for use in uses)
    # `functools.partial` can only bind leading arguments, and defaults have to stay last.
    leading = bool(settings) and (is_stored or bool(forward.args.vararg or forward.args.defaults))
    found = [e for use in uses if use.is_called for e in _call(use, constructor, leading, facts)]
    if _is_static(forward):
        if constructor:
            raise Obstacle(constructor.args.args[0], "a static `forward` cannot see the instance")
        return found
    stored = _stored(constructor) if constructor else {}
    _check_state(function, forward, is_stored)
    if leading and "needs_input_grad" in facts.module.source.segment(function):
        raise Obstacle(forward.args.args[0], "`needs_input_grad` would count the new arguments")
    found += _methods(function, forward, settings, stored, leading, facts)
    return [*found, remove_statement(constructor)] if constructor else found


def _is_static(method: ast.FunctionDef) -> bool:
    return any(
        getattr(each, "id", "") in ("staticmethod", "classmethod") for each in method.decorator_list
    )


def _parameters(constructor: ast.FunctionDef) -> list[str]:
    signature = constructor.args
    if signature.vararg or signature.kwarg or signature.kwonlyargs or signature.posonlyargs:
        raise Obstacle(constructor, "the constructor takes more than plain parameters")
    return [parameter.arg for parameter in signature.args[1:]]


def _stored(constructor: ast.FunctionDef) -> dict[str, ast.expr]:
    """What the constructor puts on the instance, which must be all that it does."""
    stored = {}
    for statement in constructor.body:
        match statement:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value) if _is_fixed(value):
                stored[name] = value
            case ast.Expr(ast.Call(ast.Attribute(owner, "__init__"), [], [])) if is_super(owner):
                continue
            case ast.Pass() | ast.Expr(ast.Constant()):
                continue
            case _:
                raise Obstacle(statement, "the constructor does more than store its arguments")
    return stored


def _is_fixed(value: ast.expr) -> bool:
    """It is the same whether it is evaluated once or at every call."""
    allowed = ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp | ast.Tuple
    nodes = [node for node in ast.walk(value) if isinstance(node, ast.expr)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return (
        all(isinstance(node, allowed | ast.Call) for node in nodes)
        and all(getattr(call.func, "id", "") in ("int", "float", "bool") for call in calls)
        and not reads("self", value)
    )


def _check_state(function: ast.ClassDef, forward: ast.FunctionDef, is_stored: bool) -> None:
    """`ctx` is a new object at every call, and has none of the class's own members."""
    methods = [each for each in (forward, own_method(function, "backward")) if each]
    members = {getattr(statement, "name", "") for statement in function.body}
    members |= {
        node.id
        for statement in function.body
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for node in ast.walk(statement)
        if isinstance(node, ast.Name)
    }
    for method in methods:
        if not method.args.args:
            raise Obstacle(method, f"`{method.name}` has no plain parameter for the instance")
        own = method.args.args[0].arg
        uses = [n for n in ast.walk(method) if getattr(getattr(n, "value", None), "id", "") == own]
        for use in uses:
            if not isinstance(use, ast.Attribute):
                continue
            if use.attr in members:
                raise Obstacle(use, f"`ctx` would not have `{use.attr}`")
            is_written = isinstance(use.ctx, ast.Store)
            if is_stored and is_written and _is_carried(use, forward):
                raise Obstacle(use, f"`{use.attr}` is kept from one call to the next")
        if len(reads(own, method)) != sum(isinstance(use, ast.Attribute) for use in uses):
            raise Obstacle(method.args.args[0], f"`{method.name}` passes the instance on")


def _is_carried(write: ast.Attribute, forward: ast.FunctionDef) -> bool:
    """False if `forward` sets the attribute afresh, before anything can read it."""
    text = ast.unparse(write)
    for statement in forward.body:
        mentions = [
            node
            for node in ast.walk(statement)
            if isinstance(node, ast.Attribute) and ast.unparse(node) == text
        ]
        if mentions:
            is_read = any(isinstance(node.ctx, ast.Load) for node in mentions)
            return is_read or not isinstance(statement, ast.Assign)
    return True


def _call(use: Use, constructor: ast.FunctionDef | None, leading: bool, facts: Facts) -> list[Edit]:
    made, module = use.site.node, use.site.module
    assert isinstance(made, ast.Call)
    settings = _settings(use, made, constructor)
    apply: Operand = Code("$function.apply", function=made.func)
    outer = module.parent(made)
    if use.kind == "stored":
        bound = Call(made, Symbol("functools.partial"), [apply, *settings])
        return [replace(made, bound if settings else apply).inside(module)]
    assert isinstance(outer, ast.Call)
    if outer.keywords:
        raise Obstacle(use.site, "`apply` takes no keywords")
    if leading:
        return [change_call(outer, callee=apply, prepend=settings).inside(module)]
    there = Facts(facts.project, module, facts.target)
    written = [each for each in settings if isinstance(each, ast.expr)]
    if not all(can_reorder(one, other, there) for one in written for other in outer.args):
        raise Obstacle(use.site, "the arguments would be evaluated in another order")
    return [change_call(outer, callee=apply, append=settings).inside(module)]


def _settings(use: Use, made: ast.Call, constructor: ast.FunctionDef | None) -> list[Operand]:
    """The constructor's arguments, all by position."""
    names = _parameters(constructor) if constructor else []
    defaults = constructor.args.defaults if constructor else []
    default_of = dict(zip(reversed(names), reversed(defaults), strict=False))
    given = bind(made, ", ".join(name + "=" * (name in default_of) for name in names))
    if given is None or given.hidden:
        raise Obstacle(use.site, "the constructor's arguments are not written out")
    settings: list[Operand] = []
    for name in names:
        if name in given:
            settings.append(given[name])
        elif all(
            isinstance(n, ast.Constant)
            for n in ast.walk(default_of[name])
            if isinstance(n, ast.Name | ast.Constant | ast.List | ast.Dict)
        ):
            settings.append(ast.unparse(default_of[name]))
        else:
            raise Obstacle(default_of[name], f"the default of `{name}` is not a plain literal")
    return settings


def _methods(
    function: ast.ClassDef,
    forward: ast.FunctionDef,
    settings: list[str],
    stored: dict[str, ast.expr],
    leading: bool,
    facts: Facts,
) -> Iterator[Edit]:
    taken = {getattr(n, "id", None) or getattr(n, "arg", None) for n in ast.walk(forward)}
    from_outside = {
        n.id for value in stored.values() for n in ast.walk(value) if isinstance(n, ast.Name)
    }
    inputs = {parameter.arg for parameter in forward.args.args}
    own = {n.id for n in ast.walk(forward) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    own |= inputs
    # A local of the same name is harmless, since the setting is stored before it is assigned.
    clashes = (set(settings) & (inputs | (taken - own))) | ((from_outside - set(settings)) & own)
    if clashes:
        raise Obstacle(forward.args.args[0], f"`{min(clashes)}` means something else in `forward`")
    backward = own_method(function, "backward")
    for method in (each for each in (forward, backward) if each and not _is_static(each)):
        old = method.args.args[0].arg
        new = old if old != "self" or "ctx" in facts.module.source.segment(method) else "ctx"
        added = settings if method is forward else []
        yield change_function(
            method,
            decorator="staticmethod",
            first=new,
            leading=added if leading else (),
            trailing={} if leading else dict.fromkeys(added),
        )
        yield from (replace(name, new) for name in reads(old, method) if new != old)
        if method is forward:
            first = forward.body[min(ast.get_docstring(forward) is not None, len(forward.body) - 1)]
            for name, value in stored.items():
                yield insert_before(first, Code(f"{new}.{name} = $value", value=value))
    if backward and settings:
        several = len(forward.args.args) > 2 or forward.args.vararg is not None
        before, after = (len(settings), 0) if leading else (0, len(settings))
        for node in ast.walk(backward):
            if isinstance(node, ast.Return) and scope_of(node, facts) is backward:
                if node.value is None:
                    raise Obstacle(node, "`backward` returns no gradient here")
                spread = several or _is_tuple_call(node.value)
                yield extend_tuple(node.value, before=before, after=after, spread=spread)


def _is_tuple_call(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tuple"
