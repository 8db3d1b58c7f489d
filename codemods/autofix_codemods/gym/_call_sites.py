"""Moves an environment to the new API at each of its uses, where all of them are in sight."""

import ast
from typing import cast

from autofix.codemod import (
    Call,
    Code,
    Edit,
    Facts,
    Site,
    Symbol,
    bind,
    change_call,
    insert_after,
    is_plain,
    last_name,
    method,
    replace,
    replace_statement,
)

from ._evidence import is_old_call, verdict_on
from ._makers import kind_made
from ._restored import is_restored
from ._tasks import is_built_in
from ._uses import Uses, confined_uses

_DRAWN_ON_REQUEST = ("rgb_array", "ansi")
"""With the mode `human`, today's environments would draw at every step."""


def edits_in_place(uses: Uses, package: str, facts: Facts) -> list[Edit] | None:
    """None if this environment needs an adapter, or another of the same files does."""
    if (edits := _call_site_edits(uses, package, facts)) is None or package != "gym":
        return edits
    files = list(dict.fromkeys(make.module for make in uses.makes))
    for module in files:
        named = (Site(module, module.parent(each) or each) for each in module.occurrences("make"))
        for make in (each for each in named if kind_made(each, facts) == "make"):
            if is_restored(make):
                continue
            other = confined_uses(make, facts)
            if other and any(is_old_call(call, facts) for call in other.calls):
                if _call_site_edits(other, package, facts) is None:
                    return None
                files += {each.module for each in other.makes} - {*files}
            elif not (other and other.ignores_results) and not verdict_on(make, facts).is_old.is_no:
                return None
    return edits


def _call_site_edits(uses: Uses, package: str, facts: Facts) -> list[Edit] | None:
    """None if a call has a form that cannot be rewritten. Beside new calls, only `seed` is old."""
    if not all(is_built_in(make, facts) for make in uses.makes):
        return None
    calls = uses.calls
    forms = {call: is_old_call(call, facts) for call in calls}
    if False in forms.values():
        calls = [call for call in calls if forms[call]]
        if any(method(call.node) != "seed" for call in calls):
            return None
    renders = [call for call in uses.calls if method(call.node) == "render"]
    if (edits := _with_render_mode(uses.makes, renders)) is None:
        return None
    for call in (each for each in calls if each not in renders):
        if (own := _edits_of(cast(ast.Call, call.node), package, facts.about(call))) is None:
            return None
        edits += [edit.inside(call.module) for edit in own]
    return edits


def _with_render_mode(makes: list[Site], renders: list[Site]) -> list[Edit] | None:
    """Moves the mode to `make`, if every call of `render` names the same one."""
    if not renders:
        return []
    given = (bind(cast(ast.Call, each.node), "mode") for each in renders)
    modes = [each.literal("mode") if each else None for each in given]
    if modes[0] not in _DRAWN_ON_REQUEST or modes.count(modes[0]) < len(modes):
        return None
    edits = []
    for make in makes:
        call = cast(ast.Call, make.node)
        if any(each.arg in (None, "render_mode") for each in call.keywords):
            return None
        edits.append(change_call(call, add={"render_mode": repr(modes[0])}).inside(make.module))
    for render in renders:
        call = cast(ast.Call, render.node)
        edits.append(replace(call, Call(call, call.func)).inside(render.module))
    return edits


def _edits_of(call: ast.Call, package: str, facts: Facts) -> list[Edit] | None:
    match call, facts.parent(call):
        case ast.Call(ast.Attribute(env, "seed"), [seed], []), ast.Expr() as statement:
            np_random = Symbol(f"{package}.utils.seeding.np_random", package)
            new = Code("$env.unwrapped.np_random = $f($seed)[0]", env=env, f=np_random, seed=seed)
            return [replace_statement(statement, new)]
        case ast.Call(ast.Attribute(_, "step" | "reset")), ast.Expr():
            return []
        case ast.Call(ast.Attribute(_, "reset"), [], []), _:
            return [replace(call, Code("$call[0]", call=call))]
        case ast.Call(ast.Attribute(_, "step")), ast.Assign([ast.Tuple(targets)]) as statement:
            return _with_five(targets, statement, facts) if len(targets) == 4 else None
    return None


def _with_five(targets: list[ast.expr], statement: ast.Assign, facts: Facts) -> list[Edit] | None:
    first, reward, done, info = targets
    # The word is also that of `info["TimeLimit.truncated"]`, which only the adapter puts back.
    if facts.occurrences("terminated") or facts.references.is_named("truncated"):
        return None
    if not (is_plain(done) and is_plain(info)):
        return None
    is_unread = last_name(done) == "_"
    flags = "_, _" if is_unread else "terminated, truncated"
    parts = {"first": first, "reward": reward, "info": info, "call": statement.value}
    edits = [
        replace_statement(statement, Code(f"$first, $reward, {flags}, $info = $call", **parts))
    ]
    ending = insert_after(statement, Code("$done = terminated or truncated", done=done))
    return edits if is_unread else [*edits, ending]
