"""Writes the code that gives a module's own parameters the values that its constructor gave."""

from __future__ import annotations

import ast
from itertools import groupby
from textwrap import indent
from typing import NamedTuple

from autofix.codemod import Facts, Site, bind, last_name, method

from .parts import Part, Step
from .restating import NotRepeatable, Restater

# The library keeps these functions of `torch.nn.init` away from loaded tensors.
_GUARDED = (
    "uniform_ normal_ constant_ ones_ zeros_ eye_ dirac_ xavier_uniform_ xavier_normal_ "
    "kaiming_uniform_ kaiming_normal_ trunc_normal_ orthogonal_ sparse_"
).split()
_FILLERS = {"zeros": "zeros_", "ones": "ones_", "randn": "normal_", "rand": "uniform_", "empty": ""}
_LOADED = 'getattr({}, "_is_hf_initialized", False)'


class _Write(NamedTuple):
    number: int
    code: str
    names: tuple[str, ...]
    """The parameters that it writes to."""
    is_guarded: bool


def first_values(owner: Part, names: list[str], restater: Restater) -> str | None:
    """Gives None if the constructor's work cannot be repeated on the module alone."""
    try:
        found = {each for name in names for each in _writes(owner, name, restater)}
    except NotRepeatable:
        return None
    blocks = []
    for tests, writes in groupby(sorted(found), lambda it: _tests(it, owner, restater.module)):
        block = "\n".join(each.code for each in writes)
        for test in reversed(tests):
            block = f"if {test}:\n{indent(block, '    ')}"
        blocks.append(block)
    return "\n".join(blocks)


def unless_loaded(module: str) -> str:
    return f"not any({_LOADED.format('it')} for it in {module}.parameters(False))"


def _tests(write: _Write, owner: Part, module: str) -> list[str]:
    # A model that extends another is visited before its own constructor has ended.
    is_early = owner.is_model and owner.is_open
    unsure = [name for name in write.names if is_early or not owner.slots[name].is_fixed]
    is_there = [f'getattr({module}, "{name}", None) is not None' for name in unsure]
    if len(write.names) > 1:
        if len(unsure) < len(write.names):
            is_there = []
        return [*is_there[:1], *[unless_loaded(module)] * (not write.is_guarded)]
    is_new = f"not {_LOADED.format(f'{module}.{write.names[0]}')}"
    return [*is_there, *[is_new] * (not write.is_guarded)]


def _writes(owner: Part, name: str, restater: Restater) -> list[_Write]:
    tensor = owner.slots[name].part
    if not tensor.creation or any(each.home == (owner, name) for each in owner.others):
        raise NotRepeatable
    step = tensor.creation[-1]
    later = [_later_write(steps, tensor, owner, restater) for steps in tensor.writes]
    first = tensor.writes[0] if tensor.writes else ()
    is_plain = all(not isinstance(it.statement.node, ast.If) for it in _after(first, tensor))
    if first and is_plain and _overwrites(first[-1].statement, restater.facts):
        return later
    if code := _creation(tensor, f"{restater.module}.{name}", restater):
        return [_Write(step.number, code, (name,), is_guarded=True), *later]
    # What seems to be a size may be data, so only a write of the whole tensor will do.
    if not first or isinstance(first[-1].statement.node, ast.Assign | ast.AugAssign):
        raise NotRepeatable
    return later


def _after(steps: tuple[Step, ...], tensor: Part) -> list[Step]:
    """The statements in progress that began after the tensor was made."""
    return [each for each in steps if each not in tensor.creation]


def _later_write(steps: tuple[Step, ...], tensor: Part, owner: Part, restater: Restater) -> _Write:
    """Repeats the outermost statement that changes nothing but the module's own parameters."""
    own = {slot.part: name for name, slot in owner.slots.items() if slot.part.is_tensor}
    for step in _after(steps, tensor):
        node = step.statement.node
        if step.names.get("self") is not owner:
            break
        if step.changed <= own.keys():
            leaves = [it[-1] for part in step.changed for it in part.writes if step in it]
            is_guarded = all(_is_guarded(each.statement, restater.facts) for each in leaves)
            names = tuple(sorted(own[each] for each in step.changed))
            return _Write(step.number, restater.code(node, step), names, is_guarded)
        if not isinstance(node, ast.Expr):
            break
    raise NotRepeatable


