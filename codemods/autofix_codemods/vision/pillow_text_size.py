"""Pillow 10 dropped `font.getsize` and `draw.textsize`.

Their successors give four coordinates, not a size. The fix adds a small function that works the old
size out from them: the box's width, and its bottom edge for the height.

Example:
    - width, height = font.getsize(label)
    + width, height = _getsize(font, label)

Safety:
    Safe. A call with a stroke, a direction or font features is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Call,
    Code,
    Definition,
    Facts,
    Finding,
    bind,
    method,
    replace,
    rule,
    safe,
)
from autofix_codemods._written import is_probed, project_defines

GETSIZE = Definition(
    "_getsize",
    '''def _getsize(font, text):
    """The width and height of one line, as Pillow's `getsize` gave them."""
    left, _, right, bottom = font.getbbox(text)
    return right - left, bottom''',
)
TEXTSIZE = Definition(
    "_textsize",
    '''def _textsize(font, text, spacing=4):
    """The width and height of some lines, as Pillow's `textsize` gave them."""
    boxes = [font.getbbox(line) for line in text.split("\\n")]
    width = max(right - left for left, _, right, _ in boxes)
    if len(boxes) == 1:
        return width, boxes[0][3]
    return width, len(boxes) * (font.getbbox("A")[3] + spacing) - spacing''',
)
SIGNATURES = {"getsize": "font, text", "textsize": "draw, text, font=, spacing="}
NAMES = (*SIGNATURES, "getsize_multiline", "multiline_textsize", "getoffset")


@rule("pillow-text-size", group="vision", on=ast.Call, triggers=NAMES, breaks_in="pillow 10.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if (
        name not in NAMES
        or not isinstance(call.func, ast.Attribute)
        or facts.library_name(call.func)
    ):
        return
    successor = "textbbox" if "textsize" in name else "getbbox"
    if not _is_pillows(call.func.value, name, facts) or is_probed(call, successor, facts):
        return
    message = f"the method `{name}` was removed in Pillow 10.0"
    given = bind(call, SIGNATURES[name], method=True) if name in SIGNATURES else None
    # A `**` may hold options, such as `stroke_width`, that the added functions lack.
    if given is None or given.hidden or any(each.arg is None for each in call.keywords):
        yield Finding(
            call, message, advice=f"Work the size out from the box that `{successor}` gives."
        )
        return
    if name == "getsize":
        new = Call(call, GETSIZE, [given["font"], given["text"]])
    else:
        font = Code("$draw.getfont()", draw=given["draw"])
        if "font" in given:
            is_set = not facts.value(given["font"], follow_callers=False).kinds & {
                None,
                "none",
            } or _made_by_pillow(given["font"], facts)
            font = Code("$own" if is_set else "$own or $default", own=given["font"], default=font)
        new = Call(
            call,
            TEXTSIZE,
            [font, given["text"], *([given["spacing"]] if "spacing" in given else [])],
        )
    yield Finding(
        call, message, fix=safe("it gives the old size", replace(call, new), needs="pillow 9.2")
    )


def _made_by_pillow(node: ast.expr, facts: Facts) -> bool:
    shown = facts.value(node, follow_callers=False)
    makers = [each.made_by or "" for each in shown.possibilities]
    return bool(makers) and all(maker.startswith("PIL.") for maker in makers)


def _is_pillows(owner: ast.expr, name: str, facts: Facts) -> bool:
    is_likely = (
        "textsize" in name
        or "font" in facts.text(owner).lower()
        or b"ImageFont" in facts.module.words
    )
    is_own = project_defines(name, facts) or project_defines("getbbox", facts)
    return (is_likely and not is_own and bool(facts.project.holding("PIL"))) or _made_by_pillow(
        owner, facts
    )
