"""Which config class an expression has, and which attributes that class has today."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import cast

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Library,
    Site,
    Symbol,
    function_around,
    method,
    replace,
)
from autofix_codemods.transformers._modeling import families, models

Config = Site | Library


def is_config(cls: Config, facts: Facts) -> bool:
    names = facts.classes.library_bases(cls)
    return any(
        families.is_base_config(name)
        or (families.family_of(name) and families.class_name(name).endswith("Config"))
        for name in names
    )


def config_of_model(model: Site | Library, facts: Facts) -> list[Config]:
    """Empty if the source does not show it."""
    if isinstance(model, Site) and (declared := facts.classes.member(model, "config_class")):
        found = facts.names.resolve(declared.module, declared.node)
        return [found] if isinstance(found, Site | Library) and is_config(found, facts) else []
    if family := models.family_of(model, facts):
        return [Library(f"transformers.{family.name}Config")]
    parameter = config_parameter(model, facts) if isinstance(model, Site) else None
    passed = [each.cls for each in facts.instances.of(parameter)] if parameter else []
    return list(dict.fromkeys(passed)) if all(is_config(c, facts) for c in passed) else []


def config_parameter(model: Site, facts: Facts) -> Site | None:
    constructor = models.method(model, "__init__", facts)
    if constructor and isinstance(constructor.node, ast.FunctionDef):
        parameters = constructor.node.args.args[1:]
        named = [each for each in parameters if each.arg == "config"]
        return next(map(constructor.at, [*named, *parameters]), None)
    return None


def configs_at(site: Site, facts: Facts) -> list[tuple[Config, Site]]:
    """The config classes that the expression can have, each with the place that shows it."""
    found: list[tuple[Config, Site]] = []
    for source in facts.instances.sources(site):
        classes = [c for c in facts.instances.classes_of(source) if is_config(c, facts)]
        match source.node:
            case _ if classes:
                pass
            case ast.Attribute(holder, "config"):
                owners = facts.instances.of(source.at(holder))
                found += [(c, o.origin) for o in owners for c in _config_if_model(o.cls, facts)]
            case ast.arg() if (owner := facts.classes.around(source)) is not None:
                if config_parameter(owner, facts) == source:
                    classes = _config_if_model(owner, facts) or _config_of_file(source, facts)
        found += [(cls, source) for cls in classes]
    return found


def _config_if_model(cls: Site | Library, facts: Facts) -> list[Config]:
    if isinstance(cls, Library):
        return config_of_model(cls, facts) if families.is_model(cls.name) else []
    if models.is_model(cls, facts) and (found := config_of_model(cls, facts)):
        return found
    # A base class, perhaps the project's own copy of one, leaves the choice to its subclasses.
    if not facts.project.mentioning("config_class"):
        return []
    heirs = [
        c for c in (cls, *facts.classes.subclasses(cls)) if facts.classes.member(c, "config_class")
    ]
    return list(dict.fromkeys(config for c in heirs for config in config_of_model(c, facts)))


def _config_of_file(parameter: Site, facts: Facts) -> list[Config]:
    """A layer that nothing is seen to build takes the config of the models beside it."""
    if parameter.module is not facts.module or getattr(parameter.node, "arg", "") != "config":
        return []
    beside = {c for model in models.models_here(facts) for c in config_of_model(model, facts)}
    return list(beside) if len(beside) == 1 else []


def lost_default(config: Config, name: str, facts: Facts) -> str | None:
    """The old default of an attribute that the class surely lacks today."""
    if isinstance(config, Site) and (
        None in facts.classes.order(config) or sets(config, name, facts)
    ):
        return None
    if family := models.family_of(config, facts):
        return family.lost.get(name)
    names = facts.classes.library_bases(config)
    return families.BASE_DEFAULTS.get(name) if all(map(families.is_base_config, names)) else None


def sets(config: Site, name: str, facts: Facts) -> bool:
    if facts.classes.member(config, name) or facts.classes.member(config, "__getattr__"):
        return True
    for owner in facts.classes.own(config):
        for node in owner.module.nodes_on(owner.module.lines_naming(name), owner.node):
            match node:
                case ast.Attribute(ast.Name("self"), attr, ast.Store()) if attr == name:
                    return True
                # The base class drops `use_cache`, as a setting for generation.
                case ast.keyword(arg) if arg == name != "use_cache":
                    return True
                case ast.Dict(keys) if name in [getattr(key, "value", "") for key in keys]:
                    return True
                case ast.AnnAssign(ast.Name(field)) if field == name:
                    return True
    return False


def is_field(config: Site, name: str, facts: Facts) -> bool:
    bodies = (getattr(owner.node, "body", ()) for owner in facts.classes.own(config))
    fields = (each.target for body in bodies for each in body if isinstance(each, ast.AnnAssign))
    return name in map(ast.unparse, fields)


def is_given(name: str, origin: Site, facts: Facts) -> bool:
    """Whether every config that reaches `origin` is seen to get a value for `name`."""
    made = made_with(origin, facts)
    return bool(made) and all(value_given(name, each, facts) for each in made)


def made_with(origin: Site, facts: Facts) -> list[Site]:
    """The calls that make the config of a model, given a place that makes or receives either."""
    if isinstance(origin.node, ast.arg):
        owner = facts.classes.around(origin) if origin.node.arg == "self" else None
        parameter = config_parameter(owner, facts) if owner else None
        return facts.instances.sources(parameter) if parameter else [origin]
    if isinstance(call := origin.node, ast.Call):
        is_built = method(call) != "from_pretrained"
        passed = [k.value for k in call.keywords if k.arg == "config"] or call.args[:is_built]
        if passed and not any(is_config(c, facts) for c in facts.instances.classes_of(origin)):
            return facts.instances.sources(origin.at(passed[0]))
    return [origin]


def value_given(name: str, made: Site, facts: Facts) -> ast.expr | None:
    """What the call passes for `name`, or what is assigned to that attribute of its result."""
    for site, value in settings(name, facts):
        match site.node:
            case ast.Assign([ast.Attribute(holder)]):
                reached = [
                    c for _, o in configs_at(site.at(holder), facts) for c in made_with(o, facts)
                ]
                if made in (*reached, *facts.instances.sources(site.at(holder))):
                    return value
    for keyword in getattr(made.node, "keywords", ()):
        if keyword.arg == name:
            return cast(ast.expr, keyword.value)
        for table in facts.instances.sources(made.at(keyword.value)) if not keyword.arg else ():
            for site, value in settings(name, facts):
                if table.node in (site.node, site.module.parent(site.node)):
                    return value
    return None


def settings(name: str, facts: Facts) -> Iterator[tuple[Site, ast.expr]]:
    """Where the project gives a value to `name`: by keyword, attribute, default or table."""
    for site in models.project_nodes(name, facts):
        match site.node:
            case ast.keyword(arg, value) if arg == name:
                yield site, value
            case ast.Assign([ast.Attribute(attr=attr) | ast.Name(attr)], value) if attr == name:
                yield site, value
            case ast.arguments(args=parameters, defaults=defaults):
                pairs = zip(parameters[::-1], defaults[::-1], strict=False)
                yield from ((site.at(p), value) for p, value in pairs if p.arg == name)
            case ast.Dict(keys, values):
                entries = zip(keys, values, strict=True)
                yield from ((site, v) for k, v in entries if getattr(k, "value", "") == name)


def is_literal(node: ast.AST | None, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def is_asked_for(node: ast.Attribute, facts: Facts) -> bool:
    """Whether the code around it tests for the attribute, or sets it first."""
    scope = function_around(facts.site(node))
    source = facts.module.source
    last = facts.module.statement(node).end_lineno
    before = "".join(source.lines[scope.lineno - 1 if scope else 0 : last])
    holder, name = re.escape(source.segment(node.value)), node.attr
    tested = rf"""(has|set)attr\({holder}, ["']{name}["']"""
    return bool(re.search(rf"{tested}|{holder}\.{name} = (?!.*{holder}\.{name})", before))


def read_with_default(node: ast.Attribute, default: str, facts: Facts) -> Edit:
    match facts.parent(node):
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update" | "setdefault"):
            # What is written into the default has to stay on the config.
            return replace(
                node,
                Code(f'$config.__dict__.setdefault("{node.attr}", {default})', config=node.value),
            )
    read = f'$getattr($config, "{node.attr}", {default})'
    return replace(node, Code(read, getattr=Symbol("builtins.getattr"), config=node.value))
