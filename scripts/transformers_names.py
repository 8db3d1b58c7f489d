"""Writes the table of the names that transformers no longer has, from every minor release.

It downloads about a hundred wheels. The newest one has to be installed too: some names exist only
at run time, so each that seems gone is looked up there.
"""

from __future__ import annotations

import argparse
import importlib
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from package_index import Distribution, shown
from transformers_releases import PACKAGE, Release

from autofix.engine.registry import known_packages

Version = tuple[int, int]
TABLE = Path(__file__).parents[1] / "codemods/autofix_codemods/transformers/_names.txt"
HEADER = """\
# Written by scripts/transformers_names.py. One module a line, then fields, between tabs:
#   GONE                      the module is missing from that release on
#   GONE>NEW@SINCE            it has moved, with the names that have no field
#   GONE>NEW@SINCE: NAMES     these have moved to the module NEW, which has them since SINCE
#   GONE: NAMES               these have no successor
#   GONE*: NAMES              a star import no longer gives these
# A leading dot stands for `transformers`. `@SINCE^FIRST` adds that the package itself has offered
# the names since FIRST.
"""
# Names that came with 5.x are younger than the code that autofix mends.
LAST_READ = (4, 57)
LAST_STARRED = (4, 5)
_UNRELATED_NAMESAKES = ("logger", "gelu", "Block", "ReturnType")
_PRIVATE_DETAIL = re.compile(r"_\w+_(available|version)|_import_structure|\w+_IMPORT_ERROR")
_OTHER_FRAMEWORK = re.compile(r"TF[A-Z_]|Flax[A-Z]|FLAX_|__")


def family(module: str) -> str | None:
    found = re.match(rf"{PACKAGE}\.models\.(?:deprecated\.)?(\w+)", module)
    return found[1] if found else None


def is_inside(name: str) -> bool:
    return name.partition(".")[0] == PACKAGE


class History:
    def __init__(self, releases: dict[Version, Release]) -> None:
        self.releases = releases
        self.versions = sorted(releases)
        self.lifetime = cache(self._lifetime)

    def _lifetime(self, name: str) -> tuple[Version, Version, Version | None]:
        """The first and last release of its last unbroken run, and the release after that."""
        present = [self.releases[version].has(name) for version in self.versions]
        end = start = len(present) - present[::-1].index(True)
        while start and present[start - 1]:
            start -= 1
        is_gone = end < len(present) and not exists_today(name)
        return self.versions[start], self.versions[end - 1], self.versions[end] if is_gone else None

    def moved_module(self, module: str, gone: Version) -> str | None:
        stem = module.rpartition(".")[2]
        new = self.releases[gone].modules
        if family(module):
            options = [module.replace(".models.", ".models.deprecated.")]
        elif gone == (4, 0):
            options = [other for other in new if family(other) and other.endswith(f".{stem}")]
        else:
            tail = stem.removeprefix("generation_")
            package = "integrations" if tail == stem else "generation"
            options = [f"{PACKAGE}.{package}.{tail}", f"{PACKAGE}.utils.{stem}"]
        return next((option for option in options if option in new), None)

    def successor(self, name: str, last: Version, gone: Version) -> str | None:
        """What the name was imported from, or else its one new definition in the same family."""
        before, after = self.releases[last], self.releases[gone]
        if (origin := before.origin(name)) != name:
            return origin
        module, _, word = name.rpartition(".")
        top = f"{PACKAGE}.{word}"
        if word.endswith("Fast") and before.origin(top) == name and not self.lifetime(top)[2]:
            return top
        own = family(self.moved_module(module, gone) or module)
        found = [
            new
            for other, scope in after.modules.items()
            if scope.names.get(word) == (new := f"{other}.{word}") and family(other) in (own, None)
        ]
        # A namesake that was there before is another thing, unless the old module uses it now.
        arrived = [new for new in found if not before.has(new) or before.origin(new) == name]
        return arrived[0] if len(arrived) == 1 and word not in _UNRELATED_NAMESAKES else None

    def public(self, name: str) -> str:
        """The same thing from `utils` or `generation`, which outlast the modules inside them."""
        parts = name.split(".")
        if len(parts) == 4 and parts[1] in ("utils", "generation"):
            shorter = ".".join([*parts[:2], parts[3]])
            last = self.releases[self.lifetime(name)[1]]
            if last.has(shorter) and last.origin(shorter) == last.origin(name):
                return shorter
        return name

    def lasting_successor(self, name: str) -> str | None:
        """Passes over the places that were gone by the time that the name was."""
        _, last, gone = self.lifetime(name)
        new = gone and self.successor(name, last, gone)
        seen = {name}
        while gone and new and is_inside(new):
            if new in seen or not any(release.has(new) for release in self.releases.values()):
                return None
            seen.add(new)
            _, its_last, its_gone = self.lifetime(new)
            if not its_gone or its_gone > gone:
                return self.public(new)
            new = self.carried(new) or self.successor(new, its_last, its_gone)
        return new

    def carried(self, name: str) -> str | None:
        """The name in the new place of its module, if it went along."""
        module, _, word = name.rpartition(".")
        gone = self.lifetime(module)[2]
        moved = gone and gone == self.lifetime(name)[2] and self.moved_module(module, gone)
        is_there = gone and moved and self.releases[gone].has(f"{moved}.{word}")
        return f"{moved}.{word}" if is_there else None

    def since(self, new: str) -> str:
        if not is_inside(new):
            return ""
        first, last, gone = self.lifetime(new)
        top, release = f"{PACKAGE}.{new.rpartition('.')[2]}", self.releases[last]
        if not gone and release.origin(top) == release.origin(new):
            top_first, _, top_gone = self.lifetime(top)
            if not top_gone and top_first < first:
                return f"@{shown(first)}^{shown(top_first)}"
        return f"@{shown(first)}"


