"""Picks out the few functions of a file whose writes could be faults."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from enum import Enum, auto

from autofix.autograd.screening import Origin, Screen
from autofix.autograd.syntax import callee_name, is_number, root_of
from autofix.inference.tables.operations import NOT_WRITES
from autofix.inference.tables.training import is_trained_name
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.patterns import AnyOf
from autofix.semantic.project import Project

# Each pattern starts with a literal, which lets the search skip ahead quickly.
_AUGMENTED = re.compile(r"=(?<=[-+*/%&|^]=)(?! *[\"'\[])")
_STORE = re.compile(r"\](?<![\"']\])(?:, *[\w.\[\]:, ]+?)? *=(?!=)")
_METHOD = re.compile(r"_\((?<!__\()")
_STEP = re.compile(r"\.step\(")
_SPREAD = re.compile(r"\*\*(?!kw)[A-Za-z_][\w.]*\s*[,)]")
_KEPT = re.compile(
    r"self\.\w+(?:\.append\(|[\w., ]*=).*\b(?:list|tuple|chunk|split|unbind)\((?![\"'])"
)
_CUTTING = ("list", "tuple", "chunk", "split", "unbind")
_TRUE = re.compile(r"True(?<!=True)(?<!= True)[\s),]")
_FLAGGED = re.compile(r"(?:LU6?|lu6?|out\w*|[Hh]ard\w+|[Mm]ish)\((?:.*|[^()]*)True")
_TAKES_FLAG = re.compile(r"(?:LU6?|(?:e|si)lu6?|[Dd]ropout\w*|[Hh]ard\w+|[Mm]ish)$")
_UNTRACKED = re.compile("no_grad|inference_mode")
_BACKWARD = re.compile(r"backward\(")
_TENSOR_WORK = AnyOf(
    "def forward",
    r"torch\b(?!\.(?:load|save|device|cuda|distributed))",
    r"\.(?:(?<=\bF\.)|(?:view|chunk|unbind|expand|expand_as|backward|parameters|named_parameters"
    r"|grad|weight|bias|unsqueeze|permute|softmax|sigmoid|relu|tanh|exp|norm)\b)",
    r"dim=(?<!\wdim=)",
)
_MAKES_GRAPHS = AnyOf(
    r"\.(?:(?:chunk|unbind|expand|expand_as|meshgrid|broadcast_to|apply)\("
    r"|split\((?:(?<=torch\.split\()|(?:\s[^()]*|.*)dim))",
    r"backward\(",
    r"repeat\((?<!\wrepeat\()(?:.*\n){0,6}?.*->",
)
_LEAVES = AnyOf(r"\.(?:weight|bias|grad\b)", r"parameters\(", r"Parameter\(", "requires_grad")
_IN_CALLS = ("_(", "inplace", "True", "**", ".step(")
_TEXT = (ast.JoinedStr, ast.List, ast.Tuple, ast.ListComp, ast.Dict, ast.DictComp, ast.Lambda)


class Suspicion(Enum):
    CALLERS = auto()
    """The function shows no gradients of its own, so a fault needs a caller that trains."""
    ITSELF = auto()


def writing_units(module: Module, project: Project) -> dict[Site, Suspicion]:
    if not _may_handle_tensors(module, project):
        return {}
    found: dict[Site, Suspicion] = {}
    screens: dict[ast.AST, Screen] = {}
    for statement in module.statements_on(_candidate_lines(module), module.tree):
        scopes = list(module.ancestors(statement))
        unit = next((n for n in scopes if isinstance(n, FunctionNode)), module.tree)
        owner = next((n for n in scopes if isinstance(n, ast.ClassDef)), None)
        site = Site(module, unit)
        if found.get(site) is Suspicion.ITSELF:
            continue
        if unit not in screens:
            screens[unit] = Screen(module, unit, owner)
        writes = _Writes(module, unit, owner, screens[unit], statement)
        for user in writes.layer_users():
            found[site.at(user)] = Suspicion.ITSELF
        for suspicion in writes.suspicions():
            if found.get(site) is not Suspicion.ITSELF:
                found[site] = suspicion
    return found


def _may_handle_tensors(module: Module, project: Project) -> bool:
    """A file that does not import torch counts if one that does names it, or it has `x.add_(`."""
    data = module.source.data
    if b"import torch" in data or b"from torch" in data or module.has_star_import:
        return True
    if b"import tensorflow" in data or b"import jax" in data:
        return False
    if _METHOD.search(module.source.text):
        return True
    name = module.path.parent.name if module.path.stem == "__init__" else module.path.stem
    return project.mentions_together(name, "torch")


def _candidate_lines(module: Module) -> list[int]:
    text, texts = module.source.text, module.source.lines
    patterns = [_AUGMENTED, _STORE, _METHOD]
    patterns += [_SPREAD] if "no_grad" in text or "inference_mode" in text else []
    if b"step" in module.words and ("retain_graph" in text or text.count("backward(") > 1):
        patterns.append(_STEP)
    lines = {line for pattern in patterns for line in module.lines_matching(pattern)}
    lines.update(module.lines_holding(["inplace"]))
    flags = module.lines_matching(_TRUE)
    lines.update(n for n in flags if _FLAGGED.search("".join(texts[max(n - 4, 0) : n])))
    cuts = module.lines_holding(f"{word}(" for word in _CUTTING if word.encode() in module.words)
    lines.update(n for n in cuts if _KEPT.search(texts[n - 1]))
    return sorted(lines)


class _Writes:
    """The writes in one statement, or in the header of a compound one."""

    def __init__(
        self,
        module: Module,
        unit: ast.AST,
        owner: ast.ClassDef | None,
        screen: Screen,
        statement: ast.stmt,
    ) -> None:
        self._module, self._unit, self._owner = module, unit, owner
        self._screen, self._statement = screen, statement
        self._name = getattr(unit, "name", "")
        is_simple = not hasattr(statement, "body")
        text = module.source.segment(statement) if is_simple else "_("
        self._text = text
        self._calls: list[ast.Call] = []
        if any(word in text for word in _IN_CALLS) or _KEPT.search(text):
            for part in ast.iter_child_nodes(statement):
                if isinstance(part, ast.expr | ast.withitem):
                    self._calls += (n for n in ast.walk(part) if isinstance(n, ast.Call))

    def layer_users(self) -> list[ast.AST]:
        """An in-place layer that a constructor builds writes when the other methods call it."""
        if not any(map(_sets_flag, self._calls)):
            return []
        body = self._owner.body if self._owner and self._name == "__init__" else []
        methods: list[ast.AST] = [
            m
            for m in body
            if isinstance(m, FunctionNode) and m is not self._unit and len(m.args.args) > 1
        ]
        return methods or [self._unit]

    def suspicions(self) -> Iterator[Suspicion]:
        statement = self._statement
        if isinstance(statement, ast.AugAssign) and not _is_text(statement.value):
            yield from self._written(statement.target, is_store=False)
        if isinstance(statement, ast.Assign) and not _is_text(statement.value):
            for target in (
                t for whole in statement.targets for t in getattr(whole, "elts", [whole])
            ):
                if isinstance(target, ast.Subscript) and not _is_text(
                    target.slice, (ast.JoinedStr,)
                ):
                    yield from self._written(target, is_store=True)
        for call in self._calls:
            yield from self._called(call)

    def _called(self, call: ast.Call) -> Iterator[Suspicion]:
        name, receiver = callee_name(call), getattr(call.func, "value", None)
        if (
            name.endswith("_")
            and name[0] != "_"
            and name not in NOT_WRITES
            and receiver is not None
        ):
            if getattr(receiver, "attr", None) == "init" or getattr(receiver, "id", None) == "init":
                yield from [Suspicion.ITSELF] * self._is_in_pass()
            else:
                is_function = getattr(receiver, "id", "") in ("torch", "F") and call.args
                yield from self._written(
                    call.args[0] if is_function else receiver, False, is_method=True
                )
        elif name == "step":
            yield from [Suspicion.ITSELF] * self._screen.has(_BACKWARD)
        elif name in ("chunk", "split", "unbind") and _KEPT.search(self._text):
            yield from [Suspicion.ITSELF] * (self._name != "forward" and self._is_module())
        elif name in ("list", "tuple") and _KEPT.search(self._text) and call.args:
            # In a constructor, a list of a plain name is nearly always a list of sizes.
            is_passed = isinstance(call.args[0], ast.Name) and self._name != "__init__"
            is_whole = is_passed or getattr(call.args[0], "attr", "") in ("weight", "bias")
            yield from [Suspicion.ITSELF] * (
                is_whole and self._name != "forward" and self._is_module()
            )
        elif any(
            k.arg is None and not getattr(k.value, "id", "").startswith("kw") for k in call.keywords
        ) and self._may_call_teacher(call):
            is_trained = is_trained_name(self._name) or self._is_in_pass()
            yield Suspicion.ITSELF if is_trained else Suspicion.CALLERS

    def _is_in_pass(self) -> bool:
        return self._name == "forward" or self._screen.has(_BACKWARD)

    def _written(
        self, target: ast.expr, is_store: bool, is_method: bool = False
    ) -> Iterator[Suspicion]:
        root, link = root_of(target), target
        while link is not root:
            # A write through `.data` has a version counter of its own, so nothing can refuse it.
            if getattr(link, "attr", "") in ("data", "__dict__", "environ"):
                return
            link = link.func if isinstance(link, ast.Call) else link.__dict__["value"]
        holder = target.value if is_store and isinstance(target, ast.Subscript) else target
        if isinstance(root, ast.Name):
            origin = self._screen.origin(root.id, self._statement)
        elif isinstance(root, ast.Attribute):
            origin = self._screen.attribute_origin(root.attr)
            if origin is Origin.OTHER and self._screen.assigns(root.attr, _LEAVES):
                yield Suspicion.ITSELF
        else:
            origin = Origin.OTHER
        value = getattr(self._statement, "value", None)
        is_step = isinstance(getattr(self._statement, "op", None), ast.Add | ast.Sub)
        is_counting = (
            is_step
            and type(getattr(value, "value", None)) is int
            and not self._screen.has(_MAKES_GRAPHS)
        )
        if holder is not root and origin is not Origin.PLAIN and not _only_indexes(holder, root):
            origin = Origin.OTHER
        if (
            origin is Origin.CONTAINER
            and holder is not root
            and not (is_counting or (is_store and not _has_axes(target)))
        ):
            origin = Origin.OTHER
        if (
            origin is Origin.PLAIN
            and isinstance(root, ast.Attribute)
            and (is_method or _has_axes(target))
        ):
            origin = Origin.OTHER
        if origin is Origin.OTHER and self._may_have_graph(root):
            yield Suspicion.ITSELF
        elif origin in (Origin.OTHER, Origin.ARGUMENT) and isinstance(self._unit, FunctionNode):
            is_tensor = is_method or self._screen.has(_TENSOR_WORK) or origin is Origin.ARGUMENT
            if is_tensor or self._may_be_passed(root, target):
                yield Suspicion.CALLERS

    def _may_have_graph(self, root: ast.expr) -> bool:
        """Whether the write could fail whoever calls the function."""
        source = self._module.source
        value = getattr(self._statement, "value", None)
        given = getattr(value, "args", []) if isinstance(self._statement, ast.Expr) else [value]
        overlaps = any(
            isinstance(each, ast.Subscript | ast.Attribute | ast.Call)
            and source.segment(root_of(each)) == source.segment(root)
            and (
                not isinstance(each, ast.Call) or callee_name(each) in ("t", "transpose", "permute")
            )
            for each in given
        )
        named = (each.id for each in given if isinstance(each, ast.Name))
        overlaps = overlaps or any(
            self._screen.is_cut_from(name, source.segment(root)) for name in named
        )
        return bool(
            is_trained_name(self._name)
            or overlaps
            or self._screen.has(_MAKES_GRAPHS)
            or (
                self._screen.has(_LEAVES)
                and (
                    _LEAVES.search(self._text)
                    or not isinstance(root, ast.Name)
                    or self._screen.is_named_with(root.id, _LEAVES)
                )
            )
        )

    def _may_be_passed(self, root: ast.expr, target: ast.expr) -> bool:
        """In code that shows no tensor work, only a write that looks like a tensor's counts."""
        assert isinstance(self._unit, FunctionNode)
        is_parameter = any(getattr(root, "id", None) == each.arg for each in self._unit.args.args)
        index = getattr(target, "slice", None)
        return (
            (is_parameter and target is root)
            or isinstance(index, ast.Tuple | ast.Compare | ast.UnaryOp | ast.Slice)
            or getattr(index, "value", None) is ...
            or (is_parameter and is_number(self._statement.__dict__["value"]))
        )

    def _is_module(self) -> bool:
        owner = self._owner
        return owner is not None and (
            any(getattr(member, "name", "") == "forward" for member in owner.body)
            or any(ast.unparse(base).endswith("Module") for base in owner.bases)
        )

    def _may_call_teacher(self, call: ast.Call) -> bool:
        """A model, not a method, is called with gradients off."""
        module, name = self._module, callee_name(call)
        is_method = isinstance(call.func, ast.Attribute) and (
            name == "generate" or f"def {name}(" in module.source.text
        )
        if is_method or not name[:1].islower():
            return False
        for outer in module.ancestors(self._statement):
            managers = [item.context_expr for item in getattr(outer, "items", ())]
            for each in (*managers, *getattr(outer, "decorator_list", ())):
                if _UNTRACKED.search(module.source.segment(each)):
                    return True
        return False


def _only_indexes(node: ast.expr, root: ast.expr) -> bool:
    while node is not root:
        if isinstance(node, ast.Call) and callee_name(node).endswith("_"):
            node = node.func.__dict__["value"]
        elif isinstance(node, ast.Subscript):
            node = node.value
        else:
            return False
    return True


def _has_axes(target: ast.expr) -> bool:
    return isinstance(getattr(target, "slice", None), ast.Tuple | ast.Slice | ast.Compare)


def _is_text(node: ast.expr, kinds: tuple[type[ast.expr], ...] = _TEXT) -> bool:
    while isinstance(node, ast.BinOp):
        node = node.left
    return isinstance(node, kinds) or isinstance(getattr(node, "value", None), str | bytes)


def _sets_flag(call: ast.Call) -> bool:
    for keyword in call.keywords:
        if keyword.arg == "inplace":
            return getattr(keyword.value, "value", True) is not False
    is_true = any(getattr(argument, "value", None) is True for argument in call.args)
    return is_true and _TAKES_FLAG.search(callee_name(call)) is not None
