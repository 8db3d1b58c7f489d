"""The private methods of the convolution layers take more arguments.

`conv2d_forward` became `_conv_forward`, which later gained the bias. `_output_padding` needs the
number of spatial axes, and `_ConvNd.__init__` the padding mode.

Example:
    - return self.conv2d_forward(x, self.weight * self.mask)
    + return self._conv_forward(x, self.weight * self.mask, self.bias)

Safety:
    Safe: each new argument is what the old method used by itself. The methods stay private, and
    may change again.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Found,
    Library,
    bind,
    called,
    can_repeat,
    candidate_calls,
    change_call,
    is_super,
    known,
    last_name,
    library_call,
    provider,
    rule,
)

FORWARDS = ("conv2d_forward", "_conv_forward")
METHODS = (*FORWARDS, "_output_padding")
WORDS = (*METHODS, "_ConvNd")
PADDING = "input, output_size, stride, padding, kernel_size, dilation="
CONSTRUCTOR = (
    "in_channels, out_channels, kernel_size, stride, padding, dilation, transposed, "
    "output_padding, groups, bias"
)


@rule("conv-private-methods", group="torch", on=ast.Module, triggers=WORDS, breaks_in="torch 1.1")
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for site in candidate_calls(["_ConvNd"], [], facts):
        use = library_call(site, "torch.nn.modules.conv._ConvNd".__eq__, facts)
        given = use and use.bind(CONSTRUCTOR)
        if use and given and all(each.arg for each in use.keywords) and not given.hidden:
            edit = change_call(use.call, add={"padding_mode": '"zeros"'})
            fix, when = (
                Fix("the old layer always padded with zeros", [edit], needs="torch 1.1"),
                {"this call goes to `_ConvNd`": use.is_reached},
            )
            yield Finding(site, "`_ConvNd.__init__` needs `padding_mode`", fix=fix, when=when)
    for node in (node for word in METHODS for node in facts.occurrences(word)):
        if isinstance(node, ast.Attribute) and (call := called(node, facts)):
            yield from _check_method(call, node, facts)


def _check_method(call: ast.Call, method: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    is_forward = method.attr in FORWARDS
    given = bind(call, "input, weight" if is_forward else PADDING)
    needs = "torch 1.8" if is_forward else "torch 1.12"
    if not given or given.hidden:
        return
    if not facts.target_at(call).reaches("torch 1.5" if method.attr == FORWARDS[0] else needs):
        return
    layer = Code("self") if is_super(method.value) else method.value
    if is_forward:
        callee = Code("$layer._conv_forward", layer=method.value)
        bias = Code("$layer.bias", layer=layer)
        by_keyword = bool(given.keywords)
        edit = change_call(
            call,
            callee=callee,
            add={"bias": bias} if by_keyword else {},
            append=[bias][by_keyword:],
        )
    else:
        last = given.get("dilation")
        if last and "dilation" not in given.keywords:
            # Today's sixth argument is the number of axes.
            if last_name(facts.origin(last)) != "dilation":
                return
            edit = change_call(
                call, remove=[last], add={"num_spatial_dims": _axes(layer), "dilation": last}
            )
        else:
            edit = change_call(call, add={"num_spatial_dims": _axes(layer)})
    is_repeatable = isinstance(layer, Code) or can_repeat(layer, facts)
    fix = Fix("the layer's own setting is passed", [edit], needs=needs) if is_repeatable else None
    advice = "" if fix else "Give the layer a name, and run autofix again."
    message = f"the signature of the private `{method.attr}` changed"
    when = {"the method is that of torch's layer": _is_torchs(method, facts)}
    yield Finding(call, message, fix=fix, advice=advice, when=when)


def _axes(layer: ast.expr | Code) -> Code:
    return Code("len($layer.kernel_size)", layer=layer)


def _is_torchs(method: ast.Attribute, facts: Facts) -> Answer:
    site, classes, inherited = facts.site(method), facts.classes, is_super(method.value)
    around = classes.around(site)
    if not around or not (inherited or last_name(method.value) == "self"):
        return NO if facts.library_name(method) else ~facts.references.defines(method.attr, site)
    found = provider(around, method.attr, facts, skip=inherited)
    if not (isinstance(found, Library) and found.name.startswith("torch.nn.")):
        return NO
    heirs = Found() if inherited else classes.subclasses(around)
    is_kept = heirs.all(lambda heir: known(not classes.member(heir, method.attr)))
    return known("Conv" in found.name) & is_kept
