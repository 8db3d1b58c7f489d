"""Which expressions hold one of the library's models whose submodules were renamed."""

from __future__ import annotations

import ast

from autofix.codemod import Facts, Library, Site, last_name, method

from .._objects import Class
from . import renames
from .assembly import Assembly
from .renames import Layout

_ONLY_LOOK = ("len", "enumerate", "reversed", "print")


def _layout(cls: Class | None, facts: Facts) -> tuple[Layout, bool] | None:
    names = facts.classes.library_bases(cls) if cls else []
    return next(filter(None, map(renames.layout_of, names)), None)


def _model(site: Site, facts: Facts) -> tuple[Layout, bool] | None:
    """As `renames.layout_of`, if all that the expression can hold agree."""
    found = [_of_source(source, facts) for source in facts.instances.sources(site)]
    return found[0] if found and all(each == found[0] for each in found) else None


def _of_source(source: Site, facts: Facts) -> tuple[Layout, bool] | None:
    if classes := facts.instances.classes_of(source):
        found = [_layout(cls, facts) for cls in classes]
        return found[0] if all(each == found[0] for each in found) else None
    if isinstance(source.node, ast.Attribute):
        outer = _model(source.at(source.node.value), facts)
        if outer and outer[1] and source.node.attr in (outer[0].prefix, "base_model"):
            return outer[0], False
    return None


def base_layout(site: Site, facts: Facts) -> Layout | None:
    found = _model(site, facts)
    return found[0] if found and not found[1] else None


def is_subclassed(site: Site, facts: Facts) -> bool:
    """Whether the model may be of one of the project's classes."""
    return any(isinstance(each.cls, Site) for each in facts.instances.possible(site))


def is_replaced(member: ast.Attribute, facts: Facts) -> bool:
    """Whether the project may give that model or layer a member of this name."""
    stores = facts.references.attributes(member.attr, ast.Store, facts.file)
    owners = (each.at(vars(each.node)["value"]) for each in stores)
    known = (each for each in owners if base_layout(each, facts) or layer_layout(each, facts))
    return any(_objects(each, facts) & _objects(facts.site(member.value), facts) for each in known)


def _objects(site: Site, facts: Facts) -> set[Site | str]:
    """The objects of one of the project's classes count as one. Unknown ones go by their text."""
    found = facts.instances.possible(site)
    return {each.cls if isinstance(each.cls, Site) else each.origin for each in found} or {
        site.text
    }


def may_be_called(layers: ast.Attribute, facts: Facts) -> bool:
    """Whether the code calls a layer of the list, or hands the layers on to other code."""
    taken: ast.AST = layers
    while isinstance(outer := facts.parent(taken), ast.Subscript):
        taken = outer
    if isinstance(outer, ast.Attribute):
        return outer.attr == "forward"
    match facts.module.statement(layers):
        case ast.Assign([ast.Attribute(_, name)]):
            return name not in ("layer", "layers")
        case ast.Return() if last_name(getattr(outer, "func", layers)) != "len":
            return True
    is_passed = isinstance(outer, ast.Call | ast.Starred)
    if is_passed and last_name(getattr(outer, "func", layers)) not in _ONLY_LOOK:
        return True
    calls = (each for each in ast.walk(facts.module.tree) if isinstance(each, ast.Call))
    callees = (facts.site(each.func) for each in calls if isinstance(each.func, ast.Name))
    sources = (source for each in callees for source in facts.instances.sources(each))
    lists = (facts.instances.collections(each) or _counted(each, facts) for each in sources)
    return any(facts.site(layers) in each for each in lists)


def layer_layout(site: Site, facts: Facts) -> Layout | None:
    """The layout of the model from whose list of layers the expression is taken."""
    found = []
    for source in facts.instances.sources(site):
        lists = facts.instances.collections(source) or _counted(source, facts)
        found += [_of_list(each, facts) for each in lists] or [None]
    return found[0] if found and all(each == found[0] for each in found) else None


def _counted(source: Site, facts: Facts) -> list[Site]:
    """The lists from which `for index, item in enumerate(...)` takes the item."""
    pair = source.module.parent(source.node)
    match pair, pair and source.module.parent(pair):
        case ast.Tuple([_, item]), ast.For(_, ast.Call(ast.Name("enumerate"), [whole, *_])):
            while isinstance(whole, ast.Subscript) and isinstance(whole.slice, ast.Slice):
                whole = whole.value
            return facts.instances.sources(source.at(whole)) if item is source.node else []
    return []


def _of_list(layers: Site, facts: Facts) -> Layout | None:
    match layers.node:
        case ast.Attribute(ast.Attribute(model, "encoder"), "layer"):
            return base_layout(layers.at(model), facts)
        case ast.Attribute(model, "layers"):
            return base_layout(layers.at(model), facts)
    return None


def parameter_names(call: Site, facts: Facts) -> tuple[Layout, list[tuple[str, str]]] | None:
    """The old and new names that a call of `named_parameters` gives, as far as they are known."""
    if method(call.node) != "named_parameters" or not isinstance(call.node, ast.Call):
        return None
    if call.node.args or call.node.keywords or not isinstance(call.node.func, ast.Attribute):
        return None
    owner = call.at(call.node.func.value)
    if found := _model(owner, facts):
        return found[0], _names("", *found)
    classes = {each.cls for each in facts.instances.of(owner)}
    if len(classes) != 1 or not isinstance(cls := classes.pop(), Site):
        return None
    layouts, names = [], []
    for path, slots in Assembly.of(cls, facts).root.walk():
        part, dotted = slots[-1].part, ".".join(path)
        if found := _layout(part.cls, facts):
            layouts.append(found[0])
            names += _names(f"{dotted}.", *found)
        elif part.is_model and isinstance(part.cls, Library):
            # Another model may still use the old names.
            names += [(name, name) for name, _ in _names(f"{dotted}.", renames.BERT_LIKE, False)]
        elif part.is_tensor:
            names.append((dotted, dotted))
    return (layouts[0], names) if layouts else None


def _names(above: str, layout: Layout, has_head: bool) -> list[tuple[str, str]]:
    base = f"{above}{layout.prefix}." if has_head else above
    head = [(f"{above}classifier.{end}",) * 2 for end in ("weight", "bias")] if has_head else []
    return [*((base + old, base + new) for old, new in layout.parameters()), *head]
