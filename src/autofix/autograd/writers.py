"""Picks out the functions of a file that may write to a tensor. Only those are interpreted.

The patterns search code without its comments, and serve only to skip work.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import cast

from autofix.inference.callers import code_matches, name_of, scope_of, unit_of
from autofix.inference.tables.operations import NOT_WRITES
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import assigned_value
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.project import Project
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import lookup, parameters
from autofix.semantic.syntax import last_name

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
_TAKES_FLAG = re.compile(r"(?:LU6?|(?:e|si)lu6?|[Dd]ropout\w*|[Hh]ard\w+|[Mm]ish)$")
_BACKWARD = re.compile(r"backward\(")
_UNTRACKED = ("no_grad", "inference_mode")
_TENSOR_WORK = re.compile(
    r"def forward|backward\(|requires_grad|dim=|torch\b(?!\.(?:load|save|device|cuda|distributed))"
    r"|\.(?:(?<=\bF\.)|(?:view|chunk|unbind|expand|expand_as|apply|(?:named_)?parameters|grad"
    r"|weight|bias|unsqueeze|permute|softmax|sigmoid|relu|tanh|exp|norm)\b)"
)
_GIVE_NO_TENSOR = frozenset(
    """Counter OrderedDict defaultdict dict format item join len list numel numpy size sorted str
    time tolist""".split()
)
_NO_TENSORS = (ast.JoinedStr, ast.List, ast.Tuple, ast.ListComp, ast.Dict, ast.DictComp, ast.Lambda)


def writing_units(module: Module, project: Project) -> list[Site]:
    if not _may_handle_tensors(module, project):
        return []
    found: dict[Site, None] = {}
    for statement in module.statements_on(_candidate_lines(module), module.tree):
        site = Site(module, statement)
        unit, calls = unit_of(site), list(_calls_in(statement))
        if any(map(_sets_flag, calls)):
            found.update(dict.fromkeys(_layer_users(unit)))
        if unit not in found and (
            any(_may_write(unit, target) for target in _targets(site))
            or any(_is_suspect(unit, site.at(call)) for call in calls)
        ):
            found[unit] = None
    return list(found)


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
    if module.code.text.count("backward(") > 1 or b"retain_graph" in module.words:
        lines.update(module.lines_holding([".step("]))
    return sorted(lines)


def _calls_in(statement: ast.stmt) -> Iterator[ast.Call]:
    """The calls in a simple statement, or in the header of a compound one."""
    for part in ast.iter_child_nodes(statement):
        if isinstance(part, ast.expr | ast.withitem):
            yield from (node for node in ast.walk(part) if isinstance(node, ast.Call))


def _sets_flag(call: ast.Call) -> bool:
    for keyword in call.keywords:
        if keyword.arg == "inplace":
            return not (isinstance(keyword.value, ast.Constant) and keyword.value.value is False)
    is_true = any(isinstance(each, ast.Constant) and each.value is True for each in call.args)
    return is_true and _TAKES_FLAG.search(last_name(call.func)) is not None


def _layer_users(unit: Site) -> list[Site]:
    """An in-place layer that a constructor builds writes when the other methods call it."""
    owner = scope_of(unit)
    is_constructor = name_of(unit.node) == "__init__"
    members = owner.body if isinstance(owner, ast.ClassDef) and is_constructor else []
    methods = (m for m in members if isinstance(m, FunctionNode) and len(m.args.args) > 1)
    return [unit.at(method) for method in methods if method is not unit.node] or [unit]


def _targets(statement: Site) -> list[ast.expr]:
    """What a statement may write to in place, unless that plainly is no tensor."""
    match statement.node:
        case ast.AugAssign(target, _, value) if not _is_no_tensor(value):
            held = _assigned_to(statement.at(target))
            is_counter = _is_integer(value) and any(map(_is_integer, held))
            return [] if is_counter or _are_plain(held) else [target]
        case ast.Assign(wholes, value) if not _is_no_tensor(value):
            parts = (t for w in wholes for t in (w.elts if isinstance(w, ast.Tuple) else [w]))
            return [
                part
                for part in parts
                if isinstance(part, ast.Subscript)
                and not _is_no_tensor(part.slice, (ast.JoinedStr,))
                and not _are_plain(_assigned_to(statement.at(part.value)))
            ]
    return []


def _assigned_to(place: Site) -> list[ast.AST | None]:
    """What a variable, or an attribute of `self`, is given anywhere in its scope or class."""
    module, node = place.module, place.node
    if isinstance(node, ast.Name):
        scope, bound = lookup(module, node.id, node)
        if not bound or any(isinstance(each.node, ast.arg) or each.alias for each in bound):
            return []
    elif is_of_self(node) and (cls := Classes.around(place)):
        scope = cls.node
    else:
        return []
    if (key := (_assigned_to, scope, last_name(node))) not in module.memo:
        found = module.memo[key] = list[ast.AST | None]()
        for each in module.occurrences(last_name(node), scope):
            match each, module.parent(each):
                case _, ast.AugAssign(target, _, value) if target is each:
                    # A number that is added shows nothing of what the variable holds.
                    found += [] if _is_plain(value) else [None]
                case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()), _:
                    given = assigned_value(place.at(each))
                    found.append(given.node if given else None)
    return cast(list[ast.AST | None], module.memo[key])


def _are_plain(nodes: list[ast.AST | None]) -> bool:
    return bool(nodes) and all(map(_is_plain, nodes))


def _is_integer(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _is_plain(node: ast.AST | None) -> bool:
    """Whether an expression has the form of a number, a string, a container or a NumPy array."""
    match node:
        case ast.BinOp(left, _, right):
            return _is_no_tensor(node) or (_is_plain(left) and _is_plain(right))
        case ast.Call(callee):
            return last_name(callee) in _GIVE_NO_TENSOR or _root(callee) in ("np", "numpy")
    return isinstance(node, (ast.Constant, *_NO_TENSORS))


def _is_no_tensor(node: ast.expr, kinds: tuple[type[ast.expr], ...] = _NO_TENSORS) -> bool:
    while isinstance(node, ast.BinOp):
        node = node.left
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, kinds)


def _may_write(unit: Site, target: ast.expr) -> bool:
    """In code that shows no tensor work, only a write to an argument or along axes counts."""
    if (root := _root(target)) is None:
        return False
    if code_matches(unit, _TENSOR_WORK):
        return True
    given = parameters(unit.node.args) if isinstance(unit.node, FunctionNode) else []
    match target:
        case ast.Subscript(_, ast.Tuple() | ast.Compare() | ast.UnaryOp() | ast.Slice()):
            return True
        case ast.Subscript(_, ast.Constant(index)) if index is ...:
            return True
    return any(each.arg == root != "self" for each in given)


def _root(node: ast.expr) -> str | None:
    """The variable that a written expression starts from, or an empty string.

    It is None for a write through `.data`, which has its own version and is never refused.
    """
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        if last_name(node) in ("data", "__dict__", "environ"):
            return None
        node = node.func if isinstance(node, ast.Call) else node.value
    return last_name(node)


def _is_suspect(unit: Site, site: Site) -> bool:
    """Whether a call writes, keeps the pieces of a tensor, or shares a model's inputs."""
    call, function = site.node, name_of(unit.node)
    assert isinstance(call, ast.Call)
    name = last_name(call.func)
    trains = function == "forward" or code_matches(unit, _BACKWARD)
    match call:
        case ast.Call(ast.Attribute(receiver)) if _is_writing_method(name):
            return trains if last_name(receiver) == "init" else _root(receiver) is not None
        case _ if name == "step":
            return code_matches(unit, _BACKWARD)
        case _ if name in ("chunk", "split", "unbind"):
            return _is_kept_by_module(unit, site)
        case ast.Call(_, [whole, *_]) if name in ("list", "tuple"):
            # In a constructor, a list of a plain name is nearly always a list of sizes.
            is_passed = isinstance(whole, ast.Name) and function != "__init__"
            is_whole = is_passed or last_name(whole) in ("weight", "bias")
            return is_whole and _is_kept_by_module(unit, site)
    spreads = any(k.arg is None and not last_name(k.value).startswith("kw") for k in call.keywords)
    return spreads and name[:1].islower() and name != "generate" and _is_untracked(site)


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
