"""Code that runs the layers of a library model one by one, as in `bert.encoder.layer[i](x)`."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from autofix.codemod import Facts, Site
from autofix_codemods.transformers._modeling import models

WORDS = ("layer", "h")
_DEEPEST = 5


def may_be_reached(facts: Facts) -> bool:
    return bool(facts.module.lines_holding([".encoder.layer", ".h[", ".h)", ".h:"]))


def layer_of_model(call: Site, facts: Facts) -> str:
    """The name of the class, if what is called is a member of a library model's list of layers."""
    if not isinstance(call.node, ast.Call):
        return ""
    match _container(call.at(call.node.func), facts):
        case Site(node=ast.Attribute(ast.Attribute(model, "encoder"), "layer")) as found:
            kind = "Layer"
        case Site(node=ast.Attribute(model, "h")) as found:
            kind = "Block"
        case _:
            return ""
    classes = [each.cls for each in models.instances_at(found.at(model), facts)]
    # A subclass may have put layers of its own there.
    names = {getattr(models.family_of(c, facts), "name", "") for c in classes}
    is_plain = len(names) == 1 and not any(isinstance(cls, Site) for cls in classes)
    return names.pop() + kind if is_plain and not _is_refilled(kind, facts) else ""


def _is_refilled(kind: str, facts: Facts) -> bool:
    """Whether the project may put other layers into such a list."""
    path = ".encoder.layer" if kind == "Layer" else ".h"
    texts = [path + end for end in (" =", "[", ".")] + [".encoder ="] * (kind == "Layer")
    for module in filter(None, map(facts.project.module, facts.project.holding(*texts))):
        for node in module.nodes_on(module.lines_holding(texts)):
            match node:
                case ast.Attribute(ast.Name("self"), ctx=ast.Store()):
                    continue
                case ast.Attribute(ctx=ast.Store()):
                    changed: ast.expr = node
                case ast.Subscript(value, ctx=ast.Store()) | ast.Attribute(
                    value, "append" | "insert" | "extend"
                ):
                    changed = value
                case _:
                    continue
            if ast.unparse(changed).endswith((path, ".encoder")):
                return True
    return False


def _container(site: Site, facts: Facts, depth: int = 0) -> Site | None:
    """The list that an expression is a member of, perhaps by way of a slice."""
    inner: Site | None = None
    match site.node:
        case ast.Attribute(ast.Attribute(attr="encoder"), "layer") | ast.Attribute(attr="h"):
            return site if depth else None
        case ast.Subscript(value) | ast.Call(ast.Name("enumerate" | "list"), [value, *_]):
            inner = site.at(value)
        case ast.Name() | ast.Attribute() if len(found := facts.instances.sources(site)) == 1:
            inner = _looped_over(site) if found[0] == site else found[0]
    return _container(inner, facts, depth + 1) if inner and depth < _DEEPEST else None


def _looped_over(name: Site) -> Site | None:
    for loop in name.module.ancestors(name.node):
        if isinstance(loop, ast.For):
            last = getattr(loop.target, "elts", [loop.target])[-1]
            if ast.unparse(last) == ast.unparse(name.node):
                return name.at(loop.iter)
    return None


def feeds_next(index: ast.Subscript, calls: Sequence[Site], facts: Facts) -> bool:
    """Whether a loop passes the value to its layer again, and needs no more of the old tuple."""
    loop = next((up for up in facts.ancestors(index) if isinstance(up, ast.For)), None)
    match facts.parent(index), [call.node for call in calls]:
        case ast.Assign([ast.Name(name)]), [
            ast.Call(_, [ast.Name(given), *rest], keywords) as call
        ]:
            is_plain = len(rest) < 2 and all(each.arg == "attention_mask" for each in keywords)
            if not (loop and name == given and is_plain and call in ast.walk(loop)):
                return False
            held = getattr(index.value, "id", "")
            uses = [n for n in ast.walk(loop) if isinstance(n, ast.Name) and n.id == held]
            return len(uses) <= 2
    return False
