"""Picks out the functions of a file that may write to a tensor. Only those are interpreted.

The patterns search code without its comments, and serve only to skip work.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import cast

from autofix.autograd.harmless import CONTAINERS, is_harmless, root_of
from autofix.autograd.in_place_layers import layer_users, sets_flag, users_of_inherited_layers
from autofix.inference.callers import code_matches, name_of, scope_of, unit_of
from autofix.inference.declarations import is_parameter
from autofix.inference.flows import Flows
from autofix.inference.tables.operations import NOT_WRITES, RESHAPES_IN_PLACE
from autofix.inference.tables.training import is_trained_name
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.project import Project
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import parameters
from autofix.semantic.syntax import last_name, method

# Each pattern starts with a literal, which lets the search skip ahead quickly.
_METHOD = re.compile(r"_\((?<!__\()")
_CANDIDATES = (
    _METHOD,
    re.compile(r"=(?<=[-+*/%&|^]=)"),
    re.compile(r"\](?<![\"']\])(?:, *[\w.\[\]:, ]+?)? *=(?!=)"),
    re.compile(r"inplace"),
    re.compile(r"True(?<!=True)(?<!= True)[\s),]"),
    re.compile(r"self\.\w+(?:\.append\(|[\w., ]*=).*\b(?:list|tuple|chunk|split|unbind)\("),
)
_SPREAD = re.compile(r"\*\*(?!kw)[A-Za-z_][\w.]*\s*[,)]")
_BACKWARD = re.compile(r"backward\(")
_RUNS_BACKWARD = re.compile(r"backward\w*\(")
_UNTRACKED = ("no_grad", "inference_mode")
_TENSOR_WORK = re.compile(
    r"def forward|backward\(|requires_grad|dim=|torch\b(?!\.(?:load|save|device|cuda|distributed))"
    r"|\.(?:(?<=\bF\.)|(?:view|chunk|unbind|expand|expand_as|apply|(?:named_)?parameters|grad"
    r"|weight|bias|unsqueeze|permute|transpose|softmax|sigmoid|relu|tanh|exp|norm)\b)"
)
_NO_TENSORS = (*CONTAINERS, ast.JoinedStr, ast.Lambda)


def writing_units(module: Module, flows: Flows) -> list[Site]:
    if not _may_handle_tensors(module, flows.names.project):
        return []
    found: dict[Site, None] = {}
    for statement in module.statements_on(_candidate_lines(module), module.tree):
        site = Site(module, statement)
        unit, calls = unit_of(site), list(map(site.at, _calls_in(statement)))
        for call in filter(sets_flag, calls):
            found.update(dict.fromkeys(layer_users(unit_of(call), call)))
        if unit not in found:
            writes = [site] * any(_may_write(unit, target, flows) for target in _targets(statement))
            writes += (call for call in calls if _is_suspect(unit, call))
            if not all(is_harmless(write, flows) for write in writes) or _may_change_save(site):
                found[unit] = None
    for node in module.occurrences("Parameter") if ".expand" in module.code.text else ():
        if _wraps_expansion(Site(module, node), flows):
            found[unit_of(Site(module, node))] = None
    found.update(dict.fromkeys(users_of_inherited_layers(module, flows)))
    return list(found)


def _wraps_expansion(parameter: Site, flows: Flows) -> bool:
    match parameter.module.parent(parameter.node):
        case ast.Call(callee, [data, *_]) if callee is parameter.node:
            made = (parameter.at(data), *flows.defuse.definitions(parameter.at(data)))
            return any(method(each.node) in ("expand", "expand_as") for each in made)
    return False


def _may_handle_tensors(module: Module, project: Project) -> bool:
    """A file that does not import torch counts if one that does names it, or it has `x.add_(`."""
    code = module.code.text
    if "import torch" in code or "from torch" in code or module.has_star_import:
        return True
    if "import tensorflow" in code or "import jax" in code:
        return False
    name = module.path.parent.name if module.path.stem == "__init__" else module.path.stem
    return bool(_METHOD.search(code)) or bool(project.mentioning(name, "torch"))


def _candidate_lines(module: Module) -> list[int]:
    lines = {line for pattern in _CANDIDATES for line in module.lines_matching(pattern)}
    if module.lines_holding(_UNTRACKED):
        lines.update(module.lines_matching(_SPREAD))
    if "backward" in module.code.text:
        lines.update(module.lines_holding([".step("]))
    return sorted(lines)


def _calls_in(statement: ast.stmt) -> Iterator[ast.Call]:
    """The calls in a simple statement, or in the header of a compound one."""
    for part in ast.iter_child_nodes(statement):
        if isinstance(part, ast.expr | ast.withitem | ast.arguments):
            yield from (node for node in ast.walk(part) if isinstance(node, ast.Call))


def _targets(statement: ast.stmt) -> list[ast.expr]:
    """What a statement may write to in place, unless its form shows that this is no tensor."""
    match statement:
        case ast.AugAssign(target, _, value) if not _is_no_tensor(value):
            return [target]
        case ast.Assign(wholes, value) if not _is_no_tensor(value):
            parts = (t for w in wholes for t in (w.elts if isinstance(w, ast.Tuple) else [w]))
            items = (part for part in parts if isinstance(part, ast.Subscript))
            return [item for item in items if not _is_no_tensor(item.slice, (ast.JoinedStr,))]
    return []


def _is_no_tensor(node: ast.expr, kinds: tuple[type[ast.expr], ...] = _NO_TENSORS) -> bool:
    while isinstance(node, ast.BinOp) and not _is_text(node.right):
        node = node.left
    return _is_text(node) or isinstance(node, (ast.BinOp, *kinds))


def _is_text(node: ast.expr) -> bool:
    is_literal = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_literal or method(node) == "format"


def _may_write(unit: Site, target: ast.expr, flows: Flows) -> bool:
    """In code that shows no tensor work, it must be to an argument, a parameter or along axes."""
    if (root := root_of(target)) is None:
        return False
    if code_matches(unit, _TENSOR_WORK):
        return True
    given = parameters(unit.node.args) if isinstance(unit.node, FunctionNode) else []
    match target:
        case ast.Subscript(_, ast.Tuple() | ast.Compare() | ast.UnaryOp() | ast.Slice()):
            return True
        case ast.Subscript(_, ast.Constant(index)) if index is ...:
            return True
    # The rows of an argument are written through the variable of a loop.
    loops = (up for up in unit.module.ancestors(target) if isinstance(up, ast.For))
    over = (loop.iter for loop in loops if root in map(last_name, ast.walk(loop.target)))
    wholes = {last_name(n) for each in over for n in ast.walk(each) if type(target) is ast.Name}
    is_argument = any(each.arg in (root, *wholes) and each.arg != "self" for each in given)
    return is_argument or is_parameter(unit.at(target), flows.classes)


def _is_suspect(unit: Site, site: Site) -> bool:
    """Whether a call writes, keeps the pieces of a tensor, or shares a model's inputs."""
    call, function = site.node, name_of(unit.node)
    assert isinstance(call, ast.Call)
    name = last_name(call.func)
    trains = function == "forward" or code_matches(unit, _BACKWARD)
    match call:
        case ast.Call(ast.Attribute(receiver)) if _is_writing_method(name):
            return trains if last_name(receiver) == "init" else root_of(receiver) is not None
        case ast.Call(ast.Attribute(receiver)) if name in RESHAPES_IN_PLACE:
            return function == "forward" and root_of(receiver) is not None
        case _ if name == "step":
            return _may_step_early(unit, site)
        case _ if name in ("chunk", "split", "unbind"):
            return _is_kept_by_module(unit, site)
        case ast.Call(_, [whole, *_]) if name in ("list", "tuple"):
            # In a constructor, a list of a plain name is nearly always a list of sizes.
            is_passed = isinstance(whole, ast.Name) and function != "__init__"
            is_whole = is_passed or last_name(whole) in ("weight", "bias")
            return is_whole and _is_kept_by_module(unit, site)
    spreads = any(k.arg is None and not last_name(k.value).startswith("kw") for k in call.keywords)
    return spreads and name[:1].islower() and name != "generate" and _is_untracked(site)


