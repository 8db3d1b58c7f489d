"""The project's classes that build on the library's `PreTrainedModel`, and how they are used."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Finding,
    Instance,
    Library,
    Note,
    Rule,
    Site,
    any_of,
    is_super,
    known,
    last_name,
    literal,
    statements,
)

from .._gate import library_rule
from .._objects import Class, receiver
from . import families

ModelCheck = Callable[[Site, Facts], Iterable[Finding]]
LOADED = "the model is loaded with `from_pretrained`"
LACKING = "the checkpoint lacks these values"
SAVED = "the project saves a model or calls `generate`"
TRAINERS = ("Trainer", "Seq2SeqTrainer")
# These names came with the last 4.x releases.
_RECENT = ("auto_docstring", "can_return_tuple", "TransformersKwargs")


def model_rule(
    id: str, doc: str | None, trigger: str = "class", *, is_silent: bool | None = None
) -> Callable[[ModelCheck], Rule]:
    """Declares a rule that is asked about each model class whose code holds the trigger word."""

    def make(check: ModelCheck) -> Rule:
        @library_rule(id, doc, on=ast.ClassDef, triggers=[trigger], is_silent=is_silent)
        def check_class(node: ast.ClassDef, facts: Facts) -> Iterable[Finding]:
            return check(facts.site(node), facts) if is_model(facts.site(node), facts) else ()

        return check_class

    return make


def is_recent(site: Site) -> bool:
    """Whether the file was written with today's conventions in view."""
    imported = (n for n in site.module.occurrences("initialization") if isinstance(n, ast.alias))
    if site.module.occurrences("PreTrainedConfig") or any(n.asname == "init" for n in imported):
        return True
    return any(map(site.module.occurrences, _RECENT)) and not _has_ways_of_4(site)


def _has_ways_of_4(site: Site) -> bool:
    """Whether the file masks heads, lists its ties or initialises through `.data`."""
    module = site.module
    tables = map(module.parent, module.occurrences("_tied_weights_keys"))
    initialisers = (n for n in module.occurrences("_init_weights") if isinstance(n, ast.stmt))
    return (
        bool(module.occurrences("head_mask"))
        or any(isinstance(it, ast.Assign) and isinstance(it.value, ast.List) for it in tables)
        or any(module.occurrences("data", each) for each in initialisers)
    )


def is_model(cls: Class, facts: Facts) -> bool:
    is_known = isinstance(cls, Library) or None not in facts.classes.order(cls)
    return is_known and any(map(families.is_model, facts.classes.library_bases(cls)))


def models_here(facts: Facts) -> list[Site]:
    return [cls for cls in facts.classes.defined_in(facts.module) if is_model(cls, facts)]


def name_of(cls: Class) -> str:
    return cls.name.rpartition(".")[2] if isinstance(cls, Library) else str(vars(cls.node)["name"])


def library_model(cls: Class, facts: Facts) -> str | None:
    """The library's complete model that `cls` is or extends, as `transformers.BertModel`."""
    names = facts.classes.library_bases(cls)
    return next((n for n in names if families.is_model(n) and not families.is_abstract(n)), None)


def family_of(cls: Class, facts: Facts) -> families.Family | None:
    return next(filter(None, map(families.family_of, facts.classes.library_bases(cls))), None)


def base_model_prefix(cls: Class, facts: Facts) -> str:
    if isinstance(cls, Site) and (declared := facts.classes.member(cls, "base_model_prefix")):
        return str(literal(declared.node))
    family = family_of(cls, facts)
    return family.prefix if family else ""


def instances_at(site: Site, facts: Facts) -> list[Instance]:
    """As `facts.instances.of`, and knows the base model inside a library model with a head."""
    found = [
        [Instance(cls, source) for cls in facts.instances.classes_of(source)]
        or _base_models(source, facts)
        for source in facts.instances.sources(site)
    ]
    return [each for made in found for each in made] if all(found) else []


def _base_models(site: Site, facts: Facts) -> list[Instance]:
    found = []
    owners = facts.instances.of(receiver(site)) if isinstance(site.node, ast.Attribute) else []
    for cls, origin in owners:
        family = family_of(cls, facts) if library_model(cls, facts) else None
        if not family or last_name(site.node) not in (family.prefix, "base_model"):
            return []
        found.append(Instance(Library(f"transformers.{family.name}Model"), origin))
    return found


def root_of(cls: Site, facts: Facts) -> Site:
    """The ancestor in the project that stands next to the library."""
    return [cls, *(each for each in facts.classes.own(cls) if is_model(each, facts))][-1]


