"""`zero_grad()` no longer clears a gradient that two tensors share.

After `a.grad = b.grad`, both hold one tensor, and to clear either used to clear both. Now it only
drops one reference: the other gradient adds up for ever, or never changes again. Gradients that
are views of one flat buffer come loose from it in the same way.

Example:
    - optimizer.zero_grad()
    + optimizer.zero_grad(set_to_none=False)
      loss.backward()
      for own, shared in zip(worker.parameters(), model.parameters()):
          shared._grad = own.grad

Safety:
    Safe where the project has no `zero_grad` of its own. Code is left alone if it clears both
    models, or clears or rebuilds the source and shares again in each step, or if a pin shows
    that it was written for torch 2.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Note, change_call, method, proven, rule
from autofix_codemods.torch._gradient_aliases import comes_loose, stores


@rule(
    "shared-gradient",
    group="torch",
    on=ast.Call,
    triggers=["zero_grad"],
    breaks_in="torch 2.0",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) != "zero_grad" or call.args or call.keywords:
        return
    zeroing = facts.site(call)
    for store, source in stores(zeroing, facts):
        if comes_loose(store, source, zeroing, facts) and not facts.predates("torch 2.0").is_no:
            edit = change_call(call, add={"set_to_none": "False"})
            is_own = facts.references.defines("zero_grad", zeroing)
            when = {"this is torch's `zero_grad`, not the project's own": proven(is_own.is_no)}
            fix = Fix("the shared tensor is kept and cleared again", [edit], needs="torch 1.7")
            notes = [Note(store, "this shares the gradient's tensor")]
            message = "`zero_grad()` now drops a shared gradient instead of clearing it"
            yield Finding(call, message, notes, fix, when=when)
            return
