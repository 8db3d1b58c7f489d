"""Follows a model's constructors and getters, without running them, to see what they build."""

from __future__ import annotations

import ast
from functools import partial

from autofix.codemod import Facts, Library, Site, arguments_of, bind, default_of
from autofix_codemods.transformers._modeling import families, formulas, models, parts
from autofix_codemods.transformers._modeling.parts import Held, Part, Slot

Value = Part | ast.expr | None
"""A module or tensor, a formula in terms of `self.config`, or something unknown."""
_TIE = ("init_weights", "post_init", "tie_weights")
_BY_HAND = ("_tie_or_clone_weights", "append", "extend")
_DEEPEST = 14


class Frame:
    """One call of a method."""

    def __init__(self, function: Site, names: dict[str, Value], is_sure: bool) -> None:
        self.function = function
        self.names = names
        self.is_sure = is_sure
        self.results: list[Value] = []
        self.has_returned = False


class Assembly:
    def __init__(self, model: Site, facts: Facts) -> None:
        self.facts = facts
        self.has_tied = False
        """Whether the constructor calls one of the methods that tie weights."""
        self.unsure_shares: list[Site] = []
        """The assignments that share a tensor under a condition, or after the weights are tied."""
        self._active: list[ast.AST] = []
        self.root = self._blank(model)
        if constructor := models.method(model, "__init__", facts):
            assert isinstance(constructor.node, ast.FunctionDef)
            names = [each.arg for each in constructor.node.args.args[1:]]
            config = "config" if "config" in names else "".join(names[:1])
            given: dict[str, Value] = dict.fromkeys(names)
            self._run(constructor, self.root, {**given, config: formulas.config()}, True)

    def ask(self, part: Part, name: str) -> Value:
        """What a method without arguments returns."""
        if isinstance(part.cls, Site) and (own := models.method(part.cls, name, self.facts)):
            return self._run(own, part, {}, True)
        return self._inherited(part, name)

    def _inherited(self, part: Part, name: str) -> Value:
        if name != "get_input_embeddings" or part.cls is None:
            return None
        if library := models.library_model(part.cls, self.facts):
            return parts.input_embeddings(part, library)
        family = models.family_of(part.cls, self.facts)
        prefix = family.prefix if family else None
        if isinstance(part.cls, Site) and (
            declared := self.facts.classes.member(part.cls, "base_model_prefix")
        ):
            prefix = getattr(declared.node, "value", None)
        base = part.slots.get(prefix or "")
        return self.ask(base.part, name) if base and base.part is not part else None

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

    def _run(self, function: Site, part: Part, given: dict[str, Value], is_sure: bool) -> Value:
        node = function.node
        if not isinstance(node, ast.FunctionDef) or not node.args.args:
            return None
        if node in self._active or len(self._active) > _DEEPEST:
            return None
        frame = Frame(function, {**given, node.args.args[0].arg: part}, is_sure)
        for parameter in (*node.args.args, *node.args.kwonlyargs):
            if parameter.arg not in frame.names:
                default = default_of(function.at(parameter), node)
                frame.names[parameter.arg] = self._value(default.node, frame) if default else None
        self._active.append(node)
        self._block(node.body, frame)
        self._active.pop()
        if all(isinstance(result, ast.Constant) for result in frame.results):
            return ast.Constant(None)
        return frame.results[0] if len(set(frame.results)) == 1 else None

    def _block(self, body: list[ast.stmt], frame: Frame) -> None:
        for statement in body:
            if frame.has_returned:
                return
            match statement:
                case ast.Assign(targets, value):
                    found = self._value(value, frame)
                    for target in targets:
                        self._assign(target, found, statement, frame)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self._assign(target, self._value(value, frame), statement, frame)
                case ast.AugAssign(target):
                    self._assign(target, None, statement, frame)
                case ast.Expr(value):
                    self._forget_changed(value, frame)
                    self._value(value, frame)
                case ast.Return(value):
                    frame.results.append(self._value(value or ast.Constant(None), frame))
                    frame.has_returned = True
                case ast.If(test, yes, no) if (truth := self._truth(test, frame)) is not None:
                    self._block(yes if truth else no, frame)
                case ast.With(body=inner):
                    self._block(inner, frame)
                case ast.If() | ast.For() | ast.While() | ast.Try():
                    self._branches(statement, frame)

    def _branches(self, statement: ast.If | ast.For | ast.While | ast.Try, frame: Frame) -> None:
        was_sure, returns = frame.is_sure, []
        frame.is_sure = False
        if isinstance(statement, ast.For):
            self._assign(statement.target, None, statement, frame)
        before = dict(frame.names)
        for block in (statement.body, statement.orelse):
            self._block(block, frame)
            returns.append(frame.has_returned)
            frame.has_returned = False
        for name, value in frame.names.items():
            if value is not before.get(name) and (name in before or not isinstance(value, Part)):
                frame.names[name] = None
        frame.has_returned = all(returns)
        frame.is_sure = was_sure and not any(returns)

    def _truth(self, test: ast.expr, frame: Frame) -> bool | None:
        if (outcome := self.facts.guards.outcome(frame.function.module, test)) is not None:
            return outcome
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._truth(operand, frame)
                return None if truth is None else not truth
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                value = self._value(left, frame)
                if isinstance(value, Part | ast.Constant):
                    return (getattr(value, "value", 1) is None) == isinstance(op, ast.Is)
            # The table is consulted under this very condition.
            case ast.Attribute(attr="tie_word_embeddings"):
                return True
            case ast.Name() if isinstance(value := self._value(test, frame), ast.Constant):
                return bool(value.value)
        return None

    def _assign(self, target: ast.expr, value: Value, statement: ast.stmt, frame: Frame) -> None:
        if isinstance(target, ast.Name):
            frame.names[target.id] = value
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

    def _forget_changed(self, node: ast.expr, frame: Frame) -> None:
        owner = frame.names.get("self")
        formulas.forget_changed(node, frame.names, owner.held if isinstance(owner, Part) else {})

    def _value(self, node: ast.AST, frame: Frame) -> Value:
        match node:
            case ast.Name(name) if name in frame.names:
                return frame.names[name]
            case ast.Attribute(holder, name) if isinstance(
                owner := self._value(holder, frame), Part
            ):
                if name == "config" and owner is self.root:
                    return formulas.config()
                if name in owner.held:
                    return owner.held[name].formula
                if name in owner.values and name not in owner.slots:
                    return owner.values[name]
                return owner.member(name)
            case ast.Subscript(holder, index) if isinstance(
                owner := self._value(holder, frame), Part
            ):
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
                inner = Frame(frame.function, {**frame.names, **dict.fromkeys(bound)}, False)
                return self._holding([item], inner)
            case ast.List(items) if items and (held := self._holding(items, frame)):
                return held
            case ast.Call() if (made := self._call(node, frame)) is not None:
                return made
        return formulas.formula(
            frame.function.at(node), frame.names, lambda n: self._value(n, frame), self.facts
        )

    def _holding(self, items: list[ast.expr], frame: Frame) -> Part | None:
        """Stands for modules whose place in the tree the source does not fix."""
        holder = Part(None, is_open=False)
        for item in items:
            if isinstance(value := self._value(item, frame), Part):
                holder.store(parts.EACH, Slot(value, is_sure=False))
        return holder if holder.slots else None

    def _call(self, call: ast.Call, frame: Frame) -> Value:
        site, callee = frame.function.at(call), call.func
        if isinstance(callee, ast.Attribute) and callee.attr in ("from_pretrained", "_from_config"):
            callee = callee.value
        found = self.facts.names.resolve(site.module, callee)
        if isinstance(found, Site) and isinstance(found.node, ast.ClassDef):
            part = self._blank(found)
            if constructor := models.method(found, "__init__", self.facts):
                self._enter(constructor, part, site, frame)
                if part.held:
                    formulas.offer_rebuilding(
                        part, site, partial(self._value, frame=frame), self.facts
                    )
            return part
        if isinstance(found, Library):
            return self._library_part(found.name, site, frame)
        return self._method_call(site, callee, frame) if isinstance(callee, ast.Attribute) else None

    def _library_part(self, name: str, site: Site, frame: Frame) -> Part | None:
        call, short = site.node, name.rpartition(".")[2]
        assert isinstance(call, ast.Call)
        if not (name.startswith(("torch.nn.", "transformers.")) and short[0].isupper()):
            return None
        if short == "Parameter":
            part = parts.tensor()
        elif short == "ModuleList":
            part = self._holding(call.args[:1], frame) or Part(None, is_open=False)
        else:
            part = Part(Library(name))
            part.is_model = families.is_model(name)
            switches = [k for k in call.keywords if k.arg in ("bias", "elementwise_affine")]
            parts.furnish(part, name, has_bias=not switches and len(call.args) < 3)
        for index, item in enumerate(call.args if short == "Sequential" else ()):
            value = self._value(item.value if isinstance(item, ast.Starred) else item, frame)
            part.store(str(index), Slot(value if isinstance(value, Part) else Part(None)))
        part.made_at = site
        return part

    def _method_call(self, site: Site, method: ast.Attribute, frame: Frame) -> Value:
        call, name, is_super = site.node, method.attr, models.is_super(method.value)
        assert isinstance(call, ast.Call)
        owner = frame.names.get("self") if is_super else self._value(method.value, frame)
        if not isinstance(owner, Part):
            return None
        values = [self._value(each, frame) for each in call.args] if name in _BY_HAND else []
        match name, values:
            case "register_buffer", _:
                self._register(owner, site, frame)
            case "_tie_or_clone_weights", [Part() as head, Part() as source]:
                if weight := source.member("weight"):
                    head.store("weight", Slot(weight, frame.is_sure))
            case "append" | "extend", [Part() as item]:
                owner.store(parts.EACH, Slot(item, is_sure=False))
            case _ if name in _TIE:
                self.has_tied |= owner is self.root
            case _ if name in ("to", "cuda", "float", "half", "eval", "requires_grad_"):
                return owner
            case _:
                after = self.facts.classes.around(frame.function) if is_super else None
                own = isinstance(owner.cls, Site) and self.facts.classes.member(
                    owner.cls, name, after
                )
                return self._enter(own, owner, site, frame) if own else self._inherited(owner, name)
        return None

    def _enter(self, function: Site, part: Part, call: Site, frame: Frame) -> Value:
        if not (isinstance(function.node, ast.FunctionDef) and isinstance(call.node, ast.Call)):
            return None
        shown = arguments_of(call, function.node, skip=True)
        given = {name: self._value(each.node, frame) for name, each in shown.items()}
        if any(k.arg is None for k in call.node.keywords) or ast.Starred in map(
            type, call.node.args
        ):
            given = {**dict.fromkeys(each.arg for each in function.node.args.args), **given}
        return self._run(function, part, given, frame.is_sure or function.node.name == "__init__")

    def _register(self, owner: Part, site: Site, frame: Frame) -> None:
        assert isinstance(site.node, ast.Call)
        given = bind(site.node, "name, tensor, persistent=")
        if not given or not isinstance(name := given.literal("name"), str) or "tensor" not in given:
            return
        value: Value = formulas.uniform(site.at(given["tensor"]), self.facts)
        value = value or self._value(given["tensor"], frame)
        if not isinstance(value, ast.Constant):
            is_first = name not in owner.held and name not in owner.slots
            formula = value if isinstance(value, ast.expr) and is_first else None
            kind = "transient" if given.literal("persistent", True) is False else "persistent"
            owner.held[name] = Held(site, site.at(given["tensor"]), formula, kind, frame.is_sure)
