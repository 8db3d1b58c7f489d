"""Whether NumPy's numbers reach the state dict of an optimizer or of a scheduler.

They get there as a constructor's arguments, by a store into `param_groups`, or as the result of a
schedule.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, proven
from autofix.semantic.arguments import default_of
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse, reaching
from autofix.semantic.imports import leads_to
from autofix.semantic.instances import Instances
from autofix.semantic.module import Site
from autofix.semantic.names import Library
from autofix.semantic.pickled import NUMPY, Pickled, parameter_for, stored_through
from autofix.semantic.syntax import function_around, last_name, literal, method

_OPTIMIZERS = "SGD ASGD Adam AdamW Adamax Adagrad Adadelta RAdam NAdam RMSprop SparseAdam".split()
_SCHEDULERS = (
    "LambdaLR MultiplicativeLR StepLR MultiStepLR ExponentialLR ConstantLR LinearLR PolynomialLR "
    "CosineAnnealingLR CosineAnnealingWarmRestarts CyclicLR OneCycleLR ReduceLROnPlateau"
).split()
_SUSPICIOUS = ("opt", "sched", "solver", "adam", "sgd")
_MOST_LINKS = 6


class Setting(NamedTuple):
    """A value that the project gives to an optimizer, and that may be NumPy's."""

    optimizer: Site
    value: Site
    is_numpy: Answer


class OptimizerState:
    def __init__(self, classes: Classes, defuse: DefUse, instances: Instances) -> None:
        self._classes, self._references, self._names = classes, classes.references, classes.names
        self._defuse, self._instances = defuse, instances

    def may_have_groups(self, owner: Site) -> bool:
        """Whether an object may be an optimizer or a scheduler."""
        sources = self._instances.sources(owner)
        if any(name.startswith("torch.optim.") for each in sources for name in self._bases(each)):
            return True
        doubtful = [each for each in sources if not self._is_layer(each)]
        named = (each.node for each in (owner, *doubtful) if doubtful)
        names = (last_name(node.func if isinstance(node, ast.Call) else node) for node in named)
        # An object without a name, such as an item of a dict, may be anything.
        is_item = bool(doubtful) and _is_item(owner)
        return is_item or any(word in name.lower() for name in names for word in _SUSPICIOUS)

    def settings(self, near: Site) -> list[Setting]:
        """Those of the whole project."""
        found = list[Setting]()
        for read in self._references.attributes("param_groups", ast.Load, near):
            optimizer = read.at(vars(read.node)["value"])
            for value in self._stored_in(read, _MOST_LINKS):
                found += self._judged(optimizer, value)
        for word in (*_OPTIMIZERS, *_SCHEDULERS):
            for use in self._references.named(word, near):
                found += self._given_in(_call_of(use), word in _SCHEDULERS)
        for function in self._references.definitions("get_lr", near, assigned=False):
            found += self._scheduled_by(function)
        return found

    def numpy_in(self, owner: Site, settings: list[Setting]) -> Iterator[tuple[Setting, Answer]]:
        """The settings that the object's state may hold, each with whether it does."""
        sources = self._instances.sources(owner)
        calls = [each for each in sources if not self._is_layer(each)]
        yield from ((own, YES) for call in calls for own in self._given_in(call, False))
        # A scheduler keeps the rates of its optimizer, which is its first argument.
        wrapped = (each for call in calls for each in _first_argument(call))
        sources = [*sources, *(s for each in wrapped for s in self._instances.sources(each))]
        for setting in settings:
            if not (is_held := self._is_among(setting.optimizer, owner, sources)).is_no:
                yield setting, is_held

    def _is_among(self, optimizer: Site, owner: Site, sources: list[Site]) -> Answer:
        if not set(sources).isdisjoint(others := self._instances.sources(optimizer)):
            return YES
        if all(map(self._is_optimizer, others)) and all(map(self._is_made, sources)):
            return NO
        here, scripts = optimizer.module, {each.module for each in (owner, *sources)}
        is_imported = not self._references.importers(here).is_empty.is_yes
        meets = is_imported or any(leads_to(self._names.project, here, each) for each in scripts)
        return UNKNOWN if meets else NO

    def _bases(self, source: Site) -> list[str]:
        classes = self._instances.classes_of(source)
        return [name for cls in classes for name in self._classes.library_bases(cls)]

    def _is_layer(self, source: Site) -> bool:
        return any(name.startswith("torch.nn.") for name in self._bases(source))

    def _is_optimizer(self, source: Site) -> bool:
        is_call = isinstance(source.node, ast.Call)
        return is_call and any(name.startswith("torch.optim.") for name in self._bases(source))

    def _is_made(self, source: Site) -> bool:
        """Whether the source is a new optimizer or scheduler, or the parameters that one gets."""
        is_display = isinstance(source.node, ast.List | ast.ListComp)
        return is_display or method(source.node) == "parameters" or self._is_optimizer(source)

    def _stored_in(self, groups: Site, links: int) -> Iterator[Site]:
        """What is put into the groups, or into one of them, through this expression."""
        for read in self._defuse.readers(groups) if links else ():
            yield from map(read.at, stored_through(read))
            for taken in self._taken_from(read):
                yield from self._stored_in(taken, links - 1)

    def _taken_from(self, read: Site) -> Iterator[Site]:
        """The expressions that get the collection, or an item of it, from this use."""
        match outer := read.module.parent(read.node):
            case ast.Subscript(whole, key, ast.Load()) if whole is read.node:
                yield from [read.at(outer)] * (not isinstance(literal(key), str))
            case ast.Call(ast.Name("enumerate" | "zip" | "list" | "reversed")):
                yield read.at(outer)
            case ast.For(target) | ast.comprehension(target):
                for name in (each for each in ast.walk(target) if isinstance(each, ast.Name)):
                    yield from self._defuse.reads_of(read.at(name))
            case _ if parameter := parameter_for(read, self._names):
                yield from self._defuse.reads_of(parameter)

    def _given_in(self, site: Site, is_scheduler: bool) -> Iterator[Setting]:
        """The arguments of a call that makes an optimizer or a scheduler."""
        if not isinstance(call := site.node, ast.Call) or not self._is_optimizer(site):
            return
        first = _first_argument(site)
        optimizer = first[0] if is_scheduler and first else site
        for value in map(site.at, [*call.args, *(each.value for each in call.keywords)]):
            found = self._judged(optimizer, value, is_held=value in first)
            # The first argument may have groups with rates, but most of it is parameters.
            yield from (each for each in found if each.is_numpy.is_yes or value not in first)

    def _scheduled_by(self, get_lr: Site) -> Iterator[Setting]:
        """What a scheduler of the project computes, for each optimizer that it is made with."""
        cls = self._classes.around(get_lr)
        if not cls or not any("lr_scheduler." in n for n in self._classes.library_bases(cls)):
            return
        uses = (u for c in (cls, *self._classes.subclasses(cls)) for u in self._references.to(c))
        for use in uses:
            for optimizer in _first_argument(_call_of(use)) or [use]:
                for result in self._instances.results(get_lr):
                    yield from self._judged(optimizer, result)

    def _judged(self, optimizer: Site, value: Site, is_held: bool = False) -> Iterator[Setting]:
        numbers = _Numbers(self._classes, self._defuse, self._instances)
        numbers.add(value, is_held)
        is_shown, unseen = NUMPY in numbers.contents.classes, numbers.contents.unseen[:1]
        numbers.add_namesakes()
        if place := numbers.contents.classes.get(NUMPY, next(iter(unseen), None)):
            yield Setting(optimizer, place, proven(is_shown))


