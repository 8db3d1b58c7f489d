"""`np.linalg.eig` and `eigvals` always give complex numbers.

They used to give real arrays for a real matrix whose eigenvalues are all real, as those of a
covariance matrix are. The values are the same, but they no longer fit a float tensor.

Example:
    - values, vectors = np.linalg.eig(covariance)
    + values, vectors = real_eig(covariance)

Safety:
    Safe for code that was written before NumPy 2.5. The added function gives the old result on
    any release. Code that only takes the real part or the modulus is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Site,
    change_call,
    function_around,
    last_name,
    operation_on,
    restored_definition,
    rule,
)

FUNCTIONS = {"numpy.linalg.eig": "real_eig", "numpy.linalg.eigvals": "real_eigvals"}
MADE_REAL = ("real", "imag", "abs", "absolute", "real_if_close", "isreal", "iscomplexobj")


@rule(
    "numpy-complex-eigenvalues",
    group="numpy",
    on=ast.Call,
    triggers=["eig", "eigvals"],
    breaks_in="numpy 2.5",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name, around = FUNCTIONS.get(facts.callee(call)), function_around(facts.site(call))
    if not name or (around and around.name.lstrip("_") == name):
        return
    reads = list(facts.readers(call))
    match facts.parent(call):
        case ast.Assign([ast.Tuple(targets)]):
            reads = [read for each in targets for read in facts.defuse.reads_of(facts.site(each))]
    if all(map(_is_made_real, reads)):
        return
    helper = restored_definition(__file__, f"linear_algebra.{name}")
    fix = Fix(
        "results without an imaginary part are real arrays again",
        [change_call(call, callee=helper)],
    )
    message = f"`{last_name(call.func)}` now gives complex numbers for a real matrix"
    yield Finding(call, message, fix=fix, changed_in="numpy 2.5", fold="complex")


def _is_made_real(read: Site) -> bool:
    outer = read.module.parent(read.node)
    if isinstance(outer, ast.Subscript) and outer.value is read.node:
        return _is_made_real(read.at(outer))
    return last_name(outer) in MADE_REAL or operation_on(read) in MADE_REAL
