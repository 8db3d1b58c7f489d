"""Follows an old name through the generated table and the curated lists to what serves today."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace

from autofix.codemod import Code, Definition, Facts, Row, Symbol, fitting, restored_definition

from . import _table as table
from ._help_only_uses import only_informs
from ._successors import ADVICE, COPY_IT, NO_COPY, PLACEHOLDERS, RENAMES, VALUES

# Other families had other functions under these names.
_OTHERS_OWN = {r"modeling_(bloom|falcon|idefics|mpt)\._(expand|make_causal)_mask": True}


def row_of(name: str, at: ast.AST, facts: Facts) -> Row | None:
    if not (first := table.fate(name)):
        return None
    target, place, step, fate = facts.target_at(at), name, first, first
    while fate.new:
        place, step = fate.new, fate
        following = table.fate(place)
        if following is None or not target.reaches(following.gone):
            break
        fate = following
    owner = table.entry(name.rpartition(".")[0])
    went_with_module = owner and owner.fate and owner.fate.gone == first.gone
    is_module = table.entry(name) is not None
    row = Row(name.rpartition(".")[0] if went_with_module else name, first.gone)
    if not fate.new:
        return _curated(replace(row, old=name, is_module=is_module), place, at, facts)
    if step.at_top_since and step.since and not target.always_has(step.since):
        top = f"{table.PACKAGE}.{place.rpartition('.')[2]}"
        return replace(row, new=Symbol(top), needs=step.at_top_since)
    new = Symbol(place, place if is_module else None)
    return replace(row, new=new, needs=step.since, is_module=is_module)


def lost_by_star(module: str) -> Mapping[str, str]:
    entry = table.entry(module)
    fates = entry.names | entry.unstarred if entry else {}
    return {word: fate.gone for word, fate in fates.items() if not word.startswith("_")}


def _curated(row: Row, place: str, at: ast.AST, facts: Facts) -> Row:
    """Looks a name without a successor up in the curated lists, by the last `place` it had."""
    word = place.rpartition(".")[2]
    if renamed := fitting(RENAMES, place):
        return replace(row, new=Symbol(renamed.new), needs=renamed.needs, assumes=renamed.assumes)
    if (definition := _restored(word)) and not fitting(_OTHERS_OWN, place):
        return replace(row, new=definition, is_stand_in=True)
    if value := fitting(VALUES, place):
        return replace(row, new=Code(value), is_stand_in=True)
    if placeholder := fitting(PLACEHOLDERS, place):
        value, assumes = placeholder
        if (is_idle := only_informs(facts.site(at), facts).is_yes) or assumes:
            assumes = "" if is_idle else assumes
            return replace(row, new=Code(value), assumes=assumes, is_stand_in=True)
    advice = fitting(ADVICE, place) or f"The name has no successor. {COPY_IT}"
    return replace(row, advice=advice, no_copy=bool(fitting(NO_COPY, place)))


def _restored(word: str) -> Definition | None:
    try:
        return restored_definition(__file__, f"utilities.{word}")
    except KeyError:
        return None
