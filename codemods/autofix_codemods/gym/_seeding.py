"""The hook that gives a seed its old random numbers."""

import ast
from dataclasses import replace as changed

from autofix.codemod import Facts, Finding, Fix, LibraryCall, last_name, replace

from ._restored import is_restored, restored

_ONLY_OF_RANDOM_STATE = ("rand", "randint", "randn", "random_sample", "random_integers")


def old_generator(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if is_restored(use.site, "old_np_random OldApi"):
        return None
    edits = [replace(use.call.func, restored("old_np_random"))] * use.is_direct
    fix = Fix("the random generator is made as the old gym made it", edits) if edits else None
    finding = changed(finding, fix=fix, fold="seeds")
    if not _needs_random_state(facts):
        return finding
    message = "`np_random` gives a `Generator`, which lacks `randint`, `rand` and `randn`"
    return changed(finding, message=message, changed_in=None, breaks_in="gym 0.26", advice="")


def _needs_random_state(facts: Facts) -> bool:
    owners = [each for each in facts.occurrences("np_random") if isinstance(each, ast.expr)]
    return any(last_name(facts.parent(each)) in _ONLY_OF_RANDOM_STATE for each in owners)
