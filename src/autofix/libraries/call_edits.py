"""What the operations of one change do to the arguments of one call."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from itertools import combinations

from autofix.libraries.calls import LibraryCall
from autofix.libraries.changes import Change
from autofix.libraries.effects import can_reorder, can_repeat, is_pure
from autofix.libraries.templates import Template, symbol
from autofix.rewrite.calls import change_call
from autofix.rewrite.code import Code, Operand
from autofix.rewrite.edits import Edit, replace
from autofix.rules.facts import Facts
from autofix.semantic.answers import NO, Answer, all_of, known, proven, unknown
from autofix.semantic.arguments import BoundArguments, parameters_of
from autofix.semantic.module import Site
from autofix.semantic.options import Options, options_of
from autofix.semantic.syntax import literal

HIDDEN = "`*` or `**` hides arguments that decide the edit: write them out, and run autofix again."


class CallEdit:
    """The faults that a change finds in a call, and the one edit that mends them all."""

    def __init__(
        self, change: Change, use: LibraryCall, given: BoundArguments, facts: Facts
    ) -> None:
        self._change, self._use, self._given, self._facts = change, use, given, facts
        self._parameters = parameters_of(change.signature)
        self.faults: list[str] = []
        """Each continues a sentence that starts with the function's name."""
        self.reasons: list[str] = []
        self.requires: dict[str, Answer] = {}
        self.when: dict[str, Answer] = {}
        self.obstacle = ""
        """Why there can be no edit, as advice."""
        self._values: dict[ast.expr, Operand] = {}
        self._rename: dict[str, str] = {}
        self._named: dict[ast.expr, str] = {}
        self._remove: list[ast.expr] = []
        self._add: dict[str, Operand] = {}
        self._elsewhere: list[Edit] = []
        self._rename_keywords()
        self._drop_arguments()
        self._replace_values()
        self._name_arguments()
        self._write_defaults()

    def edits(self) -> list[Edit]:
        change, call = self._change, self._use.call
        template = Template(change["rewrite"]) if change["rewrite"] else None
        is_replaced = template or change["to"] or change["restore"]
        if is_replaced and not self._use.is_direct:
            self.obstacle = "The function is not called here directly, so change the call by hand."
        if self.obstacle or not (is_replaced or self.reasons):
            return []
        if template and "call" not in template.holes:
            return self._rewritten(template)
        if change["restore"]:
            self._rename |= {written: name for name, written in self._given.keywords.items()}
        edit = change_call(
            call,
            callee=self._callee(),
            values=self._values,
            rename=self._rename,
            named=self._named,
            remove=self._remove,
            add=self._add,
            prepend=self._use.positional[: bool(change["restore"]) and self._use.is_method],
            around=self._around(template) if template else None,
        )
        return [] if self.obstacle else [edit, *self._elsewhere]

    def argument(self, name: str) -> ast.expr | None:
        return self._given.get(name) or self._use.keyword(name)

    def _callee(self) -> Operand | None:
        new, old = self._change["to"], self._use.call.func
        if new and isinstance(old, ast.Attribute) and "." not in new:
            return Code(f"$owner.{new}", owner=old.value)
        return symbol(new) if new else self._change.loaded("restore")

    def _found(self, fault: str, reason: str) -> None:
        self.faults.append(fault)
        self.reasons.append(reason)

    def _rename_keywords(self) -> None:
        for old, new in self._change["rename"].items():
            if self._use.keyword(old):
                self._found(f"takes `{new}` in place of `{old}`", "only the keyword's name changed")
                self._rename[old] = new
                if self._use.keyword(new) or spread_options(self._use, self._facts).named(new):
                    self.obstacle = f"Pass only `{new}`, with the value that should count."

    def _drop_arguments(self) -> None:
        for name in self._change["drop"]:
            if value := self.argument(name):
                self._found(f"no longer takes `{name}`", "the argument had no effect on the result")
                self._remove.append(value)
                self.requires |= droppable(
                    self._change, name, self._use.site.at(value), self._facts
                )

    def _replace_values(self) -> None:
        for name, table in self._change["values"].items():
            value = self.argument(name)
            origin = value and self._facts.origin(value)
            if value and origin and (new := table.get(str(literal(origin)))):
                self._found(
                    f"no longer takes {literal(origin)!r} as `{name}`",
                    "the new value means the same as the old one",
                )
                code = Template(new).code()
                readers = self._facts.readers(origin)
                is_only_read_here = readers.is_complete and len(readers.items) == 1
                if origin is not value and is_only_read_here:
                    self._elsewhere.append(replace(origin, code))
                else:
                    self._values[value] = code

    def _name_arguments(self) -> None:
        """Gives its keyword to each positional argument whose place has changed."""
        order, given = self._parameters.positional, self._given
        placed = [name for name in order if name in given and name not in given.keywords]
        first = self._change["keyword_from"]
        starts = [name for name in placed if name == first or given[name] in self._remove]
        moved = placed[placed.index(starts[0]) :] if starts else []
        if first in moved:
            self._found(
                f"takes `{first}` by keyword now", "each argument still goes to the same parameter"
            )
        for name in moved:
            self._named[given[name]] = self._change["rename"].get(name, name)
        if moved and (self._use.is_partial or len(self._use.positional) > len(placed)):
            self.obstacle = HIDDEN

    def _write_defaults(self) -> None:
        for name, text in self._change["old_default"].items():
            is_omitted = omits(self._use, self._given, name, self._facts)
            if is_omitted.is_yes or (is_omitted.is_unknown and self._change["silent"]):
                fault = "changed its default of" if self._change["silent"] else "now needs"
                fault = "warns without" if self._change.still_works else fault
                self._found(
                    f"{fault} `{name}`", "the call now passes the value that was the default"
                )
                self.when[f"the call leaves out `{name}`"] = is_omitted
                self._add[name] = Template(text).code()

    def _operands(self) -> tuple[dict[str, Operand], dict[str, ast.expr]]:
        """The value of each hole, and the arguments that the signature has no name for."""
        defaults = self._parameters.defaults.items()
        values: dict[str, Operand] = {name: Template(text).code() for name, text in defaults}
        named = (each for each in self._use.keywords if each.arg not in self._parameters.spellings)
        rest = {
            each.arg: each.value for each in named if each.arg and each.value not in self._remove
        }
        written = {**self._given, **rest}
        return values | {name: self._values.get(n, n) for name, n in written.items()}, rest

    def _around(self, template: Template) -> Code | None:
        values = self._operands()[0]
        if not (fitted := template.fitted({**values, "call": self._use.call}, [])):
            self.obstacle = HIDDEN
            return None
        self._require_order([*self._given, *fitted.holes], self._given)
        return fitted.code(**values)

    def _rewritten(self, template: Template) -> list[Edit]:
        (values, rest), use = self._operands(), self._use
        fitted = template.fitted(values, [*rest])
        is_starred = any(isinstance(each, ast.Starred) for each in use.positional)
        if self._given.hidden or is_starred or any(each.arg is None for each in use.keywords):
            self.obstacle = HIDDEN
            return []
        written = {**self._given, **rest}
        shown = {*template.holes, *(fitted.holes if fitted else ()), *self._change["given"]}
        placed = {*(written[name] for name in shown if name in written), *self._remove}
        if not fitted or not placed >= {*use.positional, *(each.value for each in use.keywords)}:
            self.obstacle = "Not every argument has a place in the new call, so change it by hand."
            return []
        self._require_order(fitted.holes, written)
        return [replace(use.call, fitted.like(use.call, values)), *self._elsewhere]

    def _require_order(self, holes: list[str], written: Mapping[str, ast.expr]) -> None:
        """The new code may move, repeat or leave out an argument only if that has no effect."""
        facts, kept = self._facts, [name for name in written if name in holes]
        moved = [(a, b) for a, b in combinations(kept, 2) if holes.index(a) > holes.index(b)]
        answers = [can_reorder(written[a], written[b], facts) for a, b in moved]
        answers += [is_pure(node, facts) for name, node in written.items() if name not in holes]
        self.requires["the order in which the operands are evaluated does not matter"] = all_of(
            answers
        )
        if not all(can_repeat(written[name], facts) for name in kept if holes.count(name) > 1):
            self.obstacle = "Put each argument in a variable, and run autofix again."


