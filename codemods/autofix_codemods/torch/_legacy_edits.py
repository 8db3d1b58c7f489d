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
    can_reorder,
    change_call,
    change_function,
    default_of,
    extend_tuple,
    insert_before,
    is_super,
    last_name,
    literal,
    own_method,
    remove_statement,
    replace,
    signature_of,
    statements,
)
from autofix_codemods.torch._legacy_uses import Obstacle, Use


def edits(function: ast.ClassDef, uses: Sequence[Use], facts: Facts) -> list[Edit]:
    """Raises Obstacle if the function cannot be converted."""
    forward, constructor = (
        own_method(facts.site(function), "forward"),
        own_method(facts.site(function), "__init__"),
    )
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
    _check_state(function, forward, is_stored, facts)
    if leading and facts.occurrences("needs_input_grad", function):
        raise Obstacle(forward.args.args[0], "`needs_input_grad` would count the new arguments")
    found += _methods(function, forward, settings, stored, leading, facts)
    return [*found, remove_statement(constructor)] if constructor else found


def _is_static(method: ast.FunctionDef) -> bool:
    return any(last_name(each) in ("staticmethod", "classmethod") for each in method.decorator_list)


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
    """Whether the value is the same if it is evaluated once or at every call."""
    allowed = ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp | ast.Tuple
    nodes = [node for node in ast.walk(value) if isinstance(node, ast.expr)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return (
        all(isinstance(node, allowed | ast.Call) for node in nodes)
        and all(last_name(call.func) in ("int", "float", "bool") for call in calls)
        and "self" not in map(last_name, nodes)
    )


def _check_state(
    function: ast.ClassDef, forward: ast.FunctionDef, is_stored: bool, facts: Facts
) -> None:
    """`ctx` is a new object at every call, and has none of the class's own members."""
    methods = [each for each in (forward, own_method(facts.site(function), "backward")) if each]
    for method in methods:
        if not method.args.args:
            raise Obstacle(method, f"`{method.name}` has no plain parameter for the instance")
        for use in map(facts.parent, _reads_of_instance(method, facts)):
            if not isinstance(use, ast.Attribute):
                raise Obstacle(method.args.args[0], f"`{method.name}` passes the instance on")
            if facts.classes.member(facts.site(function), use.attr):
                raise Obstacle(use, f"`ctx` would not have `{use.attr}`")
            is_written = isinstance(use.ctx, ast.Store)
            if is_stored and is_written and _is_carried(use.attr, forward, facts):
                raise Obstacle(use, f"`{use.attr}` is kept from one call to the next")


def _reads_of_instance(method: ast.FunctionDef, facts: Facts) -> list[ast.expr]:
    reads = facts.defuse.reads_of(facts.site(method.args.args[0]))
    return [read.node for read in reads if isinstance(read.node, ast.expr)]


def _is_carried(name: str, forward: ast.FunctionDef, facts: Facts) -> bool:
    """Gives False if `forward` sets the attribute afresh, before anything can read it."""
    for statement in forward.body:
        named = facts.occurrences(name, statement)
        if mentions := [node for node in named if isinstance(node, ast.Attribute)]:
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
    there = facts.about(use.site)
    written = [each for each in settings if isinstance(each, ast.expr)]
    if not all(can_reorder(one, other, there).is_yes for one in written for other in outer.args):
        raise Obstacle(use.site, "the arguments would be evaluated in another order")
    return [change_call(outer, callee=apply, append=settings).inside(module)]


def _settings(use: Use, made: ast.Call, constructor: ast.FunctionDef | None) -> list[Operand]:
    """The constructor's arguments, all by position."""
    given = bind(made, signature_of(constructor, bound=True) if constructor else "")
    if given is None or given.hidden:
        raise Obstacle(use.site, "the constructor's arguments are not written out")
    settings: list[Operand] = []
    for parameter in constructor.args.args[1:] if constructor else ():
        default = constructor and default_of(parameter, constructor)
        if (name := parameter.arg) in given:
            settings.append(given[name])
        elif default and isinstance(literal(default), int | float | str | tuple | None):
            settings.append(ast.unparse(default))
        else:
            raise Obstacle(default or parameter, f"the default of `{name}` is not a plain literal")
    return settings


def _methods(
    function: ast.ClassDef,
    forward: ast.FunctionDef,
    settings: list[str],
    stored: dict[str, ast.expr],
    leading: bool,
    facts: Facts,
) -> Iterator[Edit]:
    taken = {
        name
        for name in settings
        if any(isinstance(n, ast.Name | ast.arg) for n in facts.occurrences(name, forward))
    }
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
    backward = own_method(facts.site(function), "backward")
    for method in (each for each in (forward, backward) if each and not _is_static(each)):
        old = method.args.args[0].arg
        new = old if old != "self" or facts.occurrences("ctx", method) else "ctx"
        added = settings if method is forward else []
        yield change_function(
            method,
            decorator="staticmethod",
            first=new,
            leading=added if leading else (),
            trailing={} if leading else dict.fromkeys(added),
        )
        yield from (replace(name, new) for name in _reads_of_instance(method, facts) if new != old)
        if method is forward:
            first = forward.body[min(ast.get_docstring(forward) is not None, len(forward.body) - 1)]
            for name, value in stored.items():
                yield insert_before(first, Code(f"{new}.{name} = $value", value=value))
    if backward and settings:
        several = len(forward.args.args) > 2 or forward.args.vararg is not None
        before, after = (len(settings), 0) if leading else (0, len(settings))
        for node in statements(backward.body):
            if isinstance(node, ast.Return):
                if node.value is None:
                    raise Obstacle(node, "`backward` returns no gradient here")
                spread = several or facts.callee(node.value) == "builtins.tuple"
                yield extend_tuple(node.value, before=before, after=after, spread=spread)
