"""Edits on the writing side. Each gives the write its own memory, which other aliases then miss."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace as changed
from functools import cached_property

from autofix.codemod import (
    UNKNOWN,
    UNTESTED,
    Answer,
    Code,
    Edit,
    Facts,
    Fix,
    change_call,
    insert_after,
    insert_before,
    literal,
    observed,
    out_of_place,
    replace,
)
from autofix.codemod.observed_writes import Choice, judge_write
from autofix_codemods.autograd._edits import fix_for
from autofix_codemods.autograd._observed import readers
from autofix_codemods.autograd._observed.places import Place, places

_UNREAD = "neither the run nor the calls that led here read another reference after the write"
_WITHOUT_FLAG = '{key: value for key, value in $options.items() if key != "inplace"}'
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_MOST_CALLS_UP = 4


class Ways:
    def __init__(
        self,
        fault: observed.InPlaceError,
        write: observed.Access | None,
        written: list[Place],
        facts: Facts,
    ) -> None:
        self._fault, self._write, self._written, self._facts = fault, write, written, facts
        operands = write.operands if write else ()
        self._widens = len({each.dtype for each in operands if each.shape}) > 1

    @cached_property
    def _judged(self) -> Choice:
        if not self._written or self._write is None or self._write.in_library:
            return Choice()
        return judge_write(self._written[0].site, self._facts.contexts)

    @property
    def _alias_is_read(self) -> bool:
        """Whether another view of the storage is read, as the base of a piece may be."""
        if self._fault.read_through_alias:
            return True
        if self._fault.kind.value not in ("multi-view", "view-base", "no-grad-view"):
            return False
        return any(
            readers.is_base_read(base, place)
            for place in places(self._fault.alias, self._facts)[:1]
            for base in place.taken_apart()
        )

    def shown_safe(self) -> Iterator[Fix]:
        """The edit that the static judge proves, if the run does not speak against it."""
        for remedy in () if self._alias_is_read else self._judged.remedies:
            if not (self._widens and remedy.kind == "drop underscore"):
                yield fix_for([changed(remedy, keeps_dtype=remedy.keeps_dtype or self._widens)])

    def flag_off(self) -> Iterator[Fix]:
        if self._write and self._written and not self._written[0].holders():
            yield from (_unnoticed([edit], UNTESTED) for edit in self._flag_edits(self._write))

    def unread(self) -> Iterator[Fix]:
        for edits, is_read in () if self._alias_is_read else self._copies():
            if not is_read:
                yield _unnoticed(edits, UNTESTED)

    def assumed(self) -> Iterator[Fix]:
        for edits, is_read in self._copies():
            if is_read or self._alias_is_read:
                yield _unnoticed(edits, UNKNOWN)
                return

    def _copies(self) -> Iterator[tuple[list[Edit], bool]]:
        """Yields edits from the write outwards, and whether what they cut off may be read."""
        for depth, place in enumerate(self._written[:_MOST_CALLS_UP]):
            for edits, kept in self._copies_at(place, not depth):
                if self._fault.kind.value == "leaf" and readers.needs_leaf(kept, place):
                    continue
                is_read = not depth and self._judged.conflicting_read is not None
                is_read |= not readers.misses(kept, place).is_no
                # The write never worked on repeated elements, so their source cannot rely on it.
                is_read &= self._fault.kind.value != "expanded"
                # A slot of an object or a container is the caller's too, and keeps the new values.
                slot = "" if kept.isidentifier() else kept
                callers = self._written[depth + 1 :]
                is_read |= not all(readers.misses(slot, each).is_no for each in callers)
                if kept.isidentifier() and not readers.is_returned(kept, place):
                    if ending := self._returning(kept, place):
                        edits = [*edits, ending]
                    else:
                        is_read |= self._is_handed_back(kept, place)
                elif not kept and place.is_discarded:
                    is_read |= any(self._is_handed_back(n, place) for n in place.frame.holders)
                yield edits, is_read

    def _copies_at(self, place: Place, is_nearest: bool) -> Iterator[tuple[list[Edit], str]]:
        """Yields edits, each with the reference that still gets the new values, if one does."""
        node, holders = place.node, place.holders()
        is_write = is_nearest and self._write is not None and not self._write.in_library
        if is_write and isinstance(node, ast.AugAssign | ast.Subscript):
            target: ast.expr = node.target if isinstance(node, ast.AugAssign) else node
            if isinstance(node, ast.AugAssign) and place.can_rebind(target):
                edit = out_of_place(node, keep_dtype=self._widens)
                yield [place.edit(edit)], ast.unparse(target)
                return
            holders = [target]
        else:
            for flag in _flags(node) if is_nearest and not place.is_discarded else ():
                yield [place.edit(replace(flag, "False"))], ""
            if holders and not (is_write and place.is_discarded):
                yield place.cloning(holders), ""
            elif is_nearest and not place.is_discarded:
                yield from ((place.cloning([each]), "") for each in place.unnamed())
        for holder in holders[:1] if self._can_precede(place) else ():
            while isinstance(holder, ast.Subscript) and not place.can_rebind(holder):
                holder = holder.value
            if place.can_rebind(holder):
                copy = Code("$name = $copy", name=holder, copy=place.clone_of(holder))
                yield [place.edit(insert_before(place.statement, copy))], ast.unparse(holder)

    def _can_precede(self, place: Place) -> bool:
        """Whether a statement before this one sees its names, runs as often and has gradients."""
        around = list(place.site.module.ancestors(place.node))
        inner = around[: around.index(place.statement)] if place.statement in around else []
        is_header = hasattr(place.statement, "body")
        needs_gradient = self._fault.tensor is not None and self._fault.tensor.requires_grad
        drops_gradient = needs_gradient and self._write and not self._write.grad_enabled
        return not (
            is_header or drops_gradient or any(isinstance(n, _COMPREHENSIONS) for n in inner)
        )

    def _is_handed_back(self, name: str, place: Place) -> bool:
        """Whether the function was given the tensor, and its caller went on to use the write."""
        is_parameter = place.has_parameter(name.partition("[")[0])
        in_hook = self._write is not None and self._write.in_hook
        return is_parameter and (in_hook or readers.is_read_elsewhere(self._fault, place))

    def _returning(self, name: str, place: Place) -> Edit | None:
        """A forward hook that changed its `output` in place can return the new one instead."""
        hook = place.scope
        if not (self._write and self._write.in_hook and isinstance(hook, ast.FunctionDef)):
            return None
        stack = self._write.stack
        is_hook = "torch" in stack[stack.index(place.frame) - 1].path.parts
        parameters = [each.arg for each in hook.args.args if each.arg != "self"]
        if not is_hook or parameters[2:] != [name] or hasattr(hook.body[-1], "body"):
            return None
        if any(isinstance(node, ast.Return) for node in ast.walk(hook)):
            return None
        variable = next(n for n in ast.walk(hook) if isinstance(n, ast.Name) and n.id == name)
        return place.edit(insert_after(hook.body[-1], Code("return $name", name=variable)))

    def _flag_edits(self, write: observed.Access) -> Iterator[Edit]:
        """Turns the flag off where the layer is built, or at the nearest call that passed it."""
        for place in places(changed(write, op="inplace", stack=write.layer_built), self._facts)[:1]:
            call = place.node
            if not isinstance(call, ast.Call):
                continue
            spread = [each.value for each in call.keywords if each.arg is None]
            positional = [each for each in call.args if literal(each) is True]
            if flags := _flags(call) or positional[-1:]:
                yield place.edit(replace(flags[0], "False"))
            elif spread:
                values = {each: Code(_WITHOUT_FLAG, options=each) for each in spread}
                yield place.edit(change_call(call, values=dict(values)))
            elif call.args and not isinstance(call.args[-1], ast.Starred):
                yield place.edit(replace(call.args[-1], "False"))
            elif not call.args:  # A partial, whose flag a keyword overrides.
                yield place.edit(change_call(call, add={"inplace": "False"}))


def _unnoticed(edits: list[Edit], answer: Answer) -> Fix:
    requires = {"no other reference relies on the write": answer}
    return Fix(_UNREAD, edits, requires, keeps_reference=True)


def _flags(node: ast.AST) -> list[ast.expr]:
    keywords = node.keywords if isinstance(node, ast.Call) else []
    return [each.value for each in keywords if each.arg == "inplace"]
