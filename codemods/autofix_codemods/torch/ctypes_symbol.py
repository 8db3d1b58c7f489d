"""torch's C functions, such as `THCudaHalfTensor_normall`, cannot be looked up through ctypes.

torch 1.5 stopped making its symbols global, and TH and THC have since been removed. The look-up
raises an AttributeError, usually on import. Many mixed-precision optimizers have one, to sum the
norm of a half tensor in float32.

Example:
    - lib = ctypes.cdll.LoadLibrary(None)
    - lib.THCudaHalfTensor_normall.restype = ctypes.c_float
    - norm = lib.THCudaHalfTensor_normall(torch.cuda._state_cdata, x._cdata, 16384)
    + norm = x.norm(2, dtype=torch.float32).item()

Safety:
    Safe for that norm: 16384 is the number 2 as the bits of a half. Other functions are reported.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    code,
    last_name,
    rebind,
    remove_statement,
    replace,
    rule,
)

LOADERS = ("ctypes.cdll.LoadLibrary", "ctypes.CDLL")
PREFIXES = ("THC", "THNN", "THFloat", "THDouble", "THHalf", "THLong", "THInt", "THByte")
NORM, HALF_TWO = "THCudaHalfTensor_normall", 0x4000
ADVICE = "Call the tensor method that does the same, and remove the look-up."


@rule(
    "ctypes-symbol",
    group="torch",
    on=ast.Call,
    triggers=["LoadLibrary", "CDLL"],
    breaks_in="torch 1.5",
)
def check(load: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.callee(load) not in LOADERS or [*map(ast.unparse, load.args[:1])] != ["None"]:
        return
    reads = facts.readers(load)
    uses = [read.at(read.module.parent(read.node) or read.node) for read in reads]
    symbols = [use for use in uses if last_name(use.node).startswith(PREFIXES)]
    if not symbols:
        return
    first, *others = sorted(symbols, key=lambda use: vars(use.node)["lineno"])
    name = last_name(first.node)
    is_unguarded = ~facts.is_guarded(first, errors=["AttributeError"], names=[name])
    mends = [_mend(use, facts) for use in symbols]
    edits = [edit for edit in mends if edit] if all(mends) else []
    if edits and reads.is_complete and len(symbols) == len(uses):
        edits += _without_library(load, facts)
    yield Finding(
        first,
        f"torch no longer offers the C function `{name}`",
        [Note(use, "a C function is looked up here too") for use in others],
        Fix("`Tensor.norm` gives the same sum in float32", edits) if edits else None,
        advice="" if edits else ADVICE,
        when={"the code does not expect the look-up to fail": is_unguarded},
    )


def _mend(symbol: Site, facts: Facts) -> Edit | None:
    if last_name(symbol.node) != NORM or symbol.module is not facts.module:
        return None
    if _declares(statement := facts.module.statement(symbol.node)):
        return remove_statement(statement)
    match call := facts.parent(symbol.node):
        case ast.Call(_, [_, ast.Attribute(tensor, "_cdata"), ast.Constant(power)], []):
            norm = code("$tensor.norm(2, dtype=torch.float32).item()", tensor=tensor)
            return replace(call, norm) if power == HALF_TWO else None
    return None


def _declares(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Attribute(symbol, "argtypes" | "restype")]):
            return last_name(symbol) == NORM
    return False


def _without_library(load: ast.Call, facts: Facts) -> list[Edit]:
    """Removes the library's variable, and an `import ctypes` that only served the look-ups."""
    match statement := facts.module.statement(load):
        case ast.Assign([ast.Name(name)], value) if value is load:
            if not facts.references.is_imported(facts.module, name).is_no:
                return []
        case _:
            return []
    edits, named = [remove_statement(statement)], facts.occurrences("ctypes")
    going = {statement, *filter(_declares, map(facts.module.statement, facts.occurrences(name)))}
    match [each for each in named if facts.module.statement(each) not in going]:
        case [ast.alias() as alias] if isinstance(first := facts.parent(alias), ast.Import):
            edits += [rebind(first, {alias: None})] * (not alias.asname)
    return edits
