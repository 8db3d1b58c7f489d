"""What annotations and constructors declare about values that a run does not see being made."""

from __future__ import annotations

import ast

from autofix.inference.tables.training import is_label_name
from autofix.semantic.callers import ENOUGH_MENTIONS, mentions
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import assigned_value, reaching
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.scopes import parameters
from autofix.semantic.syntax import last_name, literal

_TENSOR_CLASSES = ("Tensor", "FloatTensor", "Parameter")


def tensor_parameters(function: Site, classes: Classes) -> list[str]:
    """The parameters of a function that are annotated as torch's tensors."""
    given = parameters(function.node.args) if isinstance(function.node, FunctionNode) else []
    return [
        each.arg
        for each in given
        if each.annotation
        and last_name(each.annotation) in _TENSOR_CLASSES
        and _is_torchs(function.at(each.annotation), classes)
    ]


def is_declared_tensor(variable: Site, classes: Classes) -> bool:
    """Whether a variable still holds a parameter that is annotated as a tensor."""
    if not isinstance(variable.node, ast.Name):
        return False
    bound = reaching(variable.module, variable.node)
    is_given = bool(bound) and all(isinstance(each.node, ast.arg) for each in bound)
    function = running_scope(variable)
    return is_given and variable.node.id in tensor_parameters(variable.at(function), classes)


def is_library_function(function: Site, classes: Classes) -> bool:
    """Whether a public function takes a tensor first, and is exported or called only by tests."""
    node = function.node
    if not isinstance(node, FunctionNode) or node.col_offset or node.name.startswith("_"):
        return False
    first = node.args.args[0].arg if node.args.args else ""
    if is_label_name(first) or first not in tensor_parameters(function, classes):
        return False
    if any(path.stem == "__init__" for path in classes.project.mentioning(node.name)):
        return True
    uses = mentions(function, classes, ENOUGH_MENTIONS)
    calls = (use for use in uses if isinstance(use.module.parent(use.node), ast.Call))
    return uses.is_complete and all("test" in call.module.path.stem for call in calls)


def turns_gradients_off(module: Module) -> bool:
    """Whether a file calls `set_grad_enabled(False)` as it is loaded, and never takes that back."""
    match list(module.occurrences("set_grad_enabled", module.tree)):
        case [name] if isinstance(call := module.parent(name), ast.Call):
            statement = module.parent(call)
            is_off = [literal(each) for each in call.args] == [False]
            is_on_loading = isinstance(statement, ast.Expr) and statement in module.tree.body
            return is_off and is_on_loading and not any(module.occurrences("backward", module.tree))
    return False


def _is_torchs(name: Site, classes: Classes) -> bool:
    return (classes.names.library_name(name.module, name.node) or "").startswith("torch.")


def is_parameter(attribute: Site, classes: Classes) -> bool:
    """Whether the project stores nothing but trained `Parameter`s under this attribute's name."""
    name, references = last_name(attribute.node), classes.references
    if not isinstance(attribute.node, ast.Attribute) or name in ("data", "grad"):
        return False
    project = classes.project
    if not project.mentioning(name, "Parameter"):
        return False
    stores = references.attributes(name, ast.Store, attribute)
    given = [
        each for each in stores if not isinstance(each.module.parent(each.node), ast.AugAssign)
    ]
    values = [v for v in map(assigned_value, given) if not v or literal(v.node) is not None]
    if not (stores.is_complete and values and all(_makes_parameter(v, classes) for v in values)):
        return False
    uses = references.attributes(name, ast.Load, attribute)
    following = (last_name(use.module.parent(use.node)) for use in uses)
    is_switched = any(each.startswith("requires_grad") for each in following)
    return not is_switched and not references.strings(name, attribute).where(_names_buffer).items


def _makes_parameter(value: Site | None, classes: Classes) -> bool:
    if not (value and isinstance(value.node, ast.Call)):
        return False
    call = value.node
    flags = [*call.args[1:], *(each.value for each in call.keywords if each.arg != "data")]
    is_built = last_name(call.func) == "Parameter" and _is_torchs(value.at(call.func), classes)
    return is_built and all(literal(flag) is True for flag in flags)


def _names_buffer(text: Site) -> bool:
    call = text.module.parent(text.node)
    return isinstance(call, ast.Call) and last_name(call.func) == "register_buffer"
