"""Whether a class or an object is the library's tokenizer, trainer or training arguments."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    Answer,
    Facts,
    Found,
    Instance,
    Library,
    Site,
    function_around,
    is_super,
    known,
    last_name,
    method,
    unknown,
)

Class = Site | Library
Kind = str | tuple[str, ...]
"""How the names of some of the library's classes end. An empty string stands for any class."""

TRAINER, ARGUMENTS = "Trainer", "TrainingArguments"
TOKENIZER = ("Tokenizer", "TokenizerFast", "TokenizerBase", "TokenizerLegacy")
PYTHON_TOKENIZER = ("PreTrainedTokenizer", "TokenizerLegacy")


def library_class(cls: Class | None, kind: Kind, facts: Facts) -> str:
    """The name of the library's class of that kind which `cls` is or extends, or else empty."""
    bases = facts.classes.library_bases(cls) if cls else []
    names = (name for name in bases if name.startswith("transformers.") and name.endswith(kind))
    return next(names, "").rpartition(".")[2]


def receiver(member: Site) -> Site:
    """The `x` of `x.name` or `x.name(...)`. Any other callee is its own receiver."""
    match member.node:
        case ast.Attribute(value) | ast.Call(ast.Attribute(value)) | ast.Call(value):
            return member.at(value)
    return member


def objects(site: Site, facts: Facts) -> Found[Instance]:
    """What an expression can hold, with the training arguments that the library hands out."""
    if is_super(site.node):
        return Found(tuple(Instance(cls, site) for cls in facts.instances.classes_named(site)))
    found, missing = list[Instance](), ""
    for source in facts.instances.sources(site):
        made = [Instance(cls, source) for cls in facts.instances.classes_of(source)]
        if not (made := [*filter(_is_of_a_class, made)] or [*_handed_out(source, facts)]):
            missing = f"the source does not show the class of `{source.text}`"
        found += _with_mixin(made, facts)
    return Found(tuple(found), missing)


def instances(site: Site, kind: Kind, facts: Facts) -> list[Instance]:
    return [each for each in objects(site, facts) if library_class(each.cls, kind, facts)]


def is_instance(site: Site, kind: Kind, facts: Facts) -> Answer:
    """It is yes if each possible object is of that kind, and no if none is."""
    found = objects(site, facts)
    truths = {bool(library_class(each.cls, kind, facts)) for each in found}
    if found.is_complete and len(truths) < 2:
        return known(True in truths)
    return unknown(found.missing or f"`{site.text}` holds objects of several classes")


def _with_mixin(found: list[Instance], facts: Facts) -> list[Instance]:
    """The `self` of a mixin for trainers is an object of the classes that use it."""
    match found:
        case [Instance(Site() as cls, Site(node=ast.arg("self")) as origin)]:
            if not facts.classes.library_bases(cls) and facts.references.is_named(TRAINER):
                heirs = [Instance(heir, origin) for heir in facts.classes.subclasses(cls)]
                if heirs and all(library_class(each.cls, TRAINER, facts) for each in heirs):
                    return heirs
    return found


def _is_of_a_class(made: Instance) -> bool:
    """A library's function may return anything."""
    name = made.cls.name if isinstance(made.cls, Library) else ""
    return name.startswith("builtins.") or not name.rpartition(".")[2].islower()


def _handed_out(source: Site, facts: Facts) -> Iterator[Instance]:
    """A trainer keeps its arguments in `args` and passes them first to each callback event."""
    arguments = Instance(Library(f"transformers.{ARGUMENTS}"), source)
    match source.node, source.module.parent(source.node):
        case ast.Attribute(owner, "args"), _:
            yield from [arguments] * is_instance(source.at(owner), TRAINER, facts).is_yes
        case ast.arg(), ast.arguments(args=[_, first, *_]) if first is source.node:
            event = function_around(source)
            yield from [arguments] * bool(event and is_event(source.at(event), facts))
        case ast.Subscript(_, ast.Constant(int(index))), _:
            yield from _parsed(source, index, facts)
        case _, ast.Tuple(targets, ast.Store()) | ast.List(targets, ast.Store()):
            yield from _parsed(source, [*map(source.at, targets)].index(source), facts)


