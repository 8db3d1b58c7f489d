"""`random.seed` no longer takes a NumPy integer or a tuple.

It used the hash of such a seed, as an unsigned number. For a NumPy integer that is not negative,
that is its value.

Example:
    - random.Random(np.random.randint(1000, size=4)[0])
    + random.Random(int(np.random.randint(1000, size=4)[0]))

Safety:
    Safe. Where the seed may be negative or is a tuple, its hash is written out. Python 3.8 changed
    the hash of a tuple, so the draws are those of 3.8 to 3.10.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Fix,
    code,
    last_name,
    literal,
    observed,
    proven,
    replace,
    rule,
)

COUNTING = ("randint", "integers", "arange", "permutation", "generate_state", "int64", "int32")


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
    if len(call.args) != 1 or facts.callee(call) not in ("random.seed", "random.Random"):
        return
    seed = call.args[0]
    # The interpreter is slow, and most seeds are literals or options.
    if isinstance(seed, ast.Constant | ast.Attribute) or not (
        isinstance(facts.origin(seed), ast.Tuple) or _may_be_numpys(seed, facts)
    ):
        return
    value = facts.value(seed)
    refused = [
        each
        for each in value.possibilities
        if each.is_a("tuple").is_yes or (each.is_a("array").is_yes and not each.is_floating)
    ]
    if refused:
        is_hashed = value.all(lambda each: proven(each in refused or each.is_natural))
        yield _finding(seed, is_hashed, facts)


def _may_be_numpys(seed: ast.expr, facts: Facts) -> bool:
    return any(
        (facts.about(part).library_name(part.node) or "").startswith("numpy.")
        for source in facts.instances.sources(facts.site(seed))
        for part in facts.about(source).backward_slice(source.node)
    )


def _finding(seed: ast.expr, is_hashed: Answer, facts: Facts) -> Finding:
    new = "builtins.int($seed)" if _is_natural(seed, facts) else "builtins.hash($seed) % 2**64"
    requires = {"the seed is never a string, None or a negative `int`": is_hashed}
    fix = Fix("it gives the same draws", [replace(seed, code(new, seed=seed))], requires)
    return Finding(seed, "`random` no longer hashes a seed of this type", fix=fix)


def _is_natural(seed: ast.expr, facts: Facts) -> bool:
    """Whether it comes straight from a NumPy function that counts up from a literal."""
    sources = facts.instances.sources(facts.site(seed))
    parts = [part.node for each in sources for part in facts.about(each).backward_slice(each.node)]
    calls = [part for part in parts if isinstance(part, ast.Call)]
    counting = [each for each in calls if last_name(each.func) in COUNTING]
    return (
        bool(counting)
        and all(each in counting or last_name(each.func) == "RandomState" for each in calls)
        and all(isinstance(literal(bound), int) for each in counting for bound in each.args[:1])
        and not any(isinstance(part, ast.Tuple | ast.BinOp | ast.UnaryOp) for part in parts)
    )
