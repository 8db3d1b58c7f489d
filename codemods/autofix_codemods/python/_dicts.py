"""Whether an object is a dict. Much else has `keys`, and often gives a list or an index of them."""

import ast

from autofix.codemod import Facts, method

_LOADERS = ("json.load", "json.loads", "pickle.load", "yaml.load", "yaml.safe_load", "torch.load")
_MAKERS = (
    *("builtins.dict", "builtins.vars", *_LOADERS),
    *(f"collections.{name}" for name in ("Counter", "OrderedDict", "defaultdict")),
)


def is_dict(node: ast.expr, facts: Facts) -> bool | None:
    """None if the source does not show."""
    shown = facts.value(node)
    kinds = shown.kinds - {"none"}
    if kinds == {"dict"} or _is_written_as_dict(node, facts):
        return True
    assigned = [] if facts.is_parameter(node) else facts.assigned_values(node)
    if assigned and all(_is_written_as_dict(value, facts) for value in assigned):
        return True
    makers = {each.made_by for each in shown.possibilities} - {None, *_MAKERS}
    names = [str(name).rpartition(".")[2] for name in makers]
    is_made_by_class = any(name[:1].isupper() and "Dict" not in name for name in names)
    return False if kinds - {"dict", None} or (is_made_by_class and "dict" not in kinds) else None


def _is_written_as_dict(node: ast.expr, facts: Facts) -> bool:
    return (
        isinstance(node, ast.Dict | ast.DictComp)
        or getattr(node, "attr", "") in ("__dict__", "_modules", "_parameters")
        or method(node) == "state_dict"
        or facts.callee(node) in _MAKERS
    )
