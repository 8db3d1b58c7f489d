"""`random.seed` no longer takes a NumPy integer, a tuple or a `datetime`.

It used the hash of such a seed, as an unsigned number. For a NumPy integer that is not negative,
that is its value. A dataset's index is such an integer if the sampler takes it from an array. That
error is raised in a loader's thread or worker, so the program may hang.

Example:
    - random.Random(np.random.randint(1000, size=4)[0])
    + random.Random(int(np.random.randint(1000, size=4)[0]))

Safety:
    Safe. Where the seed may be negative or is a tuple, its hash is written out. Python 3.8 changed
    the hash of a tuple, so the draws are those of 3.8 to 3.10. The present time becomes its
    timestamp. A seed from a dataset's index must be shown to be an integer.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Answer,
    Facts,
    Finding,
    Fix,
    Note,
    code,
    observed,
    proven,
    replace,
    rule,
)
from autofix_codemods.python._seeds import is_natural, is_whole, may_be_numpys, numpy_sampler

CLOCKS = tuple(f"datetime.datetime.{name}" for name in ("now", "today", "utcnow"))
GENERATOR = "random.Random"
MESSAGE = "`random` no longer hashes a seed of this type"


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "only supported seed types", facts):
        for seed in observed.arguments(call)[:1]:
            held = observed.value(seed, failure)
            if held and (held.kind == "tuple" or "int" in held.kind):
                is_shared = observed.is_shared(seed, facts.site(call), facts)
                yield _finding(seed, proven(not is_shared), facts)


@rule(
    "random-seed-type",
    group="python",
    on=ast.Call,
    triggers=["seed", "Random"],
    needs_word="random",
    breaks_in="python 3.11",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    seeds = [*call.args, *(each.value for each in call.keywords if each.arg in ("a", "x"))]
    # The interpreter is slow, and most seeds are literals or options.
    if len(seeds) != 1 or isinstance(seed := seeds[0], ast.Constant | ast.Attribute):
        return
    if not _is_seeding(call, facts):
        return
    if facts.callee(facts.origin(seed)) in CLOCKS:
        edit = replace(seed, code("$seed.timestamp()", seed=seed))
        yield Finding(seed, MESSAGE, fix=Fix("the time still gives the seed", [edit]))
    elif sampler := numpy_sampler(seed, facts):
        edit = replace(seed, code("builtins.int($seed)", seed=seed))
        requires = {"the seed is an integer": is_whole(seed, facts)}
        fix = Fix(
            "a NumPy index gave the same random numbers as the equal `int`",
            [edit],
            requires,
            either_way=True,
        )
        notes = [Note(sampler, "this sampler gives out NumPy integers as indices")]
        yield Finding(seed, MESSAGE, notes, fix, when={"that sampler serves this dataset": UNKNOWN})
    elif isinstance(facts.origin(seed), ast.Tuple) or may_be_numpys(seed, facts):
        yield from _of_inferred(seed, facts)


def _is_seeding(call: ast.Call, facts: Facts) -> bool:
    match call.func:
        case ast.Attribute(owner, "seed") if not facts.callee(call):
            made = facts.definitions(owner)
            return {facts.about(each).callee(each.node) for each in made} == {GENERATOR}
    return facts.callee(call) in ("random.seed", GENERATOR)


def _of_inferred(seed: ast.expr, facts: Facts) -> Iterator[Finding]:
    value = facts.value(seed)
    refused = [
        each
        for each in value.possibilities
        if each.is_a("tuple").is_yes or (each.is_a("array").is_yes and not each.is_floating)
    ]
    if refused:
        is_hashed = value.all(lambda each: proven(each in refused or each.is_natural))
        yield _finding(seed, is_hashed, facts)


def _finding(seed: ast.expr, is_hashed: Answer, facts: Facts) -> Finding:
    new = "builtins.int($seed)" if is_natural(seed, facts) else "builtins.hash($seed) % 2**64"
    requires = {"the seed is never a string, None or a negative `int`": is_hashed}
    fix = Fix(
        "the converted seed gives the same random numbers",
        [replace(seed, code(new, seed=seed))],
        requires,
    )
    return Finding(seed, MESSAGE, fix=fix)
