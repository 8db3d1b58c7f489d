"""Drafts the `[[change]]` tables that lead from one release's names and signatures to the next."""

from __future__ import annotations

import ast
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from release_api import Api, Parameter

Draft = dict[str, Any]
_ADVICE = "Say here what to do instead."


def drafts(old: Api, new: Api) -> Iterator[Draft]:
    """One for each definition that changed, with all the public names that it had."""
    names: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for name, member in sorted(old.items()):
        owner = name.rpartition(".")[0]
        if owner in new or owner not in old:
            names[member.origin, name in new].append(name)
    places: dict[str, list[str]] = defaultdict(list)
    for name in sorted(new, key=lambda each: (each.count("."), each)):
        if not _is_in_class(name, new):
            places[name.rpartition(".")[2]].append(name)
    for (_, remains), group in names.items():
        if draft := _of_call(group, old, new) if remains else _of_name(group, old, new, places):
            yield draft


def as_toml(draft: Draft, broke_in: str) -> str:
    subject, *others = draft.items()
    pairs = [subject, ("broke_in", broke_in), *others]
    return "[[change]]\n" + "".join(f"{key} = {_value(value)}\n" for key, value in pairs)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _is_in_class(name: str, api: Api) -> bool:
    owner = api.get(name.rpartition(".")[0])
    return owner is not None and owner.kind == "class"


def _of_name(names: Sequence[str], old: Api, new: Api, places: dict[str, list[str]]) -> Draft:
    """The successor is the same definition under another name, or else one new namesake."""
    member = old[names[0]]
    if _is_in_class(names[0], old):
        # If the definition remains, griffe has only lost sight of a base class or a stub.
        is_gone = member.origin not in new
        return {"attribute": " ".join(names), "advice": _ADVICE} if is_gone else {}
    namesakes = places[names[0].rpartition(".")[2]]
    same = [each for each in namesakes if new[each].origin == member.origin]
    arrived = [each for each in namesakes if each not in old and new[each].kind == member.kind]
    found = same or (arrived if len({new[each].origin for each in arrived}) == 1 else [])
    module = {"module": True} if member.kind == "module" else {}
    return {
        "name": " ".join(names),
        **module,
        **({"to": found[0]} if found else {"advice": _ADVICE}),
    }


def _of_call(names: Sequence[str], old: Api, new: Api) -> Draft:
    before, after = old[names[0]].parameters, new[names[0]].parameters
    if before is None or after is None or not (operations := _operations(before, after)):
        return {}
    kind = "method" if before and before[0].name == "self" else "call"
    return {kind: f"{' '.join(names)}({_signature(before)})", **operations}


def _operations(before: Sequence[Parameter], after: Sequence[Parameter]) -> Draft:
    had, has = ({p.name: p for p in each if "*" not in p.name} for each in (before, after))
    pairs = zip(had, has, strict=False)
    rename = {old: new for old, new in pairs if old not in has and new not in had}
    # A function with `**kwargs` may still take a keyword that it no longer lists.
    lost = [name for name in had if name not in has and name not in rename]
    drop = [] if any(each.name.startswith("**") for each in after) else lost
    old_order = [rename.get(name, name) for name, each in had.items() if each.is_positional]
    new_order = [name for name, each in has.items() if each.is_positional]
    in_place = takewhile(lambda pair: pair[0] == pair[1], zip(old_order, new_order, strict=False))
    moved = [name for name in old_order[len([*in_place]) :] if name in had and name in has]
    defaults = {
        name: str(each.default)
        for name, each in had.items()
        if name in has and _differs(each.default, has[name].default)
    }
    added = [name for name in has if name not in had and name not in rename.values()]
    needed = [name for name in added if has[name].default is None]
    operations = {
        "rename": rename,
        "drop": drop,
        "keyword_from": moved[0] if moved else "",
        "old_default": defaults,
        "advice": f"Pass `{needed[0]}`." if needed else "",
    }
    found: Draft = {key: value for key, value in operations.items() if value}
    if found.keys() == {"old_default"} and all(has[name].default for name in defaults):
        found["silent"] = True
    return found


def _differs(old: str | None, new: str | None) -> bool:
    """Only a literal can be written out. A stub may show any default as `...`."""
    if old is None or old == new or "..." in (old, new):
        return False
    try:
        ast.literal_eval(old)
    except (SyntaxError, ValueError):
        return False
    return True


def _signature(parameters: Sequence[Parameter]) -> str:
    parts = [each.name + "=" * (each.default is not None) for each in parameters]
    first = sum(each.is_positional for each in parameters)
    if parts[first:] and not parts[first].startswith("*"):
        parts.insert(first, "*")
    return ", ".join(parts)
