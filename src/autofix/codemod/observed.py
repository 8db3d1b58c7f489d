"""What a rule needs to explain a failure that `autofix run` saw."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from autofix.rules.rule import Fix
from autofix.semantic.answers import UNTESTED
from autofix.semantic.defuse import reaching
from autofix.semantic.module import Site
from autofix.semantic.syntax import function_around
from autofix.source.file import position

if TYPE_CHECKING:
    from autofix.autograd.fault import Fault, FaultKind
    from autofix.failures import Failure as Failure
    from autofix.failures import SavedGlobal as SavedGlobal
    from autofix.failures import TracebackFrame as TracebackFrame
    from autofix.failures import ValueRecord as ValueRecord
    from autofix.rewrite.edits import Edit
    from autofix.rules.facts import Facts

_OPERATIONS = (ast.Call, ast.AugAssign, ast.Subscript, ast.BinOp, ast.UnaryOp)


def guess(reason: str, assumption: str, *edits: Edit) -> Fix:
    """An edit that is safe if the program then matches a reference run, and else unsafe."""
    return Fix(reason, edits, {assumption: UNTESTED})


def running(frame: TracebackFrame | None, facts: Facts) -> list[Site]:
    """The node that a frame was running. Without columns, each operation on its line."""
    module = facts.project.module(frame.path) if frame else None
    if frame is None or module is None:
        return []
    nodes = [n for n in module.nodes_on([frame.line]) if isinstance(n, ast.expr | ast.stmt)]
    ending = [n for n in nodes if position(n)[2:] == (frame.end_line, frame.end_column)]
    exact = [n for n in ending if position(n)[:2] == (frame.line, frame.column)]
    # A method that is called on a later line than its object is placed on that line.
    found: Sequence[ast.AST] = exact[-1:] or [n for n in ending if isinstance(n, ast.Call)][-1:]
    found = found or [n for n in reversed(nodes) if isinstance(n, _OPERATIONS)]
    statements = [n for n in nodes if isinstance(n, ast.stmt)]
    return [Site(module, node) for node in found or statements[-1:]]


def in_place_faults(failure: Failure, kinds: Collection[FaultKind], facts: Facts) -> list[Fault]:
    """An in-place error of one of these kinds, once for each way to mend it, the best first."""
    from autofix.autograd.observed.faults import faults_of, kind_of
    from autofix.autograd.remedies import Chooser

    if failure.fault is None or kind_of(failure.fault) not in kinds:
        return []
    return faults_of(failure, partial(running, facts=facts), Chooser(facts.contexts), facts.guards)


def failing(failure: Failure, pattern: str, facts: Facts) -> list[ast.AST]:
    """The node of the file that raised the error or called what did, if the message matches."""
    if not re.search(pattern, failure.message):
        return []
    return [site.node for site in running(failure.frame, facts) if site.module is facts.module]


def value(node: ast.AST, failure: Failure) -> ValueRecord | None:
    """What a name, an attribute or a constant subscript of the failing statement held."""
    text = ast.unparse(node)
    values = failure.frame.values if failure.frame else ()
    return next((each for each in values if each.name == text), None)


def arguments(call: ast.AST) -> list[ast.expr]:
    """Positional and keyword arguments, but none that is starred."""
    if not isinstance(call, ast.Call):
        return []
    named = [keyword.value for keyword in call.keywords if keyword.arg]
    return [*(each for each in call.args if not isinstance(each, ast.Starred)), *named]


def held_by_arguments(call: ast.AST, failure: Failure) -> list[tuple[ast.expr, ValueRecord]]:
    """The arguments of the failing call whose values are known."""
    return [(each, held) for each in arguments(call) if (held := value(each, failure))]


def origins(failure: Failure, operation: str, facts: Facts) -> list[Site]:
    """Where an operation whose result used to have another dtype fed the one that failed."""
    if not re.search(r"(?i)index|indices|integer|\blong|dtype|bool", failure.message):
        return []
    made = (each for each in failure.origins if each.op.startswith(operation))
    return [site for each in made if not each.in_library for site in running(each.frame, facts)]


def saved_class(saved: SavedGlobal, facts: Facts) -> Site | None:
    """The project's class that a checkpoint names."""
    module = facts.project.module(saved.path) if saved.path else None
    name = saved.name.rpartition(".")[2]
    found = facts.names.name(module, name, module.tree) if module else None
    return found if isinstance(found, Site) and isinstance(found.node, ast.ClassDef) else None


def is_shared(operand: ast.expr, site: Site, facts: Facts) -> bool:
    """Whether an operand may be a parameter to which several callers pass different values."""
    if not isinstance(operand, ast.Name) or not (function := function_around(site)):
        return False
    if not any(isinstance(each.node, ast.arg) for each in reaching(site.module, operand)):
        return False
    if isinstance(site.module.parent(function), ast.ClassDef):
        uses = facts.references.attributes(function.name, ast.Load, site)
    else:
        uses = facts.references.to(site.at(function))
    return len(uses.items) > 1 or not uses.is_complete
