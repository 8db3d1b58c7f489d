"""The state of one run holds the path condition, the frames, and a journal to undo a branch."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from autofix.inference.conditions import ALWAYS, DOUBTFUL, UNUSUAL, PathCondition, consistent
from autofix.inference.events import CopyKind, CopyPoint, EventLog
from autofix.inference.joining import join
from autofix.inference.values import (
    NONE,
    AbstractObject,
    AutogradMeta,
    Class,
    Function,
    InstanceValue,
    Kind,
    Lazy,
    NeedsGrad,
    Options,
    Reference,
    Slots,
    Storage,
    UnionValue,
    Value,
    options,
)
from autofix.semantic.classes import Classes
from autofix.semantic.guards import Guards
from autofix.semantic.module import Module, Site

_MOST_WORK = 100_000
"""The number of expressions, roughly, after which a run is given up."""
_MOST_WORK_IN_A_CALLER = 8_000
"""The same for a run of a caller, unless it decides a fault."""
_MOST_WORK_FOR_A_STEP = 30_000

Changes = dict[tuple[int, Hashable], tuple[Slots, Value | None]]


@dataclass(slots=True)
class Exit:
    """The conditions of a path that leaves a block, and what it stored since the block began."""

    when: PathCondition
    changes: Changes


@dataclass(slots=True)
class Loop:
    mark: int
    pass_mark: int = 0
    breaks: list[Exit] = field(default_factory=list)
    continues: list[Exit] = field(default_factory=list)


@dataclass(slots=True)
class TryBlock:
    """The running body of a `try`."""

    mark: int
    raises: list[Exit]
    """The states that its handlers can start from."""
    stores: int
    writes: int
    """The lengths of the journal and of the list of writes at the last of those states."""


@dataclass(slots=True, eq=False)
class Frame:
    module: Module
    function: Function | None
    """This is None at a module's top level."""
    variables: Slots
    outer: Frame | None = None
    mark: int = 0
    in_focus: bool = False
    watched: bool = False
    call_site: Site | None = None
    statement: ast.stmt | None = None
    """The simple statement being run, unless this part of it runs only sometimes."""
    statement_time: int = 0
    returns: list[tuple[Value, Exit]] = field(default_factory=list)
    yields: list[tuple[Value, PathCondition]] = field(default_factory=list)
    suspended: list[Value] = field(default_factory=list)
    """The values of a generator's variables at each `yield`, if it may read them again."""
    repeated_loops: int = 0
    loops: list[Loop] = field(default_factory=list)
    try_block: TryBlock | None = None
    shared_names: dict[str, Slots] | None = None
    """The scope of each name that is declared `global` or `nonlocal`."""


@dataclass(frozen=True)
class Focus:
    """The part of the program that a run follows in full, and what the run records."""

    watched: ast.AST
    """The function under study, whose values are recorded."""
    functions: frozenset[ast.AST] = frozenset()
    """The watched function and its callers. Other functions get only an allowance of work."""
    classes: frozenset[ast.AST] = frozenset()
    """The classes that those are methods of."""
    by_name: tuple[tuple[str, Site], ...] = ()
    """Methods that are the project's only ones of their name, so any receiver may be theirs."""
    expanded: frozenset[ast.AST] | None = None
    """If given, the run is lean: out of focus, it follows only these calls and trivial ones."""
    is_cheap_pass: bool = False
    """A loop gets its second pass only if the first one wrote to something."""
    notes_copies: bool = False
    """Copy points and reads are recorded, as the question whether a copy is noticed needs."""
    copied: ast.AST | None = None
    """An expression that gets a copy point. Reads are then noted even before any write."""
    defaulted: frozenset[ast.expr] = frozenset()
    """The defaults that an unseen caller is taken to leave as they are."""
    exercised: ast.AST | None = None
    """A method that is called on the object which the root builds, unless the root calls it."""
    follows_steps: bool = False
    """The run follows how losses are put together, and notes which weights each one needs."""


