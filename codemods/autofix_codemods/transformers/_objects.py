"""Whether a class, a call or an object is the library's tokenizer, trainer or its arguments."""

from __future__ import annotations

import ast
import re

from autofix.codemod import Facts, Library, Site, is_super, last_name
from autofix_codemods._written import text_around

_CALLBACK_EVENT = "on_"


def library_class(cls: Site | Library | None, ending: str, facts: Facts) -> str | None:
    """The name of the library's class that `cls` is or extends, if that ends as the pattern."""
    if cls is None:
        return None
    for name in facts.classes.library_bases(cls):
        if name.startswith("transformers.") and re.search(f"(?:{ending})$", name):
            return name.rpartition(".")[2]
    return None


def classes_named(node: ast.expr, facts: Facts) -> list[Site | Library]:
    """The classes that an expression can stand for. Empty unless the source shows them all."""
    if is_super(node):
        return list(filter(None, [facts.classes.around(facts.site(node))]))
    sources = facts.instances.sources(facts.site(node))
    found = [facts.names.resolve(each.module, each.node) for each in sources]
    classes = [
        each
        for each in found
        if isinstance(each, Library)
        or (isinstance(each, Site) and isinstance(each.node, ast.ClassDef))
    ]
    return classes if len(classes) == len(found) else []


def is_partial(call: ast.Call, facts: Facts) -> bool:
    return bool(call.args) and facts.library_name(call.func) == "functools.partial"


def constructed(call: ast.Call, ending: str, facts: Facts) -> list[Site | Library]:
    """The classes that the call builds or initialises, if each is or extends a library class."""
    callee = call.func
    if is_partial(call, facts):
        callee = call.args[0]
    elif isinstance(callee, ast.Attribute) and callee.attr == "__init__":
        callee = callee.value
    classes = classes_named(callee, facts)
    return classes if all(library_class(cls, ending, facts) for cls in classes) else []


def gets_to_library(
    call: ast.Call, cls: Site | Library, keyword: str | None, facts: Facts, method: str = "__init__"
) -> bool:
    """Whether each method of the project on the way hands the argument on in a `**` or `*`."""
    if isinstance(cls, Library):
        return True
    starts_above = is_super(getattr(call.func, "value", call))
    for owner in facts.classes.own(cls)[starts_above:]:
        if keyword and declares(owner, keyword):
            return False
        if not (found := facts.classes.declared(owner, method)):
            continue
        if not isinstance(function := found.node, ast.FunctionDef):
            return False
        rest = function.args.kwarg if keyword else function.args.vararg
        named = [*function.args.args, *function.args.kwonlyargs]
        text = found.module.source.segment(function)
        if rest is None or len(re.findall(rf"\*{rest.arg}\b", text)) < 2:
            return False
        if keyword and (
            keyword in (a.arg for a in named) or re.search(rf"""["']{keyword}["']""", text)
        ):
            return False
        if not keyword and len(function.args.args) > 1:
            return False
    return True


def declares(cls: Site, name: str) -> bool:
    """As a field of a dataclass, a class attribute or a method."""
    return any(
        getattr(each, "name", None) == name
        or any(getattr(target, "id", None) == name for target in _targets(each))
        for each in getattr(cls.node, "body", ())
    )


def inherits_own(cls: Site | Library, name: str, facts: Facts) -> bool:
    """Whether the project's part of a class declares the name."""
    return isinstance(cls, Site) and any(declares(each, name) for each in facts.classes.own(cls))


def has_own(cls: Site | Library, name: str, facts: Facts) -> bool:
    """Whether the project's part of a class declares the attribute or sets it on `self`."""
    return isinstance(cls, Site) and any(
        declares(owner, name)
        or re.search(
            rf"self\.{name}(,[\w., ]*|:[^=\n]*)? *=[^=]", owner.module.source.segment(owner.node)
        )
        for owner in facts.classes.own(cls)
    )


def _targets(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.AnnAssign):
        return [statement.target]
    return statement.targets if isinstance(statement, ast.Assign) else []


