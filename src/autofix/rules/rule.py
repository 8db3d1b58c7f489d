"""What a rule is, and what it yields."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from autofix.rewrite.edits import Edit
from autofix.rules.facts import Facts
from autofix.semantic.answers import UNKNOWN, YES, Answer, Found, all_of, unknown
from autofix.semantic.module import Site

if TYPE_CHECKING:
    from autofix.failures import Failure

Severity = Literal["error", "warning"]
Safety = Literal["safe", "unsafe"]
Python2Role = Literal["starts", "differs"]
"""A rule's fixes let a Python 2 file start, or its findings give other results without an error."""
Phase = Literal["first", "deferred", "last"]
"""The rules of a phase run once those of the earlier phases have nothing left to fix."""
Option = Literal["python", "download"]
DEPRECATED = "deprecated"
"""The group for code that still works, which runs only when it is selected."""
CUSTOM = "custom"
"""The group of users' own codemods, unless they name another."""


@dataclass(frozen=True)
class Fix:
    """Edits that are applied together or not at all. The engine derives whether they are safe."""

    reason: str
    """Why the edits keep the numbers, if all that they require holds."""
    edits: Sequence[Edit]
    requires: Mapping[str, Answer] = field(default_factory=dict)
    """What must hold, as claims. An unknown makes the fix unsafe, and a no withdraws it."""
    either_way: bool = False
    """The edits change nothing where the code works, so the finding's `when` does not matter."""
    on_request: bool = False
    """Applied only when the rule is selected by its id, whatever `--unsafe-fixes` says."""
    needs: str | None = None
    """The first release that runs the new code, as "torch 1.11". Older targets get no edit."""
    keeps_reference: bool = False
    """The edits keep what today's release computes with saved tensors cloned, as `run` checks."""
    waits_for: tuple[str, ...] = ()
    """Libraries of the catalogue. The fix is unsafe while the project has another error of one."""

    @property
    def holds(self) -> Answer:
        return all_of(self.requires.values())

    def given(self, claim: str, answer: Answer) -> Fix:
        """The same fix with one more requirement."""
        both = self.requires.get(claim, YES) & answer
        return replace(self, requires={**self.requires, claim: both})


def safe(reason: str, *edits: Edit, needs: str | None = None) -> Fix:
    return Fix(reason, edits, needs=needs)


def unsafe(
    assumption: str, *edits: Edit, on_request: bool = False, needs: str | None = None
) -> Fix:
    return Fix("", edits, {assumption: UNKNOWN}, on_request=on_request, needs=needs)


@dataclass(frozen=True)
class Note:
    """Another place that explains a finding."""

    at: ast.AST | Site
    message: str


@dataclass(frozen=True)
class Finding:
    at: ast.AST | Site
    message: str
    notes: Sequence[Note] = ()
    fix: Fix | None = None
    severity: Severity = "error"
    advice: str = ""
    """What a person has to choose between, or should know besides."""
    breaks_in: str | None = None
    """As for the rule, where its findings differ: the first release on which this one holds."""
    when: Mapping[str, Answer] = field(default_factory=dict)
    """What must hold for this to be a fault. An unknown makes it a warning, and a no drops it."""
    together: str = ""
    """Names one change, as "the option `--x`". Its findings are all fixed, or none of them is."""
    changed_in: str | None = None
    """The release that silently changed the result. Code that was written for it is left alone."""
    fold: str = ""
    """Names one question. The rule's warnings that share it are reported once for the project."""
    is_drastic: bool = False
    """The silent change is one of shape or meaning. Undated, it holds back the library's fixes."""
    subject: str = ""
    """For a rule that needs an option, the word at fault. Of the findings on it, the best stays."""
    no_copy: bool = False
    """The old code cannot work today, so `--download` must not bring it back."""
    is_silent: bool | None = None
    """As for the rule, where its findings differ."""

    def given(self, when: Mapping[str, Answer]) -> Finding:
        """The same finding with more claims that must hold for it to be a fault."""
        return replace(self, when={**self.when, **when})

    def without_fix(self, why: str) -> Finding:
        return replace(self, fix=None, advice=f"{self.advice} No edit is offered: {why}.".strip())


def with_patches(finding: Finding, patches: Found[Site]) -> Finding:
    """The finding as a warning with an unsafe fix, unless there surely are no patches."""
    if not finding.fix or patches.is_empty.is_yes:
        return finding
    notes = [Note(patch, "the project replaces the function here") for patch in patches.items[:1]]
    claim = "the project's own replacement of the function is not needed here"
    fix = finding.fix.given(claim, unknown(patches.missing))
    return replace(finding, notes=[*finding.notes, *notes], fix=fix, severity="warning")