class _Numbers(Pickled):
    """Follows a number, or the function that computes one, back to the project's options."""

    def __init__(self, classes: Classes, defuse: DefUse, instances: Instances) -> None:
        super().__init__(classes, defuse, instances)
        self._attributes = list[Site]()
        self._schedules = set[ast.AST]()

    def add_namesakes(self) -> None:
        """Adds what is stored under the name of each attribute whose object is not known."""
        for read in self._attributes:
            for store in self._classes.references.attributes(last_name(read.node), ast.Store, read):
                self.add(store, False)

    def _read(self, source: Site, is_held: bool) -> None:
        node, named = source.node, self._names.resolve(source.module, source.node)
        function = named if isinstance(named, Site) else source
        if isinstance(function.node, ast.Lambda | ast.FunctionDef):
            self._add_results(function)
        elif isinstance(node, ast.arg) and source.module.parent(node) in self._schedules:
            pass
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            self._attributes.append(source)
        elif not _is_option(source):
            super()._read(source, is_held)

    def _call(self, source: Site, call: ast.Call, is_held: bool) -> None:
        callee = self._names.resolve(source.module, call.func)
        classes = [] if isinstance(callee, Library) else self._instances.classes_of(source)
        own = (self._classes.member(c, "__call__") for c in classes if isinstance(c, Site))
        if callee == Library("functools.partial") or callee == Library("builtins.pow"):
            self._add_all(source, [*call.args, *(each.value for each in call.keywords)], False)
        elif functions := list(filter(None, own)):
            for function in functions:
                self._add_results(function)
        elif callee is None and isinstance(call.func, ast.Name) and not classes:
            self._add_all(source, [call.func, *call.args], False)
        elif _is_option(source):
            self._add_all(source, call.args[-1:], False)
        else:
            if method(call) and not callee:
                self._add_all(source, [call.func], False)
            super()._call(source, call, is_held)

    def _add_results(self, function: Site) -> None:
        """A schedule is called with a count of steps, so its own parameters are plain."""
        self._schedules.add(vars(function.node)["args"])
        if isinstance(function.node, ast.Lambda):
            self.add(function.at(function.node.body), False)
        for result in self._instances.results(function):
            self.add(result, False)


def _call_of(callee: Site) -> Site:
    """The call of an expression, or else the expression."""
    call = callee.module.parent(callee.node)
    return callee.at(call) if isinstance(call, ast.Call) and call.func is callee.node else callee


def _first_argument(site: Site) -> list[Site]:
    if not isinstance(call := site.node, ast.Call):
        return []
    named = [each.value for each in call.keywords if each.arg in ("optimizer", "params")]
    return [site.at(each) for each in (call.args or named)[:1]]


def _is_option(source: Site) -> bool:
    """Whether this is a named option that the source does not set, as `config["rate"]` is."""
    match node := source.node:
        case ast.Subscript(_, key, ast.Load()) | ast.Call(ast.Attribute(_, "get"), [key, *_]):
            return isinstance(literal(key), str)
        case ast.Call(ast.Name("getattr"), [_, key, *_]):
            return isinstance(literal(key), str)
        case ast.arg() if function := function_around(source):
            return default_of(node, function) is not None
    return False


def _is_item(owner: Site) -> bool:
    if not isinstance(owner.node, ast.Name):
        return isinstance(owner.node, ast.Subscript)
    bound = (each.node for each in reaching(owner.module, owner.node))
    outers = (owner.module.parent(each) for each in bound)
    loops = (owner.module.parent(o) if isinstance(o, ast.Tuple) else o for o in outers)
    return any(isinstance(each, ast.For | ast.comprehension) for each in loops)