def method(cls: Class | None, name: str, facts: Facts, inherited: bool = True) -> Site | None:
    look_up = facts.classes.member if inherited else facts.classes.declared
    found = look_up(cls, name) if isinstance(cls, Site) else None
    return found if found and isinstance(found.node, ast.FunctionDef) else None


def parameters(function: Site | None) -> list[ast.arg]:
    """The positional parameters of a method, with its `self`."""
    is_function = function and isinstance(function.node, ast.FunctionDef)
    return list(vars(function.node)["args"].args) if function and is_function else []


def body_of(function: Site | None) -> list[ast.stmt]:
    """The statements of a method at any depth, without the docstring."""
    if function is None or not isinstance(function.node, ast.FunctionDef):
        return []
    return list(statements(function.node.body[ast.get_docstring(function.node) is not None :]))


def own_calls(function: Site | None, *names: str) -> list[ast.Call]:
    """The statements of a method that call `self.NAME` or `super().NAME`."""
    found = []
    for statement in body_of(function):
        match statement:
            case ast.Expr(call) | ast.Return(call):
                match call:
                    case ast.Call(ast.Attribute(owner, name)) if name in names:
                        found += [call] * (is_super(owner) or last_name(owner) == "self")
    return found


def header(definition: Site) -> Site:
    """A part of the first line of a class or method, so that a finding does not span its body."""
    parts = definition.node.bases if isinstance(definition.node, ast.ClassDef) else []
    return definition.at([*parts, *parameters(definition), definition.node][0])


def loading_call(cls: Site, facts: Facts, heirs: bool = True) -> Site | None:
    """Where `from_pretrained` is called on the class or, with `heirs`, on a subclass."""
    return next(loading_calls(cls, facts, heirs), None)


def loading_calls(cls: Site, facts: Facts, heirs: bool = True) -> Iterator[Site]:
    for each in (cls, *(facts.classes.subclasses(cls) if heirs else ())):
        for use in facts.references.to(each):
            if last_name(use.module.parent(use.node)) == "from_pretrained":
                yield use


def loading_notes(cls: Site, facts: Facts) -> list[Note]:
    call = loading_call(cls, facts)
    return [Note(call, "the model is loaded here")] if call else []


def is_handed_out(cls: Site, facts: Facts) -> bool:
    """Whether the project never builds the class, or passes the class itself around."""
    is_used = False
    for use in (u for c in (cls, *facts.classes.subclasses(cls)) for u in facts.references.to(c)):
        ancestors = use.module.ancestors(use.node)
        match next(up for up in ancestors if not isinstance(up, ast.Tuple)):
            case ast.Call(func) if func is use.node:
                is_used = True
            case ast.Attribute(_, name):
                is_used |= name.startswith("from_")
            case ast.Call(ast.Name("super" | "isinstance")) | ast.ClassDef() | ast.arg():
                pass
            case _:
                return True
    return not is_used


def is_loaded(cls: Site, facts: Facts) -> Answer:
    """It is unknown for a class that code outside the project may load."""
    if loading_call(cls, facts):
        return YES
    if is_handed_out(cls, facts):
        return UNKNOWN
    return known(any(reloading_calls(cls, facts)))


def reloading_calls(cls: Site, facts: Facts) -> Iterator[Site]:
    """The calls of `from_pretrained` that take the class from one of its objects."""
    for call in facts.references.method_calls("from_pretrained", facts.file):
        match receiver(call).node:
            case ast.Call(_, [model]) | ast.Attribute(model, "__class__") | model:
                if is_instance(call.at(model), cls, facts).is_yes:
                    yield call


def is_loaded_inside(model: Site, facts: Facts, depth: int = 0) -> Answer:
    """Whether the model is loaded by itself, or as a part of another model."""
    if (alone := is_loaded(model, facts)).is_yes or depth == 3:
        return alone
    users = dict.fromkeys(map(facts.classes.around, facts.references.to(model)))
    outer = (user for user in users if user and user != model and is_model(user, facts))
    return alone | any_of(is_loaded_inside(user, facts, depth + 1) for user in outer)


def is_instance(site: Site, cls: Site, facts: Facts) -> Answer:
    """Whether some object that an expression holds is of the class."""
    return facts.instances.possible(site).any(
        lambda each: known(isinstance(each.cls, Site) and cls in facts.classes.own(each.cls))
    )


def is_called(facts: Facts, *methods: str, by: Iterable[str] = ()) -> Answer:
    """Whether the project calls one of the methods. `by` names library code that may do so."""
    calls = (facts.references.method_calls(name, facts.file) for name in methods)
    by_library = UNKNOWN if facts.references.is_named(*by) else NO
    return any_of(~each.is_empty for each in calls) | by_library


def generates_or_saves(facts: Facts) -> Answer:
    return is_called(facts, "generate", "save_pretrained", by=TRAINERS)