def is_event(function: Site, facts: Facts) -> bool:
    is_named = isinstance(function.node, ast.FunctionDef) and function.node.name.startswith("on_")
    return is_named and bool(library_class(facts.classes.around(function), "Callback", facts))


def _parsed(source: Site, index: int, facts: Facts) -> Iterator[Instance]:
    for call in facts.instances.collections(source):
        for place in parsed_by(call, facts)[index : index + 1]:
            yield from place


def parsed_by(call: Site, facts: Facts) -> list[list[Instance]]:
    """What a call of `HfArgumentParser` may give in each place. A class's name is the origin."""
    places = defaultdict[int, list[Instance]](list)
    is_parsing = method(call.node).startswith("parse_")
    for parser in instances(receiver(call), "HfArgumentParser", facts) if is_parsing else ():
        match parser.origin.node:
            case ast.Call(_, [given, *_]) | ast.Call(_, [], [ast.keyword(_, given), *_]):
                for items in _lists(parser.origin.at(given), facts):
                    for index, named in enumerate(items):
                        classes = facts.instances.classes_named(named)
                        places[index] += (Instance(cls, named) for cls in classes)
    return list(places.values())


def _lists(given: Site, facts: Facts) -> Iterator[list[Site]]:
    """Each list of classes that an expression may be. A single class is a list of one."""
    match facts.defuse.origin(given).node:
        case ast.Call(ast.Attribute(table, "values"), []):
            tables = facts.instances.sources(given.at(table))
            yield from ([*map(e.at, e.node.values)] for e in tables if isinstance(e.node, ast.Dict))
        case _:
            for each in facts.instances.sources(given):
                is_list = isinstance(each.node, ast.Tuple | ast.List)
                yield [*map(each.at, vars(each.node)["elts"])] if is_list else [given]


def is_about(call: Site, path: Site, facts: Facts) -> bool:
    """Whether a call's first argument comes from sources that are written as those of a path."""
    assert isinstance(call.node, ast.Call)
    both = [*map(call.at, call.node.args[:1]), path]
    *given, wanted = ({ast.dump(s.node) for s in facts.instances.sources(each)} for each in both)
    return given == [wanted]


def declares(cls: Site, name: str, facts: Facts) -> bool:
    """Whether the class's own body has the name as a field, a class attribute or a method."""
    assert isinstance(cls.node, ast.ClassDef)
    fields = (last_name(each.target) for each in cls.node.body if isinstance(each, ast.AnnAssign))
    return name in fields or facts.classes.declared(cls, name) is not None


def has_own(found: Instance, name: str, facts: Facts) -> bool:
    """Whether the project's part of the object's class declares the name or sets it on `self`."""
    owners = facts.instances.family(found)
    return any(declares(c, name, facts) or any(facts.instances.stores(c, name)) for c in owners)


def is_missing(read: ast.Attribute, kind: Kind, facts: Facts) -> Answer:
    """Whether the project neither supplies an attribute that the library lost, nor tests for it."""
    site, name = facts.site(read), read.attr
    if any(has_own(each, name, facts) for each in instances(receiver(site), kind, facts)):
        return NO
    stores = facts.references.attributes(name, ast.Store, site, of_self=False)
    if any(last_name(receiver(store).node) == last_name(read.value) for store in stores):
        return NO
    is_set = stores.any(lambda store: is_instance(receiver(store), kind, facts))
    return ~(is_set | facts.is_guarded(read, errors=["AttributeError"], names=[name]))


def field_users(name: str, facts: Facts, *forms: type[ast.AST]) -> Found[Site]:
    """The objects that may be training arguments, and on which the project uses that field.

    `Load` and `Store` are the forms of an attribute, and `Constant` is a lookup by a string.
    """
    named, found = facts.references.named(name, facts.file), []
    for each in named:
        match each.node, each.module.parent(each.node):
            case ast.Attribute(owner, _, form), _ if type(form) in forms:
                found.append(each.at(owner))
            case ast.Constant(), ast.Call(ast.Name("getattr" | "hasattr" | "setattr"), [owner, *_]):
                found += [each.at(owner)] * (ast.Constant in forms)
    possible = (each for each in found if not is_instance(each, ARGUMENTS, facts).is_no)
    return Found(tuple(possible), named.missing)
