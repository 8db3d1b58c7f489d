"""Matches a hook's parameters to an old form of it, and rewrites them for today's."""

import ast

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Call,
    Edit,
    Facts,
    Fix,
    Operand,
    add_block,
    call_on,
    change_call,
    default_of,
    is_of_self,
    known,
    last_name,
    method,
    proven,
    replace,
    set_parameters,
)

from ._library import CALLBACK
from ._methods import Method, mentions
from ._signatures import SPELLINGS, VALUES, Hook

CLOSURE = "optimizer_closure"


class Rebinding:
    def __init__(self, own: Method, hook: Hook, facts: Facts) -> None:
        self._own, self._hook, self._facts = own, hook, facts
        self._takes = own.node.args
        self._parameters = self._takes.args[1:]
        self._new = hook.new + hook.optional
        count, is_open = len(self._parameters), self._takes.vararg or self._takes.kwarg
        forms = [form for form in (self._new, hook.new, *hook.old) if len(form) >= count]
        self._form = max(
            forms,
            key=lambda form: (self._matches(form), len(form) == count or bool(is_open)),
            default=[],
        )
        self._by_meaning = dict(zip(self._form, self._parameters, strict=False))
        self._super_calls = [*own.super_calls()]

    def is_old(self) -> Answer:
        count, wanted = len(self._parameters), len(self._hook.new)
        if count and not self._form:
            return NO
        is_short = count < wanted and not (self._takes.vararg or self._takes.kwarg)
        if count - len(self._takes.defaults) > wanted or is_short:
            # With several data loaders, the last one is passed too.
            return proven(self._form != self._new or is_short or not self._has_loaders())
        is_shifted = any(
            self._reads(name, passed_on=not self._takes.vararg)
            for place, name in enumerate(self._by_meaning)
            if (place < wanted or name in self._hook.new) and self._new[place : place + 1] != [name]
        )
        lacks_closure = self._own.node.name == "optimizer_step" and not self._runs_closure()
        is_sure = self._matches(self._form) >= count - 1
        return (
            proven(is_sure) if is_shifted or (lacks_closure and CLOSURE in self._form[4:]) else NO
        )

    def fix(self) -> Fix:
        own, names = self._own, self._names()
        parameters: list[ast.arg | str] = [self._takes.args[0]]
        for name in self._hook.new:
            if name in self._by_meaning or not self._takes.vararg or name == CLOSURE:
                parameters.append(self._by_meaning.get(name) or names[name])
        for name in self._hook.optional:
            if old := self._by_meaning.get(name):
                sign = " = " if old.annotation else "="
                parameters.append(
                    old if default_of(old, own.node) else f"{ast.unparse(old)}{sign}0"
                )
            elif not self._takes.vararg:
                parameters.append(f"{names[name]}=0")
        gone = [name for name in self._by_meaning if name not in self._new and self._reads(name)]
        lines = [f"{names[name]} = {self._value(name, names)}" for name in gone if name in VALUES]
        edits = [set_parameters(own.node, parameters)]
        edits += [edit for call in self._super_calls for edit in self._passed_on(call, names)]
        uses = (each.node for each in mentions(own.cls, own.node.name, self._facts))
        is_called = any(map(is_of_self, uses))
        requires = {
            "the hook reads no argument whose value Lightning has dropped": known(
                set(gone) <= VALUES.keys()
            ),
            "only Lightning calls the hook": proven(not is_called or self._form == self._new),
            "prediction uses only one data loader": proven("predictions" not in gone),
        }
        if own.node.name == "on_save_checkpoint":
            requires["the hook returns no state for the checkpoint"] = known(not own.results)
        if own.node.name == "optimizer_step" and not self._runs_closure():
            if step := self._only_step():
                edits.append(change_call(step, add={"closure": names[CLOSURE]}))
            else:
                lines.append(f"{names[CLOSURE]}()")
                requires["the precision is not 16, whose scaler needs the closure"] = UNKNOWN
        edits += [add_block(own.first_statement, "\n".join(lines))] * bool(lines)
        needs = f"pytorch-lightning {self._hook.since}"
        return Fix(
            "each parameter of the hook gets the same value as before", edits, requires, needs=needs
        )

    def _matches(self, form: list[str]) -> int:
        pairs = zip(self._parameters, form, strict=False)
        return sum(SPELLINGS.get(each.arg, each.arg) == name for each, name in pairs)

    def _has_loaders(self) -> bool:
        """Whether some step of the project needs the index of its data loader."""
        stage = self._own.node.name.split("_")[1]
        steps = self._facts.references.definitions(f"{stage}_step", self._own.site)
        takes = [each.node.args for each in steps if isinstance(each.node, ast.FunctionDef)]
        return any(len(each.args) - len(each.defaults) > 3 for each in takes)

    def _names(self) -> dict[str, str]:
        """The variable for each meaning. A new one does not hide another."""
        taken = {node.id for node in ast.walk(self._own.node) if isinstance(node, ast.Name)} | {
            each.arg for each in self._parameters
        }
        names = {name: f"_{name}" if name in taken else name for name in self._new}
        return names | {name: each.arg for name, each in self._by_meaning.items()}

    def _value(self, name: str, names: dict[str, str]) -> str:
        if name == "optimizer_idx" and self._own.node.name != "on_before_optimizer_step":
            return "0"
        trainer = names["trainer"] if self._own.role == CALLBACK else f"{self._own.owner}.trainer"
        return VALUES[name].format(trainer=trainer, optimizer=names.get("optimizer"))

    def _reads(self, name: str, passed_on: bool = False) -> bool:
        """Whether the hook reads a parameter. To pass it to `super()` counts only on request."""
        passed = {value for call in self._super_calls for value in call.args}
        passed |= {each.value for call in self._super_calls for each in call.keywords}
        reads = self._facts.defuse.reads_of(self._own.site.at(self._by_meaning[name]))
        return any(passed_on or read.node not in passed for read in reads)

    def _runs_closure(self) -> bool:
        rest = [each for each in (self._takes.vararg, self._takes.kwarg) if each]
        is_hidden = any(self._facts.defuse.reads_of(self._own.site.at(e)).items for e in rest)
        is_named = CLOSURE in self._by_meaning
        return self._reads(CLOSURE, passed_on=True) if is_named else is_hidden

    def _only_step(self) -> ast.Call | None:
        """The one `optimizer.step()`, if nothing in the hook needs the gradients before it."""
        reads = self._facts.defuse.reads_of(self._own.site.at(self._by_meaning["optimizer"]))
        steps = [call for read in reads if (call := call_on(read)) and method(call) == "step"]
        if len(steps) != 1 or steps[0].args or steps[0].keywords:
            return None
        earlier = (
            n for n in ast.walk(self._own.node) if getattr(n, "lineno", 0) <= steps[0].lineno
        )
        is_needed = any("grad" in (name := last_name(node)) or "clip" in name for node in earlier)
        return None if is_needed else steps[0]

    def _passed_on(self, call: ast.Call, names: dict[str, str]) -> list[Edit]:
        """A base of the project has the old form too, and gets the same edit."""
        plain = [each for each in call.args if not isinstance(each, ast.Starred)]
        given = dict(zip(self._form, plain, strict=False))
        named = {SPELLINGS.get(e.arg, e.arg): e.value for e in call.keywords if e.arg}
        gone = [
            node
            for name, node in (given | named).items()
            if name in self._form and name not in self._new
        ]
        is_open = len(plain) < len(call.args) or len(named) < len(call.keywords)
        if CLOSURE in names and is_open and CLOSURE not in given | named | self._by_meaning:
            return [change_call(call, remove=gone, add={CLOSURE: names[CLOSURE]})]
        if is_open or all(name in given | named for name in self._hook.new):
            return [change_call(call, remove=gone)] * bool(gone)
        values: list[Operand] = [(given | named).get(name) or names[name] for name in self._new]
        return [replace(call, Call(call, call.func, values))]
