"""The code that each of the project's frames was running, and the tensor's names in it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Operand,
    Site,
    Symbol,
    last_name,
    literal,
    observed,
    reaching,
    replace,
)
from autofix.codemod.observed_writes import METADATA, default_of, is_discarded
from autofix_codemods.autograd._edits import CLONE_VALUES

_CLONE_ITEMS = "[item.clone() if $is_tensor(item) else item for item in $items]"
_MOST_GUESSES = 2
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.Module)


@dataclass(frozen=True)
class Place:
    frame: observed.TracebackFrame
    site: Site

    @property
    def node(self) -> ast.AST:
        return self.site.node

    @property
    def statement(self) -> ast.stmt:
        return self.site.module.statement(self.node)

    @property
    def scope(self) -> ast.AST:
        return next(up for up in self.site.module.ancestors(self.node) if isinstance(up, _SCOPES))

    @property
    def is_discarded(self) -> bool:
        """Whether nothing takes the result, so that the code is there for what it does."""
        return is_discarded(self.site)

    def has_parameter(self, name: str) -> bool:
        named = self.site.module.occurrences(name, self.scope)
        return not isinstance(self.scope, ast.Module) and any(type(n) is ast.arg for n in named)

    def operands(self) -> list[ast.expr]:
        match self.node:
            case ast.Call(callee, positional, keywords):
                given = [*positional, *(keyword.value for keyword in keywords)]
                return [*given, callee]
            case ast.AugAssign(target, _, value):
                return [value, target.slice] if isinstance(target, ast.Subscript) else [value]
        return [part for part in ast.iter_child_nodes(self.node) if isinstance(part, ast.expr)]

    def holders(self) -> list[ast.expr]:
        """The parts of the operands that are the tensor, or a container with it."""
        return [part for operand in self.operands() for part in self._holders_in(operand)]

    def _holders_in(self, node: ast.AST) -> Iterator[ast.expr]:
        if isinstance(node, ast.Attribute) and node.attr in METADATA:
            return
        if isinstance(node, ast.expr) and (ast.unparse(node) in self.frame.holders):
            yield self._part_taken(node)
        elif isinstance(node, ast.Name | ast.Attribute) and self._keys(node):
            if not isinstance(self.site.module.parent(node), ast.Attribute):
                yield node
        elif not isinstance(node, ast.Subscript) or not self._keys(node.value):
            for part in ast.iter_child_nodes(node):
                yield from self._holders_in(part)

    def _part_taken(self, node: ast.expr) -> ast.expr:
        """Of `memory[step]`, only that row needs a copy."""
        while (outer := self.site.module.parent(node)) is not self.node:
            if not isinstance(outer, ast.Subscript) or outer.value is not node:
                break
            node = outer
        return node

    def can_rebind(self, node: ast.expr) -> bool:
        """Whether it is a variable, an attribute, or an item of a container that is no tensor."""
        if isinstance(node, ast.Name):
            return True
        if not isinstance(node, ast.Attribute | ast.Subscript):
            return False
        holders = self.frame.holders
        return ast.unparse(node) in holders and ast.unparse(node.value) not in holders

    def unnamed(self) -> list[ast.expr]:
        """The operands that may be the tensor although the run knows no name for it."""
        callee = self.node.func if isinstance(self.node, ast.Call) else None
        operands = [each for each in self.operands() if each is not callee]
        operands += [callee.value] if isinstance(callee, ast.Attribute) else []
        computed = ast.Call | ast.Subscript | ast.Attribute
        operands = [each for each in operands if isinstance(each, computed)]
        return operands[:_MOST_GUESSES]

    def taken_apart(self) -> list[ast.expr]:
        """What a view is cut from: by a method, a function, a subscript, a loop or an unpacking."""
        node, statement = self.node, self.statement
        if isinstance(node, _COMPREHENSIONS):
            return [each.iter for each in node.generators]
        if isinstance(node, ast.Subscript):
            return [node.value]
        if not isinstance(node, ast.Call):
            match statement:
                case ast.For(_, whole) | ast.Assign(_, whole) | ast.Return(ast.expr() as whole):
                    return [whole]
            return [statement.value] if isinstance(statement, ast.Expr | ast.AugAssign) else []
        if isinstance(node.func, ast.Attribute) and last_name(node.func.value) != "torch":
            return [node.func.value]
        given = [each.value if isinstance(each, ast.Starred) else each for each in node.args]
        return [each for each in given if not isinstance(each, ast.Constant)]

    def _keys(self, container: ast.expr) -> list[str]:
        start = f"{ast.unparse(container)}["
        return [each.removeprefix(start) for each in self.frame.holders if each.startswith(start)]

    def clone_of(self, node: ast.expr) -> Operand:
        text, is_tensor = ast.unparse(node), Symbol("torch.is_tensor")
        if keys := self._keys(node) if text not in self.frame.holders else []:
            if any(key.startswith("'") for key in keys):
                return Code(CLONE_VALUES, mapping=node, is_tensor=is_tensor)
            return Code(_CLONE_ITEMS, items=node, is_tensor=is_tensor)
        if isinstance(node, ast.Name) and self._may_be_none(node):
            return Code("$tensor if $tensor is None else $tensor.clone()", tensor=node)
        return Code("$tensor.clone()", tensor=node)

    def _may_be_none(self, variable: ast.Name) -> bool:
        """Whether it is an optional parameter that is only passed on, as masks and labels are."""
        module, scope = self.site.module, self.scope
        if not isinstance(self.node, ast.Call) or not isinstance(scope, ast.FunctionDef):
            return False
        bound = (each.node for each in reaching(module, variable))
        defaults = [default_of(each, scope) for each in bound if isinstance(each, ast.arg)]
        is_optional = any(each and literal(each) is None for each in defaults)
        return is_optional and not any(
            map(self._rules_out_none, module.occurrences(variable.id, scope))
        )

    def _rules_out_none(self, use: ast.AST) -> bool:
        """Whether a use is a test around this place, or an earlier method call in its block."""
        module, block = self.site.module, self.site.module.block(self.statement)
        match [*module.ancestors(use)][:3]:
            case [ast.Compare(_, [ast.Is() | ast.IsNot()]), *_]:
                around = (
                    up for up in module.ancestors(self.node) if isinstance(up, ast.If | ast.IfExp)
                )
                return any(branch.test in module.ancestors(use) for branch in around)
            case [ast.Attribute(), ast.Call(), ast.Expr() as earlier]:
                return earlier in block[: block.index(self.statement)]
        return False

    def cloning(self, nodes: list[ast.expr]) -> list[Edit]:
        return [self.edit(replace(node, self.clone_of(node))) for node in nodes]

    def edit(self, edit: Edit) -> Edit:
        return edit.inside(self.site.module)


def places(access: observed.Access | None, facts: Facts) -> list[Place]:
    """The project's frames of an access, the innermost first."""
    found = []
    frames = list(reversed(access.stack)) if access else []
    for depth, frame in enumerate(frames):
        if access and frame.in_project and (sites := observed.running(frame, facts)):
            callee = frames[depth - 1].function if depth else access.op
            options = [Place(frame, site) for site in sites]
            found.append(max(options, key=lambda place: _likelihood(place, callee)))
    return found


def _likelihood(place: Place, callee: str) -> tuple[bool, ...]:
    """Before Python 3.11 a frame has only its line, which may hold several operations."""
    node = place.node
    name = last_name(node.func) if isinstance(node, ast.Call) else ""
    if callee == "inplace":
        given, keywords = (node.args, node.keywords) if isinstance(node, ast.Call) else ([], [])
        has_flag = any(each.arg in (callee, None) for each in keywords)
        return has_flag, any(literal(each) is True for each in given), not given
    is_item_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    is_store = is_item_store or isinstance(node, ast.AugAssign)
    # A write that torch refused has no name.
    is_write = (is_store or name.endswith("_")) and (callee.endswith("_") or not callee)
    has_tensor = bool(place.holders())
    return bool(name) and name == callee, is_write, has_tensor, has_tensor and place.is_discarded
