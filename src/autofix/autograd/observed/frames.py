"""The code that each of the project's frames was running, and the tensor's names in it.

A run names each reference by its source text, such as `x`, `self.state` or `batch['ids']`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from autofix.autograd.edit_forms import is_discarded
from autofix.autograd.fault import Contents
from autofix.failures import Access, TracebackFrame
from autofix.semantic.answers import Answer, any_of, known
from autofix.semantic.arguments import default_of
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import reaching, reads_after
from autofix.semantic.guards import Guards
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.syntax import last_name, literal

Locate = Callable[[TracebackFrame], list[Site]]
"""Gives the nodes that a frame may have been running."""

_METADATA = frozenset("device dim dtype ndim numel shape size".split())
_MOST_GUESSES = 2


@dataclass(frozen=True)
class FrameSite:
    frame: TracebackFrame
    module: Module
    node: ast.AST

    @property
    def site(self) -> Site:
        return Site(self.module, self.node)

    @property
    def statement(self) -> ast.stmt:
        return self.module.statement(self.node)

    def operands(self) -> list[ast.expr]:
        match self.node:
            case ast.Call(callee, positional, keywords):
                return [*positional, *(keyword.value for keyword in keywords), callee]
            case ast.AugAssign(target, _, value):
                return [value, target.slice] if isinstance(target, ast.Subscript) else [value]
        return [part for part in ast.iter_child_nodes(self.node) if isinstance(part, ast.expr)]

    def sources(self) -> list[ast.expr]:
        """The expressions that a write here takes its values from."""
        if isinstance(self.node, ast.Call):
            given = self.operands()[:-1]
            return [each for each in given if not isinstance(each, ast.Constant | ast.Starred)]
        statement = self.statement
        return [statement.value] if isinstance(statement, ast.Assign | ast.AugAssign) else []

    def holders(self, within: ast.AST | None = None) -> Iterator[ast.expr]:
        """Yields the parts of the operands that are the tensor, or a container with it."""
        for node in ast.iter_child_nodes(within) if within else self.operands():
            if isinstance(node, ast.Attribute) and node.attr in _METADATA:
                continue
            if isinstance(node, ast.expr) and ast.unparse(node) in self.frame.holders:
                yield self._part_taken(node)
            elif isinstance(node, ast.Name | ast.Attribute) and self._keys(node):
                yield from () if isinstance(within, ast.Attribute) else [node]
            elif not isinstance(node, ast.Subscript) or not self._keys(node.value):
                yield from self.holders(node)

    def _part_taken(self, node: ast.expr) -> ast.expr:
        """Widens `memory` to `memory[step]`, since only that row needs a copy."""
        outer = self.module.parent(node)
        if isinstance(outer, ast.Subscript) and outer.value is node and outer is not self.node:
            return self._part_taken(outer)
        return node

    def _keys(self, container: ast.AST) -> list[str]:
        start = f"{ast.unparse(container)}["
        return [each.removeprefix(start) for each in self.frame.holders if each.startswith(start)]

    def unnamed(self) -> Sequence[ast.expr]:
        """The operands that may be the tensor although the run knows no name for it."""
        operands = self.operands()
        if isinstance(self.node, ast.Call) and isinstance(callee := operands.pop(), ast.Attribute):
            operands.append(callee.value)
        computed = ast.Call | ast.Subscript | ast.Attribute
        return [each for each in operands if isinstance(each, computed)][:_MOST_GUESSES]

    def can_rebind(self, node: ast.expr) -> bool:
        """Whether it is a variable, an attribute, or an item of a container that is no tensor."""
        if isinstance(node, ast.Attribute | ast.Subscript):
            holders = self.frame.holders
            return ast.unparse(node) in holders and ast.unparse(node.value) not in holders
        return isinstance(node, ast.Name)

    def contents(self, node: ast.expr, guards: Guards) -> Contents:
        if ast.unparse(node) not in self.frame.holders and (keys := self._keys(node)):
            return "mapping" if any(key.startswith("'") for key in keys) else "sequence"
        return "tensor or None" if self._may_be_none(node, guards) else "tensor"

    def _may_be_none(self, node: ast.expr, guards: Guards) -> bool:
        """Whether it is an optional parameter that is only passed on, as masks and labels are."""
        module, scope = self.module, running_scope(self.site)
        if not isinstance(node, ast.Name) or not isinstance(scope, FunctionNode):
            return False
        bound = (each.node for each in reaching(module, node))
        defaults = [default_of(each, scope) for each in bound if isinstance(each, ast.arg)]
        if not isinstance(self.node, ast.Call) or None not in map(literal, defaults):
            return False
        block = module.block(self.statement)
        earlier = [each for each in block[: block.index(self.statement)] if type(each) is ast.Expr]
        used = (use for statement in earlier for use in module.occurrences(node.id, statement))
        is_used = any(isinstance(module.parent(use), ast.Attribute) for use in used)
        tests = guards.controlling_tests(module, node)
        return not is_used and not any(module.occurrences(node.id, test) for test in tests)

    def bases(self) -> list[ast.expr]:
        """What a view is cut from: by a method, a function, a subscript, a loop or an unpacking."""
        match self.node:
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return [each.iter for each in self.node.generators]
            case ast.Subscript(base) | ast.Call(ast.Attribute(base)) if last_name(base) != "torch":
                return [base]
            case ast.Call(_, arguments):
                given = (each.value if type(each) is ast.Starred else each for each in arguments)
                return [each for each in given if not isinstance(each, ast.Constant)]
        match self.statement:
            case ast.For(_, base) | ast.Assign(_, base) | ast.AugAssign(_, _, base):
                return [base]
            case ast.Return(ast.expr() as base) | ast.Expr(base):
                return [base]
        return []

    def is_parameter(self, reference: str) -> bool:
        scope = running_scope(self.site)
        named = self.module.occurrences(reference.partition("[")[0], scope)
        return not isinstance(scope, ast.Module) and any(type(each) is ast.arg for each in named)

    def is_read_later(self, reference: str) -> Answer:
        """Whether the tensor's elements are read afterwards through that reference."""
        reads = reads_after(reference.partition("[")[0], self.site)
        return reads.any(lambda it: known(last_name(it.module.parent(it.node)) not in _METADATA))

    def misses_write_to(self, kept: str) -> Answer:
        """Whether a later read in this frame would miss a write that only `kept` gets."""
        holders = set(self.frame.holders)
        shared = (value.shares_with for value in self.frame.values if value.name in holders)
        names = holders.union(*shared) - {kept}
        if kept and not kept.isidentifier():
            names = set(filter(str.isidentifier, names))  # The others spell the same slot.
        return any_of(map(self.is_read_later, sorted(names)))


