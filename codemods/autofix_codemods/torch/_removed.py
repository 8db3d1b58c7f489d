"""The findings for a call of a function that torch removed."""

from __future__ import annotations

import ast

from autofix.codemod import Edit, Finding, Note, Site, change_call, safe, unsafe
from autofix_codemods.torch._calls import TorchCall
from autofix_codemods.torch._stand_ins import STAND_INS


def _message(old: TorchCall) -> str:
    return f"`{'Tensor' if old.is_method else 'torch'}.{old.name}` was removed"


def _put_back(old: TorchCall) -> Site | None:
    """As in `torch.rfft = my_rfft`."""
    facts, name = old.facts, f"torch.{'Tensor.' * old.is_method}{old.name}"
    paths = facts.project.holding(f".{old.name} = ", f".{old.name}=")
    for module in filter(None, map(facts.project.module, paths)):
        for node in module.nodes_on(module.lines_naming(old.name)):
            is_store = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_store and facts.names.library_name(module, node) == name:
                return Site(module, node)
    return None


def rewritten(call: ast.Call, old: TorchCall, needs: str, why: str, *edits: Edit) -> Finding:
    if own := _put_back(old):
        fix = unsafe("the project's own stand-in does what torch did", *edits, needs=needs)
        note = Note(own, "the project puts it back here, which has to run first")
        return Finding(call, _message(old), [note], fix, "warning")
    return Finding(call, _message(old), fix=safe(why, *edits, needs=needs))


def stood_in(call: ast.Call, old: TorchCall) -> Finding:
    """Calls a definition with the old signature and results instead, whatever the arguments."""
    if "out" in old.arguments:
        advice = "The new functions fill `out=` with other shapes: assign the results instead."
        return Finding(call, _message(old), advice=advice)
    stand_in = STAND_INS[old.name]
    receiver = [old.arguments["input"]] if old.is_method else []
    rename = {written: name for name, written in old.arguments.keywords.items()}
    edit = change_call(call, callee=stand_in.definition, prepend=receiver, rename=rename)
    why = f"`{stand_in.definition.name}` takes the old arguments and gives the old results"
    return rewritten(call, old, stand_in.needs, why, edit)
