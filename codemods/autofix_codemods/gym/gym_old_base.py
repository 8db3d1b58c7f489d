"""A subclass inherits the new `reset` and `step` of gym 0.26, and has no `seed` to extend.

`ObservationWrapper` and `RewardWrapper` take those results apart. Their subclasses get a base that
works with the old API, which is written into the project. `Wrapper` and `ActionWrapper` only hand
results on, and stay. A subclass of one of gym's own tasks or wrappers is reported.

Example:
    - class Scaled(gym.ObservationWrapper):
    + class Scaled(OldObservationWrapper):

Safety:
    As for `gym-old-api`, with whose edits these are applied.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    add_method,
    is_super,
    replace,
    rule,
)

from ._evidence import verdict_on
from ._makers import ENVIRONMENTS, WRAPPERS, kind_of, receiver_of
from ._restored import ADAPTED, is_restored, restored

INHERITED = {"ObservationWrapper": ("reset", "step"), "RewardWrapper": ("step",)}
ADVICE = "Move the subclass to the new API, and wrap its instances in an adapter for the old one."
NO_SEED = '''
def seed(self, seed=None):
    """Does nothing, as in gym before 0.26."""
'''


@rule(
    "gym-old-base",
    group="gym",
    on=ast.ClassDef,
    triggers=[*INHERITED, "Env", "Wrapper", "ActionWrapper", *WRAPPERS, *ENVIRONMENTS],
    breaks_in="gym 0.26",
    needs_word="gym",
)
def check(node: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.site(node)
    for base in () if is_restored(cls) else node.bases:
        if not (name := facts.library_name(base) or "").startswith("gym."):
            continue
        word = name.rpartition(".")[2]
        yield from _of_seed(cls, word, facts)
        methods = ("reset", "step") if kind_of(name) else INHERITED.get(word, ())
        if not any(_is_inherited(cls, each, facts) for each in methods):
            continue
        if (verdict := verdict_on(cls, facts)).is_old.is_no:
            continue
        message = f"`{word}` has the API of gym 0.26, but the code uses the older API"
        notes = [Note(verdict.old[0], "the code uses the old API here")]
        when = {"an instance of this class reaches the code that uses the old API": verdict.is_old}
        if word not in INHERITED:
            yield Finding(base, message, notes, advice=ADVICE, when=when, fold="subclass")
            continue
        edits = [replace(base, restored(f"Old{word}"))]
        fix = Fix(
            "the added base class keeps the old API",
            edits,
            verdict.requires,
            either_way=True,
            needs="gym 0.26",
        )
        yield Finding(base, message, notes, fix, when=when, together=ADAPTED, fold="base")


def _is_inherited(cls: Site, name: str, facts: Facts) -> bool:
    return not facts.classes.declared(cls, name) or bool(_through_super(cls, name, facts))


def _through_super(cls: Site, name: str, facts: Facts) -> list[ast.Attribute]:
    named = facts.occurrences(name, cls.node)
    return [each for each in named if isinstance(each, ast.Attribute) and is_super(each.value)]


def _of_seed(cls: Site, base: str, facts: Facts) -> Iterator[Finding]:
    """A wrapper's `seed` went to its environment, and that of `Env` did nothing."""
    message, reason = (
        f"`{base}` has no `seed` since gym 0.26",
        "the new code does what the inherited `seed` did",
    )
    if len(facts.classes.order(cls)) > 2:
        return
    for use in _through_super(cls, "seed", facts) if base.endswith("Wrapper") else ():
        yield Finding(use, message, fix=Fix(reason, [replace(use, "self.env.seed")]))
    if base == "Env" and not facts.classes.declared(cls, "seed"):
        calls = facts.references.method_calls("seed", cls)
        if needy := [call for call in calls if _fails_on(call, cls, facts)]:
            notes = [Note(needy[0], "`seed` is called here")]
            yield Finding(cls, message, notes, Fix(reason, [add_method(cls, NO_SEED)]))


def _fails_on(call: Site, cls: Site, facts: Facts) -> bool:
    is_guarded = facts.is_guarded(call, errors=["AttributeError"], names=["seed"])
    held = facts.instances.possible(receiver_of(call))
    return is_guarded.is_no and any(each.cls == cls for each in held)
