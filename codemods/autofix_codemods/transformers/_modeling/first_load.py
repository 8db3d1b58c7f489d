"""Tells whether a model is certainly loaded from a checkpoint that lacks its new parts."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Library, Site, method

from .._objects import receiver
from .assembly import Assembly

# The name of a stock checkpoint is a family, followed by some of these words.
_FAMILIES = "albert bert camembert distilbert distilgpt2 distilroberta gpt2 roberta t5 xlm xlnet"
_VARIANTS = (
    "base cased chinese german large masking medium multilingual roberta small uncased v1 v2 whole "
    "word xl xlarge xxlarge"
)


def first_load(model: Site, facts: Facts) -> Site | None:
    """A call of `from_pretrained` that must find the model's new parts missing."""
    calls = list(_loads(model, facts))
    named = next((call for call in calls if _names_stock_checkpoint(call, facts)), None)
    return named or (calls[0] if calls and _makes_its_checkpoints(model, facts) else None)


def _loads(model: Site, facts: Facts) -> Iterator[Site]:
    """This includes the calls that take the class from a variable or a table."""
    for call in facts.references.method_calls("from_pretrained", facts.file):
        named = facts.instances.classes_named(receiver(call))
        if any(isinstance(each, Site) and model in facts.classes.own(each) for each in named):
            yield call


def _names_stock_checkpoint(call: Site, facts: Facts) -> bool:
    paths = map(call.at, vars(call.node)["args"][:1])
    sources = (source.node for path in paths for source in facts.instances.sources(path))
    texts = (str(node.value) for node in sources if isinstance(node, ast.Constant))
    return any(map(_is_stock, texts))


def _is_stock(name: str) -> bool:
    family, *words = name.split("-")
    is_whole = bool(words) or family.endswith("gpt2")
    return is_whole and family in _FAMILIES.split() and set(words) <= set(_VARIANTS.split())


def _makes_its_checkpoints(model: Site, facts: Facts) -> bool:
    """A model that is saved and never built gets its start from the library's model inside it."""
    inner = (slot.part for slot in Assembly.of(model, facts).root.slots.values())
    if not any(part.is_model and isinstance(part.cls, Library) for part in inner):
        return False
    saves = facts.references.method_calls("save_pretrained", model)
    saved = (each for call in saves for each in facts.instances.possible(receiver(call)))
    origins = [each.origin.node for each in saved if each.cls == model]
    users = ((use.node, use.module.parent(use.node)) for use in facts.references.to(model))
    is_built = any(isinstance(outer, ast.Call) and outer.func is node for node, outer in users)
    return not is_built and any(method(each) == "from_pretrained" for each in origins)
