"""The findings for a call of a function that torch removed."""

from __future__ import annotations

import ast

from autofix.codemod import Edit, Finding, Fix, TorchCall, change_call, with_patches
from autofix_codemods.torch._stand_ins import STAND_INS


def _message(old: TorchCall) -> str:
    return f"`{'Tensor' if old.is_method else 'torch'}.{old.name}` was removed"


def rewritten(call: ast.Call, old: TorchCall, needs: str, why: str, *edits: Edit) -> Finding:
    finding = Finding(call, _message(old), fix=Fix(why, edits, needs=needs), when=old.when)
    if not old.is_method:
        return finding
    # The engine looks for patches of functions only, as it does not know a method's class.
    patches = old.facts.references.patches(f"torch.Tensor.{old.name}", old.facts.site(call))
    return with_patches(finding, patches)


def stood_in(call: ast.Call, old: TorchCall) -> Finding:
    """Calls a definition with the old signature and results instead, whatever the arguments."""
    if "out" in old.arguments:
        advice = "The new functions fill `out=` with other shapes: assign the results instead."
        return Finding(call, _message(old), advice=advice, when=old.when)
    stand_in = STAND_INS[old.name]
    receiver = [old.arguments["input"]] if old.is_method else []
    rename = {written: name for name, written in old.arguments.keywords.items()}
    edit = change_call(call, callee=stand_in.definition, prepend=receiver, rename=rename)
    why = f"`{stand_in.definition.name}` takes the old arguments and gives the old results"
    return rewritten(call, old, stand_in.needs, why, edit)
