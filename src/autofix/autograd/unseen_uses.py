"""Uses that the interpreter does not follow: of a function, of a stack of layers, of a tensor."""

from __future__ import annotations

import ast

from autofix.autograd.escapes import parameter_for
from autofix.inference.callers import CallerIndex, is_called_by_name
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, known
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.syntax import last_name

_LISTS_LAYERS = ("_modules", "children", "named_children")
_ITERATING = (
    "itertools.",
    *(f"builtins.{name}" for name in ("enumerate", "iter", "list", "reversed", "tuple", "zip")),
)
_LONGEST_CHAIN = 3
_WRITING_FUNCTIONS = (
    "torch.distributed.",
    "random.shuffle",
    *(f"numpy.{name}" for name in ("copyto", "fill_diagonal", "place", "put", "random.shuffle")),
)


def may_write(call: Site, classes: Classes) -> bool:
    """Whether a call that was not followed may write to its arguments.

    A library's function or method does so only if it is listed here, ends in an underscore, or
    takes `out` or `inplace`. Any other callable may.
    """
    if not isinstance(call.node, ast.Call):
        return False
    callee, name = call.node.func, last_name(call.node.func)
    if name.endswith("_") or any(each.arg in ("out", "inplace") for each in call.node.keywords):
        return True
    if library := classes.names.library_name(call.module, callee):
        return library.startswith(_WRITING_FUNCTIONS)
    return not (isinstance(callee, ast.Attribute) and classes.references.defines(name, call).is_no)


def has_hidden_caller(unit: Site, callers: CallerIndex) -> bool:
    """Whether a function may be called where the search for its callers shows no call."""
    if not isinstance(unit.node, FunctionNode):
        return False
    name = unit.node.name
    if name != "forward" and any(map(name.startswith, _computed_names(unit))):
        return True
    units = callers.of(unit).items if is_called_by_name(unit) else ()
    return any(
        _is_handed_on(Site(module, node))
        for module in dict.fromkeys(caller.module for caller in units)
        for node in module.occurrences(name)
        if isinstance(node, ast.Name | ast.Attribute)
    )


def _computed_names(unit: Site) -> list[str]:
    """The known beginning of each name that the file looks up on `self` or among its globals."""
    module, keys = unit.module, []
    for node in (*module.occurrences("getattr"), *module.occurrences("globals")):
        match [*module.ancestors(node)][:2]:
            case [ast.Call(ast.Name("getattr"), [ast.Name("self"), key, *_]), _]:
                keys.append(key)
            case [ast.Call(ast.Name("globals")), ast.Subscript(_, key)]:
                keys.append(key)
    return [_beginning(key) for key in keys]


def _beginning(key: ast.expr) -> str:
    match key:
        case ast.Constant(str(text)):
            return text.partition("%")[0].partition("{")[0]
        case ast.JoinedStr([first, *_]) | ast.BinOp(first):
            return _beginning(first)
        case ast.Call(ast.Attribute(template, "format")):
            return _beginning(template)
    return ""


def _is_handed_on(function: Site) -> bool:
    """Whether a function is passed as a value or called in a lambda, so a library may call it."""
    around = list(function.module.ancestors(function.node))
    is_called = isinstance(around[0], ast.Call) and around[0].func is function.node
    return not is_called or any(isinstance(outer, ast.Lambda) for outer in around)


def is_stack_taken_apart(layer: Site, classes: Classes) -> Answer:
    """Whether the attribute that holds this layer's `Sequential` is run piece by piece."""
    match layer.module.statement(layer.node):
        case ast.Assign([ast.Attribute() as stack]):
            uses = classes.accesses(layer.at(stack), ast.Load)
            return uses.any(lambda use: _takes_apart(use, classes, _LONGEST_CHAIN))
    return NO


def _takes_apart(use: Site, classes: Classes, depth: int) -> Answer:
    defuse = DefUse(classes)
    match [*use.module.ancestors(use.node)][:2]:
        case [ast.Call(callee), _] if callee is use.node:
            return NO
        case [ast.Attribute(attr=name), _]:
            return known(name in _LISTS_LAYERS)
        case [ast.Subscript(), ast.Attribute()] | [ast.Compare() | ast.If(), _]:
            return NO
        case [ast.Subscript() | ast.For() | ast.comprehension() | ast.Starred(), _]:
            return YES
        case [ast.Assign(), _] if depth:
            reads = defuse.readers(use)
        case [ast.keyword(), ast.Call() as call] | [ast.Call() as call, _] if depth:
            if library := classes.names.library_name(use.module, call.func):
                return known(library.startswith(_ITERATING))
            helper = classes.names.resolve(use.module, call.func)
            if not isinstance(helper, Site) or not isinstance(helper.node, FunctionNode):
                return UNKNOWN
            if not (parameter := parameter_for(use.node, call, helper)):
                return UNKNOWN
            reads = defuse.reads_of(parameter)
        case _:
            return UNKNOWN
    return reads.any(lambda read: _takes_apart(read, classes, depth - 1))
