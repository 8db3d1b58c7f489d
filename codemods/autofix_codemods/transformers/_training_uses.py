"""Where the project may use a field of `TrainingArguments`."""

from __future__ import annotations

import ast

from autofix.codemod import Answer, Facts, Found, Site

from ._objects import ARGUMENTS, is_instance, receiver


def accesses(name: str, use: type[ast.expr_context], facts: Facts) -> Found[Site]:
    """The objects that may be training arguments, and whose attribute is loaded or stored."""
    found = facts.references.attributes(name, use, facts.file)
    return _possible([receiver(each) for each in found], found.missing, facts)


def lookups(name: str, facts: Facts) -> Found[Site]:
    """The objects that may be training arguments, and whose field is named by a string."""
    found, owners = facts.references.strings(name, facts.file), []
    for text in found:
        match text.module.parent(text.node):
            case ast.Call(ast.Name("getattr" | "hasattr" | "setattr"), [owner, *_]):
                owners.append(text.at(owner))
    return _possible(owners, found.missing, facts)


def is_any_arguments(owners: Found[Site], facts: Facts) -> Answer:
    return owners.any(lambda owner: is_instance(owner, ARGUMENTS, facts))


def _possible(owners: list[Site], missing: str, facts: Facts) -> Found[Site]:
    found = (each for each in owners if not is_instance(each, ARGUMENTS, facts).is_no)
    return Found(tuple(found), missing)