class Table:
    def __init__(self, history: History) -> None:
        self.history = history
        self.heads: dict[str, str] = {}
        self.groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._seen: set[str] = set()
        for version in history.versions:
            release = history.releases[version]
            for module in release.modules if version <= LAST_READ else ():
                self.add_module(module)
                for word, origin in release.offered(module).items():
                    if self._may_be_taken(module, word, origin):
                        self.add_name(f"{module}.{word}")

    def _is_starred(self, module: str) -> bool:
        """Old code takes all that it needs from these, with `import *`."""
        early = self.history.releases[LAST_STARRED].modules
        is_flat = module.count(".") == 1
        is_model = ".modeling_" in module and (is_flat or module in early)
        return is_model or module == f"{PACKAGE}.trainer"

    def _may_be_taken(self, module: str, word: str, origin: str) -> bool:
        if _OTHER_FRAMEWORK.match(word) or not is_inside(module):
            return False
        if origin == f"{module}.{word}":
            return not _PRIVATE_DETAIL.fullmatch(word)
        if self._is_starred(module):
            return is_inside(origin) or _is_at_hand(origin)
        is_plumbing = family(module) and ".modeling_" not in module
        return origin.startswith(f"{module}.") or (is_inside(origin) and not is_plumbing)

    def add_module(self, module: str) -> None:
        if module in self.heads or not is_inside(module):
            return
        gone = self.history.lifetime(module)[2]
        self.heads[module] = shown(gone) if gone else ""
        if moved := gone and self.history.moved_module(module, gone):
            self.heads[module] += f">{_short(moved)}{self.history.since(moved)}"
            self.add_module(moved)

    def add_name(self, name: str) -> None:
        history = self.history
        if name in self._seen:
            return
        self._seen.add(name)
        module, _, word = name.rpartition(".")
        self.add_module(module)
        if any(name in release.modules for release in history.releases.values()):
            self.add_module(name)
        elif not (gone := history.lifetime(name)[2]):
            self._add_if_unstarred(module, word)
        elif carried := history.carried(name):
            self.add_name(carried)
        else:
            self._add_gone(name, gone)

    def _add_gone(self, name: str, gone: Version) -> None:
        history = self.history
        module, _, word = name.rpartition(".")
        new = history.lasting_successor(name)
        if new and not is_inside(new) and not _is_at_hand(new):
            new = None
        module_gone = history.lifetime(module)[2]
        moved = module_gone and history.moved_module(module, module_gone)
        if moved and not any(r.has(f"{moved}.{word}") for r in history.releases.values()):
            # There the row also serves code that already has the new name of the module.
            module = moved
        if new:
            owner, _, called = new.rpartition(".")
            key = f"{shown(gone)}>{_short(owner)}{history.since(new)}"
            self.groups[module][key].append(word if called == word else f"{word}={called}")
            if is_inside(new):
                self.add_name(new)
        elif gone != module_gone or moved:
            self.groups[module][shown(gone)].append(word)

    def _add_if_unstarred(self, module: str, word: str) -> None:
        releases, versions = self.history.releases, self.history.versions
        if self._is_starred(module) and word not in releases[versions[-1]].starred(module):
            giving = [i for i, v in enumerate(versions) if word in releases[v].starred(module)]
            if giving:
                self.groups[module][f"{shown(versions[giving[-1] + 1])}*"].append(word)

    def lines(self) -> Iterator[str]:
        for module, head in sorted(self.heads.items()):
            groups = sorted(self.groups[module].items())
            fields = [f"{key}: {' '.join(sorted(words))}" for key, words in groups]
            yield "\t".join(filter(None, [_short(module), head, *fields])) + "\n"


@cache
def exists_today(name: str) -> bool:
    module, _, word = name.rpartition(".")
    try:
        return hasattr(importlib.import_module(module), word) or bool(importlib.import_module(name))
    except Exception:
        return False


def _is_at_hand(name: str) -> bool:
    return name.partition(".")[0] in {"torch", "numpy", *sys.stdlib_module_names} - {"__future__"}


def _short(name: str) -> str:
    return name.removeprefix(PACKAGE) or "." if is_inside(name) else name


def write(history: History) -> None:
    TABLE.write_text(HEADER + "".join(Table(history).lines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=Path, help="a folder that keeps the downloads")
    kept = parser.parse_args().wheels
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        (known,) = (each.releases for each in known_packages() if each.name == PACKAGE)
        distribution = Distribution(PACKAGE)
        write(History({v: Release(distribution.wheel(v, folder)) for v in known}))


if __name__ == "__main__":
    main()
