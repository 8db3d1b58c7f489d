"""`torch.eig` was removed in favour of `torch.linalg.eig` and `eigvals`.

The old function gave the eigenvalues as rows of real and imaginary part, and packed complex
eigenvectors into real columns. The new ones give complex tensors.

Example:
    - pairs = torch.eig(A)[0]
    + pairs = torch.view_as_real(torch.linalg.eigvals(A))

Safety:
    Safe. Where the eigenvectors may be used or the matrix may be complex, a small function with the
    old behaviour is added and called. An eigenvector's sign was never defined, and may differ
    between LAPACK builds.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Facts, Finding, Symbol, code, rule, torch_call
from autofix_codemods.torch._removed import rewritten, stood_in
from autofix_codemods.torch._results import first_only

SIGNATURES = {"eig": "input|a, eigenvectors=, *, out="}


@rule("torch-eig", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 1.13")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old:
        return
    arguments, use = old.arguments, first_only(call, "eigenvalues", facts)
    is_shown = not arguments.hidden and arguments.literal("eigenvectors") is not ...
    is_plain_call = is_shown and "out" not in arguments
    if use and is_plain_call and facts.value(arguments["input"]).is_complex.is_no:
        values = Call(call, Symbol("torch.linalg.eigvals"), [arguments["input"]])
        edits = use.edits(code("torch.view_as_real($values)", values=values))
        yield rewritten(call, old, "torch 1.9", "the values stay real pairs", *edits)
    else:
        yield stood_in(call, old)
