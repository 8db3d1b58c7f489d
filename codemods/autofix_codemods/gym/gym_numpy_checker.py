"""The checker that `gym.make` adds fails on NumPy 2, at an environment's first `step`.

It reads `np.bool8`, and gym gets no more releases. The checker only warns, so no result changes
without it.

Example:
    - env = gym.make("CartPole-v1")
    + env = gym.make("CartPole-v1", disable_env_checker=True)

Safety:
    Safe where the code shows that it expects the new API, or uses no results. A project that puts
    `np.bool8` back is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Fix,
    Site,
    change_call,
    known,
    last_name,
    method,
    proven,
    rule,
)

from ._evidence import verdict_on
from ._makers import kind_made, origin_of
from ._uses import confined_uses

MESSAGE = "gym's checker reads `np.bool8` at the first `step`, and NumPy 2.0 removed that"


@rule(
    "gym-numpy-checker",
    group="gym",
    on=ast.Call,
    triggers=["make"],
    breaks_in="numpy 2.0",
    needs_word="gym",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    make = facts.site(call)
    if kind_made(make, facts) != "make" or not facts.callee(call).startswith("gym."):
        return
    if any(each.arg in (None, "disable_env_checker") for each in call.keywords):
        return
    if not facts.target_at(call).reaches("gym 0.24") or _is_unwrapped(make, facts):
        return
    # Code for the old API is mended first, since its adapter turns the checker off too.
    if not verdict_on(make, facts).is_old.is_no or not _is_stepped(make, facts):
        return
    edit = change_call(call, add={"disable_env_checker": "True"})
    requires = {"the code takes the results as gym 0.26 gives them": _is_ready(make, facts)}
    fix = Fix(
        "the checker that is turned off only prints warnings",
        [edit],
        requires,
        either_way=True,
        needs="gym 0.24",
    )
    when = {
        "the project does not define `np.bool8` itself": known(
            not facts.references.is_named("bool8")
        )
    }
    yield Finding(call, MESSAGE, fix=fix, when=when)


def _is_ready(make: Site, facts: Facts) -> Answer:
    """Old code such as `env.step(action)[:3]` would then run, and miss the time limit."""
    uses = confined_uses(make, facts)
    is_ignored = uses is not None and uses.ignores_results
    return proven(is_ignored or bool(verdict_on(make, facts).new))


def _is_unwrapped(make: Site, facts: Facts) -> bool:
    reads = (each.module.parent(each.node) for each in facts.readers(make))
    return all(last_name(each) == "unwrapped" for each in reads)


def _is_stepped(make: Site, facts: Facts) -> bool:
    """Whether a `step` is called on it, or on anything that may wrap it."""
    if uses := confined_uses(make, facts):
        return any(method(each.node) == "step" for each in uses.calls)
    for step in facts.references.method_calls("step", make):
        match step.node:
            case ast.Call(ast.Attribute(env), [_]) if make in origin_of(step.at(env), facts).makers:
                return True
    return bool(verdict_on(make, facts).new)
