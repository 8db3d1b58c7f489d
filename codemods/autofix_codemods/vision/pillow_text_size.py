"""Pillow 10 dropped `font.getsize` and `draw.textsize`.

Their successors give four coordinates, not a size. The fix adds a small function that works the old
size out from them: the box's width, and its bottom edge for the height.

Example:
    - width, height = font.getsize(label)
    + width, height = _getsize(font, label)

Safety:
    Safe where the object is shown to be Pillow's. A call with a stroke, a direction or font
    features is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    YES,
    Answer,
    Call,
    Code,
    Facts,
    Finding,
    Fix,
    bind,
    last_name,
    method,
    proven,
    replace,
    restored_definition,
    rule,
)

SIGNATURES = {"getsize": "font, text", "textsize": "draw, text, font=, spacing="}
NAMES = (*SIGNATURES, "getsize_multiline", "multiline_textsize", "getoffset")


@rule("pillow-text-size", group="vision", on=ast.Call, triggers=NAMES, breaks_in="pillow 10.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if name not in NAMES or not isinstance(call.func, ast.Attribute) or facts.callee(call):
        return
    successor = "textbbox" if "textsize" in name else "getbbox"
    is_guarded = facts.is_guarded(call, errors=["AttributeError"], names=[name, successor])
    when = {
        "the object comes from Pillow": _is_pillows(call.func, facts),
        "no handler expects the error": ~is_guarded,
    }
    message = f"the method `{name}` was removed in Pillow 10.0"
    given = bind(call, SIGNATURES[name], method=True) if name in SIGNATURES else None
    # A `**` may hold options, such as `stroke_width`, that the added functions lack.
    if given is None or given.hidden or any(each.arg is None for each in call.keywords):
        advice = f"Work the size out from the box that `{successor}` gives."
        yield Finding(call, message, advice=advice, when=when)
        return
    if name == "getsize":
        size = restored_definition(__file__, "text._getsize")
        new = Call(call, size, [given["font"], given["text"]])
    else:
        font = Code("$draw.getfont()", draw=given["draw"])
        if "font" in given:
            is_set = _is_made_by_pillow(given["font"], facts).is_yes
            font = Code("$own" if is_set else "$own or $default", own=given["font"], default=font)
        spacing = [given["spacing"]] if "spacing" in given else []
        size = restored_definition(__file__, "text._textsize")
        new = Call(call, size, [font, given["text"], *spacing])
    fix = Fix(
        "the added function gives the size that the old method gave",
        [replace(call, new)],
        needs="pillow 9.2",
    )
    yield Finding(call, message, fix=fix, when=when)


def _is_made_by_pillow(node: ast.expr, facts: Facts) -> Answer:
    return facts.value(node).all(lambda each: proven((each.made_by or "").startswith("PIL.")))


def _is_pillows(callee: ast.Attribute, facts: Facts) -> Answer:
    if not facts.references.is_named("PIL"):
        return NO
    if (is_made := _is_made_by_pillow(callee.value, facts)).is_yes:
        return YES
    is_foreign = ~facts.references.defines(callee.attr, facts.site(callee))
    if "text" in callee.attr or "multiline" in callee.attr:
        return is_foreign
    # File systems and buffers also have `getsize` and `getoffset`.
    is_likely = "font" in last_name(callee.value).lower() or facts.occurrences("ImageFont")
    return is_foreign & is_made if is_likely else NO
