"""Before torchvision 0.8, one integer as `fillcolor` was a packed colour. Now each band gets it."""

import ast
import dataclasses
from functools import partial

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Site,
    can_repeat,
    change_call,
    literal,
    proven,
    restored_definition,
)

RENAMED = {"resample": "interpolation", "fillcolor": "fill"}
FROM_ARRAY = "PIL.Image.fromarray"
CLAIM = "the image has one band, or the code was written for torchvision 0.9 or later"


def geometry(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    if finding.at != use.site:
        is_plain = proven(not facts.references.is_named("fillcolor"))
        fix = finding.fix and finding.fix.given(CLAIM, is_plain)
        return dataclasses.replace(finding, fix=fix)
    given = {old: value for old in RENAMED if (value := use.keyword(old))}
    unset = [value for value in given.values() if literal(value) is None]
    has_both = any(use.keyword(RENAMED[old]) and given[old] not in unset for old in given)
    if not finding.fix and (has_both or not unset):
        return finding
    return dataclasses.replace(finding, fix=_with_old_fill(use, unset, facts), advice="")


def _with_old_fill(use: LibraryCall, unset: list[ast.expr], facts: Facts) -> Fix:
    """An old keyword that was None had no effect, so it goes."""
    edit = partial(change_call, use.call, rename=RENAMED, remove=unset)
    fix = Fix("only the keyword's name changed", [edit()], needs="torchvision 0.9")
    if not (colour := use.keyword("fillcolor")):
        return fix
    is_same = facts.value(colour).all(
        lambda each: proven(each.constant == 0 or each.kind in ("none", "tuple"))
    )
    # In 0.8 a tensor was filled with zeros, whatever the colour.
    if is_same.is_yes or _has_one_band(use.call, facts) or facts.predates("torchvision 0.9").is_no:
        return fix
    if facts.predates("torchvision 0.8").is_yes and use.is_direct:
        name, reason = (
            use.name.rpartition(".")[2],
            "a single integer still stands for a packed colour",
        )
        if name == "RandomAffine":
            transform = restored_definition(__file__, "old_transforms._PackedFillAffine")
            return Fix(reason, [edit(callee=transform)], needs=fix.needs)
        given = use.bind("img, *args, **kwargs")
        if name == "affine" and given and "img" in given and can_repeat(given["img"], facts):
            unpacked = restored_definition(__file__, "old_transforms._unpacked")
            new = Code("$f($colour, $image)", f=unpacked, colour=colour, image=given["img"])
            return Fix(reason, [edit(values={colour: new})], needs=fix.needs)
    return fix.given(CLAIM, is_same)


def _has_one_band(call: ast.Call, facts: Facts) -> bool:
    """Whether the image of `affine` is always converted to grey, or made of a matrix."""
    if not (facts.callee(call).endswith(".affine") and call.args):
        return False

    def is_grey(source: Site) -> bool:
        match source.node:
            case ast.Call(ast.Attribute(_, "convert"), [ast.Constant("L" | "P" | "1" | "I" | "F")]):
                return True
            case ast.Call(_, [array]) if facts.about(source).callee(source.node) == FROM_ARRAY:
                return facts.value(source.at(array)).has_rank(2).is_yes
        return False

    sources = facts.instances.sources(facts.site(call.args[0]))
    return bool(sources) and all(map(is_grey, sources))