class BudgetExhausted(Exception):
    """The run has used up its work."""


class State:
    def __init__(self, root: Site, focus: Focus, classes: Classes, guards: Guards) -> None:
        self.log = EventLog(root)
        self.conditions = self.log.conditions
        self.focus = focus
        self.classes = classes
        self.names = classes.names
        self.guards = guards
        self.frame = Frame(root.module, None, {})
        self.stack: list[Frame] = []
        self.when: PathCondition = ALWAYS
        self.time = 0
        self.tracking: PathCondition | None = ALWAYS
        """The condition under which gradients are on, or None if they are off."""
        self.autocast: str | None = None
        self.tracking_at_yield: PathCondition | None = ALWAYS
        self.is_aside = False
        self.is_comparing = False
        """Arithmetic that only feeds a comparison cannot count passes, so it is always exact."""
        self.forward_depth = 0
        self.open_loops = 0
        """How many loops of unknown length are running. Counting is not exact inside them."""
        self.last_counts: set[Value] = set()
        """The counters of the passes that stand for the last one of their loops."""
        self.early_counts: set[Value] = set()
        """The positions of the layers that others follow in their list."""
        self.layer_counts: set[Value] = set()
        """The lengths of lists in which the order of the layers matters."""
        self.is_early_pass = False
        """Whether a running loop will make another pass through the current statement."""
        self.passes = 1
        """How many times the running loops repeat the current statement."""
        self.depth = 0
        self.work = 0
        is_main = root.node is focus.watched or focus.notes_copies
        self.most_work = _MOST_WORK if is_main else _MOST_WORK_IN_A_CALLER
        if focus.follows_steps:
            self.most_work = _MOST_WORK_FOR_A_STEP
        self.allowance = 0
        """The `work` at which calls out of focus stop being followed."""
        self.globals: dict[Module, Slots] = {}
        self.memo: dict[Hashable, Value] = {}
        self.last_stores: dict[tuple[Value, Value], Value] = {}
        """What the contents of a list hold at the computed position that was stored last."""
        self.class_values: dict[ast.AST, Class] = {}
        self.escaped: list[Value] = []
        """The values stored in a place that is not followed, such as a class or a module."""
        self.iterators: tuple[Lazy, ...] = ()
        """The iterators that are not used up, and so may run after any write."""
        self.instances: list[InstanceValue] = []
        self.journal: list[tuple[Slots, Hashable, Value | None]] = []

    def tick(self) -> int:
        self.time += 1
        return self.time

    def site(self, node: ast.AST) -> Site:
        return Site(self.frame.module, node)

    def callers(self) -> tuple[Site, ...]:
        return tuple(frame.call_site for frame in self.stack if frame.call_site)

    def fresh(
        self, kind: Kind | None, site: Site | None = None, need: NeedsGrad | None = None
    ) -> Reference:
        if need is None:
            need = NeedsGrad.UNKNOWN if kind is None else NeedsGrad.NO
        return Reference(
            AbstractObject(
                AutogradMeta(Storage(is_kept=self.is_aside), need), kind, site, kind is not None
            )
        )

    def argument(self, site: Site | None = None, need: NeedsGrad = NeedsGrad.UNKNOWN) -> Reference:
        """Makes a value that an unseen caller supplies."""
        return Reference(AbstractObject(AutogradMeta(Storage(is_argument=True), need), None, site))

    def number(self, dtype: str | None = None) -> Reference:
        ref = self.fresh("number")
        ref.obj.dtype = dtype
        return ref

    def join(self, candidates: Options) -> Value:
        return join(self.conditions, candidates)

    def one_of(self, values: Sequence[Value]) -> Value:
        sides = self.conditions.exclusive(len(values))
        return self.join(list(zip(values, sides, strict=False)))

    def copy_point(self, kind: CopyKind, site: Site) -> CopyPoint:
        return CopyPoint(
            kind, site, self.tick(), self.when, self.tracking is not None, self.frame.statement
        )

    def through(self, point: CopyPoint, value: Value) -> Value:
        """Gives new references to the value, which are known to have passed the copy point."""
        if not self.focus.notes_copies:
            return value
        passed, before = [], len(point.references)
        for option, when in options(value):
            if type(option) is Reference and option.obj.kind in (None, "tensor"):
                option = option.alias(point)
                point.references.append((option, when))
            else:
                point.without_tensor.append(when | self.when)
            passed.append((option, when))
        if not before:
            self.log.copy_points.append(point)
        if len(point.references) == before:
            return value
        return UnionValue(passed) if type(value) is UnionValue else passed[0][0]

    def store(self, slots: Slots, key: Hashable, value: Value | None) -> None:
        """Stores a value so that the journal can undo it. A value of None deletes the entry."""
        self.journal.append((slots, key, slots.get(key)))
        if value is None:
            slots.pop(key, None)
        else:
            slots[key] = value

    def exit(self, mark: int) -> Exit:
        changed = self.journal[mark:]
        return Exit(self.when, {(id(s), key): (s, s.get(key)) for s, key, _ in changed})

    def undo(self, mark: int) -> None:
        journal = self.journal
        while len(journal) > mark:
            slots, key, old = journal.pop()
            if old is None:
                slots.pop(key, None)
            else:
                slots[key] = old

    def merge(self, exits: Sequence[Exit], start: PathCondition) -> None:
        """Continues from all these paths. The journal is back at where they parted."""
        self.work += sum(len(exit.changes) for exit in exits) // 4
        places = {place: slots for exit in exits for place, (slots, _) in exit.changes.items()}
        for place, slots in places.items():
            unchanged = (slots, slots.get(place[1]))
            found = [(exit.changes.get(place, unchanged)[1], exit.when & ~start) for exit in exits]
            present = [(value, when) for value, when in found if value is not None]
            self.store(slots, place[1], self.join(present) if present else None)

    def branch(
        self, sides: Sequence[tuple[PathCondition, Callable[[], Value | None]]]
    ) -> Value | None:
        """Runs each side under its condition. None means that no path goes on."""
        start, mark, tracking = self.when, len(self.journal), self.tracking
        sides = [side for side in sides if consistent(start | side[0])]
        if len(sides) == 1:
            self.when |= sides[0][0]
            only = sides[0][1]()
            self.when &= start | ~sides[0][0]
            return only
        exits, results, all_go_on, turned_off = [], [], True, False
        for condition, action in sides:
            self.when, self.tracking = start | condition, tracking
            result = action()
            if result is not None:
                exits.append(self.exit(mark))
                results.append((result, self.when & ~start))
                turned_off |= self.tracking is None
            all_go_on &= result is not None and self.when == start | condition
            self.undo(mark)
        self.when, self.tracking = start, None if turned_off else tracking
        if not exits:
            return None
        self.merge(exits, start)
        if not all_go_on:
            self.go_on_from(exits, start)
        return self.join(results)

    def go_on_from(self, exits: Sequence[Exit], start: PathCondition) -> None:
        reached = self.conditions.any_of([exit.when for exit in exits])
        self.when = start | (reached & ~(DOUBTFUL | UNUSUAL))

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Applies `action` to every option of `value`, on that option's path."""
        if type(value) is not UnionValue:
            return action(value)
        start = self.when
        sides = [(when, _bound(action, option)) for option, when in value.options]
        result = self.branch(sides)
        if result is not None and len(sides) == 1 and sides[0][0] & ~start:
            return UnionValue([(option, when | sides[0][0]) for option, when in options(result)])
        return result or NONE


def _bound(action: Callable[[Value], Value], option: Value) -> Callable[[], Value]:
    return lambda: action(option)
