"""Follows a model's constructors and getters, without running them, to see what they build."""

from __future__ import annotations

import ast
from functools import partial

from autofix.codemod import Facts, Library, Site, arguments_of, bind, is_super
from autofix_codemods.transformers._modeling import families, formulas, models, parts
from autofix_codemods.transformers._modeling.follower import Activation, Follower, Value
from autofix_codemods.transformers._modeling.parts import Held, Part, Slot

_TIE = ("init_weights", "post_init", "tie_weights")
_BY_HAND = ("_tie_or_clone_weights", "add_module", "register_parameter", "append", "extend")


class Assembly(Follower):
    def __init__(self, model: Site, facts: Facts, with_formulas: bool = False) -> None:
        super().__init__(facts)
        self._with_formulas = with_formulas
        self.has_tied = False
        """Whether the constructor calls one of the methods that tie weights."""
        self.is_set_up = False
        """Whether it calls `init_weights` or `post_init`, perhaps through other functions."""
        self.unsure_shares: list[Site] = []
        """The assignments that share a tensor under a condition, or after the weights are tied."""
        self.root = self._blank(model)
        if constructor := models.method(model, "__init__", facts):
            assert isinstance(constructor.node, ast.FunctionDef)
            names = [each.arg for each in constructor.node.args.args[1:]]
            config = "config" if "config" in names else "".join(names[:1])
            given: dict[str, Value] = dict.fromkeys(names)
            self._run(constructor, self.root, {**given, config: formulas.config()}, True)

    def ask(self, part: Part, name: str) -> Value:
        """What a method without arguments returns."""
        part.build()
        if isinstance(part.cls, Site) and (own := models.method(part.cls, name, self.facts)):
            return self._run(own, part, {}, True)
        return self._inherited(part, name)

    def _inherited(self, part: Part, name: str) -> Value:
        if name != "get_input_embeddings" or part.cls is None:
            return None
        if library := models.library_model(part.cls, self.facts):
            return parts.input_embeddings(part, library)
        if "embed_tokens" in part.slots:  # The last 4.x releases look there by themselves.
            return part.slots["embed_tokens"].part
        base = part.slots.get(models.base_model_prefix(part.cls, self.facts))
        return self.ask(base.part, name) if base and base.part.cls != part.cls else None

    def _blank(self, cls: Site) -> Part:
        bases = self.facts.classes.library_bases(cls)
        bases = [
            b for b in bases if not families.is_abstract(b) and not b.endswith(("Module", "Mixin"))
        ]
        part = Part(cls, is_open=bool(bases))
        part.is_model = models.is_model(cls, self.facts)
        for base in bases:
            parts.furnish(part, base, has_bias=False)
        return part

    def _assign(
        self, target: ast.expr, value: Value, statement: ast.stmt, frame: Activation
    ) -> None:
        if isinstance(target, ast.Name):
            frame.names[target.id] = value
            return
        if isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self._assign(each, None, statement, frame)
            return
        owner = self._value(target.value, frame) if isinstance(target, ast.Attribute) else None
        if not (isinstance(owner, Part) and isinstance(target, ast.Attribute)):
            self._forget_changed(target, frame)
        elif isinstance(value, Part):
            is_second_place = value.home not in (None, (owner, target.attr))
            owner.store(target.attr, Slot(value, frame.is_sure, self.has_tied))
            if is_second_place and not owner.slots[target.attr].is_fixed and value.has_tensors():
                self.unsure_shares.append(frame.function.at(statement))
        else:
            owner.values[target.attr] = value if frame.is_sure else None
            if target.attr in owner.held:
                owner.held[target.attr] = owner.held[target.attr]._replace(formula=None)
            elif (written := getattr(statement, "value", None)) and formulas.makes_a_tensor(
                frame.function.at(written), self.facts
            ):
                at = frame.function.at(statement)
                owner.held[target.attr] = Held(at, at.at(written), value, "attribute")

    def _forget_changed(self, node: ast.expr, frame: Activation) -> None:
        owner = frame.names.get("self")
        formulas.forget_changed(node, frame.names, owner.held if isinstance(owner, Part) else {})

    def _value(self, node: ast.AST, frame: Activation) -> Value:
        match node:
            case ast.Name(name) if name in frame.names:
                return frame.names[name]
            case ast.Attribute(holder, name) if isinstance(
                owner := self._value(holder, frame), Part
            ):
                return self._attribute(owner, name)
            case ast.Subscript(holder, index) if isinstance(
                owner := self._value(holder, frame), Part
            ):
                if isinstance(key := getattr(index, "value", None), str):
                    return owner.member(key)
                keys, at = [k for k in owner.slots if k.isdigit()], ast.unparse(index)
                is_there = at.lstrip("-").isdigit() and -len(keys) <= int(at) < len(keys)
                return owner.member(keys[int(at)]) if is_there else None
            case ast.IfExp(test, yes, no) if (truth := self._truth(test, frame)) is not None:
                return self._value(yes if truth else no, frame)
            case ast.IfExp(_, yes, no):
                return self._holding([yes, no], frame)
            case ast.ListComp(item) | ast.GeneratorExp(item):
                bound = [
                    n.id
                    for g in node.generators
                    for n in ast.walk(g.target)
                    if isinstance(n, ast.Name)
                ]
                inner = Activation(frame.function, {**frame.names, **dict.fromkeys(bound)}, False)
                return self._holding([item], inner)
            case ast.List(items) if items and (held := self._holding(items, frame)):
                return held
            case ast.Call() if (made := self._call(node, frame)) is not None:
                return made
        if not self._with_formulas:
            return node if isinstance(node, ast.Constant) else None
        return formulas.formula(
            frame.function.at(node), frame.names, lambda n: self._value(n, frame), self.facts
        )

    def _attribute(self, owner: Part, name: str) -> Value:
        owner.build()
        if name == "config" and owner is self.root:
            return formulas.config()
        if name in owner.held:
            return owner.held[name].formula
        if name in owner.slots:
            return owner.slots[name].part
        if name in owner.values:
            return owner.values[name]
        if isinstance(owner.cls, Site) and (getter := models.method(owner.cls, name, self.facts)):
            is_property = "property" in map(ast.unparse, getattr(getter.node, "decorator_list", ()))
            return self._run(getter, owner, {}, True) if is_property else None
        if name == "base_model" and owner.is_model:
            prefix = owner.cls and models.base_model_prefix(owner.cls, self.facts)
            return (owner.member(prefix) or owner) if prefix and not owner.is_open else None
        return owner.member(name)

    def _holding(self, items: list[ast.expr], frame: Activation) -> Part | None:
        """Stands for modules whose place in the tree the source does not fix."""
        holder = Part(None, is_open=False)
        for item in items:
            if isinstance(value := self._value(item, frame), Part):
                holder.store(parts.EACH, Slot(value, is_sure=False))
        return holder if holder.slots else None

    def _call(self, call: ast.Call, frame: Activation) -> Value:
        site, callee = frame.function.at(call), call.func
        if isinstance(callee, ast.Attribute) and callee.attr in ("from_pretrained", "_from_config"):
            callee = callee.value
        found = self.facts.names.resolve(site.module, callee)
        if isinstance(found, Site) and isinstance(found.node, ast.ClassDef):
            part = self._blank(found)
            if constructor := models.method(found, "__init__", self.facts):
                self._enter(constructor, part, site, frame)
                if part.held and self._with_formulas:
                    formulas.offer_rebuilding(
                        part, site, partial(self._value, frame=frame), self.facts
                    )
            return part
        if isinstance(found, Site) and isinstance(found.node, ast.FunctionDef):
            # What a function returns is no formula, as it may be computed in several steps.
            made = self._enter(found, None, site, frame)
            return made if isinstance(made, Part) else None
        if isinstance(found, Library):
            return self._library_part(found.name, site, frame)
        return self._method_call(site, callee, frame) if isinstance(callee, ast.Attribute) else None

    def _library_part(self, name: str, site: Site, frame: Activation) -> Part | None:
        call, short = site.node, name.rpartition(".")[2]
        assert isinstance(call, ast.Call)
        if not (name.startswith(("torch.nn.", "transformers.")) and short[0].isupper()):
            return None
        if short == "Parameter":
            part = parts.tensor()
        elif short == "ModuleList" and not (call.args and isinstance(call.args[0], ast.List)):
            part = self._holding(call.args[:1], frame) or Part(None, is_open=False)
        else:
            part = Part(Library(name))
            part.is_model = families.is_model(name)
            switches = [k for k in call.keywords if k.arg in ("bias", "elementwise_affine")]
            parts.furnish(part, name, has_bias=not switches and len(call.args) < 3)
        items = call.args if short == "Sequential" else []
        if short == "ModuleList" and call.args:
            items = getattr(call.args[0], "elts", [])
        for index, item in enumerate(items):
            value = self._value(item.value if isinstance(item, ast.Starred) else item, frame)
            part.store(str(index), Slot(value if isinstance(value, Part) else Part(None)))
        part.made_at = site
        return part

    def _method_call(self, site: Site, method: ast.Attribute, frame: Activation) -> Value:
        call, name, is_inherited = site.node, method.attr, is_super(method.value)
        assert isinstance(call, ast.Call)
        owner = frame.names.get("self") if is_inherited else self._value(method.value, frame)
        if not isinstance(owner, Part):
            return None
        values = [self._value(each, frame) for each in call.args] if name in _BY_HAND else []
        match name, values:
            case "register_buffer", _:
                self._register(owner, site, frame)
            case "_tie_or_clone_weights", [Part() as head, Part() as source]:
                if weight := source.member("weight"):
                    head.store("weight", Slot(weight, frame.is_sure))
                if not frame.is_sure:
                    self.unsure_shares.append(site)
            case "_tie_or_clone_weights", _:
                self.unsure_shares.append(site)
            case "add_module" | "register_parameter", [ast.Constant(str(key)), Part() as item]:
                owner.store(key, Slot(item, frame.is_sure, self.has_tied))
            case "append" | "extend", [Part() as item]:
                owner.store(parts.EACH, Slot(item, is_sure=False))
            case _ if name in _TIE:
                self.has_tied |= owner is self.root
                self.is_set_up |= owner is self.root and name != "tie_weights"
            case _ if name in ("to", "cuda", "float", "half", "eval", "requires_grad_"):
                return owner
            case _:
                after = self.facts.classes.around(frame.function) if is_inherited else None
                own = isinstance(owner.cls, Site) and self.facts.classes.member(
                    owner.cls, name, after
                )
                return self._enter(own, owner, site, frame) if own else self._inherited(owner, name)
        return None

    def _enter(self, function: Site, part: Part | None, call: Site, frame: Activation) -> Value:
        if not (isinstance(function.node, ast.FunctionDef) and isinstance(call.node, ast.Call)):
            return None
        shown = arguments_of(call, function.node, skip=part is not None)
        given = {name: self._value(each.node, frame) for name, each in shown.items()}
        if any(k.arg is None for k in call.node.keywords) or ast.Starred in map(
            type, call.node.args
        ):
            given = {**dict.fromkeys(each.arg for each in function.node.args.args), **given}
        if part is None:
            for argument in call.node.args:
                self._forget_changed(argument, frame)
            return self._run(function, None, given, frame.is_sure)
        if function.node.name != "__init__":
            part.build()
            return self._run(function, part, given, frame.is_sure)
        is_new = part not in frame.names.values()
        if is_new and part.is_model and not any(isinstance(v, Part) for v in given.values()):
            part.constructor = partial(self._run_earlier, function, part, given)
            return None
        return self._run(function, part, given, True)

    def _run_earlier(self, constructor: Site, part: Part, given: dict[str, Value]) -> None:
        state = self.has_tied, self._active, self.unsure_shares
        self.has_tied, self._active, self.unsure_shares = False, [], []
        self._run(constructor, part, given, True)
        self.has_tied, self._active, self.unsure_shares = state

    def _register(self, owner: Part, site: Site, frame: Activation) -> None:
        assert isinstance(site.node, ast.Call)
        given = bind(site.node, "name, tensor, persistent=")
        if not given or not isinstance(name := given.literal("name"), str) or "tensor" not in given:
            return
        value: Value = formulas.by_its_shape(site.at(given["tensor"]), self.facts)
        value = value or self._value(given["tensor"], frame)
        if not isinstance(value, ast.Constant):
            is_first = name not in owner.held and name not in owner.slots
            formula = value if isinstance(value, ast.expr) and is_first else None
            kind = "transient" if given.literal("persistent", True) is False else "persistent"
            owner.held[name] = Held(site, site.at(given["tensor"]), formula, kind, frame.is_sure)
