"""Runs the rules on one file and builds the edits they ask for."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from autofix.engine import safety
from autofix.engine.building import built, span_in
from autofix.engine.imported import top_modules
from autofix.engine.needs import too_new
from autofix.engine.prefilter import Prefilter, nodes_for
from autofix.engine.proposal import FileResult, Proposal, Span
from autofix.engine.repairs import propose_cell_repairs, propose_repairs
from autofix.engine.silent import dated, held_back
from autofix.engine.suppression import is_suppressed
from autofix.rewrite.splice import CannotEdit
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, LazyMapping, Phase, Rule
from autofix.semantic.answers import NO, Answer, known
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.outline import Outline, outline_of, timing_of
from autofix.semantic.project import Project
from autofix.semantic.target import Target
from autofix.source.file import SourceFile, Unreadable
from autofix.source.parsing import deep_stack

if TYPE_CHECKING:
    from autofix.engine.cache.fingerprints import Fingerprints
    from autofix.failures import Failure


class _RuleFailed(Exception):
    pass


class Checker:
    def __init__(
        self, project: Project, rules: Sequence[Rule], installed: Sequence[Rule], target: Target
    ) -> None:
        self.project = project
        self.fingerprints: Fingerprints | None = None
        """Set this to have each result say what it depends on."""
        removed = LazyMapping(lambda: {k: v for rule in installed for k, v in rule.removed.items()})
        triggers = LazyMapping(lambda: {w: rule.group for rule in installed for w in rule.triggers})
        self.target = replace(target, removed=removed, triggers=triggers)
        wanted = [r for r in rules if r.breaks_in is None or target.reaches(r.breaks_in)]
        self._rules = [rule for rule in wanted if not (rule.is_repair or rule.transform)]
        self.phases = {rule.phase for rule in self._rules}
        self._prefilters = {
            phase: Prefilter([rule for rule in self._rules if rule.phase == phase])
            for phase in get_args(Phase)
        }
        self._transforms = [rule for rule in wanted if rule.transform]
        self.selected = frozenset(rule.id for rule in rules)
        self._codemod_files = {rule.file for rule in rules}
        self.transformed: set[Path] = set()
        """The files that the whole-file codemods have had their one turn at."""
        self._repairs = {rule.id: rule for rule in wanted if rule.is_repair}

    @deep_stack()
    def check(self, path: Path, phase: Phase = "first") -> FileResult:
        self.project.begin_file(path)
        result = FileResult(path)
        try:
            if phase == "first":
                self._check(path, result)
            elif module := self.project.module(path):
                self._run_rules(phase, module, result)
        except (Unreadable, CannotEdit) as problem:
            result.skipped = str(problem)
        except _RuleFailed as problem:
            result = FileResult(path, skipped=str(problem))
        except Exception as problem:
            result = FileResult(path, skipped=f"internal error: {problem!r}")
        else:
            result.dependencies = self.fingerprints.dependencies() if self.fingerprints else None
        result.consulted = frozenset(self.project.consulted)
        result.skimmed = frozenset(self.project.skimmed) - result.consulted
        result.sought = frozenset(self.project.sought)
        return result

    @deep_stack()
    def explain(self, failure: Failure, path: Path) -> FileResult:
        """Returns the rules' findings for a failure of a run, each rule's best edit first."""
        self.project.begin_file(path)
        result = FileResult(path)
        if module := self.project.module(path):
            facts = Facts(self.project, module, self.target)
            for rule in self._rules:
                for finding in rule.explain(failure, facts) if rule.explain else ():
                    if kept := _for_target(rule, finding, facts):
                        result.proposals.append(_propose(rule, kept, facts, result))
        return result

    @deep_stack()
    def signs_of_python2(self, path: Path) -> Answer:
        """Yes if a file as it now is needs Python 2, and unknown if it only has its names."""
        if not (module := self.project.module(path)):
            return NO
        dialect = Facts(self.project, module, self.target).dialect
        return dialect.is_python2 & known(dialect.is_python2.is_yes or dialect.has_old_names)

    def _check(self, path: Path, result: FileResult) -> None:
        try:
            module = self.project.parse(path)
        except SyntaxError as problem:
            source = SourceFile(path, self.project.read(path))
            result.outline = Outline(has_main=b"__main__" in self.project.code(path))
            propose_repairs(source, problem, self._repairs, result, self.project)
            return
        if self._transforms and path not in self.transformed and path not in self._codemod_files:
            from autofix.engine.own.stages import stages

            result.stages = stages(module, self._transforms)
        result.imports, result.outline = top_modules(module), outline_of(module)
        propose_cell_repairs(module.source, self._repairs, result, self.project)
        if not result.stages:
            self._run_rules("first", module, result)

    def _run_rules(self, phase: Phase, module: Module, result: FileResult) -> None:
        environment = self.project.environment if phase == "last" else None
        facts = Facts(self.project, module, replace(self.target, environment=environment))
        found: list[tuple[Rule, Finding, Proposal]] = []
        for rule, present in self._prefilters[phase].rules_for(facts.module):
            if rule.file and facts.module.path in self._codemod_files:
                continue
            try:
                if rule.applies and not rule.applies(facts):
                    continue
                for node in nodes_for(rule, facts.module, present):
                    for finding in rule.check(node, facts):
                        if kept := _for_target(rule, finding, facts):
                            found.append((rule, kept, _propose(rule, kept, facts, result)))
            except (Exception, SystemExit) as problem:  # One faulty rule must not cost the run.
                raise _RuleFailed(_failure(rule, problem)) from problem
        result.proposals += held_back(found, facts)
        facts.memo.clear()  # Its values may refer back to the facts, which would keep them alive.
        result.incomplete = tuple(sorted(_named(site, result) for site in self.project.exhausted))
        result.verdicts = tuple(sorted(self.project.verdicts))


def _failure(rule: Rule, problem: BaseException) -> str:
    if not rule.file:
        return f"internal error in rule {rule.id}: {problem!r}"
    from autofix.engine.own.loading import explained

    return f"the rule {rule.id} raised {explained(problem, rule.file)}"


def _for_target(rule: Rule, finding: Finding, facts: Facts) -> Finding | None:
    """Drops a finding that no target release reaches, and a fix that one cannot run."""
    site = facts.site(finding.at)
    target = facts.guards.reaching(site.module, site.node)
    if target is None or facts.guards.is_dead(site.module, site.node) or is_suppressed(rule, site):
        return None
    breaks_in = finding.breaks_in or finding.changed_in or rule.breaks_in
    if breaks_in and not target.reaches(breaks_in):
        return None
    if finding.changed_in and not any(answer.is_no for answer in finding.when.values()):
        if not (kept := dated(finding, finding.changed_in, site, facts)):
            return None
        finding = kept
    if finding.fix and (needs := finding.fix.needs) and not target.always_has(needs):
        finding = finding.without_fix(too_new(needs))
    if not rule.file:
        finding = safety.doubting_patches(finding, site, facts)
    if _is_for_an_absent_library(breaks_in.split()[0] if breaks_in else rule.group, site, facts):
        finding = replace(finding, severity="warning")
    return safety.judged(finding)


def _is_for_an_absent_library(name: str, site: Site, facts: Facts) -> bool:
    """Whether the environment of `--python` lacks the library, and the code seems to ask first."""
    installed = facts.project.layout.installed
    package = facts.target.packages.get(name)
    if not (installed and package and package.imports and installed.isdisjoint(package.imports)):
        return False
    from autofix.libraries.refusals.readiness import is_reached

    return not is_reached(site, min(package.imports), facts).is_yes


def _named(scope: Site, result: FileResult) -> tuple[Span, str]:
    """Returns the start and the qualified name of a function, or of a file's top-level code."""
    module, node = scope.module, scope.node
    around = reversed([node, *module.ancestors(node)])
    names = [each.name for each in around if isinstance(each, FunctionNode | ast.ClassDef)]
    if isinstance(node, ast.Lambda):
        names.append("<lambda>")
    start = module.source.span(node)[0]
    return span_in(module, start, start, result), ".".join(names) or "<module>"


def _propose(rule: Rule, finding: Finding, facts: Facts, result: FileResult) -> Proposal:
    def locate(at: ast.AST | Site) -> Span:
        site = facts.site(at)
        return span_in(site.module, *site.module.source.span(site.node), result)

    fix = None
    if finding.fix:
        try:
            fix = built(rule, finding, finding.fix, facts, result)
        except CannotEdit as problem:
            finding = finding.without_fix(str(problem))
    notes = tuple(dict.fromkeys((locate(note.at), note.message) for note in finding.notes))
    span = locate(finding.at)
    return Proposal(
        rule.id,
        finding.severity,
        span,
        finding.message,
        finding.advice,
        notes,
        fix,
        finding.together,
        finding.fold,
        finding.subject,
        finding.changed_in or "",
        finding.is_drastic,
        finding.no_copy,
        is_silent=_is_silent(rule, finding),
        timing=timing_of(facts.site(finding.at)),
    )


def _is_silent(rule: Rule, finding: Finding) -> bool:
    stated = rule.is_silent if finding.is_silent is None else finding.is_silent
    return bool(finding.changed_in or rule.python2 == "differs") if stated is None else stated
