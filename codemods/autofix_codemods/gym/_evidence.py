"""Which of gym's two APIs a project was written for, as its calls of environments show."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Found,
    Library,
    Site,
    literal,
    method,
    unknown,
)

from ._batches import batch_targets
from ._makers import VECTORS, Origin, gym_bases, kind_made, kind_of, origin_of, receiver_of
from ._restored import is_restored

_WANT_THE_NEW_API = "stable_baselines3 tianshou rllib d3rlpy torchrl skrl supersuit ptan".split()
"""Today's releases of these take environments with the new API, and some give four results."""
_CAME_WITH_THE_NEW_API = "gymnasium new_step_api render_mode terminated truncated".split()


class Sign(NamedTuple):
    call: Site
    is_old: bool
    origin: Origin


class Verdict(NamedTuple):
    is_old: Answer
    """Some code uses the old API on the environment."""
    requires: dict[str, Answer]
    """What must hold for the environment to be given the old API."""
    old: list[Site]
    new: list[Site]


def verdict_on(site: Site, facts: Facts) -> Verdict:
    """`site` is a call that makes an environment, or any other node for all that may get there."""
    signs = _signs(facts)
    near = [each for each in signs if _concerns(each, site, facts)]
    near.sort(key=lambda each: site not in each.origin.makers)
    old, new = [s for s in near if s.is_old], [s for s in near if not s.is_old]
    if any(method(each.call.node) == "step" and site in each.origin.makers for each in new):
        # Code that unpacks both four and five results chooses between them.
        old = [each for each in old if method(each.call.node) != "step"]
    others = [name for name in _WANT_THE_NEW_API if facts.references.is_named(name)]
    is_sure = any(site in each.origin.makers for each in old)
    is_sure |= not (new or others) and any(_is_gyms(each, facts) for each in old)
    is_old = YES if is_sure else UNKNOWN if old and not (new or others) else NO
    is_unused = unknown(signs.missing) if signs.missing else UNKNOWN if new else YES
    is_kept = unknown(f"the project names `{others[0]}`") if others else YES
    requires = {
        "no code uses the new API on this environment": (
            NO if any(site in each.origin.makers for each in new) else is_unused
        ),
        "the environment goes to no library that expects the new API": is_kept
        & ~_has_vectors(facts),
    }
    return Verdict(is_old, requires, [each.call for each in old], [each.call for each in new])


def is_seeded(facts: Facts) -> bool:
    """Whether the project may call `seed` on an environment."""
    calls = facts.references.method_calls("seed", facts.file)
    owners = (receiver_of(call) for call in calls if not is_restored(call))
    return any(not isinstance(facts.about(each).resolve(each.node), Library) for each in owners)


def is_old_call(call: Site, facts: Facts) -> bool | None:
    """Whether the form of a call belongs to the old API or to the new one. None fits both."""
    node = call.node
    assert isinstance(node, ast.Call)
    outer = call.module.parent(node)
    match method(node):
        case "step":
            results = facts.readers(call)
            forms = {_step_form(each) for each in results}
            forms |= {_target_form(t) for each in results for t in batch_targets(each, facts)}
            return False if False in forms else True if True in forms else None
        case "reset" if _is_pair(outer):
            return False
        case "reset" if not isinstance(outer, ast.Expr):
            return facts.about(call).predates("gym 0.26").is_yes or None
        case "render":
            return bool(node.args or node.keywords) or None
    return method(node) == "seed" or None


def shows_no_api(facts: Facts) -> bool:
    """Whether nothing in the project suggests the new API, so that it may well be the old one."""
    if facts.references.is_named(*_WANT_THE_NEW_API, *_CAME_WITH_THE_NEW_API):
        return False
    return all(sign.is_old for sign in _signs(facts))


def _step_form(result: Site) -> bool | None:
    match result.module.parent(result.node):
        case ast.Assign([target]):
            return _target_form(target)
        case ast.Subscript(_, ast.Slice(upper=index) | index) if literal(index) == 4:
            return False
    return None


def _target_form(target: ast.expr) -> bool | None:
    if not isinstance(target, ast.Tuple | ast.List):
        return None
    if any(isinstance(each, ast.Starred) for each in target.elts):
        return False if len(target.elts) > 4 else None
    return {4: True, 5: False}.get(len(target.elts))


def _is_pair(outer: ast.AST | None) -> bool:
    """Whether a result is taken apart as the observation and the info."""
    match outer:
        case ast.Assign([ast.Tuple([_, _])]) | ast.Subscript(_, ast.Constant(0)):
            return True
    return False


def _signs(facts: Facts) -> Found[Sign]:
    if _signs not in facts.memo:
        names = ("step", "reset", "seed", "render")
        calls = [facts.references.method_calls(name, facts.file) for name in names]
        found = (sign for each in calls for call in each for sign in _sign(call, facts))
        facts.memo[_signs] = Found(tuple(found), calls[0].missing)
    signs: Found[Sign] = facts.memo[_signs]
    return signs


def _sign(call: Site, facts: Facts) -> Iterator[Sign]:
    there, receiver = facts.about(call), receiver_of(call)
    if (is_old := is_old_call(call, facts)) is None or is_restored(call):
        return
    if isinstance(there.resolve(receiver.node), Library):
        return
    if is_old and there.is_guarded(call, errors=["AttributeError"], names=["seed"]).is_yes:
        return
    origin = origin_of(receiver, facts)
    # Many things have a `seed` or a `reset`, so those count only on a known environment.
    if is_old and method(call.node) != "step":
        origin = origin._replace(is_open=False)
    if (origin.makers or origin.is_open) and not facts.guards.is_dead(call.module, call.node):
        yield Sign(call, is_old, origin)


def _concerns(sign: Sign, site: Site, facts: Facts) -> bool:
    if site in sign.origin.makers:
        return True
    is_wrapped = any(kind_made(each, facts) in ("wrapper", "vector") for each in sign.origin.makers)
    if kind_made(site, facts) and not (sign.origin.is_open or is_wrapped):
        return False
    # Two scripts that nothing imports share no environment.
    modules = {site.module, sign.call.module}
    return len(modules) == 1 or not all(
        facts.references.importers(each).is_empty.is_yes for each in modules
    )


def _is_gyms(sign: Sign, facts: Facts) -> bool:
    """Whether the call is on one of the library's environments, or on or in a subclass."""
    held = (each.cls for each in facts.instances.possible(receiver_of(sign.call)))
    classes = [facts.classes.around(sign.call), *held]
    return bool(sign.origin.makers) or any(gym_bases(cls, facts) for cls in classes)


def _has_vectors(facts: Facts) -> Answer:
    def is_librarys(use: Site) -> Answer:
        return YES if kind_of(facts.about(use).library_name(use.node)) else NO

    first, second = (facts.references.named(word, facts.file).any(is_librarys) for word in VECTORS)
    return first | second
