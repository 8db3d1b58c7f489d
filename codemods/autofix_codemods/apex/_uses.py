"""Which uses of apex run only under a flag, and the hooks that rest on that."""

import ast
from dataclasses import replace

from autofix.codemod import Facts, Row, bind, last_name, literal, reaching

_WORDS_OF_A_FLAG = """
amp apex 16 half mixed precision opt_level fused sync distributed ddp parallel rank world_size gpu
""".split()
_INITIALIZE = "models, optimizers=, enabled=, opt_level=, verbosity="


def is_under_flag(node: ast.AST, facts: Facts) -> bool:
    """Whether a condition around the node seems to ask for apex, so that a run can do without."""
    for outer in facts.ancestors(node):
        if isinstance(outer, ast.If | ast.IfExp) and node is not outer.test:
            parts = (last_name(part) or str(getattr(part, "value", "")) for part in _leaves(outer))
            if any(_is_of_a_flag(part.lower()) for part in parts):
                return True
        node = outer
    return False


def _leaves(choice: ast.If | ast.IfExp) -> list[ast.AST]:
    kinds = ast.Name | ast.Attribute | ast.Constant
    return [part for part in ast.walk(choice.test) if isinstance(part, kinds)]


def _is_of_a_flag(name: str) -> bool:
    return any(word in name.replace("sampl", "") for word in _WORDS_OF_A_FLAG)


def places_for(alias: ast.alias, facts: Facts) -> list[ast.stmt] | None:
    """The statements under a flag before which an import can go. None if it has to stay."""
    module, reads = facts.module, facts.defuse.reads_of(facts.site(alias))
    users = list(dict.fromkeys(module.statement(each.node) for each in reads))
    is_plain = isinstance(facts.parent(module.statement(alias)), ast.Module | ast.FunctionDef)
    if alias.name == "*" or not (is_plain and reads.is_complete):
        return None
    if not all(_has_room(each, facts) for each in users):
        return None
    names = (each.node for each in reads if isinstance(each.node, ast.Name))
    if any(len(reaching(module, name)) > 1 for name in names):
        return None
    # One import serves the later statements of its block.
    return list({id(module.block(each)): each for each in reversed(users)}.values())


def _has_room(user: ast.stmt, facts: Facts) -> bool:
    outer = facts.parent(user)
    is_elif = isinstance(user, ast.If) and isinstance(outer, ast.If) and outer.orelse == [user]
    return is_under_flag(user, facts) and not is_elif


def if_always_needed(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    """An import that only uses under a flag need is moved to them, by another rule."""
    if isinstance(at, ast.alias) and (places_for(at, facts) or _may_fail(at, facts)):
        return None
    return None if is_under_flag(at, facts) else row


def _may_fail(alias: ast.alias, facts: Facts) -> bool:
    """Whether the file carries on without the import, and then uses it only under a flag."""
    attempt = facts.parent(facts.module.statement(alias))
    if not isinstance(attempt, ast.Try):
        return False
    if any(isinstance(each.body[-1], ast.Raise) for each in attempt.handlers):
        return False
    return all(is_under_flag(each.node, facts) for each in facts.defuse.reads_of(facts.site(alias)))


def amp(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    """The stand-in is exact if the project never turns mixed precision on."""
    calls = [each.node for each in facts.references.method_calls("initialize", facts.file)]
    is_off = bool(calls) and all(map(_is_off, calls))
    return if_always_needed(replace(row, assumes="") if is_off else row, at, facts)


def _is_off(call: ast.AST) -> bool:
    given = isinstance(call, ast.Call) and bind(call, _INITIALIZE)
    if not given or given.hidden:
        return False
    return literal(given.get("enabled")) is False or literal(given.get("opt_level")) == "O0"
