"""`from_pretrained` keeps the dtype of a half-precision checkpoint, where it used to give float32.

Nothing is raised. The model trains in float16, with other numbers and often with `nan`.

Example:
    - model = AutoModelForCausalLM.from_pretrained("facebook/opt-350m")
    + model = AutoModelForCausalLM.from_pretrained("facebook/opt-350m", dtype=torch.float32)

Safety:
    Safe where the same file saves a half-precision model to that place. For another place in such a
    file, and for a family that is published in half precision, it is a warning with an unsafe
    fix. autofix does not open checkpoints, so it misses others.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Note, Symbol, change_call, rule, safe, unsafe

MESSAGE = "a half-precision checkpoint is no longer loaded as float32"


@rule(
    "transformers-half-checkpoint",
    group="transformers",
    on=ast.Module,
    triggers=["from_pretrained"],
    breaks_in="transformers 5.0",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if facts.project.find(facts.module.path, "transformers"):
        return
    from ._precision import half_saves, is_published_in_half, loads_without_dtype, same_place

    keyword = "dtype" if facts.target.always_has("transformers 4.56") else "torch_dtype"
    for call in loads_without_dtype(facts):
        edit = change_call(call, add={keyword: Symbol("torch.float32")})
        saves = half_saves(facts)
        here = [save for save in saves if same_place(save, call, facts)]
        notes = [Note(save, "a half-precision model is saved here") for save in (here or saves)[:1]]
        is_near = any(save.module is facts.module for save in saves)
        if here:
            fix = safe("old releases loaded float32", edit, needs="transformers 4.9")
            yield Finding(call, MESSAGE, notes, fix)
        elif is_published_in_half(call, facts) or (is_near and not _is_literal(call)):
            fix = unsafe("the code expects float32, as before", edit, needs="transformers 4.9")
            yield Finding(call, MESSAGE, notes, fix, "warning")


def _is_literal(call: ast.Call) -> bool:
    return isinstance(call.args[0], ast.Constant)
