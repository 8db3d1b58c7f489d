"""Calls of a library function that the project has replaced with its own."""

import ast
import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from autofix.codemod import Facts, Finding, Note, shims

Check = Callable[[ast.Call, Facts], Iterable[Finding]]


def doubting_replacements(check: Check) -> Check:
    """After `torch.stft = old_stft`, an edit for the library's signature may break the call."""

    @functools.wraps(check)
    def checked(call: ast.Call, facts: Facts) -> Iterator[Finding]:
        for finding in check(call, facts):
            function = finding.fix and facts.library_name(call.func)
            if finding.fix and function and (own := shims(facts.project, facts.names, function)):
                reason = "the project's replacement takes the new arguments"
                fix = replace(finding.fix, safety="unsafe", reason=reason)
                notes = [*finding.notes, Note(own[0], "the project replaces the function here")]
                finding = replace(finding, fix=fix, notes=notes, severity="warning")
            yield finding

    return checked
