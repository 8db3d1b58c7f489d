"""Escape analysis for functions that the interpreter does not run, such as hooks and decorators."""

from __future__ import annotations

import ast

from autofix.inference.tables.operations import OPERATIONS
from autofix.semantic.arguments import bind, signature_of
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import DefUse
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import lookup, parameters
from autofix.semantic.syntax import last_name

_KEEP_NO_REFERENCE = frozenset(
    [name for name, row in OPERATIONS.items() if row.result in ("copy", "with indices")]
    + """array copy deepcopy device dim dtype format is_tensor isinstance item len ndim nelement
    numel print register_hook shape size str tolist""".split()
)
_CONVERSIONS = ("builtins.float", "builtins.int", "builtins.type")
_CONTAINERS = tuple(f"builtins.{name}" for name in ("list", "tuple", "dict", "zip", "enumerate"))
_DISPLAYS = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp
_STORING = ("add", "append", "extend", "insert", "put", "push", "update", "set", "store", "record")
_DEEPEST_HELPER = 3


class Escapes:
    """Follows references along the def-use graph. Whatever it cannot follow counts as stored.

    With `trusts_layers`, a callable that is not resolved and whose result is used counts as a
    layer, which keeps nothing and returns new tensors. The interpreter reads such calls alike.
    """

    def __init__(self, classes: Classes, *, trusts_layers: bool, depth: int = 0) -> None:
        self._classes, self._defuse = classes, DefUse(classes)
        self._trusts_layers, self._depth = trusts_layers, depth
        self._seen: set[Site] = set()
        self.may_be_stored = False
        self.may_be_returned = False

    def of_parameters(self, function: Site) -> Escapes:
        assert isinstance(function.node, FunctionNode | ast.Lambda)
        for each in parameters(function.node.args)[is_method(function) :]:
            self.of_variable(function.at(each))
        return self

    def of_variable(self, target: Site) -> Escapes:
        """Follows what a parameter, or the target of an assignment, is bound to."""
        reads = self._defuse.reads_of(target)
        self.may_be_stored |= not reads.is_complete
        for read in reads:
            self.of(read)
        return self

    def of(self, value: Site) -> Escapes:
        """Follows an expression outwards until its value is copied, dropped or stored."""
        if value in self._seen:
            return self
        self._seen.add(value)
        node = value.node
        match outer := value.module.parent(node):
            case ast.BinOp() if isinstance(node, ast.List | ast.Tuple):
                self.of(value.at(outer))
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.FormattedValue():
                pass
            case ast.Subscript(slice=inner) | ast.IfExp(test=inner) if inner is node:
                pass
            case ast.Attribute(attr=name) if name in _KEEP_NO_REFERENCE:
                pass
            case ast.Call(func) if func is node and isinstance(node, ast.Name):
                pass
            case ast.Call(func) if func is not node:
                self._of_argument(value, outer)
            case ast.Assign(targets, assigned) if assigned is node:
                self._bind(*map(value.at, targets))
            case ast.AnnAssign(target) | ast.For(target) | ast.comprehension(target):
                self._bind(value.at(target))
            case ast.NamedExpr(target):
                self._bind(value.at(target))
                self.of(value.at(outer))
            case ast.AugAssign():
                self.may_be_stored |= isinstance(node, ast.List | ast.Tuple)
            case ast.Return() | ast.Lambda() | ast.Yield():
                self.may_be_returned = True
            case ast.expr() | ast.keyword():
                self.of(value.at(outer))
        return self

    def _of_argument(self, argument: Site, call: ast.Call) -> None:
        site, name = argument.at(call), last_name(call.func)
        library = self._classes.names.library_name(site.module, call.func)
        is_discarded = isinstance(site.module.parent(call), ast.Expr)
        if helper := self._helper(argument.at(call.func)):
            self._of_helper(helper, argument, call)
        elif library in _CONTAINERS:
            self.of(site)
        elif library in _CONVERSIONS or (library and name in _KEEP_NO_REFERENCE):
            pass
        elif isinstance(call.func, ast.Attribute) and name.startswith(_STORING):
            self._put_into(site.at(call.func.value))
            self.of(site)
        elif name not in _KEEP_NO_REFERENCE:
            self.may_be_stored |= is_discarded or not self._trusts_layers

    def _of_helper(self, helper: Site, argument: Site, call: ast.Call) -> None:
        assert isinstance(helper.node, FunctionNode)
        if self._depth == _DEEPEST_HELPER:
            self.may_be_stored = True
            return
        inner = Escapes(self._classes, trusts_layers=self._trusts_layers, depth=self._depth + 1)
        if parameter := parameter_for(argument.node, call, helper):
            inner.of_variable(parameter)
        else:
            inner.of_parameters(helper)
        self.may_be_stored |= inner.may_be_stored
        if inner.may_be_returned:
            self.of(argument.at(call))

    def _helper(self, callee: Site) -> Site | None:
        found = self._classes.names.resolve(callee.module, callee.node)
        match callee.node:
            case ast.Attribute(ast.Name("self"), name) if owner := Classes.around(callee):
                found = self._classes.member(owner, name)
        return found if isinstance(found, Site) and isinstance(found.node, FunctionNode) else None

    def _bind(self, *targets: Site) -> None:
        for target in targets:
            match target.node:
                case ast.Tuple(parts) | ast.List(parts):
                    self._bind(*map(target.at, parts))
                case ast.Starred(inner):
                    self._bind(target.at(inner))
                case ast.Subscript(container):
                    self._put_into(target.at(container))
                case ast.Name() if _is_local(target):
                    self.of_variable(target)
                case _:
                    self.may_be_stored = True

    def _put_into(self, container: Site) -> None:
        """Follows a container that the function makes. Any other container outlives the call."""
        if not isinstance(container.node, ast.Name) or not _is_local(container):
            self.may_be_stored = True
            return
        made = self._defuse.definitions(container)
        self.may_be_stored |= not made.is_complete
        for each in made:
            self.may_be_stored |= not self._is_new_container(each)
            self.of(each)

    def _is_new_container(self, value: Site) -> bool:
        if isinstance(value.node, ast.Call):
            return self._classes.names.library_name(value.module, value.node.func) in _CONTAINERS
        return isinstance(value.node, _DISPLAYS)


def _is_local(variable: Site) -> bool:
    assert isinstance(variable.node, ast.Name)
    scope, _ = lookup(variable.module, variable.node.id, variable.node)
    function = running_scope(variable)
    return scope is function or function in variable.module.ancestors(scope)


def is_method(function: Site) -> bool:
    """Whether the first parameter is the object or the class."""
    decorators = function.node.decorator_list if isinstance(function.node, FunctionNode) else ()
    is_member = isinstance(function.module.parent(function.node), ast.ClassDef)
    return is_member and "staticmethod" not in map(last_name, decorators)


def parameter_for(argument: ast.AST, call: ast.Call, function: Site) -> Site | None:
    """The parameter that takes an argument or a keyword, if the source shows it."""
    assert isinstance(function.node, FunctionNode)
    value = argument.value if isinstance(argument, ast.keyword) else argument
    bound = bind(call, signature_of(function.node, bound=is_method(function)))
    taking = (p for p in parameters(function.node.args) if bound and bound.get(p.arg) is value)
    return next(map(function.at, taking), None)
