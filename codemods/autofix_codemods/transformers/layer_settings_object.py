"""A stock layer that is built from a plain settings object reads attributes that the object lacks.

`BertEncoder` and its kin took any object with the right attributes in place of a config. They have
since come to read `_attn_implementation` and others, and raise an AttributeError without them.

Example:
      class Settings:
    +     _attn_implementation = "eager"

Safety:
    Safe: the added values select what the layer always did, and a value that the program sets on
    the object still wins. Options from a command line are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    YES,
    Edit,
    Facts,
    Finding,
    Fix,
    Instance,
    Library,
    Site,
    add_attribute,
    candidate_calls,
    change_call,
    library_call,
)

from ._gate import library_rule
from ._modeling import calls, families
from ._modeling.families import BERTS
from ._objects import declares

# Each attribute with the value that gives the old behaviour, and a release that reads it.
_OF_ATTENTION = {"is_decoder": ("False", "2.2"), "_attn_implementation": ('"eager"', "4.41")}
_OF_LAYER = {"chunk_size_feed_forward": ("0", "3.1"), "add_cross_attention": ("False", "3.1")}
_KINDS = dict.fromkeys(("SelfAttention", "Attention"), _OF_ATTENTION)
_KINDS |= dict.fromkeys(("Layer", "Encoder"), _OF_LAYER | _OF_ATTENTION)
READS = {family + kind: names for family in BERTS for kind, names in _KINDS.items()}
_NAMESPACES = ("argparse.Namespace", "types.SimpleNamespace")


@library_rule("layer-settings-object", __doc__, on=ast.Module, triggers=READS, breaks_in="2.2")
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for site in candidate_calls(READS, (), facts):
        use = library_call(site, lambda name: families.class_name(name) in READS, facts)
        given = use and (use.keyword("config") or next(iter(use.positional), None))
        if not use or not given or isinstance(given, ast.Starred):
            continue
        layer = families.class_name(use.name)
        for settings in facts.instances.possible(site.at(given)):
            if lacking := [name for name in READS[layer] if _lacks(settings, name, facts)]:
                values = {name: READS[layer][name][0] for name in lacking}
                edits = _supply(settings, values)
                fix = Fix("the layer computes the same as before", edits, either_way=True)
                listed = ", ".join(f"`{name} = {value}`" for name, value in values.items())
                is_shown = isinstance(settings.cls, Site) or bool(edits)
                yield Finding(
                    given,
                    f"`{layer}` reads `{lacking[0]}`, which these settings lack",
                    fix=fix if edits else None,
                    advice="" if edits else f"Set {listed} on them.",
                    breaks_in=f"transformers {READS[layer][lacking[-1]][1]}",
                    when={
                        "no other code sets the attribute": use.is_reached
                        & (YES if is_shown else UNKNOWN)
                    },
                )


def _lacks(settings: Instance, name: str, facts: Facts) -> bool:
    if any(facts.references.attributes(name, ast.Store, settings.origin, of_self=False)):
        return False
    if isinstance(settings.cls, Library):
        passed = [each.name for each in calls.passed(settings.origin, facts)]
        is_option = any(facts.references.strings(f"--{name}", settings.origin))
        return settings.cls.name in _NAMESPACES and name not in passed and not is_option
    bases = set(facts.classes.order(settings.cls)) - set(own := facts.classes.own(settings.cls))
    return bases <= {Library("builtins.object")} and not any(
        declares(cls, name, facts)
        or declares(cls, "__getattr__", facts)
        or any(facts.instances.stores(cls, name))
        for cls in own
    )


def _supply(settings: Instance, values: dict[str, str]) -> list[Edit]:
    if isinstance(settings.cls, Site):
        return [add_attribute(settings.cls, f"{name} = {value}") for name, value in values.items()]
    match call := settings.origin.node:
        case ast.Call(_, [], [_, *_] as keywords) if all(each.arg for each in keywords):
            return [change_call(call, add=values).inside(settings.origin.module)]
    return []
