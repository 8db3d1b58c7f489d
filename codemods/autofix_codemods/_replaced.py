"""Calls of a library function that the project has replaced with its own."""

import ast
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from autofix.codemod import Facts, Finding, Note, Site

Check = Callable[[ast.Call, Facts], Iterable[Finding]]


def doubting_replacements(check: Check) -> Check:
    """After `torch.stft = old_stft`, an edit for the library's signature may break the call."""

    @functools.wraps(check)
    def checked(call: ast.Call, facts: Facts) -> Iterator[Finding]:
        for finding in check(call, facts):
            if finding.fix and (own := _replacement(call, facts)):
                reason = "the project's replacement takes the new arguments"
                fix = replace(finding.fix, safety="unsafe", reason=reason)
                notes = [*finding.notes, Note(own, "the project replaces the function here")]
                finding = replace(finding, fix=fix, notes=notes, severity="warning")
            yield finding

    return checked


def _replacement(call: ast.Call, facts: Facts) -> Site | None:
    function, project = facts.library_name(call.func) or "", facts.project
    name = function.rpartition(".")[2]
    assigned = re.compile(rf"\.{name} *=(?!=)".encode())
    paths = project.mentioning(name) if name else ()
    paths = [path for path in paths if assigned.search(project.read(path))]
    for module in filter(None, map(project.module, paths)):
        for node in module.nodes_on(module.lines_naming(name)):
            is_store = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_store and facts.names.library_name(module, node) == function:
                return Site(module, node)
    return None
