"""gym no longer calls `_step`, `_observation` and the other methods with an underscore.

Up to gym 0.9, a subclass put its code there. Today an environment raises, and a wrapper's `_step`
or `_reset` is skipped in silence.

Example:
      class Scaled(gym.ActionWrapper):
    -     def _action(self, action):
    +     def action(self, action):
              return action * 2

Safety:
    Safe. A method that other code may name or override keeps its name, and gets the new one as an
    alias. A class that calls all such methods itself is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, add_method, is_super, rename_function, rule

from ._makers import gym_bases

OF_ALL = ("step", "reset", "render", "close", "seed")
OF_WRAPPERS = {
    "ActionWrapper": ("action", "reverse_action"),
    "ObservationWrapper": ("observation",),
    "RewardWrapper": ("reward",),
}
WORDS = [f"_{name}" for names in (OF_ALL, *OF_WRAPPERS.values()) for name in names]


@rule(
    "gym-underscore-method",
    group="gym",
    on=ast.ClassDef,
    triggers=WORDS,
    breaks_in="gym 0.12",
    applies=lambda facts: facts.references.is_named("gym"),
    is_silent=True,
)
def check(node: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.site(node)
    bases = [name.rpartition(".")[2] for name in gym_bases(cls, facts) if name.startswith("gym.")]
    if not any(base == "Env" or base.endswith("Wrapper") for base in bases):
        return
    defined = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    hooks = [*OF_ALL, *(name for base in bases for name in OF_WRAPPERS.get(base, ()))]
    skipped = [name for name in hooks if f"_{name}" in defined and _lacks(cls, name, facts)]
    if any(_is_never_called(cls, f"_{name}", facts) for name in skipped):
        renamed = [name for name in skipped if _is_only_defined(cls, name, facts)]
        edits = [rename_function(defined[f"_{name}"], name) for name in renamed]
        if aliases := [f"{name} = _{name}" for name in skipped if name not in renamed]:
            edits.append(add_method(cls, "\n".join(aliases)))
        fix = Fix("gym calls the same method under its present name", edits)
        method = facts.classes.declared(cls, f"_{skipped[0]}") or cls
        yield Finding(method, f"gym no longer calls `_{skipped[0]}`", fix=fix)


def _lacks(cls: Site, name: str, facts: Facts) -> bool:
    """A base class may have got its own alias, which does not reach this class's method."""
    member = facts.classes.member(cls, name)
    return member is None or (
        isinstance(member.node, ast.Name) and not facts.classes.declared(cls, name)
    )


def _is_only_defined(cls: Site, name: str, facts: Facts) -> bool:
    """Whether the project has no other mention of the underscored name that may mean the method."""
    old, family = f"_{name}", facts.classes.family(cls)
    inside = [node for each in family for node in each.module.occurrences(old, each.node)]
    outside = [
        *(
            facts.references.attributes(old, use, cls, of_self=False)
            for use in (ast.Load, ast.Store)
        ),
        facts.references.strings(old, cls),
    ]
    return family.is_complete and len(inside) == 1 and all(each.is_empty.is_yes for each in outside)


def _is_never_called(cls: Site, name: str, facts: Facts) -> bool:
    family = facts.classes.family(cls)
    named = (node for each in family for node in each.module.occurrences(name, each.node))
    return not any(isinstance(each, ast.Attribute) and not is_super(each.value) for each in named)
