"""The hooks for torchaudio's reading and writing of files."""

import ast
from dataclasses import replace

from autofix.codemod import Edit, Facts, Finding, LibraryCall, called, is_pure, remove_statement


def without_torchcodec(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """TorchCodec gives floats in any case, so it does not help a call that asks for integers."""
    is_served = facts.references.is_named("torchcodec") and not use.keyword("normalize")
    return None if is_served else replace(finding, fold="files")


def drop_call(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    if call and isinstance(statement := facts.parent(call), ast.Expr):
        given = [*call.args, *(each.value for each in call.keywords)]
        if all(is_pure(each, facts).is_yes for each in given):
            return remove_statement(statement)
    return None
