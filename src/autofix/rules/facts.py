"""The questions that a rule may ask. Every answer is worked out on first use."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from autofix.semantic.answers import Answer, Found
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse
from autofix.semantic.dialect import Dialect
from autofix.semantic.guards import Guards
from autofix.semantic.imports import imported_paths
from autofix.semantic.module import Module, Site
from autofix.semantic.names import Names, Referent
from autofix.semantic.project import Project
from autofix.semantic.protection import Protection
from autofix.semantic.references import References
from autofix.semantic.refused_text import IPythonLine, StrayByte, ipython_lines, stray_byte
from autofix.semantic.scopes import lookup
from autofix.semantic.slicing import backward_slice
from autofix.semantic.syntax import last_name
from autofix.semantic.target import Target
from autofix.semantic.uses import Operators, is_handed_on, is_meant_for, uses

if TYPE_CHECKING:
    from autofix.autograd.fault import Fault, FaultKind
    from autofix.environment.environment import Environment
    from autofix.inference.contexts import ContextBuilder
    from autofix.inference.dtype_hints import Hint
    from autofix.inference.flows import Flows
    from autofix.inference.possibilities import Inferred, Possibility
    from autofix.inference.updates import Values
    from autofix.releases.releases import Releases
    from autofix.semantic.instances import Instances
    from autofix.semantic.option_tables import OptionTable


class Facts:
    """Facts about one file, which may draw on the whole project."""

    def __init__(
        self, project: Project, module: Module, target: Target, beside: Facts | None = None
    ) -> None:
        """The facts `beside` these, of another file, share what they know of the project."""
        self.project = project
        self.module = module
        self.target = target
        self.names: Names = beside.names if beside else Names(project)
        self.guards: Guards = beside.guards if beside else Guards(self.names, target)
        self.references: References = beside.references if beside else References(self.names)
        self.classes: Classes = beside.classes if beside else Classes(self.references)
        self.defuse: DefUse = beside.defuse if beside else DefUse(self.classes)
        self.dialect = Dialect(module, self.defuse, self.guards)
        self.file = Site(module, module.tree)
        self.memo: dict[object, Any] = {}
        """For results that several rules share during one check."""
        self._others: dict[Module, Facts] = {}

    def about(self, site: Site) -> Facts:
        """The facts of the file that a site is in."""
        if site.module is not self.module and site.module not in self._others:
            self._others[site.module] = Facts(self.project, site.module, self.target, self)
        return self._others.get(site.module, self)

    def library_name(self, node: ast.AST) -> str | None:
        """The full name of what `node` refers to, as `numpy.float`, unless it is the project's."""
        return self.names.library_name(self.module, node)

    def callee(self, node: ast.AST) -> str:
        """The library function that `node` calls, or an empty string."""
        return (isinstance(node, ast.Call) and self.library_name(node.func)) or ""

    def resolve(self, node: ast.AST) -> Referent | None:
        return self.names.resolve(self.module, node)

    def target_at(self, node: ast.AST) -> Target:
        """The target, narrowed to the releases that the version checks let through to `node`."""
        return self.guards.reaching(self.module, node) or self.target

    def predates(self, release: str) -> Answer:
        """Whether the code was written for a release before this one, as "pillow 7.0".

        `--from`, pins and the file's imports decide it. `Finding.changed_in` also weighs dates.
        """
        return self.project.verdict(self.module.path, release).answer

    def pinned(self, distribution: str) -> tuple[int, ...]:
        """The three numbers that `--from` or an exact pin gives, or else none."""
        return self.project.pinned(self.module.path, distribution)

    @property
    def environment(self) -> Environment | None:
        """The environment that `--python` names. Only a rule with `needs_option` may ask it."""
        return self.project.environment

    @property
    def releases(self) -> Releases | None:
        """The package index, with `--download`. Only a rule with `needs_option` may ask it."""
        return self.project.releases

    def config_keys(self, section: str) -> set[str]:
        """The keys of the sections of that name in YAML and JSON files. They prove nothing."""
        return self.project.config_keys(section)

    def option_tables(self, *words: str) -> list[OptionTable]:
        """The mappings and commands of the JSON, YAML and shell files with one of the words."""
        from autofix.semantic.option_tables import option_tables

        return option_tables(self.project, words)

    def scripts_of(self, command: OptionTable) -> list[Path]:
        """The project's files that a command may start."""
        from autofix.semantic.option_tables import scripts_of

        return scripts_of(command, self.project)

    @property
    def ipython_lines(self) -> list[IPythonLine]:
        """The `!` and `%` lines of a script that was exported from a notebook."""
        return ipython_lines(self.module.source)

    @property
    def stray_byte(self) -> StrayByte | None:
        """The first byte in a comment that is not valid in the file's encoding."""
        return stray_byte(self.module.source)

    def occurrences(self, word: str, within: ast.AST | None = None) -> list[ast.AST]:
        """This file's names, attributes, keywords, definitions, imports and strings of a word."""
        return self.module.occurrences(word, within)

    def definitions(self, node: ast.AST | Site) -> Found[Site]:
        """The expressions whose value a variable or attribute may hold here, in live code."""
        found = self.defuse.definitions(self.site(node))
        return found.where(lambda each: self.guards.reaching(each.module, each.node) is not None)

    def origin(self, node: ast.expr) -> ast.expr:
        """The expression that a variable stands for, if one definition reaches it. Else itself."""
        return cast(ast.expr, self.defuse.origin(self.site(node)).node)

    def readers(self, node: ast.AST | Site) -> Found[Site]:
        """The reads of each variable or attribute that a value is assigned to, or else itself."""
        return self.defuse.readers(self.site(node))

    def uses(self, node: ast.AST, through: Operators = ()) -> Found[ast.expr]:
        """Where this file consumes a value, past variables, views and the given operators."""
        return uses(self.site(node), self.defuse, through)

    def is_handed_on(self, use: ast.AST) -> bool:
        """Whether one of a value's `uses` lets it leave the function."""
        return is_handed_on(self.site(use), self.names)

    def is_meant_for(self, node: ast.AST, ends: Sequence[Site]) -> Answer:
        """Whether a value that may get to `ends` always does, or has no other use."""
        return is_meant_for(self.site(node), ends, self.defuse)

    def is_guarded(
        self,
        node: ast.AST | Site,
        *,
        errors: Collection[str] = (),
        names: Collection[str] = (),
        typed: ast.expr | None = None,
    ) -> Answer:
        """Whether the code catches one of `errors`, asks for one of `names`, or tests `typed`."""
        protection = Protection(self.guards, self.defuse)
        return protection.is_guarded(self.site(node), errors, names, typed)

    def is_parameter(self, node: ast.AST) -> bool:
        bound = lookup(self.module, node.id, node)[1] if isinstance(node, ast.Name) else []
        return any(isinstance(binding.node, ast.arg) for binding in bound)

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self.module.parent(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        return self.module.ancestors(node)

    def site(self, node: ast.AST | Site) -> Site:
        return node if isinstance(node, Site) else Site(self.module, node)

    def text(self, node: ast.AST) -> str:
        """The node's source, shortened for a message."""
        return self.site(node).text

    def value(
        self, node: ast.AST | Site, *, follow_callers: bool = True, thorough: bool = False
    ) -> Inferred:
        """What an expression can be: its kind, dtype, rank and origin. This runs the interpreter.

        `thorough` also follows calls that seem not to touch the value, which is far slower.
        """
        return self._values.of(self.site(node), follow_callers, thorough)

    def sources(self, node: ast.AST | Site) -> list[Possibility]:
        """The value and what it is computed from, through calls, casts and in-place updates."""
        from autofix.inference.queries import Evaluation

        return Evaluation(self.contexts, self.site(node), True).sources(through_casts=True)

    def backward_slice(self, node: ast.AST) -> Found[Site]:
        """The expressions of this file that one is computed from. It needs no interpreter."""
        return backward_slice(self.site(node), self.defuse)

    def dtype_hints(self, node: ast.AST) -> set[Hint]:
        """What the nearby code suggests about a dtype. It only tells whether to ask `value`."""
        from autofix.inference.dtype_hints import dtype_hints

        return dtype_hints(self.site(node), self.defuse, self.names)

    def may_come_from(self, node: ast.AST, *hints: Hint) -> bool:
        """Whether a value may get such a dtype in any function. If not, `value` need not run."""
        from autofix.inference.dtype_hints import distant_hints

        found = distant_hints(self.site(node), self.flows)
        return any(hint in (*hints, "outside") for hint in found)

    def may_involve(self, node: ast.AST, words: Collection[str]) -> bool:
        """Whether a value may be computed, in any function, with one of these names or strings."""
        steps = (step.node for step, _ in self.flows.slice(self.site(node), into_callees=True))
        named = (last_name(step) or getattr(step, "value", step) for step in steps)
        return any(isinstance(each, ast.Module) or each in words for each in named)

    def roles(
        self, node: ast.AST, among: Collection[str] = ("indices", "mask", "labels", "targets")
    ) -> list[tuple[str, Site]]:
        """Where an expression's value later serves, uncast, and as what.

        The roles are `indices`, `mask`, class `labels`, the real-valued `targets` of a loss, and
        the operand of a product that must be `float32`.
        """
        from autofix.inference import queries

        return queries.uses_of(self.contexts, self.site(node), among)

    @cached_property
    def _values(self) -> Values:
        from autofix.inference.updates import Values

        return Values(self.contexts, self.classes, self.defuse)

    @cached_property
    def instances(self) -> Instances:
        """Where an object is made, and of which class."""
        from autofix.semantic.instances import Instances

        return Instances(self.project, self.names, self.classes)

    @cached_property
    def imported_paths(self) -> frozenset[Path]:
        """The project's files and package folders that this file's imports name."""
        return frozenset(imported_paths(self.project, self.module))

    def autograd_faults(self, kind: FaultKind) -> list[Fault]:
        """This file's writes that autograd refuses, each with the edits that would mend it."""
        return [fault for fault in self._autograd_faults if fault.kind == kind]

    @cached_property
    def _autograd_faults(self) -> list[Fault]:
        from autofix.autograd.writers import writing_units

        if not (units := writing_units(self.module, self.flows)):
            return []
        from autofix.autograd import search

        return search.faults_in(units, self.contexts)

    @cached_property
    def contexts(self) -> ContextBuilder:
        from autofix.inference.contexts import ContextBuilder

        return ContextBuilder(self.flows, self.guards)

    @cached_property
    def flows(self) -> Flows:
        from autofix.inference.flows import Flows

        return Flows(self.classes)
