"""`LogisticRegression` no longer fits one model for each class. A wrapper does that now."""

import ast
from collections.abc import Mapping, Sequence

from autofix.codemod import (
    Facts,
    Fix,
    LibraryCall,
    Operand,
    Site,
    Template,
    change_call,
    literal,
    proven,
)

_WRAPPER = "sklearn.multiclass.OneVsRestClassifier"
_SHARED = ("predict", "predict_proba", "decision_function", "score", "classes_")


def one_vs_rest(
    use: LibraryCall, facts: Facts, remove: Sequence[ast.expr], add: Mapping[str, Operand]
) -> Fix | None:
    """A fix that is right for any number of classes, unless the wrapper cannot stand in."""
    call = use.call
    if not use.is_direct or not facts.callee(call).endswith(".LogisticRegression"):
        return None
    if (outer := facts.parent(call)) and facts.callee(outer) == _WRAPPER:
        return Fix(
            "each model is fitted on only two classes", [change_call(call, remove=remove, add=add)]
        )
    # The wrapper would weigh the two sides of each model, and start each fit afresh.
    differing = (k for k in call.keywords if k.arg in ("class_weight", "warm_start", None))
    if len(call.args) > 1 or any(literal(k.value) not in (None, False) for k in differing):
        return None
    models, is_complete = [use.site], True
    for model in models:
        reads = facts.readers(model)
        is_complete &= reads.is_complete
        for read in reads:
            if (results := _models_from(read)) is None:
                return None
            models += [each for each in results if each not in models]
    wrapped = Template(f"{_WRAPPER}($call)").code()
    edit = change_call(call, remove=remove, add=add, around=wrapped)
    requires = {"other code only fits the model and predicts with it": proven(is_complete)}
    return Fix("the wrapper fits one model for each class, as before", [edit], requires)


def _models_from(read: Site) -> list[Site] | None:
    """The calls that give the model back, or None for a use that the wrapper does not have."""
    match member := read.module.parent(read.node):
        case ast.Attribute(_, "fit"):
            call = read.module.parent(member)
            is_plain = isinstance(call, ast.Call) and len(call.args) == 2 and not call.keywords
            return [read.at(call)] if call and is_plain else None
        case ast.Attribute(_, name) if name in _SHARED:
            return []
    return [] if isinstance(member, ast.Expr) else None
