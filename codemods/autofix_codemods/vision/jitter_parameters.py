"""`ColorJitter.get_params` gives numbers, and no longer a transform.

Code uses it to give several images the same jitter. A new `ColorJitter` in its place would draw
again for each image.

Example:
    - jitter = ColorJitter.get_params(brightness, contrast, saturation, hue)
    + jitter = jitter_transform(ColorJitter.get_params(brightness, contrast, saturation, hue))

Safety:
    Safe where the result is called. The factors have the same distribution, but torch now draws
    them, so a seed gives others than before.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Library,
    Note,
    Site,
    bind,
    call_with,
    change_call,
    definition_in,
    is_of_self,
    method,
    rule,
    signature_of,
)

RESTORED = Path(__file__).with_name("restored") / "jitter.py"
CLASSES = ("torchvision.transforms.ColorJitter", "torchvision.transforms.transforms.ColorJitter")


@rule(
    "jitter-parameters",
    group="vision",
    on=ast.Call,
    triggers=["get_params"],
    needs_word="ColorJitter",
    breaks_in="torchvision 0.9",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) != "get_params" or not isinstance(call.func, ast.Attribute):
        return
    if not _is_jitter(facts.site(call.func.value), facts):
        return
    if use := next(_calls(facts.site(call), facts), None):
        helper = definition_in(RESTORED, "jitter_transform")
        edit = change_call(call, around=Code("$helper($call)", helper=helper))
        fix = Fix(
            "the added function draws the factors once and applies them, as the old transform did",
            [edit],
            needs="torchvision 0.9",
        )
        message = "`ColorJitter.get_params` no longer gives a transform"
        yield Finding(call, message, [Note(use, "its result is called here")], fix)


def _is_jitter(owner: Site, facts: Facts) -> bool:
    if facts.library_name(owner.node) in CLASSES:
        return True
    classes = [each.cls for each in facts.instances.of(owner)]
    return bool(classes) and all(
        not set(facts.classes.library_bases(cls)).isdisjoint(CLASSES)
        and (isinstance(cls, Library) or not facts.classes.member(cls, "get_params"))
        for cls in classes
    )


def _calls(value: Site, facts: Facts, depth: int = 0) -> Iterator[Site]:
    """Where a value is called, also in the functions that it is passed to."""
    is_parameter = isinstance(value.node, ast.arg)
    for read in facts.defuse.reads_of(value) if is_parameter else facts.readers(value):
        outer = read.module.parent(read.node)
        if isinstance(outer, ast.Call) and outer.func is read.node:
            yield read
        elif depth < 2 and (call := call_with(read)) and (found := _parameter(read, call, facts)):
            yield from _calls(found, facts, depth + 1)


def _parameter(argument: Site, call: ast.Call, facts: Facts) -> Site | None:
    function = facts.names.resolve(argument.module, call.func)
    is_method = isinstance(call.func, ast.Attribute) and is_of_self(call.func)
    if is_method and (cls := facts.classes.around(argument)):
        function = facts.classes.member(cls, method(call))
    if not (isinstance(function, Site) and isinstance(node := function.node, ast.FunctionDef)):
        return None
    given = dict(bind(call, signature_of(node), method=is_method) or {})
    taking = (each for each in node.args.args if given.get(each.arg) is argument.node)
    return next(map(function.at, taking), None)
