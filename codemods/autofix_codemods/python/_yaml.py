"""Finds the signs that a project's YAML holds objects, which only `yaml.Loader` builds."""

import ast
import dataclasses
from collections.abc import Iterator

from autofix.codemod import (
    BoundArguments,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Note,
    Site,
    Symbol,
    bind,
    change_call,
    last_name,
    literal,
    proven,
    reaching,
)

PLAIN_KINDS = (None, "number", "str", "none", "list", "tuple", "dict", "set")
MOST_STEPS = 4
EXTENDING = ("add_constructor", "add_multi_constructor", "add_implicit_resolver")
MAKE_OBJECTS = ("parse_args", "defaultdict")


def loader(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    source = _place(facts.site(use.arguments.get("stream", use.call)), facts)
    dumps = dict(_dumps_of_objects(facts))
    own = [dump for dump, place in dumps.items() if _is_same(source, place)]
    # A file whose name is written out is taken to be no dump that goes by another name.
    likely = own or ([] if isinstance(literal(source.node), str) else [*dumps])
    notes = [Note(each, "this writes objects, which `FullLoader` refuses") for each in likely]
    notes += [Note(each, "this extends `yaml.Loader` alone") for each in _extensions(facts)]
    if not notes:
        return finding
    edit = change_call(use.call, add={"Loader": Symbol("yaml.Loader")})
    requires = {"you trust the data, as this loader can run any code": proven(bool(own))}
    fix = Fix("the loader reads the objects that the program itself has written", [edit], requires)
    return dataclasses.replace(finding, notes=notes[:1], fix=fix)


def _extensions(facts: Facts) -> Iterator[Site]:
    """The calls that teach `yaml.Loader` something that `FullLoader` does not learn."""
    for name in EXTENDING:
        for call in facts.references.method_calls(name, facts.file):
            if "yaml.Loader" in map(facts.about(call).library_name, ast.walk(call.node)):
                yield call


def _dumps_of_objects(facts: Facts) -> Iterator[tuple[Site, Site]]:
    """Each call that writes more than plain data, with the place that the text goes to."""
    for callee in facts.references.named("dump", facts.file):
        there, call = facts.about(callee), callee.module.parent(callee.node)
        if isinstance(call, ast.Call) and there.callee(call) == "yaml.dump":
            given = bind(call, "data, stream=, *args, **kwargs")
            if given and "data" in given and _holds_objects(given["data"], there):
                yield callee.at(call), _place(callee.at(_stream(call, given, there)), there)


def _stream(dump: ast.Call, given: BoundArguments, facts: Facts) -> ast.expr:
    match facts.parent(dump):
        case ast.Call(ast.Attribute(file, "write")):
            return file
    return given.get("stream", dump)


def _holds_objects(data: ast.expr, facts: Facts) -> bool:
    match facts.origin(data):
        case ast.Dict(values=parts) | ast.List(parts) | ast.Tuple(parts):
            return any(_holds_objects(part, facts) for part in parts)
        case ast.Call(ast.Name("dict"), [], keywords):
            return any(_holds_objects(each.value, facts) for each in keywords)
    values = facts.value(data).possibilities
    makers = [(each.made_by or "").rpartition(".")[2] for each in values]
    makers += [last_name(made.func)] if isinstance(made := facts.origin(data), ast.Call) else []
    is_made_by_class = any(name[:1].isupper() or name in MAKE_OBJECTS for name in makers)
    return is_made_by_class or any(each.kind not in PLAIN_KINDS for each in values)


def _place(stream: Site, facts: Facts, depth: int = 0) -> Site:
    """The path that a file was opened from, or else the expression that gives the text."""
    stream = facts.defuse.origin(stream)
    match stream.node if depth < MOST_STEPS else None:
        case ast.Call(ast.Attribute(inner, "read")) | ast.Call(ast.Name("open"), [inner, *_]):
            return _place(stream.at(inner), facts, depth + 1)
        case ast.Name() as name if len(bound := reaching(stream.module, name)) == 1:
            if isinstance(item := stream.module.parent(bound[0].node), ast.withitem):
                return _place(stream.at(item.context_expr), facts, depth + 1)
    return stream


def _is_same(one: Site, other: Site) -> bool:
    """Whether two expressions are written alike, over the same definitions of their variables."""
    if ast.dump(one.node) != ast.dump(other.node):
        return False
    return all(
        reaching(one.module, a) == reaching(other.module, b)
        for a, b in zip(ast.walk(one.node), ast.walk(other.node), strict=True)
        if isinstance(a, ast.Name) and isinstance(b, ast.Name) and a.id != "self"
    )