def _init_function(call: ast.AST, at: Site, facts: Facts) -> str:
    name = isinstance(call, ast.Call) and facts.names.library_name(at.module, call.func)
    return name.removeprefix("torch.nn.init.") if name and name.startswith("torch.nn.init.") else ""


def _is_guarded(statement: Site, facts: Facts) -> bool:
    """The library patches the module `init`, so a function that was imported from it escapes."""
    match statement.node:
        case ast.Expr(ast.Call(ast.Attribute(), [ast.Attribute(ast.Name("self")), *_]) as call):
            return _init_function(call, statement, facts) in _GUARDED
    return False


def _overwrites(statement: Site, facts: Facts) -> bool:
    """Whether the statement sets every element, whatever it held."""
    match statement.node:
        case ast.Expr(ast.Call(_, [ast.Attribute(), *_]) as call) if _init_function(
            call, statement, facts
        ):
            return not any(isinstance(each, ast.Subscript) for each in ast.walk(call.args[0]))
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(ast.Attribute(), "data"), name))):
            return name in ("normal_", "uniform_", "fill_", "zero_")
    return False


def _creation(tensor: Part, target: str, restater: Restater) -> str:
    """The code for the value in `Parameter(...)`. It is empty for a tensor without values."""
    step, made, facts = tensor.creation[-1], tensor.made_at, restater.facts
    given = made and isinstance(made.node, ast.Call) and bind(made.node, "data, requires_grad=")
    if not (made and given and "data" in given):
        raise NotRepeatable
    value = given["data"]
    core = _core(value, made, facts)
    kind = _factory(core, made, facts)
    if kind is not None and core is value:
        return _FILLERS[kind] and f"initialization.{_FILLERS[kind]}({target})"
    match value:
        case ast.Call(ast.Attribute(), [first, *_]) if first is core and kind is not None:
            if _init_function(value, made, facts) in _GUARDED:
                return restater.code(value, step, {core: target})
    if kind == "empty" and not any(method(each).endswith("_") for each in ast.walk(value)):
        raise NotRepeatable
    code = restater.code(value, step, {core: f"torch.{kind}_like({target})"} if kind else {})
    _require_own_numbers(code, step, restater.module, target)
    return f"initialization.copy_({target}, {code})"


def _require_own_numbers(code: str, step: Step, module: str, target: str) -> None:
    """Other tensors hold loaded values by now, and a tensor that is made by size holds none."""
    holder = step.names.get("self")
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner == module:
                is_plain = isinstance(holder, Part) and name in (*holder.assigned, "config")
                if not is_plain and f"{owner}.{name}" != target:
                    raise NotRepeatable
            case ast.Call(func, arguments) if last_name(func).endswith(("Tensor", "empty")):
                if not all(isinstance(each, ast.List) for each in arguments):
                    raise NotRepeatable


def _core(value: ast.expr, at: Site, facts: Facts) -> ast.expr:
    """What is left of a value without the operations around it that keep its shape."""
    match value:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), right):
            tensors = [each for each in (left, right) if _has_tensor(each, at, facts)]
            return _core(tensors[0], at, facts) if len(tensors) == 1 else value
        case ast.UnaryOp(_, operand):
            return _core(operand, at, facts)
        case ast.Call(_, [first, *_]) if _init_function(value, at, facts):
            return _core(first, at, facts)
        case ast.Call(ast.Attribute(ast.Call() as inner, name)):
            keeps = name in ("normal_", "uniform_", "fill_", "zero_", "float", "to", "cuda")
            return _core(inner, at, facts) if keeps else value
    return value


def _has_tensor(value: ast.expr, at: Site, facts: Facts) -> bool:
    calls = (each.func for each in ast.walk(value) if isinstance(each, ast.Call))
    return any((facts.names.library_name(at.module, it) or "").startswith("torch.") for it in calls)


def _factory(value: ast.expr, at: Site, facts: Facts) -> str | None:
    """Which of torch's factories makes the value from sizes alone."""
    if not isinstance(value, ast.Call):
        return None
    owner, _, name = (facts.names.library_name(at.module, value.func) or "").rpartition(".")
    if name.endswith("Tensor") and not any(isinstance(each, ast.List) for each in value.args):
        name = "empty"
    return name if owner == "torch" and name in _FILLERS else None
