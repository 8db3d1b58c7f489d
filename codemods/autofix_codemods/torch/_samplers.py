"""Whether `Sampler.__init__` gets a call, and whether the call has to go as a whole."""

import ast
import dataclasses

from autofix.codemod import (
    YES,
    Answer,
    Facts,
    Finding,
    LibraryCall,
    Site,
    known,
    method,
    remove_statement,
)


def data_source(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    statement, fix = facts.parent(use.call), finding.fix
    is_required = not facts.target_at(use.call).always_has("torch 2.1")
    if fix and is_required and isinstance(statement, ast.Expr):
        fix = dataclasses.replace(fix, edits=[remove_statement(statement)])
    sampler = facts.classes.around(use.site) if method(use.call) == "__init__" else None
    when = {
        "the call reaches no other base class": _is_last_base(sampler, facts) if sampler else YES
    }
    return dataclasses.replace(finding, fix=fix).given(when)


def _is_last_base(own: Site, facts: Facts) -> Answer:
    """With a further base, here or in a subclass, `super()` may go on to that one."""
    assert isinstance(own.node, ast.ClassDef)
    classes = facts.classes

    def adds_no_constructor(heir: Site) -> Answer:
        order = classes.own(heir)
        later = set(order[order.index(own) :]) - set(classes.own(own))
        return known(not any(classes.declared(each, "__init__") for each in later))

    return known(len(own.node.bases) == 1) & classes.subclasses(own).all(adds_no_constructor)
