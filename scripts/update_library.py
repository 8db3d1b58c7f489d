"""Brings a library's catalogue file up to date.

It rewrites `releases` from the package index, and prints draft changes for the new releases.
"""

from __future__ import annotations

import argparse
import re
import sys
import textwrap
from pathlib import Path

from package_index import Distribution, Release, UpdateError, shown

from autofix.engine.registry import installed
from autofix.errors import AutofixError
from autofix.libraries.catalogue import Catalogue

_RELEASES = re.compile(r"""^releases\s*=\s*('''|\"""|["']).*?\1""", re.MULTILINE | re.DOTALL)


def catalogue_of(library: str) -> Catalogue:
    if library.endswith(".toml"):
        return Catalogue(Path(library))
    known = {each.package.name: each for each in reversed(installed().catalogues)}
    if library not in known:
        raise UpdateError(f"{library!r} is no .toml file, and none of {', '.join(sorted(known))}")
    return known[library]


def write_releases(catalogue: Catalogue, distribution: Distribution) -> list[Release]:
    """Keeps the file's oldest release and the dates that it has. Returns all releases, in order."""
    known = catalogue.package.releases
    releases = {*known, *(each for each in distribution.files if each > min(known))}
    dates = {each: known.get(each) or distribution.dates.get(each, "") for each in releases}
    words = " ".join(f"{shown(each)}@{dates[each]}".rstrip("@") for each in sorted(dates))
    value = f'"{words}"' if len(words) < 87 else f"'''\n{textwrap.fill(words, 100)}\n'''"
    text = catalogue.file.read_text("utf-8")
    catalogue.file.write_text(_RELEASES.sub(f"releases = {value}", text, count=1), "utf-8")
    return sorted(dates)


def update(options: argparse.Namespace) -> None:
    catalogue = catalogue_of(options.library)
    package = catalogue.package
    if not package.imports:
        raise UpdateError(f"{package.title} is on no package index, so edit {catalogue.file}")
    write_releases(catalogue, Distribution(options.distribution or package.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="a built-in library, or a catalogue file")
    parser.add_argument("--distribution", help="its name on the index, if that is another")
    try:
        update(parser.parse_args())
    except (UpdateError, AutofixError) as problem:
        sys.exit(f"error: {problem}")


if __name__ == "__main__":
    main()
