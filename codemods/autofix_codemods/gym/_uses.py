"""Follows an environment through variables, attributes and the project's own functions."""

import ast
from typing import NamedTuple

from autofix.codemod import Facts, Site, bind, function_around, last_name, method, signature_of

from ._makers import kind_made

_UNCHANGED = """
_max_episode_steps action_space close metadata observation_space reward_range spec
""".split()
_CHANGED = ("env", "np_random", "render", "reset", "seed", "step", "unwrapped")


class Uses(NamedTuple):
    makes: list[Site]
    """The calls of `make` whose environments meet in some variable, so that they need one API."""
    calls: list[Site]
    """Their calls of `step`, `reset`, `seed` and `render`."""

    @property
    def ignores_results(self) -> bool:
        """Whether each call is a statement that works alike in both APIs."""
        return all(
            isinstance(call.module.parent(call.node), ast.Expr) and method(call.node) != "render"
            for call in self.calls
        )


def confined_uses(make: Site, facts: Facts) -> Uses | None:
    """None if the environment has a use that is out of sight, or that may depend on the API."""
    makes, calls, values = [make], list[Site](), [make]
    for value in values:
        if not (readers := facts.readers(value)).is_complete:
            return None
        for read in readers:
            sources = facts.instances.sources(read)
            if not sources or any(kind_made(each, facts) != "make" for each in sources):
                return None
            if call := _protocol_call(read):
                calls.append(call)
            elif not _is_unchanged(read):
                if (onward := _handed_to(read, facts)) is None:
                    return None
                values += [each for each in onward if each not in values]
            others = [each for each in sources if each not in makes]
            makes += others
            values += others
    return Uses(sorted(makes, key=lambda each: each.order), list(dict.fromkeys(calls)))


def _protocol_call(read: Site) -> Site | None:
    match member := read.module.parent(read.node):
        case ast.Attribute(_, "step" | "reset" | "seed" | "render"):
            call = read.module.parent(member)
            return read.at(call) if isinstance(call, ast.Call) and call.func is member else None
    return None


def _is_unchanged(read: Site) -> bool:
    if not isinstance(member := read.module.parent(read.node), ast.Attribute):
        return False
    match member.attr, read.module.parent(member):
        case "unwrapped", ast.Attribute(_, name):
            return name not in _CHANGED
    return member.attr in _UNCHANGED


def _handed_to(read: Site, facts: Facts) -> list[Site] | None:
    """The expressions that get the value next. None if they are not all known."""
    match outer := read.module.parent(read.node):
        case ast.Assign() if read not in facts.readers(read).items:
            return [read]
        case ast.Return():
            return _calls_of(read, facts)
        case ast.Call(callee) if callee is not read.node:
            return _parameter_reads(read, outer, facts)
        case ast.keyword() if isinstance(call := read.module.parent(outer), ast.Call):
            return _parameter_reads(read, call, facts)
    return None


def _calls_of(result: Site, facts: Facts) -> list[Site] | None:
    function = function_around(result)
    if not function or function.decorator_list or function not in result.module.tree.body:
        return None
    uses = facts.references.to(result.at(function))
    calls = [
        use.at(call)
        for use in uses
        if isinstance(call := use.module.parent(use.node), ast.Call) and call.func is use.node
    ]
    return calls if uses.is_complete and calls and len(calls) == len(uses.items) else None


def _parameter_reads(read: Site, call: ast.Call, facts: Facts) -> list[Site] | None:
    found, functions = list[Site](), _callees(read.at(call.func), facts)
    for function in functions:
        if not (function and isinstance(node := function.node, ast.FunctionDef)):
            return None
        is_method = isinstance(function.module.parent(node), ast.ClassDef)
        given = bind(call, signature_of(node, bound=is_method))
        named = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        taken = [each for each in named if given and given.get(each.arg) is read.node]
        if node.decorator_list or not taken:
            return None
        if not (reads := facts.defuse.reads_of(function.at(taken[0]))).is_complete:
            return None
        found += reads
    return found if functions else None


def _callees(callee: Site, facts: Facts) -> list[Site | None]:
    """The definitions that a call may run. `None` stands for one that is not the project's."""
    if isinstance(named := facts.about(callee).resolve(callee.node), Site):
        if isinstance(named.node, ast.ClassDef):
            return [facts.classes.member(named, "__init__")]
        return [None if facts.classes.around(named) else named]
    if not isinstance(callee.node, ast.Attribute):
        return []
    found = list[Site | None]()
    for owner in facts.instances.of(callee.at(callee.node.value)):
        if not isinstance(owner.cls, Site):
            return []
        heirs = facts.classes.subclasses(owner.cls)
        found += [facts.classes.member(c, last_name(callee.node)) for c in (owner.cls, *heirs)]
        found += [None] * (not heirs.is_complete)
    return list(dict.fromkeys(found))