def frames_of(access: Access | None, locate: Locate) -> list[FrameSite]:
    """The project's frames of an access, the innermost first."""
    if access is None:
        return []
    found, callee = [], access.op
    for frame in reversed(access.stack):
        if frame.in_project and (sites := locate(frame)):
            options = [FrameSite(frame, site.module, site.node) for site in sites]
            found.append(max(options, key=lambda each: _likelihood(each, callee)))
        callee = frame.function
    return found


def _likelihood(at: FrameSite, callee: str) -> tuple[bool, ...]:
    """Ranks the operations of a line, since a frame has no columns before Python 3.11."""
    node = at.node
    name = last_name(node.func) if isinstance(node, ast.Call) else ""
    if callee == "inplace":
        given, keywords = (node.args, node.keywords) if isinstance(node, ast.Call) else ([], [])
        has_flag = any(each.arg in (callee, None) for each in keywords)
        return has_flag, any(literal(each) is True for each in given), not given
    is_item_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    is_store = is_item_store or isinstance(node, ast.AugAssign)
    # A write that torch refused has no name.
    is_write = (is_store or name.endswith("_")) and (callee.endswith("_") or not callee)
    has_tensor = any(at.holders())
    return bool(name) and name == callee, is_write, has_tensor, has_tensor and is_discarded(at.site)
