"""A field of a dataclass can no longer have an unhashable default.

Python used to refuse only lists, dicts and sets. Now it also refuses an array, or an instance of
another dataclass. All instances shared that one default.

Example:
    - optimizer: OptimizerConfig = OptimizerConfig()
    + optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)

Safety:
    Safe, unless the default is read from the class. Each instance gets a new object only where
    nothing can change it. Otherwise the factory gives the one shared object, as before.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Operand,
    Site,
    Symbol,
    change_call,
    last_name,
    literal,
    proven,
    replace,
    rule,
)

FIELD = Symbol("dataclasses.field")
UNHASHABLE = {
    *(f"numpy.{name}" for name in "array asarray zeros ones full eye arange linspace".split()),
    *("argparse.Namespace", "types.SimpleNamespace", "collections.deque", "builtins.bytearray"),
}


@rule(
    "dataclass-mutable-default",
    group="python",
    on=ast.Module,
    triggers=["dataclass"],
    breaks_in="python 3.11",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for cls in facts.classes.defined_in(facts.module):
        for name, written in _defaults(cls) if _options(cls, facts) is not None else ():
            is_field = facts.callee(written) == "dataclasses.field"
            keywords = written.keywords if isinstance(written, ast.Call) and is_field else ()
            default = next((each.value for each in keywords if each.arg == "default"), written)
            if isinstance(made := facts.origin(default), ast.Call) and _is_unhashable(made, facts):
                factory = _factory(default, facts)
                new = Code("$field(default_factory=$factory)", field=FIELD, factory=factory)
                edit = replace(written, new)
                if isinstance(written, ast.Call) and is_field:
                    rename = {"default": "default_factory"}
                    edit = change_call(written, values={default: factory}, rename=rename)
                requires = {
                    "nothing reads the default from the class": _is_unread(cls, name, facts)
                }
                fix = Fix("each instance gets the same default as before", [edit], requires)
                yield Finding(
                    default,
                    f"a dataclass now refuses the default of `{name}`, which is not hashable",
                    fix=fix,
                )


def _defaults(cls: Site) -> Iterator[tuple[str, ast.expr]]:
    for statement in cls.node.body if isinstance(cls.node, ast.ClassDef) else ():
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as default):
                if not any(word in ast.unparse(annotation) for word in ("ClassVar", "InitVar")):
                    yield name, default


def _options(cls: Site, facts: Facts) -> dict[str | None, object] | None:
    """The keywords of its `dataclass` decorator, or None if it has none."""
    for decorator in cls.node.decorator_list if isinstance(cls.node, ast.ClassDef) else ():
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        if facts.about(cls).library_name(call.func) == "dataclasses.dataclass":
            return {each.arg: literal(each.value) for each in call.keywords}
    return None


def _is_unhashable(made: ast.Call, facts: Facts) -> bool:
    cls = facts.resolve(made.func)
    if not (isinstance(cls, Site) and isinstance(cls.node, ast.ClassDef)):
        return facts.callee(made) in UNHASHABLE
    for each in facts.classes.own(cls):
        options = _options(each, facts)
        is_hashed = options and (options.get("frozen") or options.get("unsafe_hash"))
        if is_hashed or facts.classes.declared(each, "__hash__"):
            return False
        if facts.classes.declared(each, "__eq__") or (options is not None and "eq" not in options):
            return True
    return False


def _factory(default: ast.expr, facts: Facts) -> Operand:
    if not isinstance(default, ast.Call) or not _never_changes(default, facts):
        return Code("lambda shared=$default: shared", default=default)
    return Code("lambda: $made", made=default) if default.args or default.keywords else default.func


def _never_changes(made: ast.Call, facts: Facts) -> bool:
    """Whether it is a dataclass with fixed defaults, whose fields the project never assigns."""
    cls = facts.resolve(made.func)
    if not isinstance(cls, Site) or not isinstance(node := cls.node, ast.ClassDef) or node.bases:
        return False
    fields = dict(_defaults(cls))
    values = [*made.args, *(each.value for each in made.keywords)]
    stores = (facts.references.attributes(name, ast.Store, cls, of_self=False) for name in fields)
    return (
        sum(not isinstance(each, ast.Expr) for each in node.body) == len(fields)
        and all(isinstance(literal(each), int | float | str | tuple | None) for each in values)
        and not cls.module.occurrences("default_factory", node)
        and not facts.references.is_named("setattr")
        and all(found.is_empty.is_yes for found in stores)
    )


def _is_unread(cls: Site, name: str, facts: Facts) -> Answer:
    """A field with a factory is no attribute of the class."""
    assert isinstance(cls.node, ast.ClassDef)
    owners = (cls.node.name, "cls", "__class__")
    reads = facts.references.attributes(name, ast.Load, cls, of_self=False)
    in_body = [each for each in facts.occurrences(name, cls.node) if isinstance(each, ast.Name)]
    is_on_class = any(last_name(getattr(each.node, "value", None)) in owners for each in reads)
    return proven(reads.is_complete and not is_on_class and len(in_body) == 1)
