"""The places that refuse a float, as they did in Python 2."""

import ast

from autofix.codemod import Facts, function_around, method
from autofix_codemods._control import follows_exit
from autofix_codemods.python._reads import is_sure, uses_of
from autofix_codemods.torch._hints import can_search_callers

_TAKE_REAL_SLICES = ("mgrid", "ogrid", "r_", "c_", "s_", "index_exp", "loc")
# Their objects are cut at a time or a label.
_SLICE_BY_FRACTIONS = (b"pydub", b"AudioSegment", b"moviepy", b"xarray")
_SHAPING_METHODS = ("view", "reshape", "narrow", "chunk")
_SIZE_KEYWORDS = (
    *("in_channels", "out_channels", "in_features", "out_features", "num_features", "groups"),
    *("kernel_size", "stride", "padding", "dilation", "input_size", "hidden_size"),
)
# How many of the leading arguments are sizes, by the start of the name.
_SIZES = {
    ("builtins.range", "builtins.xrange", "torch.nn.Conv", "torch.nn.MaxPool"): 8,
    ("torch.nn.AvgPool", "torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN"): 3,
    ("torch.nn.Linear", "torch.nn.Embedding", "torch.nn.GroupNorm"): 2,
    ("torch.nn.BatchNorm", "torch.nn.InstanceNorm", "torch.nn.ReflectionPad"): 1,
}
_FACTORIES = (
    *(f"torch.{name}" for name in ("zeros", "ones", "empty", "rand", "randn")),
    *(f"numpy.{name}" for name in ("zeros", "ones", "empty")),
)


def must_be_integer(node: ast.expr, facts: Facts, depth: int = 2) -> bool:
    if _expects_type_error(node, facts):
        return False
    user = facts.parent(node)
    if isinstance(user, ast.BinOp) and isinstance(user.op, ast.Add | ast.Sub | ast.Mult):
        return must_be_integer(user, facts, depth)
    if isinstance(user, ast.Assign):
        uses = [use for use in uses_of(node, facts) if use is not node] if depth else []
        whole = [use for use in uses if must_be_integer(use, facts, depth - 1)]
        sure = [u for u in whole if is_sure(u, node, facts) and not _is_optional(u, node, facts)]
        others = [facts.site(use) for use in uses if use not in whole]
        sure = [u for u in sure if not any(follows_exit(facts.site(u), each) for each in others)]
        # A method that nobody calls may hold the only use that fails.
        return any(whole == uses or _runs_with(use, node, facts) for use in sure)
    if isinstance(user, ast.Slice):
        owner = next(up.value for up in facts.ancestors(user) if isinstance(up, ast.Subscript))
        name = facts.library_name(owner) or ast.unparse(owner)
        is_real = name.rpartition(".")[2] in _TAKE_REAL_SLICES or _slices_itself(owner, facts)
        return not is_real and facts.module.words.isdisjoint(_SLICE_BY_FRACTIONS)
    if isinstance(user, ast.Subscript):
        return node is user.slice and f"len({ast.unparse(user.value)})" in ast.unparse(node)
    if isinstance(user, ast.Tuple | ast.List):
        node, user = user, facts.parent(user)
    if isinstance(user, ast.keyword):
        layer = facts.callee(facts.parent(user) or user)
        return user.arg in _SIZE_KEYWORDS and layer.startswith("torch.nn.")
    if not isinstance(user, ast.Call) or node not in user.args:
        return False
    if not (name := facts.callee(user)):
        is_own = (
            isinstance(owner := getattr(user.func, "value", user), ast.Name) and owner.id == "self"
        )
        return method(user) in _SHAPING_METHODS and not is_own and not _is_defined(user, facts)
    counts = (count for starts, count in _SIZES.items() if name.startswith(starts))
    return name in _FACTORIES or user.args.index(node) < next(counts, 0)


def _expects_type_error(node: ast.expr, facts: Facts) -> bool:
    statement = facts.module.statement(node)
    attempt = facts.parent(statement)
    handlers = (
        attempt.handlers if isinstance(attempt, ast.Try) and statement in attempt.body else []
    )
    return any(each.type and "TypeError" in ast.unparse(each.type) for each in handlers)


def _slices_itself(owner: ast.expr, facts: Facts) -> bool:
    """The project's own `__getitem__` may take a time or a position between two items."""
    if not facts.project.mentioning("__getitem__"):
        return False
    found = facts.value(owner, follow_callers=can_search_callers(facts)).possibilities
    classes = (each.made_at for each in found if each.kind == "instance" and each.made_at)
    return any(facts.classes.member(each, "__getitem__") for each in classes)


def _is_optional(use: ast.expr, value: ast.expr, facts: Facts) -> bool:
    """The code may work, and want the fraction, as long as that branch is not taken."""
    around = set(facts.ancestors(value))
    branches = (up for up in facts.ancestors(use) if isinstance(up, ast.If | ast.IfExp | ast.Try))
    return any(branch not in around for branch in branches)


def _runs_with(use: ast.expr, value: ast.expr, facts: Facts) -> bool:
    inner = function_around(facts.site(use))
    if inner is None or inner in facts.ancestors(value) or inner.name == "forward":
        return True
    return inner.name.startswith("__") or bool(facts.project.holding(f".{inner.name}("))


def _is_defined(call: ast.Call, facts: Facts) -> bool:
    """A 3D plot has a `view` that takes angles."""
    is_torch = method(call) == "reshape" or b"torch" in facts.module.words
    return not is_torch or bool(facts.project.holding(f"def {method(call)}("))
