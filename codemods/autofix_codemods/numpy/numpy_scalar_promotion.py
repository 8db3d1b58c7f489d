"""A NumPy scalar now widens a float32 array to float64; it used to take the array's dtype.

Nothing fails there, but a torch layer that gets the result does. A Python float keeps the dtype.

Example:
    - scaled = features.astype(np.float32) / np.sqrt(2)
    + scaled = features.astype(np.float32) / float(np.sqrt(2))

Safety:
    Safe where the result becomes a tensor without a cast, and the file names no float64 tensor.
    Elsewhere, code for NumPy 2 may want float64.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, method, replace, rule, safe, unsafe
from autofix_codemods._written import text_around, written
from autofix_codemods.numpy._tensors import CASTS, becomes_tensor, lines_making_tensors

FUNCTIONS = ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh", "power", "float64")
NARROW = ("float32", "float16")
NARROW_DTYPE = re.compile(r"""float(?:32|16)(?:(?<=\bnp\.float..)|(?<=numpy\.float..)|["'])""")
DOUBLES = re.compile(r"\.double\(\)|torch\.(?:float64|double|DoubleTensor)")
OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow


@rule(
    "numpy-scalar-promotion",
    group="numpy",
    on=ast.Module,
    triggers=NARROW,
    breaks_in="numpy 2.0",
    needs_word="numpy",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    if not NARROW_DTYPE.search(module.source.text):
        return
    lines = module.lines_holding(
        f"{np}.{name}("
        for np in ("np", "numpy")
        for name in FUNCTIONS
        if name.encode() in module.words
    )
    names = [
        target.id
        for node in module.nodes_on(lines)
        if isinstance(node, ast.Assign) and _is_scalar(node.value, facts)
        for target in node.targets
        if isinstance(target, ast.Name)
    ]
    for node in module.nodes_on(
        sorted({*lines, *(n for name in names for n in module.lines_naming(name))})
    ):
        if (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, OPERATORS)
            and not _is_cast(node, facts)
        ):
            for array, scalar in ((node.left, node.right), (node.right, node.left)):
                if (
                    _is_scalar(scalar, facts)
                    and _is_narrow_array(array, facts)
                    and _is_scalar(scalar, facts, traced=True)
                ):
                    yield _finding(node, scalar, facts)


def _finding(operation: ast.BinOp, scalar: ast.expr, facts: Facts) -> Finding:
    edit = replace(scalar, Code("$float($scalar)", float=Symbol("builtins.float"), scalar=scalar))
    message = f"`{facts.text(scalar)}` is a NumPy scalar, so the result is now float64"
    if not DOUBLES.search(facts.module.source.text) and becomes_tensor(operation, facts):
        return Finding(operation, message, fix=safe("the array keeps its dtype, as it did", edit))
    fix = unsafe("the code was written for NumPy 1", edit)
    return Finding(operation, message, fix=fix, severity="warning")


def _is_scalar(node: ast.expr, facts: Facts, traced: bool = False, depth: int = 0) -> bool:
    """A float64 that NumPy computed from Python numbers. Untraced, any value may be a number."""
    node = written(node, facts)
    if isinstance(node, ast.BinOp) and depth < 6:
        sides = [_is_scalar(side, facts, traced, depth + 1) for side in (node.left, node.right)]
        other = node.right if sides[0] else node.left
        return all(sides) or (any(sides) and (not traced or _is_number(other, facts)))
    if not isinstance(node, ast.Call) or method(node) not in FUNCTIONS or not node.args:
        return False
    are_numbers = not traced or all(_is_number(each, facts) for each in node.args)
    return are_numbers and facts.callee(node).startswith("numpy.")


def _is_number(node: ast.expr, facts: Facts) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_number(node.left, facts) and _is_number(node.right, facts)
    is_pi = facts.library_name(node) in ("numpy.pi", "math.pi")
    return is_pi or facts.value(node).is_always("number")


def _is_narrow_array(node: ast.expr, facts: Facts) -> bool:
    """Tracing is dear, so it needs a sign: the dtype nearby, or tensors made in the file."""
    is_near = bool(NARROW_DTYPE.search(text_around(node, facts)))
    follow = not is_near and bool(lines_making_tensors(facts))
    if isinstance(node, ast.Constant) or not (is_near or follow):
        return False
    shown = facts.value(node, follow_callers=follow)
    return shown.is_always("array") and shown.dtypes <= set(NARROW)


def _is_cast(node: ast.expr, facts: Facts) -> bool:
    """Whether the same statement gives the result a dtype of its own."""
    text = facts.module.source.segment(facts.module.statement(node))
    after = text.partition(facts.module.source.segment(node))[2]
    return any(cast in after for cast in CASTS) or "Tensor(" in text
