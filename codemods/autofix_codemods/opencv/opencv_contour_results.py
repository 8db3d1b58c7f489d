"""`cv2.findContours` gives two results, and the contours are a tuple.

OpenCV 3 gave the image first, so `[1]` were the contours, and is the hierarchy now.

Example:
    - _, contours, _ = cv2.findContours(mask, mode, method)
    + contours, _ = cv2.findContours(mask, mode, method)

Safety:
    Safe. The new code runs on OpenCV 3 too if the target has it. `[1]` is changed where its value
    is used as contours. A function that has a call for each release is left alone.

Source:
    https://docs.opencv.org/4.x/d3/dc0/group__imgproc__shape.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    Template,
    call_on,
    call_with,
    insert_after,
    last_name,
    literal,
    method,
    replace,
    rule,
    running_scope,
)

TWO = "`findContours` gives two results since OpenCV 4.0"
TUPLE = "the contours are a tuple since OpenCV 4.5, and this code changes them as a list"
TAKE_CONTOURS = """contourArea boundingRect minAreaRect arcLength approxPolyDP convexHull moments
    drawContours fillPoly minEnclosingCircle fitEllipse polylines""".split()
CHANGE_A_LIST = ("sort", "append", "extend", "pop", "remove", "reverse", "insert")


@rule(
    "opencv-contour-results",
    group="opencv",
    on=ast.Call,
    triggers=["findContours"],
    breaks_in="opencv-python 4.0",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.callee(call) != "cv2.findContours" or _has_newer_twin(call, facts):
        return
    match facts.parent(call):
        case ast.Assign([ast.Tuple([image, contours, tree]) as targets]):
            yield _unpacked(call, targets, image, Code("$a, $b", a=contours, b=tree), facts)
            return
        case ast.Subscript(_, index) as item if literal(index) in (1, 2):
            if literal(index) == 2 or _are_contours(list(facts.readers(item)), facts):
                edit = replace(index, "-1" if literal(index) == 2 else "-2")
                yield Finding(
                    item,
                    TWO,
                    fix=Fix("an index from the end picks the same result in every release", [edit]),
                )
    statement = facts.module.statement(call)
    match statement:
        case ast.Assign([ast.Tuple([*_, ast.Name() as name, _]) | (ast.Name() as name)], value):
            reads = facts.defuse.reads_of(facts.site(name))
            is_result = value is call or (isinstance(value, ast.Subscript) and value.value is call)
            if is_result and any(method(call_on(read)) in CHANGE_A_LIST for read in reads):
                new = Code(f"{name.id} = $list", list=Template("list($x)").code(x=name.id))
                fix = Fix("the contours become a list again", [insert_after(statement, new)])
                yield Finding(name, TUPLE, fix=fix, breaks_in="opencv-python 4.5")


def _unpacked(
    call: ast.Call, targets: ast.Tuple, image: ast.expr, rest: Code, facts: Facts
) -> Finding:
    if isinstance(image, ast.Name) and not facts.defuse.reads_of(facts.site(image)).items:
        edits = [replace(targets, rest)]
        if not facts.target_at(call).always_has("opencv-python 4.0"):
            edits.append(replace(call, Code("$call[-2:]", call=call)))
    elif call.args and isinstance(call.args[0], ast.Name):
        edits = [replace(call, Code("($image, *$call[-2:])", image=call.args[0], call=call))]
    else:
        return Finding(call, TWO, advice="The first result was the image that is passed.")
    return Finding(call, TWO, fix=Fix("the dropped first result was only the input image", edits))


def _has_newer_twin(call: ast.Call, facts: Facts) -> bool:
    """Whether the call is in one branch of a statement, and another branch makes it too."""
    choice = next((up for up in facts.ancestors(call) if isinstance(up, ast.If | ast.Try)), None)
    others = facts.occurrences("findContours", choice or running_scope(facts.site(call)))
    forms = {_form(facts.parent(each), facts) for each in others} if choice else set()
    return {"old", "new"} <= forms


def _form(call: ast.AST | None, facts: Facts) -> str:
    match call and facts.parent(call):
        case ast.Assign([ast.Tuple(targets)]):
            return "old" if len(targets) == 3 else "new"
        case ast.Subscript(_, index):
            return "new" if literal(index) == 0 else "old"
    return ""


def _are_contours(reads: list[Site], facts: Facts) -> bool:
    """Whether the value, or an item of it, goes to a function that takes contours."""
    for read in reads:
        later, call = list[Site](), call_with(read)
        named = [call.func, *(each.value for each in call.keywords)] if call else []
        if any(last_name(each) in TAKE_CONTOURS for each in named):
            return True
        match read.module.parent(read.node):
            case ast.For(target) | ast.comprehension(target):
                later += facts.defuse.reads_of(read.at(target))
            case ast.Subscript(whole) as item if whole is read.node:
                later += facts.readers(read.at(item))
        reads += [each for each in later if each not in reads]
    return False