def _may_step_early(unit: Site, step: Site) -> bool:
    """A step comes too early only where a second backward can follow."""
    module = unit.module
    if not code_matches(unit, _RUNS_BACKWARD):
        return False
    is_repeated = module.code.text.count("backward(") > 1 or b"retain_graph" in module.words
    return is_repeated or takes_its_loss(unit) or bool(loops_that_pick(step))


def loops_that_pick(step: Site) -> list[ast.For]:
    """The loops around a step whose variables choose its optimizer."""
    match step.node:
        case ast.Call(ast.Attribute(optimizer, "step")):
            named = {node.id for node in ast.walk(optimizer) if isinstance(node, ast.Name)}
        case _:
            return []
    loops = (outer for outer in step.module.ancestors(step.node) if isinstance(outer, ast.For))
    return [loop for loop in loops if named & set(map(last_name, ast.walk(loop.target)))]


def takes_its_loss(unit: Site) -> bool:
    """Whether a function runs the backward of a parameter, or of an attribute that it finds set."""
    if not isinstance(unit.node, FunctionNode):
        return False
    given = {each.arg for each in parameters(unit.node.args)} - {"self"}
    calls = map(unit.module.parent, unit.module.occurrences("backward", unit.node))

    def is_given(part: ast.AST) -> bool:
        if is_of_self(part) and last_name(unit.module.parent(part)) == "backward":
            return not Classes.on_self(unit, last_name(part), ast.Store)
        return isinstance(part, ast.Name) and part.id in given

    return any(
        is_given(part)
        for call in calls
        if isinstance(call, ast.Call)
        for operand in (call.func, *call.args[:1])
        for part in ast.walk(operand)
    )


