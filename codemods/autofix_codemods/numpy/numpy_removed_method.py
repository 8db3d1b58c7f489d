"""Arrays have lost the methods `tostring`, `ptp`, `itemset` and `newbyteorder`.

One integer in `itemset` counts in flat order, so it goes through `.flat`. Masked arrays, matrices,
dtypes and the project's own classes keep theirs. `tostring` is mended on `array.array` too.

Example:
    - depth.itemset(1, depth.ptp())
    + depth.flat[1] = np.ptp(depth)

Safety:
    Safe where the object is an array, or no other class in sight has such a method. `ptp` gets a
    warning where the object may be a masked array.

Source:
    https://numpy.org/doc/stable/release/2.0.0-notes.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Call,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Symbol,
    change_call,
    last_name,
    literal,
    method,
    proven,
    replace,
    replace_statement,
    restored_definition,
    rule,
)

GONE = {"tostring": "numpy 2.3", **dict.fromkeys(("ptp", "itemset", "newbyteorder"), "numpy 2.0")}
KEPT_BY = {
    "ptp": ("numpy.ma.", "numpy.matrix", "numpy.asmatrix"),
    "newbyteorder": ("numpy.dtype",),
    "tostring": ("svgwrite.", "array.zeros", "jarray."),  # The last two are Jython's.
}
"""How the names begin of the library calls whose results still have the method."""


@rule("numpy-removed-method", group="numpy", on=ast.Call, triggers=GONE)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if name not in GONE or not isinstance(call.func, ast.Attribute) or facts.callee(call):
        return
    array = call.func.value
    if (name == "tostring" and not _takes_an_order(call)) or _is_fallback(call, facts):
        return
    if (is_array := _is_array(array, name, facts)).is_no:
        return
    edit = _edit(call, array, facts)
    yield Finding(
        call,
        f"arrays no longer have the method `{name}`",
        fix=Fix("the new code does what the method did", [edit]) if edit else None,
        advice="" if edit else "Assign to the element.",
        breaks_in=GONE[name],
        when={f"`{facts.text(array)}` is an array": is_array},
    )


def _takes_an_order(call: ast.Call) -> bool:
    """ElementTree's `tostring` takes an element."""
    is_literal = all(literal(each) in ("C", "F", "A") for each in call.args)
    return is_literal and all(keyword.arg == "order" for keyword in call.keywords)


def _is_fallback(call: ast.Call, facts: Facts) -> bool:
    """Whether the code first asks for the method or for `tobytes`, or tries both."""
    tries = (up for up in facts.ancestors(call) if isinstance(up, ast.Try))
    is_tried = method(call) == "tostring" and any(facts.occurrences("tobytes", up) for up in tries)
    return is_tried or facts.is_guarded(call, names=[method(call), "tobytes"]).is_yes


def _is_array(node: ast.expr, name: str, facts: Facts) -> Answer:
    """Gives no where the source suggests another class that has the method."""
    shown = facts.value(node).present
    if not (is_array := shown.is_a("array")).is_unknown:
        return is_array
    makers = (each.made_by or "" for each in facts.sources(node))
    if any(maker.startswith(KEPT_BY.get(name, ())) for maker in makers):
        return NO
    if shown.kinds & {"instance", "dtype"} or "dtype" in last_name(node):
        return NO
    if not (is_own := facts.references.defines(name, facts.site(node))).is_no:
        return UNKNOWN if shown.kinds == {"array"} or is_own.is_unknown else NO
    # Only arrays have such a method, unless the project uses one of the classes that kept it.
    if name == "ptp":
        return proven(not facts.references.is_named("ma", "masked_array"))
    if name == "tostring":
        has_arrays = any(map(facts.occurrences, ("numpy", "np", "cv2", "array")))
        return proven(has_arrays and not facts.references.is_named("svgwrite"))
    return proven(name == "itemset")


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
    elif len(index) == 1 and not facts.value(index[0]).is_a("number").is_yes:
        itemset = restored_definition(__file__, "arrays._itemset")
        return replace(call, Call(call, itemset, [array, *call.args]))
    else:
        target = "$array" if len(index) > 1 else "$array.flat"
    holes = {f"i{axis}": part for axis, part in enumerate(index)}
    template = f"{target}[{', '.join('$' + hole for hole in holes) or 0}] = $value"
    return replace_statement(statement, Code(template, array=array, value=value, **holes))
