"""Lowers a fault that needs a use of its model which the project does not show."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from autofix.autograd.detection import hazard_of
from autofix.autograd.fault import Fault
from autofix.inference.callers import code_matches, name_of, scope_of
from autofix.inference.contexts import ContextBuilder
from autofix.inference.state import Focus
from autofix.semantic.arguments import default_of
from autofix.semantic.callers import ENOUGH_MENTIONS, calls_among, mentions
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import parameters

_TRAINS = re.compile(
    r"backward\(|\boptim\.|[Oo]ptimizer[.(]|\.(?:fit|grad|learn)\(|training_step"
    r"|(?:\b|_)train(?:_\w+)?\(|Trainer\w*\("
)
_EVALUATES = re.compile(r"no_grad|inference_mode|volatile|grad_enabled\(False|\.eval\(\)")
_DEFINES_A_MODEL = re.compile(r"def forward\(")
_MOST_USERS = 12


def weighed(fault: Fault, unit: Site, builder: ContextBuilder) -> Fault:
    """A fault that no real backward confirms is a warning if the project's use avoids it."""
    if not fault.is_certain or fault.backward:
        return fault
    needs_backward = bool(fault.role)
    is_avoided = needs_backward and _is_only_evaluated(unit, builder.classes)
    if is_avoided or _needs_unused_option(fault, unit, builder):
        return replace(fault, is_certain=False)
    return fault


def _is_only_evaluated(unit: Site, classes: Classes) -> bool:
    """Whether each chain of users passes a file that evaluates, and none that trains."""
    if (start := _outermost(unit)) is None:
        return False
    users = [(start, False)]
    for definition, is_evaluated in users:
        if len(users) > _MOST_USERS or vars(definition.node)["decorator_list"]:
            return False
        found = mentions(definition, classes, ENOUGH_MENTIONS)
        uses = [use for use in found if _outermost(use) != definition]
        # A library's unit tests do not show what its users do.
        is_test = "test" in vars(definition.node)["name"].lower()
        if not found.is_complete or not (uses or (is_evaluated and not is_test)):
            return False
        for use in uses:
            script, user = use.at(use.module.tree), _outermost(use)
            if _defines(user, "__getitem__") and not _defines(user, "forward"):
                continue  # What a dataset computes takes no gradient.
            evaluates = is_evaluated or _evaluates(script)
            is_run = evaluates and isinstance(use.module.parent(use.node), ast.Call)
            if code_matches(script, _TRAINS) or not (user or is_run):
                return False
            if user and (user, evaluates) not in users:
                users.append((user, evaluates))
    return True


def _evaluates(script: Site) -> bool:
    """A file that defines models may turn gradients off for one step of their training."""
    return code_matches(script, _EVALUATES) and not code_matches(script, _DEFINES_A_MODEL)


def _outermost(site: Site) -> Site | None:
    """The class or function at the top of the file that holds a node."""
    around = (site.node, *site.module.ancestors(site.node))
    definitions = [each for each in around if isinstance(each, ast.ClassDef | FunctionNode)]
    return site.at(definitions[-1]) if definitions else None


def _defines(definition: Site | None, method: str) -> bool:
    return definition is not None and method in map(name_of, vars(definition.node)["body"])


def _needs_unused_option(fault: Fault, unit: Site, builder: ContextBuilder) -> bool:
    """Whether the fault goes once the options that nobody passes have their defaults."""
    owner = scope_of(unit)
    if not isinstance(owner, ast.ClassDef) or owner.decorator_list:
        return False
    defaults = frozenset(_unused_defaults(unit.at(owner), builder.classes))
    focus = Focus(unit.node, frozenset({unit.node}), frozenset({owner}), notes_copies=True)

    def fails(focus: Focus) -> bool:
        log = builder.interpret(unit, focus)
        return log.is_partial or any(hazard_of(log, each) for each in log.writes_at[fault.site])

    return bool(defaults) and fails(focus) and not fails(replace(focus, defaulted=defaults))


def _unused_defaults(cls: Site, classes: Classes) -> Iterator[ast.expr]:
    """Yields the defaults of the constructor's parameters that no call in the project passes."""
    constructor = classes.declared(cls, "__init__")
    if not constructor or not isinstance(constructor.node, FunctionNode):
        return
    uses = mentions(cls, classes, ENOUGH_MENTIONS)
    built = calls_among(uses)
    if not built.is_complete or len(built.items) < len(uses.items):
        return
    calls = [each.node for each in built if isinstance(each.node, ast.Call)]
    named = {keyword.arg for call in calls for keyword in call.keywords}
    if None in named or any(ast.Starred in map(type, call.args) for call in calls):
        return
    placed = max((len(call.args) for call in calls), default=0)
    for parameter in parameters(constructor.node.args)[placed + 1 :]:
        default = None if parameter.arg in named else default_of(parameter, constructor.node)
        if default and not _is_passed_blindly(parameter.arg, cls, classes):
            yield default


def _is_passed_blindly(keyword: str, cls: Site, classes: Classes) -> bool:
    """Whether the keyword goes to a callee that is chosen at run time, and may be the class."""
    named = classes.references.named(keyword, cls)
    for use in named.where(lambda each: isinstance(each.node, ast.keyword)):
        if isinstance(call := use.module.parent(use.node), ast.Call):
            callee = classes.names.resolve(use.module, call.func)
            if not isinstance(getattr(callee, "node", None), ast.ClassDef | FunctionNode):
                return True
    return not named.is_complete
