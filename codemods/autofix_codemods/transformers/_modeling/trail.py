"""Notes which statements of a constructor may write into each parameter and layer."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count

from autofix.codemod import Site, last_name, literal, method

from .parts import EACH, Part, Step

_SWEEPS = ("apply", "parameters", "named_parameters", "modules", "named_modules", "children")
_NO_WRITES = (
    *("size", "shape", "dim", "numel", "dtype", "device", "requires_grad", "requires_grad_"),
    *("to", "cuda", "float", "half", "eval", "flatten_parameters", "hidden_size"),
)
_STORES = ("add_module", "register_parameter", "register_buffer", "append", "extend", "__init__")


class Trail:
    def __init__(self) -> None:
        self.steps: tuple[Step, ...] = ()
        """The statements in progress, the outermost first."""
        self._numbers = count()

    @contextmanager
    def at(self, statement: Site, names: Mapping[str, object]) -> Iterator[None]:
        outer = self.steps
        self.steps = (*outer, Step(next(self._numbers), statement, dict(names)))
        for part in dict.fromkeys(_written(statement, names)):
            part.writes.append(self.steps)
            for step in self.steps:
                step.changed.add(part)
        yield
        self.steps = outer


def _written(statement: Site, names: Mapping[str, object]) -> Iterator[Part]:
    for node in (each for head in _heads(statement.node) for each in ast.walk(head)):
        outer = statement.module.parent(node)
        if not (part := _named(node, names)) or (outer and _named(outer, names)):
            continue
        member = outer.attr if isinstance(outer, ast.Attribute) else ""
        if member in _SWEEPS:
            yield from part.own_parts()[1:] if isinstance(part.cls, Site) else part.own_parts()
        elif not isinstance(part.cls, Site):
            yield from [part] * (member not in _NO_WRITES)
        elif isinstance(outer, ast.Attribute) and isinstance(outer.ctx, ast.Store):
            yield part


def _heads(statement: ast.AST) -> list[ast.expr]:
    """The parts of a statement, without its blocks, through which it may write."""
    match statement:
        case ast.Expr(ast.Call(_, [given]) as call) if method(call) == "apply":
            return [] if last_name(given) == "_init_weights" else [call]
        case ast.Expr(value):
            return [] if method(value) in _STORES else [value]
        case ast.For(iter=value) | ast.AugAssign(target=value):
            return [value]
        case ast.Assign(targets, value):
            words = map(last_name, ast.walk(value))
            is_open = any(it in ("data", "detach", *_SWEEPS) or it.endswith("_") for it in words)
            return [*(it for it in targets if not isinstance(it, ast.Name)), *[value] * is_open]
    return []


def _named(node: ast.AST, names: Mapping[str, object]) -> Part | None:
    """The part that an expression stands for. Unlike `Part.member`, this builds nothing."""
    match node:
        case ast.Name(name) if isinstance(part := names.get(name), Part):
            return part
        case ast.Attribute(holder, name) if owner := _named(holder, names):
            return owner.slots[name].part if name in owner.slots else None
        case ast.Subscript(holder, index) if owner := _named(holder, names):
            slot = owner.slots.get(str(literal(index))) or owner.slots.get(EACH)
            return slot.part if slot else None
    return None