def spread_options(use: LibraryCall, facts: Facts) -> Options:
    """The entries of the dicts that the call takes by `**`, also those of other functions."""
    return options_of(use.site, facts.defuse, lambda table: facts.instances.sources(table))


def omits(use: LibraryCall, given: BoundArguments, name: str, facts: Facts) -> Answer:
    """Whether a call leaves a parameter at its default. It is no if another call decides that."""
    parameters = parameters_of(use.signature)
    is_keyword_only = name in parameters.spellings and name not in parameters.positional
    is_starred = any(isinstance(each, ast.Starred) for each in use.positional)
    may_be_hidden = is_starred and not (is_keyword_only and use.is_direct)
    if name in given or name in use.taken or use.keyword(name) or may_be_hidden:
        return NO
    if use.is_partial:
        return unknown("a later call may pass it")
    return ~spread_options(use, facts).holds(name)


def droppable(change: Change, name: str, value: Site, facts: Facts) -> dict[str, Answer]:
    requires = {f"evaluating `{name}` has no effect": is_pure(value.node, facts.about(value))}
    if isinstance(change["drop"], dict):
        requires[f"`{name}` is {change['drop'][name]}"] = equals(value, change["drop"][name], facts)
    return requires


def equals(value: Site, text: str, facts: Facts) -> Answer:
    """Whether an expression always has the value of a literal."""
    wanted, written = ast.literal_eval(text), literal(facts.defuse.origin(value).node)
    if written is not ...:
        return known(written == wanted)
    if wanted is None:
        return facts.value(value).is_a("none")
    return facts.value(value).all(lambda each: proven(each.constant == wanted))
