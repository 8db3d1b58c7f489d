"""Arrays have lost the methods `tostring`, `ptp`, `itemset` and `newbyteorder`.

One integer in `itemset` counts in flat order, so it goes through `.flat`. Masked arrays, matrices,
dtypes and the project's own classes keep theirs. `tostring` is mended on `array.array` too.

Example:
    - depth.itemset(1, depth.ptp())
    + depth.flat[1] = np.ptp(depth)

Safety:
    Safe where the object is an array, or no other class in sight has such a method. `ptp` gets a
    warning where the object may be a masked array.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import (
    Call,
    Code,
    Definition,
    Edit,
    Facts,
    Finding,
    Symbol,
    change_call,
    method,
    replace,
    replace_statement,
    rule,
    safe,
    unsafe,
)
from autofix_codemods._written import is_probed, project_defines
from autofix_codemods.numpy._array_likes import KEEP_THEIRS, derives_from_another_class

GONE = {"tostring": "numpy 2.3", **dict.fromkeys(("ptp", "itemset", "newbyteorder"), "numpy 2.0")}
MASKED = re.compile(rb"\b(?:np|numpy)\.ma\b|from numpy import .*\bma\b")
ITEMSET = Definition(
    "_itemset",
    '''def _itemset(array, index, value):
    """Sets one element: a tuple gives each axis, and an integer counts in flat order."""
    (array if isinstance(index, tuple) else array.flat)[index] = value''',
)


@rule("numpy-removed-method", group="numpy", on=ast.Call, triggers=GONE)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if (
        name not in GONE
        or not isinstance(call.func, ast.Attribute)
        or facts.library_name(call.func)
    ):
        return
    array = call.func.value
    if (name == "tostring" and not _takes_an_order(call)) or is_probed(call, "tobytes", facts):
        return
    has_namesake = project_defines(name, facts)
    shown = facts.value(array, follow_callers=has_namesake)
    if "dtype" in facts.text(array).rpartition(".")[2] or shown.kinds & {"instance", "dtype"}:
        return
    if any((each.made_by or "").startswith(KEEP_THEIRS) for each in shown.possibilities):
        return
    if derives_from_another_class(array, name, facts):
        return
    is_array = shown.is_always("array")
    if has_namesake and not is_array:
        return
    message = f"arrays no longer have the method `{name}`"
    if (edit := _edit(call, array, facts)) is None:
        yield Finding(call, message, advice="Assign to the element.", breaks_in=GONE[name])
    elif (is_array and name != "ptp") or _has_no_rival(name, is_array, facts):
        yield Finding(call, message, fix=safe("it does the same", edit), breaks_in=GONE[name])
    else:
        fix = unsafe(f"`{facts.text(array)}` is an array", edit)
        yield Finding(call, message, fix=fix, severity="warning", breaks_in=GONE[name])


def _takes_an_order(call: ast.Call) -> bool:
    """ElementTree's `tostring` takes an element."""
    is_literal = all(getattr(each, "value", "") in ("C", "F", "A") for each in call.args)
    return is_literal and all(keyword.arg == "order" for keyword in call.keywords)


def _has_no_rival(name: str, is_array: bool, facts: Facts) -> bool:
    """Whether the file shows no sign of another class that still has the method."""
    words = facts.module.words
    if name == "tostring":
        return b"svgwrite" not in words and not words.isdisjoint(
            [b"numpy", b"np", b"cv2", b"array"]
        )
    if name == "ptp" and not is_array:
        project = facts.project
        if any(MASKED.search(project.read(path)) for path in project.mentioning("ma")):
            return False
    return name == "itemset" or (name == "ptp" and words.isdisjoint([b"ma", b"masked_array"]))


def _edit(call: ast.Call, array: ast.expr, facts: Facts) -> Edit | None:
    name, keywords = method(call), {k.arg or "": k.value for k in call.keywords}
    if name == "tostring":
        return change_call(call, callee=Code("$array.tobytes", array=array))
    if "" in keywords or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    if name == "ptp":
        return replace(call, Call(call, Symbol("numpy.ptp"), [array, *call.args], keywords))
    if name == "newbyteorder":
        if any(isinstance(part, ast.Call) for part in ast.walk(array)):
            # The array is computed once, as before.
            swap = Call(call, "a.dtype.newbyteorder", call.args, keywords)
            return replace(call, Code("(lambda a: a.view($swap))($array)", swap=swap, array=array))
        swap = Call(call, Code("$array.dtype.newbyteorder", array=array), call.args, keywords)
        return replace(call, Code("$array.view($swap)", array=array, swap=swap))
    return _assignment(call, array, facts)


def _assignment(call: ast.Call, array: ast.expr, facts: Facts) -> Edit | None:
    statement = facts.parent(call)
    if not call.args or not isinstance(statement, ast.Expr):
        return None
    *index, value = call.args
    if len(index) == 1 and isinstance(index[0], ast.Tuple):
        index, target = index[0].elts, "$array"
    elif len(index) == 1 and not facts.value(index[0], follow_callers=False).is_always("number"):
        return replace(call, Call(call, ITEMSET, [array, *call.args]))
    else:
        target = "$array" if len(index) > 1 else "$array.flat"
    holes = {f"i{axis}": part for axis, part in enumerate(index)}
    template = f"{target}[{', '.join('$' + hole for hole in holes) or 0}] = $value"
    return replace_statement(statement, Code(template, array=array, value=value, **holes))
