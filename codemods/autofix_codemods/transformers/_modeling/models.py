"""The project's classes that build on the library's `PreTrainedModel`, and how they are used."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Instance,
    Library,
    Rule,
    Site,
    is_super,
    rule,
    statements,
)
from autofix_codemods._written import lines_naming_any
from autofix_codemods.transformers._modeling import families

FileCheck = Callable[[Facts], Iterable[Finding]]
# Names that came with the last 4.x releases or with 5.0.
_RECENT = (b"PreTrainedConfig", b"auto_docstring", b"can_return_tuple", b"TransformersKwargs")


def model_rule(
    id: str, doc: str | None, triggers: Iterable[str], breaks_in: str = "transformers 5.0"
) -> Callable[[FileCheck], Rule]:
    """A rule on whole files, which does no work unless the project uses the installed library."""

    def make(check: FileCheck) -> Rule:
        def gated(_: ast.Module, facts: Facts) -> Iterable[Finding]:
            return check(facts) if facts.references.may_use(facts.module, "transformers") else ()

        return rule(
            id, group="transformers", on=ast.Module, triggers=triggers, breaks_in=breaks_in, doc=doc
        )(gated)

    return make


def is_recent(site: Site) -> bool:
    """Whether the file was written with today's conventions in view."""
    return not site.module.words.isdisjoint(_RECENT) or bool(
        site.module.lines_holding(["import initialization as init"])
    )


def is_model(cls: Site, facts: Facts) -> bool:
    is_known = None not in facts.classes.order(cls)
    return is_known and any(map(families.is_model, facts.classes.library_bases(cls)))


def classes_here(facts: Facts) -> list[Site]:
    found = facts.module.statements_on(facts.module.lines_naming("class"), facts.module.tree)
    return [facts.site(node) for node in found if isinstance(node, ast.ClassDef)]


def models_here(facts: Facts) -> list[Site]:
    return [cls for cls in classes_here(facts) if is_model(cls, facts)]


def name_of(cls: Site | Library) -> str:
    return (
        cls.name.rpartition(".")[2] if isinstance(cls, Library) else getattr(cls.node, "name", "")
    )


def library_model(cls: Site | Library, facts: Facts) -> str | None:
    """The library's complete model that `cls` is or extends, as `transformers.BertModel`."""
    names = facts.classes.library_bases(cls)
    return next((n for n in names if families.is_model(n) and not families.is_abstract(n)), None)


def family_of(cls: Site | Library, facts: Facts) -> families.Family | None:
    names = facts.classes.library_bases(cls)
    return next(filter(None, map(families.family_of, names)), None)


def base_model_prefix(cls: Site | Library, facts: Facts) -> str:
    if isinstance(cls, Site) and (declared := facts.classes.member(cls, "base_model_prefix")):
        return str(getattr(declared.node, "value", ""))
    family = family_of(cls, facts)
    return family.prefix if family else ""


def instances_at(site: Site, facts: Facts) -> list[Instance]:
    """As `facts.instances.of`, and knows the base model inside a library model with a head."""
    found: list[Instance] = []
    for source in facts.instances.sources(site):
        classes = facts.instances.classes_of(source)
        made = [Instance(cls, source) for cls in classes] or _base_models(source, facts)
        if not made:
            return []
        found += made
    return found


def _base_models(site: Site, facts: Facts) -> list[Instance]:
    if not isinstance(site.node, ast.Attribute):
        return []
    found = []
    for cls, origin in facts.instances.of(site.at(site.node.value)):
        family = family_of(cls, facts) if library_model(cls, facts) else None
        if not family or site.node.attr not in (family.prefix, "base_model"):
            return []
        found.append(Instance(Library(f"transformers.{family.name}Model"), origin))
    return found


def root_of(cls: Site, facts: Facts) -> Site:
    """The ancestor in the project that stands next to the library."""
    return [cls, *(each for each in facts.classes.own(cls) if is_model(each, facts))][-1]


def method(cls: Site, name: str, facts: Facts, inherited: bool = True) -> Site | None:
    found = facts.classes.member(cls, name) if inherited else facts.classes.declared(cls, name)
    return found if found and isinstance(found.node, ast.FunctionDef) else None


def body_of(function: Site | None) -> list[ast.stmt]:
    """Its statements at any depth, without the docstring."""
    if function is None or not isinstance(function.node, ast.FunctionDef):
        return []
    return list(statements(function.node.body[ast.get_docstring(function.node) is not None :]))


