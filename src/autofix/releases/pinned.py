"""Tells which versions a project's pins allow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from autofix.source.pins import Pin

_BOUNDS = re.compile(r"[\w.-]+\s*(?:\[[^\]]*\])?\s*\(?([<>=!~][^;)]*)")
_CONDA = re.compile(r"^=(\d+(?:\.\d+)*)(?:=.*)?$")
_BUILD = re.compile(r"\+[\w.]+")


def allowed_by(pins: Sequence[Pin], versions: Sequence[Version]) -> list[Version]:
    """Pins that no version meets together are read as alternatives."""
    each = [_allowed(pin, versions) for pin in pins]
    together = [version for version in versions if all(version in own for own in each)]
    is_choice = any(pin.is_conditional for pin in pins) or not together
    return [v for v in versions if any(v in own for own in each)] if is_choice else together


def _allowed(pin: Pin, versions: Sequence[Version]) -> set[Version]:
    _, first, stop = pin.requirement
    minor = {each for each in versions if first <= (each.major, each.minor) < stop}
    if not (bounds := _BOUNDS.match(pin.text.strip())):
        return minor
    text = _CONDA.sub(r"==\1.*", _BUILD.sub("", bounds[1].strip())).replace(".x", ".*")
    try:
        exact = SpecifierSet(text)
    except InvalidSpecifier:
        return minor
    # To `--from`, "1.4" means any patch of that release.
    is_loose = pin.path == Path() and re.fullmatch(r"==\s*\d+(?:\.\d+)?", text)
    found = {each for each in minor if exact.contains(each, prereleases=True)}
    return minor if is_loose and (not found or "." not in text) else found
