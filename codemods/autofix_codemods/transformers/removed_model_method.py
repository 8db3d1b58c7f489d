"""`PreTrainedModel` has lost its mask helpers, head pruning and some other methods.

`get_head_mask`, `get_extended_attention_mask`, `invert_attention_mask` and `_tie_or_clone_weights`
are restored once, on the project's class that stands next to the library. For a model of the
library's own they become functions. `prune_heads` is restored where the project has `_prune_heads`.

Example:
      class BertPreTrainedModel(PreTrainedModel):
    +     def get_head_mask(self, head_mask, num_hidden_layers, is_attention_chunked=False):
    +         ...

Safety:
    Safe. Masked scores get -10000, as up to 4.20, if the call passes the device that those releases
    needed, and else the lowest number of the dtype. The two differ only for a fully masked row.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import (
    Definition,
    Facts,
    Finding,
    Fix,
    Library,
    Site,
    add_method,
    change_call,
    is_super,
    safe,
)
from autofix_codemods.transformers._modeling import families, models
from autofix_codemods.transformers._modeling.restored import METHODS, WITHOUT_SUCCESSOR

NAMES = (*METHODS, *WITHOUT_SUCCESSOR)
REASON = "the definition does what the library's did"
# These outlived 5.0.
LATER = ("get_extended_attention_mask", "invert_attention_mask")


@models.model_rule("removed-model-method", __doc__, triggers=NAMES)
def check(facts: Facts) -> Iterator[Finding]:
    for node in models.nodes_naming(NAMES, facts):
        match node:
            case ast.Call(ast.Attribute(receiver, name)) if name in NAMES:
                classes = _receivers(facts.site(receiver), facts)
                if classes and all(_lacks(c, name, receiver, facts) for c in classes):
                    fix = _fix(node, name, classes, facts)
                    advice = "" if fix else WITHOUT_SUCCESSOR.get(name, "Copy it from 4.x.")
                    since = "transformers 5.1" if name in LATER else None
                    message = f"models no longer have `{name}`"
                    yield Finding(node.func, message, fix=fix, advice=advice, breaks_in=since)


def _receivers(receiver: Site, facts: Facts) -> list[Site | Library]:
    if is_super(receiver.node):
        return list(filter(None, [facts.classes.around(receiver)]))
    return list(dict.fromkeys(each.cls for each in models.instances_at(receiver, facts)))


def _lacks(cls: Site | Library, name: str, receiver: ast.expr, facts: Facts) -> bool:
    if f'"{name}"' in facts.module.source.text.replace("'", '"'):  # As in `hasattr`.
        return False
    if isinstance(cls, Library):
        return families.is_model(cls.name)
    if facts.classes.member(cls, name, after=cls if is_super(receiver) else None):
        return False
    bases = facts.classes.library_bases(cls)
    has_mixin = any(families.class_name(base) == "ModuleUtilsMixin" for base in bases)
    are_known = all(base.startswith(("transformers.", "torch.")) for base in bases)
    return are_known and (has_mixin or models.is_model(cls, facts))


def _fix(call: ast.Call, name: str, classes: list[Site | Library], facts: Facts) -> Fix | None:
    assert isinstance(call.func, ast.Attribute)
    own = [cls for cls in classes if isinstance(cls, Site)]
    can_prune = len(own) == len(classes) and not any(models.library_model(c, facts) for c in own)
    if name not in METHODS or (name == "prune_heads" and not can_prune):
        return None
    source = METHODS[name]
    if "FILL" in source:
        source = source.replace("FILL", _fill(name, facts))
    is_inherited = is_super(call.func.value)
    if len(own) == len(classes) and not is_inherited:
        roots = dict.fromkeys(models.root_of(cls, facts) for cls in own)
        return safe(REASON, *(add_method(root, source, ["torch"]) for root in roots))
    source = re.sub(r"\bself\b", "model", source).strip() + "\n"
    function = Definition(name, source, ["torch"] if "torch." in source else [])
    model = "self" if is_inherited else call.func.value
    return safe(REASON, change_call(call, callee=function, prepend=[model]))


def _fill(name: str, facts: Facts) -> str:
    calls = (call.node for call, _ in models.project_calls(name, facts))
    is_old = all(len(c.args) + len(c.keywords) > 2 for c in calls if isinstance(c, ast.Call))
    return "-10000.0" if is_old else "torch.finfo(dtype).min"