@dataclass(frozen=True)
class Transformed:
    """What a LibCST or Bowler codemod makes of a file."""

    before: str
    """The file as that library prints it unchanged."""
    after: str
    warnings: tuple[str, ...] = ()


Transform = Callable[[str, Path], Transformed]
Check = Callable[[Any, Facts], Iterable[Finding]]
Explain = Callable[["Failure", Facts], Iterable[Finding]]


class LazyMapping(Mapping[str, str]):
    """For a table of removed names, which few runs look into."""

    def __init__(self, make: Callable[[], Mapping[str, str]]) -> None:
        self._make = cache(make)

    def __getitem__(self, name: str) -> str:
        return self._make()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._make())

    def __len__(self) -> int:
        return len(self._make())


@dataclass(frozen=True)
class Rule:
    id: str
    group: str
    on: tuple[type[ast.AST], ...]
    triggers: tuple[str, ...]
    breaks_in: str | None
    doc: str
    check: Check
    needs_word: str | None = None
    removed: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Library names that the rule knows to be gone, each with the first release without it."""
    explain: Explain | None = None
    transform: Transform | None = None
    """In place of `check`: rewrites a whole file, once, before any other rule sees it."""
    file: Path | None = None
    """Where a user's own codemod is defined."""
    applies: Callable[[Facts], bool] | None = None
    python2: Python2Role | None = None
    part_of: str | None = None
    needs_option: Option | None = None
    is_deferred: bool = False
    is_silent: bool | None = None

    @property
    def phase(self) -> Phase:
        return "last" if self.needs_option else "deferred" if self.is_deferred else "first"

    @property
    def is_repair(self) -> bool:
        return not self.on

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())

    @property
    def why(self) -> str:
        """The paragraphs between the summary and the example."""
        return self.doc.partition("\n\n")[2].partition("Example:")[0].strip()

    @property
    def manual(self) -> str:
        """The doc without its source."""
        return self.doc.partition("\nSource:")[0].strip()

    @property
    def source(self) -> str:
        """Where the upstream change is described, if the doc says."""
        return " ".join(self.doc.partition("\nSource:")[2].split())


def rule(
    id: str,
    *,
    group: str = CUSTOM,
    on: type[ast.AST] | tuple[type[ast.AST], ...],
    triggers: Iterable[str] = (),
    breaks_in: str | None = None,
    needs_word: str | None = None,
    doc: str | None = None,
    explain: Explain | None = None,
    applies: Callable[[Facts], bool] | None = None,
    python2: Python2Role | None = None,
    part_of: str | None = None,
    needs_option: Option | None = None,
    is_deferred: bool = False,
    is_silent: bool | None = None,
) -> Callable[[Check], Rule]:
    """Makes a rule of a function that takes a node and the facts, and yields findings.

    `triggers` are identifiers, or operators such as "/". The function sees only nodes of the types
    in `on` that touch a line with one of them, or with a name that one was imported as. Without
    triggers it sees them all.
    `breaks_in`, as "torch 1.11", turns the rule off for targets that are all older.
    `needs_word`, as "numpy", skips the files that lack that word and have no star import.
    `applies` skips the files for which it gives False, before their nodes are looked for.
    `doc` defaults to the module's docstring: a summary, why, then `Example:` and `Safety:`.
    A last section `Source:` names the upstream change, if the notes of `breaks_in` do not.
    `explain` takes a failure that `autofix run` saw, and yields one finding for each way to mend
    it, the best first. They are tried in turn.
    `python2` holds back the fixes that let such a file start while a difference is left.
    `part_of` names a rule that needs this one, which then runs whenever that id is selected.
    `needs_option` makes the rule a last resort: it runs only with `--python` or `--download`, on
    the mended tree, and in the main process.
    `is_deferred` has a slow rule wait until the others have nothing left to fix, so that their
    edits do not make it run again.
    `is_silent` says that the fault can give other results without an error, which reports put
    first. By default that holds for findings with `changed_in`, and for `python2="differs"`.
    """

    def make(check: Check) -> Rule:
        text = inspect.cleandoc(doc or sys.modules[check.__module__].__doc__ or "")
        types = on if isinstance(on, tuple) else (on,)
        words = tuple(triggers)
        return Rule(
            id,
            group,
            types,
            words,
            breaks_in,
            text,
            check,
            needs_word,
            explain=explain,
            applies=applies,
            python2=python2,
            part_of=part_of,
            needs_option=needs_option,
            is_deferred=is_deferred,
            is_silent=is_silent,
        )

    return make


def repair_rule(
    id: str, *, group: str, doc: str | None, python2: Python2Role | None = None
) -> Rule:
    """Names and documents one of the engine's repairs for files that do not parse."""
    return rule(id, group=group, on=(), doc=doc, python2=python2)(lambda node, facts: ())