def _may_change_save(statement: Site) -> bool:
    """Whether it writes through `.data` in a function that is trained, or before a backward."""
    module, written = statement.module, _targets(cast(ast.stmt, statement.node))
    calls = _calls_in(cast(ast.stmt, statement.node))
    written += (call for call in calls if _is_writing_method(method(call)))
    if all(root_of(each) is not None for each in written):
        return False
    unit = unit_of(statement)
    backwards = map(statement.at, module.occurrences("backward", unit.node))
    return is_trained_name(name_of(unit.node)) or any(
        each.line > statement.line and unit_of(each) == unit for each in backwards
    )


def _is_writing_method(name: str) -> bool:
    return name.endswith("_") and name[0] != "_" and name not in NOT_WRITES


def _is_kept_by_module(unit: Site, call: Site) -> bool:
    """Whether a module's method, other than `forward`, may store the result in an attribute."""
    owner = scope_of(unit)
    if not isinstance(owner, ast.ClassDef) or name_of(unit.node) == "forward":
        return False
    match call.module.statement(call.node):
        case ast.Assign([ast.Tuple([place, *_]) | place, *_]):
            pass
        case ast.Expr(ast.Call(ast.Attribute(place, "append"))):
            pass
        case _:
            return False
    is_module = any(last_name(base).endswith("Module") for base in owner.bases)
    return is_of_self(place) and (is_module or "forward" in map(name_of, owner.body))


def _is_untracked(site: Site) -> bool:
    for outer in site.module.ancestors(site.node):
        managers = (
            [item.context_expr for item in outer.items] if isinstance(outer, ast.With) else []
        )
        for each in outer.decorator_list if isinstance(outer, FunctionNode) else managers:
            if any(last_name(part) in _UNTRACKED for part in ast.walk(each)):
                return True
    return False
