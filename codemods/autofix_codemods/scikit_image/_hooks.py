"""The changes of scikit-image that depend on an image's dtype or rank."""

from dataclasses import replace as changed

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    change_call,
    is_pure,
    last_name,
    literal,
    omits,
    replace,
)

SSIM = "X|im1, Y|im2, win_size=, gradient=, data_range=, **rest"
NO_RANGE = "`structural_similarity` needs `data_range` for floats, which it took to span -1..1"


def channel_axis(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """`multichannel` was a flag, and `channel_axis` is an axis or None."""
    if (flag := use.keyword("multichannel")) is None:
        return finding
    if use.keyword("channel_axis"):
        edit = change_call(use.call, remove=[flag])
    else:
        axis = "-1" if literal(flag) else "None"
        new = Code("-1 if $flag else None", flag=flag) if literal(flag) is ... else axis
        edit = change_call(use.call, rename={"multichannel": "channel_axis"}, values={flag: new})
    fix = Fix("the channels are the last axis", [edit], needs="scikit-image 0.19")
    return changed(finding, fix=fix, advice="")


def similarity(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The range of floats was taken to be 2. That of integers still follows from their dtype."""
    given = use.bind(SSIM)
    if not given or "X" not in given or finding.at != use.site:
        return None
    flag, image = use.keyword("multichannel"), given["X"]
    is_old = bool(flag) or last_name(use.call.func) == "compare_ssim"
    is_open = (
        omits(use, given, "data_range", facts).is_yes or given.literal("data_range", 0) is None
    )
    if not is_open or use.keyword("dynamic_range"):
        return None
    if (is_float := facts.value(image).is_floating).is_no:
        return None
    width: Operand = "2"
    requires = {"the images hold floats": is_float}
    if not is_float.is_yes and is_pure(image, facts).is_yes:
        width, requires = Code('2 if $image.dtype.kind == "f" else None', image=image), {}
    if "data_range" in given:
        edit = replace(given["data_range"], width)
    else:
        edit = change_call(use.call, add={"data_range": width})
    return changed(
        finding,
        message=NO_RANGE,
        fix=Fix(
            "the call now passes the range that scikit-image assumed",
            [edit],
            requires,
            either_way=not requires,
        ),
        advice="",
        when={**finding.when, "the images hold floats": is_float},
        changed_in=None if is_old or is_float.is_yes else finding.breaks_in,
    )


def mask_as_floats(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A Boolean image was converted to floats, and interpolated like any other."""
    image = use.positional[0] if use.positional else None
    if not image or not use.is_direct or "bool" not in facts.dtype_hints(image):
        return None
    if not facts.value(image).has_dtype("bool").is_yes:
        return None
    edit = replace(image, Code("$image.astype(float)", image=image))
    is_refused = literal(use.keyword("order")) not in (..., 0)
    fix = Fix("the mask is converted to floats, as scikit-image did", [edit])
    return changed(
        finding, fix=fix, advice="", changed_in=None if is_refused else finding.changed_in
    )


def already_grey(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """`rgb2gray` passed a grey image on, which is a fault only where the source shows one."""
    image = use.positional[0] if use.positional else None
    if not image or not use.is_direct or not facts.value(image).has_rank(2).is_yes:
        return None
    fix = Fix(
        "the image is grey already, and `rgb2gray` returned it unchanged",
        [replace(use.call, image)],
    )
    return changed(finding, fix=fix, advice="")


def guessed_channels(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The last of three axes was taken for colours. `gaussian` also wanted three of them."""
    image = use.positional[0] if use.positional else None
    if not image or not use.is_direct or facts.value(image).has_rank(3).is_no:
        return None
    test = "$image.shape[2:] == (3,)" if use.name.endswith(".gaussian") else "$image.ndim == 3"
    axis = Code(f"-1 if {test} else None", image=image)
    edit = change_call(use.call, add={"channel_axis": axis})
    requires = {"evaluating the image twice has no side effect": is_pure(image, facts)}
    fix = Fix(
        "the added test finds a colour axis as scikit-image did",
        [edit],
        requires,
        needs="scikit-image 0.19",
    )
    return changed(finding, fix=fix, advice="")


def connectivity(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Four neighbours are a connectivity of 1, and eight are the default."""
    given = use.bind("input, neighbors=, **rest")
    if not given or "neighbors" not in given or not use.is_direct:
        return finding if use.keyword("neighbors") else None
    count = given.literal("neighbors")
    if count not in (4, 8):
        # The second parameter is `background` now.
        return finding if "neighbors" in given.keywords else None
    added = {"connectivity": "1"} if count == 4 else {}
    edit = change_call(use.call, remove=[given["neighbors"]], add=added)
    return changed(
        finding, fix=Fix("the new `connectivity` joins the same pixels", [edit]), advice=""
    )
