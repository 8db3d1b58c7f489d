"""Moves an environment to the new API at each of its uses, where all of them are in sight."""

import ast

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Site,
    Symbol,
    insert_after,
    is_plain,
    last_name,
    replace,
    replace_statement,
)

from ._evidence import is_old_call

_UNCHANGED = """
_max_episode_steps action_space close metadata observation_space reward_range spec
""".split()
_CHANGED = ("env", "np_random", "render", "reset", "seed", "step", "unwrapped")


def confined_calls(make: Site, facts: Facts) -> list[ast.Call] | None:
    """The environment's calls of `step`, `reset` and `seed`. None if it has any other use."""
    readers, calls = facts.readers(make), []
    for read in readers:
        if read.module is not facts.module or facts.instances.sources(read) != [make]:
            return None
        member = facts.parent(read.node)
        outer = facts.parent(member) if isinstance(member, ast.Attribute) else None
        match last_name(member), outer:
            case "step" | "reset" | "seed", ast.Call(callee) as call if callee is member:
                calls.append(call)
            case "unwrapped", ast.Attribute(_, name) if name not in _CHANGED:
                pass
            case name, _ if name not in _UNCHANGED:
                return None
    return calls if readers.is_complete else None


def call_site_edits(calls: list[ast.Call], package: str, facts: Facts) -> list[Edit] | None:
    """None if a call has a form that cannot be rewritten. Beside new calls, only `seed` is old."""
    forms = {call: is_old_call(facts.site(call), facts) for call in calls}
    if False in forms.values():
        calls = [call for call in calls if forms[call]]
        if any(last_name(call.func) != "seed" for call in calls):
            return None
    edits = [_edits_of(call, package, facts) for call in calls]
    return None if None in edits else [edit for each in edits for edit in each or ()]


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
