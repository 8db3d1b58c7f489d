"""OpenCV no longer converts the coordinates of a point.

Its drawing functions truncated `numpy.float32` values and tensors to integers, and
`getRotationMatrix2D` took NumPy's integers for floats.

Example:
    - cv2.circle(image, (joint[0], joint[1]), 3, red)
    + cv2.circle(image, (int(joint[0]), int(joint[1])), 3, red)

Safety:
    Safe, as a coordinate that is accepted today keeps its value.

Source:
    https://github.com/opencv/opencv/wiki/ChangeLog
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    Answer,
    Edit,
    Facts,
    Finding,
    Fix,
    Template,
    any_of,
    bind,
    literal,
    replace,
    rule,
)

POINTS = {
    **dict.fromkeys(["rectangle", "line", "arrowedLine"], "img, pt1, pt2"),
    "circle": "img, center",
    "ellipse": "img, center, axes",
    "drawMarker": "img, position",
    "putText": "img, text, org",
    "getRotationMatrix2D": "center",
}


@rule(
    "opencv-point-type",
    group="opencv",
    on=ast.Call,
    triggers=POINTS,
    breaks_in="opencv-python 4.5",
    needs_word="cv2",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = facts.callee(call).removeprefix("cv2.")
    if name not in POINTS or not (given := bind(call, f"{POINTS[name]}, *args, **kwargs")):
        return
    cast = "float" if name == "getRotationMatrix2D" else "int"
    edits, answers = list[Edit](), list[Answer]()
    for point in (given[each] for each in given if each not in ("img", "text")):
        match origin := facts.origin(point):
            case ast.Tuple([_, _] as parts):
                refused = {each: _is_refused(each, cast, facts) for each in parts}
            case ast.Call(_, [whole]) if facts.callee(origin) == "builtins.tuple":
                refused = {point: _is_refused(whole, cast, facts)}
            case _:
                continue
        wrong = [each for each, answer in refused.items() if not answer.is_no]
        answers += refused.values()
        if wrong and point is origin and isinstance(point, ast.Tuple):
            edits += [replace(each, Template(f"{cast}($x)").code(x=each)) for each in wrong]
        elif wrong:
            whole = point.args[0] if point is origin and isinstance(point, ast.Call) else point
            edits.append(replace(point, Template(f"tuple(map({cast}, $x))").code(x=whole)))
    if edits:
        message = f"`{name}` needs coordinates that are Python's `{cast}` since OpenCV 4.5"
        fix = Fix("OpenCV converted the coordinates in the same way", edits, either_way=True)
        yield Finding(
            call,
            message,
            fix=fix,
            when={"a coordinate has a type that OpenCV refuses": any_of(answers)},
        )


def _is_refused(node: ast.expr, cast: str, facts: Facts) -> Answer:
    """It is no where nothing suggests a refused type. Python's floats never were coordinates."""
    is_cast = facts.callee(facts.origin(node)) in (f"builtins.{cast}", "builtins.map")
    if is_cast or literal(node) is not ...:
        return NO
    value = facts.value(node)
    is_wrong_array = value.is_integral if cast == "float" else value.is_floating
    is_suggested = any(
        each.kind == "tensor"
        or (each.kind == "array" and each.dtype and each.is_floating == (cast == "int"))
        for each in value.possibilities
    )
    return value.is_a("tensor") | (value.is_a("array") & is_wrong_array) if is_suggested else NO
