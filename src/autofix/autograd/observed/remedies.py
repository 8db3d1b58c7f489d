"""Lists the edits for a write that a run showed to be a fault, though the source does not.

The run says where the tensor is, also in code that the interpreter cannot follow. Only the judge of
copy points proves a copy there. Any other copy is a guess, which a reference run has to confirm.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from autofix.autograd import rows
from autofix.autograd.copy_points import UNNOTICED
from autofix.autograd.edit_forms import is_discarded, stands_alone
from autofix.autograd.fault import Remedy, RemedyKind
from autofix.autograd.observed import leaves
from autofix.autograd.observed.frames import FrameSite, Locate, frames_of
from autofix.autograd.remedies import MEANT_TO_CHANGE, NOT_MEANT_TO_CHANGE, Choice, Chooser
from autofix.failures import Access, ErrorKind, InPlaceError
from autofix.semantic.answers import UNKNOWN, UNTESTED, YES, Answer, proven
from autofix.semantic.control_flow import running_scope
from autofix.semantic.guards import Guards
from autofix.semantic.scopes import scopes_around
from autofix.semantic.syntax import literal, method

Remedies = tuple[Remedy, ...]
_ONLY_READS = "the library neither writes to this tensor nor keeps it"
_VIEWS = frozenset("contiguous flatten permute reshape squeeze t transpose unsqueeze view".split())
_RESTRICTED_VIEWS = (ErrorKind.MULTI_VIEW, ErrorKind.VIEW_BASE, ErrorKind.NO_GRAD_VIEW)
_MOST_CALLS_UP = 4


class ObservedError:
    def __init__(
        self,
        error: InPlaceError,
        write: Access | None,
        locate: Locate,
        chooser: Chooser,
        guards: Guards,
    ) -> None:
        self._error, self._write = error, write or Access("", ())
        self._chooser, self._guards = chooser, guards
        self.written, self.saved = frames_of(write, locate), frames_of(error.saved, locate)
        self.alias = next(iter(frames_of(error.alias, locate)), None)
        self._built = frames_of(Access("inplace", self._write.layer_built), locate)
        self._widens = len({each.dtype for each in self._write.operands if each.shape}) > 1

    def remedies(self) -> Iterator[Remedies]:
        """Yields the ways to mend it: small proved edits, then guesses, then larger edits."""
        kind = self._error.kind
        if kind in (ErrorKind.OVERLAP, ErrorKind.LEAF):
            mend = self._for_leaf if kind is ErrorKind.LEAF else self._at_source
            yield from mend(self.written[0])
            return
        yield from self._proved()
        if kind is ErrorKind.EXPANDED and self.alias:
            choice = self._chooser.at_expression(self.alias.site)
            yield from [choice.remedies] * choice.is_safe
        at_save, copies = list(self._at_save()), list(self._copies())
        yield from (each for each in at_save if each[0].requires[_ONLY_READS].is_yes)
        yield from (each for each in copies if each[0].requires[UNNOTICED] is UNTESTED)
        yield from (each for each in at_save if each[0].requires[_ONLY_READS] is UNTESTED)
        if kind is ErrorKind.SAVED:
            for at in [each for each in self.saved if not hasattr(each.statement, "body")][:1]:
                yield (Remedy("save copies", at.site, {}, (at.statement,)),)
        else:
            yield from self._slices()
            yield from [each for each in copies if each[0].requires[UNNOTICED] is UNKNOWN][:1]

    def _clones(self, at: FrameSite, nodes: list[ast.expr]) -> Remedies:
        return tuple(
            Remedy("clone", at.site.at(node), {}, contents=at.contents(node, self._guards))
            for node in nodes
        )

    def _at_source(self, at: FrameSite) -> Iterator[Remedies]:
        holders, sources = set(at.holders()), at.sources()
        overlapping = [each for each in sources if not holders.isdisjoint(ast.walk(each))]
        return (self._clones(at, [each]) for each in (overlapping or sources)[::-1][:2])

    def _for_leaf(self, at: FrameSite) -> Iterator[Remedies]:
        """Yields `no_grad` for an update, and copies for a computation that starts from a leaf.

        No run can tell the two apart, since the unedited program never gets past the write.
        """
        write, defuse = self._write, self._chooser.defuse
        in_forward = any(each.function == "forward" for each in write.stack) and not write.in_hook
        in_layer = not any(each.in_project for each in write.stack[-2:])
        is_step = leaves.uses_gradient(at.site.at(at.statement), defuse)
        is_trained = not is_step and leaves.may_take_gradient(at, self._chooser.names)
        is_variable = all(map(str.isidentifier, at.frame.holders))
        is_computation = is_variable and is_trained and leaves.is_used_later(at)
        if stands_alone(at.site) and not in_layer and not is_computation:
            is_meant = proven(is_step or not (in_forward or is_trained))
            yield (Remedy("no_grad", at.site, {MEANT_TO_CHANGE: is_meant}, (at.statement,)),)
            return
        # Autograd never let a pass change its leaves, so no later pass can rely on the write.
        copies = sorted(self._copies(), key=lambda each: each[0].requires[UNNOTICED] is UNKNOWN)
        for each in (*self._proved(), *copies):
            is_unread = each[0].requires[UNNOTICED] is not UNKNOWN
            is_clear = write.in_library or (is_variable and not is_step and is_unread)
            yield _requiring(each, NOT_MEANT_TO_CHANGE, proven(is_clear))

    def _at_save(self) -> Iterator[Remedies]:
        """Yields clones for the saving operation. Every alias then still sees the write."""
        if not self.saved or not (save := self._error.saved):
            return
        at, is_result = self.saved[0], save.argument == "result"
        if save.in_library and any(at.site == each.site for each in self.written):
            return  # A copy around a call that both saves and writes would part nothing.
        is_torchs = next(f for f in save.stack[::-1] if f.in_project or not f.in_torch).in_project
        if not is_result and (holders := list(at.holders())):
            options = [holders]
        else:
            options = [] if is_result else [[each] for each in at.unnamed()]
            # Inside a library, even a saved input may be what the call goes on to return.
            may_be_result = (is_result or not is_torchs) and not is_discarded(at.site)
            if may_be_result and isinstance(at.node, ast.Call | ast.BinOp):
                options.insert(0, [at.node])
        for nodes in options:
            yield _requiring(self._clones(at, nodes), _ONLY_READS, YES if is_torchs else UNTESTED)

    def _slices(self) -> Iterator[Remedies]:
        """Yields slices in place of the pieces. They share the same storage, and may be written."""
        at, made = self.alias, self._error.alias
        if not at or not made or made.op not in rows.PIECES:
            return
        if method(at.node) in rows.PIECES:
            yield (rows.by_slices(at.site, self._chooser.names),)
        elif isinstance(at.node, ast.Call) and made.op != "unbind":
            yield (Remedy("slices of result", at.site, {}),)
        else:
            yield from ((rows.by_index(at.site.at(each)),) for each in at.bases())

    @cached_property
    def _judged(self) -> Choice:
        is_own = self.written and not self._write.in_library
        return self._chooser.at_statement(self.written[0].site) if is_own else Choice()

    def _proved(self) -> Iterator[Remedies]:
        """Yields the edit that the judge proves, unless the run speaks against it."""
        is_proved = not self._is_alias_read and self._judged.is_safe
        for remedy in self._judged.remedies if is_proved else ():
            if not (self._widens and remedy.kind == "drop underscore"):
                yield (replace(remedy, keeps_dtype=remedy.keeps_dtype or self._widens),)

    @cached_property
    def _is_alias_read(self) -> bool:
        """Whether another view of the storage is read, as the base of a piece may be."""
        at = self.alias if self._error.kind in _RESTRICTED_VIEWS else None
        bases = (_is_base_read(base, at) for base in at.bases()) if at else ()
        return self._error.read_through_alias or any(bases)

    def _copies(self) -> Iterator[Remedies]:
        """Yields copies for the write, from its line outwards through the calls that led there."""
        for depth, at in enumerate(self.written[:_MOST_CALLS_UP]):
            for remedies, kept in self._copies_at(at, is_nearest=not depth):
                if self._error.kind is ErrorKind.LEAF and kept and leaves.needs_leaf(kept, at):
                    continue
                ending = self._hook_result(kept, at)
                is_missed = self._is_missed(kept, depth) or (
                    not ending and self._is_handed_back(kept, at)
                )
                yield _requiring(remedies + ending, UNNOTICED, UNKNOWN if is_missed else UNTESTED)

    def _copies_at(self, at: FrameSite, is_nearest: bool) -> Iterator[tuple[Remedies, str]]:
        """Yields edits, each with the reference that still gets the new values, if one does."""
        node, holders, is_used = at.node, list(at.holders()), not is_discarded(at.site)
        is_write = is_nearest and not self._write.in_library
        if is_write and isinstance(node, ast.AugAssign) and at.can_rebind(node.target):
            remedy = Remedy("out of place", at.site, {}, keeps_dtype=self._widens)
            yield (remedy,), ast.unparse(node.target)
            return
        if is_write and isinstance(node, ast.AugAssign | ast.Subscript):
            holders = [node.target if isinstance(node, ast.AugAssign) else node]
        else:
            if is_nearest and self._built and not holders:
                yield from (((each,), "") for each in _without_flag(self._built[0]))
            for flag in _flags(node) if is_nearest and is_used else ():
                yield (Remedy("turn off flag", at.site.at(flag), {}),), ""
            if holders and (is_used or not is_write):
                yield self._clones(at, holders), ""
            elif is_nearest and is_used:
                yield from ((self._clones(at, [each]), "") for each in at.unnamed())
        for holder in holders[:1] if self._can_precede(at) else ():
            while isinstance(holder, ast.Subscript) and not at.can_rebind(holder):
                holder = holder.value
            for clone in self._clones(at, [holder] * at.can_rebind(holder)):
                before = replace(clone, kind="clone before", statements=(at.statement,))
                yield (before,), ast.unparse(holder)

    def _can_precede(self, at: FrameSite) -> bool:
        """Whether a statement before this one sees its names, runs as often and has gradients."""
        tensor, statement = self._error.tensor, at.statement
        drops_gradient = tensor and tensor.requires_grad and not self._write.grad_enabled
        is_nested = statement in at.module.ancestors(next(scopes_around(at.module, at.node)))
        return not (hasattr(statement, "body") or drops_gradient or is_nested)

    def _is_missed(self, kept: str, depth: int) -> bool:
        """Whether the run or the source shows a read of a reference that the copy cuts off."""
        at, *callers = self.written[depth:]
        is_refuted = not depth and self._judged.conflicting_read is not None
        is_read = is_refuted or not at.misses_write_to(kept).is_no
        # The write never worked on repeated elements, so their source cannot rely on it.
        if self._is_alias_read or (is_read and self._error.kind is not ErrorKind.EXPANDED):
            return True
        # A slot of an object or a container is the caller's too, and keeps the new values.
        slot = "" if kept.isidentifier() else kept
        return not all(each.misses_write_to(slot).is_no for each in callers)

    def _is_handed_back(self, kept: str, at: FrameSite) -> bool:
        """Whether the function was given the tensor, and its caller went on to use the write."""
        if kept.isidentifier():
            names = [] if _is_returned(kept, at) else [kept]
        else:
            names = [*at.frame.holders] if not kept and is_discarded(at.site) else []
        is_read_elsewhere = any(
            (at.frame.path, at.frame.function) not in ((f.path, f.function) for f in read.stack)
            for read in self._error.later_reads
        )
        return any(map(at.is_parameter, names)) and (self._write.in_hook or is_read_elsewhere)

    def _hook_result(self, kept: str, at: FrameSite) -> Remedies:
        """Makes a forward hook return the new `output` that it no longer changes in place."""
        hook, stack = running_scope(at.site), self._write.stack
        is_hook = self._write.in_hook and stack[stack.index(at.frame) - 1].in_torch
        if not is_hook or not isinstance(hook, ast.FunctionDef) or hasattr(hook.body[-1], "body"):
            return ()
        has_result = any(isinstance(node, ast.Return) for node in ast.walk(hook))
        if has_result or [each.arg for each in hook.args.args if each.arg != "self"][2:] != [kept]:
            return ()
        output = next(each for each in at.module.occurrences(kept, hook) if type(each) is ast.Name)
        return (Remedy("return", at.site.at(output), {}, (hook.body[-1],)),)


def _requiring(remedies: Remedies, claim: str, answer: Answer) -> Remedies:
    return tuple(replace(each, requires={claim: answer}) for each in remedies)


def _is_returned(name: str, at: FrameSite) -> bool:
    scope = running_scope(at.site)
    uses = (each for each in at.module.occurrences(name, scope) if isinstance(each, ast.Name))
    return any(isinstance(at.module.statement(each), ast.Return) for each in uses)


def _is_base_read(base: ast.expr, at: FrameSite) -> bool:
    """Whether what a view is cut from here may be read afterwards, also by a caller."""
    match base:
        case ast.Subscript(inner):
            return _is_base_read(inner, at)
        case ast.Call(ast.Attribute(inner, name)) if name in _VIEWS:
            return _is_base_read(inner, at)
        case ast.Name(name):
            return at.is_parameter(name) or not at.is_read_later(name).is_no
    return isinstance(base, ast.Attribute)


def _flags(node: ast.AST) -> list[ast.expr]:
    keywords = node.keywords if isinstance(node, ast.Call) else []
    return [each.value for each in keywords if each.arg == "inplace"]


def _without_flag(built: FrameSite) -> Iterator[Remedy]:
    """Turns the flag off where the layer is built, or at the nearest call that passed it."""
    if not isinstance(call := built.node, ast.Call):
        return
    flags = _flags(call) or [each for each in call.args if literal(each) is True][-1:]
    options = [each.value for each in call.keywords if each.arg is None]
    kind: RemedyKind = "drop flag" if options and not flags else "turn off flag"
    nodes = flags or options or [each for each in call.args[-1:] if type(each) is not ast.Starred]
    yield from (Remedy(kind, built.site.at(node), {}) for node in nodes)
    if not nodes and not call.args:  # The callee is a partial, whose flag a keyword overrides.
        yield Remedy("add flag", built.site, {})
