"""Before torchvision 0.8, one integer as `fillcolor` was a packed colour. Now each band gets it."""

import ast
from collections.abc import Callable

from autofix.codemod import Code, Edit, Facts, Fix, Site, bind, can_repeat, definition_in, proven
from autofix_codemods.vision._names import OLD_TRANSFORMS

FROM_ARRAY = "PIL.Image.fromarray"
CLAIM = "the image has one band, or the code was written for torchvision 0.9 or later"


def with_old_fill(
    fix: Fix, edit: Callable[..., Edit], call: ast.Call, colour: ast.expr, facts: Facts
) -> Fix:
    """`fix` only renames the keywords, and `edit` does that with more of `change_call`."""
    is_same = facts.value(colour).all(
        lambda each: proven(each.constant == 0 or each.kind in ("none", "tuple"))
    )
    # In 0.8 a tensor was filled with zeros, whatever the colour.
    if is_same.is_yes or _has_one_band(call, facts) or facts.predates("torchvision 0.9").is_no:
        return fix
    if facts.predates("torchvision 0.8").is_yes:
        name, reason = facts.callee(call).rpartition(".")[2], "one integer is still a packed colour"
        if name == "RandomAffine":
            transform = definition_in(OLD_TRANSFORMS, "_PackedFillAffine")
            return Fix(reason, [edit(callee=transform)], needs=fix.needs)
        given = bind(call, "img, *args, **kwargs")
        if name == "affine" and given and "img" in given and can_repeat(given["img"], facts):
            unpacked = definition_in(OLD_TRANSFORMS, "_unpacked")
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
