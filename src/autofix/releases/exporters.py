"""Tells from a release's text which star imports may give a name, so that few are parsed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import accumulate

from autofix.releases.sources import Sources

SETS_BY_NAME = re.compile(r"globals\(\)\[.*\]\s*=(?!=)")
_STAR_FROM_AFAR = re.compile(r"from (?!\.\w)\S+ import \*")
_PLAIN_LIST = re.compile(r"""\n__all__ = \[((?:\s*["']\w+["'],?)*)\s*\]\n""")


class Exporters:
    def __init__(self, sources: Sources, modules: Collection[str]) -> None:
        self._sources, self._modules = sources, modules
        self._by_word: dict[str, set[str]] = {}

    def may_give(self, module: str, name: str) -> bool:
        """Whether `from module import *` may bind the name."""
        if module in self._borrowing:
            return True
        if name not in self._by_word:
            having = (each for each in self._modules if self._has(each, name))
            self._by_word[name] = _with_packages(having)
        return module in self._by_word[name]

    def _text(self, module: str) -> str:
        return self._sources.text(module) or ""

    def _has(self, module: str, name: str) -> bool:
        listed = self._listed.get(module)
        return name in (self._text(module) if listed is None else listed)

    @cached_property
    def _listed(self) -> dict[str, set[str]]:
        """The names of each module whose `__all__` is one plain list."""
        found = {}
        for module in self._modules:
            text = self._text(module)
            if text.count("__all__") == 1 and (listed := _PLAIN_LIST.search(text)):
                found[module] = set(re.findall(r"\w+", listed[1]))
        return found

    @cached_property
    def _borrowing(self) -> set[str]:
        """The modules and packages whose names may come from text outside them, or from none."""
        found = set(self._sources.compiled)
        for module in self._modules:
            text, is_package = self._text(module), module in self._sources.packages
            borrows = "import *" in text and (not is_package or _STAR_FROM_AFAR.search(text))
            if borrows or ("globals()[" in text and SETS_BY_NAME.search(text)):
                found.add(module)
        return _with_packages(found)


def _with_packages(modules: Iterable[str]) -> set[str]:
    return {name for each in modules for name in accumulate(each.split("."), "{}.{}".format)}
