"""gym 0.26 has no `seed`, gives a pair from `reset` and gives five results from `step`.

Where every use of one of the library's own tasks can be followed, each moves to the new API.
Any other environment gets the old API where it is made, from an adapter that is written into
`gym_compat.py`. That is right wherever it goes, also through the project's own wrappers.

Example:
    - state, reward, done, info = env.step(action)
    + state, reward, terminated, truncated, info = env.step(action)
    + done = terminated or truncated

    - env = FrameSkip(gym.make(args.task))
    + env = FrameSkip(make_old_env(args.task))

Safety:
    Safe. It is unsafe where the project also uses the new API, or a library that expects it.
    Where no use shows either API, it is safe only if a pin or `--from` dates the code.
    `gym.vector` is only reported, and so is Gymnasium where an adapter would be needed.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace as changed
from typing import cast

from autofix.codemod import NO, Code, Edit, Facts, Finding, Fix, Note, Site, replace, rule

from ._call_sites import edits_in_place
from ._evidence import is_old_call, is_seeded, shows_no_api, verdict_on
from ._makers import ENVIRONMENTS, VECTORS, WRAPPERS, Kind, kind_of
from ._restored import ADAPTED, is_restored, restored, with_old_seeds
from ._uses import confined_uses

MESSAGE = "this environment has the API of gym 0.26, but the code uses the older API"
UNFOLLOWED = (
    "this environment has the API of gym 0.26, and nothing shows that the code expects that API"
)
ADVICE = (
    "Pass the seed to the first `reset`, take the observation from `reset()[0]`, and end an"
    " episode on `terminated or truncated`."
)
ADAPTERS = {"make": "make_old_env", "wrapper": "with_old_api", "environment": "OldApi"}
WORDS = ["make", *WRAPPERS, *ENVIRONMENTS, *VECTORS]


@rule(
    "gym-old-api",
    group="gym",
    on=(ast.Name, ast.Attribute),
    triggers=WORDS,
    breaks_in="gym 0.26",
    applies=lambda facts: facts.references.is_named("gym", "gymnasium"),
    is_silent=False,
)
def check(node: ast.Name | ast.Attribute, facts: Facts) -> Iterator[Finding]:
    name, outer = facts.library_name(node) or "", facts.parent(node)
    if not (kind := kind_of(name)) or is_restored(facts.site(node)):
        return
    is_called = isinstance(outer, ast.Call) and outer.func is node
    if not is_called and (kind != "make" or isinstance(outer, ast.Attribute)):
        return
    site, package = facts.site(outer if outer and is_called else node), name.partition(".")[0]
    if is_called and kind == "make" and (uses := confined_uses(site, facts)):
        old = [call for call in uses.calls if is_old_call(call, facts)]
        if not old and uses.ignores_results:
            return
        if old and (edits := edits_in_place(uses, package, facts)):
            fix = Fix(
                "each use of the environment gets the same values as before",
                edits,
                needs="gym 0.26" if package == "gym" else None,
            )
            notes = [Note(old[0], "the code uses the old API here")]
            first, *others = uses.makes
            together = f"the API of the environments in {first.module.path.name}" * bool(others)
            yield Finding(site, MESSAGE, notes, fix, together=together)
            return
    yield from _adapted(node, site, kind, package, facts)


def _adapted(
    node: ast.expr, site: Site, kind: Kind, package: str, facts: Facts
) -> Iterator[Finding]:
    verdict = verdict_on(site, facts)
    if verdict.is_old.is_no and kind == "make":
        yield from _unfollowed(node, site, package, facts)
    if verdict.is_old.is_no or _is_adapted(site, facts):
        return
    notes = [Note(verdict.old[0], "the code uses the old API here")]
    notes += [Note(call, "this line looks like the new API") for call in verdict.new[:1]]
    when = {"this environment reaches the code that uses the old API": verdict.is_old}
    finding = Finding(site, MESSAGE, notes, advice=ADVICE, when=when, fold="api")
    if package == "gym" and kind != "vector":
        fix = Fix(
            *_adapter(node, site, kind, facts), verdict.requires, either_way=True, needs="gym 0.26"
        )
        advice = "" if fix.holds.is_yes else ADVICE
        together = ADAPTED if facts.references.is_named(*WRAPPERS, "Wrapper") else ""
        yield changed(finding, fix=fix, advice=advice, together=together)
    elif verdict.is_old.is_yes:
        yield finding


def _unfollowed(node: ast.expr, site: Site, package: str, facts: Facts) -> Iterator[Finding]:
    """No use shows either API. Only the age of the code can tell which one it expects."""
    if package == "gym" and shows_no_api(facts) and not _is_adapted(site, facts):
        fix = None
        # Wrappers need adapters too, and those are given only where a use shows the old API.
        if not facts.references.is_named(*WRAPPERS, "Wrapper", "wrappers"):
            fix = Fix(
                *_adapter(node, site, "make", facts),
                verdict_on(site, facts).requires,
                needs="gym 0.26",
            )
        yield Finding(site, UNFOLLOWED, fix=fix, advice=ADVICE, changed_in="gym 0.26", fold="api")


def _adapter(node: ast.expr, site: Site, kind: Kind, facts: Facts) -> tuple[str, list[Edit]]:
    """The reason and the edits of the fix."""
    reason, adapter = "an adapter gives the environment its old API", restored(ADAPTERS[kind])
    is_older = facts.predates("gym 0.22") if is_seeded(facts) else NO
    if is_older.is_yes:
        adapter = with_old_seeds(adapter)
    elif is_older.is_unknown:
        reason += ". For the random numbers that a seed gave before gym 0.22, pass `--from`"
    if kind == "make":
        return reason, [replace(node, adapter)]
    old = node if kind == "wrapper" else cast(ast.Call, site.node)
    return reason, [replace(old, Code("$adapter($old)", adapter=adapter, old=old))]


def _is_adapted(site: Site, facts: Facts) -> bool:
    outer = facts.parent(site.node)
    callee = facts.resolve(outer.func) if isinstance(outer, ast.Call) else None
    return isinstance(callee, Site) and is_restored(callee, "OldApi")
