"""Finds signs of old trainer options in tables whose keys the source does not show."""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Facts,
    Finding,
    function_around,
    is_super,
    last_name,
    literal,
)

from ._age import is_before
from ._library import is_class
from ._trainer_options import OLD

HYDRA = "Hydra passes options that `Trainer` no longer takes"
ADVICE = "Replace them in the configuration, as `gpus` by `accelerator` and `devices`."


def hydra_findings(facts: Facts) -> Iterator[Finding]:
    """Hydra calls the class that a configuration names, in a dataclass or in a file."""
    for name in facts.occurrences("_target_"):
        match [*facts.ancestors(name)][:2]:
            case [ast.AnnAssign(_, _, value), ast.ClassDef(body=body) as cls]:
                fields = {last_name(s.target) for s in body if isinstance(s, ast.AnnAssign)}
                if is_class(str(literal(value)), "Trainer") and not fields.isdisjoint(OLD):
                    yield Finding(cls, HYDRA, advice=ADVICE)
    for name in facts.occurrences("instantiate"):
        call = facts.parent(name)
        if isinstance(call, ast.Call) and facts.callee(call) == "hydra.utils.instantiate":
            given = [*call.args, *(each.value for each in call.keywords if each.arg == "config")]
            if given and "trainer" in last_name(given[0]) and _is_configured(given[0], facts):
                yield Finding(call, HYDRA, advice=ADVICE, severity="warning", fold="hydra")


def may_be_old(tables: list[ast.expr], facts: Facts) -> Answer:
    """Options that the source does not show count only if something suggests old ones."""
    tables = [each for each in tables if not _is_handed_on(each, facts)]
    if not tables or facts.predates("pytorch-lightning 2.0").is_no:
        return NO
    is_read = any(_is_read_from(table, name, facts) for table in tables for name in OLD)
    sources = [
        source.node for each in tables for source in facts.instances.sources(facts.site(each))
    ]
    is_configured = any(
        _is_configured(each, facts) for each in [*map(facts.origin, tables), *sources]
    )
    return UNKNOWN if is_read or is_configured or is_before((2, 0), facts).is_yes else NO


def _is_handed_on(table: ast.expr, facts: Facts) -> bool:
    """A constructor's `**kwargs` are judged at the calls that fill them."""
    function = function_around(facts.site(table))
    rest = function and function.name == "__init__" and function.args.kwarg
    is_rest = rest and last_name(table) == rest.arg
    return bool(function and is_rest and any(map(is_super, ast.walk(function))))


def _is_read_from(table: ast.expr, name: str, facts: Facts) -> bool:
    for node in facts.occurrences(name):
        read = node if isinstance(node, ast.Attribute) else facts.parent(node)
        if isinstance(read, ast.Attribute | ast.Subscript):
            owners = {ast.unparse(read.value), f"vars({ast.unparse(read.value)})"}
            if ast.unparse(table) in owners:
                return True
    return False


def _is_configured(table: ast.AST, facts: Facts) -> bool:
    """Whether a config file has an old option, in a section of the name that the code reads."""
    match table:
        case ast.Subscript(_, ast.Constant(str(section))) | ast.Attribute(_, section):
            return not facts.config_keys(section).isdisjoint(OLD)
        case ast.Call(callee) if last_name(callee).endswith("load"):
            return not facts.config_keys("").isdisjoint(OLD)
        case ast.Call(_, [inner, *_]):
            return _is_configured(inner, facts)
    return False
