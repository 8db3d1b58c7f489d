"""Which config class an expression has, and which attributes that class has today."""

from __future__ import annotations

import ast

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Library,
    Site,
    Symbol,
    assigned_value,
    last_name,
    method,
    replace,
)

from .._objects import Class, receiver
from . import calls, families, models


def is_config(cls: Class, facts: Facts) -> bool:
    return any(
        families.is_base_config(name) or (families.family_of(name) and name.endswith("Config"))
        for name in facts.classes.library_bases(cls)
    )


def config_of_model(model: Class, facts: Facts) -> list[Class]:
    """The result is empty if the source does not show the class."""
    if isinstance(model, Site) and (declared := facts.classes.member(model, "config_class")):
        found = facts.names.resolve(declared.module, declared.node)
        return [found] if isinstance(found, Site | Library) and is_config(found, facts) else []
    if family := models.family_of(model, facts):
        return [Library(f"transformers.{family.name}Config")]
    parameter = config_parameter(model, facts)
    passed = [each.cls for each in facts.instances.of(parameter)] if parameter else []
    return list(dict.fromkeys(passed)) if all(is_config(c, facts) for c in passed) else []


def config_parameter(model: Class | None, facts: Facts) -> Site | None:
    constructor = models.method(model, "__init__", facts)
    ranked = sorted(models.parameters(constructor)[1:], key=lambda each: each.arg != "config")
    return constructor.at(ranked[0]) if constructor and ranked else None


def configs_at(site: Site, facts: Facts) -> list[tuple[Class, Site]]:
    """The config classes that the expression can have, each with the place that shows it."""
    found: list[tuple[Class, Site]] = []
    for source in facts.instances.sources(site):
        classes = [c for c in facts.instances.classes_of(source) if is_config(c, facts)]
        match source.node:
            case ast.Attribute(holder, "config"):
                owners = facts.instances.of(source.at(holder))
                found += [(c, o.origin) for o in owners for c in _config_if_model(o.cls, facts)]
            case ast.arg(name) if not classes and (owner := facts.classes.around(source)):
                if config_parameter(owner, facts) == source:
                    classes = _config_if_model(owner, facts)
                    if not classes and name == "config" and source.module is facts.module:
                        classes = _config_of_file(facts)
        found += [(cls, source) for cls in classes]
    return found


def _config_if_model(cls: Class, facts: Facts) -> list[Class]:
    found = config_of_model(cls, facts) if models.is_model(cls, facts) else []
    if found or isinstance(cls, Library) or not facts.references.is_named("config_class"):
        return found
    # A base class, perhaps the project's own copy of one, leaves the choice to its subclasses.
    kin = (cls, *facts.classes.subclasses(cls))
    heirs = [each for each in kin if facts.classes.member(each, "config_class")]
    return list(dict.fromkeys(config for c in heirs for config in config_of_model(c, facts)))


def _config_of_file(facts: Facts) -> list[Class]:
    """A layer that nothing is seen to build takes the config of the models beside it."""
    beside = {c for model in models.models_here(facts) for c in config_of_model(model, facts)}
    return list(beside) if len(beside) == 1 else []


def lost_default(config: Class, name: str, facts: Facts) -> str | None:
    """The old default of an attribute that the class surely lacks today."""
    is_unseen = isinstance(config, Site) and None in facts.classes.order(config)
    if is_unseen or sets(config, name, facts):
        return None
    if family := models.family_of(config, facts):
        return family.lost.get(name)
    names = facts.classes.library_bases(config)
    return families.BASE_DEFAULTS.get(name) if all(map(families.is_base_config, names)) else None


def sets(config: Class, name: str, facts: Facts) -> bool:
    """Whether the project's part of a config class gives the attribute a value."""
    if isinstance(config, Library):
        return False
    for owner in facts.classes.own(config):
        for node in owner.module.occurrences(name, owner.node):
            match node, owner.module.parent(node):
                case (ast.Attribute(ast.Name("self"), _, ast.Store()), _) | (
                    (ast.Constant(), ast.Dict()) | (ast.Name(ctx=ast.Store()), ast.AnnAssign())
                ):
                    return True
                # The base class drops `use_cache`, as a setting for generation.
                case ast.keyword(), _ if name != "use_cache":
                    return True
    return any(facts.classes.member(config, each) for each in (name, "__getattr__"))


def made_with(origin: Site, facts: Facts) -> list[Site]:
    """The calls that make the config of a model, given a place that makes or receives either."""
    match origin.node:
        case ast.arg("self") if parameter := config_parameter(facts.classes.around(origin), facts):
            return facts.instances.sources(parameter)
        case ast.Call(_, args, keywords) as call:
            is_built = method(call) != "from_pretrained"
            passed = [each.value for each in keywords if each.arg == "config"] or args[:is_built]
            if passed and not any(is_config(c, facts) for c in facts.instances.classes_of(origin)):
                return facts.instances.sources(origin.at(passed[0]))
    return [origin]


def value_given(name: str, made: Site, facts: Facts) -> Site | None:
    """What is assigned to an attribute of a call's result, or else what the call passes for it."""
    for store in facts.references.attributes(name, ast.Store, facts.file, of_self=False):
        holders = configs_at(receiver(store), facts)
        reached = [each for _, origin in holders for each in made_with(origin, facts)]
        if made in (*reached, *facts.instances.sources(receiver(store))):
            return assigned_value(store) or store
    return next((each.value for each in calls.passed(made, facts) if each.name == name), None)


def read_with_default(node: ast.Attribute, default: str, facts: Facts) -> Edit:
    read = f'$getattr($config, "{node.attr}", {default})'
    outer = facts.parent(node)
    is_item_set = isinstance(outer, ast.Subscript) and isinstance(outer.ctx, ast.Store)
    if is_item_set or last_name(outer) in ("update", "setdefault"):
        # What is written into the default has to stay on the config.
        read = f'$config.__dict__.setdefault("{node.attr}", {default})'
    return replace(node, Code(read, getattr=Symbol("builtins.getattr"), config=node.value))
