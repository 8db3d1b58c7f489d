"""Reads `_names.txt`, which says where each old name went. Its header gives the format."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

from autofix.codemod import fitting

PACKAGE = "transformers"


class Fate(NamedTuple):
    gone: str
    """The first release without it, as "transformers 5.0"."""
    new: str | None = None
    since: str | None = None
    """The first release that has `new`."""
    at_top_since: str | None = None
    """An earlier one, from which the package itself offers the same thing."""


class Entry(NamedTuple):
    """A module that some old release had."""

    fate: Fate | None
    names: dict[str, Fate]
    unstarred: dict[str, Fate]


def is_inside(name: str) -> bool:
    return name.partition(".")[0] == PACKAGE


def family_module(stem: str) -> str | None:
    """Where a model's file, such as `configuration_bert`, has been since 4.0."""
    family = stem.partition("_")[2].removesuffix("_fast")
    module = f"{PACKAGE}.models.{family}.{stem}"
    return module if entry(module) else None


@cache
def entry(module: str) -> Entry | None:
    text, short = _text(), module.removeprefix(PACKAGE) or "."
    start = max(text.find(f"\n{short}\t"), text.find(f"\n{short}\n")) if is_inside(module) else -1
    if start < 0:
        return None
    found = Entry(None, {}, {})
    for field in text[start : text.index("\n", start + 1)].split("\t")[1:]:
        head, _, words = field.partition(": ")
        release, moves, place = head.partition(">")
        owner, _, releases = place.partition("@")
        owner = (PACKAGE + owner).rstrip(".") if owner.startswith(".") else owner
        gone = f"{PACKAGE} {release.rstrip('*')}"
        since = [f"{PACKAGE} {each}" for each in releases.split("^") if each]
        if not words:
            found = found._replace(fate=Fate(gone, owner or None, *since))
        for word in words.split():
            old, _, called = word.partition("=")
            new = f"{owner}.{called or old}".lstrip(".") if moves else None
            (found.unstarred if head.endswith("*") else found.names)[old] = Fate(gone, new, *since)
    return found


def fate(name: str) -> Fate | None:
    """What became of a name in one step. The new name may have a fate of its own."""
    if own := entry(name):
        return own.fate
    module, _, word = name.rpartition(".")
    if (owner := entry(module)) is None:
        return _of_other_framework(name)
    if word in owner.names or owner.fate is None:
        return owner.names.get(word) or _of_other_framework(name)
    moved = entry(owner.fate.new) if owner.fate.new else None
    if moved is None:
        return owner.fate
    # What never reached the module's new place is listed there all the same.
    listed = moved.names.get(word)
    if listed and _numbers(listed.gone) <= _numbers(owner.fate.gone):
        return listed
    return owner.fate._replace(new=f"{owner.fate.new}.{word}")


def _of_other_framework(name: str) -> Fate | None:
    pattern = r"(TF|Flax)[A-Z]\w*[a-z]\w*|(TF|FLAX)_\w+|modeling_(tf|flax)_\w+(\.\w+|\.\*)?"
    return fitting({pattern: Fate(f"{PACKAGE} 5.0")}, name) if is_inside(name) else None


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split()[1].split(".")]


@cache
def _text() -> str:
    return Path(__file__).with_name("_names.txt").read_text(encoding="ascii")
