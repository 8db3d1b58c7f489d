"""Whether the project itself declares or reads an option that the library has lost."""

import ast

from autofix.codemod import Facts, Instance, Site, declared_options, last_name

from ._objects import ARGUMENTS, has_own, instances
from ._option_sources import Source
from ._parsed_fields import is_parsed

_LOOK_UPS = ("get", "pop", "getattr", "hasattr")


def is_own(name: str, source: Source, made: list[Instance], facts: Facts) -> bool:
    declared = declared_options(name, facts.file, facts.references)
    if source.is_fed.is_yes:
        is_added = source.is_command and any(each.module is facts.module for each in declared)
        return is_added or any(has_own(each, name, facts) for each in made)
    return bool(declared.items or facts.references.definitions(name, facts.file).items) or (
        not source.is_command and is_looked_up(name, facts)
    )


def gets(use: Site, made: list[Instance], facts: Facts) -> bool:
    """Whether the object may be one of those that are made, and not another parser's."""
    found = instances(use, ARGUMENTS, facts)
    return any(each in made or not is_parsed(each, facts) for each in found)


def is_looked_up(name: str, facts: Facts) -> bool:
    """Whether the project reads that key of some mapping, or that attribute of another object."""
    if any(not each.words for each in facts.option_tables(name + "}")):
        return True  # A YAML file refers to it as `${name}`.
    for each in facts.references.named(name, facts.file):
        match each.node, each.module.parent(each.node):
            case ast.Attribute(owner, _, ast.Load()), _:
                if not instances(each.at(owner), ARGUMENTS, facts):
                    return True
            case ast.Constant(), ast.Subscript(ctx=ast.Load() | ast.Del()):
                return True
            case ast.Constant() as key, ast.Compare(left, [ast.In() | ast.NotIn()]) if left is key:
                return True
            case ast.Constant(), ast.Call(callee) if last_name(callee) in _LOOK_UPS:
                return True
            case ast.arg(), _:
                return True
    return False
