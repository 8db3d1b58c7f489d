"""Follows a model's constructors and getters, without running them, to see what they build."""

from __future__ import annotations

import ast
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from autofix.codemod import (
    Facts,
    Library,
    Site,
    bind,
    default_of,
    is_plain,
    is_super,
    last_name,
    literal,
    method,
    signature_of,
)

from .._objects import receiver
from . import configs, families, formulas, models, parts
from .parts import EACH, Buffer, Part, Slot
from .trail import Trail

Value = Part | ast.expr | None
"""A module or tensor, a formula in terms of `self.config`, or something unknown."""
_TAKE_PARTS = ("_tie_or_clone_weights", "add_module", "register_parameter", "append", "extend")
_DEEPEST = 14


@dataclass
class _Frame:
    function: Site
    names: dict[str, Value]
    is_sure: bool
    """False under a condition that the source does not decide."""
    results: list[Value] = field(default_factory=list)


class Assembly:
    """Steps through statements in order, and takes both branches where it cannot decide."""

    def __init__(self, root: Part, facts: Facts, with_formulas: bool = False) -> None:
        self.root, self.facts, self._with_formulas = root, facts, with_formulas
        self.has_tied = False
        """Whether the constructor calls one of the methods that tie weights."""
        self.is_set_up = False
        """Whether it calls `init_weights` or `post_init`, perhaps through other functions."""
        self.has_asked_to_tie = False
        self.unsure_shares: list[Site] = []
        """The assignments that share a tensor under a condition, or after the weights are tied."""
        self._active: list[ast.AST] = []
        self._trail = Trail()

    @classmethod
    def of(cls, model: Site, facts: Facts, with_formulas: bool = False) -> Assembly:
        assembly = cls(_blank(model, facts), facts, with_formulas)
        if constructor := models.method(model, "__init__", facts):
            config = configs.config_parameter(model, facts)
            given: dict[str, Value] = {
                each.arg: formulas.CONFIG if constructor.at(each) == config else None
                for each in models.parameters(constructor)
            }
            assembly._run(constructor, assembly.root, given)
        return assembly

    def ask(self, part: Part, name: str) -> Value:
        """What a method without arguments returns."""
        part.build()
        own = models.method(part.cls, name, self.facts)
        return self._run(own, part, {}) if own else self._inherited(part, name)

    def _inherited(self, part: Part, name: str) -> Value:
        if name != "get_input_embeddings" or part.cls is None:
            return None
        if library := models.library_model(part.cls, self.facts):
            return part.at(path) if (path := families.input_embeddings(library)) else None
        if "embed_tokens" in part.slots:  # The last 4.x releases look there by themselves.
            return part.slots["embed_tokens"].part
        base = part.slots.get(models.base_model_prefix(part.cls, self.facts))
        return self.ask(base.part, name) if base and base.part.cls != part.cls else None

    def _run(
        self, function: Site, part: Part | None, given: dict[str, Value], is_sure: bool = True
    ) -> Value:
        """`part` is the instance, if the function is a method."""
        node = function.node
        if not isinstance(node, ast.FunctionDef) or node in self._active:
            return None
        frame = _Frame(function, dict(given), is_sure)
        for parameter in (*node.args.args, *node.args.kwonlyargs):
            if part and parameter in node.args.args[:1]:
                frame.names[parameter.arg] = part
            elif parameter.arg not in given:
                default = default_of(parameter, node)
                frame.names[parameter.arg] = self._value(default, frame) if default else None
        self._active.append(node)
        self._block(node.body, frame)
        self._active.pop()
        if all(isinstance(result, ast.Constant) for result in frame.results):
            return ast.Constant(None)
        return frame.results[0] if len(set(frame.results)) == 1 else None

    def _block(self, body: list[ast.stmt], frame: _Frame) -> bool:
        """Gives whether the statements surely return."""
        for statement in body:
            site = frame.function.at(statement)
            with self._trail.at(site, frame.names) if self._with_formulas else nullcontext():
                if self._statement(statement, frame):
                    return True
        return False

    def _statement(self, statement: ast.stmt, frame: _Frame) -> bool:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)):
                values = [self._value(item, frame) for item in items]
                for target, found, item in zip(targets, values, items, strict=False):
                    self._assign(target, found, item, frame)
            case ast.Assign(targets, value):
                found = self._value(value, frame)
                for target in targets:
                    self._assign(target, found, value, frame)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, frame), value, frame)
            case ast.AugAssign(target, _, value):
                self._assign(target, None, value, frame)
            case ast.Expr(value):
                if method(value) not in ("register_buffer", "__init__"):
                    self._forget_changed(value, frame)
                self._value(value, frame)
            case ast.Return(value):
                frame.results.append(self._value(value or ast.Constant(None), frame))
                return True
            case ast.If(test, yes, no) if (truth := self._truth(test, frame)) is not None:
                return self._block(yes if truth else no, frame)
            case ast.With(body=inner):
                return self._block(inner, frame)
            case ast.If() | ast.For() | ast.While() | ast.Try():
                return self._branches(statement, frame)
        return False

    def _branches(self, statement: ast.If | ast.For | ast.While | ast.Try, frame: _Frame) -> bool:
        was_sure, frame.is_sure = frame.is_sure, False
        if isinstance(statement, ast.For):
            self._assign(statement.target, None, statement.iter, frame)
        before = dict(frame.names)
        returns = [self._block(block, frame) for block in (statement.body, statement.orelse)]
        for name, value in frame.names.items():
            if value is not before.get(name) and (name in before or not isinstance(value, Part)):
                frame.names[name] = None
        frame.is_sure = was_sure and not any(returns)
        return all(returns)

    def _truth(self, test: ast.expr, frame: _Frame) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._truth(operand, frame)
                return None if truth is None else not truth
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                if isinstance(value := self._value(left, frame), Part | ast.Constant):
                    is_none = isinstance(value, ast.Constant) and value.value is None
                    return is_none == isinstance(op, ast.Is)
            # The library consults the table of ties under this very condition.
            case ast.Attribute(_, "tie_word_embeddings"):
                self.has_asked_to_tie = True
                return True
            case ast.Name() if isinstance(value := self._value(test, frame), ast.Constant):
                return bool(value.value)
        return self.facts.guards.outcome(frame.function.module, test)

    def _assign(self, target: ast.expr, value: Value, written: ast.expr, frame: _Frame) -> None:
        match target:
            case ast.Name(name):
                frame.names[name] = value
            case ast.Tuple(items) | ast.List(items):
                for item in items:
                    self._assign(item, None, written, frame)
            case ast.Attribute(holder, name) if isinstance(
                owner := self._value(holder, frame), Part
            ):
                if not isinstance(value, Part):
                    is_known = frame.is_sure and name not in owner.buffers
                    owner.formulas[name] = value if is_known else None
                    owner.assigned.setdefault(name, frame.function.at(written))
                    return
                is_second_place = value.home not in (None, (owner, name))
                owner.store(name, Slot(value, frame.is_sure, self.has_tied))
                if is_second_place and not owner.slots[name].is_fixed and value.has_tensors():
                    statement = frame.function.module.statement(target)
                    self.unsure_shares.append(frame.function.at(statement))
            case _:
                self._forget_changed(target, frame)

    def _forget_changed(self, node: ast.expr, frame: _Frame) -> None:
        """A write into a tensor, or a call made for its effect, ends what is known of it."""
        for each in ast.walk(node):
            if isinstance(each, ast.Name) and formulas.is_mutable(frame.names.get(each.id)):
                frame.names[each.id] = None
            elif self._with_formulas and isinstance(each, ast.Attribute) and is_plain(each):
                owner = self._value(each.value, frame)
                if isinstance(owner, Part) and formulas.is_mutable(owner.formulas.get(each.attr)):
                    owner.formulas[each.attr] = None

    def _value(self, node: ast.AST, frame: _Frame) -> Value:
        match node:
            case ast.Name(name) if name in frame.names:
                return frame.names[name]
            case ast.Attribute(holder) | ast.Subscript(holder) if isinstance(
                owner := self._value(holder, frame), Part
            ):
                if isinstance(node, ast.Attribute):
                    return self._attribute(owner, node.attr)
                return owner.item(literal(node.slice))
            case ast.IfExp(test, yes, no) if (truth := self._truth(test, frame)) is not None:
                return self._value(yes if truth else no, frame)
            case ast.IfExp(_, yes, no):
                return self._holding([yes, no], frame)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                inner = replace(frame, names=dict(frame.names), is_sure=False)
                for loop in loops:
                    self._assign(loop.target, None, loop.iter, inner)
                return self._holding([item], inner)
            case ast.List(items) if held := self._holding(items, frame):
                return held
            case ast.Call() if (made := self._call(node, frame)) is not None:
                return made
        if not self._with_formulas:
            return node if isinstance(node, ast.Constant) else None
        restate = partial(self._value, frame=frame)
        return formulas.formula(frame.function.at(node), restate, self.facts)

    def _attribute(self, owner: Part, name: str) -> Value:
        owner.build()
        if name == "config" and owner is self.root:
            return formulas.CONFIG
        if name in owner.slots and name not in owner.buffers:
            return owner.slots[name].part
        if name in owner.formulas:
            return owner.formulas[name]
        if getter := models.method(owner.cls, name, self.facts):
            is_property = "property" in map(last_name, vars(getter.node)["decorator_list"])
            return self._run(getter, owner, {}) if is_property else None
        if name == "base_model" and owner.is_model:
            prefix = owner.cls and models.base_model_prefix(owner.cls, self.facts)
            return (owner.member(prefix) or owner) if prefix and not owner.is_open else None
        return owner.member(name)

    def _holding(self, items: list[ast.expr], frame: _Frame) -> Part | None:
        """Makes a part that stands for modules whose place in the tree the source does not fix."""
        holder = Part(is_open=False)
        for item in items:
            if isinstance(value := self._value(item, frame), Part):
                holder.store(EACH, Slot(value, is_sure=False))
        return holder if holder.slots else None

    def _call(self, call: ast.Call, frame: _Frame) -> Value:
        site, is_factory = (
            frame.function.at(call),
            method(call) in ("from_pretrained", "from_config", "_from_config"),
        )
        callee = receiver(site).node if is_factory else call.func
        match self.facts.names.resolve(site.module, callee):
            case Site(_, ast.ClassDef()) as cls:
                part = _blank(cls, self.facts)
                if constructor := models.method(cls, "__init__", self.facts):
                    self._enter(constructor, part, call, frame)
                if part.buffers and self._with_formulas:
                    formulas.rebuild(part, call, partial(self._value, frame=frame), self.facts)
                return part
            case Site(_, ast.FunctionDef()) as function:
                # What a function returns is no formula, as it may be computed in several steps.
                made = self._enter(function, None, call, frame)
                return made if isinstance(made, Part) else None
            case Library(name):
                return self._library_part(name, call, frame)
        return self._method_call(call, callee, frame) if isinstance(callee, ast.Attribute) else None

    def _library_part(self, name: str, call: ast.Call, frame: _Frame) -> Part | None:
        short = name.rpartition(".")[2]
        if not parts.makes_a_part(name):
            return None
        site = frame.function.at(call)
        if short == "Parameter":
            return Part(is_tensor=True, made_at=site, creation=self._trail.steps)
        match short, call.args:
            case ("ModuleList", [ast.List(items)]) | ("Sequential", items):
                pass
            case "ModuleList", _:
                return self._holding(call.args[:1], frame) or Part(is_open=False)
            case _:
                items = []
        part = Part(Library(name), is_model=families.is_model(name), made_at=site)
        has_switch = any(each.arg in ("bias", "elementwise_affine") for each in call.keywords)
        parts.furnish(part, name, has_bias=not has_switch and len(call.args) < 3)
        for table in (it for it in call.args[:1] if isinstance(it, ast.Dict)):
            part.others += filter(None, [self._holding(table.values, frame)])
        for index, item in enumerate(items):
            value = self._value(item.value if isinstance(item, ast.Starred) else item, frame)
            part.store(str(index), Slot(value if isinstance(value, Part) else Part()))
        return part

    def _method_call(self, call: ast.Call, callee: ast.Attribute, frame: _Frame) -> Value:
        name, is_inherited, site = callee.attr, is_super(callee.value), frame.function.at(call)
        owner = frame.names.get("self") if is_inherited else self._value(callee.value, frame)
        if not isinstance(owner, Part):
            return None
        match name, [self._value(each, frame) for each in call.args if name in _TAKE_PARTS]:
            case "register_buffer", _:
                self._register(owner, call, frame)
            case "_tie_or_clone_weights", [Part() as head, Part() as source]:
                if weight := source.member("weight"):
                    head.store("weight", Slot(weight, frame.is_sure))
                self.unsure_shares += [] if frame.is_sure else [site]
            case "_tie_or_clone_weights", _:
                self.unsure_shares.append(site)
            case "add_module" | "register_parameter", [ast.Constant(str(key)), Part() as item]:
                owner.store(key, Slot(item, frame.is_sure, self.has_tied))
            case "append" | "extend", [Part() as item]:
                owner.store(EACH, Slot(item, is_sure=False))
            case "init_weights" | "post_init" | "tie_weights", _:
                self.has_tied |= owner is self.root
                self.is_set_up |= owner is self.root and name != "tie_weights"
            case "to" | "cuda" | "float" | "half" | "eval" | "requires_grad_", _:
                return owner
            case _:
                after, cls = self.facts.classes.around(site) if is_inherited else None, owner.cls
                own = isinstance(cls, Site) and self.facts.classes.member(cls, name, after)
                return self._enter(own, owner, call, frame) if own else self._inherited(owner, name)
        return None

    def _enter(self, function: Site, part: Part | None, call: ast.Call, frame: _Frame) -> Value:
        if not isinstance(node := function.node, ast.FunctionDef) or len(self._active) > _DEEPEST:
            return None
        given: dict[str, Value] = dict.fromkeys(each.arg for each in node.args.args)
        if (bound := bind(call, signature_of(node, bound=part is not None))) is not None:
            given = dict.fromkeys(bound.hidden) | {k: self._value(bound[k], frame) for k in bound}
        takes_parts = any(isinstance(value, Part) for value in given.values())
        if part is None:
            for argument in call.args:
                self._forget_changed(argument, frame)
        elif node.name != "__init__":
            part.build()
        elif part.is_model and part not in frame.names.values() and not takes_parts:
            part.constructor = partial(Assembly(part, self.facts)._run, function, part, given)
            return None
        return self._run(function, part, given, frame.is_sure or node.name == "__init__")

    def _register(self, owner: Part, call: ast.Call, frame: _Frame) -> None:
        given = bind(call, "name, tensor, persistent=")
        if not given or not isinstance(name := given.literal("name"), str) or "tensor" not in given:
            return
        by_shape = formulas.by_its_shape(frame.function.at(given["tensor"]), self.facts)
        if not isinstance(value := by_shape or self._value(given["tensor"], frame), ast.Constant):
            is_first = name not in owner.buffers and name not in owner.slots
            owner.formulas[name] = value if isinstance(value, ast.expr) and is_first else None
            is_persistent = given.literal("persistent", True) is not False
            owner.buffers[name] = Buffer(frame.function.at(call), is_persistent, frame.is_sure)


def _blank(cls: Site, facts: Facts) -> Part:
    """An instance before its constructor runs. It has what its library bases are known to build."""
    part = Part(cls, is_open=False, is_model=models.is_model(cls, facts))
    for base in facts.classes.library_bases(cls):
        if not families.is_abstract(base) and not base.endswith(("Module", "Mixin")):
            part.is_open = True
            parts.furnish(part, base, has_bias=False)
    return part
