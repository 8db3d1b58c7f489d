"""The changes of Matplotlib that depend on the code around a call."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Template,
    call_on,
    literal,
    method,
    operation_on,
    proven,
    replace,
)

GIVE_FLOATS = ("numpy.ceil", "numpy.floor", "numpy.round", "numpy.sqrt", "math.sqrt")


def never_added(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Newer code adds the axes to the figure itself."""
    reads = facts.readers(use.site)
    return None if any(operation_on(r) in ("add_axes", "add_subplot") for r in reads) else finding


def new_axes(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """`gca` made axes only for a figure that had none of that kind."""
    if not isinstance(old := use.call.func, ast.Attribute):
        return finding
    made = facts.instances.sources(facts.site(old.value))
    is_new = all(
        facts.about(each).callee(each.node).endswith((".figure", ".Figure")) for each in made
    )
    calls = {call_on(read) for each in made for read in facts.readers(each)} - {use.call}
    is_first = is_new and not any(method(call) in ("gca", "add_subplot") for call in calls)
    edit = replace(old, Code("$figure.add_subplot", figure=old.value))
    requires = {"the figure has no such axes yet": proven(is_first)}
    fix = Fix("`add_subplot` makes the same axes", [edit], requires, needs="matplotlib 3.1")
    return changed(finding, fix=fix, advice="" if is_first else finding.advice)


def plain_axis(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding:
    edit = replace(node, Code(f"$axes.{node.attr.removeprefix('w_')}", axes=node.value))
    return changed(finding, fix=Fix("the name without `w_` refers to the same axis", [edit]))


def seaborn_style(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    edits = []
    for style in use.positional[:1]:
        for node in style.elts if isinstance(style, ast.List | ast.Tuple) else [style]:
            first, *rest = str(literal(node)).split("-")
            if first == "seaborn" and "v0_8" not in rest:
                edits.append(replace(node, '"{}"'.format("-".join([first, "v0_8", *rest]))))
    fix = Fix("only the style's name changed", edits, needs="matplotlib 3.6")
    return changed(finding, fix=fix) if edits else None


def whole_numbers(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The numbers were truncated. A true division, and NumPy's rounding, give floats."""

    def is_float(node: ast.expr) -> bool:
        if isinstance(origin := facts.origin(node), ast.BinOp):
            parts = [origin.left, origin.right]
            return isinstance(origin.op, ast.Div) or any(map(is_float, parts))
        return facts.callee(origin) in GIVE_FLOATS

    floats = [each for each in use.call.args if len(use.call.args) == 3 and is_float(each)]
    edits = [replace(each, Template("int($x)").code(x=each)) for each in floats]
    return (
        changed(finding, fix=Fix("Matplotlib cut the fraction off in the same way", edits))
        if edits
        else None
    )
