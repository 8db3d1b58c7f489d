"""`torch.symeig` was removed in favour of `torch.linalg.eigh` and `eigvalsh`.

The old function read the upper triangle by default, and the new ones read the lower. `eigvalsh`
returns the values alone, not a pair.

Example:
    - values, vectors = torch.symeig(A, eigenvectors=True)
    + values, vectors = torch.linalg.eigh(A, UPLO="U")

Safety:
    Safe. An eigenvector's sign was never defined, and may differ between LAPACK builds.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Code, Facts, Finding, Operand, Symbol, replace, rule, torch_call
from autofix_codemods.torch._removed import rewritten, stood_in
from autofix_codemods.torch._results import first_only

SIGNATURES = {"symeig": "input, eigenvectors=, upper=, *, out="}


@rule("torch-symeig", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old:
        return
    arguments, use = old.arguments, first_only(call, "eigenvalues", facts)
    vectors, upper = arguments.literal("eigenvectors", False), arguments.literal("upper", True)
    if arguments.hidden or vectors is ... or not (vectors or (use and "out" not in arguments)):
        yield stood_in(call, old)
        return
    keywords: dict[str, Operand] = {"UPLO": '"U"' if upper else '"L"'}
    if upper is ...:
        keywords["UPLO"] = Code('"U" if $upper else "L"', upper=arguments["upper"])
    if "out" in arguments:
        keywords["out"] = arguments["out"]
    name = "torch.linalg.eigh" if vectors else "torch.linalg.eigvalsh"
    new = Call(call, Symbol(name), [arguments["input"]], keywords)
    edits = use.edits(new) if use and not vectors else [replace(call, new)]
    yield rewritten(call, old, "torch 1.8", "the same triangle is read", *edits)