def instance_of(node: ast.expr, ending: str, facts: Facts) -> list[Site | Library]:
    """The classes that an object can have, if each is or extends such a library class."""
    if is_super(node):
        classes = classes_named(node, facts)
    else:
        sources = facts.instances.sources(facts.site(node))
        found = [facts.instances.classes_of(s) or _handed_over(s, facts) for s in sources]
        classes = [cls for each in found for cls in each] if all(found) else []
    return classes if all(library_class(cls, ending, facts) for cls in classes) else []


def _handed_over(source: Site, facts: Facts) -> list[Site | Library]:
    """Training arguments that the library gives out: from a parser, a trainer, or to a callback."""
    arguments: list[Site | Library] = [Library("transformers.TrainingArguments")]
    node, module = source.node, source.module
    if isinstance(node, ast.Attribute) and node.attr == "args":
        owners = facts.instances.of(source.at(node.value))
        if not owners or not all(library_class(o.cls, "Trainer", facts) for o in owners):
            return []
        return _own_arguments(facts) or arguments
    if isinstance(node, ast.arg):
        function = next(up for up in module.ancestors(node) if hasattr(up, "body"))
        is_event = getattr(function, "name", "").startswith(_CALLBACK_EVENT) and node.arg == "args"
        is_callback = is_event and library_class(facts.classes.around(source), "Callback", facts)
        return (_own_arguments(facts) or arguments) if is_callback else []
    return _parsed(source, facts) if isinstance(node, ast.Name | ast.Subscript) else []


def _own_arguments(facts: Facts) -> list[Site | Library]:
    """The project's subclasses of `TrainingArguments`, any of which a trainer may have."""
    found: list[Site | Library] = []
    for path in facts.project.holding("Arguments):"):
        if module := facts.project.module(path):
            for node in module.statements_on(module.lines_holding(["Arguments):"]), module.tree):
                site = Site(module, node)
                if isinstance(node, ast.ClassDef) and library_class(site, "Arguments", facts):
                    found.append(site)
    return found


def _parsed(source: Site, facts: Facts) -> list[Site | Library]:
    """`a, b = parser.parse_args_into_dataclasses()` gives one object of each class it was given."""
    module, node = source.module, source.node
    places: list[tuple[ast.expr, int]] = []
    match node:
        case ast.Subscript(value, ast.Constant(int(index))):
            places.append((value, index))
        case ast.Name(name):
            for each in module.statements_on(module.lines_holding([".parse_"]), module.tree):
                match each:
                    case ast.Assign([ast.Tuple(targets)], value):
                        names = [getattr(target, "id", "") for target in targets]
                        places += [(value, names.index(name))] if name in names else []
    found: list[Site | Library] = []
    for call, index in places:
        match call:
            case ast.Call(ast.Attribute(parser)):
                for made in facts.instances.of(source.at(parser)):
                    found += _dataclass_at(made.origin, made.cls, index, facts)
    return found


def _dataclass_at(
    made: Site, cls: Site | Library, index: int, facts: Facts
) -> list[Site | Library]:
    given = getattr(made.node, "args", None)
    if not (given and library_class(cls, "HfArgumentParser", facts)):
        return []
    listed = getattr(given[0], "elts", given[:1])[index : index + 1]
    found = [facts.names.resolve(made.module, each) for each in listed]
    return [each for each in found if isinstance(each, Site | Library)]


def is_asked_for(read: ast.Attribute, facts: Facts) -> bool:
    """Whether the code around it looks if the attribute exists."""
    pattern = rf"""hasattr\(.*["']{read.attr}["']"""
    return re.search(pattern, text_around(read, facts)) is not None


def is_supplied(read: ast.Attribute, facts: Facts) -> bool:
    """Whether it is asked for, or the project sets it on an object of the same name."""
    owner = last_name(read.value)
    is_set = owner != "self" and facts.project.holding(f"{owner}.{read.attr} = ")
    return bool(is_set) or is_asked_for(read, facts)