def own_calls(function: Site | None, *names: str) -> list[ast.Call]:
    """The statements of a method that call `self.NAME` or `super().NAME`."""
    calls = (each.value for each in body_of(function) if isinstance(each, ast.Expr | ast.Return))
    return [
        call
        for call in calls
        if isinstance(call, ast.Call)
        and isinstance(call.func, ast.Attribute)
        and call.func.attr in names
        and (is_super(call.func.value) or getattr(call.func.value, "id", "") == "self")
    ]


def nodes_naming(words: Iterable[str], facts: Facts) -> Iterator[ast.AST]:
    return facts.module.nodes_on(sorted(lines_naming_any(words, facts)))


def project_nodes(word: str, facts: Facts) -> Iterator[Site]:
    """The project's nodes on the lines that hold the word."""
    for path in facts.project.mentioning(word):
        if module := facts.project.module(path):
            yield from (Site(module, node) for node in module.nodes_on(module.lines_naming(word)))


def project_calls(name: str, facts: Facts) -> Iterator[tuple[Site, Site]]:
    """Each call of a method of that name, with what it is called on."""
    for call in facts.references.method_calls(name, facts.file):
        assert isinstance(call.node, ast.Call) and isinstance(call.node.func, ast.Attribute)
        yield call, call.at(call.node.func.value)


def is_handed_out(cls: Site, facts: Facts) -> bool:
    """Whether the project never builds the class, or passes the class itself around."""
    is_used = False
    for each in (cls, *facts.classes.subclasses(cls)):
        for use in facts.references.to(each):
            match use.module.parent(use.node):
                case ast.Call(func) if func is use.node:
                    is_used = True
                case ast.Attribute(attr=name):
                    is_used |= name.startswith("from_")
                case ast.Call(ast.Name("super" | "isinstance")) | ast.ClassDef() | ast.arg():
                    pass
                case ast.Tuple() as several if _is_a_class_test(use.at(several)):
                    pass
                case _:
                    return True
    return not is_used


def _is_a_class_test(classes: Site) -> bool:
    call = classes.module.parent(classes.node)
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") == "isinstance"


def loading_call(cls: Site, facts: Facts, heirs: bool = True) -> Site | None:
    """Where `from_pretrained` is called on the class or, with `heirs`, on a subclass."""
    for each in (cls, *(facts.classes.subclasses(cls) if heirs else ())):
        for use in facts.references.to(each):
            if getattr(use.module.parent(use.node), "attr", "") == "from_pretrained":
                return use
    return None


def may_be_loaded(cls: Site, facts: Facts) -> bool:
    if loading_call(cls, facts) or is_handed_out(cls, facts):
        return True
    for _, receiver in project_calls("from_pretrained", facts):
        node = receiver.node
        if isinstance(node, ast.Call) and node.args:  # As in `type(model).from_pretrained`.
            node = node.args[0]
        elif isinstance(node, ast.Attribute) and node.attr == "__class__":
            node = node.value
        for instance in facts.instances.of(receiver.at(node)):
            if isinstance(instance.cls, Site) and cls in facts.classes.order(instance.cls):
                return True
    return False


def may_be_loaded_inside(model: Site, facts: Facts, depth: int = 0) -> bool:
    """By itself, or as a part of another model."""
    if may_be_loaded(model, facts):
        return True
    users = {facts.classes.around(use) for use in facts.references.to(model)} - {model}
    outer = [user for user in users if user and is_model(user, facts)]
    return depth < 3 and any(may_be_loaded_inside(user, facts, depth + 1) for user in outer)


def may_be_saved(cls: Site, facts: Facts) -> bool:
    words = ("save_pretrained", "push_to_hub", "Trainer", "Seq2SeqTrainer")
    return any(map(facts.project.mentioning, words)) or may_be_loaded_inside(cls, facts)


def generates_or_saves(facts: Facts) -> bool:
    by_trainer = any(map(facts.project.mentioning, ("Trainer", "Seq2SeqTrainer")))
    return by_trainer or any(
        any(project_calls(name, facts)) for name in ("generate", "save_pretrained")
    )


def header(definition: Site) -> Site:
    """A part of the first line of a class or method, so that a finding does not span its body."""
    node = definition.node
    if isinstance(node, ast.ClassDef) and node.bases:
        return definition.at(node.bases[0])
    if isinstance(node, ast.FunctionDef) and node.args.args:
        return definition.at(node.args.args[0])
    return definition
